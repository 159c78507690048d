"""Classic test matrices, in float64."""

import numpy as np
from numpy.typing import ArrayLike

import lab
from lab.data.portable import Floats, function, log_spaced, product


def orthonormal(m: int, n: int, rng: np.random.Generator) -> Floats:
    """n random orthonormal columns of length m."""
    Q = lab.array(rng.standard_normal((m, n)), "float64")
    for k in range(n):
        for _ in range(2):
            Q[:, k] -= Q[:, :k] @ (Q[:, k] @ Q[:, :k])
        Q[:, k] /= np.linalg.norm(Q[:, k])
    return np.asarray(Q)


def with_singular_values(m: int, values: ArrayLike, rng: np.random.Generator) -> Floats:
    """A matrix of m rows with the given singular values and random singular vectors."""
    return _factors(m, np.asarray(values, float), 0, rng)[0]


def _factors(m: int, values: Floats, spare: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The matrix, and `spare` unit vectors orthogonal to its columns."""
    n = len(values)
    if m < n + spare:
        raise ValueError(f"this problem needs at least {n + spare} rows, not {m}")
    U = orthonormal(m, n + spare, rng)
    return product(U[:, :n] * values, orthonormal(n, n, rng).T), U[:, n:]


def prescribed(
    m: int, n: int, cond: float, rng: np.random.Generator, residual: float = 0
) -> tuple[Floats, Floats]:
    """A random least-squares problem (A, b) of m rows and n columns, with condition number `cond`.

    |A| = |x| = 1 and |b - A x| = `residual`. The singular values fall geometrically to 1 / cond.
    """
    if not cond >= 1:
        raise ValueError(f"a condition number is at least 1, not {cond}")
    A, normal = _factors(m, 1 / log_spaced(1, cond, n), int(residual != 0), rng)
    b = product(A, orthonormal(n, 1, rng)[:, 0])
    return A, b + residual * normal[:, 0] if residual else b


def lauchli(n: int, epsilon: float) -> Floats:
    """Läuchli's matrix: a row of ones over epsilon I.

    Where 1 + epsilon^2 rounds to 1, A^T A is singular although A is not.
    """
    return np.vstack([np.ones(n), epsilon * np.eye(n)])


def kahan(n: int, c: float, nudge: float = 25) -> Floats:
    """A nearly singular triangle with unit columns and no small diagonal entry.

    The diagonal is raised by `nudge` eps (n, ..., 1), so that pivoting never swaps on a tie.
    """
    rows = function("pow", np.sqrt(1 - c * c), np.arange(n))
    triangle = rows[:, None] * (np.eye(n) - c * np.triu(np.ones((n, n)), 1))
    return triangle + nudge * np.finfo(float).eps * np.diag(np.arange(n, 0, -1))


def wilkinson(n: int) -> Floats:
    """Ones on the diagonal and in the last column, and -1 below: partial pivoting's worst case."""
    W = np.eye(n) - np.tri(n, k=-1)
    W[:, -1:] = 1
    return W


def vandermonde(t: ArrayLike, degree: int) -> Floats:
    """The matrix whose columns are the powers 0 to `degree` of t, each rounded once."""
    return function("pow", np.asarray(t)[:, None], np.arange(degree + 1))


def hilbert(m: int, n: int | None = None) -> Floats:
    """Hilbert's matrix, 1 / (i + j + 1). Each further column costs about a digit and a half."""
    return 1 / (np.arange(m)[:, None] + np.arange(m if n is None else n) + 1.0)

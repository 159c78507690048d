"""The singular value decomposition, by one-sided Jacobi rotations."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from lab.solvers.batches import hypotenuse, identity, norm, quotient, workspace
from lab.solvers.direct.rotations import rotate
from lab.solvers.scaling import unit_roundoff
from lab.solvers.solution import Array

SWEEPS = 30


class SVD(NamedTuple):
    """A = U diag(s) V^T with s descending. A zero in s may come with a zero vector."""

    U: Array
    s: Array
    V: Array
    converged: Any


def jacobi_svd(A: Array) -> SVD:
    """Rotate pairs of columns of A (..., m, n) until all are orthogonal: then A V = U diag(s).

    A sweep costs about 7 m n^2 operations, and five to ten are usual. The singular values are
    accurate to about u times the condition number of A with its columns scaled alike.
    """
    *batch, m, n = A.shape
    if m < n:
        V, s, U, converged = jacobi_svd(A.mT)
        return SVD(U, s, V, converged)
    u, lengths, V = unit_roundoff(A), norm(A, axis=-2), identity(A, n, n)
    A, live, before = workspace(A), np.ones(batch, bool), np.ones_like(A, shape=batch)
    for _ in range(SWEEPS):
        # Rounding noise need never become orthogonal to anything, so it is dropped.
        noise = norm(A, axis=-2) < u / 8 * noise_floor(lengths, V)
        A.mT[noise & live[..., None]] = 0
        worst = np.zeros_like(before)
        for i, j in pairings(n):
            worst = np.maximum(worst, orthogonalise(A, V, i, j, live))
        # Convergence is quadratic, so a small cosine that fails to halve is the sum's own error.
        stalled = (worst < min((m + 4) * u, 0.1)) & (worst > before / 2)
        live, before = live & (worst > 2 * u) & ~stalled, worst
        if not live.any():
            break
    s = norm(A, axis=-2)
    order = np.argsort(-s, axis=-1, kind="stable")[..., None, :]
    A = quotient(A, s[..., None, :])
    U, s, V = (np.take_along_axis(part, order, axis=-1) for part in (A, s[..., None, :], V))
    return SVD(U, s[..., 0, :], V, ~live)


def orthogonalise(W: Array, V: Array, i: Any, j: Any, live: Any) -> Array:
    """Make columns i of W orthogonal to columns j, and turn V alike. Give the largest cosine."""
    P, Q = W[..., i], W[..., j]
    p, q = norm(P, axis=-2), norm(Q, axis=-2)
    cosine = np.vecdot(quotient(P, p[..., None, :]).mT, quotient(Q, q[..., None, :]).mT)
    turn = live[..., None] & (abs(cosine) > unit_roundoff(W))
    if turn.any():
        # The smaller root of t^2 + 2 t d / g = 1, arranged so that nothing can overflow.
        longer = np.maximum(p, q)
        p, q = quotient(p, longer), quotient(q, longer)
        d, g = (p - q) * (p + q), 2 * p * q * cosine
        t = quotient(g, d + np.copysign(hypotenuse(d, g), d), turn)[..., None, :]
        c = 1 / np.sqrt(1 + t * t)
        for M, first, second in (W, P, Q), (V, V[..., i], V[..., j]):
            rotate(c, c * t, first, second)
            M[..., i], M[..., j] = first, second
    return abs(cosine).max(-1)  # type: ignore[no-any-return]


def pairings(n: int) -> Iterator[tuple[Any, Any]]:
    """Rounds of disjoint pairs i < j, in which every two of n columns meet once."""
    i = np.arange(n)
    for total in range(1, n + 1):
        j = (total - i) % n
        if (i < j).any():
            yield i[i < j], j[i < j]


def noise_floor(lengths: Array, V: Array) -> Array:
    """The size of the terms behind each column of A V. Rounding leaves u times that in it."""
    return norm(lengths[..., :, None] * V, axis=-2)

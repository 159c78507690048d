"""What NumPy computes from singular values."""

import math
import warnings

import numpy as np
from numpy.exceptions import RankWarning
from numpy.linalg import LinAlgError

from lab.arithmetic import Array
from lab.arithmetic.kinds import Axes, Integers, Numbers
from lab.linalg.factorisations import require_converged, shifted_svd
from lab.linalg.operands import from_upper, in_range, matrix, operands
from lab.linalg.square import inv
from lab.solvers import lu_decomposition, pseudoinverse
from lab.solvers.batches import diagonal, identity
from lab.solvers.rank.singular_values import scaled_svd, solve_by_svd
from lab.solvers.scaling import exponent, scaled

PINV_RCOND = 4.5  # NumPy's 1e-15, in units of float64's epsilon


def default_rcond(A: Array) -> float:
    """NumPy's max(m, n) epsilon, which in a short format would soon drop every singular value.

    So it stops at epsilon^(3/4), or at the noise of Jacobi's method if that is more.
    """
    (m, n), epsilon = A.shape[-2:], 2 * A.arithmetic.format.u
    return min(max(m, n) * epsilon, max(epsilon**0.75, 0.75 * math.sqrt(min(m, n)) * A.u))


def lstsq(
    a: Numbers, b: Numbers, rcond: float | None = None
) -> tuple[Array, Array, np.int32, Array]:
    """Minimise |a x - b|. Gives x, the squared residuals' sums, the rank and singular values."""
    A, b = operands(a, b)
    if A.ndim != 2 or b.ndim not in (1, 2) or len(b) != len(A):
        raise LinAlgError(f"incompatible dimensions: a is {A.shape} and b is {b.shape}")
    rcond = default_rcond(A) if rcond is None else float(rcond)
    with in_range(A, "the SVD"):
        factors, keep, shifts = scaled_svd(A, rcond if 0 <= rcond < 1 else A.u)
    x, rank, (m, n) = solve_by_svd(require_converged(factors), keep, shifts, b), keep.sum(), A.shape
    sums = np.zeros_like(A, shape=0)
    if rank == n < m:
        sums = np.atleast_1d(np.square(b - A @ x).sum(0))
    return x.copy(), sums, np.int32(rank), scaled(factors.s, shifts[: min(m, n)])


def pinv(
    a: Numbers, rcond: float | None = None, hermitian: bool = False, *, rtol: float | None = None
) -> Array:
    """The pseudoinverse, by the SVD. It drops singular values up to `rcond` times the largest."""
    if rcond is not None and rtol is not None:
        raise ValueError("give rcond or rtol, but not both")
    A = from_upper(matrix(a, square=True).mT) if hermitian else matrix(a)
    if not np.isfinite(A).all():
        raise LinAlgError("SVD did not converge")
    share = rtol if rcond is None else rcond
    usual = PINV_RCOND * 2 * A.arithmetic.format.u
    with in_range(A, "the pseudoinverse"):
        return pseudoinverse(A, usual if share is None else float(share)).copy()


def matrix_rank(
    A: Numbers, tol: Numbers | None = None, hermitian: bool = False, *, rtol: Numbers | None = None
) -> int | Integers:
    """How many singular values exceed `tol`, or `rtol` times the largest."""
    if tol is not None and rtol is not None:
        raise ValueError("give tol or rtol, but not both")
    (A,) = operands(A)
    if A.ndim < 2:
        return int(np.any(A != 0))
    (_, s, _, _), shift = shifted_svd(from_upper(A.mT) if hermitian else A)
    if tol is None:
        tol = s.max(-1, initial=0) * (default_rcond(A) if rtol is None else rtol)
    else:
        s = scaled(s, shift)
    return np.asarray((s > operands(s, tol)[1][..., None]).sum(-1))[()]


def norm(
    x: Numbers, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False
) -> Array:
    """The norm of a vector or a matrix: by default, the root of the sum of squares."""
    return np.linalg.norm(operands(x)[0], ord, axis, keepdims)  # type: ignore[arg-type]


def cond(x: Numbers, p: float | str | None = None) -> Array:
    """The condition number, in the 2-norm by default. That of a singular matrix is infinite."""
    A = matrix(x, square=p not in (None, 2, -2))
    if 0 in A.shape[-2:]:
        raise LinAlgError("an empty matrix has no condition number")
    if p in (None, 2, -2):
        s = shifted_svd(A)[0].s
        top, bottom = (s[..., -1], s[..., 0]) if p == -2 else (s[..., 0], s[..., -1])
        return np.where(bottom == 0, np.inf, top / np.where(bottom == 0, 1, bottom))[()]
    A = scaled(A, -exponent(A, (-2, -1)))  # Or the norm of A, or of its inverse, might overflow.
    singular = np.asarray((diagonal(lu_decomposition(A).W) == 0).any(-1))
    A = np.where(singular[..., None, None], identity(A, *A.shape[-2:]), A)
    return np.where(singular, np.inf, norm(A, p, (-2, -1)) * norm(inv(A), p, (-2, -1)))[()]


def polyfit(
    x: Numbers,
    y: Numbers,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: Numbers | None = None,
) -> Array | tuple[Array, Array, np.int32, Array, float]:
    """The coefficients of the least-squares polynomial of degree `deg`, the highest power first.

    The columns of its Vandermonde matrix are scaled to unit length before the fit.
    """
    x, y = operands(x, y) if w is None else operands(x, y, w)[:2]
    if deg < 0:
        raise ValueError(f"the degree must not be negative, but it is {deg}")
    if x.ndim != 1 or not x.size or y.ndim not in (1, 2) or len(x) != len(y):
        raise TypeError(f"x must be a vector, with a row of y for each entry: {x.shape}, {y.shape}")
    V = np.vander(x, int(deg) + 1)
    if w is not None:
        V, y = (V.T * w).T, (y.T * w).T
    shifts = exponent(V, 0)[0]
    V = scaled(V, -shifts)  # Or a column's length might overflow.
    lengths = norm(V, axis=0)
    rcond = default_rcond(V) if rcond is None else rcond
    c, sums, rank, s = lstsq(V / lengths, y, rcond)
    c = scaled(c.T / lengths, -shifts).T
    if rank <= deg and not full:
        warnings.warn("Polyfit may be poorly conditioned", RankWarning, stacklevel=2)
    return (c, sums, rank, s, rcond) if full else c

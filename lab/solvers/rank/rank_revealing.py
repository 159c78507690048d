"""Least squares of any shape and rank, by the SVD or by pivoted QR.

With an explicit `rcond`, the rank is decided on A itself, as in NumPy. Without one it is
decided with the columns scaled alike, so that it does not depend on their units. Either way
the answer has minimum norm in the caller's units.
"""

from typing import Any

import numpy as np

from lab.solvers.batches import augment, diagonal, identity, norm, quotient
from lab.solvers.rank.jacobi import SVD, jacobi_svd, noise_floor
from lab.solvers.rank.minimum_norm import minimum_norm, unpermuted
from lab.solvers.rank.pivoting import pivoted_qr
from lab.solvers.scaling import exponent, is_biased, scaled, unit_roundoff
from lab.solvers.solution import Array, Solution
from lab.solvers.triangular import back_substitute, leading


def svd(A: Array, b: Array, rcond: float | None = None) -> Solution:
    """x = sum of (u_i . b / s_i) v_i over the singular values that are kept.

    Some twenty times the operations of QR, for the same error and a reliable rank.
    """
    (U, s, V, converged), keep, shifts = _truncated_svd(A, rcond)
    b_shift = exponent(b, -1)
    b = scaled(b, -b_shift)
    c = np.vecmat(b, U)
    if A.shape[-2] >= A.shape[-1]:  # Then U is orthogonal only to the accuracy of a long sum.
        c += np.vecmat(b - np.matvec(U, c), U)
    c = quotient(c, s, keep)[..., None, :]
    x = _in_units(c @ V.mT, V.mT, c, keep, shifts, b_shift[..., None])
    return Solution(x[..., 0, :], rank=keep.sum(-1), converged=converged)


def pseudoinverse(A: Array, rcond: float | None = None) -> Array:
    """The matrix that takes each b to its least-squares solution of minimum norm."""
    (U, s, V, _), keep, shifts = _truncated_svd(A, rcond)
    c = quotient(identity(A, s.shape[-1], s.shape[-1]), s[..., None, :], keep[..., None, :])
    return _in_units(c @ V.mT, V.mT, c, keep, shifts, 0).mT @ U.mT


def pivoted(A: Array, b: Array, rcond: float | None = None) -> Solution:
    """Pivoted QR, cut off at the first negligible pivot. Cheaper than the SVD, and less sure."""
    n = A.shape[-1]
    shifts, b_shift = _shifts(A, rcond), exponent(b, -1)
    R, order = pivoted_qr(augment(scaled(A, -shifts[..., None, :]), scaled(b, -b_shift)), n)[1:]
    r, order = R.shape[-2], order[..., :n]
    sizes = diagonal(R) if rcond is not None else quotient(diagonal(R), _terms(R[..., :r]))
    keep = np.logical_and.accumulate(_resolved(sizes, rcond), axis=-1)
    c = np.where(keep, R[..., n], 0)[..., None, :]
    y = np.zeros_like(A, shape=(*A.shape[:-2], 1, n))
    y[..., 0, :r] = back_substitute(leading(R, keep), c[..., 0, :])
    shifts = np.take_along_axis(shifts, order, axis=-1)
    x = _in_units(y, R[..., :n], c, keep, shifts, b_shift[..., None])
    return Solution(unpermuted(x, order)[..., 0, :], rank=keep.sum(-1))


def _terms(R: Array) -> Array:
    """The size of the terms behind each pivot, when its column is made from the earlier ones."""
    r = R.shape[-1]
    V = identity(R, r, r)
    multipliers = quotient(R, diagonal(R)[..., None])  # Pivoting keeps them within 1.
    for k in range(1, r):
        V[..., :k, k] = -np.matvec(V[..., :k, :k], multipliers[..., :k, k])
    return noise_floor(norm(R, axis=-2), V)


def _truncated_svd(A: Array, rcond: float | None) -> tuple[SVD, Any, Any]:
    """The SVD of A with `shifts` taken out of its columns, and which singular values to keep."""
    shifts = _shifts(A, rcond)
    factors = _, s, V, _ = jacobi_svd(scaled(A, -shifts[..., None, :]))
    # Against its noise floor, a singular value is that of the matrix with unit columns.
    sizes = s if rcond is not None else quotient(s, noise_floor(norm(V * s[..., None, :]), V))
    return factors, _resolved(sizes, rcond), shifts


def _shifts(A: Array, rcond: float | None) -> Any:
    """The exponent to take out of each column: its own, or the same for all."""
    shifts = exponent(A, -2 if rcond is None else (-2, -1))
    return np.broadcast_to(shifts[..., 0, :], (*A.shape[:-2], A.shape[-1]))


def _resolved(sizes: Array, rcond: float | None) -> Any:
    """Which sizes stand clear of the threshold."""
    if not (n := sizes.shape[-1]):
        return sizes > 0
    if rcond is None:
        # The noise in a dependent column does not grow with the rows. With the columns it grows
        # like 0.45 sqrt(n) u, or n/3 times faster if the errors all have one sign.
        growth = np.sqrt(n) * (0.4 * n if is_biased(sizes) else 0.75)
        rcond = min(max(2, growth) * unit_roundoff(sizes), 0.5)
    return sizes > rcond * sizes.max(-1, keepdims=True)


def _in_units(y: Array, K: Array, c: Array, keep: Any, shifts: Any, c_shift: Any) -> Array:
    """Undo the scaling of y. If the kept rows of K y = c leave freedom, take the shortest x."""
    free = keep.sum(-1)[..., None, None] < K.shape[-1]
    x = scaled(np.where(free, 0, y), c_shift - shifts[..., None, :])
    if not (keep := keep & free[..., 0]).any():
        return x
    K, c = np.where(keep[..., None], K, 0), np.where(keep[..., None, :], c, 0)
    return np.where(free, minimum_norm(K, c, keep.sum(-1), shifts, c_shift), x)

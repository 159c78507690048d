"""Least squares of any shape and rank, by the SVD or by pivoted QR.

With an explicit `rcond`, the rank is decided on A itself, as in NumPy. Without one it is
decided with the columns scaled alike, so that it does not depend on their units. Either way
the answer has minimum norm in the caller's units.
"""

from typing import Any

import numpy as np

from lab.solvers.batches import augment, diagonal, identity, norm, quotient
from lab.solvers.jacobi import jacobi_svd, noise_floor
from lab.solvers.minimum_norm import leading, minimum_norm, unpermuted
from lab.solvers.pivoting import pivoted_qr
from lab.solvers.scaling import exponent, scaled, unit_roundoff
from lab.solvers.solution import Array, Solution
from lab.solvers.triangular import back_substitute


def svd(A: Array, b: Array, rcond: float | None = None) -> Solution:
    """x = sum of (u_i . b / s_i) v_i over the singular values that are kept.

    Some twenty times the operations of QR, for the same error and a reliable rank.
    """
    shifts, b_shift = _shifts(A, rcond), exponent(b, -1)
    U, s, V, converged = jacobi_svd(scaled(A, -shifts[..., None, :]))
    # Against its noise floor, a singular value is that of the matrix with unit columns.
    lengths = norm(V * s[..., None, :])
    keep = _resolved(quotient(s, noise_floor(lengths, V)) if rcond is None else s, rcond)
    b = scaled(b, -b_shift)
    c = np.vecmat(b, U)
    c += np.vecmat(b - np.matvec(U, c), U)  # U is orthogonal only to the accuracy of a sum.
    c = quotient(c, s, keep)
    x = _in_units(np.matvec(V, c), V.mT, c, keep, shifts, b_shift)
    return Solution(x, rank=keep.sum(-1), converged=converged)


def pivoted(A: Array, b: Array, rcond: float | None = None) -> Solution:
    """Pivoted QR, cut off at the first negligible pivot. Cheaper than the SVD, and less sure."""
    n = A.shape[-1]
    shifts, b_shift = _shifts(A, rcond), exponent(b, -1)
    R, order = pivoted_qr(augment(scaled(A, -shifts[..., None, :]), scaled(b, -b_shift)), n)[1:]
    pivots, r = diagonal(R), R.shape[-2]
    if rcond is None:  # What is left of each column, against the terms that were subtracted.
        pivots = quotient(pivots, abs(R[..., :r]).sum(-2))
    keep = np.logical_and.accumulate(_resolved(pivots, rcond, margin=2), axis=-1)
    c = np.where(keep, R[..., n], 0)
    y = np.zeros_like(A, shape=shifts.shape)
    y[..., :r] = back_substitute(leading(R, keep), c)
    shifts = np.take_along_axis(shifts, order[..., :n], axis=-1)
    x = _in_units(y, R[..., :n], c, keep, shifts, b_shift)
    return Solution(unpermuted(x, order[..., :n]), rank=keep.sum(-1))


def pseudoinverse(A: Array, rcond: float | None = None) -> Array:
    """The matrix that takes each b to `svd(A, b, rcond).x`."""
    U = jacobi_svd(scaled(A, -_shifts(A, rcond)[..., None, :])).U
    r = U.shape[-1]
    # Only the part of b in the range of U matters, and there the problem has r equations.
    B = np.broadcast_to((U.mT @ A)[..., None, :, :], (*A.shape[:-2], r, r, A.shape[-1]))
    return svd(B, identity(A, r, r), rcond).x.mT @ U.mT


def _shifts(A: Array, rcond: float | None) -> Any:
    """The exponent to take out of each column: its own, or the same for all."""
    shifts = exponent(A, -2 if rcond is None else (-2, -1))
    return np.broadcast_to(shifts[..., 0, :], (*A.shape[:-2], A.shape[-1]))


def _resolved(sizes: Array, rcond: float | None, margin: int = 1) -> Any:
    """Which sizes stand clear of the threshold. Pivots overstate, and so need a margin."""
    if not sizes.shape[-1]:
        return sizes > 0
    # The noise left in a dependent column does not grow with the rows. With n columns it is
    # about 0.45 sqrt(n) u, so past seven of them the threshold has to rise.
    noise = max(2, 0.75 * np.sqrt(sizes.shape[-1])) * unit_roundoff(sizes)
    threshold = margin * noise if rcond is None else rcond
    return sizes > threshold * sizes.max(-1, keepdims=True)


def _in_units(y: Array, K: Array, c: Array, keep: Any, shifts: Any, b_shift: Any) -> Array:
    """Undo the scaling of y. If the kept rows of K y = c leave freedom, take the shortest x."""
    free = keep.sum(-1, keepdims=True) < K.shape[-1]
    x = scaled(np.where(free, 0, y), b_shift - shifts)
    if not (keep := keep & free).any():
        return x
    K, c = np.where(keep[..., None], K, 0), np.where(keep, c, 0)
    return np.where(free, minimum_norm(K, c, keep.sum(-1), shifts, b_shift), x)

"""Least squares of any shape and rank, by Gram-Schmidt with column pivoting."""

import numpy as np

from lab.arithmetic import Array
from lab.solvers.batches import diagonal, identity, norm, quotient
from lab.solvers.rank.jacobi import noise_floor
from lab.solvers.rank.minimum_norm import in_units
from lab.solvers.rank.pivoting import pivoted_qr
from lab.solvers.rank.thresholds import column_shifts, resolved
from lab.solvers.right_sides import as_columns, augment, shaped_like
from lab.solvers.scaling import exponent, scaled
from lab.solvers.solution import Solution
from lab.solvers.triangular import back_substitute, leading


def pivoted(A: Array, b: Array, rcond: float | None = None) -> Solution:
    """Pivoted QR, cut off at the first negligible pivot. Cheaper than the SVD, and less sure."""
    n, B = A.shape[-1], as_columns(A, b)
    shifts, b_shifts = column_shifts(A, rcond), exponent(B, -2)
    R, order = pivoted_qr(augment(scaled(A, -shifts[..., None, :]), scaled(B, -b_shifts)), n)[1:]
    r, order = R.shape[-2], order[..., :n]
    sizes = diagonal(R) if rcond is not None else quotient(diagonal(R), _terms(R[..., :r]))
    keep = np.logical_and.accumulate(resolved(sizes, rcond), axis=-1)
    c = np.where(keep[..., None], R[..., n:], 0)
    y = np.zeros_like(A, shape=(*A.shape[:-2], n, B.shape[-1]))
    y[..., :r, :] = back_substitute(leading(R, keep), c)
    x = in_units(y, R[..., :n], c, keep, np.take_along_axis(shifts, order, axis=-1), b_shifts)
    x = np.take_along_axis(x, np.argsort(order, axis=-1)[..., None], axis=-2)
    return Solution(shaped_like(x, b), rank=keep.sum(-1))


def _terms(R: Array) -> Array:
    """The size of the terms behind each pivot, when its column is made from the earlier ones."""
    r = R.shape[-1]
    V = identity(R, r, r)
    multipliers = quotient(R, diagonal(R)[..., None])  # Pivoting keeps them within 1.
    for k in range(1, r):
        V[..., :k, k] = -np.matvec(V[..., :k, :k], multipliers[..., :k, k])
    return noise_floor(norm(R, axis=-2), V)

"""Least squares of any shape and rank, by the singular value decomposition."""

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers, Mask
from lab.solvers.batches import identity, norm, quotient
from lab.solvers.rank.jacobi import SVD, jacobi_svd, noise_floor
from lab.solvers.rank.minimum_norm import in_units
from lab.solvers.rank.thresholds import column_shifts, resolved
from lab.solvers.right_sides import as_columns, shaped_like
from lab.solvers.scaling import exponent, scaled
from lab.solvers.solution import Solution


def expand(U: Array, s: Array, V: Array, b: Array) -> tuple[Array, Array]:
    """x = sum of c_i v_i, with c_i = u_i . b / s_i wherever s_i is not zero. Gives x and c."""
    c = U.mT @ b
    if U.shape[-2] >= V.shape[-2]:  # A tall U is orthogonal only to the accuracy of a long sum,
        c += U.mT @ (b - U @ c)  # so what the first projection left is projected again.
    c = quotient(c, s[..., None])
    return V @ c, c


def svd(A: Array, b: Array, rcond: float | None = None) -> Solution:
    """Ten to twenty times the operations of QR, for the same error and a reliable rank."""
    factors, keep, shifts = scaled_svd(A, rcond)
    x = solve_by_svd(factors, keep, shifts, b)
    return Solution(x, rank=keep.sum(-1), converged=factors.converged)


def solve_by_svd(factors: SVD, keep: Mask, shifts: Integers, b: Array) -> Array:
    """`expand` with the negligible singular values made zero, and with b scaled into range."""
    U, s, V, _ = factors
    B = as_columns(U, b)
    b_shifts = exponent(B, -2)
    y, c = expand(U, np.where(keep, s, 0), V, scaled(B, -b_shifts))
    return shaped_like(in_units(y, V.mT, c, keep, shifts, b_shifts), b)


def pseudoinverse(A: Array, rcond: float | None = None) -> Array:
    """The matrix that takes each b to its least-squares solution of minimum norm."""
    (U, s, V, _), keep, shifts = scaled_svd(A, rcond)
    c = quotient(identity(A, s.shape[-1], s.shape[-1]), s[..., None], keep[..., None])
    return in_units(V @ c, V.mT, c, keep, shifts, np.zeros((1, 1), int)) @ U.mT


def scaled_svd(A: Array, rcond: float | None) -> tuple[SVD, Mask, Integers]:
    """The SVD of A with `shifts` taken out of its columns, and which singular values to keep."""
    shifts = column_shifts(A, rcond)
    factors = _, s, V, _ = jacobi_svd(scaled(A, -shifts[..., None, :]))
    # Against its noise floor, a singular value is that of the matrix with unit columns.
    sizes = s if rcond is not None else quotient(s, noise_floor(norm(V * s[..., None, :]), V))
    return factors, resolved(sizes, rcond), shifts

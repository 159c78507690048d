"""The shortest of many solutions, for the methods that find a rank.

Inside this file, right-hand sides and solutions are the rows of a matrix.
"""

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers, Mask
from lab.solvers.batches import diagonal, quotient
from lab.solvers.rank.pivoting import pivoted_qr
from lab.solvers.scaling import scaled, unit_roundoff
from lab.solvers.triangular import back_substitute, forward_substitute, leading


def in_units(
    y: Array, K: Array, c: Array, keep: Mask, shifts: Integers, c_shifts: Integers
) -> Array:
    """Undo the scaling of the columns y. If the kept rows of K y = c leave freedom, take the
    solution that is shortest in the caller's units.
    """
    free = keep.sum(-1)[..., None, None] < K.shape[-1]
    x = scaled(np.where(free, 0, y), c_shifts - shifts[..., None])
    if not (keep := keep & free[..., 0]).any():
        return x
    K, c = np.where(keep[..., None], K, 0), np.where(keep[..., None], c, 0)
    return np.where(free, minimum_norm(K, c.mT, keep.sum(-1), shifts, c_shifts.mT).mT, x)


def minimum_norm(K: Array, c: Array, rank: Integers, shifts: Integers, c_shift: Integers) -> Array:
    """The shortest x with K D x = d c, where D and d are the radix to the given shifts.

    K (..., r, n) has entries of ordinary size, `rank` independent rows and zeros in the others.
    """
    n = K.shape[-1]
    # Reduce the equations to [I T] y = c. An entry of T at the level of rounding errors is
    # made zero, since D could magnify it into a cheap but false way to satisfy them.
    _, R, order = pivoted_qr(np.concatenate([K, c.mT], axis=-1), n)
    keep = np.arange(R.shape[-2]) < rank[..., None]
    R = np.where(keep[..., None], R, 0)
    reduced = back_substitute(leading(R, keep)[..., None, :, :], R.mT)
    C, c = reduced[..., :n, :], reduced[..., n:, :]
    C = np.where(abs(C) > 8 * unit_roundoff(K), C, 0)

    shifts = np.take_along_axis(shifts, order[..., :n], axis=-1)[..., None]
    middle = (shifts.max(-2, keepdims=True) + shifts.min(-2, keepdims=True)) // 2
    x = scaled(shortest(scaled(C, shifts - middle), c), c_shift - middle)
    return np.take_along_axis(x, np.argsort(order[..., None, :n], axis=-1), axis=-1)


def shortest(C: Array, c: Array) -> Array:
    """The shortest x with C^T x = c. It lies in the range of C = Q R, so x = Q R^-T c."""
    Q, R, order = pivoted_qr(C)
    L = leading(R, diagonal(R) > 0).mT[..., None, :, :]
    z = forward_substitute(L, np.take_along_axis(c, order[..., None, :], axis=-1))
    x = np.zeros_like(C, shape=(*c.shape[:-1], C.shape[-2]))
    for k in reversed(range(R.shape[-1])):  # This order makes up for Q's lost orthogonality.
        q = Q[..., None, :, k]
        x += q * quotient(z[..., k] - np.vecdot(q, x), np.vecdot(q, q))[..., None]
    return x

"""The shortest of many solutions, for the methods that find a rank.

Right-hand sides and solutions are the rows of a matrix, so that one factorisation serves them all.
"""

from typing import Any

import numpy as np

from lab.solvers.batches import diagonal, quotient
from lab.solvers.rank.pivoting import pivoted_qr
from lab.solvers.scaling import scaled, unit_roundoff
from lab.solvers.solution import Array
from lab.solvers.triangular import back_substitute, forward_substitute, leading


def unpermuted(x: Array, order: Any) -> Array:
    return np.take_along_axis(x, np.argsort(order, axis=-1)[..., None, :], axis=-1)


def minimum_norm(K: Array, c: Array, rank: Any, shifts: Any, c_shift: Any) -> Array:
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
    x = shortest(scaled(C, shifts - middle), c)
    return unpermuted(scaled(x, c_shift - middle), order[..., :n])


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

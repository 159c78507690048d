"""Small steps that must work on one problem and on a batch alike."""

import numpy as np

from lab.arithmetic import Array, array
from lab.arithmetic.kinds import Axes, Integers, Mask


def workspace(A: Array) -> Array:
    """A copy to work on. Column order puts a batch, or else a column, in one run of memory."""
    return A.copy(order="F")


def rounded(x: Array, like: Array) -> Array:
    """x in the arithmetic of another array."""
    return array(x, like.arithmetic)


def identity(A: Array, rows: int, columns: int) -> Array:
    """An identity matrix for each member of A's batch."""
    I = np.zeros_like(A, shape=(*A.shape[:-2], rows, columns), order="F")
    k = np.arange(min(rows, columns))
    I[..., k, k] = 1
    return I


def diagonal(R: Array) -> Array:
    return np.diagonal(R, axis1=-2, axis2=-1)


def norm(x: Array, axis: Axes = -1) -> Array:
    return np.linalg.norm(x, None, axis)


def matvec(A: Array, x: Array) -> Array:
    """A x, as `np.matvec` but in the memory order of a workspace."""
    return A @ x if x.ndim == 1 else np.vecdot(A, x[..., None, :])


def vecmat(x: Array, A: Array) -> Array:
    """x^T A, likewise."""
    return x @ A if x.ndim == 1 else np.vecdot(x[..., None, :], A.mT)


def outer(x: Array, y: Array) -> Array:
    """x y^T, likewise."""
    if x.ndim == 1:
        return (y[:, None] * x).T
    return (y[..., :, None] * x[..., None, :]).mT


def hypotenuse(a: Array, b: Array) -> Array:
    """sqrt(a^2 + b^2) in single rounded operations, without needless overflow."""
    return norm(np.stack([a, b], axis=-1))


def quotient(a: Array, b: Array, wanted: Mask | None = None) -> Array:
    """a / b, but zero where b is zero or the result is not wanted.

    The operands are masked, not the result, so that no division by zero takes place.
    """
    wanted = b != 0 if wanted is None else wanted & (b != 0)
    if np.count_nonzero(wanted) == wanted.size:
        return a / b
    return np.where(wanted, a, 0) / np.where(wanted, b, 1)


def only(live: Mask, part: Array) -> Array:
    """Zeros in place of the members that have stopped. No step overflows on those."""
    return part if live.all() else np.where(live[(..., *[None] * (part.ndim - live.ndim))], part, 0)


def swap_columns(k: int, j: int | Integers, *matrices: Array | Integers) -> None:
    """Exchange column k with column j, which may differ from member to member."""
    for A in matrices:
        if isinstance(j, np.ndarray) and j.ndim:
            other: Array | Integers = np.take_along_axis(A, j[..., None, None], axis=-1)
            np.put_along_axis(A, j[..., None, None], A[..., k, None].copy(), axis=-1)
            A[..., k, None] = other
        elif j != k:
            A[..., k], A[..., j] = A[..., j], A[..., k].copy()

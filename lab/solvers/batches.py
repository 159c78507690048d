"""Small steps that must work on one problem and on a batch alike."""

from typing import Any

import numpy as np

from lab.arithmetic import array
from lab.solvers.solution import Array


def workspace(A: Array) -> Array:
    """A copy to work on. Column order puts a batch, or else a column, in one run of memory."""
    return A.copy(order="F")


def rounded(x: Array, like: Any) -> Array:
    """x in the arithmetic of another array."""
    return array(x, like.arithmetic)


def augment(A: Array, b: Array) -> Array:
    """The matrix [A b]."""
    return np.concatenate([A, b[..., None]], axis=-1)


def identity(A: Array, rows: int, columns: int) -> Array:
    """An identity matrix for each member of A's batch."""
    I = np.zeros_like(A, shape=(*A.shape[:-2], rows, columns), order="F")
    k = np.arange(min(rows, columns))
    I[..., k, k] = 1
    return I


def diagonal(R: Array) -> Array:
    return np.diagonal(R, axis1=-2, axis2=-1)


def norm(x: Array, axis: Any = -1) -> Array:
    return np.linalg.norm(x, axis=axis)  # type: ignore[no-any-return]


def hypotenuse(a: Array, b: Array) -> Array:
    """sqrt(a^2 + b^2) in single rounded operations, without needless overflow."""
    return norm(np.stack([a, b], axis=-1))


def quotient(a: Array, b: Array, wanted: Any = True) -> Array:
    """a / b, but zero where b is zero or the result is not wanted.

    The operands are masked, not the result, so that no division by zero takes place.
    """
    wanted = b != 0 if wanted is True else wanted & (b != 0)
    return (
        a / b
        if np.count_nonzero(wanted) == wanted.size
        else np.where(wanted, a, 0) / np.where(wanted, b, 1)
    )


def swap_columns(A: Array, k: int, j: Any) -> None:
    """Exchange column k with column j, which may differ from member to member."""
    index = np.asarray(j)[..., None, None]
    other = np.take_along_axis(A, index, axis=-1)
    np.put_along_axis(A, index, A[..., k, None].copy(), axis=-1)
    A[..., k, None] = other

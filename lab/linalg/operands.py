"""Take arguments into one arithmetic, and check them and their range."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.linalg import LinAlgError

from lab.arithmetic import Array, arithmetic_of, array
from lab.arithmetic.arrays.reductions import alike
from lab.arithmetic.kinds import Numbers
from lab.arithmetic.tally import watch


def operands(*values: Numbers) -> list[Array]:
    return alike(*values) if arithmetic_of(*values) else [array(each) for each in values]


def require_matrix(A: Array, square: bool = False) -> None:
    if A.ndim < 2:
        raise LinAlgError(f"a matrix needs two axes, but the shape is {A.shape}")
    if square and A.shape[-1] != A.shape[-2]:
        raise LinAlgError(f"the matrix must be square, but its shape is {A.shape}")


def matrix(a: Numbers, square: bool = False) -> Array:
    (A,) = operands(a)
    require_matrix(A, square)
    return A


def require_finite(*arrays: Array) -> None:
    """SciPy's `check_finite`."""
    if not all(np.isfinite(each).all() for each in arrays):
        raise ValueError("the arrays must not contain infinities or NaN")


@contextmanager
def in_range(A: Array, work: str) -> Iterator[None]:
    """Refuse an overflow inside a factorisation, where 1 / inf = 0 could hide it from the user."""
    with watch() as seen:
        yield
    if seen.overflow:
        raise LinAlgError(f"{work} overflowed {A.arithmetic.format}; use a format of wider range")


def system(A: Array, b: Array) -> tuple[Array, Array]:
    """A square A and columns B in one batch. Only a b of one axis is a vector."""
    require_matrix(A, square=True)
    B = b[:, None] if b.ndim == 1 else b
    if B.ndim < 2 or B.shape[-2] != A.shape[-1]:
        raise ValueError(f"a right-hand side of shape {b.shape} does not suit A, {A.shape}")
    batch = np.broadcast_shapes(A.shape[:-2], B.shape[:-2])
    return np.broadcast_to(A, batch + A.shape[-2:]), np.broadcast_to(B, batch + B.shape[-2:])


def answer(X: Array, b: Array) -> Array:
    """The solution of a `system`, shaped as its b was."""
    return (X[..., 0] if b.ndim == 1 else X).copy()


def from_upper(A: Array) -> Array:
    """The symmetric matrix with A's upper triangle."""
    return np.where(np.tri(A.shape[-1], dtype=bool), A.mT, A)

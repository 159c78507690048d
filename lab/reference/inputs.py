"""Check a problem as the user gave it, and read its numbers exactly."""

import math
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.arithmetic import Array, array
from lab.arithmetic.arrays.core import find_engine
from lab.arithmetic.exact import DECIMAL_RANGE, as_numbers, as_written, each, exact


def checked_numbers(values: Any, name: str, decimal: bool = False) -> NDArray[Any]:
    """A private, exact copy of finite numbers. A `decimal` reading takes floats as they print."""
    if isinstance(values, Array):
        numbers = values.exact()
    elif isinstance(values, (list, tuple)) and find_engine(values):
        numbers = array(values).exact()
    else:
        numbers = np.asarray(as_written(values)) if decimal else as_numbers(values)
        numbers = numbers.copy("F" if numbers.ndim == 2 else "K")
    if numbers.dtype == object:
        numbers = np.asarray(each(_plain, numbers), object)
        finite = np.asarray(each(lambda x: type(x) is not float or math.isfinite(x), numbers), bool)
    else:
        finite = np.isfinite(numbers)
    if np.count_nonzero(finite) < finite.size:
        index = tuple(np.argwhere(~finite)[0])
        raise ValueError(
            f"{name}[{', '.join(map(str, index))}] is {numbers[index]}; "
            "the data must be finite, so remove or replace that entry"
        )
    return numbers


def _plain(number: Any) -> Any:
    if type(number) is Decimal and number.is_finite() and abs(number.adjusted()) < DECIMAL_RANGE:
        return number  # Decimals convert faster than fractions.
    return exact(number)


def checked_problem(A: Any, b: Any, decimal: bool = False) -> tuple[NDArray[Any], NDArray[Any]]:
    """A (..., m, n) and b (..., m), broadcast to one batch."""
    A, b = checked_numbers(A, "A", decimal), checked_numbers(b, "b", decimal)
    if A.ndim < 2:
        raise ValueError(
            f"A must be a matrix, but its shape is {A.shape}; one column is A[:, None]"
        )
    if b.ndim < 1 or b.shape[-1] != A.shape[-2]:
        raise ValueError(
            f"b needs one entry for each of the {A.shape[-2]} rows of A, but its shape is "
            f"{b.shape}; pass a column as b[:, 0], and several right-hand sides as the rows of b"
        )
    if A.shape[:-2] == b.shape[:-1]:
        return A, b
    try:
        batch = np.broadcast_shapes(A.shape[:-2], b.shape[:-1])
    except ValueError:
        raise ValueError(f"the batch shapes of A {A.shape} and b {b.shape} do not match") from None
    return np.broadcast_to(A, batch + A.shape[-2:]), np.broadcast_to(b, batch + b.shape[-1:])


def checked_rcond(rcond: Any, u: float) -> float | None:
    """As in NumPy, a negative `rcond` stands for the unit roundoff."""
    if rcond is None:
        return None
    if not isinstance(rcond, Real) or not math.isfinite(rcond):
        raise ValueError(f"rcond must be a finite number or None, not {rcond!r}")
    return u if rcond < 0 else min(float(rcond), 1.0)

"""Check a problem as the user gave it, and read its numbers exactly."""

import math
from decimal import Decimal
from numbers import Real

import numpy as np

from lab.arithmetic import FORMATS, Array, Format, arithmetic_of, array
from lab.arithmetic.conversions import DECIMAL_RANGE, STORED_RANGE, Exact, exact, to_float
from lab.arithmetic.exact import as_numbers, as_written, each
from lab.arithmetic.kinds import Exacts, Floats, Mask, Numbers, Shape

FLOAT64 = FORMATS["float64"]


def exact_copy(values: Numbers, format: Format = FLOAT64) -> Exacts:
    """A private copy without loss. A decimal `format` takes plain floats as they print."""
    if arithmetic_of(values):
        numbers = (values if isinstance(values, Array) else array(values)).exact()
        reach = STORED_RANGE
    else:
        numbers = as_written(values) if format.radix == 10 else as_numbers(values)
        numbers, reach = numbers.copy("F" if numbers.ndim == 2 else "K"), format.reach
    return np.asarray(each(_plain, numbers, reach), object) if numbers.dtype == object else numbers


def nearest_floats(numbers: Exacts) -> Floats:
    return np.asarray(each(to_float, numbers) if numbers.dtype == object else numbers, float)


def _plain(number: object, reach: int) -> Exact:
    if type(number) is Decimal and number.is_finite() and abs(number.adjusted()) < DECIMAL_RANGE:
        return number  # Decimals convert faster than fractions.
    return exact(number, reach)


def checked_numbers(values: Numbers, name: str, format: Format = FLOAT64) -> Exacts:
    """An exact copy of numbers that must be finite."""
    numbers = exact_copy(values, format)
    if numbers.dtype == object:
        finite = np.asarray(each(lambda x: type(x) is not float or math.isfinite(x), numbers), bool)
    else:
        finite = np.isfinite(numbers)
    require_finite(finite, numbers, name)
    return numbers


def require_finite(finite: Mask, numbers: Exacts | Array, name: str) -> None:
    if np.count_nonzero(finite) < finite.size:
        index = tuple(np.argwhere(~finite)[0])
        raise ValueError(
            f"{name}[{', '.join(map(str, index))}] is {numbers[index]}; "
            "the data must be finite, so remove or replace that entry"
        )


def full_shapes(A: Shape, b: Shape) -> tuple[Shape, Shape]:
    """The shapes of A and b in one batch. If b has as many axes as A, it holds columns."""
    if len(A) < 2:
        raise ValueError(f"A must be a matrix, but its shape is {A}; one column is A[:, None]")
    if len(b) > len(A):
        raise ValueError(
            f"b {b} has more axes than A {A}; give A leading axes too, as in A[None], so that "
            "b has one axis fewer for vectors, or as many for right-hand sides in columns"
        )
    own = 2 if len(b) == len(A) else 1
    if not b or b[-own] != A[-2]:
        raise ValueError(
            f"b needs one entry for each of the {A[-2]} rows of A, but its shape is {b}; "
            "several right-hand sides are the columns of b"
        )
    if A[:-2] == b[:-own]:
        return A, b
    try:
        batch = np.broadcast_shapes(A[:-2], b[:-own])
    except ValueError:
        raise ValueError(f"the batch shapes of A {A} and b {b} do not match") from None
    return batch + A[-2:], batch + b[-own:]


def checked_problem(A: Numbers, b: Numbers, format: Format = FLOAT64) -> tuple[Exacts, Exacts]:
    """A (..., m, n), and b (..., m) or (..., m, k), broadcast to one batch."""
    A, b = checked_numbers(A, "A", format), checked_numbers(b, "b", format)
    shapes = full_shapes(A.shape, b.shape)
    if shapes == (A.shape, b.shape):
        return A, b
    return np.broadcast_to(A, shapes[0]), np.broadcast_to(b, shapes[1])


def checked_rcond(rcond: float | None, u: float) -> float | None:
    """As in NumPy, a negative `rcond` stands for the unit roundoff."""
    if rcond is None:
        return None
    if not isinstance(rcond, Real) or not math.isfinite(rcond):
        raise ValueError(f"rcond must be a finite number or None, not {rcond!r}")
    return u if rcond < 0 else min(float(rcond), 1.0)

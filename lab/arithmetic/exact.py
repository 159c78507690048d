"""Read what users pass in without loss, and ask questions about exact values."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

import gmpy2
import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.conversions import Exact
from lab.arithmetic.kinds import Exacts, Numbers


def _holds_arrays(items: Sequence[object]) -> bool:
    """Whether there is an array or a table at any depth of a list."""
    kinds = set(map(type, items))
    arrays = {kind for kind in kinds if hasattr(kind, "ndim") and not issubclass(kind, np.generic)}
    if arrays and any(getattr(x, "ndim", 0) for x in items):
        return True
    lists = (x for x in items if isinstance(x, (list, tuple)))
    return bool(kinds & {list, tuple}) and _holds_arrays(list(chain.from_iterable(lists)))


def _in_parts(read: Callable[[Numbers], Exacts], values: Any) -> Exacts | None:
    """Read a list's arrays, or a table's columns, one by one: NumPy would give them one type."""
    if isinstance(values, list | tuple) and _holds_arrays(values):
        parts = list(map(read, values))
        if len({part.shape for part in parts}) > 1:
            raise ValueError("the rows have different lengths")
        return np.stack(parts)
    if hasattr(values, "columns") and hasattr(values, "items") and len(set(values.dtypes)) > 1:
        return np.stack([read(column) for _, column in values.items()]).T
    return None


def as_numbers(values: Numbers) -> Exacts:
    """`values` without loss: a float64 array if that holds them, or else one of objects."""
    if type(values) is np.ndarray and values.dtype == float and values.flags.aligned:
        return values
    if (joined := _in_parts(as_numbers, values)) is not None:
        return joined
    if isinstance(values, list | tuple):
        numbers = np.array(values, dtype=object)
        kinds = set(map(type, numbers.flat))
        if kinds & {list, tuple, np.ndarray}:
            if any(map(np.ndim, numbers.flat)):
                raise ValueError("the rows have different lengths")
            return np.asarray(each(lambda x: np.asarray(x).item(), numbers))
        if not kinds <= {float, int, np.float64}:
            return numbers
        large = int in kinds and any(abs(x) > 2**53 for x in numbers.flat)
        return numbers if large else numbers.astype(float)
    if np.ma.is_masked(values):
        raise ValueError("the array has masked entries; fill or remove them first")
    numbers = np.asarray(values)
    kind = numbers.dtype.kind
    if kind in "cmM":
        raise TypeError(f"the lab computes with real numbers, not {numbers.dtype}")
    if kind in "iu" and numbers.size and max(-int(numbers.min()), int(numbers.max())) > 2**53:
        return numbers.astype(object)
    if numbers.dtype == float and isinstance(values, Sequence) and (abs(numbers) >= 2**53).any():
        return np.asarray(values, object)  # Integers among the floats may just have been rounded.
    if kind in "OUST" or numbers.itemsize > 8:
        return numbers.astype(object, copy=False)
    return numbers.astype(float, copy=not numbers.flags.aligned)  # Kernels step by whole floats.


def each(function: Callable[..., object], *operands: object) -> Any:
    """Apply a function of single numbers to broadcast operands."""
    with np.errstate(all="ignore"):
        return np.frompyfunc(function, len(operands), 1)(*operands)


def as_written(values: Numbers) -> Exacts:
    """Floats as the decimals that print for them, so that 0.3 is three tenths."""
    if (joined := _in_parts(as_written, values)) is not None:
        return joined
    numbers = as_numbers(values)
    if numbers.dtype == float and hasattr(values, "__array__"):  # A float32 prints shorter.
        given = np.asarray(values)
        if given.dtype.kind == "f":
            return np.asarray(each(Decimal, given.astype(str)), object)
    decimals = each(lambda x: Decimal(str(x)) if isinstance(x, float | np.floating) else x, numbers)
    return np.asarray(decimals, object)


def stand_in(value: Exact) -> float:
    """A float of the same class and sign, on which the hardware can settle special cases."""
    return value if isinstance(value, float) else 1.0 if value > 0 else -1.0


def special_events(result: float, operands: Sequence[Exact]) -> int:
    """The events behind a result that is infinite or NaN."""
    specials = [x for x in operands if isinstance(x, float) and x != 0]
    if math.isnan(result):
        return (not any(map(math.isnan, specials))) << codes.INVALID
    return (math.isinf(result) and not specials) << codes.DIVIDE_BY_ZERO


def exponent_of(value: Exact, radix: int) -> int:
    """The e for which radix^e <= |value| < radix^(e + 1)."""
    size = abs(value)
    exponent = int(size.numerator.num_digits(radix) - size.denominator.num_digits(radix)) + 1
    while size < gmpy2.mpq(radix) ** exponent:
        exponent -= 1
    return exponent

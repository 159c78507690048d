"""Bring values into the format as they are read, and take them out for printing and plotting."""

import copy
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, TypeAlias

import gmpy2
import numpy as np
from numpy.typing import DTypeLike

from lab.arithmetic import Arithmetic, Array, Scalar, array, as_arithmetic
from lab.arithmetic.arrays.core import exit_guard
from lab.arithmetic.arrays.floats import Float, rounding_to
from lab.arithmetic.kinds import Numbers
from lab.arithmetic.tally import unwatched
from lab.emulation import mirrors
from lab.emulation.places import Place, current_place, refusal

# Whatever the user's untyped code holds.
Value: TypeAlias = Any

_mpfr = gmpy2.context(precision=4096)
CONSTANTS = {
    math.pi: _mpfr.const_pi(),
    math.tau: _mpfr.mul(2, _mpfr.const_pi()),
    math.e: _mpfr.exp(1),
    np.euler_gamma: _mpfr.const_euler(),
}
REMEMBERED = 100_000
NUMPY_TYPES = {2: "float16", 4: "float32"}  # by their bytes; wider ones count as float128


class Seconds(float):
    """A clock's reading, which no short format could hold. Differences enter the format."""


class Literals(dict[str, Array]):
    """Numbers by their decimal text. Like a compiler's constants, they raise no events."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic

    def __missing__(self, text: str) -> Array:
        with unwatched():
            self[text] = Float.of(array(text.replace("_", ""), self.arithmetic))
        return self[text]


class Values:
    """A list or an object keeps its plain floats, which are rounded whenever they are read."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic, self.literals = arithmetic, Literals(arithmetic)
        self._round = rounding_to(arithmetic)
        self.rounded: dict[float, Array] = {}  # Even stochastic rounding must repeat itself here.
        # Where the code left the format on purpose, and whether it left the lab's arithmetics too.
        self.outside: dict[Place, bool] = {}
        self.on_foreign: Callable[[Value], None] = lambda value: None  # Hears what came back.

    def step_outside(self, function: object = None, unfollowed: bool = False) -> None:
        """Record the line that is running, or else the function that was entered directly."""
        code, name = (
            getattr(function, "__code__", None),
            getattr(function, "__name__", "the result"),
        )
        entered = Place(code.co_filename, code.co_firstlineno, name) if code else Place("", 0, name)
        place = current_place() or entered
        self.outside[place] = unfollowed or self.outside.get(place, False)

    def number(self, value: Numbers) -> Array:
        """Python's `float` of a number."""
        own = isinstance(value, Array) and value.arithmetic == self.arithmetic
        return Float.of((value if own else array(value, self.arithmetic)).item())  # type: ignore[union-attr]

    def read(self, value: Value) -> Value:
        kind = type(value)
        if kind is float:
            if (found := self.rounded.get(value)) is not None:
                return found
            number = self._round(CONSTANTS.get(value) or value)
            if len(self.rounded) > REMEMBERED:
                self.rounded.clear()
            if value:  # The two zeros are one key.
                self.rounded[value] = number
            return number
        if kind in INERT or kind is Seconds:
            return value
        if isinstance(value, np.ndarray):
            if value.dtype.kind != "f":
                return value
            if isinstance(value, np.matrix | np.ma.MaskedArray):
                raise refusal(
                    "has no counterpart in the format; use a plain array", f"A {kind.__name__}"
                )
            own = mirrors.current.get()
            return (mirrors.Mirrors() if own is None else own).of(value, self.arithmetic)
        if isinstance(value, np.floating):
            return (
                Scalar.of(self.read(float(value)))
                if kind is np.float64
                else array(value, self.arithmetic)
            )
        return self.read(float(value)) if isinstance(value, float) else value

    def deeply(self, value: Value) -> Value:
        return mapped(self.read, value)

    def contents(self, value: Value) -> Value:
        """A container as it looks from inside the format, with its keys or members read too."""
        if type(value) is dict:
            return {self.deeply(key): self.deeply(x) for key, x in value.items()}
        return set(map(self.deeply, value)) if type(value) is set else self.deeply(value)

    def fresh(self, value: Value) -> Value:
        """A library's result. Its arrays are no one else's, so nothing is written back."""
        return mapped(
            lambda x: array(x, self.arithmetic)[...] if is_float_array(x) else self.read(x), value
        )

    def arithmetic_for(self, dtype: DTypeLike | None) -> Arithmetic | None:
        """NumPy's usual float is the format. None stands for a type that is no float."""
        kind = np.dtype(dtype)
        if kind.kind == "c":
            raise refusal(COMPLEX)
        if kind.kind != "f":
            return None
        if kind.type is np.float64:
            return self.arithmetic
        other = as_arithmetic(NUMPY_TYPES.get(kind.itemsize, "float128"))
        if other.format == self.arithmetic.format:
            return self.arithmetic
        self.step_outside()
        return other

    def together(self, operands: Value) -> Value:
        """Operands of several arithmetics meet in the widest. A Python float gives way."""
        arrays = [x for x in leaves(operands) if isinstance(x, Array)]
        if len({x.arithmetic for x in arrays}) < 2:
            return operands
        if not self.outside:
            self.step_outside()
        widest = max(
            arrays, key=lambda x: (type(x) is not Float, x.arithmetic.format.digits)
        ).arithmetic
        return mapped(lambda x: converted(x, widest) if isinstance(x, Array) else x, operands)


COMPLEX = "needs complex numbers, which the lab does not have"
INERT = frozenset(
    {int, bool, str, type(None), list, tuple, dict, range, slice, Array, Scalar, Float}
)


def is_float_array(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"


def is_float(value: object) -> bool:
    """Whether it is one of Python's or NumPy's own floats, or an array of them."""
    return isinstance(value, float | np.floating) or is_float_array(value)


def is_complex(value: object) -> bool:
    numpy = isinstance(value, np.ndarray | np.generic)
    return isinstance(value, complex) or (numpy and np.iscomplexobj(value))  # type: ignore[arg-type]


def converted(x: Array, arithmetic: Arithmetic) -> Array:
    return x if x.arithmetic == arithmetic else array(x, arithmetic)


def leaves(value: Value) -> Iterator[Value]:
    if isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves(part)
    else:
        yield value


def mapped(change: Callable[[Value], Value], value: Value, open: tuple[int, ...] = ()) -> Value:
    """Nested lists, tuples and dicts with their leaves changed. What needs no change is kept."""
    if not isinstance(value, list | tuple | dict) or type(value).__module__ == "sys":
        return change(value)
    if id(value) in open:  # It contains itself.
        return value
    old = list(value.values() if isinstance(value, dict) else value)
    new = [mapped(change, part, (*open, id(value))) for part in old]
    if all(x is y for x, y in zip(old, new, strict=True)):
        return value
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(new)
    result = copy.copy(value)  # It may be of the user's own class.
    if isinstance(result, dict):
        result.update(zip(value, new, strict=True))
    else:
        list.__setitem__(result, slice(None), new)
    return result


def plain(value: Value) -> Value:
    """With float64 numbers in place of the lab's."""

    def leave(x: Value) -> Value:
        if not isinstance(x, Array):
            return x
        return float(x) if type(x) is Float else np.asarray(x)[() if isinstance(x, Scalar) else ...]

    token = exit_guard.set(None)
    try:
        return mapped(leave, value)
    finally:
        exit_guard.reset(token)


def whole(x: Array, dtype: DTypeLike) -> Value:
    """A lab array cast to a type that is no float, as NumPy does it."""
    if np.dtype(dtype).kind == "O":
        return np.fromiter(x.ravel(), object, x.size).reshape(x.shape)
    if np.dtype(dtype).kind in "iu" and x.exact().dtype == object:  # float64 could round it.
        return np.reshape([int(each) for each in x.ravel()], x.shape).astype(dtype)
    return np.asarray(x != 0 if np.dtype(dtype).kind == "b" else plain(x)).astype(dtype)


def as_fraction(x: Array) -> Fraction:
    return Fraction(*Scalar.of(x.item()).as_integer_ratio())

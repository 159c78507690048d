"""Single lab numbers that have the manners of Python's floats, for code under `lab.emulate`."""

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any, SupportsIndex

import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.arrays.core import Array, Operator, Scalar, new, wrap
from lab.arithmetic.arrays.operands import array
from lab.arithmetic.conversions import to_float
from lab.arithmetic.engines.choice import engine_for, observer
from lab.arithmetic.exact import as_numbers, each
from lab.arithmetic.kinds import Numbers
from lab.arithmetic.settings import ArithmeticLike


def _basic(operation: int, name: str, reflected: bool) -> Operator:
    general = getattr(Array, f"__{'r' * reflected}{name}__")
    divides = operation == codes.DIVIDE

    def method(self: Array, other: Any) -> Array:
        engine, kind = self._engine, type(other)
        if (kind is Float or kind is Scalar) and other._engine is engine:
            y = other._data
        elif kind is int or kind is bool:
            kind, y = Float, engine.store(other + 0)
        else:
            return general(self, other)  # type: ignore[no-any-return]
        x, y = (y, self._data) if reflected else (self._data, y)
        if divides and kind is Float and engine.is_zero(y):
            raise ZeroDivisionError("float division by zero")
        result: Array = new(kind)
        result._data, result._engine = engine.one(operation, x, y, x), engine
        return result

    return method


def _forms(operation: int, name: str) -> tuple[Operator, Operator, Operator]:
    return (
        _basic(operation, name, False),
        _basic(operation, name, True),
        _basic(operation, name, False),
    )


def _checked(name: str) -> tuple[Operator, Operator, Operator]:
    """An operator that raises where Python's would."""

    def form(reflected: bool) -> Operator:
        general = getattr(Array, f"__{'r' * reflected}{name}__")

        def method(self: Array, other: Numbers) -> Array:
            result: Array = general(self, other)
            if not isinstance(other, Float | int):
                return result
            operands = (other, self) if reflected else (self, other)
            return Float.of(raise_as_python(getattr(operator, name), result, *operands))

        return method

    return form(False), form(True), form(False)


def raise_as_python(
    function: Callable[..., object], result: Array, *operands: Array | int
) -> Array:
    """If a result is not finite, let Python's own function raise what it would."""
    if not result._engine.inspect(np.isfinite, result._data):
        plain = (to_float(x.exact().item()) if isinstance(x, Array) else x for x in operands)
        if isinstance(function(*plain), complex):
            raise Complex
    return result


class Complex(TypeError):
    """Python's answer would be a complex number."""


def _comparison(name: str) -> Callable[[Array, object], Any]:
    general, question = getattr(Array, f"__{name}__"), getattr(operator, name)

    def method(self: Array, other: object) -> object:
        if type(other) is Float and other._engine is self._engine:
            return bool(self._engine.inspect(question, self._data, other._data))
        if isinstance(other, str | list | tuple):  # A lab array would read these as numbers.
            return NotImplemented
        answer = general(self, other)
        return (
            answer
            if isinstance(other, np.generic | np.ndarray) or type(other) in (Array, Scalar)
            else bool(answer)
        )

    return method


class Float(Scalar):
    """Unlike NumPy's scalars, it raises on division by zero, and compares to a plain bool."""

    __slots__ = ()

    __add__, __radd__, __iadd__ = _forms(codes.ADD, "add")
    __sub__, __rsub__, __isub__ = _forms(codes.SUBTRACT, "sub")
    __mul__, __rmul__, __imul__ = _forms(codes.MULTIPLY, "mul")
    __truediv__, __rtruediv__, __itruediv__ = _forms(codes.DIVIDE, "truediv")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _checked("floordiv")
    __mod__, __rmod__, __imod__ = _checked("mod")
    __pow__, __rpow__, __ipow__ = _checked("pow")
    __eq__, __ne__, __lt__ = _comparison("eq"), _comparison("ne"), _comparison("lt")
    __le__, __gt__, __ge__ = _comparison("le"), _comparison("gt"), _comparison("ge")
    __hash__ = Scalar.__hash__

    def __neg__(self) -> Array:
        return Float.of(super().__neg__())

    def __abs__(self) -> Array:
        return Float.of(super().__abs__())

    def __round__(self, decimals: SupportsIndex | None = None) -> Array | int:
        rounded = super().__round__(decimals)
        return rounded if isinstance(rounded, int) else Float.of(rounded)

    def __repr__(self) -> str:
        return str(self)


def rounding_to(arithmetic: ArithmeticLike) -> Callable[[Numbers], Float]:
    """`Float.of(array(x, arithmetic))` for one plain number at a time, only quicker."""
    engine_under = lru_cache(maxsize=1)(lambda _: engine_for(arithmetic))

    def rounded(value: Numbers) -> Float:
        result, engine = new(Float), engine_under(observer.get())
        result._data, result._engine = engine.store(value), engine
        return result

    return rounded


def exact_quotient(top: Numbers, bottom: Numbers, arithmetic: ArithmeticLike) -> Array:
    """The quotient of plain integers, which are used exactly, rounded once."""
    engine = engine_for(arithmetic)
    if type(top) is int and type(bottom) is int and max(abs(top), abs(bottom)) <= 2**53:
        return wrap(engine.one(codes.SHARE, float(top), float(bottom), float(top)), engine)
    x, y = as_numbers(top), as_numbers(bottom)
    if x.dtype == y.dtype == float:
        return wrap(engine.apply(codes.SHARE, x, y, x), engine)
    return array(each(lambda p, q: Fraction(int(p), int(q)) if q else p * np.inf, x, y), arithmetic)

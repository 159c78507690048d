"""Give a function's arguments their shadows, and take the shadows off what it returns."""

import inspect
import operator
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from lab.analysis.tracing import Trace
from lab.arithmetic import Arithmetic, Array, Scalar, array
from lab.arithmetic.arrays.core import data_in, wrap
from lab.arithmetic.engines.choice import engine_for
from lab.arithmetic.kinds import Exacts


def _integer(value: object) -> int | None:
    return operator.index(value) if isinstance(value, Integral | Whole) else None


def _counting(name: str, counts: bool = True) -> Callable[..., Any]:
    """An operator whose result on integers is a `Whole` again."""

    def method(self: "Whole", *others: Any) -> object:
        if others and isinstance(others[0], list | tuple | str) and "mul" in name:
            return others[0] * self.integer
        result, integers = getattr(Scalar, name)(self, *others), list(map(_integer, others))
        if None in integers:
            return result
        still_counts = counts and all(getattr(part, "counts", True) for part in (self, *others))
        return Whole.both(result, getattr(int, name)(self.integer, *integers), still_counts)

    return method


def _comparing(name: str) -> Callable[..., Any]:
    def method(self: "Whole", other: object) -> object:
        if self.counts and getattr(other, "counts", isinstance(other, Integral)):
            return getattr(int, name)(self.integer, _integer(other))
        return getattr(Scalar, name)(self, other)

    return method


class Whole(Scalar):
    """An integer argument, which may be meant as a number or as a count, and so is both.

    It is rounded in formulas, and exact as an index. It also compares exactly with integers,
    so that loops end, until a product suggests that it is a number after all.
    """

    __slots__ = ("counts", "integer")
    integer: int
    counts: bool

    @classmethod
    def both(cls, number: Array, integer: int, counts: bool = True) -> "Whole":
        whole = cls.of(number)
        whole.integer, whole.counts = integer, counts
        return whole

    def __index__(self) -> int:
        return self.integer

    __int__ = __hash__ = __index__

    def __format__(self, specification: str) -> str:
        return (
            format(self.integer, specification)
            if self.counts
            else super().__format__(specification)
        )

    __add__ = __iadd__ = _counting("__add__")
    __sub__ = __isub__ = _counting("__sub__")
    __mul__ = __imul__ = _counting("__mul__", counts=False)
    __floordiv__ = __ifloordiv__ = _counting("__floordiv__")
    __mod__ = __imod__ = _counting("__mod__")
    __radd__, __rsub__, __neg__ = _counting("__radd__"), _counting("__rsub__"), _counting("__neg__")
    __rmul__ = _counting("__rmul__", counts=False)
    __eq__, __ne__, __lt__ = _comparing("__eq__"), _comparing("__ne__"), _comparing("__lt__")
    __le__, __gt__, __ge__ = _comparing("__le__"), _comparing("__gt__"), _comparing("__ge__")


def shadowed(
    function: Callable[..., object], args: tuple[object, ...], arithmetic: Arithmetic, trace: Trace
) -> list[object]:
    """The arguments as lab arrays. A parameter annotated `int` or `list` stays one."""

    def traced(argument: Any, annotation: str = "") -> object:
        if isinstance(argument, str | bool | dict | None) or callable(argument):
            return argument
        if annotation == "int" and isinstance(argument, Integral):
            return argument
        if annotation.startswith("list") and isinstance(argument, list):
            return [traced(part, "list") for part in argument]
        tracer = trace.tracer(engine_for(arithmetic))
        result = wrap(data_in(tracer, array(argument, arithmetic)), tracer)
        return Whole.both(result, int(argument)) if isinstance(argument, Integral) else result

    parameters = inspect.signature(function).parameters.values() if trace.filename else ()
    annotations = [str(getattr(p.annotation, "__name__", p.annotation)).lower() for p in parameters]
    return list(map(traced, args, [*annotations, *[""] * len(args)]))


def unshadowed(value: object, trace: Trace, found: list[tuple[Exacts, float]]) -> object:
    """A returned value as plain lab arrays, whose nodes and digits are added to `found`."""
    if isinstance(value, Array) and (tracer := trace.tracer_of(value)):
        nodes = data_in(tracer, value)
        found.append((np.ravel(nodes), value.arithmetic.format.digits))
        return wrap(tracer.values(nodes), tracer.engine)
    if isinstance(value, list | tuple):
        parts = [unshadowed(part, trace, found) for part in value]
        return getattr(type(value), "_make", type(value))(parts)
    if isinstance(value, dict):
        return {key: unshadowed(part, trace, found) for key, part in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in fields(value) if field.init)
        return replace(
            value, **{name: unshadowed(getattr(value, name), trace, found) for name in names}
        )
    return value

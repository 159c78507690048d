"""What a variable of a compiled function can hold, and the words that it takes."""

from __future__ import annotations

from dataclasses import dataclass
from types import ModuleType

import numpy as np

from lab.arithmetic import Array, Scalar
from lab.arithmetic.programs import Example, layout


class Unfit(Exception):
    """Says why something cannot be compiled. Whoever knows the line adds it."""


@dataclass(frozen=True)
class Number:
    """An integer, a float, a truth value or None. A tag says which, so it can change."""


@dataclass(frozen=True)
class ArrayOf:
    """The address of its block, that of its first entry, and its shape."""

    ndim: int


@dataclass(frozen=True)
class ListOf:
    """The address of its cells, and their number."""

    item: Kind


@dataclass(frozen=True)
class TupleOf:
    parts: tuple[Kind, ...]


@dataclass(frozen=True, eq=False)
class Known:
    """A function, a class or a module, which is fixed when compiling."""

    value: object

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Known) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


Kind = Number | ArrayOf | ListOf | TupleOf | Known
NUMBER = Number()
CELL = len(layout.BLANK)  # the words for an item of a list
NESTING = 8


def blank(kind: Kind) -> Example:
    match kind:
        case ArrayOf(ndim):
            return (0,) * (2 + ndim)
        case ListOf():
            return 0, 0
        case TupleOf(parts):
            return tuple(map(blank, parts))
        case Known():
            return 0
    return layout.BLANK


def width(kind: Kind) -> int:
    if isinstance(kind, TupleOf):
        return sum(map(width, kind.parts))
    return len(words) if isinstance(words := blank(kind), tuple) else 1


def kind_of(value: object, depth: int = 0) -> Kind:
    """A list is judged by its first item. The others are checked when it is copied."""
    if value is None or isinstance(value, int | float | Scalar | np.bool_):
        return NUMBER
    if depth > NESTING:
        raise Unfit(f"lists and tuples may be nested {NESTING} deep at most")
    if isinstance(value, Array | np.ndarray) and value.ndim:
        if isinstance(value, np.ndarray) and value.dtype.kind != "f":
            raise Unfit(f"an array must hold floats, not {value.dtype}; keep integers in a list")
        return ArrayOf(value.ndim)
    if type(value) is list:
        return list_of(kind_of(value[0], depth + 1) if value else NUMBER)
    if type(value) is tuple:
        return TupleOf(tuple(kind_of(part, depth + 1) for part in value))
    if callable(value) or isinstance(value, ModuleType):
        return Known(value)
    if isinstance(value, np.integer):
        raise Unfit("NumPy's integers have rules of their own; make it a Python int first")
    raise Unfit(f"a value of type {type(value).__name__} is not supported")


def list_of(item: Kind) -> ListOf:
    if not isinstance(item, Number | ListOf):
        raise Unfit("a list must hold only numbers, or only lists")
    return ListOf(item)

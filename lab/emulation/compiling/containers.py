"""Index arrays and lists, go through them, and make new lists."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, NoReturn

from lab.arithmetic import array, codes
from lab.arithmetic.programs import layout
from lab.emulation.compiling.kinds import CELL, NUMBER, ArrayOf, ListOf, Unfit, blank, list_of
from lab.emulation.compiling.memory import OVERLAP, READ_ONLY, Room
from lab.emulation.compiling.writing import Term, Writer, whole


class Series(NamedTuple):
    """What a loop goes through: the code of its length, and its item at a position."""

    length: str
    item: Callable[[str], Term]


def _bad_index(index: object, length: int) -> NoReturn:
    if type(index) is not int:
        raise Unfit("an index must be an integer")
    raise IndexError(f"index {index} is out of range for a length of {length}")


def _locked(lock: int) -> NoReturn:
    raise ValueError("assignment destination is read-only") if lock == READ_ONLY else Unfit(OVERLAP)


def length(x: Term) -> str:
    if not isinstance(x.kind, ArrayOf | ListOf):
        raise Unfit("it needs an array or a list")
    return f"{x.code}[{1 if isinstance(x.kind, ListOf) else 2}]"


def shape(x: Term) -> list[str]:
    if not isinstance(x.kind, ArrayOf):
        raise Unfit("it needs an array")
    return [f"{x.code}[{2 + axis}]" for axis in range(x.kind.ndim)]


def positions(out: Writer, x: Term, indices: Sequence[Term]) -> list[str]:
    """Indices that have been checked, and count from the start."""
    lengths = shape(x) if isinstance(x.kind, ArrayOf) else [length(x)]
    if not 0 < len(indices) <= len(lengths) or any(i.kind != NUMBER for i in indices):
        raise Unfit("it needs at most one integer for each dimension")
    site = out.site(_bad_index, NUMBER, NUMBER)
    pairs = zip(indices, lengths, strict=False)
    return [out.let(f"position(s, {site}, {i.code}, {n})").code for i, n in pairs]


def _address(x: Term, at: Sequence[str]) -> str:
    if isinstance(x.kind, ListOf):
        return f"{x.code}[0] + {8 * CELL} * {at[0]}"
    offset = at[0]
    for axis, n in enumerate(shape(x)[1:], 1):
        offset = f"({offset} * {n} + {at[axis] if axis < len(at) else 0})"
    return f"{x.code}[1] + 8 * {offset}"


def item(out: Writer, x: Term, *at: str) -> Term:
    if isinstance(x.kind, ListOf):
        return out.let(f"load({_address(x, at)}, {blank(x.kind.item)})", x.kind.item, plain=True)
    if rest := shape(x)[len(at) :]:
        return out.let(f"({x.code}[0], {_address(x, at)}, {', '.join(rest)})", ArrayOf(len(rest)))
    return out.let(f"({layout.SCALAR}, 0, load({_address(x, at)}, 0.0))")


def put(out: Writer, x: Term, at: Sequence[str], value: Term) -> None:
    if isinstance(x.kind, ListOf):
        if value.kind != x.kind.item:
            raise Unfit("a list must hold only numbers, or only lists")
        out.emit(f"store({_address(x, at)}, {value.code})")
        return
    if len(at) < len(shape(x)):
        raise Unfit("an array is changed one entry at a time, so write a loop")
    lock = out.let(f"load({x.code}[0], 0)").code
    out.fail(_locked, whole(lock), when=lock)
    number = out.step("real", partial(array, arithmetic=out.machine.arithmetic), value)
    out.emit(f"store({_address(x, at)}, {number.code}[2])")


def series_of(out: Writer, x: Term) -> Series:
    x = out.let(x.code, x.kind)  # The loop may give its name to something else.
    return Series(length(x), partial(item, out, x))


@contextmanager
def loop(out: Writer, series: Series) -> Iterator[str]:
    with out.block(f"for {(k := out.name())} in range({series.length})"):
        out.breathe()
        yield k


def new_list(out: Writer, count: str, kind: ListOf) -> Term:
    return out.ask(Room, whole(count), result=kind)


def collected(out: Writer, series: Series) -> Term:
    """A new list. Its kind shows only in the loop, so the lines that make it are moved up."""
    start = len(out.lines)
    with loop(out, series) as k:
        value = series.item(k)
        result = Term(out.name(), kind := list_of(value.kind))
        put(out, result, [k], value)
    body, out.lines[start:] = out.lines[start:], []
    out.set(result, new_list(out, series.length, kind).code)
    out.lines += body
    return result


def repeated(out: Writer, x: Term, times: Term) -> Term:
    out.integer(times)
    count = out.step("basic", out.machine.mul, whole(length(x)), times, choice=codes.MULTIPLY)
    return collected(
        out, Series(f"max({count.code}[1], 0)", lambda k: item(out, x, f"({k} % {length(x)})"))
    )

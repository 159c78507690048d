"""The rows of an explanation's table: each line of source, with what it computed."""

import inspect
import linecache
import math
import re
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, islice
from operator import attrgetter
from pathlib import PurePath
from types import CodeType
from typing import NamedTuple

import numpy as np

from lab.analysis.explaining.conditioning import digits
from lab.analysis.tracing.operations import STORE, Reals, finite, norms
from lab.analysis.tracing.replay import Batch, Replay
from lab.analysis.tracing.tape import Nodes, Site, Step, read
from lab.arithmetic.conversions import to_float
from lab.arithmetic.kinds import Mask, Shape
from lab.emulation.sources import origin_of

WHOLE = 30  # A longer function shows only the lines that compute.
ROUTINE = 8  # steps


class Line(int):
    """A line's number. It also knows its `file`, which matters only beside another `Line`."""

    file: str
    is_elsewhere: bool  # than in the file of the function that was explained

    def __new__(cls, number: int, file: str = "", is_elsewhere: bool = False) -> "Line":
        line = super().__new__(cls, number)
        line.file, line.is_elsewhere = file, is_elsewhere
        return line

    def __eq__(self, other: object) -> bool:
        return int(self) == other and getattr(other, "file", self.file) == self.file

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = int.__hash__

    @property
    def name(self) -> str:
        return f"line {self}" + f" of {PurePath(self.file).name}" * self.is_elsewhere


class Note(NamedTuple):
    text: str
    start: int = 0  # the columns to underline
    end: int = 0


@dataclass
class Row:
    source: str
    value: str = ""
    digits: float | None = None
    notes: list[Note] = field(default_factory=list)


def brief(numbers: Reals, places: int) -> str:
    """One number, or the shape of an array."""
    shape: Shape = np.shape(numbers)
    if shape:
        return f"({', '.join(map(str, shape))}{',' * (len(shape) == 1)})"
    size = abs(to_float(numbers))
    beyond = numbers == numbers and numbers != 0 and not 1e-300 < size < 1e300
    return (
        re.sub(r"\.?0*e", "e", f"{numbers:.{places - 1}e}")
        if beyond
        else f"{float(numbers):.{places}g}"
    )


class Table:
    def __init__(self, home: str) -> None:
        self.home, self.rows = home, dict[Line, Row]()

    def line(self, site: Site) -> Line:
        return self.line_in(site.code.co_filename, site.line)

    def line_in(self, file: str, number: int) -> Line:
        return Line(number, file, file != self.home)

    def row(self, code: CodeType, number: int) -> Row:
        line = self.line_in(code.co_filename, number)
        if line not in self.rows:
            origin = origin_of(code)
            text = (
                origin.template.lines[number - 1]
                if origin
                else linecache.getline(line.file, number)
            )
            self.rows[line] = Row(text.rstrip())
        return self.rows[line]

    def note(self, site: Site | None, text: str) -> None:
        if site:
            row = self.row(site.code, site.line)
            first, last, start, end = next(islice(site.code.co_positions(), site.offset // 2, None))
            source = row.source.encode()
            start, end = (len(source[:k].decode(errors="ignore")) for k in (start or 0, end))
            note = Note(text, start, end if first == last else len(row.source))
            row.notes += [note] * (note not in row.notes)

    def fill(self, path: Replay, unknown: Mask, limit: float) -> None:
        """A line is shown by the last thing that it computes, on its worst pass."""
        stored = [x.result for x in path.batches if x.operation is STORE]
        exact = {
            node
            for x in stored
            if isinstance(x, Batch)
            for node in x.indices()[x.read(path.errors) == 0].tolist()
        }
        steps = (
            step
            for step in path.tape.steps[path.tape.arguments :]
            if step.result not in exact
            and (step.operation is not STORE or _relative_error(path, step))
        )
        passes: dict[tuple[str, int] | None, list[Step]] = {}
        for place, group in groupby(
            steps, lambda x: x.site and (x.site.code.co_filename, x.site.line)
        ):
            run = list(group)
            last = list(next(groupby(reversed(run), attrgetter("site")))[1])
            # The last step of a routine such as a solver is not its result.
            passes.setdefault(place, []).extend(run[-1:] * (len(last) <= ROUTINE or _is_loop(last)))
        for own in passes.values():
            if own and (site := own[0].site):
                known = [x for x in own if not _any(read(x.result, unknown))]
                step = max(reversed(known or own), key=partial(_relative_error, path))
                row = self.row(site.code, site.line)
                row.value = brief(read(step.result, path.tape.values), places(limit))
                row.digits = digits(_relative_error(path, step), 1, limit) if known else None
        for code in {step.site.code for step in path.batches if step.site}:
            numbers = {code.co_firstlineno, *(n for *_, n in code.co_lines() if n)}
            short = len(numbers) <= WHOLE and code.co_flags & inspect.CO_NEWLOCALS
            for number in numbers if short else [code.co_firstlineno]:
                self.row(code, number)

    def ordered(self) -> dict[Line, Row]:
        return dict(sorted(self.rows.items(), key=lambda x: (x[0].is_elsewhere, x[0].file, x[0])))


def _any(marks: Mask) -> bool:
    return bool(marks.any() if marks.ndim else marks)


def _is_loop(steps: list[Step]) -> bool:
    return len({step.operation.name for step in steps} - {STORE.name}) == 1


def places(limit: float) -> int:
    return min(math.ceil(limit), 7)


def _relative_error(path: Replay, step: Step) -> Reals:
    error, size = read(step.result, path.errors), read(step.result, path.values)
    if isinstance(step.result, Nodes):
        if not error.size:
            return 0
        error, size = (norms(x.ravel())[0] for x in (error, finite(size)))
    return abs(error / size) if abs(error) < abs(size) else int(error != 0)

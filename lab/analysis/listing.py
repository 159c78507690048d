"""An explanation, and how it prints in a terminal and in a notebook."""

import linecache
import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from types import CodeType
from typing import Any

import numpy as np
from tabulate import tabulate

from lab.arithmetic import Arithmetic, Array

HEADERS = "line", "source", "value", "digits", "notes"
STYLES = "", "text-align:left;white-space:pre;font-family:monospace", "", "", "text-align:left"


@dataclass
class Line:
    value: object = None
    digits: float | None = None
    marks: list[str] = field(default_factory=list)
    worst_pass: tuple[int, int] = (1, 1)  # which, and of how many
    revealed: list[int] = field(default_factory=list)  # lines whose roundings cancellation exposed


@dataclass(repr=False)
class Explanation:
    """What `lab.explain` found. Line numbers are those of the function's file."""

    name: str
    arithmetic: Arithmetic
    code: CodeType | None
    value: Any
    digits: float  # NaN if the result has no exact counterpart
    worst_line: int | None  # None if the result lost no more than a digit
    exits: list[int]  # lines where a value left the format, through `lab.native` or the like
    as_arrays: bool  # whether lists had to be passed as arrays
    branches: list[int]  # lines where a comparison went the other way than the shadow's
    lines: dict[int, Line]

    def _rows(self) -> list[tuple[object, ...]]:
        numbers, filename = set(self.lines), ""
        if self.code and any(numbers):
            filename = self.code.co_filename
            numbers |= {self.code.co_firstlineno, *(n for *_, n in self.code.co_lines() if n)}
        source = (linecache.getline(filename, number).rstrip() for number in sorted(numbers))
        rows: list[tuple[object, ...]] = []
        for number, text in zip(
            sorted(numbers), textwrap.dedent("\n".join(source)).split("\n"), strict=False
        ):
            line = self.lines.get(number, Line())
            notes = line.marks + ["pass {} of {}".format(*line.worst_pass)] * (
                line.worst_pass[1] > 1
            )
            figures = (
                ("", "") if line.digits is None else (self._brief(line.value), f"{line.digits:.1f}")
            )
            rows.append((number or "", text, *figures, "; ".join(notes)))
        return rows

    def _brief(self, value: object) -> str:
        numbers = value.exact() if isinstance(value, Array) else np.asarray(value)
        if numbers.size > 2:
            return f"{' × '.join(map(str, numbers.shape))} numbers"
        places = min(math.ceil(self.arithmetic.format.digits) + 1, 17)
        return ", ".join(f"{float(x):.{places}g}" for x in numbers.ravel())

    def _verdict(self) -> Iterator[str]:
        limit = self.arithmetic.format.digits
        if not self.lines:
            yield "No floating-point number was computed."
        elif self.exits:
            yield f"The digits are unknown, since values left the format on {_listed(self.exits)}."
        elif math.isnan(self.digits) and isinstance(self.value, Array):
            yield "The digits are unknown, since exact arithmetic breaks down on this path."
        elif math.isnan(self.digits):
            yield "The digits are unknown, since no lab array with an exact value was returned."
        else:
            value = f", {self._brief(self.value)}," if isinstance(self.value, Array) else ""
            yield f"The result{value} has {self.digits:.1f} correct digits of {limit:.1f}."
        if self.worst_line:
            yield f"The most digits vanished on line {self.worst_line}."
        elif self.digits >= limit - 1 and not self.exits:
            yield "No line cost it more than a digit."
        for number, line in self.lines.items():
            if line.revealed:
                yield f"Line {number} cancels, and so reveals rounding on {_listed(line.revealed)}."
        if self.as_arrays:
            yield "The function cannot take lists, so it was given arrays."
        if self.branches:
            yield f"Exact arithmetic would have compared differently on {_listed(self.branches)}."

    def __repr__(self) -> str:
        rows = [
            (f"{'>' * (row[0] == self.worst_line)} {row[0]}".strip(), *row[1:])
            for row in self._rows()
        ]
        sides = ("right", "left", "right", "right", "left") if rows else None
        table = tabulate(
            rows, HEADERS, disable_numparse=True, preserve_whitespace=True, colalign=sides
        )
        return "\n".join([f"{self.name} in {self.arithmetic}", table, *self._verdict()])

    def _repr_html_(self) -> str:
        rows = ["".join(f"<th>{name}</th>" for name in HEADERS)]
        for row in self._rows():
            shade = ";background:#d55e0033" if row[0] == self.worst_line else ""
            cells = zip(STYLES, map(escape, map(str, row)), strict=True)
            rows.append("".join(f'<td style="{style}{shade}">{cell}</td>' for style, cell in cells))
        caption = f"<caption>{escape(f'{self.name} in {self.arithmetic}')}</caption>"
        table = f"<table>{caption}{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
        return f"{table}<p>{escape(' '.join(self._verdict()))}</p>"


def _listed(numbers: list[int]) -> str:
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"

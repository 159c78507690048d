"""An explanation, and how it prints in a terminal and in a notebook."""

import linecache
import math
import textwrap
from dataclasses import dataclass, field
from html import escape
from types import CodeType
from typing import Any

import numpy as np
from tabulate import tabulate

from lab.arithmetic import Arithmetic, Array

HEADERS = "line", "source", "value", "digits", ""


@dataclass
class Line:
    value: Any = None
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
    exits: list[int]  # lines where a value left the format
    branches: list[int]  # lines where a comparison went the other way than the shadow's
    lines: dict[int, Line]

    def _rows(self) -> list[tuple[Any, ...]]:
        numbers, filename = set(self.lines), ""
        if self.code and any(numbers):
            filename = self.code.co_filename
            numbers |= {self.code.co_firstlineno, *(n for *_, n in self.code.co_lines() if n)}
        source = (linecache.getline(filename, number).rstrip() for number in sorted(numbers))
        rows = []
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

    def _brief(self, value: Any) -> str:
        numbers = value.exact() if isinstance(value, Array) else np.asarray(value)
        if numbers.size > 2:
            return f"{' × '.join(map(str, numbers.shape))} numbers"
        places = min(math.ceil(self.arithmetic.format.digits) + 1, 17)
        return ", ".join(f"{float(x):.{places}g}" for x in numbers.ravel())

    def _verdict(self) -> list[str]:
        def listed(numbers: list[int]) -> str:
            return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"

        result = (
            f"The result, {self._brief(self.value)},"
            if isinstance(self.value, Array)
            else "The result"
        )
        if math.isnan(self.digits):
            sentences = [
                "The result's digits are unknown: it is not a lab array, or exact arithmetic fails on this path."
            ]
        else:
            limit = self.arithmetic.format.digits
            sentences = [
                f"{result} has {self.digits:.1f} correct digits; {self.arithmetic} holds {limit:.1f}."
            ]
            if self.worst_line:
                sentences.append(f"The most digits vanished on line {self.worst_line}.")
            elif self.digits >= limit - 1:
                sentences.append("No line cost it more than a digit.")
        sentences += [
            f"Line {number} cancels leading digits, which brings out the rounding on {listed(line.revealed)}."
            for number, line in self.lines.items()
            if line.revealed
        ]
        if self.exits:
            sentences.append(
                f"A value left the format on {listed(self.exits)}: errors before that may be missed."
            )
        if self.branches:
            sentences.append(
                f"Exact arithmetic would have compared differently on {listed(self.branches)}."
            )
        return sentences

    def __repr__(self) -> str:
        rows = [
            (f"{'>' * (row[0] == self.worst_line)} {row[0]}".strip(), *row[1:])
            for row in self._rows()
        ]
        sides = ("right", "left", "right", "right", "left") if rows else None
        table = tabulate(
            rows, HEADERS, disable_numparse=True, preserve_whitespace=True, colalign=sides
        )
        return "\n".join([f"{self.name} in {self.arithmetic}", "", table, "", *self._verdict()])

    def _repr_html_(self) -> str:
        body = "<tr>" + "".join(f"<th>{name}</th>" for name in HEADERS) + "</tr>"
        for number, source, value, digits, notes in self._rows():
            shade = ' style="background:#d55e0033"' if number == self.worst_line else ""
            code = f'<td style="text-align:left;white-space:pre;font-family:monospace">{escape(source)}</td>'
            body += f'<tr{shade}><td>{number}</td>{code}<td>{value}</td><td>{digits}</td><td style="text-align:left">{notes}</td></tr>'
        caption = escape(f"{self.name} in {self.arithmetic}")
        return f"<table><caption>{caption}</caption>{body}</table><p>{escape(' '.join(self._verdict()))}</p>"

"""An explanation, and how it prints in a terminal and in a notebook."""

import math
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from itertools import groupby
from pathlib import Path

from lab.analysis.explaining.lines import Line, Note, Row
from lab.arithmetic import Arithmetic
from lab.emulation.values import Value

WIDTH = 79
OPERATOR = re.compile(r"\*\*|//|[-+*/@%<>]=?|[=!]=")


@dataclass(repr=False)
class Explanation:
    """What `lab.explain` found. A figure that is not known is NaN."""

    name: str
    args: tuple[Value, ...]
    kwargs: Mapping[str, Value]
    arithmetic: Arithmetic
    value: Value  # what the function returned
    verdict: str = "unknown"  # one of accurate, ill-conditioned, unstable and unknown
    summary: str = ""  # the verdict and its reasons, in sentences
    digits: float = math.nan  # correct digits, against exact arithmetic on the stored arguments
    worst_digits: float = math.nan  # those of the worst element that is not truly zero
    data_digits: float = math.nan  # those that storing the arguments left
    condition: float = math.nan  # how much it can magnify relative changes in the arguments
    allowed_digits: float = math.nan  # those that the condition number and the range allow
    excess: float = math.nan  # digits lost beyond those, in the norm or in an unstable element
    worst_line: Line | None = None  # where the digits vanished, if more than one did
    cause: str = ""  # how they vanished, such as "cancellation"
    shares: dict[Line, float] = field(default_factory=dict)  # each line's part of the error
    exits: list[Line] = field(default_factory=list)  # lines that call unfollowed code
    branches: list[Line] = field(default_factory=list)  # where exact arithmetic goes another way
    as_arrays: bool = False  # whether lists had to be passed as arrays
    lines: dict[Line, Row] = field(default_factory=dict)

    @property
    def _title(self) -> str:
        return f"{self.name} in {self.arithmetic}: {self.verdict}"

    def _files(self) -> Iterator[tuple[str, int, list[tuple[Line, Row]]]]:
        """Each file's heading, the indentation that its rows share, and those rows."""
        for file, pairs in groupby(self.lines.items(), lambda pair: pair[0].file):
            rows = list(pairs)
            indent = min(len(row.source) - len(row.source.lstrip()) for _, row in rows)
            yield f"In {Path(file).name}:" * rows[0][0].is_elsewhere, indent, rows

    def _figures(self, line: Line, row: Row) -> tuple[str, str, str]:
        share = self.shares.get(line, 0) if self.worst_line else 0
        digits = "" if row.digits is None else f"{row.digits:.1f}"
        return row.value, digits, f"{share:.0%}" * (share >= 0.005)

    def _table(self) -> Iterator[str]:
        margin = max(len(str(max(self.lines))) + 2, 4) + 2
        values = max(5, *(len(row.value) for row in self.lines.values()))
        longest = max(len(row.source) - cut for _, cut, rows in self._files() for _, row in rows)
        column = min(longest, WIDTH - margin - values - 17)

        def with_figures(text: str, value: str, digits: str, share: str) -> str:
            return f"{text:{margin + column}}  {value:>{values}}  {digits:>6}  {share:>5}".rstrip()

        header = f"{'line':>{margin - 2}}  source"
        yield with_figures(header, "value", "digits", "share" * bool(self.worst_line))
        for heading, indent, rows in self._files():
            yield from [heading] * bool(heading)
            for line, row in rows:
                label = f"{'> ' * (line == self.worst_line)}{line}".rjust(margin - 2) + "  "
                source, figures = row.source[indent:].replace("\t", " "), self._figures(line, row)
                marks = [(_underline(row.source, note)[indent:], note.text) for note in row.notes]
                if len(source) > column and not marks:
                    source = source[: column - 3] + "..."
                texts = list(_folded(label, source, marks))
                if len(source) <= column:
                    texts[0] = with_figures(texts[0], *figures)
                elif any(figures):
                    texts.append(with_figures("", *figures))
                yield from texts

    def __repr__(self) -> str:
        table = list(self._table()) if self.lines else []
        rule = ["-" * max(map(len, table))] if table else []
        return "\n".join([self._title, *rule, *table, *rule, textwrap.fill(self.summary, WIDTH)])

    def _repr_html_(self) -> str:
        left = 'style="text-align:left"'
        rows = [f"<th>line</th><th {left}>source</th><th>value</th><th>digits</th><th>share</th>"]
        rows[0] += f"<th {left}>note</th>"
        for heading, indent, part in self._files():
            rows += [f'<th colspan="6" {left}>{escape(heading)}</th>'] * bool(heading)
            for line, row in part:
                shade = ";background:#d55e0033" * (line == self.worst_line)
                code = f"text-align:left;white-space:pre-wrap;font-family:monospace{shade}"
                figures = "".join(f"<td>{escape(x)}</td>" for x in self._figures(line, row))
                notes = escape("; ".join(note.text for note in row.notes))
                source = f'<td style="{code}">{_marked(row, indent)}</td>'
                rows.append(f"<td>{line}</td>{source}{figures}<td {left}>{notes}</td>")
        table = "".join(f"<tr>{row}</tr>" for row in rows) if self.lines else ""
        title, summary = escape(self._title), escape(self.summary)
        return (
            f"<div><p><b>{title}</b></p><table cellpadding=4>{table}</table><p>{summary}</p></div>"
        )


def _underline(source: str, note: Note) -> str:
    """As in a traceback: tildes under the operands, and carets under the operator."""
    text, depth, last = source[note.start : note.end], 0, (9, 0, 0)
    for match in re.finditer(
        rf"[(\[]|[)\]]|[\d.]+[eE][-+]\d+|(?<=[\w)\]]) *({OPERATOR.pattern})", text
    ):
        depth += (match[0] in "([") - (match[0] in ")]")
        if match[1] and not depth:  # The last operator of the lowest precedence is done last.
            sign = match[1]
            rank = 0 if sign[-1] in "=<>" else 1 if sign in "+-" else 3 if sign == "**" else 2
            last = (rank, *match.span(1)) if rank <= last[0] else last
    _, start, end = last if last[0] < 9 else (0, 0, len(text))
    return " " * note.start + "~" * start + "^" * (end - start) + "~" * (len(text) - end)


def _folded(label: str, source: str, marks: list[tuple[str, str]]) -> Iterator[str]:
    """A line of source in as many pieces as it needs, each above its part of the underlines."""
    room, blank = WIDTH - len(label), " " * len(label)
    for start in range(0, max(len(source), 1), room):
        yield (blank if start else label) + source[start : start + room]
        for underline, text in marks:
            piece, ends = underline[start : start + room], start < len(underline) <= start + room
            if ends and len(piece) + len(text) < room:
                yield f"{blank}{piece} {text}"
            elif piece.strip():
                yield blank + piece
                yield from [blank + text.rjust(min(len(piece), room))] * ends


def _marked(row: Row, indent: int) -> str:
    if not row.notes:
        return escape(row.source[indent:])
    _, start, end = row.notes[0]
    before, inside, after = row.source[indent:start], row.source[start:end], row.source[end:]
    return f"{escape(before)}<u><b>{escape(inside)}</b></u>{escape(after)}"

"""Read a table as people save it: CSV, TSV or columns of text, with or without a header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, islice
from typing import NamedTuple

from lab.data import numerals

MOST_CELLS, MOST_COLUMNS = 10_000_000, 500
SAMPLE = 200  # lines from which the layout is judged
MISSING = re.compile(r"(?i)n/?a|nan|null|none|[-+]?inf|[-–—?.]+|#[A-Z/0]+[!?]?")
UNIT = re.compile(r"[(\[].*[)\]]")
TOTAL = re.compile(
    r"(?i)(grand )?(totals?|sum|mean|average|разом|всього|усього|сума|итого|всего):?"
)


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Sheet:
    """The cells as text. A column becomes numbers only when it is used."""

    names: list[str]  # "" where the header leaves a column unnamed
    rows: list[Row]
    delimiter: str = " "
    notes: list[str] = field(default_factory=list)

    def title(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def cells(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def find(self, name: str) -> int:
        """A column by its name, or else by its number from 1."""
        for wanted, names in (name, self.names), (name.casefold(), map(str.casefold, self.names)):
            found = [column for column, each in enumerate(names) if each == wanted]
            if len(found) > 1:
                raise ValueError(
                    f"{len(found)} columns are called {name!r}; give a column's number"
                )
            if found:
                return found[0]
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        raise ValueError(
            f"there is no column {name!r}; the file has {', '.join(map(repr, self.names))}"
        )

    def numbers(self, columns: Sequence[int], mark: str | None = None) -> list[list[Decimal]]:
        """The exact values of some columns, which must share one decimal mark."""
        texts = [self.cells(column) for column in columns]
        evident = numerals.evident_mark(chain(*texts))
        chosen = mark or evident or self._likely_mark(texts)
        return [
            # 1,234 means thousands only where its own column, or the user, says so.
            self._parsed(
                column,
                cells,
                chosen,
                bool(mark or (numerals.evident_mark(cells) and _groups(cells, chosen)))
                or (evident == "." and self.delimiter == ","),
            )
            for column, cells in zip(columns, texts, strict=True)
        ]

    def _likely_mark(self, texts: list[list[str]]) -> str:
        """Where no cell settles it, semicolons and commas go together."""
        return "," if self.delimiter == ";" and any("," in cell for cell in chain(*texts)) else "."

    def _parsed(self, column: int, cells: list[str], mark: str, grouping: bool) -> list[Decimal]:
        values = []
        for row, cell in zip(self.rows, cells, strict=True):
            try:
                values.append(numerals.parse(cell, mark, grouping))
            except ValueError as error:
                problem = f"{cell[:40]!r} {error}" if cell else "the cell is empty"
                name = f" ({self.names[column]!r})" if self.names[column] else ""
                raise ValueError(f"row {row.line}, column {column + 1}{name}: {problem}") from None
        return values


def _groups(cells: list[str], mark: str) -> bool:
    other = "," if mark == "." else "."
    return any(other in cell and numerals.readings(cell) == mark for cell in cells)


def read_sheet(text: str, header: int | None = None) -> Sheet:
    """Find the delimiter and the header. `header` is its row number, or 0 if there is none."""
    if "\0" in text:
        raise ValueError("this is not plain text; save it as CSV, or pass --encoding utf-16")
    lines = (line for line in io.StringIO(text, newline=None) if line.strip())
    delimiter = _delimiter([line[:100_000] for line in islice(lines, SAMPLE)])
    sample = list(islice(split_rows(text, delimiter), SAMPLE))
    numeric = _numeric_columns(sample)
    if len(numeric) < 2:
        raise ValueError(
            "found fewer than two columns of numbers; a fit needs a feature and a target"
        )
    width = max(numeric) + 1
    if width > MOST_COLUMNS:
        raise ValueError(f"the file has {width} columns; the limit is {MOST_COLUMNS}")
    if width * max(text.count("\n"), text.count("\r")) > MOST_CELLS + width * SAMPLE:
        raise ValueError(f"the file has more cells than the limit of {MOST_CELLS:,}")

    head, start = _header(sample, numeric, delimiter, header)
    rows = [row for row in split_rows(text, delimiter) if row.line >= start]
    comments = [row.line for row in rows if _is_comment(row)]
    rows = [row for row in rows if not _is_comment(row)]
    if not rows:
        raise ValueError("the file has a header but no rows of data")
    sheet = _rectangular(head, rows, delimiter)
    skipped = [
        row.line for row in sample if row.line < start and (not head or row.line != head.line)
    ]
    if skipped := skipped + comments:
        listed = ", ".join(map(str, skipped[:10])) + ", ..." * (len(skipped) > 10)
        sheet.notes.append(f"Rows read as a title or a comment, not as data: {listed}.")
    return sheet


def split_rows(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that are not blank. A space stands for any run of spaces and tabs."""
    lines: Iterator[str] = io.StringIO(text, newline=None)
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"row {line}: {error}; is a quotation mark left open?") from None


def _delimiter(lines: list[str]) -> str:
    """The one that finds the most digits in cells that are whole numbers, in rows of one width."""

    def score(delimiter: str) -> tuple[bool, int]:
        rows = [row for line in lines for row in split_rows(line, delimiter) if len(row.cells) > 1]
        numbers = [[cell for cell in row.cells if numerals.readings(cell)] for row in rows]
        digits = sum(c.isdigit() for cells in numbers if len(cells) > 1 for c in "".join(cells))
        # Tabs, semicolons and bars rarely stand between numbers by accident.
        return delimiter in "\t;|" and 2 * sum(len(cells) > 1 for cells in numbers) > len(
            lines
        ), digits

    return max("\t;|, ", key=score)


def _numeric_columns(rows: list[Row]) -> list[int]:
    found = [[j for j, cell in enumerate(row.cells) if numerals.readings(cell)] for row in rows]
    counts = Counter(chain(*found))
    return sorted(j for j, count in counts.items() if 2 * count >= max(counts.values()))


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("# ") or row.cells[0] == "#"


def _header(
    rows: list[Row], numeric: list[int], delimiter: str, line: int | None
) -> tuple[Row | None, int]:
    """The header if there is one, and the line on which the data start."""

    def wanted(row: Row) -> list[str]:
        return [row.cells[j] if j < len(row.cells) else "" for j in numeric]

    if line:
        given = next((row for row in rows if row.line == line), None)
        if given is None:
            raise ValueError(f"row {line} is blank or too far down to be the header")
        return given, line + 1
    first = next(
        (
            i
            for i, row in enumerate(rows)
            if all(map(numerals.readings, wanted(row))) and not _is_comment(row)
        ),
        len(rows),
    )
    above, width = rows[:first], len(rows[min(first, len(rows) - 1)].cells)
    for i, row in reversed(list(enumerate(above)) if line is None else []):
        if _is_comment(row):  # as NumPy writes a header
            row = Row(
                row.line,
                [row.cells[0][1:].strip(), *row.cells[1:]][
                    row.cells[0] == "#" and delimiter == " " :
                ],
            )
        names = wanted(row)
        if (
            all(names[1:])
            and (names[0] or numeric[0] == 0)
            and _are_names(names)
            and (delimiter != " " or len(row.cells) == width)
        ):
            units = [
                each
                for each in above[i + 1 : i + 2]
                if all(UNIT.fullmatch(c) for c in wanted(each) if c) and any(wanted(each))
            ]
            return row, (units[0] if units else row).line + 1
    # With no header, anything that might be a damaged row of data is left in, to be reported.
    for row in above:
        filled = [cell for cell in row.cells if cell]
        prose = len(filled) == 1 or (delimiter == " " and len(filled) != width)
        if not _is_comment(row) and (all(map(numerals.readings, filled)) or not prose):
            return None, row.line
    return None, above[-1].line + 1 if above else 1


def _are_names(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    marks = all(MISSING.fullmatch(cell) or UNIT.fullmatch(cell) for cell in filled)
    return not marks and not any(map(numerals.readings, filled))


def _rectangular(head: Row | None, rows: list[Row], delimiter: str) -> Sheet:
    """Check that no row has slipped, and drop the columns with nothing in them."""
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    width = len(head.cells) if head else width
    for row in rows:
        if any(row.cells[width:]) or (len(row.cells) < width and delimiter == " "):
            hint = (
                "; put decimal commas in quotes"
                if delimiter == "," and len(row.cells) > width
                else ""
            )
            raise ValueError(
                f"row {row.line} has {len(row.cells)} cells where {width} are expected{hint}"
            )
        row.cells[width:] = []
        row.cells.extend([""] * (width - len(row.cells)))
    if total := next(filter(TOTAL.fullmatch, rows[-1].cells), None):
        raise ValueError(
            f"row {rows[-1].line} is a summary ({total!r}), not an observation; delete it"
        )
    names = [" ".join(name.split()) for name in head.cells] if head else [""] * width
    used = [j for j in range(width) if names[j] or any(row.cells[j] for row in rows)]
    if len(used) < width:
        rows = [Row(row.line, [row.cells[j] for j in used]) for row in rows]
    names = (
        [names[j] for j in used] if head else [f"x{j + 1}" for j in range(len(used) - 1)] + ["y"]
    )
    return Sheet(names, rows, delimiter)

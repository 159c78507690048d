"""Read a table as people save it: CSV, TSV or columns of text, with or without a header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, islice

from lab.data.readers import numerals
from lab.data.readers.headers import MISSING, find_header
from lab.data.readers.rows import SAMPLE, SPACES, Row, find_delimiter, split_rows

R_TABLE = re.compile(r'".*"\r?\n"')  # R's write.table gives its quoted row names no heading.
MOST_CELLS, MOST_COLUMNS = 10_000_000, 500
TOTAL = re.compile(
    r"(?i)(grand )?(totals?|sum|mean|average|разом|всього|усього|сума|итого|всего):?"
)


@dataclass
class Sheet:
    """The cells as text. A column becomes numbers only when it is used."""

    names: list[str]  # "" where the header leaves a column unnamed
    rows: list[Row]
    delimiter: str = SPACES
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

    def holds_words(self, column: int) -> bool:
        """Whether a column is text, as opposed to numbers, damaged or not."""
        cells = self.cells(column)
        words = not all(map(MISSING.fullmatch, cells))
        return words and not any(re.match(r"\W*\d", cell) for cell in cells)

    def numbers(self, columns: Sequence[int], mark: str | None = None) -> list[list[Decimal]]:
        """The exact values of some columns, which must share one decimal mark."""
        texts = [self.cells(column) for column in columns]
        settled = mark or numerals.evident_mark(chain(*texts))
        # Where no cell settles it, semicolons and decimal commas go together.
        commas = self.delimiter == ";" and any("," in cell for cell in chain(*texts))
        chosen = settled or ("," if commas else ".")
        # 1,234 means thousands only if the user, a comma-separated file or its own column says so.
        grouping = bool(mark) or (settled == "." and self.delimiter == ",")
        return [
            self._parsed(column, cells, chosen, grouping or _shows_grouping(cells, chosen))
            for column, cells in zip(columns, texts, strict=True)
        ]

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


def _shows_grouping(cells: list[str], mark: str) -> bool:
    other = "," if mark == "." else "."
    return any(other in cell and numerals.readings(cell) == mark for cell in cells)


def read_sheet(text: str, header: int | None = None) -> Sheet:
    """Find the delimiter and the header. `header` is its row number, or 0 if there is none."""
    if "\0" in text:
        raise ValueError("this is not plain text; save it as CSV, or pass --encoding utf-16")
    delimiter = find_delimiter(text)
    sample = list(islice(split_rows(text, delimiter), SAMPLE))
    if sample[1:] and R_TABLE.match(text) and len(sample[0].cells) == len(sample[1].cells) - 1:
        sample[0].cells.insert(0, "")
    numeric = _numeric_columns(sample)
    width = max(numeric) + 1
    if width > MOST_COLUMNS:
        raise ValueError(f"the file has {width} columns; the limit is {MOST_COLUMNS}")
    if width * max(text.count("\n"), text.count("\r")) > MOST_CELLS + width * SAMPLE:
        raise ValueError(f"the file has more cells than the limit of {MOST_CELLS:,}")

    if header is None:
        head, start = find_header(sample, numeric, delimiter)
    else:
        head, start = next((row for row in sample if row.line == header), None), header + 1
        if header and not head:
            raise ValueError(f"row {header} is blank or too far down to be the header")
    rows, skipped = [], []
    for row in split_rows(text, delimiter):
        if row.line >= start and not row.is_comment:
            rows.append(row)
        elif not head or row.line != head.line:
            skipped.append(row.line)
    if not rows:
        raise ValueError("the file has a header but no rows of data")
    sheet = _rectangular(head, rows, delimiter)
    if skipped:
        listed = ", ".join(map(str, skipped[:10])) + ", ..." * (len(skipped) > 10)
        sheet.notes.append(f"Rows read as a title, units or a comment, not as data: {listed}.")
    return sheet


def _numeric_columns(rows: list[Row]) -> list[int]:
    if not rows:
        raise ValueError("the file is empty")
    counts = Counter(
        j for row in rows for j, cell in enumerate(row.cells) if numerals.readings(cell)
    )
    numeric = sorted(j for j, count in counts.items() if 2 * count >= max(counts.values()))
    if len(numeric) < 2:
        shown = " ".join(rows[-1].cells)[:60]
        raise ValueError(
            f"a fit needs two columns of plain numbers, but row {rows[-1].line} reads {shown!r}"
        )
    return numeric


def _rectangular(head: Row | None, rows: list[Row], delimiter: str) -> Sheet:
    """Check that no row has slipped, and drop the columns with nothing in them."""
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    width = len(head.cells) if head else width
    for row in rows:
        if any(row.cells[width:]) or (len(row.cells) < width and delimiter == SPACES):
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

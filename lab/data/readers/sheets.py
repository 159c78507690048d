"""A table as named columns of text, which become numbers only when they are used."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain

from lab.data.readers import numerals
from lab.data.readers.headers import find_header
from lab.data.readers.rows import GAPS, SAMPLE, SPACES, WORKBOOK, Row, Table, check_size
from lab.data.readers.summaries import MENTION, TAIL, Column, find_summary


@dataclass
class Sheet:
    names: list[str]  # "" where the header leaves a column unnamed
    columns: list[list[str]]
    lines: list[int]  # each row's number in the file
    delimiter: str = SPACES
    notes: list[str] = field(default_factory=list)
    may_hold_summaries: bool = False

    def title(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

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

    def numbers(
        self, used: Sequence[int], mark: str | None = None, skip_incomplete: bool = False
    ) -> list[list[Decimal]]:
        """The exact values of some columns, with notes on the rows that they come from."""
        values = self._parsed(used, mark)
        if self.may_hold_summaries:
            self._refuse_summary(used, values)
        gaps = [
            (i, j)
            for j, column in zip(used, values, strict=True)
            for i, x in enumerate(column)
            if x is None
        ]
        if gaps and not skip_incomplete:
            i, j = min(gaps)
            cell = self.columns[j][i]
            problem = f"{cell[:40]!r} marks a missing value" if cell else "the cell is empty"
            raise ValueError(
                f"{self._place(i, j)}: {problem}; --skip-incomplete leaves such rows out"
            )
        skipped = {i for i, _ in gaps}
        kept = [i for i in range(len(self.lines)) if i not in skipped]
        if not kept:
            raise ValueError("every row has a missing cell; choose other columns with --features")
        if skipped:
            self.notes.append(
                f"Left out {len(skipped):,} incomplete row{'s' * (len(skipped) > 1)} of "
                f"{len(self.lines):,}: {_listed([self.lines[i] for i in sorted(skipped)])}."
            )
        for end, i in ("First", kept[0]), ("Last", kept[-1]):
            cells = (f"{self.title(j)} = {x[i]}" for j, x in zip(used, values, strict=True))
            self.notes.append(f"{end} row as read (row {self.lines[i]}): {', '.join(cells)}")
        return [[x for i in kept if (x := column[i]) is not None] for column in values]

    def _parsed(self, used: Sequence[int], given: str | None) -> list[Column]:
        """The columns must share one decimal mark."""
        texts = [self.columns[j] for j in used]
        settled = given or numerals.evident_mark(chain(*texts))
        # Where no cell settles it, semicolons and decimal commas go together.
        semicolons = self.delimiter == ";"
        mark = settled or ("," if semicolons and any("," in x for x in chain(*texts)) else ".")
        # 1,234 means thousands only if the user, a comma-separated file or its own column says so.
        grouping = bool(given) or (settled == "." and self.delimiter in (",", WORKBOOK))
        values: list[Column] = []
        for j, cells in zip(used, texts, strict=True):
            try:
                values.append(numerals.parse_column(cells, mark, grouping))
                if not settled and self.delimiter != WORKBOOK:
                    numerals.check_thousands(cells, mark, usual=mark == "," or not semicolons)
            except numerals.BadCell as error:
                i, cell = error.index, cells[error.index]
                raise ValueError(
                    f"{self._place(i, j)}: {cell[:40]!r} {error}{self._advice(i, cell)}"
                ) from None
        return values

    def _place(self, i: int, j: int) -> str:
        name = f" ({self.names[j]!r})" if self.names[j] else ""
        return f"row {self.lines[i]}, column {j + 1}{name}"

    def _advice(self, i: int, cell: str) -> str:
        below = len(self.lines) - i
        if numerals.readings(cell):
            return ""
        if i == 0:
            return (
                f"; pass --header {self.lines[0]} if this row is the header, "
                "or choose other columns with --features and --target"
            )
        if below <= TAIL and (below == 1 or MENTION.search(cell)):
            return f"; if the data end above this row, pass --footer {below}"
        return ""

    def _refuse_summary(self, used: Sequence[int], values: list[Column]) -> None:
        labels = [cells for j, cells in enumerate(self.columns) if j not in used]
        if summary := find_summary(values, labels):
            below = len(self.lines) - summary.row
            cure = f", or pass --footer {below} to end the data above it"
            raise ValueError(
                f"row {self.lines[summary.row]} looks like a summary, as {summary.reason}; "
                f"delete it{cure if summary.row and below <= TAIL else ''}. "
                "If it is an observation, pass --footer 0"
            )


def read_sheet(table: Table, header: int | None = None, footer: int | None = None) -> Sheet:
    """`header` is a row's number, or 0 for none. `footer` counts the last rows that are no data."""
    if not table.rows:
        raise ValueError("the file is empty")
    body, below = table.rows, list[Row]()
    if footer:
        data = [row for row in body if not row.is_comment]
        if footer >= len(data):
            raise ValueError(f"--footer {footer} leaves no rows")
        below = data[-footer:]
        body = [row for row in body if row.line < below[0].line]
    head, start = find_header(body[:SAMPLE], table.delimiter, header)
    rows, skipped = [], []
    for row in body:
        if row.line >= start and not row.is_comment:
            rows.append(row)
        elif not head or row.line != head.line:
            skipped.append(row.line)
    if not rows:
        raise ValueError("the file has a header but no rows of data")
    sheet = rectangular(head.cells if head else None, rows, table.delimiter)
    sheet.may_hold_summaries = footer is None
    sheet.notes += table.notes
    if skipped:
        sheet.notes.append(
            f"Rows read as a title, units or a comment, not as data: {_listed(skipped)}."
        )
    if below:
        sheet.notes.append(f"Rows left out as the footer: {_listed([row.line for row in below])}.")
    return sheet


def rectangular(head: list[str] | None, rows: list[Row], delimiter: str) -> Sheet:
    """Check that no row has slipped, and drop the unnamed columns with nothing in them."""
    width = len(head) if head else Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    check_size(len(rows), width)
    for line, cells in rows:
        if len(cells) == width:
            continue
        if any(cells[width:]) or (len(cells) < width and delimiter in (SPACES, GAPS)):
            hint = "; put decimal commas in quotes" * (delimiter == ",")
            raise ValueError(f"row {line} has {len(cells)} cells where {width} are expected{hint}")
        cells.extend([""] * (width - len(cells)))
    names = [" ".join(name.split()) for name in head] if head else [""] * width
    columns = [[row.cells[j] for row in rows] for j in range(width)]
    used = [j for j in range(width) if names[j] or any(columns[j])]
    names = (
        [names[j] for j in used] if head else [f"x{j + 1}" for j in range(len(used) - 1)] + ["y"]
    )
    return Sheet(names, [columns[j] for j in used], [row.line for row in rows], delimiter)


def _listed(lines: list[int]) -> str:
    return ", ".join(map(str, lines[:10])) + ", ..." * (len(lines) > 10)

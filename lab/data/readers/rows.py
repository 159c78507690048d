"""Split text into rows of cells, with a delimiter that the text itself suggests."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice
from statistics import median_low
from typing import NamedTuple

from lab.data.readers.numerals import readings

MOST_CELLS, MOST_COLUMNS, LONGEST_LINE = 10_000_000, 500, 1_000_000
SAMPLE, SAMPLE_CHARACTERS = 200, 200_000  # the rows from which the layout is judged

# Besides single characters, these serve as delimiters.
SPACES = " "  # any run of spaces and tabs
GAPS = "  "  # such a run, unless it is one space
WORKBOOK = ""  # the cells come ready parted

RULE = re.compile(r"[|+: \t]*(---|===)[-=|+: \t]*|```\w*")  # drawn round a table


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        """A spreadsheet's #N/A is none."""
        return self.cells[0].startswith("# ") or self.cells[0] == "#"

    def at(self, columns: list[int]) -> list[str]:
        return [self.cells[j] if j < len(self.cells) else "" for j in columns]


class Table(NamedTuple):
    """Every row that is not blank, before any is known as a title or a header."""

    rows: list[Row]
    delimiter: str
    notes: Sequence[str] = ()


def check_size(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise ValueError(f"the file has {columns:,} columns; the limit is {MOST_COLUMNS}")
    if (rows - SAMPLE) * columns > MOST_CELLS:  # Titles and the header are free.
        raise ValueError(f"the file has more cells than the limit of {MOST_CELLS:,}")


def split_table(text: str, mark: str | None = None) -> Table:
    """`mark` is the decimal mark, if the user gave it."""
    if "\0" in text:
        raise ValueError("this is not plain text; save it as CSV, or pass --encoding utf-16")
    if re.match(r"(?i)\s*%+ ?MatrixMarket", text):
        raise ValueError("this is a Matrix Market file, not a table with a row per observation")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    check_size(text.count("\n"), 1)
    lines = text.split("\n")
    if max(map(len, lines)) > LONGEST_LINE:
        raise ValueError(f"a line is longer than the limit of {LONGEST_LINE:,} characters")
    delimiter = _find_delimiter(lines, mark)
    if widths := [len(row.cells) for row in islice(split_rows(lines, delimiter), SAMPLE)]:
        check_size(len(lines) - lines.count(""), median_low(widths))
    rows, cells = [], 0
    for row in split_rows(lines, delimiter):
        rows.append(row)
        if (cells := cells + len(row.cells)) > MOST_CELLS:
            check_size(cells // MOST_COLUMNS, MOST_COLUMNS)
    # R's write.table quotes its row names, and gives them no heading.
    if rows[1:] and re.match(r'".*"\n"', text) and len(rows[0].cells) == len(rows[1].cells) - 1:
        rows[0].cells.insert(0, "")
    return Table(rows, delimiter)


def split_rows(lines: Sequence[str], delimiter: str) -> Iterator[Row]:
    """The rows that are not blank."""
    line = 1
    try:
        for cells, end in _records(lines, delimiter):
            if end > line:
                _check_quotes(lines[line - 1 : end], len(cells), delimiter)
            if any(cells[MOST_COLUMNS:]):
                check_size(1, len(cells))
            if any(cells) and not RULE.fullmatch(lines[line - 1]):
                yield Row(line, cells[:MOST_COLUMNS])
            line = end + 1
    except csv.Error:
        raise ValueError(
            f'row {line}: a quotation mark (") is left open, and takes in the rows below it'
        ) from None


def _records(
    lines: Iterable[str], delimiter: str, strict: bool = False
) -> Iterator[tuple[list[str], int]]:
    """Each record's cells, and the line on which it ends."""
    if delimiter == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    elif delimiter == GAPS:
        lines, delimiter = (re.sub(r"[ \t]{2,}", "\t", line.strip()) for line in lines), "\t"
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)
    return ((list(map(str.strip, cells)), reader.line_num) for cells in reader)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(_records([line[: csv.field_size_limit() - 1]], delimiter))[0]


def _numbers(cells: list[str]) -> list[str]:
    return list(filter(readings, cells))


def _check_quotes(lines: Sequence[str], width: int, delimiter: str) -> None:
    """A cell may run over several lines, if it is closed properly and they are not rows of data."""
    next(_records(lines, delimiter, strict=True))
    alone = (_cells(line.replace('"', ""), delimiter) for line in lines)
    if sum(len(cells) >= width and len(_numbers(cells)) > 1 for cells in alone) > 1:
        raise csv.Error


def _find_delimiter(lines: list[str], mark: str | None) -> str:
    """The one that puts the most digits into cells that read as numbers."""
    filled = list(islice((x for x in lines if x.strip() and not RULE.fullmatch(x)), SAMPLE))
    starts = accumulate(map(len, filled), initial=0)
    sample = [line for line, at in zip(filled, starts, strict=False) if at < SAMPLE_CHARACTERS]

    def score(delimiter: str) -> tuple[bool, int]:
        numbers = (_numbers(_cells(line, delimiter)) for line in sample)
        several = ["".join(cells) for cells in numbers if len(cells) > 1]
        # Tabs, semicolons and bars rarely stand between numbers by accident.
        deliberate = delimiter in "\t;|" and 2 * len(several) > len(sample)
        return deliberate, sum(map(str.isdigit, "".join(several)))

    scores = {delimiter: score(delimiter) for delimiter in "\t;|," + SPACES}
    best = max(scores, key=scores.__getitem__)
    if best == "," and scores[","] == scores[SPACES]:
        return _commas_or_spaces(sample, mark)
    if best in ("\t", SPACES):
        # Two tabs are an empty cell, unless they only line the columns up.
        return next((each for each in (best, GAPS, SPACES) if _is_full(sample, each)), best)
    return best


def _is_full(sample: list[str], delimiter: str) -> bool:
    """Whether the data and their header make a rectangle with no empty cell."""
    rows = [_cells(line, delimiter) for line in sample if not line.startswith("# ")]
    first = next((i for i, cells in enumerate(rows) if len(_numbers(cells)) > 1), None)
    if first is None:
        return False
    has_header = first > 0 and len(rows[first - 1]) > 1
    rows = rows[first - has_header :]
    return all(len(cells) == len(rows[-1]) and all(cells) for cells in rows)


def _commas_or_spaces(sample: list[str], mark: str | None) -> str:
    """`1,5 200` is 1.5 and 200, or 1 and 5200."""
    data = (line for line in sample if len(_numbers(_cells(line, SPACES))) > 1)
    doubtful = next((line for line in data if re.search(r"\d \d", line)), None)
    if doubtful is None:
        return ","
    if mark:
        return SPACES if mark == "," else ","
    suited = [
        each
        for each in (",", SPACES)
        if len(_cells(sample[0], each)) == len(_cells(doubtful, each))
    ]
    if len(suited) == 1 and not _numbers(_cells(sample[0], suited[0])):
        return suited[0]
    raise ValueError(
        f"{doubtful[:40]!r} is ambiguous; pass --decimal ',' if spaces part the cells, "
        "or --decimal '.' if commas do"
    )

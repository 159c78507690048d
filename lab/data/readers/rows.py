"""Split text into rows of cells, with a delimiter that the text itself suggests."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from lab.data.readers import numerals

SAMPLE = 200  # rows from which the layout is judged
SPACES = " "  # as a delimiter, any run of spaces and tabs


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        """A spreadsheet's #N/A is none."""
        return self.cells[0].startswith("# ") or self.cells[0] == "#"

    def at(self, columns: list[int]) -> list[str]:
        return [self.cells[j] if j < len(self.cells) else "" for j in columns]


def split_rows(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that are not blank."""
    lines: Iterator[str] = io.StringIO(text, newline=None)
    if delimiter == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"row {line}: {error}; is a quotation mark left open?") from None


def find_delimiter(text: str) -> str:
    """The one that puts the most digits into cells that read as numbers."""
    filled = (line[:100_000] for line in io.StringIO(text, newline=None) if line.strip())
    lines = list(islice(filled, SAMPLE))

    def score(delimiter: str) -> tuple[bool, int]:
        rows = (row for line in lines for row in split_rows(line, delimiter))
        numbers = [list(filter(numerals.readings, row.cells)) for row in rows]
        several = ["".join(cells) for cells in numbers if len(cells) > 1]
        # Tabs, semicolons and bars rarely stand between numbers by accident.
        deliberate = delimiter in "\t;|" and 2 * len(several) > len(lines)
        return deliberate, sum(map(str.isdigit, "".join(several)))

    return max("\t;|," + SPACES, key=score)

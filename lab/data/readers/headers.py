"""Tell titles, the header and a row of units from the data below them."""

import re

from lab.data.readers.numerals import readings
from lab.data.readers.rows import SPACES, Row

MISSING = re.compile(r"(?i)|n/?a|nan|null|none|[-+]?inf|[-–—?.]+|#[A-Z/0]+[!?]?")
_SYMBOL = r"[kcmµnкмс]?(?:m|g|s|l|L|V|A|W|J|N|Pa|Hz|м|г|с|л)|min|h|K|°[CF]|USD|EUR|UAH|грн|years?"
UNIT = re.compile(rf"[(\[].*[)\]]|\W*|(?:{_SYMBOL})[23²³]?(?:/(?:{_SYMBOL})[23²³]?)?")


def find_header(rows: list[Row], numeric: list[int], delimiter: str) -> tuple[Row | None, int]:
    """The header if there is one, and the line on which the data start.

    `numeric` are the columns that mostly hold numbers.
    """
    complete = (row for row in rows if all(map(readings, row.at(numeric))) and not row.is_comment)
    first = next(complete, rows[-1])
    above = [_uncommented(row, delimiter) for row in rows if row.line < first.line]

    def is_header(row: Row) -> bool:
        names = row.at(numeric)
        if delimiter == SPACES and len(row.cells) != len(first.cells):
            return False
        # A first column of row numbers often has no name.
        named = all(names[numeric[0] == 0 :])
        return named and not any(map(readings, names)) and not _is_missing(names)

    def is_units(row: Row) -> bool:
        return all(map(UNIT.fullmatch, row.at(numeric))) and not _is_missing(row.at(numeric))

    if len(above) > 1 and is_header(above[-2]) and is_units(above[-1]):
        return above[-2], first.line
    if header := next(filter(is_header, reversed(above)), None):
        return header, header.line + 1
    # Anything that might be a damaged header or row of data is left in, to be reported.
    others = (row for row in rows if row.line < first.line and not row.is_comment)
    top = next((row for row in others if not _is_title(row, first, delimiter)), first)
    if any(map(readings, top.cells)) or _is_missing(top.cells):
        return None, top.line
    return top, top.line + 1


def _is_missing(cells: list[str]) -> bool:
    return all(map(MISSING.fullmatch, cells))


def _is_title(row: Row, data: Row, delimiter: str) -> bool:
    filled = [cell for cell in row.cells if cell]
    prose = len(filled) == 1 or (delimiter == SPACES and len(filled) != len(data.cells))
    return prose and 2 * len(list(filter(readings, filled))) <= len(filled)


def _uncommented(row: Row, delimiter: str) -> Row:
    """NumPy writes its header as a comment."""
    if not row.is_comment:
        return row
    name, rest = row.cells[0][1:].strip(), row.cells[1:]
    return Row(row.line, rest if delimiter == SPACES else [name, *rest])

"""Tell titles, the header and a row of units from the data below them."""

import re
from collections import Counter
from itertools import pairwise

from lab.data.readers.numerals import MISSING, counts_up, readings
from lab.data.readers.rows import GAPS, SPACES, Row

_SYMBOL = r"[kcmµnкмс]?(?:m|g|s|l|L|V|A|W|J|N|Pa|Hz|м|г|с|л)|min|h|K|°[CF]|USD|EUR|UAH|грн|years?"
UNIT = re.compile(rf"[(\[].*[)\]]|\W*|(?:{_SYMBOL})[23²³]?(?:/(?:{_SYMBOL})[23²³]?)?")
DAMAGED = re.compile(r"(?i)\W*\d[\d.,]*(e[-+]?\d+)?\W*( \w+)?|[<>≤≥] ?\w+|[-+]?inf")  # <0.1, 12 kg
YEAR = re.compile(r"(1[89]|20)\d\d")


def find_header(rows: list[Row], delimiter: str, given: int | None) -> tuple[Row | None, int]:
    """The header if there is one, and the line on which the data start."""
    numeric = _numeric_columns(rows)
    if given is None:
        header, start = _likely_header(rows, numeric, delimiter)
    elif given == 0:
        tops = (row for row in rows if not _is_title(row, rows[-1], delimiter))
        header, start = None, next(tops, rows[0]).line
    else:
        header, start = next((row for row in rows if row.line == given), None), given + 1
        if not header:
            raise ValueError(f"row {given} is blank or too far down to be the header")
    data = [row for row in rows if row.line >= start and not row.is_comment]
    if given is None and data[1:] and _names_by_numbers([row.at(numeric) for row in data]):
        raise ValueError(
            f"row {data[0].line} may be a header of numbers; pass --header {data[0].line} if it "
            f"is, or --header {header.line if header else 0} if it is data"
        )
    # R and pandas print no heading over their row numbers.
    above = [row for row in rows if row.line < start and not row.is_comment]
    if above and _lacks_first_name(last := above[-1], data):
        sentence = not header and re.fullmatch(r"[A-Z][a-z]+( [a-z]+)+", " ".join(last.cells))
        if given is None and not sentence and (not header or header.line == last.line):
            raise ValueError(
                f"row {data[0].line} has {len(data[0].cells)} cells, one more than row "
                f"{last.line}; pass --header {last.line} if the first are row numbers, put '# ' "
                "before a title, and put decimal commas in quotes"
            )
        if given:
            header = Row(last.line, ["", *last.cells])
    return header, start


def _numeric_columns(rows: list[Row]) -> list[int]:
    """Those that mostly hold numbers, or the marks of missing ones."""
    cells = [(j, cell) for row in rows for j, cell in enumerate(row.cells) if cell]
    counts = Counter(j for j, cell in cells if readings(cell))
    words = Counter(j for j, cell in cells if not MISSING.fullmatch(cell)) - counts
    most = max(counts.values(), default=0)
    numeric = sorted(j for j, count in counts.items() if 2 * count >= most)
    if len(numeric) < 2:
        numeric = sorted(j for j, count in counts.items() if j in numeric or count >= words[j])
    if len(numeric) < 2:
        shown = " ".join(rows[-1].cells)[:60]
        raise ValueError(
            f"a fit needs two columns of plain numbers, but row {rows[-1].line} reads {shown!r}"
        )
    return numeric


def _likely_header(rows: list[Row], numeric: list[int], delimiter: str) -> tuple[Row | None, int]:
    complete = (row for row in rows if all(map(readings, row.at(numeric))) and not row.is_comment)
    first = next(complete, rows[-1])
    above = [_uncommented(row, delimiter) for row in rows if row.line < first.line]

    def is_header(row: Row) -> bool:
        names = row.at(numeric)
        if delimiter == SPACES and len(row.cells) != len(first.cells):
            return False
        # A first column of row numbers often has no name.
        return all(names[numeric[0] == 0 :]) and not _is_data(names)

    def is_units(row: Row) -> bool:
        return all(map(UNIT.fullmatch, row.at(numeric))) and not _is_data(row.at(numeric))

    if len(above) > 1 and is_header(above[-2]) and is_units(above[-1]):
        return above[-2], first.line
    if headers := list(filter(is_header, above)):
        plain = [row for row in headers if not any(map(DAMAGED.fullmatch, row.at(numeric)))]
        header = (plain or headers)[-1]
        return header, header.line + 1
    # Anything that might be a damaged header or row of data is left in, to be reported.
    others = (row for row in rows if row.line < first.line and not row.is_comment)
    top = next((row for row in others if not _is_title(row, first, delimiter)), first)
    if any(map(readings, top.cells)) or _is_data(top.at(numeric)):
        return None, top.line
    return top, top.line + 1


def _is_data(cells: list[str]) -> bool:
    spoilt = (MISSING.fullmatch(cell) or DAMAGED.fullmatch(cell) for cell in cells)
    return any(map(readings, cells)) or all(spoilt)


def _is_title(row: Row, data: Row, delimiter: str) -> bool:
    filled = [cell for cell in row.cells if cell]
    prose = len(filled) == 1 or (delimiter in (SPACES, GAPS) and len(filled) != len(data.cells))
    return prose and 2 * len(list(filter(readings, filled))) <= len(filled)


def _uncommented(row: Row, delimiter: str) -> Row:
    """NumPy writes its header as a comment."""
    if not row.is_comment:
        return row
    name, rest = row.cells[0][1:].strip(), row.cells[1:]
    return Row(row.line, rest if delimiter == SPACES else [name, *rest])


def _names_by_numbers(rows: list[list[str]]) -> bool:
    """Whether the first row is years, or whole numbers in even steps, unlike the rows below."""
    top, *below = rows
    if not all(cell.isdecimal() and len(cell) < 10 for cell in top) or len(set(top)) < len(top):
        return False
    if all(map(YEAR.fullmatch, top)):
        return not any(all(map(YEAR.fullmatch, column)) for column in zip(*below, strict=True))
    steps = {int(b) - int(a) for a, b in pairwise(top)}
    whole = any(cell.lstrip("-").isdecimal() for cells in below for cell in cells)
    return len(top) > 2 and len(steps) == 1 and len(below) > 2 and not whole


def _lacks_first_name(row: Row, data: list[Row]) -> bool:
    if len(row.cells) < 2 or not data or any(map(readings, row.cells)):
        return False
    longer = all(len(each.cells) == len(row.cells) + 1 and each.cells[-1] for each in data)
    return longer and counts_up([each.cells[0] for each in data])

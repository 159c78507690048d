"""Numbers as people type them: a decimal point or comma, and marks between thousands."""

import re
from collections.abc import Iterable
from decimal import Decimal

LONGEST_NUMBER, LARGEST_EXPONENT = 100, 350

_LOOKALIKES = str.maketrans("−–\u00a0\u202f\u2009'’dD", "--     ee")
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_PLAIN = {
    mark: re.compile(rf"[-+]?(?:\d+[{mark}]?\d*|[{mark}]\d+){_EXPONENT}", re.ASCII) for mark in ".,"
}
_GROUPED = {
    mark: re.compile(
        rf"[-+]?[1-9]\d{{0,2}}([ {other}])\d{{3}}(?:\1\d{{3}})*(?:[{mark}]\d*)?", re.ASCII
    )
    for mark, other in (".,", ",.")
}
NAMES = {".": "point", ",": "comma"}


def readings(cell: str) -> str:
    """The decimal marks under which a cell is a number: none, one or both."""
    cell = cell[: LONGEST_NUMBER + 1].translate(_LOOKALIKES)
    return "".join(m for m in ".," if _PLAIN[m].fullmatch(cell) or _GROUPED[m].fullmatch(cell))


def evident_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read in one way only."""
    marked = (cell for cell in cells if "." in cell or "," in cell)
    return next((marks for marks in map(readings, marked) if len(marks) == 1), None)


def parse(cell: str, mark: str, grouping: bool) -> Decimal:
    """A cell's exact value. The other mark may part thousands only if `grouping` allows it."""
    if len(cell) > LONGEST_NUMBER:
        raise ValueError(f"is longer than the limit of {LONGEST_NUMBER} characters")
    other = "," if mark == "." else "."
    if not _PLAIN[mark].fullmatch(cell):
        cell = cell.translate(_LOOKALIKES)
        if grouped := _GROUPED[mark].fullmatch(cell):
            if grouped[1] == other and not grouping:
                raise ValueError(
                    f"is ambiguous; pass --decimal '{other}' if its {NAMES[other]} is a decimal "
                    f"mark, or --decimal '{mark}' if it parts thousands"
                )
            cell = cell.replace(grouped[1], "")
        elif _PLAIN[other].fullmatch(cell) and other in cell:
            raise ValueError(f"has a decimal {NAMES[other]}, but the file uses a {NAMES[mark]}")
        elif not _PLAIN[mark].fullmatch(cell):
            raise ValueError("is not a number")
    exponent = cell.lower().partition("e")[2]
    if exponent and abs(int(exponent)) > LARGEST_EXPONENT:
        raise ValueError(f"has an exponent beyond the limit of ±{LARGEST_EXPONENT}")
    return Decimal(cell.replace(",", "."))

"""Numbers as people type them: a decimal point or comma, and marks between thousands."""

import re
from collections.abc import Iterable, Sequence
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
_SHORT = {
    mark: re.compile(rf"-?\d{{1,40}}(?:[{mark}]\d{{1,40}})?(?:[eE][-+]?\d\d?)?", re.ASCII)
    for mark in ".,"
}
_SIGN = re.compile(r"^([-+]?)([$€£¥₴₹]) ?(?=[-+.\d])|(?<=\d) ?([$€£¥₴₹%])$")
NAMES = {".": "point", ",": "comma"}
MISSING = re.compile(r"(?i)|n[/.]?[ad]\.?|<NA>|nan|null|none|missing|[-–—?.]+|#[A-Z/0]+[!?]?")


class BadCell(ValueError):
    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def readings(cell: str) -> str:
    """The decimal marks under which a cell is a number: none, one or both."""
    cell, _ = _without_sign(cell[: LONGEST_NUMBER + 1])
    return "".join(m for m in ".," if _PLAIN[m].fullmatch(cell) or _GROUPED[m].fullmatch(cell))


def evident_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read in one way only."""
    marked = (cell for cell in cells if "." in cell or "," in cell)
    return next((marks for marks in map(readings, marked) if len(marks) == 1), None)


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2, ... or 1, 2, 3, ..."""
    start = int(cells[0] != "0")
    return all(cell == str(i) for i, cell in enumerate(cells, start))


def parse_column(cells: Sequence[str], mark: str, grouping: bool) -> list[Decimal | None]:
    """Exact values, and None for missing ones.

    The other mark may part thousands if `grouping` allows it, or if some cell shows that it does.
    """
    if all(map(_SHORT[mark].fullmatch, cells)):  # as programs write them; only for speed
        return list(map(Decimal, cells if mark == "." else (x.replace(",", ".") for x in cells)))
    grouping = grouping or any(_other(mark) in cell and readings(cell) == mark for cell in cells)
    values: list[Decimal | None] = []
    signs: set[str] = set()
    for index, cell in enumerate(cells):
        if MISSING.fullmatch(cell):
            values.append(None)
            continue
        try:
            value, sign = _parse(cell, mark, grouping)
        except ValueError as error:
            raise BadCell(index, str(error)) from None
        signs.add(sign)
        # Accounts often give the currency once, but 5 beside 6% could be 5% or 500%.
        if len(signs if "%" in signs else signs - {""}) > 1:
            raise BadCell(index, "is not in the same unit as the cells above it")
        values.append(value)
    return values


def check_thousands(cells: Sequence[str], mark: str, usual: bool) -> None:
    """Ask about a column in which every mark has three digits after it.

    If it is the `usual` decimal mark for the file, ask only where the scale jumps: 950, 1.200.
    """
    marked = [i for i, cell in enumerate(cells) if mark in cell]
    if not marked:
        return
    bare = [_without_sign(cell)[0].lstrip("+-") for cell in cells]
    doubtful = {i: int(bare[i].partition(mark)[0]) for i in marked if _is_grouped(bare[i], mark)}
    largest = max(map(int, filter(str.isdecimal, bare)), default=0)
    if doubtful and (not usual or 10 * (min(doubtful.values()) + 1) <= largest):
        raise BadCell(min(doubtful), _ambiguous(mark))


def _is_grouped(cell: str, mark: str) -> bool:
    return bool(_GROUPED[_other(mark)].fullmatch(cell)) and " " not in cell


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def _ambiguous(mark: str) -> str:
    return (
        f"is ambiguous; pass --decimal '{mark}' if its {NAMES[mark]} is a decimal mark, "
        f"or --decimal '{_other(mark)}' if it parts thousands"
    )


def _without_sign(cell: str) -> tuple[str, str]:
    """The number in plain characters, and its currency or per cent sign."""
    cell = cell.translate(_LOOKALIKES)
    if found := _SIGN.search(cell):
        return cell[: found.start()] + (found[1] or "") + cell[found.end() :], found[2] or found[3]
    return cell, ""


def _parse(cell: str, mark: str, grouping: bool) -> tuple[Decimal, str]:
    if len(cell) > LONGEST_NUMBER:
        raise ValueError(f"is longer than the limit of {LONGEST_NUMBER} characters")
    other, sign = _other(mark), ""
    if not _PLAIN[mark].fullmatch(cell):
        cell, sign = _without_sign(cell)
        if grouped := _GROUPED[mark].fullmatch(cell):
            if grouped[1] == other and not grouping:
                raise ValueError(_ambiguous(other))
            cell = cell.replace(grouped[1], "")
        elif _PLAIN[other].fullmatch(cell) and other in cell:
            raise ValueError(f"has a decimal {NAMES[other]}, but the file uses a {NAMES[mark]}")
        elif not _PLAIN[mark].fullmatch(cell):
            raise ValueError("is not a number")
    digits, _, exponent = cell.replace(",", ".").lower().partition("e")
    power = int(exponent or 0)
    if abs(power) > LARGEST_EXPONENT:
        raise ValueError(f"has an exponent beyond the limit of ±{LARGEST_EXPONENT}")
    return Decimal(f"{digits}e{power - 2 * (sign == '%')}"), sign

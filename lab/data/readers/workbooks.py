"""A sheet of an .xlsx workbook, as the text that its export to CSV would hold."""

import re
import warnings
from collections.abc import Iterator
from io import BytesIO
from typing import cast
from zipfile import ZipFile

import openpyxl
from openpyxl.cell import Cell
from openpyxl.cell.read_only import EmptyCell

from lab.data.readers.rows import MOST_CELLS, WORKBOOK, Row, Table, check_size

MOST_UNPACKED_BYTES = 100_000_000
DIGITS = 15  # A spreadsheet shows no more, so its 0.1 + 0.2 is 0.3.


class _Refusal(ValueError):
    """Ours, as opposed to the many kinds of error that a damaged file draws from openpyxl."""


def read_workbook(content: bytes, sheet: str | None, mark: str) -> Table:
    """The first visible sheet, or the one with this name or number. Numbers get `mark`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and charts
            rows, notes = _read(content, sheet, mark)
    except _Refusal:
        raise
    except Exception:
        raise ValueError(
            "this is a damaged .xlsx workbook, or another kind of archive such as .ods or .zip; "
            "save the table as CSV or .xlsx"
        ) from None
    width = max(len(row.cells) for row in rows)
    check_size(len(rows), width)
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)))
    return Table(rows, WORKBOOK, notes)


def _read(content: bytes, wanted: str | None, mark: str) -> tuple[list[Row], list[str]]:
    with ZipFile(BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise _Refusal(
                f"the workbook unpacks to more than the limit of {MOST_UNPACKED_BYTES // 10**6} MB"
                "; save the sheet as CSV"
            )
        # Programs that cannot calculate give a formula no value, or 0 and this request.
        stale = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
    book = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=True)
    names = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    name = _choose(wanted, names)
    rows, unsure = [], set()
    for cells in _stored_rows(book, name):
        texts: dict[int, str] = {}
        for cell in cells:
            if cell.data_type == "n" and (cell.value is None or (stale and cell.value == 0)):
                unsure.add((cell.row, cell.column))
            if text := _text(cell.value, mark):
                texts[cell.column] = text
        if texts:
            rows.append(Row(cells[0].row, [texts.get(j + 1, "") for j in range(max(texts))]))
    if unsure:
        _check_formulas(content, name, unsure)
    others = ", ".join(repr(each) for each in names if each != name)
    advice = f"; --sheet picks another: {others}" if others else ""
    if not rows:
        raise _Refusal(f"the sheet {name!r} is empty{advice}")
    return rows, [f"The sheet is {name!r}{advice}."] if others else []


def _choose(wanted: str | None, names: list[str]) -> str:
    choices = {str(number): name for number, name in enumerate(names, 1)}
    choices |= {name.casefold(): name for name in names}
    if wanted is not None and wanted.casefold() not in choices:
        raise _Refusal(f"there is no sheet {wanted!r}; the file has {', '.join(map(repr, names))}")
    return names[0] if wanted is None else choices[wanted.casefold()]


def _stored_rows(book: openpyxl.Workbook, name: str) -> Iterator[list[Cell]]:
    sheet, count = book[name], 0
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut rows off.
    for row in sheet.iter_rows():
        if (count := count + max(len(row), 1)) > MOST_CELLS:
            raise _Refusal(f"the sheet has more cells than the limit of {MOST_CELLS:,}")
        yield [cast(Cell, cell) for cell in row if not isinstance(cell, EmptyCell)]


def _check_formulas(content: bytes, name: str, unsure: set[tuple[int, int]]) -> None:
    """openpyxl gives values or formulas, so telling an empty cell takes a second reading."""
    for cells in _stored_rows(openpyxl.load_workbook(BytesIO(content), read_only=True), name):
        for cell in cells:
            if cell.data_type == "f" and (cell.row, cell.column) in unsure:
                raise _Refusal(
                    f"the formula in {cell.coordinate} was saved without its value; "
                    "open the workbook in a spreadsheet, recalculate it and save it"
                )


def _text(value: object, mark: str) -> str:
    if isinstance(value, float):
        return f"{value:.{DIGITS}g}".replace(".", mark)
    return "" if value is None else str(value).strip()

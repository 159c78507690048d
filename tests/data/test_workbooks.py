"""An .xlsx sheet reads as its export to CSV would."""

from datetime import date, time
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest

from lab.data.readers.files import read_file
from lab.data.readers.regression import read_regression

ROWS = [["x", "y"], [1, 2], [2, 5], [4, 6]]
FORMULA = [*ROWS, [7, "=A5*2"]]


def workbook(**sheets):
    book, file = openpyxl.Workbook(), BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def edited(content, old, new):
    """Write what other programs do, and openpyxl cannot."""
    file = BytesIO()
    with ZipFile(BytesIO(content)) as source, ZipFile(file, "w", ZIP_DEFLATED) as target:
        assert any(old in source.read(name) for name in source.namelist())
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


def saved_as(cell):
    return edited(workbook(data=[*ROWS, [7, 999]]), b' t="n"><v>999</v>', cell)


def read(content, sheet=None, decimal=None, **options):
    source = read_file(BytesIO(content), sheet=sheet, mark=decimal)
    model = read_regression(source, decimal=decimal, **options)
    return model.names, model.A.tolist(), model.b.tolist()


@pytest.mark.parametrize("decimal", [None, ","])
def test_cells_give_the_numbers_of_the_exported_text(decimal):
    rows = [
        [None, "Trial"],
        [],
        [None, "day", "at", "ok", "x", "y"],
        [None, date(2024, 1, 5), time(9), True, 0.1 + 0.7, 800],
        [None, date(2024, 1, 6), time(10), False, 1e-20, 1.125],
        [None, date(2024, 1, 7), time(11), True, "3", 2.375],
    ]
    expected = read(b"x,y\n0.8,800\n1e-20,1.125\n3,2.375\n")
    assert read(workbook(data=rows), decimal=decimal) == expected


def test_the_sheet_is_the_first_visible_one_or_the_one_asked_for():
    content = workbook(hidden=[[1]], first=ROWS, second=ROWS[:3])
    assert [len(read(content, name)[2]) for name in (None, "Second", "2")] == [3, 2, 2]
    with pytest.raises(ValueError, match="no sheet 'third'; the file has 'first', 'second'"):
        read(content, "third")


def test_a_formula_gives_its_saved_value():
    assert read(saved_as(b"><f>A5*2</f><v>14</v>"))[2] == [2, 5, 6, 14]
    assert read(saved_as(b' t="str"><f>""</f><v></v>'), skip_incomplete=True)[2] == [2, 5, 6]
    calculated = edited(saved_as(b"><f>A5*0</f><v>0</v>"), b' fullCalcOnLoad="1"', b"")
    assert read(calculated)[2] == [2, 5, 6, 0]


def test_a_wrongly_stated_size_cuts_off_no_rows():
    assert read(edited(workbook(data=ROWS), b'ref="A1:B4"', b'ref="A1:B3"'))[2] == [2, 5, 6]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: workbook(data=FORMULA), "formula in B5"),
        (lambda: saved_as(b"><f>A5*2</f><v>0</v>"), "formula in B5"),
        (lambda: workbook(data=[*ROWS, [7, "#DIV/0!"]]), "row 5, column 2.*#DIV/0!"),
        (lambda: workbook(data=[*ROWS, [date(2024, 1, 5), 3]]), "row 5, column 1"),
        (lambda: workbook(cover=[], data=ROWS), "'cover' is empty.*--sheet"),
        (lambda: workbook(cover=[["Report"]], data=ROWS), "two columns.*--sheet"),
        (lambda: workbook(data=ROWS)[:900], "damaged"),
        (lambda: edited(workbook(data=ROWS), b"</sheetData>", b""), "damaged"),
        (lambda: edited(workbook(data=ROWS), b"</sheetData>", b" " * 10**8), "limit of 100 MB"),
        (lambda: workbook(data=[*ROWS, {"XFD": 1}]), "limit is 500"),
        (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"old \.xls"),
    ],
)
def test_a_workbook_that_cannot_be_read_says_why(make, message):
    with pytest.raises(ValueError, match=message):
        read(make())

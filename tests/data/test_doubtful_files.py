"""A file is read rightly or the doubt is named, and an ordinary file raises no question."""

from fractions import Fraction

import numpy as np
import pytest

from lab.data.readers.regression import read_regression

SHOPS = "shop,x,y / a,1,2 / b,2,5 / c,4,6 / d,7,12"
XY = [[1, 2], [2, 5], [4, 6], [7, 12]]


def model(rows, **options):
    return read_regression(rows.replace(" / ", "\n") + "\n", intercept=False, **options)


def read(rows, **options):
    found = model(rows, **options)
    return [[*map(float, row), float(y)] for row, y in zip(found.A, found.b, strict=True)]


def beside(name, cells):
    rows = (f"{cell},{x},{y}" for cell, (x, y) in zip(cells, XY, strict=True))
    return " / ".join([f"{name},x,y", *rows])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("area;price / 800;95 / 950;120 / 1.200;150 / 1.500;190", "row 4.*'1.200'.*--decimal"),
        ("area;price / 1.200;150 / 1.500;190", "--decimal"),
        ("area;price / 800;95 / 1,200;150", "--decimal"),
        ("area\tprice / 800\t95 / 1.200\t150", "--decimal"),
        ("area price / 800 95 / 1.200 150", "--decimal"),
        ("1,5 200 / 2,5 310 / 3,5 490", "--decimal"),
        ("1 200,5 / 2 310,5 / 3 490,5", "--decimal"),
        ("country,2019,2020 / A,1,2 / B,2,5 / C,4,6", "--header 1"),
        ("GDP / ,1990,2000,2010 / A,1,2,4 / B,2,5,1", "--header 2"),
        ("2019,2020 / 1,2 / 2,5", "--header 1"),
        ("0,1,2 / 0.5,1.5,2.2 / 0.7,1.1,2.9 / 0.1,1.8,2.0", "--header 1"),
        ("x,2019,2020 / 1,1,2 / 2,2,5", "--header 1"),
        ("speed dist / 1 5 4 / 2 8 13 / 3 9 11", "--header 1"),
        ("x,y / <0.1,<0.5 / 2,3 / 4,5", "row 2, column 1.*'<0.1'"),
        ("x,y / <0.1,low / 2,3 / 4,5", "row 2, column 1.*'<0.1'"),
        ("x,y / (0.1),(0.5) / 2,3 / 4,5", "row 2, column 1"),
        ("x,y / n.d.,n.d. / 2,3 / 4,5", "row 2, column 1"),
        ("<0.1,<0.5 / 2,3 / 4,5", "row 1, column 1"),
        ('name,x,y / "a,1,2 / b,2,3 / "c",4,4 / d,5,5 / e,6,9', "row 2: a quotation mark"),
        ('name,x,y / a,1,2 / ",2,3 / ",4,4 / d,5,5', "row 3: a quotation mark"),
        ('x,y,note / 1,2,a / 2,3,b / 3,5,"c / 4,4,d', "row 4: a quotation mark"),
        ('x,y,"note / 1,2,"a" / 2,3,b / 3,5,c', "row 1: a quotation mark"),
        (SHOPS + " / Total,14,25 / Std dev,2.65,4.19", "row 6.*summary.*--footer 2"),
        (SHOPS + " / Total sales,14,25", "row 6.*summary"),
        (SHOPS + " / Total sales,,25", "row 6.*summary"),
        (SHOPS + " / Gesamt,14,25", "row 6.*sums or means"),
        (SHOPS + " / Mittel,3.5,6.25", "row 6.*sums or means"),
        (SHOPS + " / Std dev,2.65,4.19", "row 6.*summary"),
        ("x,y / 1.1,2.2 / 2.4,5.1 / 4.2,6.3 / 7.7,13.6", "row 5.*sums or means"),
        (SHOPS.replace("y", "y / World,14,25"), "row 2.*rows below"),
        (SHOPS + " / Subtotal,14,25" + " / e,3,4" * 20, "row 6.*summary"),
        (
            "%%MatrixMarket matrix coordinate real general / 2 2 2 / 1 1 3.5 / 2 2 1",
            "Matrix Market",
        ),
        ("x,y / 1,5% / 2,6 / 3,7%", "row 3.*same unit"),
        ("x,y / 1,$5 / 2,€6", "row 3.*same unit"),
        (beside("mass", ["1 kg", "2 kg", "5 kg", "6 kg"]), "'1 kg' is not a number"),
        ("x,y / 1,2 / 2, / 3,5", "row 3, column 2.*--skip-incomplete"),
    ],
)
def test_the_doubt_is_named(rows, message):
    with pytest.raises(ValueError, match=message):
        model(rows)


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ("area;price / 800;95 / 1.200;150", {"decimal": ","}, [[800, 95], [1200, 150]]),
        ("area;price / 800;95 / 1.200;150", {"decimal": "."}, [[800, 95], [1.2, 150]]),
        ("1,5 200 / 2,5 310", {"decimal": ","}, [[1.5, 200], [2.5, 310]]),
        ("1,5 200 / 2,5 310", {"decimal": "."}, [[1, 5200], [2, 5310]]),
        ("x y / 1,5 200 / 2,5 310", {}, [[1.5, 200], [2.5, 310]]),
        ("x,y / 1,5 200 / 2,5 310", {}, [[1, 5200], [2, 5310]]),
        ("country,2019,2020 / A,1,2 / B,2,5", {"header": 1}, XY[:2]),
        ("My data / 1 4 2 / 2 4 10", {}, [[1, 4, 2], [2, 4, 10]]),
        ("GDP / 2019,2020 / 1,2", {"header": 0}, [[2019, 2020], [1, 2]]),
        ("speed dist / 1 5 4 / 2 8 13", {"header": 1}, [[5, 4], [8, 13]]),
        (SHOPS + " / Total,14,25 / Std dev,2.65,4.19", {"footer": 2}, XY),
        (SHOPS + " / Total,14,25", {"footer": 0}, [*XY, [14, 25]]),
        (beside("id", "1234"), {"features": ["id"]}, [[1, 2], [2, 5], [3, 6], [4, 12]]),
    ],
)
def test_an_option_or_the_header_settles_it(rows, options, expected):
    assert read(rows, **options) == expected


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("rownames", "1234", "row numbers"),
        ("rownames", "2579", "row numbers"),
        ("Unnamed: 0", "0123", "row numbers"),
        ("ID", "1234", "row numbers"),
        ("period", ["1974Q1", "1974Q2", "1974Q3", "1974Q4"], "dates"),
        *(
            ("when", [form.format(day) for day in range(1, 5)], "dates")
            for form in [
                "2024-01-0{}", "0{}.02.2024", "1/{}/24", "2024-0{}", "{} May 2024", "{}-Jan",
                "2024-01-01T0{}:00:00Z", "12:0{}",
            ]
        ),
        ("firm", ["3M", "Ford", "Intel", "Sony"], "text"),
        ("notes", [""] * 4, "nothing"),
    ],
)  # fmt: skip
def test_a_column_that_is_no_variable_is_left_out_with_a_note(name, cells, kind):
    assert read(beside(name, cells)) == XY
    assert f"{name!r} holds {kind}" in model(beside(name, cells)).notes[0]


def test_the_row_names_of_r_do_not_change_the_slope():
    found = model("rownames,speed,dist / 1,5,4 / 2,8,13 / 3,9,11 / 4,14,30 / 5,20,52")
    slope, _ = np.polyfit(found.A[:, 0].astype(float), found.b.astype(float), 1)
    assert found.names == ["speed"]
    assert round(slope, 3) == 3.249


@pytest.mark.parametrize(
    "rows",
    [
        "x\ty / 1\t\t2 / 2\t\t5 / 4 \t \t6 / 7\t\t12",
        "x\t\ty / 1\t2 / 2  \t\t5 / 4   6 / 7\t12",
        "time in s\t\tpath in m / 1\t\t\t2 / 2\t\t\t5 / 4\t\t\t6 / 7\t\t\t12",
        "\t1\t2 / 2\t\t5 / 4\t6 /   7 \t12",
        "town        x   y / New York    1   2 / Rome        2   5 / Oslo  4   6 / Bern  7  12",
        "x,y / $1,200% / $2.00,500% / 4,600 % / $7,1200%",
        "| x | y | / |---|---| / | 1 | 2 | / | 2 | 5 | / | 4 | 6 | / | 7 | 12 |",
        "``` / " + SHOPS + " / ```",
        SHOPS.replace("b,", '"b, or / so",'),
        SHOPS.replace("b,", '"Big" Joe,'),
    ],
)
def test_other_layouts_give_the_same_numbers(rows):
    assert read(rows) == XY


@pytest.mark.parametrize(
    "rows",
    [
        "1,2 / 2,4 / 3,6",
        "1,3 / 2,4 / 3,7",
        "10,25 / 20,50 / 30,75 / 60,150",
        "-1,2 / 1,6 / -1,3 / 1,5 / 0,4",
        "1,1,2 / 2,3,5 / 3,4,4 / 4,9,1",
        "0,1 / 0.5,1.65 / 0.7,2.01 / 1.5,4.48",
        "2015,2020 / 2016,2300 / 2017,1800",
        "1.125,2.375 / 2.250,3.125 / 3,4.500",
        "1, 200 / 2, 310",
    ],
)
@pytest.mark.parametrize("header", [False, True])
def test_an_ordinary_file_is_read_whole_without_a_question(rows, header):
    expected = [list(map(float, row.split(","))) for row in rows.split(" / ")]
    assert read((",".join("txy"[: len(expected[0])]) + " / ") * header + rows) == expected


@pytest.mark.parametrize("labels", ["a,b,Total Recall,d", "poor,average,good,average"])
def test_a_label_alone_does_not_make_a_summary(labels):
    assert read(beside("name", labels.split(","))) == XY


def test_a_count_that_is_the_only_feature_is_used():
    assert read("No,y / 1,2 / 2,5") == XY[:2]


def test_an_empty_cell_between_tabs_stays_in_its_column():
    rows = "a\tb\ty / 1\t\t3 / 4\t5\t6 / 7\t8\t2 / \t1\t1"
    assert read(rows, skip_incomplete=True) == [[4, 5, 6], [7, 8, 2]]


def test_skipping_takes_only_rows_with_a_gap_in_a_used_column():
    found = model("x,note,y / NA,,1 / 1,,2 / 3,ok, / 0.1,,5", skip_incomplete=True)
    assert found.A.tolist() == [[1], [Fraction(1, 10)]]
    assert "Left out 2 incomplete rows of 4: 2, 4." in found.notes


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("x,y / 1,2 / 2,<5 / 3,4", "not a number"),
        ("x,y / 1,2 / 2,inf / 3,4", "not a number"),
        (SHOPS + " / e,,5 / All,14,30", "summary"),
        ("a,b,y / 1,,2 / ,2,3 / 3,,5 / ,4,4", "every row"),
    ],
)
def test_skipping_hides_no_other_fault(rows, message):
    with pytest.raises(ValueError, match=message):
        model(rows, skip_incomplete=True)


@pytest.mark.parametrize(
    ("line", "times", "message"),
    [
        ("1,2" + ",a" * 98 + "\n", 400_000, "limit of 10,000,000"),
        ("1,", 30_000_000, "line is longer"),
        ("1,2" + ",a" * 600 + "\n", 3, "limit is 500"),
    ],
    ids=["cells", "line", "columns"],
)
def test_text_counts_towards_the_limits(line, times, message):
    with pytest.raises(ValueError, match=message):
        read_regression(line * times)

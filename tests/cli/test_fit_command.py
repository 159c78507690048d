"""What `lab fit` shows, and what it leaves alone."""

import json
from pathlib import Path

import pandas as pd
import pytest

LINE = "x,y\n1,3\n2,5\n4,9\n"
QUICK = "--format", "float32", "--method", "mgs"


def coefficients(output):
    return {
        each["name"]: float(each["value"]) for each in json.loads(output.stdout)["coefficients"]
    }


@pytest.mark.parametrize("name", ["fit.csv", "fit.md"])
def test_the_results_never_replace_the_input(name, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text(LINE)
    Path("link.csv").hardlink_to(name)
    for path in name, tmp_path / name, "link.csv":
        assert "replace the input" in command("fit", path, "--out", ".", *QUICK, status=1).output
    assert Path(name).read_text() == LINE


def test_earlier_results_are_replaced(command, tmp_path):
    (tmp_path / "data.csv").write_text(LINE)
    (tmp_path / "fit.csv").write_text("old")
    command("fit", tmp_path / "data.csv", "--out", tmp_path, *QUICK)
    assert "float32" in (tmp_path / "fit.csv").read_text()


def test_the_rows_as_read_are_shown_beside_pure_json(command):
    text = 'x,y\n0.5,2\n3,\n"1,000",2001\n'
    assert "--skip-incomplete" in command("fit", "-", input=text, status=1).output
    output = command("fit", "-", "--json", "--skip-incomplete", *QUICK, input=text)
    assert coefficients(output) == {"intercept": 1, "x": 2}
    assert output.stderr.splitlines()[:3] == [
        "Left out 1 incomplete row of 3: 3.",
        "First row as read (row 2): x = 0.5, y = 2",
        "Last row as read (row 4): x = 1000, y = 2001",
    ]


def test_there_is_an_intercept_unless_it_is_declined(command):
    words = "fit", "-", "--json", *QUICK
    assert coefficients(command(*words, input=LINE)) == {"intercept": 1, "x": 2}
    assert list(coefficients(command(*words, "--no-intercept", input=LINE))) == ["x"]


def test_a_workbook_gives_the_output_of_its_text(command, tmp_path):
    path = tmp_path / "data.xlsx"
    pd.DataFrame({"x": [1, 2, 4], "y": [3, 5, 9]}).to_excel(path, sheet_name="March")
    expected = command("fit", "-", *QUICK, input=LINE).stdout
    assert command("fit", path, "--sheet", "March", *QUICK).stdout == expected
    assert "--sheet is for" in command("fit", "-", "--sheet", "1", input=LINE, status=1).output

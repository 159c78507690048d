"""`lab fit` reads files as people save them, or says what is wrong."""

import json
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.data.readers.regression import read_regression
from lab.report import escaping

CLEAN = "a,b,y\n1.5,-2,3\n2.25,1000.5,5\n4,0.125,4.5\n5,7,-1\n"
QUICK = "--format", "float32", "--method", "mgs"


def numbers(text, **options):
    model = read_regression(text, **options)
    return model.A.tolist(), model.b.tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace(",", ";").replace(".", ",").replace("a;b;y", "вага;зріст;ціна"),
        CLEAN.replace(",", " ").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1000", "1\u00a0000"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1000", "1.000"),
        CLEAN.replace("1000.5", '"1,000.5"').replace("-", "−"),
        CLEAN.replace("0.125", "1.25E-01"),
        CLEAN.partition("\n")[2],
        "Results of 2024\n\n" + CLEAN,
        "Results, March,\nRun,5\n" + CLEAN,
        CLEAN.replace("y\n", "y\n-,m/s,$\n"),
        CLEAN.replace("y\n", "y,remark\n").replace(",3\n", ",3,checked\n"),
        '"a" "b" "y"\n'
        + "".join(
            f'"{i}" {row}\n' for i, row in enumerate(CLEAN.replace(",", " ").splitlines()[1:], 1)
        ),
        "My data\n" + CLEAN.partition("\n")[2],
        "# " + CLEAN.replace(",", " ") + "# the end\n",
        CLEAN.replace("y\n", "y\n(m),(s),(kg)\n"),
        '"a","b\nin full","y"\n' + CLEAN.partition("\n")[2],
        "".join(
            f"{name},{line}\n" for name, line in zip(["", *"0123"], CLEAN.splitlines(), strict=True)
        ),
        "".join(
            f"{name},{line}\n"
            for name, line in zip(["town", *"PQRS"], CLEAN.splitlines(), strict=True)
        ),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(text):
    assert numbers(text) == numbers(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("2.25", ""), r"row 3, column 1 \('a'\): the cell is empty"),
        (CLEAN.replace("2.25", "n/a"), "row 3, column 1"),
        (CLEAN.replace("1.5,-2,3", "NA,NA,NA"), "row 2, column 1"),
        (CLEAN.replace("1.5", "1.5x"), "row 2, column 1"),
        (CLEAN.replace("1.5", "x").partition("\n")[2], "row 1, column 1"),
        (CLEAN.replace("4.5", "inf"), "row 4, column 3"),
        (CLEAN.replace(",4.5", ""), "row 4, column 3"),
        (CLEAN.replace("4.5", "4,5"), "row 4 has 4 cells"),
        ("x,y\n1,5,2,5\n2,5,3,5\n3,5,4,1\n", "row 2 has 4 cells"),
        (CLEAN.replace(",", ";").replace("4.5", "4,5"), "decimal comma, but"),
        ("x\ty\n1,234\t1\n2,500\t2\n", "ambiguous"),
        ("n,x,y\np,1,2\nq,2,5\nTotal,3,7\n", "summary"),
        (CLEAN.replace("4.5", "1e999999999"), "limit"),
        (CLEAN.replace("4.5", "1" * 200), "limit"),
        ("1," * 600 + "1\n", "limit"),
        ("", "empty"),
        ("x,y\n", "two columns"),
    ],
)
def test_a_damaged_or_ambiguous_file_is_refused_with_its_cause(text, message):
    with pytest.raises(ValueError, match=message):
        read_regression(text)


def test_options_settle_what_is_ambiguous():
    text = "x\ty\n1,234\t1\n2,500\t2\n"
    assert numbers(text, decimal=",")[0][0] == [1, Fraction(1234, 1000)]
    assert numbers(text, decimal=".")[0][0] == [1, 1234]
    assert read_regression("2020,2021\n1,2\n3,5\n", header=1).target == "2021"


def test_the_model_follows_the_options_and_unused_columns_may_hold_anything():
    text = "x,note,y\n1,,2\n3,12 kg,4\n"
    assert numbers(text, target="x", features=["Y"], degree=2, intercept=False) == (
        [[2, 4], [4, 16]],
        [1, 3],
    )
    assert numbers(text, features=["1"], centre=True, degree=2)[0] == [[1, -1, 1], [1, 1, 1]]
    assert numbers("x,y\n1,0\n5,1\n", standardise=True)[0] == [[1, -1], [1, 1]]
    with pytest.raises(ValueError, match="degree must be"):
        read_regression(CLEAN, degree=51)


CELLS = st.decimals(-(10**6), 10**6, places=4)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.integers(2, 4).flatmap(
        lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n), min_size=1, max_size=6)
    ),
    st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from(["", "Table 1: results so far for you\n"]),
    st.booleans(),
)
def test_any_dialect_gives_back_the_exact_numbers(rows, dialect, newline, title, header):
    delimiter, mark = dialect
    lines = [[f"{value:f}".replace(".", mark) for value in row] for row in rows]
    lines = [list("абвг"[: len(rows[0])])] * header + lines
    A, b = numbers(title + newline.join(delimiter.join(line) for line in lines), intercept=False)
    assert [[*row, last] for row, last in zip(A, b, strict=True)] == [
        list(map(Fraction, row)) for row in rows
    ]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.text('0123456789.,;e-# \t\n\r"xy', max_size=40))
def test_any_text_is_read_or_refused_and_never_crashes(text):
    try:
        model = read_regression(text)
    except ValueError:
        return
    assert model.A.shape == (len(model.b), len(model.names))


def test_json_has_the_coefficients_of_the_decimal_text(command):
    output = command(
        "fit", "-", "--json", *QUICK, input="\ufeffx,y\n0.1,0.3\n0.2,0.5\n0.3,0.7\n".encode()
    )
    content = json.loads(output.stdout)
    assert [(each["name"], Decimal(each["value"])) for each in content["coefficients"]] == [
        ("intercept", Decimal("0.1")),
        ("x", 2),
    ]
    assert all(len(each["value"]) > 20 for each in content["coefficients"])
    assert list(content["results"][0]) == ["format", "method", "digits", "data_digits", "status"]


def test_another_encoding_is_refused_until_it_is_named(command):
    content = "вага;ціна\n1;2\n2;5\n".encode("cp1251")
    assert "--encoding cp1251" in command("fit", "-", input=content, status=1).output
    assert "вага" in command("fit", "-", "--encoding", "cp1251", *QUICK, input=content).stdout


def test_fewer_rows_than_coefficients_is_a_result(command):
    assert "minimum norm" in command("fit", "-", input="a,b,y\n1,2,3\n").stdout


def test_a_header_stays_text_in_every_output(command, tmp_path):
    text = "=1+1,<b>,a_$%&|*,$\\frac$\n1,2,3,4\n2,1,5,3\n4,4,1,9\n3,7,7,1\n5,1,2,2\n"
    assert "a_$%&|*" in command("fit", "-", "--out", tmp_path, *QUICK, input=text).stdout
    markdown, latex = (
        (tmp_path / f"fit.{kind}").read_text(encoding="utf-8") for kind in ("md", "tex")
    )
    assert r"\<b>" in markdown
    assert r"a\_\$%&\|" in markdown
    assert r"a\_\$\%\&" in latex
    assert r"\frac" not in latex
    assert [escaping.csv(cell) for cell in ("=1+1", "-0.5", "@x")] == ["'=1+1", "-0.5", "'@x"]


def test_what_storing_cost_is_measured_even_where_a_method_cannot_run(command):
    output = command("fit", "-", "--json", "--format", "float32", input="a,b,y\n0.1,0.2,0.3\n")
    results = json.loads(output.stdout)["results"]
    assert results[0]["status"] == "breakdown"
    assert results[0]["data_digits"] == results[-1]["data_digits"] > 6

"""Tables and plots keep every row, and LaTeX takes any text."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest
from matplotlib.figure import Figure

import lab
from lab.report import Table, escaping, plots, tables


@pytest.fixture(params=[None, float("nan")])
def rows(request):
    def trial(rng, rcond, method):
        return {"digits": 3.0 if rcond == 0.1 else 7.0}

    return lab.sweep(trial, {"rcond": [request.param, 0.1], "method": ["svd"]})


def test_a_missing_grid_value_has_its_own_row_and_column(rows):
    table = lab.report.digits_table(rows, "rcond", "method").frame
    assert table.values.tolist() == [["None", "7.0"], [0.1, "3.0"]]
    table = lab.report.digits_table(rows, "method", "rcond").frame
    assert table.to_dict("records") == [{"method": "svd", "None": "7.0", 0.1: "3.0"}]
    assert len(tables.by_decade(rows, "rcond")) == 2


def test_a_missing_grid_value_is_plotted(rows):
    def lines(data, x, by):
        ax = Figure().add_subplot()
        lab.report.curves(ax, data, x, by=by)
        return {line.get_label(): list(line.get_ydata()) for line in ax.lines}

    assert lines(rows, "method", "rcond") == {"None": [7], "0.1": [3]}
    assert lines(rows, "rcond", "method") == {"svd, rcond = None": [7, 7], "svd": [3]}
    assert lines(rows.assign(rcond=[None, "auto"]), "rcond", "method") == {"svd": [7, 3]}
    ax = Figure().add_subplot()
    assert plots.heat_map(ax, rows, "rcond", "method", 8, len).get_array().tolist() == [[7], [3]]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["None", "0.1"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ΔT", r"$\Delta$T"),
        ("\N{OHM SIGN}", r"$\Omega$"),
        ("größe", r"gr\"{o}ße"),
        ("x\u0304", r"\={x}"),
        ("ґрунт", "grunt"),
    ],
)
def test_latex_keeps_names_readable(text, expected):
    assert escaping.latex(text) == expected


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_any_text_compiles_without_a_package(tmp_path):
    names = ["ΔT", "Ω", "ціна", "Київ", "детство", "價格", "سعر", "ąþ«ς»", "😀", "ά", "ᵦ", "€/m²"]
    table = Table(" ".join(names), pd.DataFrame({name: [name] for name in names[:4]}))
    codes = [*range(0x3000), *range(0x3000, sys.maxunicode, 53)]
    signs = [chr(code) for code in codes if chr(code).isprintable()]
    body = "\n\n".join(escaping.latex(f"{sign} {sign}\u0302") for sign in signs)
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}\listoftables {table.latex()}{body}"
        r"\end{document}",
        encoding="utf-8",
    )
    for _ in range(2):  # The second run reads the caption back into the list of tables.
        words = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, done.stdout[-500:]
    assert b"Missing character" not in (tmp_path / "all.log").read_bytes()

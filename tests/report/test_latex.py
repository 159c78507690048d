"""LaTeX tables keep every cell and fit an A4 article, by pdflatex's own measure."""

import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from lab.report import Table
from lab.report.summary import Summary

RESULTS = Path(__file__).parents[2] / "results"
NUMBERED = pd.DataFrame({f"c{j}": [f"{i}.{j}" for i in range(90)] for j in range(40)})
HARD = [
    NUMBERED,
    pd.DataFrame({"W" * 100: ["9" * 120, "many words " * 30], "價格" * 20: ["Ж" * 50, ""]}),
    pd.DataFrame({"": [""]}),
    pd.DataFrame({"no rows": []}),
    pd.DataFrame(),
]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("size", [10, 11, 12])
def test_every_table_fits_the_page(size, tmp_path):
    tables = [Table(r"With $\kappa^2 u$ for \$5.", frame, math=True) for frame in HARD]
    for path in RESULTS.glob("*.summary.json"):
        for saved in Summary.read(path).tables:
            tables.append(Table(saved.caption, pd.DataFrame(saved.rows, columns=saved.columns)))
    body = "\\clearpage\n".join(table.latex() for table in tables)
    (tmp_path / "all.tex").write_text(
        rf"\documentclass[a4paper,{size}pt]{{article}}\begin{{document}}{body}\end{{document}}",
        encoding="utf-8",
    )
    words = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-500:]
    assert re.findall(rb"Overfull.*\n.*|Float too large.*", done.stdout) == []


def test_a_table_in_blocks_has_each_cell_once_beside_its_first_column():
    text = Table("", NUMBERED).latex()
    rows = [line[:-3].split(" & ") for line in text.splitlines() if line[0].isdigit()]
    assert text.count(r"\begin{tabular}") > 3
    assert all(first == cell.split(".")[0] + ".0" for first, *rest in rows for cell in rest)
    assert sorted(cell for row in rows for cell in row[1:]) == sorted(NUMBERED.values[:, 1:].flat)


def test_only_a_caption_that_asks_for_it_holds_mathematics():
    caption, frame = r"$x_0$ & \$1", pd.DataFrame({"$n$": [1]})
    assert r"\caption{$x_0$ \& \$1}" in Table(caption, frame, math=True).latex()
    assert r"\$n\$" in Table(caption, frame, math=True).latex()
    assert r"\caption{\$x\_0\$ " in Table(caption, frame).latex()
    with pytest.raises(ValueError, match="on each side"):
        Table("It costs $5.", frame, math=True).latex()

"""A user's own script is found by `lab list`, `lab run`, the page and make."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from lab.experiments import catalogue

ROOT = Path(__file__).parents[2]
# The example in the manual of version 0.1.0.
RELEASED = '''"""How many digits does each column of a Hilbert matrix cost?

Prediction: about one and a half.
"""

import lab
from lab.experiments._command import experiment, formats_option, measure
from lab.report import Result, curves, digits_table, panels

SECTION = "Textbooks"


def trial(rng, format, n):
    return lab.lstsq(lab.data.hilbert(n), rng.random(n), "householder", format).columns()


@experiment
@formats_option("float32", "float64")
def run(formats):
    data = measure(trial, format=formats, n=range(2, 12))
    figure, (ax,) = panels(1)
    curves(ax, data, "n", by="format")
    table = digits_table(data, "n", "format", "The two columns fall at the same rate.")
    return Result(data, "Each column costs about a digit and a half.", [table], figure)


if __name__ == "__main__":
    run()
'''
WITH_DATA = '''"""What is in the {kind}?"""
from pathlib import Path

import click
import pandas as pd
from matplotlib.figure import Figure

from lab.experiments import experiment
from lab.report import Result

@experiment
@click.option("--data", type=click.Path(exists=True, {other}_okay=False, path_type=Path))
def run(data):
    return Result(pd.DataFrame(dict(name=[data.name])), "", [], Figure())
'''


@pytest.fixture
def add(tmp_path, monkeypatch):
    """Put a script into a folder of experiments that starts empty."""
    root = tmp_path / "experiments"
    for module in "_catalogue", "_command":
        monkeypatch.setattr(f"lab.experiments.{module}.ROOT", root)
    monkeypatch.chdir(tmp_path)

    def write(name, script=RELEASED):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(script, encoding="utf-8")
        catalogue.cache_clear()

    yield write
    catalogue.cache_clear()


def contents():
    """The chapters and names at the top of the page."""
    page = Path("results/index.html").read_text(encoding="utf-8")
    return re.findall(r'(?:<h3>|<li><a href="#)([^<"]+)', page)


@pytest.mark.parametrize("name", ["hilbert", "regression", "measure"])
def test_the_released_example_works_unchanged_under_any_name(name, add, command):
    add(f"{name}.py")
    assert command("list").stdout.startswith(f"{name}  How many digits does each column")
    command("run", name)
    command("report")
    assert contents() == ["Textbooks", name]
    digits = pd.read_csv(f"results/{name}.csv").query("format == 'float64'")["digits"]
    assert 1 < -digits.diff().mean() < 2


def test_the_top_folder_is_the_chapter_and_sections_sort_as_numbers(add, command):
    add("least_squares/deep/a.py", 'SECTION = "6.10"')
    add("least_squares/b.py", 'SECTION = "Other words 6.2"')
    add("least_squares/c.py", "")
    add("least_squares/_shared.py", "")
    add(".ipynb_checkpoints/d.py", "")
    add("d.py", 'SECTION = "Least squares 6.5"')
    add("e.py", "")
    command("report")
    assert contents() == ["Least squares", "b", "d", "a", "c", "Your own", "e"]


@pytest.mark.parametrize(
    ("name", "script", "message"),
    [
        ("textbooks/mine.py", "", "share a name"),
        ("other.py", "def (", "cannot read"),
        ("other.py", "SECTION = str(1)", "cannot read"),
        ("other.py", "def run(): ...", "no function `run` under @experiment"),
    ],
)
def test_a_faulty_script_is_named_in_one_line(name, script, message, add, command):
    add("mine.py")
    add(name, script)
    (line,) = command("run", "--all", status=1).output.splitlines()
    assert message in line
    assert str(Path(name)) in line


def test_run_all_writes_the_page_and_gives_each_path_to_those_that_read_it(add, command):
    add("textbooks/hilbert.py")
    add("table.py", WITH_DATA.format(kind="file", other="dir"))
    add("shelf.py", WITH_DATA.format(kind="folder", other="file"))
    Path("a.csv").touch()
    command("run", "--all", "--format", "dec4")
    assert [path.name for path in Path("results").glob("*.csv")] == ["hilbert.csv"]
    assert set(pd.read_csv("results/hilbert.csv")["format"]) == {"dec4"}
    assert contents() == ["Textbooks", "hilbert", "Your own", "shelf", "table"]
    command("run", "--data=a.csv", "--all", "--data", "results", "--out", "more")
    assert pd.read_csv("more/table.csv")["name"].item() == "a.csv"
    assert pd.read_csv("more/shelf.csv")["name"].item() == "results"
    assert "Not run yet" not in Path("more/index.html").read_text(encoding="utf-8")


def test_run_all_goes_on_without_scikit_learn_and_says_so(add, command, monkeypatch):
    add("a.py", RELEASED.replace("    data = ", "    import sklearn\n    data = "))
    add("b.py")
    monkeypatch.setitem(sys.modules, "sklearn", None)
    assert "a: this needs scikit-learn" in command("run", "--all", status=1).stderr
    assert "<code>lab run b --out" in Path("results/index.html").read_text(encoding="utf-8")
    assert [path.name for path in Path("results").glob("*.csv")] == ["b.csv"]


@pytest.mark.skipif(not shutil.which("make"), reason="there is no make")
def test_make_follows_the_catalogue_before_anything_is_installed(add, tmp_path):
    add("mine.py", RELEASED + "PORTABLE = False\n")
    add("chapter/deep/nested.py")
    add("homes.py", "@housing_option\ndef run(data): ...")
    add("table.py", WITH_DATA.format(kind="file", other="dir"))
    Path("lab").mkdir()
    for name in "Makefile", "setup.cfg", "experiments/_catalogue.py":
        shutil.copy(ROOT / name, name)

    def plan(target):
        words = ["make", "--dry-run", f"PYTHON={sys.executable}", target]
        return subprocess.run(words, capture_output=True, check=True).stdout.decode()

    assert re.findall(r"lab run (.+) --out", plan("all")) == ["nested mine"]
    assert "lab run homes --out" in plan("housing")
    assert "lab run table --out" in plan("table")
    assert "for name in nested;" in plan("check-results")

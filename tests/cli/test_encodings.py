"""Neither the encoding of a pipe nor that of the locale changes what a command does."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from lab.cli import main

# A pipe as on Windows, and an ASCII locale. Python reports each use of the locale's encoding.
NARROW = {
    "PYTHONIOENCODING": "cp1252",
    "LC_ALL": "C",
    "PYTHONUTF8": "0",
    "PYTHONCOERCECLOCALE": "0",
    "PYTHONWARNDEFAULTENCODING": "1",
    "PYTHONWARNINGS": "always::EncodingWarning",
}
ROOT = Path(__file__).parents[2]
OURS = str(ROOT / "lab"), str(ROOT / "experiments")


@pytest.fixture
def piped(tmp_path):
    (tmp_path / "prices.csv").write_text("площадь,δ₀\n1,2\n2,3.5\n3,4\n", encoding="utf-8")
    (tmp_path / "f.py").write_text("def f(δ):\n    return (1 + δ) - 1  # цена\n", encoding="utf-8")

    def run(*words, status=0, program=("-c", "from lab.cli import main; main()")):
        done = subprocess.run(
            [sys.executable, *program, *words],
            cwd=tmp_path,
            env=os.environ | NARROW,
            capture_output=True,
        )
        errors = done.stderr.decode()
        assert done.returncode == status, errors
        assert not [line for line in errors.splitlines() if line.startswith(OURS)]
        return errors if status else done.stdout.decode()

    return run


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("list", "differ by only δ?"),
        ("run x0 --help", "X₀"),
        ("formats", "65504"),
        ("fit prices.csv --format float32 --method mgs --out out", "площадь"),
        ("explain f.py:f 0.00123", "(1 + δ) - 1"),
        *((f"{name} --help", "Usage:") for name in ["", *main.commands]),
    ],
)
def test_a_command_prints_every_character(words, expected, piped):
    assert expected in piped(*words.split())


def test_an_error_keeps_its_characters(piped):
    assert "площадь" in piped("fit", "prices.csv", "--target", "rent", status=1)


def test_json_stays_valid(piped):
    printed = json.loads(piped("fit", "prices.csv", "--json", "--format=float32", "--method=mgs"))
    assert printed["coefficients"][1]["name"] == "площадь"


def test_a_script_run_on_its_own_prints_every_character(piped):
    assert "X₀" in piped("--help", program=[ROOT / "experiments/least_squares/x0.py"])


def test_results_and_the_page_are_utf8(piped, tmp_path):
    piped("run", "x0", "--points=3", "--format=float32", "--method=mgs")
    piped("report")
    for name in "x0.md", "x0.summary.json", "index.html":
        assert "each decade of X₀" in (tmp_path / "results" / name).read_text(encoding="utf-8")

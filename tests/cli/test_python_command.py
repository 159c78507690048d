"""`lab python` runs a script as Python would, but in a format."""

import sys
from pathlib import Path
from textwrap import dedent

import matplotlib.pyplot as plt
import numpy as np
import pytest


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, *words, **options):
        Path("script.py").write_text(dedent(text))
        return command("python", "script.py", *words, **options)

    return run


def test_each_format_has_a_heading_and_makes_the_scripts_modules_afresh(run):
    Path("parts").mkdir()
    Path("parts/__init__.py").write_text("from .inner import THIRD")
    Path("parts/inner.py").write_text("THIRD = 1 / 3")
    Path("beside.py").write_text("LOST = (1 + 1e-5) - 1")
    script = """
        import os, beside, parts
        if __name__ == "__main__":
            print(parts.THIRD, f"{beside.LOST:.5f}")
            os.chdir("parts")
    """
    before = sys.argv[:], sys.path[:], Path.cwd()
    shown = run(script, "--format", "dec2,dec6").stdout
    assert shown == "== dec2 ==\n0.33 0.00000\n\n== dec6 ==\n0.333333 0.00001\n"
    assert (sys.argv, sys.path, Path.cwd()) == before
    assert "parts" not in sys.modules


def test_arguments_and_input_reach_the_script_and_are_read_from_their_text(run):
    script = """
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--step", type=float)
        parser.add_argument("-n", type=int)
        parser.add_argument("--format")
        given = parser.parse_args()
        print(given.step, given.n, given.format, float(input()))
    """
    words = "--step", "0.1", "--format", "dec30", "-n", "3", "--", "--format", "own"
    assert run(script, *words, input="0.3\n").stdout == "0.1 3 own 0.3\n"
    assert "invalid float value: 'x'" in run(script, "--step", "x", status=2).stderr


def test_dataclasses_compute_in_the_format(run):
    script = """
        from __future__ import annotations
        from dataclasses import dataclass

        @dataclass(slots=True)
        class Share:
            parts: int
            size: float = 0.123456

            def __post_init__(self):
                self.size += 1 / self.parts

        print(Share(3))
    """
    assert run(script).stdout == "Share(parts=3, size=0.4568)\n"


def test_a_plot_is_given_the_formats_numbers(run):
    script = """
        import matplotlib.pyplot as plt
        import numpy as np

        with plt.rc_context():
            plt.rcParams["lines.linewidth"] = 1.5
            plt.rcParams.update({"font.size": 10.5})
            figure, axes = plt.subplots(1, 2, figsize=(4.0, 2.0))
            (line,) = axes[0].plot(np.arange(3) / 3, alpha=0.5)
            errors = {0.1: 0.5, 0.2: 0.25}
            axes[1].bar(errors.keys(), errors.values())
            plt.savefig("plot.png", dpi=50)
        print(*line.get_ydata())
    """
    assert run(script, "--format", "dec2").stdout == "0.0 0.33 0.67\n"
    assert plt.imread("plot.png").shape[:2] == (100, 200)
    assert not plt.get_fignums()


def test_a_table_is_loaded_and_picked_from(run):
    Path("data.csv").write_text("x,y\n1,0.1\n2,0.25\n3,0.7\n")
    script = """
        import pandas as pd
        table = pd.read_csv("data.csv")
        print(table[table.y > 0.2].astype(float).to_numpy().sum(axis=0)[0] / 3)
        table.y.mean()
    """
    result = run(script, status=1)
    assert result.stdout == "1.667\n"
    assert "script.py, line 5: `table.y.mean()` would compute outside" in result.stderr


@pytest.mark.parametrize(
    ("ending", "status", "message"), [("", 0, ""), ("3", 3, ""), ("'no data'", 1, "no data\n")]
)
def test_an_exit_keeps_its_status_and_the_note_of_another_arithmetic(run, ending, status, message):
    result = run(f"import sys, numpy as np\nnp.float32(1)\nsys.exit({ending})", status=status)
    assert result.stderr == f"Note: this run left dec4 on purpose, at script.py, line 2.\n{message}"


def test_an_exception_shows_only_the_scripts_lines_and_the_next_format_runs(run):
    script = "def f(x):\n    return 1 / ((1 + x) - 1)\nprint(f(0.001))"
    result = run(script, "--format", "dec2,dec4", status=1)
    assert result.stdout.startswith("== dec2 ==\n\n== dec4 ==\n1")
    files = [line.strip() for line in result.stderr.splitlines() if "File" in line]
    assert files == ['File "script.py", line 3, in <module>', 'File "script.py", line 2, in f']
    assert result.stderr.endswith("ZeroDivisionError: float division by zero\n")


def test_a_syntax_error_is_pythons_own(run):
    shown = run("x = (1", status=1).stderr
    assert shown.startswith('  File "script.py", line 1\n')
    assert shown.endswith("SyntaxError: '(' was never closed\n")


def test_a_scripts_print_options_end_with_it(run):
    before = np.get_printoptions()
    script = "import numpy as np\nnp.set_printoptions(precision=2)\nprint(np.ones(1) / 3)"
    assert run(script, "--format", "float32").stdout == "[0.33]\n"
    assert np.get_printoptions() == before

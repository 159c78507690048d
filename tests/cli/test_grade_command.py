"""`lab grade` marks a class, whatever its files do."""

import csv
import subprocess
import sys
from html import escape
from pathlib import Path

import pytest

from lab.cli import marking

GOOD = "def f(x):\n    return ((x - x.mean()) ** 2).mean()\n"
NASTY = "=<script>|\\"
CLASS = {
    "ann/hw.py": (GOOD, "stable"),
    "bob/hw.py": ("def f(x):  # <script>\n    return x @ x / len(x) - x.mean() ** 2\n", "unstable"),
    "ann-hw.py": ("def f(x):\n    return x.std()\n", "wrong"),
    "helper.py": (GOOD, "stable"),
    "borrows.py": ("from helper import f\n", "stable"),
    "statistics.py": (GOOD, "stable"),
    "colorsys.py": ("raise ValueError\n", "error"),
    "innocent.py": (f"import colorsys\n{GOOD}", "stable"),
    "noisy.py": (f"import os\nos.write(1, b'noise')\nopen('litter', 'w')\n{GOOD}", "stable"),
    "spoils.py": (f"import lab, numpy\nlab.grade = numpy.mean = None\n{GOOD}", "stable"),
    "plots.py": (f"import pylab\npylab.rc('font', size=1e9)\npylab.show()\n{GOOD}", "stable"),
    "guarded.py": (f"{GOOD}if __name__ == '__main__':\n    input()\n", "stable"),
    "reads.py": (f"input()\n{GOOD}", "error"),
    "tests.py": (f"{GOOD}print(f(float(input())))\n", "stable"),
    "redefines.py": (f"def f(x):\n    return 0\ninput()\n{GOOD}", "error"),
    "notebook.py": (f"get_ipython().run_line_magic('time', '')\ndisplay(1)\n{GOOD}", "stable"),
    "exits.py": ("import sys\nsys.exit(0)\n", "error"),
    "vanishes.py": ("import os\ndef f(x):\n    os._exit(0)\n", "error"),
    "crashes.py": ("import os\nos.abort()\n", "error"),
    "syntax.py": ("def f(x:\n", "error"),
    "nameless.py": ("g = 1\n", "error"),
    f"{NASTY}.py": (f"def f(x):\n    raise ValueError({NASTY!r} + '\\x1b\\ud800')\n", "error"),
}


def rows_of(folder):
    with (folder / "grades.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    for name, (text, _) in CLASS.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    words = Path(sys.executable).with_name("lab"), "grade", "variance", *CLASS, "--function", "f"
    run = subprocess.run(words, cwd=folder, capture_output=True, check=True, encoding="utf-8")
    return folder, rows_of(folder / "grades"), run.stdout


def test_no_file_disturbs_another(marked):
    folder, rows, printed = marked
    assert [row["verdict"] for row in rows] == [verdict for _, verdict in CLASS.values()]
    assert [row["file"] for row in rows[:-1]] == list(CLASS)[:-1]
    assert len(printed.splitlines()) == len(CLASS) + 1
    assert {x.name for x in folder.iterdir()} == {"grades", *(x.split("/")[0] for x in CLASS)}


def test_each_file_has_its_own_page(marked):
    folder, rows, _ = marked
    assert [row["page"] for row in rows[:3]] == ["ann-hw.html", "bob-hw.html", "ann-hw-2.html"]
    for name, row in zip(CLASS, rows, strict=True):
        page = (folder / "grades" / row["page"]).read_text(encoding="utf-8")
        assert f"<h1>{escape(name)}: {row['verdict']}</h1>" in page
        assert "<script" not in page
        assert ("<img" in page) == (row["verdict"] in ("stable", "unstable"))
        assert ("x @ x / len(x)" in page) == (row["verdict"] == "unstable")


def test_names_and_messages_stay_text(marked):
    folder, rows, printed = marked
    assert rows[-1]["file"] == f"'{NASTY}.py"
    assert f"ValueError at {NASTY}.py, line 2: {NASTY}" in rows[-1]["reason"]
    assert f"{NASTY}.py: error" in printed
    page = (folder / "grades" / rows[-1]["page"]).read_text(encoding="utf-8")
    assert f"line 2: {escape(NASTY)}" in page
    assert "\x1b" not in page + rows[-1]["reason"]


def test_files_that_loop_or_sleep_run_out_of_time(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(marking, "GRACE", 1)
    texts = "while True: pass", "def f(x):\n    while True: pass", "import time\ntime.sleep(999)"
    for i, text in enumerate(texts):
        Path(f"{i}.py").write_text(text)
    command("grade", "variance", "0.py", "1.py", "2.py", "--function", "f", "--seconds", 0.2)
    assert [row["reason"] for row in rows_of(Path("grades"))] == ["It did not finish in 0.2 s."] * 3


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("variance a.py --format float16", 1, "too few digits"),
        ("variance a.py --format float17", 1, "unknown format"),
        ("variance missing.py", 2, "does not exist"),
        ("mean a.py", 2, "not one of"),
        ("variance a.py a.html --out .", 2, "would replace a.html"),
    ],
)
def test_bad_input_is_refused_before_any_work(
    words, status, message, command, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name in "a.py", "a.html":
        Path(name).write_text(GOOD)
    assert message in command("grade", *words.split(), "--function", "f", status=status).output
    assert len(list(tmp_path.iterdir())) == 2


def test_marking_works_where_there_is_no_fork(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(marking, "FORK", False)
    monkeypatch.setattr(marking, "GRACE", 600)
    Path("a.py").write_text(GOOD)
    assert "a.py: stable" in command("grade", "variance", "a.py", "--function", "f").output


def test_the_help_warns_that_the_files_are_run(command):
    assert "no sandbox" in " ".join(command("grade", "--help").output.split())

"""The experiments give the chapter's figures, and the commands around them behave."""

import subprocess
import sys
from fractions import Fraction
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

import lab
from lab import files
from lab.arithmetic import as_arithmetic
from lab.data.chapter import shifted_line
from lab.experiments import catalogue
from lab.report.summary import Summary

KINDS = "csv", "md", "tex", "png", "pdf", "summary.json"
# The relative errors of the slope that follow from the formulas bit for bit, by decade of X₀.
CHAPTER = {
    ("float32", "sums"): [9.8e-7, 1.3e-5, 1.2e-3, 1.2e-1],
    ("float32", "centred"): [7.9e-8, 1.7e-7, 6.0e-8, 6.0e-8, 6.0e-8, 5.4e-7, 1.7e-3, 6.7e-1],
    ("float64", "sums"): [1.2e-15, 2.2e-14, 1.9e-12, 2.2e-10, 4.3e-8, 3.3e-6, 1.8e-4, 2.7e-2],
}


def test_x0_gives_the_chapters_table(command, tmp_path):
    command("run", "x0", "--out", tmp_path, "--seeds", 31)
    data = pd.read_csv(tmp_path / "x0.csv").set_index(["format", "method", "x0"]).sort_index()
    assert len(data) == 4 * 8 * 161
    for key, errors in CHAPTER.items():
        digits = data.loc[key]["digits"][[10.0**k for k in range(len(errors))]]
        assert (10**-digits).tolist() == pytest.approx(errors, rel=0.05)
    assert data.loc[("float32", "sums", 1e4), "status"] == "breakdown"
    for method in "mgs", "centred":
        assert data.loc["float32", method]["digits"][:1000.0].min() >= 6.5
    assert "— rank" in (tmp_path / "x0.md").read_text(encoding="utf-8")

    stored = shifted_line(1e8)
    exact = [[1, 10**8 + Fraction(37, 100) * i] for i in range(10)], stored[1]
    left = lab.digits(*(lab.reference.lstsq(*problem)[1] for problem in (stored, exact)))
    assert data.loc[("float64", "svd", 1e8), "data_digits"] == pytest.approx(left, abs=1e-3)

    summary = Summary.read(tmp_path / "x0.summary.json")
    assert summary.listing.startswith("slope in float32: unstable")
    assert f"has {data.loc[('float32', 'sums', 1e3), 'digits']:.1f} correct" in summary.listing
    assert ".py" not in summary.listing
    assert "condition number (8.2e+02)" in summary.listing
    table = next(table for table in summary.tables if "slope in float32" in table.caption)
    typical, lucky = map(float, table.rows[4][table.columns.index("cgs")].split("/"))
    assert (typical, lucky) == pytest.approx((3, 7.2), abs=0.3)


def test_delta_gives_the_chapters_coefficients_and_the_same_bytes_twice(command, tmp_path):
    for folder in "ab":
        command("run", "delta", "--out", tmp_path / folder, "--format", "float64", "--seeds", 3)
    for kind in KINDS:
        assert (tmp_path / f"a/delta.{kind}").read_bytes() == (
            tmp_path / f"b/delta.{kind}"
        ).read_bytes()
    data = pd.read_csv(tmp_path / "a/delta.csv").set_index(["method", "delta"])
    columns = ["b1", "b2", "rss", "rank", "cond"]
    assert data.loc[("svd", 0.001), columns].tolist() == pytest.approx(
        [-30.7556, 31.75, 0.00856, 3, 8451], rel=1e-3
    )
    assert data.loc[("truncated", 0.001), columns].tolist() == pytest.approx(
        [0.4972, 0.4972, 0.01637, 2, 8451], rel=1e-3
    )
    assert data.loc["truncated"]["rank"][[0.01, 0.1]].tolist() == [2, 3]


SMALL = {"--seeds": 1, "--points": 4, "--terms": 64, "--rows": 40, "--side": 4, "--landmarks": 4}


# The column that holds numbers just as the arithmetic computed them.
COMPUTED = {
    "delta": "b1", "five_ways": "slope", "formats": "last", "harmonic": "sum", "losses": "minimum",
    "rank": "size", "schedules": "x1", "step_size": "x", "worked_qr": "value", "x0": "slope",
    "delta_slopes": "b1",
}  # fmt: skip
FIXED_FORMATS = "hardware", "textbook"  # These have no --format.
ERRORS = {"orthogonality": "loss", "regularise": "error"}
SMALLER = {
    "bundle": {"SPREADS": (1.0, 0.01), "MOST_STEPS": 5},
    "iterative": {"CONDITIONS": (2, 3), "MOST_STEPS": 30},
    "refinement": {"CONDITIONS": (10.0,)},
    "rank": {"kahan": lambda n, c: lab.data.kahan(8, c)},
    "losses": {"FIFTHS": np.array([0.0, 20])},
}


@pytest.mark.parametrize("format", ["dec5", "float8_e5m2:rounding=stochastic"])
@pytest.mark.parametrize(
    "name",
    [
        name
        for name, entry in catalogue().items()
        if entry.path.parent.name and not entry.needs_data and name not in FIXED_FORMATS
    ],
)
def test_every_experiment_computes_in_the_arithmetic_given(name, format, tmp_path, monkeypatch):
    parts = catalogue()[name].path.with_suffix("").parts
    script = import_module(".".join(["lab.experiments", *parts]))
    for constant, value in SMALLER.get(name, {}).items():
        monkeypatch.setattr(script, constant, value)
    flags = {flag for option in script.run.params for flag in option.opts}
    options = SMALL | {"--out": tmp_path, "--format": format, "--factor": format, "--work": format}
    script.run(
        [f"{f}={value}" for f, value in options.items() if f in flags], standalone_mode=False
    )

    data = pd.read_csv(tmp_path / f"{name}.csv")
    data = data[data["source"] != "NumPy"] if "source" in data else data
    arithmetic = as_arithmetic(format)
    if name in COMPUTED:
        values = data[COMPUTED[name]][np.isfinite(data[COMPUTED[name]])].to_numpy()
        np.testing.assert_allclose(np.asarray(lab.array(values, arithmetic.format)), values, 1e-12)
        assert np.any(values) or (data["status"] != "ok").any()
    elif name in ERRORS:  # Rounding sets a floor under the error, yet the best is of some use.
        assert arithmetic.u / 10 < data[ERRORS[name]].min() < max(0.1, 10 * arithmetic.u)
    elif name == "x0_error":
        assert arithmetic.u / 1000 < data["error"].min() < 10 * arithmetic.u
    elif name == "iterative":  # A digit is within the reach of five, and past that of one.
        krylov = data[data["method"] != "gd"]
        assert set(krylov["status"]) == {"ok" if format == "dec5" else "no_convergence"}
    else:
        limit = arithmetic.format.digits
        assert limit - 2 < data["digits"].max() <= limit


def test_options_go_to_the_experiments_that_have_them_and_into_the_page(command, tmp_path):
    command(
        "run",
        "x0",
        "--points",
        3,
        "delta",
        "--threshold=0.2",
        "--format",
        "float32,dec4",
        "--method",
        "svd",
        "--out",
        tmp_path,
    )
    command("report", "--out", tmp_path)
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "lab run x0 --points 3 --format float32,dec4 --method svd" in page
    assert "lab run delta --points 3 --threshold 0.2" in page
    assert page.count("Not run yet") == len(catalogue()) - 2


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 2, "name at least one"),
        (["--all", "x0"], 2, "or say --all"),
        (["--all", "--data", "absent.csv"], 2, "absent.csv"),
        (["--all", "--points", "0"], 2, "not in the range"),
        (["x1"], 2, "no experiment 'x1'"),
        (["x0", "--colour", "red"], 2, "No such option"),
        (["x0", "--points", "0"], 2, "not in the range"),
        (["x0", "--start", "nan"], 2, "not a number"),
        (["x0", "--format", "float17"], 2, "unknown format"),
        (["x0", "--method", "qr"], 2, "unknown method"),
        (["x0", "--start", "9", "--stop", "3"], 1, "must be below"),
        (["nist"], 1, "needs a folder"),
    ],
)
def test_bad_options_are_explained(words, status, message, command, tmp_path):
    assert message in command("run", *words, "--out", tmp_path, status=status).output
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("words", [["run", "x0"], ["run", "--all"], ["report"]])
def test_an_unwritable_folder_is_one_line(words, command, tmp_path):
    (tmp_path / "file").touch()
    (line,) = command(*words, "--out", tmp_path / "file" / "results", status=1).output.splitlines()
    assert "cannot write to" in line


def test_an_interrupted_save_leaves_the_old_files_whole(tmp_path):
    class Interrupted(str):
        def encode(self):
            raise KeyboardInterrupt

    files.write_whole(tmp_path, {"a": "old"})
    with pytest.raises(KeyboardInterrupt):
        files.write_whole(tmp_path, {"a": "new", "b": Interrupted()})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


@pytest.mark.parametrize("word", ["--help", "list"])
def test_help_and_list_import_nothing_heavy(word):
    script = f"from lab.cli import main; main([{word!r}], standalone_mode=False)\n"
    script += "import sys; print(*sys.modules)"
    output = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"numba", "matplotlib", "numpy", "pandas"} & set(output.split())


def test_formats_lists_their_limits(command):
    assert "65504" in command("formats").stdout

"""A sweep's rows depend on the seed and the point alone, and finished work is never lost."""

import subprocess
import sys
import textwrap

import joblib
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from matplotlib import rcParams
from matplotlib.figure import Figure

import lab


def make_trial():
    """A closure, so that workers receive it by value."""
    shared = lab.Arithmetic("bfloat16", "stochastic", seed=5)

    def trial(rng, format, n):
        x = rng.random(n)
        arithmetics = {"unseeded": lab.Arithmetic(format, "stochastic"), "shared": shared}
        return {name: lab.array(x, each).sum() for name, each in arithmetics.items()}

    return trial


GRID = {"format": ["float16", "bfloat16"], "n": [100, 1000, 3000]}


def test_rows_are_the_same_on_one_worker_on_two_and_on_a_cluster():
    trial = make_trial()
    expected = lab.sweep(trial, GRID, workers=1)
    pd.testing.assert_frame_equal(lab.sweep(trial, GRID, workers=2), expected, check_exact=True)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **settings) as cluster,
        Client(cluster),
        joblib.parallel_config("dask"),
    ):
        pd.testing.assert_frame_equal(lab.sweep(trial, GRID, workers=2), expected, check_exact=True)
    assert not lab.sweep(trial, GRID, seed=1).equals(expected)


def test_a_points_row_does_not_depend_on_the_rest_of_the_grid():
    whole, part = (
        lab.sweep(make_trial(), grid) for grid in (GRID, {"n": [3000], "format": ["bfloat16"]})
    )
    assert whole.iloc[-1].to_dict() == part.iloc[0].to_dict()


def test_a_trial_that_raises_is_reported_with_its_point():
    with pytest.warns(UserWarning, match=r"at \{'n': 0\}: ZeroDivisionError"):
        rows = lab.sweep(lambda rng, n: {"y": 1 / n}, {"n": [1, 0, 2]})
    assert rows["y"].dropna().tolist() == [1, 0.5]
    assert rows["error"].notna().tolist() == [False, True, False]


def test_a_killed_sweep_resumes_without_redoing_finished_points(tmp_path):
    script = """
        import os, pathlib, lab

        def trial(rng, n):
            if n == 3 and not pathlib.Path("killed").exists():
                pathlib.Path("killed").touch()
                os._exit(9)
            print("ran", n, flush=True)
            return {"y": n * n}

        print(lab.sweep(trial, {"n": range(5)}, cache="cache")["y"].tolist())
    """
    words = [sys.executable, "-c", textwrap.dedent(script)]
    first, second = (
        subprocess.run(words, cwd=tmp_path, capture_output=True, text=True) for _ in range(2)
    )
    assert first.stdout.splitlines() == ["ran 0", "ran 1", "ran 2"]
    assert second.stdout.splitlines() == ["ran 3", "ran 4", "[0, 1, 4, 9, 16]"]


def test_a_cache_never_answers_for_a_different_trial(tmp_path):
    def scaled_by(factor):
        return lambda rng, n: {"y": factor * n}

    trials = scaled_by(2), scaled_by(3), lambda rng, n: {"y": n + 7}, lambda rng, n: {"y": n + 8}
    assert [lab.sweep(trial, {"n": [1]}, cache=tmp_path)["y"][0] for trial in trials] == [
        2,
        3,
        8,
        9,
    ]


def test_the_table_and_plot_helpers_take_a_sweep_and_leave_matplotlib_alone():
    def trial(rng, method, cond, seed):
        return lab.lstsq(*lab.data.prescribed(9, 3, cond, rng), method, "float32").columns()

    rows, before = (
        lab.sweep(trial, {"method": ["normal", "mgs"], "cond": [10, 1e5], "seed": range(3)}),
        dict(rcParams),
    )
    ax = Figure().add_subplot()
    lab.report.curves(ax, rows, "cond")
    assert [line.get_label() for line in ax.lines if line.get_label()[0] != "_"][:2] == [
        "normal",
        "mgs",
    ]
    assert dict(rcParams) == before
    assert lab.report.digits_table(rows, "cond", "method").frame.shape == (2, 3)


def test_a_bare_value_in_the_grid_is_refused():
    with pytest.raises(TypeError, match="must be a list"):
        lab.sweep(make_trial(), {"format": "float16"})


def test_functions_of_one_name_and_equal_values_are_separate_points(tmp_path):
    functions = []
    for answer in 1, 2:
        exec(f"def solve(): return {answer}", names := {"__name__": "student"})
        functions.append(names["solve"])

    def run(values):
        return lab.sweep(lambda rng, f: {"y": f()}, {"f": values}, cache=tmp_path)

    assert [run([function])["y"][0] for function in functions] == [1, 2]
    assert run(functions).values.tolist() == [["solve #1", 1], ["solve #2", 2]]
    rows = lab.sweep(lambda rng, x: {"text": repr(x)}, {"x": [1, 1.0, "1"]}, cache=tmp_path)
    assert rows["text"].tolist() == ["1", "1.0", "'1'"]


def test_a_table_shows_a_trial_that_raised_as_an_error():
    with pytest.warns(UserWarning, match="raised"):
        rows = lab.sweep(lambda rng, n, m: {"digits": 1 / n}, {"n": [1, 0], "m": ["a"]})
    assert lab.report.digits_table(rows, "n", "m").frame["a"].tolist() == ["1.0", "— error"]


def test_a_points_random_numbers_are_those_of_the_first_release():
    grid = {"n": [2.0, None], "f": ["float16"]}
    rows = lab.sweep(lambda rng, n, f: {"y": rng.integers(10**9)}, grid, seed=3)
    assert rows["y"].tolist() == [991383534, 467721828]

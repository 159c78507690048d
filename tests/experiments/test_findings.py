"""A finding says what the run found, and sliders use the format asked for."""

import json
import math
from pathlib import Path

import pandas as pd
import pytest

from lab.experiments import catalogue
from lab.experiments._findings import loss_per_decade, valued, who_loses_what
from lab.report.summary import Summary

RESULTS = Path(__file__).parents[2] / "results"


def test_the_loss_ignores_the_flat_start_and_the_floor():
    rows = pd.DataFrame({"cond": [1, 10, 100, 1e3, 1e4, 1e5], "digits": [7, 6, 4, 2, 0, 1]})
    assert loss_per_decade(rows, "cond") == pytest.approx(2)
    assert math.isnan(loss_per_decade(rows[:3], "cond"))


def test_methods_are_grouped_by_what_they_lose():
    rates = {"a": 1.1, "b": 1.9, "c": 0.9, "d": -0.3, "e": math.nan}
    assert who_loses_what(rates, "step") == (
        "On average, for each step, b loses about 2 digits; a and c lose about 1 digit; "
        "d loses next to none."
    )
    assert valued(pd.Series({"a": 1.04, "b": 2, "c": 0.96})) == "1.0 for a and c; 2.0 for b"


def test_x0_speaks_only_of_the_methods_that_ran(command, tmp_path):
    command("run", "x0", "--method=normal", "--format=float32", "--seeds=9", "--out", tmp_path)
    summary = Summary.read(tmp_path / "x0.summary.json")
    assert summary.finding.endswith("in float32, normal loses about 2 digits.")
    assert "householder" not in (tmp_path / "x0.md").read_text(encoding="utf-8").lower()


def test_the_slopes_in_a_finding_are_those_of_the_format(command, tmp_path):
    command("run", "delta_slopes", "--format=float16", "--out", tmp_path)
    b1 = pd.read_csv(tmp_path / "delta_slopes.csv")["b1"][0]
    finding = Summary.read(tmp_path / "delta_slopes.summary.json").finding
    assert f"the slopes are {b1:.4g}" in finding
    assert abs(b1) < 1
    assert "huge" not in finding


def test_sliders_compute_in_the_format_given(command, tmp_path):
    command("run", "step_size", "--format=dec2", "--out", tmp_path)
    sliders = json.loads((tmp_path / "step_size.json").read_bytes())
    shown = [float(dict(view[1])["x"]) for view in sliders["views"]]
    assert "dec2" in sliders["title"]
    assert shown == [float(f"{x:.2g}") for x in shown]


def test_every_committed_result_states_its_problem():
    names = [name for name, entry in catalogue().items() if entry.path.parent.name]
    summaries = {name: Summary.read(RESULTS / f"{name}.summary.json") for name in names}
    assert [name for name, summary in summaries.items() if not summary.problem] == []

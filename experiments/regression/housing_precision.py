"""Which of the lecture's nine weights survive float32, float16 and bfloat16?

Prediction: raw features overflow float16, except in the SVD, and strain float32. Standardising
cures κ but not the 16,512-term sums, which stall in 16 bits until they are pairwise or accumulated
in float32.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lab.arithmetic import as_arithmetic
from lab.experiments import (
    Rows,
    experiment,
    formats_option,
    housing_option,
    measure,
    methods_option,
)
from lab.experiments.regression._housing import Study, study
from lab.fitting.problem import Problem
from lab.fitting.stored import GivenProblem
from lab.report import Result, Table, digits_table, panels
from lab.report.cells import FAILURES
from lab.report.plots import digits_label, groups, heat_map
from lab.report.tables import pivot
from lab.solvers import centre, standardise

SCALINGS = {"raw": lambda X, like=None: X, "centred": centre, "standardised": standardise}
SUMS: dict[str, Any] = {
    "sequential": {},
    "pairwise": {"order": "pairwise"},
    "float32": {"accumulate": "float32"},
}


def trial(
    s: Study,
    formats: tuple[str, ...],
    methods: tuple[str, ...],
    rng: np.random.Generator,
    features: str,
) -> Rows:
    A, A_test = s.scaled(s.split[0], SCALINGS[features])
    given, rows = GivenProblem(A, s.training[1]), []
    for base in map(as_arithmetic, formats):
        for sums, settings in SUMS.items():
            if sums == "float32" and (base.format.radix != 2 or base.format.precision >= 24):
                continue
            problem = Problem(given, None, base.replace(**settings))
            for fit in map(problem.solve, methods):
                with np.errstate(all="ignore"):
                    error = abs(s.testing[1] - np.asarray(A_test @ np.asarray(fit.x))).mean()
                row = {"format": str(base), "sums": sums, "method": fit.method, **fit.columns()}
                rows.append(row | {"worst_digits": fit.coefficient_digits.min(), "test_mae": error})
    return rows


def error_cell(rows: pd.DataFrame) -> str:
    status = rows["status"].item()
    return (
        f"— {status}" if status in ("overflow", "breakdown") else f"{rows['test_mae'].item():.3f}"
    )


@experiment
@housing_option
@formats_option()
@methods_option("normal", "cgs", "mgs", "householder", "svd")
def run(data: Path | None, formats: tuple[str, ...], methods: tuple[str, ...]) -> Result:
    s = study(data)
    results = measure(partial(trial, s, formats, methods), features=SCALINGS)
    limits = results["format"].map(lambda name: as_arithmetic(name).format.digits)
    cases = results.assign(
        case=results["format"] + ", " + results["sums"],
        share=results["digits"].mask(results["status"].isin(FAILURES), 0) / limits,
    )
    figure, axes = panels(3, 3, 5)
    tables, best = [], abs(s.test_errors(s.weights)).mean()
    for ax, (features, rows) in zip(axes, groups(cases, "features"), strict=True):
        image = heat_map(ax, rows, "case", "method", 1, digits_label, "share")
        ax.set_title(features)
        ax.invert_yaxis()
        ax.tick_params("x", labelrotation=45)
        ax.tick_params("y", labelleft=ax is axes[0])
        caption = (
            f"Correct digits of the weights on {features} features, by format and kind of sum."
        )
        tables.append(digits_table(rows, "case", "method", caption))
        caption = f"Mean absolute test error of those weights. The exact ones give {best:.3f}."
        tables.append(Table(caption, pivot(rows, "case", "method", error_cell)))
    figure.colorbar(image, ax=axes, label="share of the format's digits", pad=0.02)
    figure.suptitle("Correct digits of the nine weights (× failed)")
    finding = """With sequential sums, nothing survives in 16 bits however well the features are
        scaled: the sums stall long before the last row. Once they are pairwise or wide,
        standardised features keep enough digits to predict as well as float64. On raw features in
        float16, only the SVD avoids overflow, since it scales its columns. Features are scaled in
        float64, then stored."""
    return Result(results, finding, tables, figure)


if __name__ == "__main__":
    run()

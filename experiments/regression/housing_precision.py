"""Which of the lecture's nine weights survive in a short format?

Prediction: raw features overflow float16, except in the SVD, and strain float32. Standardising
cures κ but not the 16,512-term sums, which stall in 16 bits until they are pairwise or accumulated
in float32.
"""

from functools import partial
from pathlib import Path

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
from lab.experiments._findings import DIGITS, by_default, methods_defined, valued
from lab.experiments.regression._housing import HOUSING, SPLIT, Study, study
from lab.fitting.problem import Problem
from lab.fitting.stored import GivenProblem
from lab.report import Result, Table, digits_table, panels
from lab.report.cells import FAILURES
from lab.report.plots import digits_label, groups, heat_map
from lab.report.tables import pivot
from lab.solvers import centre, standardise

SCALINGS = {"raw": lambda X, like=None: X, "centred": centre, "standardised": standardise}
SUMS: dict[str, dict[str, str]] = {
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
        case=results["format"] + ", " + results["sums"].replace("float32", "float32 sums"),
        share=results["digits"].mask(results["status"].isin(FAILURES), 0) / limits,
    )
    figure, axes = panels(3, 3, 5)
    tables: list[Table] = []
    best = abs(s.test_errors(s.weights)).mean()
    for ax, (features, rows) in zip(axes, groups(cases, "features"), strict=True):
        image = heat_map(ax, rows, "case", "method", 1, digits_label, "share")
        ax.set_title(features)
        ax.invert_yaxis()
        ax.set_xticks(ax.get_xticks(), methods, rotation=45, ha="right")
        ax.tick_params("y", labelleft=ax is axes[0])
        caption = (
            f"Correct digits of the weights on {features} features, by format and kind of sum."
        )
        errors = f"Mean absolute test error of those weights. The exact ones give {best:.3f}."
        tables[:0] = [
            digits_table(rows, "case", "method", caption),
            Table(errors, pivot(rows, "case", "method", error_cell)),
        ]
    figure.colorbar(image, ax=axes, label="share of the format's digits", pad=0.02)
    figure.suptitle("Correct digits of the nine weights (× failed)")
    scaled = results[results["features"] == "standardised"]
    kept = scaled.groupby(["sums", "format"], sort=False)["digits"].median()
    finding = f"""On standardised features with sequential sums, the median method's digits are
        {valued(kept.loc["sequential"])}. With pairwise sums they are
        {valued(kept.loc["pairwise"])}."""
    finding += by_default(""" So in 16 bits scaling is not enough, since sequential sums stall long
        before the last row. Once they are pairwise or wide, the weights predict as well as in
        float64. On raw features in float16, only the SVD avoids overflow, since it scales its
        columns.""")
    problem = f"""{HOUSING} {SPLIT} The features are left raw, centred or standardised in float64,
        and then stored in the format. Sums over the {len(s.split[0]):,} rows are sequential,
        pairwise, or kept in float32. {DIGITS} {methods_defined(methods)}"""
    return Result(results, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

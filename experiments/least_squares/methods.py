"""What does each method cost, and how many digits does it lose as κ grows?

The residual is zero. Prediction: the normal equations take m n² operations and lose 2 log₁₀κ
digits; Householder and MGS on [A b] take 2 m n² and lose log₁₀κ; Jacobi's SVD takes many times that
for the same loss. Solving with a Gram-Schmidt Qᵀb loses as much as the normal equations.
"""

from functools import partial

import numpy as np
import pandas as pd

import lab
from lab.arithmetic import as_arithmetic
from lab.data import prescribed
from lab.experiments import (
    Rows,
    experiment,
    formats_option,
    measure,
    methods_option,
    seeds_option,
)
from lab.experiments.least_squares._conditioning import at_stored_condition, condition_numbers
from lab.fitting.problem import Problem
from lab.report import Result, Table, curves, digits_table, legend
from lab.report.plots import GUIDE, format_panels, groups

SECTION = "6.5"
ROWS, COLUMNS = 60, 8
METHODS = (
    "normal",
    "inverse",
    "cgs",
    "mgs_qtb",
    "mgs",
    "cgs2",
    "householder",
    "givens",
    "pivoted",
    "svd",
)
COUNTED = 400, 20, 10.0  # rows, columns and κ of the problem whose operations are counted


def trial(methods: tuple[str, ...], rng: np.random.Generator, format: str, seed: int) -> Rows:
    rows = []
    for target in condition_numbers(format):
        problem = Problem(*prescribed(ROWS, COLUMNS, target, rng), format)
        fits = [problem.solve(method) for method in methods]
        rows += [
            {"target": target, "cond": fits[0].cond, "method": fit.method, **fit.columns()}
            for fit in fits
        ]
    return rows


def costs(methods: tuple[str, ...]) -> pd.DataFrame:
    m, n, cond = COUNTED
    problem, rows = Problem(*prescribed(m, n, cond, np.random.default_rng(0))), []
    for method in dict.fromkeys([*methods, "cgls", "lsqr"]):
        with lab.events() as seen:
            problem.solve(method)
        rows.append(
            {
                "method": method,
                "operations": seen.operations,
                "in m n²": f"{seen.operations / (m * n * n):.1f}",
            }
        )
    return pd.DataFrame(rows)


@experiment
@seeds_option(7)
@formats_option()
@methods_option(*METHODS)
def run(seeds: int, formats: tuple[str, ...], methods: tuple[str, ...]) -> Result:
    data, counted = (
        measure(partial(trial, methods), format=formats, seed=range(seeds)),
        costs(methods),
    )
    figure, panels = format_panels(at_stored_condition(data))
    for ax, name, rows in panels:
        limit = as_arithmetic(name).format.digits
        curves(ax, rows.assign(lost=limit - rows["digits"]), "cond", "lost")
        cond = np.array([1, rows["cond"][np.isfinite(rows["cond"])].max()])
        ax.plot(cond, np.log10(cond), linestyle="--", label="log₁₀κ", **GUIDE)
        ax.plot(cond, 2 * np.log10(cond), linestyle="-.", label="2 log₁₀κ", **GUIDE)
        ax.set(
            xscale="log",
            xlabel="κ as stored",
            ylabel="digits lost",
            ylim=(-0.15 * limit, 1.05 * limit),
        )
    legend(figure, 7)
    caption = (
        "Counted operations on a {} × {} problem with κ = {:g}. Stability costs a factor of two."
    )
    tables = [Table(caption.format(*COUNTED), counted)]
    for name, rows in groups(data, "format"):
        caption = f"Median digits kept in {name}. The methods fall into two families."
        tables.append(digits_table(rows.rename(columns={"target": "κ"}), "κ", "method", caption))
    finding = """There are only two slopes. Whatever forms AᵀA, or trusts a Gram-Schmidt Q to be
        orthogonal, loses two digits for each decade of κ; everything else loses one."""
    return Result(data.merge(counted[["method", "operations"]]), finding, tables, figure)


if __name__ == "__main__":
    run()

"""What does each method cost, and how many digits does it lose as κ grows?

The residual is zero. Prediction: the normal equations take m n² operations and lose 2 log₁₀κ
digits; Householder and MGS on [A b] take 2 m n² and lose log₁₀κ; Jacobi's SVD takes many times that
for the same loss. Solving with a Gram-Schmidt Qᵀb loses as much as the normal equations.
"""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

import lab
from lab.arithmetic import as_arithmetic
from lab.data import prescribed
from lab.data.portable import function
from lab.experiments import Rows, experiment, formats_option, measure, methods_option, seeds_option
from lab.experiments._findings import (
    DIGITS,
    KAPPA,
    ROUNDOFF,
    by_default,
    loss_per_decade,
    methods_defined,
    most_precise,
    tenths,
    valued,
    who_loses_what,
)
from lab.experiments.least_squares._conditioning import (
    by_member,
    compact_digits,
    condition_numbers,
    prescribed_batch,
)
from lab.fitting.problem import Problem
from lab.report import Result, Table, curves, legend, panels
from lab.report.plots import THEORY, digits_axis, groups
from lab.report.tables import by_decade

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
    targets = condition_numbers(format)
    fits = list(map(prescribed_batch(ROWS, COLUMNS, targets, rng, format).solve, methods))
    return by_member(
        {"target": targets, "cond": fits[0].cond, "method": fit.method, **fit.columns()}
        for fit in fits
    )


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


def draw(ax: Axes, rows: pd.DataFrame, widest: str) -> None:
    """One method in every format."""
    limit, reach = as_arithmetic(widest).format.digits, np.array([0, 16])
    for power in 1, 2:
        ax.plot(reach, limit - power * reach, label=f"u κ and u κ² in {widest}", **THEORY)
    decades = rows.assign(decades=function("log10", rows["target"])).drop(columns="status")
    curves(ax, decades, "decades", by="format")
    digits_axis(ax, widest)
    ax.set(xlabel="log₁₀κ", ylabel="digits kept", xlim=(0, max(decades["decades"].max(), 1)))
    ax.locator_params("x", nbins=4, integer=True)


@experiment
@seeds_option(7)
@formats_option()
@methods_option(*METHODS)
def run(seeds: int, formats: tuple[str, ...], methods: tuple[str, ...]) -> Result:
    data = measure(partial(trial, methods), format=formats, seed=range(seeds))
    counted, widest = costs(methods), most_precise(formats)
    cost = counted.set_index("method")["in m n²"]
    figure, axes = panels(len(methods), 5, 3.2)
    for ax, (method, rows) in zip(axes, groups(data, "method"), strict=True):
        draw(ax, rows, widest)
        ax.set_title(f"{method}\n{cost[method]} m n²")
    legend(figure)

    parts = groups(data[data["format"] == widest], "method")
    rates = {method: loss_per_decade(rows, "target") for method, rows in parts}
    lost = [tenths(rates.get(method, np.nan)) for method in counted["method"]]
    caption = "Operations counted on a {} × {} problem with κ = {:g}, ".format(*COUNTED)
    caption += f"and the digits lost for each decade of κ in {widest}."
    tables = [Table(caption, counted.assign(**{"lost per decade": lost}))]
    for name, rows in groups(by_decade(data, "target").rename(columns={"target": "κ"}), "format"):
        tables.append(compact_digits(rows, "κ", "method", f"Median digits kept in {name}."))
    prices = cost[list(methods)].astype(float).sort_values(kind="stable")
    finding = who_loses_what(rates, f"decade of κ in {widest}")
    finding += f" In units of m n², the cost is {valued(prices)}."
    finding += by_default(""" Whatever forms AᵀA, or trusts the Q of Gram-Schmidt to be orthogonal,
        is in the worse family. The better one can be had for about twice the least cost.""")
    problem = f"""Each method minimises ‖Ax − b‖ for random matrices of m = {ROWS} rows and n =
        {COLUMNS} columns, with a b that can be fitted exactly. {KAPPA} {DIGITS} {ROUNDOFF}
        {methods_defined(counted["method"])}"""
    data = data.merge(counted[["method", "operations"]])
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

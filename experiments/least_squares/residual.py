"""Does QR still beat the normal equations when the model fits badly?

QR's error is about u (κ + κ² ‖r‖), with ‖A‖ = ‖x‖ = 1. Prediction: it is flat until ‖r‖ = 1/κ, then
loses a digit for each decade, and comes within about a digit of the normal equations at ‖r‖ = 1.
"""

from functools import partial

import numpy as np

from lab.arithmetic import as_arithmetic
from lab.data import prescribed
from lab.data.portable import function
from lab.experiments import Rows, experiment, formats_option, measure, methods_option, seeds_option
from lab.experiments._findings import DIGITS, KAPPA, ROUNDOFF, by_default, methods_defined, valued
from lab.experiments.least_squares._conditioning import batch_of, by_member
from lab.report import Result, digits_table
from lab.report.plots import THEORY, digits_panel, format_panels, label_ends

SECTION = "6.5"
ROWS, COLUMNS = 60, 8


def decades(format: str) -> int:
    """log₁₀κ, as large as leaves the normal equations something."""
    return max(int(min(as_arithmetic(format).format.digits, 16) * 0.42), 1)


def trial(methods: tuple[str, ...], rng: np.random.Generator, format: str, seed: int) -> Rows:
    residuals, cond = function("exp10", np.arange(-decades(format) - 3, 1)), 10 ** decades(format)
    problem = batch_of((prescribed(ROWS, COLUMNS, cond, rng, r) for r in residuals), format)
    return by_member(
        {"residual": residuals, "method": name, **problem.solve(name).columns()} for name in methods
    )


@experiment
@seeds_option(15)
@formats_option("float32", "float64")
@methods_option("normal", "mgs", "householder", "svd", "refined")
def run(seeds: int, formats: tuple[str, ...], methods: tuple[str, ...]) -> Result:
    data = measure(partial(trial, methods), format=formats, seed=range(seeds))
    figure, panels = format_panels(data)
    tables = []
    for ax, name, rows in panels:
        cond, r = 10 ** decades(name), rows["residual"].unique()
        digits_panel(ax, rows, "residual", name)
        bound = as_arithmetic(name).u * (cond + cond**2 * r)
        ax.plot(r, -function("log10", bound), label="u (κ + κ² ‖r‖)", **THEORY)
        ax.set(xlabel="‖r‖", title=f"{name}, κ = {cond:g}", xlim=(r[0], r[-1]))
        label_ends(ax)
        tables.append(
            digits_table(rows, "residual", "method", f"Median digits in {name} at κ = {cond:g}.")
        )
    first = data[data["format"] == formats[0]]
    kept = first.groupby(["residual", "method"], sort=False)["digits"].median()
    small, large = first["residual"].min(), first["residual"].max()
    finding = (
        by_default("Only just. ")
        + f"""In {formats[0]}, at ‖r‖ = {small:g} the digits are {valued(kept.loc[small])}. At ‖r‖ =
            {large:g} they are {valued(kept.loc[large])}."""
    )
    finding += by_default(""" With a large residual, the problem itself magnifies errors by κ², so
        QR cannot avoid the loss. Refinement does find the solution of the stored data, but storing
        them has already moved it as far.""")
    problem = f"""Random {ROWS} × {COLUMNS} problems are scaled so that ‖A‖ = ‖x‖ = 1. The residual
        r = b − Ax is what the best fit leaves over, so ‖r‖ = 1 is a bad fit. {KAPPA} {DIGITS}
        {ROUNDOFF} The grey stripe is the textbook's estimate for QR. {methods_defined(methods)}"""
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

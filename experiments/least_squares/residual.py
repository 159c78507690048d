"""Does QR still beat the normal equations when the model fits badly?

QR's error is about u (κ + κ² ‖r‖), with ‖A‖ = ‖x‖ = 1. Prediction: it is flat until ‖r‖ = 1/κ, then
loses a digit for each decade, and comes within about a digit of the normal equations at ‖r‖ = 1.
"""

from functools import partial

import numpy as np

from lab.arithmetic import as_arithmetic
from lab.data import prescribed
from lab.data.portable import function
from lab.experiments import (
    Rows,
    experiment,
    formats_option,
    measure,
    methods_option,
    seeds_option,
)
from lab.fitting.problem import Problem
from lab.report import Result, digits_table, legend
from lab.report.plots import GUIDE, digits_panel, format_panels

SECTION = "6.5"
ROWS, COLUMNS = 60, 8


def decades(format: str) -> int:
    """log₁₀κ, as large as leaves the normal equations something."""
    return max(int(min(as_arithmetic(format).format.digits, 16) * 0.42), 1)


def trial(methods: tuple[str, ...], rng: np.random.Generator, format: str, seed: int) -> Rows:
    k, rows = decades(format), []
    for residual in function("exp10", np.arange(-k - 3, 1)):
        problem = Problem(*prescribed(ROWS, COLUMNS, 10**k, rng, residual), format)
        rows += [
            {"residual": residual, "method": name, **problem.solve(name).columns()}
            for name in methods
        ]
    return rows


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
        ax.plot(r, -np.log10(bound), linestyle="-.", label="u (κ + κ² ‖r‖)", **GUIDE)
        ax.set(xlabel="‖r‖ / (‖A‖ ‖x‖)", title=f"{name}, κ = {cond:.0e}")
        caption = f"Median digits in {name} at κ = {cond:.0e}. QR's lead shrinks down the table."
        tables.append(digits_table(rows, "residual", "method", caption))
    legend(figure, 5)
    finding = """With a large residual the problem itself has condition κ², as float32's data limit
        shows, so no backward stable method can avoid it. Refinement with a wider residual does find
        the solution of the stored data, which by then differs from the one that was wanted."""
    return Result(data, finding, tables, figure)


if __name__ == "__main__":
    run()

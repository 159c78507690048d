"""How many digits does a fitted slope keep as the points move away from zero?

Ten points lie at x = X₀ + 0.37 i. Prediction: the school sums and the normal equations lose two
digits for each decade of X₀, QR at most one, and centring next to none, until the rounded mean is
off by a fair share of the spread.
"""

from functools import partial

import numpy as np
import pandas as pd

from lab.arithmetic import as_arithmetic
from lab.data.chapter import shifted_line
from lab.data.portable import Floats
from lab.experiments import Rows, experiment, formats_option, measure, methods_option, seeds_option
from lab.experiments._findings import DIGITS, ROUNDOFF, by_default, methods_defined
from lab.experiments.least_squares._chapter import LINE_PROBLEM, LINES, shift_options
from lab.experiments.least_squares._families import (
    EXACT,
    TYPICAL,
    rows_of,
    settings_between,
    with_storing,
)
from lab.fitting.problem import Problem
from lab.report import Result, colour
from lab.report.cells import cell_text
from lab.report.explorers import Axis, Explorer, Mark, Slider, View
from lab.report.plots import groups

SECTION = "6.2"
METHODS = "sums", "normal", "cgs", "mgs", "householder", "svd", "refined", "centred"


def trial(shifts: Floats, methods: tuple[str, ...], rng: np.random.Generator, format: str) -> Rows:
    problem = Problem(*shifted_line(shifts), format)  # Every X₀ at once, as a batch.
    fits, rows = {method: LINES.solve(problem, method) for method in methods}, []
    left = LINES.data_digits(fits[methods[0]], LINES.form(shifts, EXACT))
    for method, fit in fits.items():
        columns = {
            "method": method,
            "x0": shifts,
            "slope": np.asarray(fit.x[:, 1]),
            "digits": LINES.digits(fit),
            "data_digits": left,
            "status": fit.status,
            "lost_rank": fit.lost_rank,
            "data_overflow": fit.data_overflow,
        }
        rows += rows_of(columns)
    return rows


def explorer(data: pd.DataFrame) -> Explorer:
    shifts, formats = list(data["x0"].unique()), list(data["format"].unique())
    decades, lines = np.log10(shifts), {}
    cells: dict[tuple[object, object], dict[str, str]] = {}
    top = max(as_arithmetic(name).format.digits for name in formats)
    for name, rows in groups(data, "format"):
        kept = rows.assign(digits=rows["digits"].mask(rows["lost_rank"], 0))
        lines[name] = [
            Mark(m, colour(m), "line", decades, r["digits"]) for m, r in groups(kept, "method")
        ]
    for row in with_storing(data).itertuples():
        cells.setdefault((row.x0, row.format), {})[str(row.method)] = cell_text(
            row.digits, row.status, row.lost_rank
        )

    def view(shift: float, name: str) -> View:
        cursor = Mark("", "black", "dashes", [np.log10(shift)] * 2, [0, top])
        return [*lines[name], cursor], cells[shift, name]

    start = formats.index("float32") if "float32" in formats else 0
    sliders = Slider("X₀", shifts, len(shifts) * 3 // 8), Slider("format", formats, start)
    axes = (
        Axis("log₁₀ X₀", decades[0], decades[-1]),
        lambda _, name: Axis("digits of the slope", 0, 1.04 * as_arithmetic(name).format.digits),
    )
    return Explorer(
        "The chapter's own problem: move the points, and change the format", sliders, *axes, view
    )


@experiment
@shift_options
@seeds_option(101)
@formats_option()
@methods_option(*METHODS)
def run(
    start: float,
    stop: float,
    points: int,
    seeds: int,
    formats: tuple[str, ...],
    methods: tuple[str, ...],
) -> Result:
    data = measure(partial(trial, settings_between(start, stop, points), methods), format=formats)
    typical = LINES.typical(data, seeds)
    figure = LINES.figure(typical, "digits of the slope", least=1.5)
    finding, rates = LINES.rates(typical)
    finding += by_default(""" In the shorter formats mgs and centred give way too, once the rounded
        mean of x is off by a fair share of the spread. Storing x costs a digit for each decade as
        well, so a line above the data limit has the exact slope of points that are already wrong.
        Where svd drops at once, it has judged the two columns to be dependent.""")
    tables = [rates, *LINES.tables(data, typical, "Correct digits of the slope")]
    problem = f"""{LINE_PROBLEM} {DIGITS} {TYPICAL} {ROUNDOFF} The condition number κ, here about 2
        X₀, is the factor by which the problem can magnify it. {methods_defined(methods)}"""
    shown = data.drop(columns="data_overflow")
    return Result(shown, finding, tables, figure, explorer(data), problem=problem)


if __name__ == "__main__":
    run()

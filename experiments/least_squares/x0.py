"""How many digits does a fitted slope keep as the points move away from zero?

Ten points lie at x = X₀ + 0.37 i. Prediction: the school sums and the normal equations lose two
digits for each decade of X₀, QR at most one, and centring next to none, until the rounded mean is
off by a fair share of the spread.
"""

from functools import partial

import numpy as np
import pandas as pd

import lab
from lab.arithmetic import as_arithmetic
from lab.data.chapter import shifted_line
from lab.data.portable import Floats
from lab.experiments import Rows, experiment, formats_option, measure, methods_option, seeds_option
from lab.experiments._findings import by_default, methods_defined
from lab.experiments.least_squares._chapter import LINE_PROBLEM, LINES, shift_options
from lab.experiments.least_squares._conditioning import rows_of
from lab.experiments.least_squares._families import (
    DATA,
    EXACT,
    TYPICAL,
    settings_between,
    with_storing,
)
from lab.fitting.problem import Problem
from lab.report import Result, colour
from lab.report.cells import cell_text
from lab.report.explorers import Axis, Explorer, Mark, Slider, View
from lab.report.plots import GREY, groups

SECTION = "6.2"
METHODS = "sums", "normal", "cgs", "mgs", "householder", "svd", "refined", "centred"
SHIFT, FORMAT = 1000, "float32"  # of the listing


def slope(x: Floats, y: Floats) -> float:
    n = len(x)
    sum_x = np.sum(x)
    sum_y = np.sum(y)
    sum_xy = np.sum(x * y)
    sum_xx = np.sum(x * x)
    top = n * sum_xy - sum_x * sum_y
    bottom = n * sum_xx - sum_x * sum_x
    return top / bottom


def explained() -> str:
    """Where the school formula loses its digits, line by line."""
    A, y = shifted_line(SHIFT)
    return repr(lab.explain(slope, A[:, 1], y, arithmetic=FORMAT))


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


def explorer(data: pd.DataFrame, typical: pd.DataFrame) -> Explorer:
    shifts, formats = list(data["x0"].unique()), list(data["format"].unique())
    shades = {name: colour(name, k) for k, name in enumerate(data["method"].unique())}
    shades[DATA] = "black"
    lines, reach = {}, typical.groupby("format")["x0"].max().clip(lower=shifts[1])
    for name, rows in groups(typical, "format"):
        lines[name] = [
            Mark(method, shades[method], "line", np.log10(part["x0"]), part["digits"])
            for method, part in groups(rows, "method")
        ]
    own: dict[tuple[float, str], list[tuple[str, float, str, bool]]] = {}
    columns = ["x0", "format", "method", "digits", "status", "lost_rank"]
    for shift, name, *outcome in with_storing(data)[columns].to_numpy():
        own.setdefault((shift, name), []).append(tuple(outcome))

    def across(shift: float, name: str) -> Axis:
        last = reach[name] if shift <= reach[name] else shifts[-1]
        return Axis("log₁₀ X₀", np.log10(shifts[0]), np.log10(last))

    def up(shift: float, name: str) -> Axis:
        return Axis("digits of the slope", 0, 1.05 * as_arithmetic(name).format.digits)

    def view(shift: float, name: str) -> View:
        x, cells = np.log10(shift), {}
        marks = [*lines[name], Mark("", GREY, "dashes", [x, x], [0, up(shift, name).high])]
        for method, digits, status, lost in own[shift, name]:
            cells[method] = cell_text(digits, status, lost)
            marks.append(Mark("", shades[method], "dots", [x], [0 if lost else digits]))
        return marks, cells

    start = formats.index("float32") if "float32" in formats else 0
    sliders = Slider("X₀", shifts, len(shifts) * 3 // 8), Slider("format", formats, start)
    title = "Move the points. Lines are typical; dots and numbers are the chapter's own problem"
    return Explorer(title, sliders, across, up, view)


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
    problem = f"""{LINE_PROBLEM} {TYPICAL} One rounding errs by at most u, which the problem can
        magnify by κ, here about 2 X₀. {methods_defined(methods)}"""
    listing = explained() if "sums" in methods else ""
    if listing:
        problem += f""" The listing follows sums at X₀ = {SHIFT} in {FORMAT}."""
    shown, sliders = data.drop(columns="data_overflow"), explorer(data, typical)
    return Result(shown, finding, tables, figure, sliders, problem=problem, listing=listing)


if __name__ == "__main__":
    run()

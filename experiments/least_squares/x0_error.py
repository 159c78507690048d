"""How far off is the slope by each of the chapter's three methods?

This is the chapter's own figure. Prediction: in float32 the school sums have one digit left at
X₀ = 1000 and divide by zero at 10,000, while MGS and centring are still right to the last digit.
"""

import math
from functools import partial

import numpy as np
import pandas as pd

import lab
from lab.arithmetic import as_arithmetic
from lab.data.chapter import shifted_line
from lab.data.portable import Floats
from lab.experiments import Rows, experiment, formats_option, measure, methods_option
from lab.experiments._findings import ROUNDOFF, listed, methods_defined
from lab.experiments.least_squares._chapter import LINE_PROBLEM, LINES, shift_options
from lab.experiments.least_squares._conditioning import rows_of
from lab.experiments.least_squares._families import settings_between
from lab.fitting.problem import Problem
from lab.report import Result, Table, colour
from lab.report.cells import cell_text
from lab.report.plots import GUIDE, format_panels, groups, label_ends
from lab.report.tables import by_decade, pivot

SECTION = "6.2"
WRONG = 0.01  # the error that the finding looks for


def trial(shifts: Floats, methods: tuple[str, ...], rng: np.random.Generator, format: str) -> Rows:
    problem, rows = Problem(*shifted_line(shifts), format), []
    fits = {method: LINES.solve(problem, method) for method in methods}
    lost = np.logical_or(fits[methods[0]].lost_rank, fits[methods[0]].data_overflow)
    slopes = [
        None if gone else lab.reference.lstsq(A, y)[1]
        for A, y, gone in zip(problem.A, problem.b, lost, strict=True)
    ]
    for method, fit in fits.items():
        pairs = zip(fit.x[:, 1], slopes, strict=True)
        errors = [math.inf if true is None else lab.error(x, true) for x, true in pairs]
        ended = {"status": fit.status, "lost_rank": fit.lost_rank}
        rows += rows_of({"method": method, "x0": shifts, "error": errors, **ended})
    return rows


def cell(rows: pd.DataFrame) -> str:
    error, status, lost_rank = rows[["error", "status", "lost_rank"]].iloc[0]
    return f"{error:.1e}" if math.isfinite(error) else cell_text(0, status, lost_rank)


def first_wrong(name: str, rows: pd.DataFrame) -> str:
    starts = rows[rows["error"] > WRONG].groupby("method", sort=False)["x0"].min()
    never = [method for method in rows["method"].unique() if method not in starts]
    parts = [f"for {method} at X₀ = {float(f'{x0:.2g}'):g}" for method, x0 in starts.items()]
    parts += [f"nowhere in the range for {listed(never)}"] * bool(never)
    return f"In {name} the error first passes {WRONG:.0%} {listed(parts)}."


@experiment
@shift_options
@formats_option("float32", "float64")
@methods_option("sums", "mgs", "centred")
def run(
    start: float, stop: float, points: int, formats: tuple[str, ...], methods: tuple[str, ...]
) -> Result:
    data = measure(partial(trial, settings_between(start, stop, points), methods), format=formats)
    figure, panels = format_panels(data)
    tables = []
    for ax, name, rows in panels:
        u = as_arithmetic(name).u
        ax.set(xscale="log", yscale="log", ylim=(u / 100, 30 * u**-0.12))
        ax.set(xlim=(start, stop), xlabel="X₀", ylabel="relative error of the slope")
        for k, (method, part) in enumerate(groups(rows, "method")):
            shade, failed = colour(method, k), part["x0"][np.isinf(part["error"])]
            ax.plot(
                part["x0"], part["error"].clip(lower=u / 100), color=shade, label=method, lw=1.8
            )
            lane = np.full(len(failed), 0.985 - 0.025 * k)
            ax.plot(failed, lane, "x", color=shade, transform=ax.get_xaxis_transform())
        ax.axhline(u, linestyle="--", label="u", **GUIDE)
        label_ends(ax)
        frame = pivot(by_decade(rows, "x0"), "x0", "method", cell).rename(columns={"x0": "X₀"})
        tables.append(Table(f"The relative error of the slope in {name}.", frame))
    figure.supxlabel("A cross means that the method gave no answer.", fontsize="medium")
    finding = " ".join(first_wrong(name, rows) for name, rows in groups(data, "format"))
    problem = f"""{LINE_PROBLEM} The error is relative to the exact slope of the stored points. Each
        X₀ is a single problem, so the lines are ragged. {ROUNDOFF} {methods_defined(methods)}"""
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

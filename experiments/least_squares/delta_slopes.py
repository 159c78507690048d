"""What happens to the two slopes as their features draw together?

This is the chapter's own figure. Prediction: the slopes grow like 1/δ with opposite signs while
the fit hardly improves, and dropping the smallest singular value brings both to 0.5.
"""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lab.data.chapter import near_twins
from lab.data.portable import Floats
from lab.experiments import Rows, experiment, formats_option, measure
from lab.experiments._findings import KAPPA, by_default
from lab.experiments.least_squares._chapter import (
    TWINS_PROBLEM,
    coefficients,
    coefficients_table,
    gap_options,
    threshold_option,
    twins,
)
from lab.experiments.least_squares._conditioning import rows_of
from lab.experiments.least_squares._families import settings_between
from lab.fitting.problem import Problem
from lab.report import Result
from lab.report.plots import BLUE, RED, format_panels, groups, label_ends

SECTION = "6.4"


def trial(deltas: Floats, threshold: float, rng: np.random.Generator, format: str) -> Rows:
    problem, rows = Problem(*near_twins(deltas), format), []
    for method in "svd", "truncated":
        fit = twins(threshold).solve(problem, method)
        rows += rows_of(
            {"method": method, "delta": deltas, **coefficients(fit), "status": fit.status}
        )
    return rows


def draw(ax: Axes, full: pd.DataFrame, cut: pd.DataFrame) -> None:
    for column, name, shade, phase in ("b1", "b₁", BLUE, 0), ("b2", "b₂", RED, 2):
        ax.plot(
            full[column], color=shade, linewidth=2.6, label=f"{name}: {full[column].iloc[0]:.4g}"
        )
        label = f"{name}, truncated: {cut[column].iloc[0]:.3g}"
        ax.plot(cut[column], color=shade, linewidth=3.5, ls=(phase, (2, 2)), label=label)
    ax.set_yscale("symlog", linthresh=1)
    ax.yaxis.set_major_formatter("{x:g}")
    ax.set(xscale="log", xlim=(full.index[-1], full.index[0]))
    ax.set(xlabel="δ, shrinking to the right", ylabel="slope (logarithmic beyond ±1)")
    ax.minorticks_off()
    label_ends(ax)


@experiment
@gap_options
@threshold_option
@formats_option("float64")
def run(
    start: float, stop: float, points: int, threshold: float, formats: tuple[str, ...]
) -> Result:
    data = measure(partial(trial, settings_between(start, stop, points), threshold), format=formats)
    figure, panels = format_panels(data)
    finding = ""
    for ax, name, rows in panels:
        full, cut = (part.set_index("delta") for _, part in groups(rows, "method"))
        draw(ax, full, cut)
        ends = [
            "{b1:.4g} and {b2:.4g}, with rank {rank} and an RSS of {rss:.3g}".format(**fit.iloc[0])
            for fit in (full, cut)
        ]
        finding += (
            f"In {name} at δ = {start:g}, the slopes are {ends[0]}. Truncated, they are {ends[1]}. "
        )
    finding += by_default("""The huge slopes are no rounding error. They are the exact answer, which
        uses the tiny difference between the features to fit the noise.""")
    tables = [coefficients_table(rows, name) for name, rows in groups(data, "format")]
    problem = f"""{TWINS_PROBLEM} It is solved by the singular value decomposition, and again
        truncated: without the singular values that are at most {threshold:g} of the largest. The
        rank counts those that are kept, and RSS is the sum of squared residuals. {KAPPA}"""
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

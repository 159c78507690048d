"""How many digits does a fitted slope keep as the points move away from zero?

Ten points lie at x = X₀ + 0.37 i. Prediction: the school sums and the normal equations lose two
digits for each decade of X₀, QR at most one, and centring next to none, until the rounded mean is
off by a fair share of the spread.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from lab.arithmetic import as_arithmetic
from lab.data.chapter import shifted_line
from lab.data.portable import Floats, log_spaced
from lab.experiments import (
    Rows,
    experiment,
    formats_option,
    measure,
    methods_option,
    number_option,
)
from lab.experiments.least_squares._batches import rows_of
from lab.fitting.problem import Problem
from lab.report import Result, colour, digits_table, legend
from lab.report.cells import cell_text
from lab.report.explorers import Axis, Explorer, Mark, Slider, View
from lab.report.plots import digits_panel, format_panels, groups
from lab.report.tables import by_decade, storing_alone
from lab.solvers import Method, centred_sums, school_sums

SECTION = "6.2"
METHODS = "sums", "normal", "cgs", "mgs", "householder", "svd", "refined", "centred"
LINE_METHODS = {
    "sums": Method(lambda A, y: school_sums(A[..., 1], y)),
    "centred": Method(lambda A, y: centred_sums(A[..., 1], y)),
}


def trial(shifts: Floats, methods: tuple[str, ...], rng: np.random.Generator, format: str) -> Rows:
    problem = Problem(*shifted_line(shifts), format)  # Every X₀ at once, as a batch.
    rows: list[Mapping[str, object]] = []
    for method in methods:
        fit = problem.solve(LINE_METHODS.get(method, method))
        columns = {
            "method": method,
            "x0": shifts,
            "slope": np.asarray(fit.x[:, 1]),
            "digits": fit.coefficient_digits[:, 1],
            "data_digits": fit.coefficient_data_digits[:, 1],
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
    for row in storing_alone(data).itertuples():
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
        Axis("correct digits of the slope", 0, top + 0.5),
    )
    return Explorer("Move the points, and change the format", sliders, *axes, view)


@experiment
@number_option("start", 1.0, 1e-30, 1e30, "The smallest X₀.")
@number_option("stop", 1e8, 1e-30, 1e30, "The largest X₀.")
@number_option("points", 161, 2, 10_000, "Values of X₀, spaced logarithmically.")
@formats_option()
@methods_option(*METHODS)
def run(
    start: float, stop: float, points: int, formats: tuple[str, ...], methods: tuple[str, ...]
) -> Result:
    if start >= stop:
        raise ValueError(f"--start ({start:g}) must be below --stop ({stop:g})")
    data = measure(partial(trial, log_spaced(start, stop, points), methods), format=formats)
    figure, panels = format_panels(data)
    tables = []
    for ax, name, rows in panels:
        digits_panel(ax, rows, "x0", name, smooth=points // 32 * 2 + 1)
        ax.set(xlabel="X₀", ylabel="correct digits of the slope")
        caption = f"Correct digits of the slope in {name}. The last column is what storing left."
        tables.append(digits_table(storing_alone(by_decade(rows, "x0")), "x0", "method", caption))
    legend(figure, 7)
    finding = """The school sums and the normal equations lose two digits for each decade of X₀, and
        Householder and the SVD one. MGS on [A y] and centring hold on for longer, but not for ever.
        Past the data limit, even the exact slope of the stored points is wrong."""
    return Result(data.drop(columns="data_overflow"), finding, tables, figure, explorer(data))


if __name__ == "__main__":
    run()

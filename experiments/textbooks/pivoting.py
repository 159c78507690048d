"""When does Gaussian elimination give a wrong answer, and does pivoting always cure it?

Prediction: without pivoting, each decade by which a pivot is small costs a digit. Partial pivoting
cures that, but loses a bit for each row of Wilkinson's matrix, where complete pivoting holds on.
On Hilbert's matrix the residual stays near u while the answer loses every digit.
"""

import numpy as np
import pandas as pd

import lab
from lab.arithmetic import as_arithmetic
from lab.arithmetic.kinds import Floats
from lab.data import hilbert, wilkinson
from lab.data.portable import product
from lab.experiments import Rows, experiment, formats_option, measure, seeds_option
from lab.report import Result, Table, curves, digits_table, legend, panels
from lab.report.plots import GUIDE, groups
from lab.report.tables import pivot

METHODS = "lu_nopivot", "lu", "lu_complete"
TINY, GROWTH, HILBERT = "a tiny pivot", "Wilkinson's matrix", "Hilbert's matrix"
# What each matrix's parameter k means, and its values.
CASES = {
    TINY: ("k, where the first pivot is 10⁻ᵏ", range(11)),
    GROWTH: ("order k", range(2, 33, 3)),
    HILBERT: ("order k", range(2, 13)),
}


def matrix(name: str, k: int) -> Floats:
    if name == TINY:
        return np.array([[1 / 10**k, 1], [1, -1]])  # κ is under 3, whatever the pivot.
    return wilkinson(k) if name == GROWTH else hilbert(k)


def trial(rng: np.random.Generator, format: str, case: str, seed: int) -> Rows:
    rows = []
    for k in CASES[case][1]:
        A = matrix(case, k)
        problem = lab.Problem(A, product(A, 1 + rng.random(len(A))), format)
        for method in METHODS:
            fit = problem.solve(method)
            measures = {"growth": fit.growth, "backward_error": fit.backward_error}
            rows.append({"k": k, "method": method, **fit.columns(), **measures})
    return rows


def hilbert_table(rows: pd.DataFrame, format: str) -> Table:
    medians = rows[rows["method"] == "lu"].groupby("k")[["digits", "backward_error"]].median()
    frame = pd.DataFrame(
        {
            "order": medians.index,
            "correct digits": medians["digits"].map("{:.1f}".format),
            "relative residual": medians["backward_error"].map("{:.1e}".format),
        }
    )
    caption = (
        f"{HILBERT} in {format}, with partial pivoting: ‖b − Ax‖ / (‖A‖ ‖x‖ + ‖b‖) stays small."
    )
    return Table(caption, frame)


@experiment
@formats_option("float32")
@seeds_option(9)
def run(formats: tuple[str, ...], seeds: int) -> Result:
    data = measure(trial, format=formats, case=CASES, seed=range(seeds))
    figure, axes = panels(3 * len(formats), 3)
    places, tables = iter(axes), []
    for format, own in groups(data, "format"):
        limit = as_arithmetic(format).format.digits
        for (case, rows), ax in zip(groups(own, "case"), places, strict=False):
            curves(ax, rows, "k", dashes=True)
            ax.set(title=f"{case} ({format})", xlabel=CASES[case][0], ylabel="correct digits")
            ax.set_ylim(-0.08 * limit, 1.2 * limit)
            if case == HILBERT:
                residuals = rows[rows["method"] == "lu"].groupby("k")["backward_error"].median()
                small = -np.log10(residuals.clip(10**-limit, 1))
                ax.plot(small, linestyle="--", label="digits that the residual suggests", **GUIDE)
                tables.append(hilbert_table(rows, format))
                continue
            caption = f"Median digits in {format} with {case}, for each {CASES[case][0]}."
            tables.append(digits_table(rows, "k", "method", caption))
            if case == GROWTH:
                growths = pivot(rows, "k", "method", lambda group: group["growth"].median())
                tables.append(Table(f"How far the entries of {case} grow in {format}.", growths))
    legend(figure)
    finding = """Elimination subtracts multiples of one row from the others, and is as accurate as
        its entries stay small. A tiny pivot makes them huge, which exchanging rows (lu) prevents.
        Wilkinson's matrix doubles them at every step all the same, unless columns are exchanged too
        (lu_complete). Hilbert's matrix is another matter: it is ill-conditioned, so a tiny residual
        sits beside a wrong answer, and no pivoting helps."""
    return Result(data, finding, tables, figure)


if __name__ == "__main__":
    run()

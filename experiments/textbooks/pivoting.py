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
from lab.data.portable import function, product
from lab.experiments import Rows, experiment, formats_option, measure, seeds_option
from lab.experiments._findings import DIGITS, by_default, valued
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
    caption = f"{HILBERT} in {format}, with partial pivoting. The relative residual is "
    caption += "‖b − Ax‖ / (‖A‖ ‖x‖ + ‖b‖)."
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
            ax.set(title=f"{case}\n{format}", xlabel=CASES[case][0], ylabel="correct digits")
            ax.set_ylim(-0.08 * limit, 1.2 * limit)
            if case == HILBERT:
                residuals = rows[rows["method"] == "lu"].groupby("k")["backward_error"].median()
                small = np.minimum(-function("log10", residuals.clip(upper=1)), limit)
                ax.plot(
                    residuals.index,
                    small,
                    linestyle="--",
                    label="digits that the residual suggests",
                    **GUIDE,
                )
                tables.append(hilbert_table(rows, format))
                continue
            caption = f"Median digits in {format} with {case}, for each {CASES[case][0]}."
            tables.append(digits_table(rows, "k", "method", caption))
            if case == GROWTH:
                growths = pivot(rows, "k", "method", lambda group: group["growth"].median())
                tables.append(Table(f"How far the entries of {case} grow in {format}.", growths))
    legend(figure)
    first = data[data["format"] == formats[0]]
    last = first[first["k"] == first.groupby("case")["k"].transform("max")]
    kept = last.groupby(["case", "method"], sort=False)["digits"].median()
    finding = f"These digits are left in {formats[0]} at the largest k. "
    finding += " ".join(f"With {case}: {valued(kept.loc[case])}." for case in CASES)
    finding += by_default(""" Elimination is accurate as long as its entries stay small. A tiny
        pivot makes them huge, which exchanging rows prevents. Wilkinson's matrix doubles them at
        every step all the same, unless columns are exchanged too. Hilbert's matrix is
        ill-conditioned, so no pivoting helps, and a tiny residual sits beside a wrong answer.""")
    problem = f"""Gaussian elimination solves Ax = b by subtracting multiples of one row from the
        others, dividing by an entry called the pivot. The method lu_nopivot takes the pivots as
        they come; lu exchanges rows to get the largest in its column (partial pivoting);
        lu_complete exchanges columns too. The matrices are 2 × 2 with a tiny first entry;
        Wilkinson's, with 1 on the diagonal and in the last column and −1 below; and Hilbert's, with
        entries 1 / (i + j − 1). {DIGITS}"""
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

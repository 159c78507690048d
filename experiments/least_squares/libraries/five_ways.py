"""Do five ways of fitting one line agree, with x near a million?

Prediction: the two that form AᵀA lose twice the digits that QR and the SVD do, unless they are
lucky, and centring loses none. NumPy's own routines run beside the lab's.
"""

import numpy as np
from numpy.typing import NDArray

from lab.arithmetic import Array
from lab.data.chapter import shifted_line
from lab.data.portable import Floats
from lab.experiments import Row, experiment, formats_option, measure
from lab.experiments._findings import DIGITS, by_default, listed, methods_defined
from lab.fitting.problem import Problem
from lab.report import Result, colour, digits_table, panels
from lab.report.plots import groups
from lab.solvers import centred_sums

SECTION = "6.8"
PORTABLE = False  # Another BLAS may be luckier, or less lucky.
CASES = {"x = 1e6 + i": (1e6, 1), "x = 1e7 + 0.37 i": (1e7, 0.37)}


def numpy_qr(A: Floats, y: Floats) -> NDArray[np.floating]:
    Q, R = np.linalg.qr(A)
    return np.linalg.solve(R, Q.T @ y)


def centred(A: Array, y: Array) -> Array:
    return centred_sums(A[:, 1], y).x


WAYS = {
    "inverse": lambda A, y: np.linalg.inv(A.T @ A) @ A.T @ y,
    "normal": lambda A, y: np.linalg.solve(A.T @ A, A.T @ y),
    "householder": numpy_qr,
    "svd": lambda A, y: np.linalg.lstsq(A, y)[0],
    "centred": centred,
}


@experiment
@formats_option("float64")
def run(formats: tuple[str, ...]) -> Result:
    def trial(rng: np.random.Generator, case: str, source: str, method: str) -> Row:
        A, y = shifted_line(*CASES[case], noise=0.01)
        if source == "NumPy":
            x = WAYS[method](A, y)  # Inside a method, np.linalg would be the lab's own.
            fit = Problem(A, y).solve(lambda *_: x)
        else:
            fit = Problem(A, y, source.removeprefix("lab ")).solve(
                centred if method == "centred" else method
            )
        slope, digits = float(fit.x[1]), fit.coefficient_digits[1]
        if source == "NumPy":  # Past the first wrong digit, the slope only tells which BLAS ran.
            slope, digits = float(f"{slope:.{int(digits)}e}"), round(digits, 1)
        return {"slope": slope, **fit.columns(), "digits": digits}

    sources = "NumPy", *(f"lab {name}" for name in formats)
    data = measure(trial, case=CASES, source=sources, method=WAYS)
    figure, axes = panels(2)
    for ax, (case, rows) in zip(axes, groups(data, "case"), strict=True):
        labels = [
            f"{method}, {source}"
            for source, method in zip(rows["source"], rows["method"], strict=True)
        ]
        order = np.argsort([list(WAYS).index(method) for method in rows["method"]], kind="stable")
        rows = rows.iloc[order]
        bars = ax.barh(
            np.take(labels, order),
            rows["digits"],
            color=[colour(method) for method in rows["method"]],
        )
        ax.bar_label(bars, fmt="%.1f", padding=3)
        ax.set(
            title=case, xlabel="correct digits of the slope", xlim=(0, 1.12 * data["digits"].max())
        )
        ax.invert_yaxis()
    tables = [
        digits_table(
            rows,
            "method",
            "source",
            f"Digits of the slope for {case}: NumPy in float64, and the lab.",
        )
        for case, rows in groups(data, "case")
    ]
    spans = (
        f"from {rows['digits'].min():.1f} to {rows['digits'].max():.1f} for {case}"
        for case, rows in groups(data, "case")
    )
    finding = by_default("No. ") + f"The slope's correct digits run {listed(spans)}."
    finding += by_default(""" The loss belongs to the algorithm, not the library, though luck plays
        a part: with whole numbers for x, AᵀA is exact, and the lab's Cholesky happens to do
        well.""")
    problem = f"""A line is fitted to ten points far from zero, by five formulas that are equal on
        paper. Each runs in NumPy's own routines, in float64, and in the lab's. {DIGITS}
        {methods_defined(WAYS)} NumPy solves the normal equations by elimination instead."""
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

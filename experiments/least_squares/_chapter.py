"""The chapter's two families of problems: a line far from zero, and two features nearly alike."""

import numpy as np
import pandas as pd

import lab
from lab.data.chapter import TWIN_SIGNS, near_twins, shifted_line
from lab.data.portable import Floats
from lab.experiments import number_option
from lab.experiments.least_squares._families import Data, Family, range_options
from lab.fitting.fit import Fit
from lab.fitting.problem import Problem
from lab.report import Table
from lab.report.tables import by_decade
from lab.solvers import Method, centred_sums, school_sums

LINE_PROBLEM = """A straight line is fitted to ten points at x = X₀ + 0.37 i, with y = 2 + 0.5 i
    plus a little noise. Its true slope does not depend on X₀."""
LINE_METHODS = {
    "sums": Method(lambda A, y: school_sums(A[..., 1], y)),
    "centred": Method(lambda A, y: centred_sums(A[..., 1], y)),
}
shift_options = range_options("X₀", 1.0, 1e8, 161)


def form_line(shifts: Floats, format: str) -> Data:
    A, y = (lab.array(part, format) for part in shifted_line(0))
    return A + shifts[:, None, None] * [0, 1], np.tile(y, (len(shifts), 1))


def line_cond(shifts: Floats) -> Floats:
    """That of the columns 1 and x once they have equal lengths, which is what predicts the loss."""
    x = lab.array(shifted_line(0)[0][:, 1])
    mean, spread = shifts + float(x.mean()), float(x.std())
    return (mean + np.sqrt(mean * mean + spread * spread)) / spread


def solve_line(problem: Problem, method: str) -> Fit:
    return problem.solve(LINE_METHODS.get(method, method))


LINES = Family("x0", "X₀", form_line, line_cond, solve_line, scored=1)

TWINS_PROBLEM = """The model y = a + b₁ x₁ + b₂ x₂ is fitted to eight points, with x₁ = 0 to 7 and
    x₂ = x₁ ± δ. The data were made with a = 1, b₁ = b₂ = 0.5 and a little noise."""
THRESHOLD = 5e-3  # between the last singular value's share at δ = 0.01 and at δ = 0.1
gap_options = range_options("δ", 1e-5, 1.0, 51)
threshold_option = number_option(
    "threshold", THRESHOLD, 0, 1, "`truncated` drops σ at or below this share of σ₁."
)


def form_twins(deltas: Floats, format: str) -> Data:
    A, y = (lab.array(part, format) for part in near_twins(0))
    gaps = deltas[:, None] * TWIN_SIGNS
    return A + gaps[:, :, None] * [0, 0, 1], y + gaps / 2


def twins_cond(deltas: Floats) -> Floats:
    return np.asarray(lab.lstsq(*near_twins(deltas), "mgs").cond)


def twins(threshold: float) -> Family:
    def solve(problem: Problem, method: str) -> Fit:
        return problem.solve("svd", threshold) if method == "truncated" else problem.solve(method)

    return Family("delta", "δ", form_twins, twins_cond, solve)


def coefficients(fit: Fit) -> dict[str, object]:
    a, b1, b2 = np.asarray(fit.x).T
    return {"a": a, "b1": b1, "b2": b2, "rss": fit.rss, "rank": fit.rank, "cond": fit.cond}


def coefficients_table(rows: pd.DataFrame, format: str) -> Table:
    names = {"delta": "δ", "cond": "κ", "b1": "b₁", "b2": "b₂", "rss": "RSS"}
    ordered = by_decade(rows, "delta").sort_values(["method", "delta"], ascending=[True, False])
    frame = ordered[["method", "delta", "cond", "rank", "a", "b1", "b2", "rss"]]
    caption = f"The chapter's coefficients in {format}. RSS is the sum of squared residuals."
    return Table(caption, frame.rename(columns=names))

"""How many digits does a fit keep when two of its features differ by only δ?

The columns are 1, x₁ and x₂ = x₁ ± δ. Prediction: for each decade of δ the normal equations lose
two digits, and Householder and the SVD one. Dropping the smallest singular value stops the loss.
"""

from functools import partial

import numpy as np

import lab
from lab.data.chapter import near_twins
from lab.data.portable import Floats, function
from lab.experiments import Rows, experiment, formats_option, measure, methods_option, seeds_option
from lab.experiments._findings import by_default, methods_defined
from lab.experiments.least_squares._chapter import (
    TWINS_PROBLEM,
    coefficients,
    coefficients_table,
    gap_options,
    threshold_option,
    twins,
)
from lab.experiments.least_squares._conditioning import rows_of
from lab.experiments.least_squares._families import EXACT, TYPICAL, settings_between
from lab.fitting.problem import Problem
from lab.report import Result, colour
from lab.report.explorers import Axis, Explorer, Mark, Slider, View
from lab.report.plots import GREY

SECTION = "6.4"
METHODS = "normal", "cgs", "mgs", "householder", "svd", "refined", "truncated"
SLIDER_THRESHOLDS = 1e-12, 1e-9, 1e-6, 1e-5, 1e-4, 1e-3, 5e-3, 0.01, 0.03, 0.1, 0.3


def trial(
    deltas: Floats,
    threshold: float,
    methods: tuple[str, ...],
    rng: np.random.Generator,
    format: str,
) -> Rows:
    family, problem, rows = twins(threshold), Problem(*near_twins(deltas), format), []
    for method in methods:
        fit, rcond = family.solve(problem, method), threshold if method == "truncated" else None
        columns = {"method": method, "delta": deltas, **coefficients(fit), **fit.columns()}
        columns["data_digits"] = family.data_digits(fit, family.form(deltas, EXACT), rcond)
        rows += rows_of(columns | {"data_overflow": fit.data_overflow})
    return rows


def explorer(deltas: Floats, format: str) -> Explorer:
    A, y = near_twins(deltas)
    problem, decades = Problem(A, y, format), np.log10(deltas)
    s = lab.array(lab.solvers.jacobi_svd(problem.A).s, "float64")
    shares = function("log10", s / s[:, :1])
    lines = [
        Mark(f"σ{'₁₂₃'[k]} / σ₁", colour(k, k), "line", decades, shares[:, k]) for k in range(3)
    ]
    fits = {threshold: problem.solve("svd", threshold) for threshold in SLIDER_THRESHOLDS}

    def view(delta: float, threshold: float) -> View:
        i, fit = list(deltas).index(delta), fits[threshold]
        rank, rss = int(np.ravel(fit.rank)[i]), np.ravel(fit.rss)[i]
        cut = Mark("τ", GREY, "dashes", decades[[0, -1]], [np.log10(threshold)] * 2)
        kept = Mark("kept", "black", "dots", [decades[i]] * rank, shares[i, :rank])
        figures = dict(zip(("a", "b₁", "b₂"), np.asarray(fit.x[i]), strict=True))
        return [*lines, cut, kept], {"rank": rank, **figures, "RSS": rss}

    sliders = Slider("δ", deltas, len(deltas) * 2 // 5), Slider("threshold τ", SLIDER_THRESHOLDS)
    axes = Axis("log₁₀ δ", decades[0], decades[-1]), Axis("log₁₀ of σ / σ₁", -12.5, 0.5)
    return Explorer(
        f"Bring the features together, and cut the spectrum, in {format}", sliders, *axes, view
    )


@experiment
@gap_options
@threshold_option
@seeds_option(101)
@formats_option()
@methods_option(*METHODS)
def run(
    start: float,
    stop: float,
    points: int,
    threshold: float,
    seeds: int,
    formats: tuple[str, ...],
    methods: tuple[str, ...],
) -> Result:
    family, deltas = twins(threshold), settings_between(start, stop, points)
    data = measure(partial(trial, deltas, threshold, methods), format=formats)
    typical = family.typical(data, seeds)
    figure = family.figure(typical, "digits of a, b₁, b₂", least=0.6)
    finding, rates = family.rates(typical)
    finding += by_default(""" Refinement solves the stored problem, but storing x₂ has already cost
        a digit for each decade. Truncation escapes both losses, since it asks another question, and
        a well-conditioned one. Where svd drops at once, it has judged x₁ and x₂ to be
        dependent.""")
    last = data[data["format"] == formats[-1]]
    shown = [method for method in methods if method in ("svd", "truncated")] or methods[:1]
    tables = [
        rates,
        *family.tables(data, typical, "Correct digits"),
        coefficients_table(last[last["method"].isin(shown)], formats[-1]),
    ]
    problem = f"""{TWINS_PROBLEM} {TYPICAL} One rounding errs by at most u, which the problem can
        magnify by κ, here about 8 / δ. {methods_defined(methods)}"""
    if "truncated" in methods:
        problem += f""" Small means at most {threshold:g} of the largest, and that method is judged
            by the exact truncated solution."""
    sliders = explorer(deltas, formats[-1])
    return Result(
        data.drop(columns="data_overflow"), finding, tables, figure, sliders, problem=problem
    )


if __name__ == "__main__":
    run()

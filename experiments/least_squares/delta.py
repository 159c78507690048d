"""What happens to a fit when two of its features differ by only δ?

The columns are 1, x₁ and x₂ = x₁ ± δ. Prediction: the two slopes grow like 1/δ with opposite
signs while the fit hardly improves, and dropping the smallest singular value brings both to 0.5.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

import lab
from lab.data.chapter import near_twins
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
from lab.report import Result, Table, colour, digits_table, legend
from lab.report.explorers import Axis, Explorer, Mark, Slider, View
from lab.report.plots import GREY, digits_panel, format_panels, groups
from lab.report.tables import by_decade, storing_alone

SECTION = "6.4"
METHODS = "normal", "cgs", "mgs", "householder", "svd", "refined", "truncated"
THRESHOLD = 5e-3  # between the last singular value's share at δ = 0.01 and at δ = 0.1
SLIDER_THRESHOLDS = 1e-12, 1e-9, 1e-6, 1e-5, 1e-4, 1e-3, 5e-3, 0.01, 0.03, 0.1, 0.3


def trial(
    deltas: Floats,
    threshold: float,
    methods: tuple[str, ...],
    rng: np.random.Generator,
    format: str,
) -> Rows:
    problem = Problem(*near_twins(deltas), format)
    rows: list[Mapping[str, object]] = []
    for method in methods:
        fit = problem.solve("svd", threshold) if method == "truncated" else problem.solve(method)
        columns: dict[str, object] = {"method": method, "delta": deltas}
        columns |= dict(zip(("a", "b1", "b2"), np.asarray(fit.x).T, strict=True))
        columns |= {"rss": fit.rss, "rank": fit.rank, "cond": fit.cond, **fit.columns()}
        rows += rows_of(columns | {"data_overflow": fit.data_overflow})
    return rows


def explorer(deltas: Floats) -> Explorer:
    A, y = near_twins(deltas)
    problem, decades = Problem(A, y), np.log10(deltas)
    s = np.asarray(lab.solvers.jacobi_svd(problem.A).s)
    shares = np.log10(s / s[:, :1])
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
        "Bring the features together, and cut the spectrum (float64)", sliders, *axes, view
    )


@experiment
@number_option("start", 1e-5, 1e-30, 1e30, "The smallest δ.")
@number_option("stop", 1.0, 1e-30, 1e30, "The largest δ.")
@number_option("points", 51, 2, 10_000, "Values of δ, spaced logarithmically.")
@number_option("threshold", THRESHOLD, 0, 1, "`truncated` drops σ at or below this share of σ₁.")
@formats_option()
@methods_option(*METHODS)
def run(
    start: float,
    stop: float,
    points: int,
    threshold: float,
    formats: tuple[str, ...],
    methods: tuple[str, ...],
) -> Result:
    if start >= stop:
        raise ValueError(f"--start ({start:g}) must be below --stop ({stop:g})")
    deltas = log_spaced(start, stop, points)
    data = measure(partial(trial, deltas, threshold, methods), format=formats)
    figure, panels = format_panels(data)
    for ax, name, rows in panels:
        digits_panel(ax, rows, "delta", name, smooth=points // 24 * 2 + 1)
        ax.set(xlabel="δ")
    legend(figure)

    decades = by_decade(data, "delta")
    shown = [method for method in methods if method in ("svd", "truncated")] or methods[:1]
    last = decades[(decades["format"] == formats[-1]) & decades["method"].isin(shown)]
    caption = f"Coefficients in {formats[-1]}. The full slopes explode, while the RSS only halves."
    tables = [Table(caption, last[["method", "delta", "cond", "rank", "a", "b1", "b2", "rss"]])]
    for name, rows in groups(decades, "format"):
        caption = f"Correct digits in {name}; truncated is judged by the exact truncated solution."
        tables.append(digits_table(storing_alone(rows), "delta", "method", caption))
    finding = f"""As δ shrinks, the exact slopes run off to ±0.03/δ: they are fitting the noise, and
        no algorithm can help. Rounding adds its own loss, twice as fast for the normal equations.
        Dropping singular values under {threshold:g} of the largest asks a well-conditioned question
        instead, and keeps its digits."""
    return Result(data.drop(columns="data_overflow"), finding, tables, figure, explorer(deltas))


if __name__ == "__main__":
    run()

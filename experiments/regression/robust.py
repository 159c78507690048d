"""Do robust fits predict better than least squares when a few districts are extreme?

Prediction: Huber's fits barely change the test error, but they change the weight of occupancy
twentyfold, because a handful of districts set it in the squared loss. Trimming and most runs of
RANSAC predict worse.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from lab.data.portable import Floats
from lab.experiments import Row, experiment, housing_option, seeds_option
from lab.experiments._findings import by_default
from lab.experiments.regression._housing import HOUSING, OCCUPANCY, SPLIT, study
from lab.report import Result, Table, legend, panels
from lab.report.plots import BLUE, GREY, RED
from lab.solvers import huber_regression

SECTION = "2"
USUAL = "without the fullest"


@experiment
@housing_option
@seeds_option(30)
def run(data: Path | None, seeds: int) -> Result:
    s = study(data)
    usual = s.testing[0][:, OCCUPANCY] < s.testing[0][:, OCCUPANCY].max()

    def row(fit: str, weights: Floats, errors: Floats | None = None) -> Row:
        errors = abs(s.test_errors(weights) if errors is None else errors)
        return {
            "fit": fit,
            "AveOccup weight": weights[OCCUPANCY],
            "test MAE": errors.mean(),
            USUAL: errors[usual].mean(),
        }

    fits = pd.DataFrame(
        [
            row("least squares", s.weights),
            row("Huber, δ = 1, reweighted", np.asarray(huber_regression(*s.training).x)),
            row("Huber, scikit-learn", s.huber),
            row("top 1% trimmed", *s.trimmed[1:]),
        ]
    )
    draws = pd.DataFrame(row(f"RANSAC, seed {seed}", s.ransac(seed)) for seed in range(seeds))
    shown = pd.concat(
        [
            fits,
            draws[:1],
            draws.median(numeric_only=True).to_frame().T.assign(fit=f"RANSAC, median of {seeds}"),
        ]
    )

    figure, (left, right) = panels(2, height=4.6)
    left.bar_label(
        left.barh(shown["fit"], shown["AveOccup weight"], color=GREY), fmt="%.3f", padding=3
    )
    left.set(xlabel="weight of standardised occupancy")
    left.margins(x=0.3)
    rows = np.arange(len(shown))
    for shift, column, shade, label in (
        (-0.2, "test MAE", BLUE, "all test districts"),
        (0.2, USUAL, RED, "without the fullest one"),
    ):
        bars = right.barh(rows + shift, shown[column], 0.4, color=shade, label=label)
        right.bar_label(bars, fmt="%.3f", padding=3)
    right.margins(x=0.18)
    right.set(xlabel="mean absolute test error", yticks=rows, yticklabels=[])
    legend(figure)
    for ax in left, right:
        ax.set_ylim(len(shown) - 0.4, -0.6)
    rank = int((draws["test MAE"] <= draws["test MAE"][0]).sum())
    plain, _, huber, trimmed = fits.to_dict("records")
    finding = f"""The test error is {plain["test MAE"]:.3f} for least squares,
        {huber["test MAE"]:.3f} for scikit-learn's Huber fit, {trimmed["test MAE"]:.3f} after
        trimming, and a median of {draws["test MAE"].median():.3f} for RANSAC over {seeds} seeds.
        The lecture's seed, 0, comes in place {rank} of those. Without the one test district of
        highest occupancy (the fullest), the error is
        {plain[USUAL]:.3f} for least squares, {huber[USUAL]:.3f} for Huber and {trimmed[USUAL]:.3f}
        after trimming."""
    finding = (
        by_default("Only on ordinary districts. ")
        + finding
        + by_default(""" The robust fits give occupancy a real weight, which helps nearly
            everywhere, but makes a huge error where occupancy is extreme.""")
    )
    problem = f"""{HOUSING} {SPLIT} A few districts have hundreds of people for each household
        (AveOccup). A robust fit limits their pull: Huber's loss grows only linearly for large
        residuals; trimming drops the top 1% by rooms or occupancy; RANSAC fits random subsets, and
        keeps the fit that most districts agree with. The test error, MAE, is the mean absolute
        residual."""
    caption = (
        "Each fit's weight of occupancy, and its test error with and without the fullest district."
    )
    results = pd.concat([fits, draws])
    return Result(results, finding, [Table(caption, shown)], figure, problem=problem)


if __name__ == "__main__":
    run()

"""Do robust fits predict better than least squares when a few districts are extreme?

Prediction: Huber's fits barely change the test error, but they change the weight of occupancy
twentyfold, because a handful of districts set it in the squared loss. Trimming and most runs of
RANSAC predict worse.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from lab.data.housing import FEATURES
from lab.data.portable import Floats
from lab.experiments import Row, experiment, housing_option, seeds_option
from lab.experiments.regression._housing import study
from lab.report import Result, Table, panels
from lab.report.plots import BLUE, RED
from lab.solvers import huber_regression

SECTION = "2"
OCCUPANCY = 1 + FEATURES.index("AveOccup")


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
            "without the fullest": errors[usual].mean(),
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

    figure, (left, right) = panels(2)
    left.bar_label(
        left.barh(shown["fit"], shown["AveOccup weight"], color=BLUE), fmt="%.3f", padding=3
    )
    left.set(xlabel="weight of standardised occupancy")
    left.margins(x=0.25)
    rows = np.arange(len(shown))
    right.barh(rows - 0.2, shown["test MAE"], 0.4, color=BLUE, label="all test districts")
    right.barh(
        rows + 0.2, shown["without the fullest"], 0.4, color=RED, label="without the fullest one"
    )
    right.set(xlabel="mean absolute test error", yticks=rows, yticklabels=[])
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    for ax in left, right:
        ax.set_ylim(len(shown) - 0.4, -0.6)
    rank = int((draws["test MAE"] <= draws["test MAE"][0]).sum())
    finding = f"""The fullest district of the test set is not among the training rows, so it cannot
        be what flattens the least-squares weight. It does weigh heavily on the test error of any
        fit with a real weight on occupancy. RANSAC is a lottery, in which seed 0 ranks {rank} of
        {seeds}."""
    caption = "Leaving out one test district takes trimming from near the worst to near the best."
    return Result(pd.concat([fits, draws]), finding, [Table(caption, shown)], figure)


if __name__ == "__main__":
    run()

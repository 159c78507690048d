"""How much do the nine weights change from one part of the data to another?

Prediction: rooms and bedrooms, which are correlated, trade weight with each other from fold to
fold, while their sum stays nearly the same.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import lab
from lab.data.housing import FEATURES
from lab.experiments import experiment, housing_option, number_option
from lab.experiments._findings import KAPPA, by_default, valued
from lab.experiments.regression._housing import HOUSING, least_squares, study
from lab.report import Result, Table, legend, panels
from lab.report.plots import BLUE, RED

SECTION = "6"
NAMES = "intercept", *FEATURES


@experiment
@housing_option
@number_option("folds", 10, 2, 100, "Disjoint random parts of the data.")
def run(data: Path | None, folds: int) -> Result:
    s = study(data)
    whole = lab.lstsq(s.standardised, s.y)
    parts = np.array_split(np.random.default_rng(0).permutation(len(s.y)), folds)
    each = np.array([least_squares(s.standardised[rows], s.y[rows]) for rows in parts])
    results = pd.DataFrame([np.asarray(whole.x), *each], columns=NAMES).assign(
        fold=["all", *range(folds)]
    )

    figure, (ax, pair) = panels(2, height=4.4)
    ax.barh(FEATURES, np.asarray(whole.x)[1:], color=BLUE, alpha=0.6, label="all the rows")
    ax.plot(
        each[:, 1:].ravel(),
        np.tile(range(len(FEATURES)), folds),
        "|",
        color=RED,
        markersize=11,
        label="one fold",
    )
    ax.set(xlabel="weight of the standardised feature", title=f"Weights on {folds} folds")
    ax.invert_yaxis()
    rooms, bedrooms = each[:, NAMES.index("AveRooms")], each[:, NAMES.index("AveBedrms")]
    pair.plot(rooms, bedrooms, "o", color=RED)
    pair.set(
        xlabel="weight of AveRooms",
        ylabel="weight of AveBedrms",
        title="What one loses, the other gains",
    )
    legend(figure)
    summary = pd.DataFrame(
        {
            "weight": NAMES,
            "all the rows": np.asarray(whole.x),
            "lowest fold": each.min(0),
            "highest fold": each.max(0),
        }
    )
    spans = pd.Series(np.ptp(each, axis=0), NAMES).nlargest(3)
    finding = f"""From the lowest fold to the highest, the weights that move most do so by
        {valued(spans, ".2f")}. Those of rooms and bedrooms have a correlation of
        {np.corrcoef(rooms, bedrooms)[0, 1]:.2f} across folds."""
    finding += by_default(""" The data fix the sum of those two far better than either. The weight
        of occupancy depends on whether a fold holds one of the extreme districts.""")
    caption = f"The weights. With all the rows, the rank is {whole.rank} and κ is {whole.cond:.3g}."
    problem = f"""{HOUSING} The price is fitted by an intercept and a weight for each feature,
        scaled to mean 0 and standard deviation 1. This is done on all the districts, and on each of
        {folds} random parts, called folds. {KAPPA}"""
    rows = results.melt("fold", var_name="weight")
    return Result(rows, finding, [Table(caption, summary)], figure, problem=problem)


if __name__ == "__main__":
    run()

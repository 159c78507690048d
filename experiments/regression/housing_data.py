"""What is odd about California Housing, before any model is fitted?

Prediction: price and income are cut off at the top, three features have extreme tails, and two
pairs of features nearly repeat each other.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from lab.data.housing import FEATURES, TARGET
from lab.experiments import experiment, housing_option
from lab.experiments.regression._housing import CAP, HOUSING, INCOME_CAP, study
from lab.report import Result, Table, panels
from lab.report.plots import BLUE, RED

SECTION = "1"
PRICE = "price ($100,000)"


@experiment
@housing_option
def run(data: Path | None) -> Result:
    s = study(data)
    names, table = [*FEATURES, TARGET], np.column_stack([s.X, s.y])
    summary = pd.DataFrame({"column": names, "median": np.median(table, 0), "mean": table.mean(0)})
    summary["99th percentile"], summary["largest"] = np.percentile(table, 99, 0), table.max(0)
    summary["correlation with price"] = s.correlations[-1]

    figure, (price, income, cap, rooms, occupancy, matrix) = panels(6, 3, 3.5)
    capped = s.y >= CAP
    for ax, values, limit, label in (
        (price, s.y, CAP, PRICE),
        (income, s.X[:, 0], INCOME_CAP, "income ($10,000)"),
    ):
        ax.hist(
            [values[values < limit], values[values >= limit]], 50, stacked=True, color=[BLUE, RED]
        )
        ax.set(
            xlabel=label,
            ylabel="districts",
            title=f"{(values >= limit).sum()} are capped at {limit:g}",
        )
    cap.scatter(
        s.X[:, 0], s.y, 2, np.where(capped, RED, BLUE), alpha=0.25, linewidths=0, rasterized=True
    )
    cap.set(xlabel="income ($10,000)", ylabel=PRICE, title="The cap is a ceiling")
    for ax, name in (rooms, "AveRooms"), (occupancy, "AveOccup"):
        values = s.column(name)
        ax.hist(
            values,
            np.geomspace(max(values.min(), 0.1), values.max(), 50).tolist(),
            color=BLUE,
            log=True,
        )
        title = f"Median {np.median(values):.1f}, largest {values.max():.0f}"
        ax.set(xscale="log", xlabel=name, ylabel="districts", title=title)
    figure.colorbar(matrix.imshow(s.correlations, "RdBu_r", vmin=-1, vmax=1), shrink=0.7)
    matrix.set_xticks(range(len(names)), names, rotation=90, fontsize=11)
    matrix.set_yticks(range(len(names)), names, fontsize=11)
    matrix.set_title("Correlations")
    matrix.grid(False)
    finding = f"""{capped.mean():.1%} of the prices are the cap itself. A few districts have
        hundreds of times the usual occupancy, and they will pull on any squared loss. Rooms go with
        bedrooms, and latitude against longitude."""
    problem = f"""{HOUSING} The price is MedHouseVal. MedInc is the median income, in units of
        $10,000; AveRooms, AveBedrms and AveOccup are the rooms, bedrooms and people for each
        household. A value is capped if it was recorded as the top of the scale."""
    caption = "Compare each column's largest value with its 99th percentile."
    return Result(summary, finding, [Table(caption, summary)], figure, problem=problem)


if __name__ == "__main__":
    run()

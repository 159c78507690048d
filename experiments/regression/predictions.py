"""Where does the linear model go wrong on districts that it has not seen?

Prediction: it falls short at the cap, can predict negative prices, and is less certain about dear
districts than about cheap ones.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lab.data.portable import Floats
from lab.experiments import experiment, housing_option
from lab.experiments.regression._housing import CAP, HOUSING, SPLIT, study
from lab.report import Result, Table, legend, panels
from lab.report.plots import BLUE, GREEN, GUIDE, RED

SECTION = "7"
BINS = 30


@experiment
@housing_option
def run(data: Path | None) -> Result:
    s = study(data)
    y, errors, (low, middle, high) = s.testing[1], s.test_errors(s.weights), s.quantiles
    predicted, capped, inside = y - errors, y >= CAP, (low <= y) & (y <= high)
    quarters = np.searchsorted(np.percentile(middle, [25, 50, 75]), middle)
    parts = {"all": np.full(len(y), True), "capped": capped, "not capped": ~capped}
    parts |= {f"quarter {k + 1} by median prediction": quarters == k for k in range(4)}
    results = pd.DataFrame(
        {
            "districts": name,
            "count": part.sum(),
            "mean residual": errors[part].mean(),
            "MAE": abs(errors[part]).mean(),
            "share of error": abs(errors[part]).sum() / abs(errors).sum(),
            "band width": (high - low)[part].mean(),
            "coverage": inside[part].mean(),
        }
        for name, part in parts.items()
        if part.any()
    )

    figure, (actual, band, residuals, spread) = panels(4, height=3.3)

    def dots(ax: Axes, across: Floats, up: Floats) -> None:
        shades = np.where(capped, RED, BLUE)
        ax.scatter(across, up, 5, shades, alpha=0.4, linewidths=0, rasterized=True)

    dots(actual, y, predicted)
    actual.axline((0, 0), slope=1, linestyle="--", **GUIDE)
    actual.set(
        xlabel="actual price",
        ylabel="predicted price",
        title=f"{(predicted < 0).sum()} predictions are negative",
    )
    bins = np.array_split(np.argsort(middle), min(BINS, len(y)))
    centres, lows, highs = (
        [np.median(values[rows]) for rows in bins] for values in (middle, low, high)
    )
    dots(band, middle, y)
    band.fill_between(
        centres, lows, highs, color=GREEN, alpha=0.35, label="10% to 90% quantile, by bins"
    )
    band.set(
        xlabel="predicted median",
        ylabel="actual price",
        title=f"The band holds {inside.mean():.1%}",
    )
    band.set_xlim(*np.percentile(middle, [0.1, 99.9]))  # One prediction is far below zero.
    dots(residuals, predicted, errors)
    residuals.axhline(0, linestyle="--", **GUIDE)
    residuals.set(
        xlabel="predicted price", ylabel="actual − predicted", title="The cap draws a straight edge"
    )
    spread.hist(
        [errors[~capped], errors[capped]],
        60,
        stacked=True,
        color=[BLUE, RED],
        label=["not capped", "capped"],
    )
    spread.set(
        xlabel="actual − predicted",
        ylabel="districts",
        title=f"Mean {errors.mean():.3f}, deviation {errors.std():.3f}",
    )
    legend(figure)
    finding = f"""It falls short on the capped districts, by
        {errors[capped].sum() / max(capped.sum(), 1):.2f} on average, but they carry only
        {abs(errors[capped]).sum() / abs(errors).sum():.0%} of the absolute error. The residuals are
        skewed and fan out with the price, which a quantile band shows and a single error figure
        hides."""
    problem = f"""{HOUSING} {SPLIT} Prices above {CAP:g} were recorded as {CAP:g}, the cap. A
        residual is the actual price minus the predicted one, and MAE is the mean of its size. The
        band runs between two more models, fitted so that 10% and 90% of the prices lie below them,
        and its coverage is the share of test districts inside it."""
    tables = [Table("The test districts, in groups.", results)]
    return Result(results, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

"""Is it better to take one exact step for each pass through the data, or many noisy ones?

Prediction: mini-batches get most of the way down before full descent has finished its first pass.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator

from lab.experiments import experiment, housing_option
from lab.experiments.regression._housing import (
    BATCH,
    EPOCHS,
    HOUSING,
    LOSS,
    SEEDS,
    SGD_RATE,
    loss,
    study,
)
from lab.report import Result, Table, legend, panels
from lab.report.plots import BLUE, GUIDE, RED, groups

SECTION = "8"


@experiment
@housing_option
def run(data: Path | None) -> Result:
    s = study(data)
    (A, y), paths = s.training, s.sgd_paths
    per_pass, least = paths.shape[1] // EPOCHS, float(loss(*s.training, s.weights))
    steps = np.union1d(np.geomspace(1, per_pass, 16).astype(int), np.arange(EPOCHS + 1) * per_pass)
    samples = steps // per_pass * len(y) + steps % per_pass * BATCH
    runs = [
        {
            "method": "full",
            "samples": np.arange(EPOCHS + 1) * len(y),
            "seed": 0,
            "loss": loss(A, y, s.full_passes),
        }
    ]
    runs += [
        {
            "method": f"batches of {BATCH}",
            "samples": samples,
            "seed": seed,
            "loss": loss(A, y, weights[steps]),
        }
        for seed, weights in enumerate(paths)
    ]
    results = pd.concat(map(pd.DataFrame, runs), ignore_index=True).assign(
        passes=lambda d: d["samples"] / len(y)
    )
    whole = results[results["samples"] % len(y) == 0]

    figure, (by_pass, by_sample) = panels(2, height=4.4)
    started = results.assign(samples=results["samples"].clip(lower=BATCH // 2))
    for ax, rows, x in (by_pass, whole, "passes"), (by_sample, started, "samples"):
        full, batches = (
            part.pivot(index=x, columns="seed", values="loss") for _, part in groups(rows, "method")
        )
        ax.plot(batches, color=RED, linewidth=0.7, alpha=0.45, label="one seed")
        ax.plot(batches.median(axis=1), color=RED, linewidth=3, label=f"batches of {BATCH}, median")
        ax.plot(full, "o-", color=BLUE, linewidth=2.2, label="full", drawstyle="steps-post")
        ax.axhline(least, linestyle="--", label=f"the minimum, {least:.4f}", **GUIDE)
        ax.set(xlabel=x, ylabel="training loss", yscale="log")
        ax.set_ylim(top=1.4 * results["loss"].max())
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.tick_params("y", which="minor", labelleft=False)
    by_sample.set(xscale="log", xlabel="samples seen")
    legend(figure)
    one, many = (part.groupby("passes")["loss"] for _, part in groups(whole, "method"))
    exact, middle, worst = one.first(), many.median(), many.max()
    table = pd.DataFrame(
        {"full": exact, "batches, median": middle, "best seed": many.min(), "worst seed": worst}
    )
    table = table.map("{:.4f}".format).reset_index()
    better = "Many noisy ones." if middle[EPOCHS] < exact[EPOCHS] else "One exact step."
    finding = f"""{better} After one pass, the loss is {exact[1]:.3f} by full descent and
        typically {middle[1]:.3f} by batches. After {EPOCHS} it is {exact[EPOCHS]:.4f} and
        {middle[EPOCHS]:.4f}, where the least possible is {least:.4f}. But early on, a batch that
        holds an extreme district can throw the weights far off: one seed is at
        {worst.iloc[1:].max():.2f} after pass {worst.iloc[1:].idxmax():.0f}."""
    problem = f"""{HOUSING} {LOSS} Full descent takes one step for each pass through the {len(y):,}
        training rows, at 1.5 over the largest eigenvalue of AᵀA / N. Stochastic descent takes a
        step for each random batch of {BATCH} rows, at a learning rate of {SGD_RATE} over the number
        of the pass. It is run with {SEEDS} seeds."""
    tables = [Table("The training loss after each pass.", table)]
    return Result(results, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

"""Is it better to take one exact step for each pass through the data, or many noisy ones?

Prediction: mini-batches get most of the way down before full descent has finished its first pass.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from lab.experiments import experiment, housing_option
from lab.experiments.regression._housing import BATCH, EPOCHS, SEEDS, SGD_RATE, loss, study
from lab.report import Result, Table, curves, legend, panels
from lab.report.plots import GUIDE
from lab.report.tables import pivot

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

    figure, (by_pass, by_sample) = panels(2)
    curves(by_pass, whole, "passes", "loss", marker="o", markersize=4)
    curves(
        by_sample,
        results.assign(samples=results["samples"].clip(lower=BATCH // 2)),
        "samples",
        "loss",
        drawstyle="steps-post",
    )
    by_sample.set(xscale="log", xlabel="samples seen")
    for ax in by_pass, by_sample:
        ax.axhline(least, linestyle="--", label=f"the minimum, {least:.4f}", **GUIDE)
        ax.set(ylabel="training loss", ylim=(0, None))
    legend(figure)
    table = pivot(
        whole,
        "passes",
        "method",
        lambda g: " to ".join(
            dict.fromkeys(f"{x:.4f}" for x in (g["loss"].min(), g["loss"].max()))
        ),
    )
    caption = f"The loss at η = 1.5/λmax, and over {SEEDS} seeds at η = {SGD_RATE}/(pass + 1)."
    finding = """A gradient from 64 rows points almost the same way as one from all of them, at a
        fraction of the cost. In the first passes, a batch that holds an extreme district can throw
        the weights far off; the falling rate puts an end to that."""
    return Result(results, finding, [Table(caption, table)], figure)


if __name__ == "__main__":
    run()

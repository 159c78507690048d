"""Where does descent stall in a short format, and what gets it going again?

Prediction: long sums hinder full descent, and both kinds stop once a step is under half the
spacing of a weight. Stochastic rounding, or float32 master weights, let small steps add up.
"""

from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from lab.arithmetic import as_arithmetic
from lab.experiments import Rows, experiment, formats_option, housing_option, measure, seeds_option
from lab.experiments._findings import by_default, valued
from lab.experiments.regression._housing import BATCH, HOUSING, LOSS, Study, sgd, stored, study
from lab.report import Result, Table, panels
from lab.report.plots import BLUE, ORANGE, RED, SKY, groups, label_ends
from lab.report.tables import pivot
from lab.solvers import constant, descend, mean_gradient, squared_loss, with_master_weights

FULL_RATE = 0.5
PASSES = {
    "full": (1, 2, 5, 10, 20, 50, 100, 150, 200, 300),
    "mini-batch": (1, 2, 3, 5, 8, 12, 20, 30),
}
MASTER = "float32 sums and master weights"
SHORT = {
    MASTER: "master weights",
    "stochastic rounding": "stochastic",
    "float64 throughout": "float64",
}
SHADES = ORANGE, BLUE, SKY, RED, "black"
VARIANTS: dict[str, dict[str, str]] = {
    "nearest": {},
    "float32 sums": {"accumulate": "float32"},
    "stochastic rounding": {"rounding": "stochastic"},
    MASTER: {"accumulate": "float32"},
    "float64 throughout": {"format": "float64"},
}


def trial(
    s: Study, rng: np.random.Generator, format: str, kind: str, variant: str, seed: int
) -> Rows:
    if seed and kind == "full" and variant != "stochastic rounding":
        return []  # Nothing in it is random.
    A, y = (stored(part, as_arithmetic(format).replace(**VARIANTS[variant])) for part in s.training)
    gradient, rates, per_pass = (
        (mean_gradient(A, y), constant(FULL_RATE), 1)
        if kind == "full"
        else sgd(A, y, np.random.default_rng(seed))
    )
    w = np.zeros_like(A[0])
    if variant == MASTER:
        gradient, w = with_master_weights(gradient, A), stored(w, "float32")
    each_pass = islice(
        descend(gradient, w, rates), per_pass - 1, PASSES[kind][-1] * per_pass, per_pass
    )
    rows = []
    for passes, (reached, _) in enumerate(each_pass, 1):
        if passes in PASSES[kind]:
            # The loss is quadratic, so its excess needs no subtraction.
            excess = squared_loss(s.training[0] @ (stored(reached) - s.weights)).mean()
            status = "ok" if np.isfinite(excess) else "overflow"
            rows.append({"passes": passes, "excess": excess, "status": status})
    return rows


@experiment
@housing_option
@seeds_option(5)
@formats_option("bfloat16", "float16")
def run(data: Path | None, seeds: int, formats: tuple[str, ...]) -> Result:
    results = measure(
        partial(trial, study(data)),
        format=formats,
        kind=PASSES,
        variant=VARIANTS,
        seed=range(seeds),
    )
    figure, axes = panels(2 * len(formats), height=3.3)
    for ax, ((name, kind), rows) in zip(
        axes, results.groupby(["format", "kind"], sort=False), strict=True
    ):
        # Each line is thinner than the one before, so that none hides another.
        for k, (variant, part) in enumerate(groups(rows, "variant")):
            excess = part["excess"].fillna(np.inf).groupby(part["passes"]).median()
            label, width = SHORT.get(variant, variant), 10 - 2.1 * k
            ax.plot(excess, color=SHADES[k], label=label, linewidth=width, solid_capstyle="butt")
        ax.set(xscale="log", yscale="log", xlim=(1, rows["passes"].max()), xlabel="passes")
        ax.set(ylabel="loss above the least", title=f"{kind} descent in {name}")
        label_ends(ax)
    last = results[results["passes"] == results["kind"].map(lambda kind: PASSES[kind][-1])]

    def cell(rows: pd.DataFrame) -> str:
        return (
            "— overflow"
            if (rows["status"] != "ok").all()
            else f"{rows['excess'].fillna(np.inf).median():.1e}"
        )

    table = pivot(last.assign(case=last["format"] + ", " + last["kind"]), "variant", "case", cell)
    caption = "Median loss above the minimum after 300 full passes, or 30 passes in batches of 64."
    batches = last[(last["format"] == formats[0]) & (last["kind"] == "mini-batch")]
    ends = batches["excess"].fillna(np.inf).groupby(batches["variant"], sort=False).median()
    finding = f"""With batches in {formats[0]}, the loss ends above the least by
        {valued(ends.rename(SHORT), ".1e")}."""
    finding += by_default(""" The lasting stall is in the weights, which freeze once a step is under
        half their spacing. Stochastic rounding repairs part of that, and master weights nearly all
        of it. Float32 sums only cure the slow start of full descent, whose long sums stall.""")
    problem = f"""{HOUSING} Gradient descent fits the price to standardised features, with all the
        training rows at each step (full) or {BATCH} of them (mini-batch). {LOSS} "Nearest" rounds
        everything to the nearest number of the format. "Float32 sums" keeps sums in float32.
        Stochastic rounding goes up or down at random, and is right on average. Master weights are a
        float32 copy of the weights, to which the steps are added."""
    return Result(results, finding, [Table(caption, table)], figure, problem=problem)


if __name__ == "__main__":
    run()

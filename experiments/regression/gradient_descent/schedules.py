"""How should the learning rate fall when the gradient is noisy?

Prediction: a constant rate never settles, an exponential one freezes before it arrives, and
Robbins and Monro's 1/t gets there.
"""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from lab.experiments import Rows, experiment, formats_option, measure, seeds_option
from lab.experiments._findings import by_default, valued
from lab.experiments.regression._toys import in_noisy_bowl, lecture_decay
from lab.report import Result, Table, colour, curves, legend, panels
from lab.report.plots import GREY, groups
from lab.report.tables import pivot
from lab.solvers import constant, robbins_monro

SECTION = "8"
STEPS, SHOWN = 1000, (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 1000)
SCHEDULES: dict[str, Callable[[], Iterable[float]]] = {
    "constant 0.1": partial(constant, 0.1),
    "0.1 exp(−0.1 t)": lecture_decay,
    "Robbins-Monro 0.4 / t": partial(robbins_monro, 0.4),
}


def trial(seeds: int, rng: np.random.Generator, format: str, schedule: str) -> Rows:
    points = in_noisy_bowl(SCHEDULES[schedule](), STEPS, seeds, format)
    return [
        {"step": step, "seed": seed, "x1": x1, "x2": x2, "distance": np.sqrt(x1 * x1 + x2 * x2)}
        for step in SHOWN
        for seed, (x1, x2) in enumerate(points[step])
    ]


@experiment
@seeds_option(20)
@formats_option("float64")
def run(seeds: int, formats: tuple[str, ...]) -> Result:
    data = measure(partial(trial, seeds), format=formats, schedule=SCHEDULES)
    figure, (*planes, distances) = panels(4, height=3.3)
    x1, x2 = np.meshgrid(np.linspace(-5.5, 1.5, 71), np.linspace(-2.5, 1.5, 41))
    for k, (ax, (name, rates)) in enumerate(zip(planes, SCHEDULES.items(), strict=True)):
        points = in_noisy_bowl(rates(), STEPS, seeds, formats[0])[:, 0]
        ax.contour(x1, x2, np.sqrt(x1 * x1 + 2 * x2 * x2), 7, colors=GREY, linewidths=0.6)
        ax.plot(*points.T, ".-", color=colour(name, k), markersize=4, linewidth=0.7)
        ax.plot(0, 0, "*", color="black", markersize=11)
        ax.set(
            xlabel="x₁",
            ylabel="x₂",
            title=f"{name}: ends at ({points[-1, 0]:.2f}, {points[-1, 1]:.2f})",
        )
    curves(distances, data[data["format"] == formats[0]], "step", "distance", by="schedule")
    distances.set(xscale="log", yscale="log", ylabel="distance to go", title=f"Over {seeds} seeds")
    legend(figure)
    tables = [
        Table(
            f"Median distance from the minimum in {name}.",
            pivot(
                rows[rows["step"].isin([10, 100, 1000])],
                "step",
                "schedule",
                lambda g: g["distance"].median(),
            ),
        )
        for name, rows in groups(data, "format")
    ]
    last = data[(data["format"] == formats[0]) & (data["step"] == STEPS)]
    ends = last.groupby("schedule", sort=False)["distance"].median()
    finding = (
        by_default("Like 1/t. ")
        + f"""After {STEPS} steps in {formats[0]}, the distance from the minimum is
            {valued(ends, ".2g")}."""
    )
    finding += by_default(""" The rates must add up to infinity, or the descent stops short; and
        they must shrink, or the noise never averages out. Of these three, only 1/t does both.""")
    problem = f"""Descent looks for the minimum of x₁² + 2x₂², starting from (−5, −2). Random noise
        of size 1 is added to each gradient, as a small batch of data would add it. Step t subtracts
        that gradient times a learning rate, and a schedule says how the rate depends on t.
        Distances are medians of {seeds} runs."""
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

"""How do a formula, a grid and gradient descent each find the line of price against income?

Prediction: a coarse grid lands near the minimum but not on it, and descent reaches it in a few
dozen steps, the slope first and the intercept later.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from lab.experiments import experiment, housing_option
from lab.experiments.regression._housing import (
    GRID,
    LINE_RATE,
    LINE_STEPS,
    least_squares,
    stored,
    study,
)
from lab.report import Result, Table, colour, panels
from lab.report.plots import BLUE, GREY, RED
from lab.solvers import grid_search

SECTION = "4"
DISTRICTS, SHOWN_STEPS = 14, (0, 1, 3, 8, LINE_STEPS)


@experiment
@housing_option
def run(data: Path | None) -> Result:
    s = study(data)
    x, y, steps = s.X[:, 0], s.y, s.line_descent
    best, (nearest, _) = (
        np.asarray(least_squares(s.income, y)),
        grid_search(s.line_loss, *map(stored, GRID)),
    )
    points = {"least squares": best, "best of the 7 × 7 grid": np.array(nearest, float)}
    points |= {f"descent, step {k}": w for k, w in enumerate(steps)}
    results = pd.DataFrame(
        {"point": name, "intercept": w[0], "slope": w[1], "loss": float(s.line_loss(*w))}
        for name, w in points.items()
    )

    figure, (fit, grid, weights, lines) = panels(4)
    ends = np.array([x.min(), x.max()])
    some = [np.argmin(abs(x - income)) for income in np.linspace(1, 9.5, DISTRICTS)]
    for ax in fit, lines:
        ax.scatter(x, y, 2, "#bbbbbb", alpha=0.3, linewidths=0, rasterized=True)
        ax.set(xlabel="income ($10,000)", ylabel="price ($100,000)", xlim=(0, 11), ylim=(0, 5.3))
    fit.plot(ends, s.line[0] + s.line[1] * ends, color=BLUE)
    fit.vlines(x[some], y[some], s.line[0] + s.line[1] * x[some], color=RED)
    fit.plot(x[some], y[some], "o", color=RED, markersize=4)
    fit.set_title(f"y = {s.line[1]:.3f} x + {s.line[0]:.3f}, with {DISTRICTS} residuals")
    mesh = np.meshgrid(np.linspace(0.4, 3.1, 28), np.linspace(-0.05, 1.05, 23))
    surface = np.asarray(s.line_loss(*mesh))
    for ax in grid, weights:
        ax.clabel(
            ax.contour(*mesh, surface, [0.37, 0.45, 0.6, 0.9, 1.4], colors=GREY, linewidths=0.8),
            fontsize=9,
        )
        ax.plot(*best, "*", color="black", markersize=13, zorder=3, label="the minimum")
        ax.set(xlabel="intercept at the mean income", ylabel="slope")
    grid.plot(*(axis.ravel() for axis in np.meshgrid(*GRID)), ".", color=BLUE)
    grid.plot(*points["best of the 7 × 7 grid"], "o", color=RED, label="the best of 49")
    grid.set_title("A grid on the loss surface")
    grid.legend(loc="lower left", framealpha=1)
    weights.plot(*steps.T, "o-", color=colour("gd"), markersize=3)
    weights.set_title(f"{LINE_STEPS} steps at η = {LINE_RATE}, in weight space")
    for i, k in enumerate(SHOWN_STEPS):
        lines.plot(
            ends,
            steps[k, 0] + steps[k, 1] * (ends - x.mean()),
            color=colour(k, i),
            label=f"step {k}",
        )
    lines.set_title("The same steps, as lines through the data")
    lines.legend(loc="upper left")
    shown = results.iloc[[0, 1, *(k + 2 for k in SHOWN_STEPS)]]
    finding = """Each point of the loss surface is a whole line. A grid costs a pass through the
        data for each point and still misses; descent costs a pass for each step, and follows the
        slope down."""
    return Result(
        results,
        finding,
        [Table("The loss is the mean of e²/2. Descent ends at the formula's answer.", shown)],
        figure,
    )


if __name__ == "__main__":
    run()

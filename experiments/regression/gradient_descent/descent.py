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
    HOUSING,
    LINE_RATE,
    LINE_STEPS,
    LOSS,
    least_squares,
    stored,
    study,
)
from lab.report import Result, Table, colour, panels
from lab.report.plots import BLUE, GREY, RED, label_ends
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

    figure, (fit, grid, weights, lines) = panels(4, height=3.4)
    ends = np.array([0, 10])
    some = [np.argmin(abs(x - income)) for income in np.linspace(1, 9.5, DISTRICTS)]
    for ax in fit, lines:
        ax.scatter(x, y, 2, "#bbbbbb", alpha=0.3, linewidths=0, rasterized=True)
        ax.set(xlabel="income ($10,000)", ylabel="price ($100,000)", xlim=(0, 10), ylim=(0, 5.3))
    fit.plot(ends, s.line[0] + s.line[1] * ends, color=BLUE)
    fit.vlines(x[some], y[some], s.line[0] + s.line[1] * x[some], color=RED)
    fit.plot(x[some], y[some], "o", color=RED, markersize=4)
    fit.set_title(f"y = {s.line[1]:.3f} x + {s.line[0]:.3f}, with {DISTRICTS} residuals")
    mesh = np.meshgrid(np.linspace(0.4, 3.1, 28), np.linspace(-0.05, 1.05, 23))
    surface = np.asarray(s.line_loss(*mesh))
    for ax in grid, weights:
        ax.clabel(
            ax.contour(*mesh, surface, [0.37, 0.45, 0.6, 0.9, 1.4], colors=GREY, linewidths=0.8),
            fontsize=11,
        )
        ax.plot(*best, "*", color="black", markersize=13, zorder=3, label="the minimum")
        ax.set(xlabel="height at the mean income", ylabel="slope")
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
    label_ends(lines)
    shown = results.iloc[[0, 1, *(k + 2 for k in SHOWN_STEPS)]]
    shown = shown.rename(columns={"intercept": "height"})
    shown.insert(1, "intercept", shown["height"] - shown["slope"] * x.mean())
    least, coarse, *_, last = results["loss"]
    finding = f"""The formula gives y = {s.line[1]:.3f} x + {s.line[0]:.3f} at once, with a loss of
        {least:.4f}. The grid tries {GRID[0].size * GRID[1].size} lines and gets to {coarse:.4f}.
        Descent goes downhill, and is at {last:.4f} after {LINE_STEPS} steps. Each line tried and
        each step costs one pass through the data."""
    problem = f"""{HOUSING} A line predicts the price y from the income x. The grid and descent
        describe it by its slope and its height at the mean income, {x.mean():.2f}; its intercept is
        its height at x = 0. {LOSS} Each step of descent subtracts the gradient of the loss, times a
        learning rate η."""
    tables = [Table("The lines found. The height is at the mean income.", shown)]
    return Result(results, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

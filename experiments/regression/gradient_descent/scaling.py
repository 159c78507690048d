"""Why does standardising the features speed up descent?

Prediction: it turns a narrow valley into a round bowl, and the steps needed fall roughly in
proportion to the condition number of XᵀX.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from lab.experiments import experiment, housing_option
from lab.experiments.regression._housing import HOUSING, eigenvalues, study
from lab.report import Result, Table, colour, panels
from lab.report.plots import GREY
from lab.solvers import centre, standardise

SECTION = "5"
SCALINGS = {"raw units, centred": centre, "standardised": standardise}


@experiment
@housing_option
def run(data: Path | None) -> Result:
    figure, axes = panels(2, height=4.8)
    rows = []
    for ax, (name, scale) in zip(axes, SCALINGS.items(), strict=True):
        A, best, points = study(data).two_features(scale)
        largest, smallest = eigenvalues(A)
        rows.append(
            {"features": name, "condition of XᵀX": largest / smallest, "steps": len(points) - 1}
        )
        reach = np.linspace(-1.2, 1.2, 161) * np.linalg.norm(best)
        offsets = np.stack(np.meshgrid(reach, reach), -1)
        height = np.sqrt(np.einsum("...i,ij,...j", offsets, np.asarray(A.T @ A), offsets))
        ax.contour(
            best[0] + reach,
            best[1] + reach,
            height,
            height[80, 0] * np.arange(1, 13) / 4,
            colors=GREY,
            linewidths=0.7,
        )
        ax.plot(*points.T, "o-", color=colour("gd"), markersize=3, linewidth=1)
        ax.plot(*best, "*", color="black", markersize=13)
        title = f"{name}\ncondition {largest / smallest:.3g}, {len(points) - 1} steps"
        ax.set(aspect="equal", xlabel="weight of income", ylabel="weight of house age", title=title)
    results = pd.DataFrame(rows)
    (steep, slow), (even, quick) = results[["condition of XᵀX", "steps"]].to_numpy()
    finding = f"""It makes the valley of the loss round: the condition falls from {steep:.3g} to
        {even:.3g}, and the steps from {slow:.0f} to {quick:.0f}. The steepest direction limits the
        step, and the flattest then sets the pace."""
    problem = f"""{HOUSING} Gradient descent fits the price to two of them, income and house age,
        which are the columns of X. They are either only centred, or standardised: also divided by
        their standard deviations. The condition of XᵀX is its largest eigenvalue over its smallest,
        and the learning rate η is 1 over the largest eigenvalue, λmax, of XᵀX / N."""
    caption = "Steps from zero at η = 1/λmax, until the weights are within 0.1%."
    return Result(results, finding, [Table(caption, results)], figure, problem=problem)


if __name__ == "__main__":
    run()

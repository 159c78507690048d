"""How many steps do the iterative methods need, and where do they end up?

Prediction: steps grow at most like κ for CGLS and LSQR, and nearly like κ² for gradient descent. On
a problem with many solutions, descent from zero finds the shortest, and from elsewhere it does not.
"""

from itertools import islice, repeat

import numpy as np
import pandas as pd

import lab
from lab.arithmetic import Array, as_arithmetic
from lab.data import prescribed
from lab.experiments import Rows, experiment, formats_option, measure, seeds_option
from lab.experiments._findings import KAPPA, by_default, listed, methods_defined
from lab.reference.digits import digits
from lab.report import Result, Table, curves, legend, panels
from lab.report.plots import GREY, GUIDE, colour, groups
from lab.report.tables import pivot
from lab.solvers import cgls_steps, descend, gd_steps, lsqr_steps

SECTION = "6.5"
ROWS, COLUMNS, CONDITIONS = 120, 60, (2, 4, 8, 16, 32)
STEPPERS = {"gd": gd_steps, "cgls": cgls_steps, "lsqr": lsqr_steps}
MOST_STEPS = 30_000
LINE, STARTS = np.array([1.0, 2.0]), [(0, 0), (2, 2)]  # x₁ + 2 x₂ = 2 has a line of solutions.


def goal(format: str) -> int:
    """The digits asked for: a third of the format's, and at most four."""
    return min(max(int(as_arithmetic(format).format.digits / 3), 1), 4)


def trial(rng: np.random.Generator, format: str, cond: float, seed: int) -> Rows:
    A, b = (lab.array(part, format) for part in prescribed(ROWS, COLUMNS, cond, rng))
    true = np.asarray(lab.lstsq(A, b, "mgs", "float64").x)
    tolerance, rows = 10.0 ** -goal(format), []
    for method, stepper in STEPPERS.items():
        iterates = enumerate(islice(stepper(A, b), MOST_STEPS))
        near = (
            k for k, (x, *_) in iterates if np.square(np.asarray(x) - true).sum() < tolerance**2
        )
        steps = next(near, np.nan)
        rows.append(
            {"method": method, "steps": steps, "status": "ok" if steps > 0 else "no_convergence"}
        )
    return rows


def path(start: tuple[int, int], format: str) -> list[Array]:
    a = lab.array(LINE, format)
    w = lab.array(start, format)
    return [w, *(w for w, _ in descend(lambda w: (a @ w - 2) * a, w, repeat(0.08, 100)))]


@experiment
@seeds_option(3)
@formats_option("float64")
def run(seeds: int, formats: tuple[str, ...]) -> Result:
    data = measure(trial, format=formats, cond=CONDITIONS, seed=range(seeds))
    figure, (*axes, plane) = panels(len(formats) + 1, height=4.4)
    tables, cond = [], np.array(CONDITIONS)
    for ax, (name, rows) in zip(axes, groups(data, "format"), strict=True):
        curves(ax, rows, "cond", "steps", dashes=True)
        ax.plot(cond, 3 * cond, linestyle="--", label="∝ κ", **GUIDE)
        ax.plot(cond, 10 * cond**2, linestyle="-.", label="∝ κ²", **GUIDE)
        ax.set(
            xscale="log",
            yscale="log",
            xlabel="κ",
            ylabel=f"steps to {goal(name)} digits",
            title=name,
        )
        ax.set_xticks(cond, list(map(str, cond)))
        ax.set_xticks([], minor=True)
        medians = pivot(
            rows, "cond", "method", lambda group: f"{group['steps'].fillna(np.inf).median():.0f}"
        )
        caption = f"Median steps to {goal(name)} digits in {name}; inf is over {MOST_STEPS:,}."
        tables.append(Table(caption, medians.rename(columns={"cond": "κ"})))

    shortest, ends = lab.reference.lstsq([LINE], [2]), []
    plane.plot([-0.6, 2.6], [1.3, -0.3], color=GREY, label="all solutions")
    for start in STARTS:
        points = path(start, formats[0])
        plane.plot(*np.array(points).T, "o-", color=colour("gd"), markersize=4)
        ends.append(
            {
                "start": str(start),
                "end": ", ".join(f"{x:.4f}" for x in points[-1]),
                "digits of the shortest": f"{digits(lab.array(points[-1]), shortest):.1f}",
            }
        )
    plane.plot(*map(float, shortest), "*", color="black", markersize=13, label="the shortest")
    plane.set(aspect="equal", xlabel="x₁", ylabel="x₂", title="Descent on x₁ + 2x₂ = 2")
    legend(figure, 7)
    tables.append(Table(f"Where descent on x₁ + 2x₂ = 2 ends in {formats[0]}.", pd.DataFrame(ends)))
    steps = data[data["format"] == formats[0]].fillna({"steps": np.inf})
    counts = steps.groupby(["method", "cond"], sort=False)["steps"].median()
    growths = (
        f"from {counts[method].iloc[0]:.0f} to {counts[method].iloc[-1]:.0f} for {method}"
        for method in STEPPERS
    )
    finding = f"""As κ goes from {cond[0]} to {cond[-1]}, the steps to {goal(formats[0])} digits in
        {formats[0]} go {listed(growths)}. On an equation with many solutions, descent goes
        {listed(f"from {end['start']} to ({end['end']})" for end in ends)}."""
    finding += by_default(""" Every step is a combination of the rows of A, so only a start at zero
        is sure to end at the shortest solution.""")
    problem = f"""An iterative method improves a guess step by step, using only products with A and
        Aᵀ. Here A has {ROWS} rows and {COLUMNS} columns. {KAPPA} {methods_defined(STEPPERS)} The
        second problem is the single equation x₁ + 2x₂ = 2, whose solutions form a line."""
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

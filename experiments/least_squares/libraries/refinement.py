"""When can refinement turn a float16 factorisation into a float32 answer?

Prediction: the plain scheme needs a small residual. Björck's takes any residual, while κ u stays
under 1 for the factors' u. GMRES corrections go orders of magnitude further.
"""

from functools import partial

import click
import numpy as np
import pandas as pd

from lab.arithmetic import as_arithmetic
from lab.data import prescribed
from lab.experiments import Rows, experiment, measure, seeds_option
from lab.fitting.problem import Problem
from lab.report import Result, digits_table, panels
from lab.report.plots import groups, heat_map
from lab.solvers.iterative.schemes import SCHEMES

SECTION = "6.7"
ROWS, COLUMNS = 100, 10
CONDITIONS = [float(10**k) for k in range(1, 8)]
RESIDUALS = [1e-8, 1e-6, 1e-4, 1e-2, 1.0]


def trial(
    factor: str, work: str, rng: np.random.Generator, residual: float, cond: float, seed: int
) -> Rows:
    problem, rows = Problem(*prescribed(ROWS, COLUMNS, cond, rng, residual), work), []
    for scheme in SCHEMES:
        fit = problem.refine(factor, scheme=scheme)
        inner = sum(int(step.inner) for step in fit.history)
        rows.append(
            {
                "factor": factor,
                "work": work,
                "scheme": scheme,
                **fit.columns(),
                "steps": fit.steps,
                "inner": inner,
            }
        )
    return rows


def label(rows: pd.DataFrame) -> str:
    return "×" if (rows["status"] != "ok").mean() > 0.5 else f"{rows['steps'].median():.0f}"


@experiment
@click.option(
    "--factor", default="float16", show_default=True, help="The factorisation's arithmetic."
)
@click.option("--work", default="float32", show_default=True, help="The solution's arithmetic.")
@seeds_option(3)
def run(factor: str, work: str, seeds: int) -> Result:
    data = measure(
        partial(trial, factor, work), residual=RESIDUALS, cond=CONDITIONS, seed=range(seeds)
    )
    figure, axes = panels(3, 3)
    limit, tables = as_arithmetic(work).format.digits, []
    for ax, (scheme, rows) in zip(axes, groups(data, "scheme"), strict=True):
        decades = rows.assign(
            cond=np.log10(rows["cond"]).round().astype(int),
            residual=np.log10(rows["residual"]).round().astype(int),
        )
        image = heat_map(ax, decades, "residual", "cond", limit, label)
        ax.set(title=scheme, xlabel="log₁₀κ", ylabel="log₁₀‖r‖")
        caption = f"Median digits of {scheme} ({factor} factors, {work} work) for each ‖r‖ and κ."
        tables.append(digits_table(rows, "residual", "cond", caption))
    figure.colorbar(image, ax=axes, label="correct digits", pad=0.02)
    figure.suptitle(f"{factor} factors, {work} solution. Numbers are steps; × did not converge.")
    finding = """Plain refinement needs a small residual, and with a large one it settles on a wrong
        answer. Björck's scheme either gets nearly every digit or says that it failed, and GMRES
        pushes that edge out by about three decades of κ."""
    return Result(data, finding, tables, figure)


if __name__ == "__main__":
    run()

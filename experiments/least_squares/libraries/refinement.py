"""When can refinement turn a rough factorisation into an accurate answer?

Prediction: the plain scheme needs a small residual. Björck's takes any residual, while κ u stays
under 1 for the factors' u. GMRES corrections go orders of magnitude further.
"""

from functools import partial

import click
import numpy as np
import pandas as pd

from lab.arithmetic import as_arithmetic
from lab.data import prescribed
from lab.experiments import Row, Rows, experiment, measure, seeds_option
from lab.experiments._findings import KAPPA, by_default, valued
from lab.experiments.least_squares._conditioning import batch_of, by_member
from lab.report import Result, Table, digits_table, panels
from lab.report.plots import groups, heat_map
from lab.solvers.iterative.schemes import SCHEMES

SECTION = "6.7"
ROWS, COLUMNS = 100, 10
CONDITIONS = [float(10**k) for k in range(1, 8)]
RESIDUALS = [1e-8, 1e-6, 1e-4, 1e-2, 1.0]
SMALL, ANY = "κ, smallest ‖r‖", "κ, any ‖r‖"


def random_problem(rng: np.random.Generator, residual: float, cond: float, seed: int) -> Row:
    return {"problem": prescribed(ROWS, COLUMNS, cond, rng, residual)}


def trial(
    factor: str, work: str, problems: pd.DataFrame, rng: np.random.Generator, cond: float
) -> Rows:
    """Every residual and seed, as one batch. A batch is as slow as its hardest member."""
    own = problems[problems["cond"] == cond]
    problem = batch_of(own["problem"], work)
    where = {"residual": own["residual"], "seed": own["seed"]}
    fits = {scheme: problem.refine(factor, scheme=scheme) for scheme in SCHEMES}
    return by_member(
        where
        | {"factor": factor, "work": work, "scheme": scheme, **fit.columns(), "steps": fit.steps}
        | {"inner": sum(step.inner for step in fit.history)}
        for scheme, fit in fits.items()
    )


def label(rows: pd.DataFrame) -> str:
    return "×" if (rows["status"] != "ok").mean() > 0.5 else f"{rows['steps'].median():.0f}"


def reach(scheme: str, rows: pd.DataFrame) -> Row:
    done = rows["status"] == "ok"
    works = done.groupby([rows["cond"], rows["residual"]]).mean().unstack().ge(0.5).cummin()
    edges = {SMALL: works.index[works[RESIDUALS[0]]], ANY: works.index[works.all(axis=1)]}
    return {
        "scheme": scheme,
        **{name: f"{conds[-1]:g}" if len(conds) else "none" for name, conds in edges.items()},
        "steps": rows["steps"][done].median(),
        "inner steps": rows["inner"][done].median(),
    }


@experiment
@click.option(
    "--factor", default="float16", show_default=True, help="The factorisation's arithmetic."
)
@click.option("--work", default="float32", show_default=True, help="The solution's arithmetic.")
@seeds_option(3)
def run(factor: str, work: str, seeds: int) -> Result:
    problems = measure(random_problem, residual=RESIDUALS, cond=CONDITIONS, seed=range(seeds))
    data = measure(partial(trial, factor, work, problems), cond=CONDITIONS)
    data = problems.drop(columns="problem").merge(data)
    figure, axes = panels(3, 3)
    limit, tables = as_arithmetic(work).format.digits, []
    for ax, (scheme, rows) in zip(axes, groups(data, "scheme"), strict=True):
        decades = rows.assign(
            cond=np.log10(rows["cond"]).round().astype(int),
            residual=np.log10(rows["residual"]).round().astype(int),
        )
        image = heat_map(ax, decades, "residual", "cond", limit, label)
        ax.set(title=scheme, xlabel="log₁₀κ", ylabel="log₁₀‖r‖")
        caption = f"Median digits of {scheme}, with a column for each κ."
        tables.append(digits_table(rows, "residual", "cond", caption))
    figure.colorbar(image, ax=axes, label="correct digits", pad=0.02)
    figure.suptitle(f"{factor} factors, {work} solution. Numbers are steps; × did not converge.")
    summary = pd.DataFrame(reach(scheme, rows) for scheme, rows in groups(data, "scheme"))
    caption = (
        "The largest κ up to which most trials converge, and the median steps of those that do."
    )
    finding = f"""With {factor} factors and a {work} answer, this is the largest κ that each scheme
        handles. With ‖r‖ = {RESIDUALS[0]:g}: {valued(summary.set_index("scheme")[SMALL], "")}. With
        any residual: {valued(summary.set_index("scheme")[ANY], "")}."""
    finding += by_default(""" With a large residual the plain scheme settles on a wrong answer. All
        three need more steps as they near their edge, and a step of gmres holds several inner
        ones.""")
    problem = f"""Refinement factors A = QR once in a cheap format, and then corrects x again and
        again, from residuals computed in a precise one. The plain scheme solves the same problem
        for the residual r = b − Ax. Björck's corrects r and x together. The gmres scheme is
        Björck's, with each correction found by an inner iteration. The problems are random, {ROWS}
        × {COLUMNS}, with ‖A‖ = ‖x‖ = 1. {KAPPA}"""
    return Result(data, finding, [Table(caption, summary), *tables], figure, problem=problem)


if __name__ == "__main__":
    run()

"""With noisy data and small singular values, is it better to drop them or to damp them?

Truncation at τ is compared with ridge at a penalty of τ², both with σ₁ = 1. Prediction: both have
a best τ, and ridge gets there smoothly where truncation moves in steps.
"""

from functools import partial

import numpy as np
import pandas as pd

import lab
from lab.data import with_singular_values
from lab.data.portable import log_spaced, product
from lab.experiments import (
    Row,
    Rows,
    experiment,
    formats_option,
    measure,
    number_option,
    seeds_option,
)
from lab.experiments._findings import by_default, valued
from lab.experiments.least_squares._conditioning import by_member
from lab.fitting.problem import Problem
from lab.report import Result, Table, colour, curves, legend, panels
from lab.report.plots import groups
from lab.report.tables import by_decade, pivot
from lab.solvers import Method, ridge

SECTION = "6.7"
ROWS, SINGULAR_VALUES = 40, log_spaced(1, 1e-7, 8)
THRESHOLDS = log_spaced(1e-8, 1, 25) * 0.5  # never on a singular value


def random_problem(noise: float, rng: np.random.Generator, format: str, seed: int) -> Row:
    A = with_singular_values(ROWS, SINGULAR_VALUES, rng)
    x = product(rng.standard_normal(ROWS), A)  # Like most real answers, it leans on the large σ.
    return {"A": A, "b": product(A, x) + noise * rng.standard_normal(ROWS), "x": x}


def trial(problems: pd.DataFrame, rng: np.random.Generator, format: str) -> Rows:
    """Every seed, as one batch."""
    own = problems[problems["format"] == format]
    A, b, x = (np.stack(own[name].tolist()) for name in "Abx")
    problem, true, batches = Problem(A, b, format), lab.array(x), []
    for tau in THRESHOLDS:
        fits = {
            "truncated": problem.solve("svd", tau),
            "ridge": problem.solve(Method(partial(ridge, penalty=tau * tau))),
        }
        for method, fit in fits.items():
            gap = lab.array(fit.x, "float64") - true
            error = np.asarray(np.linalg.norm(gap, axis=1) / np.linalg.norm(true, axis=1))
            status = np.where((method == "truncated") | ~np.isfinite(error), fit.status, "ok")
            where = {"seed": own["seed"], "method": method, "tau": tau}
            batches.append(where | {"error": error, "status": status})
    return by_member(batches)


@experiment
@number_option("noise", 1e-4, 0, 1, "The standard deviation of the noise in b.")
@seeds_option(11)
@formats_option("float64")
def run(noise: float, seeds: int, formats: tuple[str, ...]) -> Result:
    problems = measure(partial(random_problem, noise), format=formats, seed=range(seeds))
    data = measure(partial(trial, problems), format=formats)
    figure, (filters, *axes) = panels(1 + len(formats))
    s = log_spaced(1e-3, 1e3, 601)
    filters.plot(s, s > 1, color=colour("truncated"), linewidth=2.2)
    filters.plot(s, s**2 / (s**2 + 1), color=colour("ridge"), linewidth=2.2)
    filters.set(
        xscale="log", xlabel="σ / τ", ylabel="share of the component kept", title="The two filters"
    )
    tables = []
    for ax, (name, rows) in zip(axes, groups(data, "format"), strict=True):
        curves(ax, rows, "tau", "error")
        ax.set(
            xscale="log",
            yscale="log",
            xlabel="τ",
            ylabel="relative error against the true x",
            title=name,
        )
        medians = pivot(
            by_decade(rows, "tau"), "tau", "method", lambda group: group["error"].median()
        )
        tables.append(Table(f"Median error in {name}.", medians.rename(columns={"tau": "τ"})))
    legend(figure)
    errors = data.groupby(["format", "method", "tau"], sort=False)["error"].median().fillna(np.inf)
    best = errors.loc[errors.groupby(["format", "method"], sort=False).idxmin()].reset_index()
    first = best[best["format"] == formats[0]].set_index("method")["error"]
    finding = (
        by_default("It hardly matters. ")
        + f"""At the best τ, the error in {formats[0]} is {valued(first, ".2g")}. At the worst, it
            is {errors.loc[formats[0]].max():.4g}."""
    )
    finding += by_default(""" With τ too small, dividing by small singular values blows the noise
        up; with τ too large, the signal is thrown away. The choice of τ matters far more than that
        of the filter.""")
    tables.insert(0, Table("The best τ, and its median error.", best.rename(columns={"tau": "τ"})))
    problem = f"""A has singular values σ from 1 down to {SINGULAR_VALUES[-1]:g}, and b is A times a
        true x, plus noise of size {noise:g}. Least squares divides each component of b by its σ.
        Truncation drops the components with σ under a threshold τ. Ridge adds τ²‖x‖² to the sum of
        squares, which keeps a share σ² / (σ² + τ²) of each. The error is relative to the true x."""
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

"""With noisy data and small singular values, is it better to drop them or to damp them?

Truncation at τ is compared with ridge at a penalty of τ², both with σ₁ = 1. Prediction: both have
a best τ, and ridge gets there smoothly where truncation moves in steps.
"""

from functools import partial

import numpy as np

import lab
from lab.data import with_singular_values
from lab.data.portable import log_spaced, product
from lab.experiments import (
    Rows,
    experiment,
    formats_option,
    measure,
    number_option,
    seeds_option,
)
from lab.fitting.problem import Problem
from lab.report import Result, Table, colour, curves, legend, panels
from lab.report.plots import groups
from lab.report.tables import by_decade, pivot
from lab.solvers import ridge

SECTION = "6.7"
ROWS, SINGULAR_VALUES = 40, log_spaced(1, 1e-7, 8)
THRESHOLDS = log_spaced(1e-8, 1, 25) * 0.5  # never on a singular value


def trial(noise: float, rng: np.random.Generator, format: str, seed: int) -> Rows:
    A = with_singular_values(ROWS, SINGULAR_VALUES, rng)
    x = product(rng.standard_normal(ROWS), A)  # Like most real answers, it leans on the large σ.
    problem = Problem(A, product(A, x) + noise * rng.standard_normal(ROWS), format)
    rows = []
    for tau in THRESHOLDS:
        fits = {
            "truncated": problem.solve("svd", tau),
            "ridge": problem.solve(partial(ridge, penalty=tau * tau)),
        }
        for method, fit in fits.items():
            error = np.linalg.norm(lab.array(fit.x, "float64") - x) / np.linalg.norm(lab.array(x))
            status = fit.status if method == "truncated" or not np.isfinite(error) else "ok"
            rows.append({"method": method, "tau": tau, "error": error, "status": status})
    return rows


@experiment
@number_option("noise", 1e-4, 0, 1, "The standard deviation of the noise in b.")
@seeds_option(11)
@formats_option("float64")
def run(noise: float, seeds: int, formats: tuple[str, ...]) -> Result:
    data = measure(partial(trial, noise), format=formats, seed=range(seeds))
    figure, (filters, *axes) = panels(1 + len(formats))
    s = np.geomspace(1e-3, 1e3, 601)
    filters.plot(s, s > 1, color=colour("truncated"))
    filters.plot(s, s**2 / (s**2 + 1), color=colour("ridge"))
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
        tables.append(Table(f"Median error in {name}. Too little and too much both cost.", medians))
    legend(figure)
    finding = """To the left, dividing by small singular values blows the noise up; to the right,
        the signal is thrown away. The choice of τ matters far more than the choice of filter."""
    return Result(data, finding, tables, figure)


if __name__ == "__main__":
    run()

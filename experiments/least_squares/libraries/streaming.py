"""What is lost when the rows arrive in chunks and only a small summary is kept?

Prediction: accumulating AᵀA loses 2 log₁₀κ digits and updating R only log₁₀κ, as they do on all
the rows at once.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

import lab
from lab.data import prescribed
from lab.experiments import (
    Rows,
    experiment,
    formats_option,
    measure,
    number_option,
    seeds_option,
)
from lab.experiments.least_squares._conditioning import at_stored_condition, condition_numbers
from lab.fitting.problem import Problem
from lab.report import Result, digits_table, legend
from lab.report.plots import digits_panel, format_panels, groups
from lab.solvers import Solution, stream_normal, stream_qr

SECTION = "6.7"
COLUMNS = 5
STREAMS = {"accumulate AᵀA": stream_normal, "update R": stream_qr}


def in_chunks(stream: Callable[..., Solution], chunk: int, A: lab.Array, b: lab.Array) -> Solution:
    return stream((A[i : i + chunk], b[i : i + chunk]) for i in range(0, len(b), chunk))


def trial(m: int, chunk: int, rng: np.random.Generator, format: str, seed: int) -> Rows:
    rows = []
    for target in condition_numbers(format):
        problem = Problem(*prescribed(m, COLUMNS, target, rng), format)
        fits = {
            name: problem.solve(partial(in_chunks, stream, chunk))
            for name, stream in STREAMS.items()
        }
        fits |= {name: problem.solve(name) for name in ("normal", "householder")}
        rows += [
            {"target": target, "cond": fit.cond, "method": name, **fit.columns()}
            for name, fit in fits.items()
        ]
    return rows


@experiment
@number_option("rows", 5000, COLUMNS, 10**6, "Rows in all.")
@number_option("chunk", 100, 1, 10**6, "Rows in a chunk.")
@seeds_option(5)
@formats_option("float32", "float64")
def run(rows: int, chunk: int, seeds: int, formats: tuple[str, ...]) -> Result:
    data = measure(partial(trial, rows, chunk), format=formats, seed=range(seeds))
    figure, panels = format_panels(at_stored_condition(data))
    for ax, name, part in panels:
        digits_panel(ax, part, "cond", name)
        ax.set(xlabel="κ as stored")
    legend(figure, 4)
    caption = "Median digits in {}, on {} rows in chunks of {}; the last two take them whole."
    tables = [
        digits_table(
            part.rename(columns={"target": "κ"}), "κ", "method", caption.format(name, rows, chunk)
        )
        for name, part in groups(data, "format")
    ]
    finding = """Each way keeps about the digits of the method it is built on, and loses them at the
        same rate. A stream is therefore no reason to form AᵀA: the triangle R is no larger."""
    return Result(data, finding, tables, figure)


if __name__ == "__main__":
    run()

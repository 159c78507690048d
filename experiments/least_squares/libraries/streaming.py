"""What is lost when the rows arrive in chunks and only a small summary is kept?

Prediction: accumulating AᵀA loses 2 log₁₀κ digits and updating R only log₁₀κ, as they do on all
the rows at once.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

import lab
from lab.experiments import Rows, experiment, formats_option, measure, number_option, seeds_option
from lab.experiments._findings import (
    DIGITS,
    KAPPA,
    by_default,
    loss_per_decade,
    most_precise,
    tenths,
    who_loses_what,
)
from lab.experiments.least_squares._conditioning import (
    at_stored_condition,
    by_member,
    compact_digits,
    condition_numbers,
    prescribed_batch,
)
from lab.report import Result, Table, legend
from lab.report.plots import digits_panel, format_panels, groups
from lab.report.tables import by_decade, pivot
from lab.solvers import Method, Solution, stream_normal, stream_qr

SECTION = "6.7"
COLUMNS = 5
STREAMS = {"accumulate AᵀA": stream_normal, "update R": stream_qr}


def in_chunks(stream: Callable[..., Solution], chunk: int, A: lab.Array, b: lab.Array) -> Solution:
    starts = range(0, b.shape[-1], chunk)
    return stream((A[..., i : i + chunk, :], b[..., i : i + chunk]) for i in starts)


def trial(m: int, chunk: int, rng: np.random.Generator, format: str, seed: int) -> Rows:
    targets = condition_numbers(format)
    problem = prescribed_batch(m, COLUMNS, targets, rng, format)
    fits = {
        name: problem.solve(Method(partial(in_chunks, stream, chunk)))
        for name, stream in STREAMS.items()
    }
    fits |= {name: problem.solve(name) for name in ("normal", "householder")}
    return by_member(
        {"target": targets, "cond": fits["normal"].cond, "method": name, **fit.columns()}
        for name, fit in fits.items()
    )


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
    legend(figure)
    lost = pivot(
        data, "method", "format", lambda part: tenths(loss_per_decade(part, "target", 100))
    )
    tables = [Table("The digits lost for each decade of κ, from κ = 100 on.", lost)]
    for name, part in groups(by_decade(data, "target").rename(columns={"target": "κ"}), "format"):
        tables.append(compact_digits(part, "κ", "method", f"Median digits in {name}."))
    widest = most_precise(formats)
    parts = groups(data[data["format"] == widest], "method")
    rates = {f'"{name}"': loss_per_decade(part, "target", 100) for name, part in parts}
    finding = who_loses_what(rates, f"decade of κ in {widest}")
    finding += by_default(""" So streaming itself costs next to nothing. It is no reason to form
        AᵀA, since the triangle R is no larger.""")
    problem = f"""A problem of {rows:,} rows and {COLUMNS} columns arrives {chunk} rows at a time.
        One way to keep a summary is to accumulate AᵀA and Aᵀb. The other is to update R, the
        triangle of a QR factorisation. For comparison, the normal equations and Householder's QR
        get all the rows at once. {KAPPA} {DIGITS}"""
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

"""Where does the harmonic series stop growing?

Prediction: to nearest, when 1/n falls under half the spacing of the sum. Rounding down stalls
sooner, rounding up runs away, and stochastic rounding follows the true sum while that fits the
format.
"""

from functools import partial

import numpy as np
import pandas as pd

import lab
from lab.arithmetic import as_arithmetic
from lab.data.portable import Floats, function, log_spaced
from lab.experiments import Rows, experiment, formats_option, measure, number_option
from lab.experiments._findings import by_default, listed
from lab.report import Result, Table, curves, legend
from lab.report.plots import GUIDE, format_panels, groups
from lab.report.tables import pivot

SECTION = "2"
FORMATS = "binary(5,-2,3)", "bfloat16", "float16", "float32"
ROUNDINGS = "nearest", "down", "up", "stochastic"
FIRST_TERMS = 10_000  # Most sums stall this soon, and no smaller term can move them after that.
SOFTWARE_TERMS = 100_000  # Decimal and 113-bit formats are too slow for more.


def partial_sums(arithmetic: lab.Arithmetic, terms: int) -> Floats:
    """Each 1/n is formed in float64 and then stored, so n itself need not fit the format."""
    return np.asarray(np.cumsum(lab.array(1 / np.arange(1, terms + 1), arithmetic)))


def stall(sums: Floats) -> int | None:
    """The first n that changes nothing."""
    ended = np.flatnonzero(sums[1:] == sums[:-1])
    return int(ended[0]) + 2 if len(ended) else None


def trial(terms: int, rng: np.random.Generator, format: str, rounding: str) -> Rows:
    arithmetic = as_arithmetic(format).replace(rounding=rounding)
    if arithmetic.format.radix == 10 or arithmetic.format.precision > 53:
        terms = min(terms, SOFTWARE_TERMS)
    if rounding == "stochastic":
        sums, end = partial_sums(arithmetic, terms), None
    else:
        sums = partial_sums(arithmetic, min(terms, FIRST_TERMS))
        sums = sums if stall(sums) else partial_sums(arithmetic, terms)
        end = stall(sums)
    counts = np.unique(np.append(log_spaced(1, terms, 60).round(), end or terms)).astype(int)
    return [{"n": n, "sum": sums[min(n, len(sums)) - 1], "last": n == end} for n in counts]


def outcome(rows: pd.DataFrame, digits: int = 9) -> str:
    row = rows[rows["last"]].iloc[0] if rows["last"].any() else rows.iloc[-1]
    return f"{row['sum']:.{digits}g} {'at' if row['last'] else 'by'} n = {row['n']}"


@experiment
@number_option("terms", 2**22, 10, 10**8, "How far to sum.")
@formats_option(*FORMATS)
def run(terms: int, formats: tuple[str, ...]) -> Result:
    data = measure(partial(trial, terms), format=formats, rounding=ROUNDINGS)
    figure, panels = format_panels(data)
    for ax, _, rows in panels:
        curves(ax, rows, "n", "sum", by="rounding")
        n = np.unique(rows["n"])
        true = function("digamma", n + 1) + np.euler_gamma
        ax.plot(n, true, linestyle="--", label="exact", **GUIDE)
        ends = rows[rows["last"] & (rows["sum"] < np.inf)]
        ax.plot(ends["n"], ends["sum"], "o", color="black", markersize=4, label="stalls")
        ax.set(xscale="log", ylim=(0, 1.5 * true[-1]), ylabel="the sum to 1/n")
    legend(figure)
    caption = 'The sum "at" the first n that changes nothing, or else "by" the last n tried.'
    table = Table(caption, pivot(data, "format", "rounding", outcome))
    endings = (
        f"{outcome(rows, 4)} in {name}"
        for name, rows in groups(data[data["rounding"] == "nearest"], "format")
    )
    finding = f"Rounded to nearest, the sum gets no further than {listed(endings)}."
    finding += by_default(""" Once a term is under half the spacing of the sum, it is lost whole.
        Rounding up turns each such term into a full step instead. Stochastic rounding keeps up on
        average, until the sum itself overflows, as it does in the smallest format.""")
    problem = """The sum 1 + 1/2 + 1/3 + … grows without limit. Here it is added from left to right,
        and each result is rounded: to the nearest number of the format, down, up, or
        stochastically, which picks one of the two neighbours at random, the nearer one more
        often."""
    problem += by_default(" The format binary(5,-2,3) has five bits, and exponents from −2 to 3.")
    return Result(data, finding, [table], figure, problem=problem)


if __name__ == "__main__":
    run()

"""How does the error of a sum grow with the number of terms?

The terms are uniform in [0, 1). Prediction: a sequential sum stalls near 1/u; stochastic rounding
never stalls, but its error grows like √n at first; pairwise, compensated and wide sums stay near u.
"""

from functools import partial

import numpy as np

import lab
from lab.arithmetic import as_arithmetic
from lab.experiments import Rows, experiment, formats_option, measure, number_option, seeds_option
from lab.experiments._findings import DIGITS, ROUNDOFF, by_default, valued
from lab.fitting.problem import twice_as_precise
from lab.reference.digits import as_fraction, digits
from lab.report import Result, curves, digits_table, legend
from lab.report.plots import digits_axis, format_panels, groups

SECTION = "3"


def trial(counts: list[int], seeds: int, rng: np.random.Generator, format: str) -> Rows:
    plain = as_arithmetic(format)
    x = lab.array(rng.random((seeds, counts[-1])), plain)
    variants = {
        "sequential": plain.replace(order="sequential"),
        "pairwise": plain.replace(order="pairwise"),
        "wide accumulator": plain.replace(accumulate=twice_as_precise(plain).format),
        "stochastic": plain.replace(rounding="stochastic"),
        "compensated": plain.replace(order="compensated"),
    }
    sums = {
        name: [lab.array(x[:, :n], each).sum(1) for n in counts] for name, each in variants.items()
    }
    exact = [np.cumsum([as_fraction(term) for term in row]) for row in x.exact()]
    return [
        {"method": method, "n": n, "seed": seed, "digits": digits(total[seed], exact[seed][n - 1])}
        for method, totals in sums.items()
        for n, total in zip(counts, totals, strict=True)
        for seed in range(seeds)
    ]


@experiment
@number_option("terms", 2**15, 4, 2**22, "The longest sum, rounded down to a power of two.")
@seeds_option(9)
@formats_option("bfloat16", "float16", "float32")
def run(terms: int, seeds: int, formats: tuple[str, ...]) -> Result:
    counts = [2**k for k in range(2, terms.bit_length())]
    data = measure(partial(trial, counts, seeds), format=formats)
    figure, panels = format_panels(data)
    for ax, name, rows in panels:
        curves(ax, rows, "n", dashes=True)
        ax.set(xscale="log", xlabel="terms")
        digits_axis(ax, name)
    legend(figure)
    tables = [
        digits_table(rows[rows["n"].isin(counts[::-2])], "n", "method", f"Median digits in {name}.")
        for name, rows in groups(data, "format")
    ]
    last = data[(data["format"] == formats[0]) & (data["n"] == counts[-1])]
    finding = f"""After {counts[-1]:,} terms in {formats[0]}, the digits left are
        {valued(last.groupby("method", sort=False)["digits"].median())}."""
    finding += by_default(""" The error of a sequential sum grows slowly until the sum is about 1/u,
        and then the sum sticks, since each term is under half its spacing. Adding in pairs costs no
        more, and cures that.""")
    problem = f"""Random numbers between 0 and 1 are added up in five ways. Sequential goes from
        left to right. Pairwise adds neighbours, and then neighbouring sums. A wide accumulator
        keeps the total in a more precise format. Stochastic is sequential, but rounds up or down at
        random. Compensated is Kahan's sum, which carries each rounding error into the next term.
        {DIGITS} {ROUNDOFF} Lines are medians of {seeds} trials, and bands hold the middle 80%."""
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

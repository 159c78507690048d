"""How does the error of a sum grow with the number of terms?

The terms are uniform in [0, 1). Prediction: a sequential sum stalls near 1/u; stochastic rounding
never stalls, but its error grows like √n at first; pairwise, compensated and wide sums stay near u.
"""

from fractions import Fraction
from functools import partial

import numpy as np

import lab
from lab.arithmetic import as_arithmetic
from lab.experiments import (
    Rows,
    experiment,
    formats_option,
    measure,
    number_option,
    seeds_option,
)
from lab.fitting.problem import twice_as_precise
from lab.reference.digits import digits
from lab.report import Result, curves, digits_table, legend
from lab.report.plots import GUIDE, format_panels, groups

SECTION = "3"


def compensated(x: lab.Array, counts: list[int]) -> list[lab.Array]:
    """Kahan's sums of the first `counts` columns: each addition's error joins the next term."""
    total = lost = np.zeros_like(x[:, 0])
    sums = []
    for n, term in enumerate(x.T, 1):
        term = term - lost
        before, total = total, total + term
        lost = (total - before) - term  # The order matters: on paper this is zero.
        if n in counts:
            sums.append(total)
    return sums


def trial(counts: list[int], seeds: int, rng: np.random.Generator, format: str) -> Rows:
    plain = as_arithmetic(format)
    x = lab.array(rng.random((seeds, counts[-1])), plain)
    variants = {
        "sequential": plain.replace(order="sequential"),
        "pairwise": plain.replace(order="pairwise"),
        "wide accumulator": plain.replace(accumulate=twice_as_precise(plain).format),
        "stochastic": plain.replace(rounding="stochastic"),
    }
    sums = {
        name: [lab.array(x[:, :n], each).sum(1) for n in counts] for name, each in variants.items()
    }
    sums["compensated"] = compensated(x, counts)
    exact = [
        np.cumsum([Fraction(*map(int, v.as_integer_ratio())) for v in row]) for row in x.exact()
    ]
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
        ax.axhline(as_arithmetic(name).format.digits, linestyle=":", label="unit roundoff", **GUIDE)
        ax.set(xscale="log", ylabel="correct digits", ylim=(0, None))
    legend(figure)
    tables = [
        digits_table(
            rows[rows["n"].isin(counts[::-2])],
            "n",
            "method",
            f"Median digits in {name}. Watch the first column.",
        )
        for name, rows in groups(data, "format")
    ]
    finding = """Rounding to nearest is a little better than stochastic rounding until the sum
        reaches about 1/u, where it sticks. Changing the order of the additions costs nothing and
        cures that; so do compensation and a wide accumulator. Bands hold 80% of the seeds."""
    return Result(data, finding, tables, figure)


if __name__ == "__main__":
    run()

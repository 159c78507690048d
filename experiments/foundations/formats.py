"""Which numbers does each format hold, and how far apart are they?

Prediction: in binary the spacing doubles at each power of two, so the relative spacing stays
between u and 2u over the normal range; in decimal it falls to u/5. Among the subnormals it climbs
to 1.
"""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lab.arithmetic import as_arithmetic
from lab.experiments import Rows, experiment, formats_option, measure
from lab.experiments._findings import ROUNDOFF, by_default, valued
from lab.report import Result, Table, colour, legend, panels
from lab.report.plots import BLUE, ORANGE, groups

SECTION = "1"
FORMATS = (
    "float4_e2m1fn",
    "float6_e2m3fn",
    "float6_e3m2fn",
    "float8_e5m2",
    "float8_e4m3fn",
    "bfloat16",
    "float16",
    "tf32",
    "float32",
    "dec4",
)
WINDOW = 1e-10, 1e7  # of the plot of spacings
COMMON = "float8_e4m3fn", "bfloat16", "float16", "float32"  # These come first for that plot.
REACH = 46  # The plot of ranges shows this many decades on each side of 1.
LINE = 8  # The number line runs from 0 to here.


def binades(rng: np.random.Generator, format: str) -> Rows:
    """Each run of equally spaced numbers that meets the window."""
    numbers = as_arithmetic(format).format
    radix, rows = Fraction(numbers.radix), []
    for exponent in range(
        max(numbers.emin + 1 - numbers.precision, -40), min(numbers.emax, 30) + 1
    ):
        first, spacing = radix**exponent, radix ** max(exponent, numbers.emin) * numbers.epsilon
        last = min(first * radix - spacing, numbers.largest)
        if first * radix > WINDOW[0] and first < WINDOW[1]:
            rows.append({"first": float(first), "last": float(last), "spacing": float(spacing)})
    return rows


def draw_numbers(ax: Axes, data: pd.DataFrame) -> None:
    for k, (_, rows) in enumerate(groups(data, "format")):
        for first, last, spacing in rows[["first", "last", "spacing"]].to_numpy():
            if first <= LINE:
                count = round(min((last - first) / spacing, 1000)) + 1  # More would be a solid bar.
                ax.plot(
                    np.linspace(first, last, count), [k] * count, "|", color=BLUE, markersize=11
                )
    ax.set(xlim=(0, LINE), xlabel="x", title=f"The numbers up to {LINE}")


def draw_ranges(ax: Axes, formats: tuple[str, ...]) -> None:
    for k, name in enumerate(formats):
        numbers = as_arithmetic(name).format
        normal = numbers.emin * math.log10(numbers.radix)
        top = float(min(numbers.largest, 10**REACH))
        tiny = (numbers.precision - 1) * math.log10(numbers.radix)
        ax.barh(k, math.log10(top) - normal, 0.6, normal, color=BLUE, label="normal numbers")
        ax.barh(k, tiny, 0.6, normal - tiny, color=ORANGE, label="subnormal numbers")
    ax.set(xlim=(-REACH, REACH), xlabel="log₁₀ x", title="The range")


def draw_spacings(ax: Axes, data: pd.DataFrame) -> None:
    """A format is left out if its line would lie on another's."""
    drawn: list[float] = []
    for name, rows in sorted(groups(data, "format"), key=lambda part: part[0] not in COMMON):
        u = as_arithmetic(name).u
        if all(max(u / other, other / u) > 3 for other in drawn):
            ends = rows[["first", "last"]].to_numpy().ravel()
            shares, shade = (
                np.repeat(rows["spacing"].to_numpy(), 2) / ends,
                colour(name, len(drawn)),
            )
            ax.plot(ends, shares, color=shade, linewidth=1.6)
            end = min(ends[-1], WINDOW[1]), 1.4 * u
            ax.annotate(name, end, (6, 0), textcoords="offset points", color=shade, va="center")
            drawn.append(u)
    ax.set(xscale="log", yscale="log", xlim=WINDOW, xlabel="x", ylabel="spacing / x")
    ax.set_title("The relative spacing")


@experiment
@formats_option(*FORMATS)
def run(formats: tuple[str, ...]) -> Result:
    data = measure(binades, format=formats)
    figure, (line, ranges, spacings) = panels(3, height=3.5)
    grid = line.get_gridspec()
    assert grid is not None
    spacings.set_subplotspec(grid[1, :])
    draw_numbers(line, data)
    draw_ranges(ranges, formats)
    for ax in line, ranges:
        ax.set_yticks(range(len(formats)), formats)
        ax.set_ylim(len(formats) - 0.4, -0.6)
    draw_spacings(spacings, data)
    legend(figure)

    summary = pd.DataFrame(as_arithmetic(name).format.summary() for name in formats)
    caption = (
        "Each format's precision and range. Digits are the precision times log₁₀ of the radix."
    )
    gaps = pd.Series({name: 2 * as_arithmetic(name).u for name in formats})
    extremes = gaps[gaps.isin([gaps.max(), gaps.min()])]
    finding = f"""The spacing grows with the numbers, so that between normal numbers it is at most
        2u of their size: {valued(extremes, ".2g")}."""
    finding += by_default(""" Among the subnormals it stays fixed, so near zero it is as
        large as the numbers themselves.
        Precision and range are separate choices: float16 and bfloat16 both have 16 bits, but
        float16 spends more of them on digits, and bfloat16 on range.""")
    problem = f"""A floating-point format holds numbers with a fixed count of digits in some radix
        (its precision), times a power of the radix. Normal numbers use all those digits. Subnormal
        ones, next to zero, start with zeros. The spacing is the gap from a number to the next.
        {ROUNDOFF}"""
    return Result(data, finding, [Table(caption, summary)], figure, problem=problem)


if __name__ == "__main__":
    run()

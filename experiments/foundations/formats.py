"""Which numbers does each format hold, and how far apart are they?

Prediction: in binary the spacing doubles at each power of two, so the relative spacing stays
between u and 2u over the normal range; in decimal it falls to u/5. Among the subnormals it climbs
to 1.
"""

from fractions import Fraction

import numpy as np
import pandas as pd

from lab.arithmetic import as_arithmetic
from lab.experiments import Rows, experiment, formats_option, measure
from lab.report import Result, Table, colour, legend, panels
from lab.report.plots import groups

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


@experiment
@formats_option(*FORMATS)
def run(formats: tuple[str, ...]) -> Result:
    data = measure(binades, format=formats)
    figure, (line, ax) = panels(2, height=5)
    for k, (name, rows) in enumerate(groups(data, "format")):
        shade, style = colour(name, k), "--" if k >= 8 else "-"
        for first, last, spacing in rows[rows["first"] <= LINE][
            ["first", "last", "spacing"]
        ].to_numpy():
            count = round(min((last - first) / spacing, 400)) + 1  # More would be a solid bar.
            line.plot(np.linspace(first, last, count), [k] * count, "|", color=shade, markersize=12)
        ends = rows[["first", "last"]].to_numpy().ravel()
        ax.plot(
            ends,
            np.repeat(rows["spacing"], 2) / ends,
            style,
            color=shade,
            label=name,
            linewidth=1.3,
        )
    line.set(xlim=(0, LINE), xlabel="x", title="The numbers of each format")
    line.set_yticks(range(len(formats)), formats)
    line.invert_yaxis()
    ax.set(
        xscale="log",
        yscale="log",
        xlim=WINDOW,
        xlabel="x",
        ylabel="spacing / x",
        title="Their relative spacing",
    )
    legend(figure, 5)
    summary = pd.DataFrame(as_arithmetic(name).format.summary() for name in formats)
    caption = (
        "Precision and range are separate choices: float16 and bfloat16 split 16 bits differently."
    )
    caption += " Digits are the precision times log₁₀ of the radix."
    finding = """The relative spacing is a sawtooth under twice the unit roundoff, until the
        subnormals, where it climbs to 1. Each curve ends where its format overflows."""
    return Result(data, finding, [Table(caption, summary)], figure)


if __name__ == "__main__":
    run()

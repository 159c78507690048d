"""Does the diagonal of pivoted QR show the rank as well as the singular values do?

Prediction: on an ordinary matrix with a gap it does. On Kahan's matrix it misses a singular value
of 4e-9 altogether.
"""

import numpy as np
import pandas as pd

import lab
from lab.data import kahan, with_singular_values
from lab.data.portable import log_spaced
from lab.experiments import Rows, experiment, formats_option, measure
from lab.experiments._findings import by_default, listed
from lab.report import Result, Table, curves, legend, panels
from lab.report.plots import groups
from lab.solvers import jacobi_svd, pivoted_qr

SECTION = "6.7"
GAP = np.append(log_spaced(1, 1e-2, 12), log_spaced(1e-9, 1e-10, 8))
MATRICES = {
    "a gap after 12 singular values": lambda: with_singular_values(
        40, GAP, np.random.default_rng(0)
    ),
    "Kahan, n = 100, c = 0.2": lambda: kahan(100, 0.2),
}
THRESHOLD = 1e-6


def trial(rng: np.random.Generator, format: str, matrix: str) -> Rows:
    A = lab.array(MATRICES[matrix](), format)
    sizes = {"svd": jacobi_svd(A).s, "pivoted": np.diag(pivoted_qr(A)[1])}
    return [
        {"method": name, "k": k, "size": size}
        for name in sizes
        for k, size in enumerate(sizes[name], 1)
    ]


@experiment
@formats_option("float64")
def run(formats: tuple[str, ...]) -> Result:
    data = measure(trial, format=formats, matrix=MATRICES)
    figure, axes = panels(2 * len(formats))
    for ax, ((name, matrix), rows) in zip(
        axes, data.groupby(["format", "matrix"], sort=False), strict=True
    ):
        curves(ax, rows, "k", "size", dashes=True, marker="o", markersize=3.5)
        ax.set(yscale="log", title=f"{matrix} ({name})", ylabel="σₖ, or the k-th pivot")
        ax.locator_params("x", integer=True)
    legend(figure)
    summary = pd.DataFrame(
        {
            "matrix": matrix,
            "format": name,
            "method": method,
            "smallest": f"{rows['size'].min():.5g}",
            "rank": int((rows["size"] > THRESHOLD * rows["size"].max()).sum()),
        }
        for (name, matrix, method), rows in data.groupby(["format", "matrix", "method"], sort=False)
    )
    caption = f"The rank counts the values above {THRESHOLD:g} of the largest."
    first = summary[summary["format"] == formats[0]]
    ranks = (
        f"the {place} matrix has rank "
        + listed(f"{rank} by {method}" for method, rank in rows[["method", "rank"]].to_numpy())
        for place, (_, rows) in zip(("first", "second"), groups(first, "matrix"), strict=True)
    )
    finding = by_default("Usually, but not always. ") + f"In {formats[0]}, {'; '.join(ranks)}."
    finding += by_default(" Only the SVD sees that Kahan's matrix is nearly singular.")
    problem = """The rank of a matrix is the number of its singular values σₖ that are not tiny.
        Pivoted QR, which always takes the longest remaining column next, is much cheaper than the
        SVD, and the diagonal of its R (the pivots) is often used instead. The first matrix is
        random, with a gap in its singular values. The second is Kahan's, a triangle built to
        mislead pivoting."""
    return Result(data, finding, [Table(caption, summary)], figure, problem=problem)


if __name__ == "__main__":
    run()

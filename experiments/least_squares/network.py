"""How do survey networks stay sparse, and keep their digits?

Benchmarks at about 1000 m are levelled against their neighbours. Prediction: a good order cuts
the fill severalfold, and solving for heights above a nearby level saves two or three digits.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import lab
from lab.arithmetic import Array
from lab.data.networks import Network, levelling_network
from lab.experiments import Rows, experiment, formats_option, measure, number_option
from lab.reference.digits import digits
from lab.report import Result, Table, digits_table, legend, panels
from lab.report.plots import BLUE, RED, colour, groups
from lab.solvers import Solution, helmert_blocking, sparse_cholesky
from lab.solvers.sparse.orders import factor_pattern, minimum_degree

SECTION = "6.6"
HEIGHT = 1000


def solvers(network: Network) -> dict[str, Callable[..., Solution]]:
    return {
        "row order": partial(sparse_cholesky, order=np.arange(network.side**2)),
        "minimum degree": sparse_cholesky,
        "Helmert blocks": partial(helmert_blocking, blocks=network.blocks(1)),
    }


def trial(
    network: Network, true: Array, rng: np.random.Generator, format: str, heights: str
) -> Rows:
    level = HEIGHT if heights == "centred" else 0
    b, rows = lab.array(network.b - network.A @ np.full(network.side**2, level), format), []
    for method, solve in solvers(network).items():
        with lab.events() as seen:
            solution = solve(network.A, b)
        relief = lab.array(solution.x, "float128") + (level - HEIGHT)
        kept = min(digits(relief, true), b.arithmetic.format.digits)
        status = "overflow" if seen.overflow else "breakdown" if solution.failed >= 0 else "ok"
        rows.append(
            {"method": method, "digits": kept, "status": status, "operations": seen.operations}
        )
    return rows


@experiment
@number_option("side", 24, 3, 100, "Benchmarks along each side of the grid.")
@formats_option("float16", "float32", "float64")
def run(side: int, formats: tuple[str, ...]) -> Result:
    network = levelling_network(side, np.random.default_rng(0), HEIGHT)
    true = sparse_cholesky(network.A, lab.array(network.b, "float128")).x - HEIGHT
    data = measure(partial(trial, network, true), format=formats, heights=("raw", "centred"))

    figure, (*spies, ax) = panels(3, 3)
    orders, fill = (
        {"row order": np.arange(side**2), "minimum degree": minimum_degree(network.A)},
        [],
    )
    for spy, (name, order) in zip(spies, orders.items(), strict=True):
        rows, columns = factor_pattern(network.A, lab.array(network.b), order)
        G = np.array((network.A.T @ network.A)[order][:, order].nonzero())
        G = G[:, G[0] <= G[1]]
        spy.plot(columns, rows, "s", color=BLUE, markersize=0.5, rasterized=True)
        spy.plot(G[1], G[0], "s", color=RED, markersize=0.5, rasterized=True)
        spy.set(
            title=f"{name}: {len(rows):,} entries",
            aspect="equal",
            ylim=(side**2, 0),
            xlabel="column",
            ylabel="row",
        )
        fill.append({"order": name, "entries of AᵀA": G.shape[1], "entries of R": len(rows)})
    spy.plot([], [], "s", color=RED, label="in AᵀA")
    spy.plot([], [], "s", color=BLUE, label="fill in R")
    for k, (heights, part) in enumerate(
        groups(data[data["method"] == "minimum degree"], "heights")
    ):
        bars = ax.bar(
            np.arange(len(formats)) + 0.4 * k - 0.2,
            part["digits"],
            0.4,
            color=colour(heights, k + 2),
            label=f"{heights} heights",
        )
        kept = zip(part["digits"], part["status"], strict=True)
        ax.bar_label(
            bars, [f"{value:.1f}" if status == "ok" else "fails" for value, status in kept]
        )
    ax.set_xticks(range(len(formats)), formats)
    ax.set(ylabel=f"correct digits of height − {HEIGHT} m")
    legend(figure)

    cases = data.assign(case=data["format"] + ", " + data["heights"])
    tables = [
        Table(
            f"The upper triangles for {side**2} unknowns. The order alone makes the difference.",
            pd.DataFrame(fill),
        ),
        digits_table(
            cases,
            "case",
            "method",
            f"Digits of the heights above {HEIGHT} m, against a float128 solution.",
        ),
    ]
    finding = """Eliminating a benchmark links all its neighbours, so the order decides how much of
        R fills in; the gain widens with the network. It does not decide the digits. Those depend on
        the size of the unknowns, which is why surveyors solve for small corrections."""
    return Result(data, finding, tables, figure)


if __name__ == "__main__":
    run()

"""How do survey networks stay sparse, and keep their digits?

Survey marks at about 1000 m are levelled against their neighbours. Prediction: a good order cuts
the fill severalfold, and solving for heights above a nearby level saves two or three digits.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray

import lab
from lab.arithmetic import Array
from lab.data.networks import Network, levelling_network
from lab.experiments import Rows, experiment, formats_option, measure, number_option
from lab.experiments._findings import by_default, valued
from lab.reference.digits import digits
from lab.report import Result, Table, digits_table, legend, panels
from lab.report.plots import ORANGE, SKY, groups
from lab.solvers import Solution, helmert_blocking, sparse_cholesky
from lab.solvers.sparse.orders import factor_pattern, minimum_degree

SECTION = "6.6"
HEIGHT = 1000
PIXELS = 150  # at most, along a side of a pattern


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


def draw_pattern(ax: Axes, network: Network, order: NDArray[np.intp]) -> tuple[int, int]:
    """Give each entry of R exactly its own area. Return the entries of AᵀA's triangle, and of R."""
    rows, columns = factor_pattern(network.A, lab.array(network.b), order)
    G = np.array((network.A.T @ network.A)[order][:, order].nonzero())
    G, block = G[:, G[0] <= G[1]], -(-len(order) // PIXELS)
    ink = np.zeros((-(-len(order) // block),) * 2)
    np.add.at(ink, (np.floor_divide(rows, block), np.floor_divide(columns, block)), 1 / block**2)
    edges = 0, len(ink) * block, len(ink) * block, 0
    ax.imshow(ink, "gray_r", vmin=0, vmax=1, extent=edges, interpolation="nearest")
    ax.set(xlabel="column", ylabel="row")
    ax.grid(False)
    return G.shape[1], len(rows)


def draw_digits(ax: Axes, data: pd.DataFrame) -> None:
    """A bar for the median of the three orders, and a dot for each."""
    formats = list(data["format"].unique())
    for k, (heights, rows) in enumerate(groups(data, "heights")):
        places = rows["format"].map(formats.index) + 0.4 * k - 0.2
        medians = rows["digits"].groupby(places).median()
        ax.bar(medians.index, medians, 0.4, color=(ORANGE, SKY)[k], label=f"{heights} heights")
        for failed, mark, label in (False, "o", "one order"), (True, "x", "failed"):
            chosen = (rows["status"] != "ok") == failed
            ax.plot(places[chosen], rows["digits"][chosen], mark, color="black", label=label)
    ax.set_xticks(range(len(formats)), formats)
    ax.set_ylim(bottom=-0.03 * data["digits"].max() - 0.1)
    ax.set(ylabel="correct digits", title=f"The heights above {HEIGHT} m")


@experiment
@number_option("side", 24, 3, 100, "Marks along each side of the grid.")
@formats_option("float16", "float32", "float64")
def run(side: int, formats: tuple[str, ...]) -> Result:
    network = levelling_network(side, np.random.default_rng(0), HEIGHT)
    true = sparse_cholesky(network.A, lab.array(network.b, "float128")).x - HEIGHT
    data = measure(partial(trial, network, true), format=formats, heights=("raw", "centred"))

    figure, (*spies, ax) = panels(3, 3)
    orders = {"row order": np.arange(side**2), "minimum degree": minimum_degree(network.A)}
    fill = []
    for spy, (name, order) in zip(spies, orders.items(), strict=True):
        before, after = draw_pattern(spy, network, order)
        spy.set_title(f"R in {name}:\n{after:,} entries")
        fill.append({"order": name, "entries of AᵀA": before, "entries of R": after})
    draw_digits(ax, data)
    legend(figure)

    cases = data.assign(case=data["format"] + ", " + data["heights"])
    caption = f"Digits of the heights above {HEIGHT} m, against a float128 solution."
    tables = [
        Table(f"The entries in the upper triangles, for {side**2} unknowns.", pd.DataFrame(fill)),
        digits_table(cases, "case", "method", caption),
    ]
    entries = tables[0].frame.set_index("order")["entries of R"]
    finding = f"The order decides how sparse R stays: its entries number {valued(entries, ',')}."
    kept = data[data["status"] == "ok"].set_index(["heights", "format", "method"])["digits"]
    kept = kept.round(1)  # as in the table
    gains = kept.groupby(["format", "method"]).agg(lambda pair: pair.diff().iloc[-1]).dropna()
    if len(gains):
        finding += f""" Centring the heights gains a median of {gains.median():.1f} digits. The
            order moves the digits too, by up to
            {kept.groupby(["heights", "format"]).agg(np.ptp).max():.1f}."""
    finding += by_default(""" But no order is always the most accurate, while centring always helps.
        That is why surveyors solve for small corrections.""")
    problem = f"""Surveyors measure the differences in height between neighbours on a grid of {side}
        × {side} marks, and solve for the heights by Cholesky, AᵀA = RᵀR. Eliminating a mark links
        all its neighbours, so R has more entries than AᵀA. Row order takes the marks as they lie;
        minimum degree always takes one with the fewest links; Helmert blocks solve parts of the
        grid first, and their borders last. Raw heights are near {HEIGHT} m, and centred ones have
        that subtracted."""
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()

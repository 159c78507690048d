"""Lines through repeated trials."""

import math
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lab.arithmetic import as_arithmetic
from lab.report import escaping
from lab.report.cells import FAILURES
from lab.report.plots.colours import GREY, METHOD_COLOURS, PALETTE
from lab.report.plots.layout import groups
from lab.report.tables import named, status_of

DASHES: list[dict[str, object]] = [
    {},
    {"linewidth": 6, "alpha": 0.55, "zorder": 1.9},
    {"dashes": (3, 3), "linewidth": 2.6},
    {},
    {"dashes": (1, 2), "linewidth": 2.6},
]


def curves(
    ax: Axes,
    data: pd.DataFrame,
    x: str,
    y: str = "digits",
    by: str = "method",
    dashes: bool = False,
    **style: Any,
) -> None:
    """A line for each value of `by`, through the medians of repeated trials.

    A band holds the middle 80% of the trials. Crosses under the lines mark failures, which count as
    no digits, or as an infinite error. `dashes` tells apart lines that coincide. Rows whose `x`
    is missing have no place on an axis of numbers, and show as a dotted level.
    """
    if not pd.api.types.is_numeric_dtype(data[x].dropna().infer_objects()):
        data = data.assign(**{x: named(data[x])})
    parts = list(groups(data, by))
    taken = {METHOD_COLOURS.get(name) for name, _ in parts}
    spare = cycle([shade for shade in PALETTE if shade not in taken] or PALETTE)
    patterns, lanes = cycle(DASHES if dashes else [{}]), 0
    for name, rows in parts:
        shade = METHOD_COLOURS.get(name) or next(spare)
        scores = rows[y].fillna(0 if y.endswith("digits") else np.inf)
        if rows[x].hasnans:
            level = scores[rows[x].isna()].quantile(0.5, interpolation="nearest")
            ax.axhline(level, color=shade, ls=":", label=escaping.label(f"{name}, {x} = None"))
        values = scores.groupby(rows[x])
        low, middle, high = (values.quantile(q, interpolation="nearest") for q in (0.1, 0.5, 0.9))
        label = escaping.label(str(name)) + " (mixed)" * bool((status_of(rows) == "mixed").any())
        ax.plot(
            middle.index,
            middle,
            **{"color": shade, "label": label, "linewidth": 2.2, **next(patterns), **style},
        )
        if rows[x].count() > len(middle):
            ax.fill_between(middle.index, low, high, color=shade, alpha=0.15, linewidth=0)
        failed = rows[x][status_of(rows).isin(FAILURES)].dropna().unique()
        if len(failed):
            lanes += 1
            heights = np.full(len(failed), 0.022 * lanes - 0.004)
            ax.plot(
                failed, heights, "x", color=shade, markersize=4, transform=ax.get_xaxis_transform()
            )
    if lanes:
        ax.plot([], [], "x", color=GREY, markersize=5, label="failed")
    ax.set(xlabel=escaping.label(x), ylabel=escaping.label(y))


def digits_panel(
    ax: Axes, data: pd.DataFrame, x: str, arithmetic: str, dashes: bool = False
) -> None:
    """Each method's digits against a logarithmic x. A fit whose data lost their rank has none."""
    curves(ax, data.assign(digits=data["digits"].mask(data["lost_rank"], 0)), x, dashes=dashes)
    lanes = data["method"][data["status"].isin(FAILURES)].nunique()
    digits_axis(ax, arithmetic, below=0.03 + 0.029 * lanes)
    ax.set_xscale("log")


def digits_axis(ax: Axes, arithmetic: str, below: float = 0.04) -> None:
    """From no digits to all of a format's, with a share of that height to spare `below`."""
    limit = as_arithmetic(arithmetic).format.digits
    ax.set(ylabel="correct digits", ylim=(-below * limit, 1.05 * limit))
    ax.set_yticks(range(0, int(1.05 * limit) + 1, 2 ** max(math.ceil(math.log2(limit / 6)), 0)))

"""Plot helpers. They draw on the axes they are given and touch no global setting."""

import math
from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from lab.arithmetic import as_arithmetic
from lab.report import escaping
from lab.report.cells import FAILURES, text
from lab.report.tables import named, pivot, status_of

# Okabe and Ito's palette, extended by Paul Tol's: both are made for colour-blind readers.
BLUE, RED, GREEN, ORANGE, PINK, SKY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
)
INDIGO, OLIVE, GREY = "#332288", "#999933", "#777777"
PALETTE = BLUE, RED, GREEN, ORANGE, PINK, SKY, INDIGO, OLIVE
METHOD_COLOURS = {
    "sums": RED, "normal": ORANGE, "cgs": PINK, "mgs": BLUE, "householder": GREEN, "svd": SKY,
    "refined": INDIGO, "centred": OLIVE, "inverse": "#882255", "cgs2": "#AA4499",
    "mgs_qtb": "#44AA99", "givens": "#117733", "pivoted": "#CCBB44", "cgls": "#004488",
    "lsqr": "#CC6677", "gd": "#661100", "truncated": "#EE3377", "ridge": "#225555",
}  # fmt: skip
DASHES: list[dict[str, Any]] = [
    {},
    {"linewidth": 5, "alpha": 0.55, "zorder": 1.9},
    {"dashes": (3, 3), "linewidth": 2.6},
    {},
    {"dashes": (1, 2), "linewidth": 2.6},
]
GUIDE: dict[str, Any] = {"color": "black", "linewidth": 1, "zorder": 2.5}


def colour(name: object, index: int = 0) -> str:
    """A method's colour throughout the lab. Anything else takes the palette's next."""
    return METHOD_COLOURS.get(str(name), PALETTE[index % len(PALETTE)])


def panels(count: int, columns: int = 2, height: float = 3.9) -> tuple[Figure, list[Axes]]:
    """A figure as wide as a slide, with `count` axes."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((12 if columns > 1 else 9, height * rows + 0.8), layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(color="#e8e8e8", linewidth=0.6)
        ax.set_axisbelow(True)
    return figure, axes


def groups(data: pd.DataFrame, by: str) -> Iterator[tuple[Any, pd.DataFrame]]:
    """The groups in their order of appearance."""
    return iter(data.groupby(named(data[by]), sort=False))


def format_panels(data: pd.DataFrame) -> tuple[Figure, list[tuple[Axes, str, pd.DataFrame]]]:
    """A titled panel for each arithmetic, with its name and its rows."""
    parts = list(groups(data, "format"))
    figure, axes = panels(len(parts), 3 if len(parts) == 3 else 2)
    for ax, (name, _) in zip(axes, parts, strict=True):
        ax.set_title(name)
    return figure, [(ax, name, rows) for ax, (name, rows) in zip(axes, parts, strict=True)]


def curves(
    ax: Axes,
    data: pd.DataFrame,
    x: str,
    y: str = "digits",
    by: str = "method",
    smooth: int = 1,
    dashes: bool = False,
    **style: Any,
) -> None:
    """A line for each value of `by`, through the medians of repeated trials.

    A band holds the middle 80% of the trials. With `smooth`, the line is a running median of
    that many points, which show as dots. Crosses under the lines mark failures, which count as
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
        if smooth > 1:
            ax.plot(middle, ".", color=shade, markersize=4, alpha=0.4, markeredgewidth=0)
            middle = running_median(middle, smooth)
        label = escaping.label(str(name)) + " (mixed)" * bool((status_of(rows) == "mixed").any())
        ax.plot(
            middle.index,
            middle,
            **{"color": shade, "label": label, "linewidth": 1.9, **next(patterns), **style},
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
    if smooth > 1:
        ax.plot([], [], ".-", color=GREY, label=f"points, median of {smooth}")
    if lanes:
        ax.plot([], [], "x", color=GREY, markersize=5, label="failed")
    ax.set(xlabel=escaping.label(x), ylabel=escaping.label(y))


def running_median(values: "pd.Series[float]", window: int) -> "pd.Series[float]":
    return values.rolling(window, center=True, min_periods=1).median()


def digits_panel(
    ax: Axes, data: pd.DataFrame, x: str, arithmetic: str, by: str = "method", smooth: int = 1
) -> None:
    """Digits against a logarithmic x, with the unit roundoff and the limit that storing sets."""
    limit = as_arithmetic(arithmetic).format.digits
    lost = data["lost_rank"] | data.get("data_overflow", False)
    gone = lost.groupby(data[x]).all()
    shown = data.assign(
        digits=data["digits"].mask(lost, 0),
        status=data["status"].mask(data[x].isin(gone.index[gone]), ""),
    )
    curves(ax, shown, x, by=by, smooth=smooth)
    ax.axhline(limit, linestyle=":", label="unit roundoff", **GUIDE)
    storing = running_median(data.groupby(x)["data_digits"].median(), smooth)
    ax.plot(storing, linestyle="--", label="data limit", **GUIDE)
    if gone.any():
        ax.fill_between(
            gone.index,
            0,
            1,
            where=list(gone),
            step="mid",
            label="data do not fit",
            color="#e4e4e4",
            zorder=0,
            transform=ax.get_xaxis_transform(),
        )
    lanes = shown[by][shown["status"].isin(FAILURES)].nunique()
    ax.set(
        xscale="log", ylabel="correct digits", ylim=(-limit * (0.03 + 0.029 * lanes), 1.06 * limit)
    )
    ax.set_yticks(range(0, round(limit) + 1, math.ceil(limit / 8)))


def heat_map(
    ax: Axes,
    data: pd.DataFrame,
    rows: str,
    columns: str,
    most: float,
    label: Callable[[pd.DataFrame], str],
    value: str = "digits",
) -> AxesImage:
    """Colour cells by their median `value`, from 0 to `most`, and write `label(rows)` in them."""
    medians = pivot(data, rows, columns, lambda group: group[value].median()).set_index(rows)
    labels = pivot(data, rows, columns, label).set_index(rows)
    image = ax.imshow(medians, "viridis", vmin=0, vmax=most, origin="lower", aspect="auto")
    for (i, j), digits in np.ndenumerate(medians.to_numpy()):
        shade = "black" if digits > most / 2 else "white"
        words = escaping.label(text(labels.iloc[i, j]))
        ax.text(j, i, words, ha="center", va="center", color=shade, fontsize="small")
    ax.set_xticks(range(medians.shape[1]), [escaping.label(text(name)) for name in medians.columns])
    ax.set_yticks(range(medians.shape[0]), [escaping.label(text(name)) for name in medians.index])
    ax.grid(False)
    return image


def digits_label(row: pd.DataFrame) -> str:
    """One fit's digits for a heat map, or a cross if it failed."""
    failed = row["status"].item() in FAILURES or row["lost_rank"].item()
    return (
        "×" if failed else f"{row['digits'].item():.1f}" + "‡" * (row["status"].item() == "mixed")
    )


def legend(figure: Figure, columns: int = 6) -> None:
    """One legend under the figure, for every label on its axes."""
    entries: dict[str, Artist] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(
        list(entries.values()),
        list(entries),
        loc="outside lower center",
        ncols=columns,
        frameon=False,
    )

"""Figures the size of a slide, their panels and their legend."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lab.report.tables import named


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
    figure, axes = panels(len(parts), 3 if len(parts) == 3 else 2, 3.2 if len(parts) > 3 else 4.4)
    for ax, (name, _) in zip(axes, parts, strict=True):
        ax.set_title(name)
    return figure, [(ax, name, rows) for ax, (name, rows) in zip(axes, parts, strict=True)]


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

"""Digits as coloured cells."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from lab.report import escaping
from lab.report.cells import FAILURES, text
from lab.report.tables import pivot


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

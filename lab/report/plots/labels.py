"""Names at the ends of lines, in place of a legend."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from lab.arithmetic.kinds import Floats

MARGIN = 0.95  # A line that gets this far across is named in the right margin.
PALEST = 0.5  # Text is darkened to this brightness.


class End(NamedTuple):
    """Where a line ends, in fractions of its axes."""

    name: str
    x: float
    y: float
    shade: tuple[float, float, float]


def label_ends(ax: Axes) -> None:
    """Name each labelled line where it ends. Call it last, once the scales and limits are set.

    A line that stops short of the right edge is named along the bottom, so leave room there.
    """
    ends = _ends(ax)
    width, height = (pixels * 72 / ax.figure.dpi for pixels in ax.bbox.size)
    size = rcParams["font.size"]

    right = sorted((end for end in ends if end.x >= MARGIN), key=lambda end: end.y)
    heights = _apart([end.y for end in right], [1.12 * size / height] * len(right))
    for end, y in zip(right, heights, strict=True):
        _write(ax, end, (1.05, y), "left", (0, 0.5))

    short = sorted((end for end in ends if end.x < MARGIN), key=lambda end: end.x)
    widths = [0.56 * size * (len(end.name) + 1.5) / width for end in short]
    for end, x in zip(short, _apart([end.x for end in short], widths), strict=True):
        _write(ax, end, (x, 0.65 * size / height), "center", (0.5, 1))


def _ends(ax: Axes) -> list[End]:
    ends = []
    ax.autoscale_view()
    for line in ax.get_lines():
        points = (line.get_transform() - ax.transAxes).transform(line.get_xydata())
        seen = points[(abs(points - 0.5) < 0.501).all(axis=1)]
        if len(seen) and line.get_linestyle() != "None" and str(line.get_label())[0] != "_":
            r, g, b = to_rgb(line.get_color())
            dim = PALEST / max(0.3 * r + 0.59 * g + 0.11 * b, PALEST)
            x, y = seen[seen[:, 0].argmax()].round(6)
            ends.append(End(str(line.get_label()), x, y, (dim * r, dim * g, dim * b)))
    return ends


def _apart(wanted: Sequence[float], sizes: Sequence[float]) -> Floats:
    """The places nearest to the ascending `wanted` ones at which labels do not overlap.

    This is isotonic regression, by its max-min formula. SciPy's takes 0.3 s to import.
    """
    packed = np.cumsum(sizes) - np.divide(sizes, 2)
    gaps, n = wanted - packed, len(wanted)
    slack = np.maximum.accumulate(
        [min(gaps[i : k + 1].mean() for k in range(i, n)) for i in range(n)]
    )
    return np.asarray(packed + np.clip(slack, 0, 1.03 - sum(sizes)), float).round(6)


def _write(
    ax: Axes, end: End, place: tuple[float, float], side: str, root: tuple[float, float]
) -> None:
    leader = {"arrowstyle": "-", "color": end.shade, "linewidth": 0.7, "relpos": root}
    ax.annotate(
        end.name,
        (end.x, end.y),
        place,
        "axes fraction",
        color=end.shade,
        ha=side,
        va="center",
        arrowprops=leader | {"patchA": None, "shrinkA": 1, "shrinkB": 1},
        annotation_clip=False,
    )

"""Figures with sliders. Python computes every view; the page only shows the chosen one."""

import itertools
import json
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from lab.report.cells import is_decade, text

WIDTH, HEIGHT = 400, 230  # of the plotting area, in the page's SVG units


class Mark(NamedTuple):
    label: str
    colour: str
    kind: Literal["line", "dashes", "dots"]
    x: ArrayLike
    y: ArrayLike


class Slider(NamedTuple):
    label: str
    values: Collection[object]
    start: int = 0

    def decades(self) -> list[int]:
        """The places of the powers of ten, if the values are spaced logarithmically."""
        places = [k for k, value in enumerate(self.values) if is_decade(value)]
        gaps = set(np.diff(places))
        return places if len(gaps) == 1 and gaps != {1} else []


class Axis(NamedTuple):
    label: str
    low: float
    high: float

    def scaled(self, values: ArrayLike) -> NDArray[np.float64]:
        return (np.asarray(values, np.float64) - self.low) / (self.high - self.low)

    def drawn(self, length: int) -> dict[str, object]:
        values = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(self.low, self.high)
        inside = (value for value in values if self.low <= value <= self.high)
        ticks = [(round(float(self.scaled(value)) * length, 1), f"{value:g}") for value in inside]
        return {"label": self.label, "length": length, "ticks": ticks}


View = tuple[list[Mark], Mapping[str, object]]  # what to draw, and the figures to print beside it


@dataclass
class Explorer:
    """`view` takes a value of each slider. So does an axis that is given as a function."""

    title: str
    sliders: Sequence[Slider]
    x: Axis | Callable[..., Axis]
    y: Axis | Callable[..., Axis]
    view: Callable[..., View]

    def json(self) -> str:
        marks: dict[tuple[str, ...], int] = {}  # Most marks and axes recur in many views.
        axes: dict[tuple[Axis, Axis], int] = {}
        views = []
        for values in itertools.product(*(slider.values for slider in self.sliders)):
            drawn, figures = self.view(*values)
            x, y = (axis(*values) if callable(axis) else axis for axis in (self.x, self.y))
            shapes = ((*mark[:3], _path(mark, x, y)) for mark in drawn)
            used = [marks.setdefault(shape, len(marks)) for shape in shapes]
            readout = [[name, text(value)] for name, value in figures.items()]
            views.append([used, readout, axes.setdefault((x, y), len(axes))])
        sliders = [
            each._asdict() | {"values": list(map(text, each.values)), "decades": each.decades()}
            for each in self.sliders
        ]
        content = {
            "title": self.title,
            "sliders": sliders,
            "axes": [{"x": x.drawn(WIDTH), "y": y.drawn(HEIGHT)} for x, y in axes],
            "marks": list(marks),
            "views": views,
        }
        return json.dumps(content, ensure_ascii=False, separators=(",", ":"))


def _path(mark: Mark, across: Axis, up: Axis) -> str:
    """SVG path data. A missing value lifts the pen; a dot is a stroke of no length."""
    xs, ys = across.scaled(mark.x) * WIDTH, (1 - up.scaled(mark.y)) * HEIGHT
    return _traced(mark.kind, np.clip([xs, ys], -1e5, 1e5).T.tobytes())


@lru_cache(256)
def _traced(kind: str, points: bytes) -> str:
    commands, down = [], False
    for x, y in np.frombuffer(points).reshape(-1, 2).tolist():
        if finite := math.isfinite(x + y):
            point = f"{x:.1f} {y:.1f}"
            commands.append(f"M{point}h0" if kind == "dots" else "ML"[down] + point)
        down = finite
    return "".join(commands)

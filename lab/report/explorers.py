"""Figures with sliders. Python computes every view; the page only shows the chosen one."""

import itertools
import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from lab.report.cells import text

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


class Axis(NamedTuple):
    label: str
    low: float
    high: float

    def scaled(self, values: ArrayLike) -> NDArray[np.float64]:
        return (np.asarray(values, np.float64) - self.low) / (self.high - self.low)

    def ticks(self, length: int) -> list[tuple[float, str]]:
        values = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(self.low, self.high)
        inside = (value for value in values if self.low <= value <= self.high)
        return [(round(float(self.scaled(value)) * length, 1), f"{value:g}") for value in inside]


View = tuple[list[Mark], Mapping[str, object]]  # what to draw, and the figures to print beside it


@dataclass
class Explorer:
    """`view` takes a value of each slider."""

    title: str
    sliders: Sequence[Slider]
    x: Axis
    y: Axis
    view: Callable[..., View]

    def _path(self, mark: Mark) -> str:
        """SVG path data. A missing value lifts the pen; a dot is a stroke of no length."""
        xs, ys = self.x.scaled(mark.x) * WIDTH, (1 - self.y.scaled(mark.y)) * HEIGHT
        commands, down = [], False
        for x, y in zip(np.clip(xs, -1e5, 1e5), np.clip(ys, -1e5, 1e5), strict=True):
            if finite := bool(np.isfinite(x + y)):
                point = f"{x:.1f} {y:.1f}"
                commands.append(f"M{point}h0" if mark.kind == "dots" else "ML"[down] + point)
            down = finite
        return "".join(commands)

    def json(self) -> str:
        marks: dict[tuple[str, ...], int] = {}  # Most marks recur in many views.
        views = []
        for values in itertools.product(*(slider.values for slider in self.sliders)):
            drawn, figures = self.view(*values)
            shapes = ((*mark[:3], self._path(mark)) for mark in drawn)
            used = [marks.setdefault(shape, len(marks)) for shape in shapes]
            views.append([used, [[name, text(value)] for name, value in figures.items()]])
        sliders = [
            {"label": label, "values": [text(value) for value in values], "start": start}
            for label, values, start in self.sliders
        ]
        axes = {
            "x": {"label": self.x.label, "length": WIDTH, "ticks": self.x.ticks(WIDTH)},
            "y": {"label": self.y.label, "length": HEIGHT, "ticks": self.y.ticks(HEIGHT)},
        }
        content = {
            "title": self.title,
            "sliders": sliders,
            **axes,
            "marks": list(marks),
            "views": views,
        }
        return json.dumps(content, ensure_ascii=False, separators=(",", ":"))

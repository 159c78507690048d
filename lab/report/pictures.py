"""A figure as files. The PNG notes where its panels lie, so that a phone can stack them."""

import json
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PIL import Image

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.legend import Legend
    from matplotlib.transforms import Bbox

DPI = 120
NOTE = "Layout"  # the name of the PNG's text chunk
Box = tuple[int, int, int, int]  # left, top, width and height, in pixels


class Layout(NamedTuple):
    width: int
    height: int
    titles: list[str]
    panels: list[Box]
    keys: list[Box]  # the entries of legends that belong to the whole figure

    @classmethod
    def read(cls, path: Path) -> "Layout":
        """A picture without the note is one panel."""
        with Image.open(path) as image:
            if NOTE in image.info:
                return cls(*json.loads(image.info[NOTE]))
            return cls(*image.size, [], [(0, 0, *image.size)], [])


def pictures(figure: "Figure") -> dict[str, bytes]:
    """The PNG and the PDF, without dates or versions, so that a second run gives the same bytes."""
    from matplotlib import rc_context
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    FigureCanvasAgg(figure)
    figure.set_dpi(DPI)
    figure.draw_without_rendering()
    figure.set_layout_engine(None)  # Once is enough, and it is slow.
    notes = {
        "png": {"Software": None, NOTE: json.dumps(_layout(figure))},
        "pdf": {"CreationDate": None},
    }
    files = {kind: BytesIO() for kind in notes}
    with rc_context({"savefig.bbox": "standard"}):  # Trimming the margins would move the panels.
        for kind, file in files.items():
            figure.savefig(file, format=kind, dpi=DPI, metadata=notes[kind])
    return {kind: file.getvalue() for kind, file in files.items()}


def _layout(figure: "Figure") -> Layout:
    width, height = map(round, figure.bbox.size)

    def box(area: "Bbox") -> Box:
        area = area.padded(2)
        return round(area.x0), round(height - area.y1), round(area.width), round(area.height)

    parts = [figure, *figure.subfigs]
    titles = [text.get_text() for part in parts for text in part.texts]
    keys = [box(key) for part in parts for legend in part.legends for key in _entries(legend)]
    return Layout(width, height, titles, list(map(box, _panels(figure))), keys)


def _panels(figure: "Figure") -> list["Bbox"]:
    """Each axes with its labels. It joins one that it covers, or whose tick labels it borrows."""
    panels: list[tuple[Bbox, Bbox]] = []
    for ax in figure.axes:
        if (area := ax.get_tightbbox()) is None:
            continue
        unlabelled = not any(label.get_text() for label in ax.get_yticklabels())
        borrows = ax.axison and unlabelled and len(ax.get_yticks()) > 0
        for k, (frame, labelled) in enumerate(panels):
            if frame.fully_overlaps(ax.bbox) or (borrows and frame.fully_containsy(ax.bbox.y0 + 2)):
                panels[k] = frame, area.union([labelled, area])
                break
        else:
            panels.append((ax.bbox, area))
    return [labelled for _, labelled in panels]


def _entries(legend: "Legend") -> list["Bbox"]:
    """Each label with the sample of line on its left."""
    entries = []
    for label in legend.get_texts():
        em = label.get_fontproperties().get_size_in_points() * DPI / 72
        area = label.get_window_extent()
        left = area.x0 - (legend.handlelength + legend.handletextpad) * em
        entries.append(area.from_extents(left, area.y0, area.x1, area.y1))
    title = legend.get_title()
    return [title.get_window_extent(), *entries] if title.get_text() else entries

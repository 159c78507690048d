"""Names at the ends of lines can all be read."""

from itertools import combinations

import pytest
from matplotlib.text import Text

from lab.report import panels
from lab.report.plots import label_ends


@pytest.mark.parametrize("height", [0.0, 0.5, 1.0])
def test_names_of_lines_that_end_together_do_not_overlap(height):
    figure, (ax,) = panels(1)
    for k in range(6):
        ax.plot([0, 1], [0.5, height], label=f"through {k}")
        ax.plot([0, 0.4], [0.5, 0.2], label=f"short {k}")
    ax.plot([0, 1], [0, 1])
    ax.set(xlim=(0, 1), ylim=(0, 1))
    label_ends(ax)
    figure.draw_without_rendering()
    boxes = {name.get_text(): Text.get_window_extent(name) for name in ax.texts}
    assert len(boxes) == 12
    assert not any(a.overlaps(b) for a, b in combinations(boxes.values(), 2))
    assert [name for name, box in boxes.items() if box.x0 > ax.bbox.x1] == [
        f"through {k}" for k in range(6)
    ]
    assert all(figure.bbox.containsx(box.x1) for box in boxes.values())

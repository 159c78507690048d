"""Tables as plain text. Nothing here needs pandas, which is slow to import."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from lab.report import escaping

FAILURES = ("overflow", "breakdown", "no_convergence", "error")
MARKS = {
    "*": "* truncated to a lower rank",
    "†": "† not converged",
    "‡": "‡ mixed: partly computed outside the format",
    "— error": "— error: the trial raised",
    "— rank": "— rank: storing the data lowered its rank",
    "— overflow": "— overflow: the data or a step left the format's range",
    "— breakdown": "— breakdown: a bad pivot or a division by zero",
}


def text(value: object) -> str:
    """A cell: four significant digits for a float, and nothing for a missing value."""
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.4g}"
    return "" if value is None else str(value)


def is_decade(value: object) -> bool:
    """Whether it is a whole power of ten."""
    return (
        isinstance(value, int | float | np.number)
        and float(f"{value:.0e}") == value
        and f"{value:e}"[0] == "1"
    )


def cell_text(digits: object, status: object, lost_rank: object = False) -> str:
    """Digits with the mark of their status, or a dash and its reason."""
    if lost_rank:
        return "— rank"
    if status in ("overflow", "breakdown", "error"):
        return f"— {status}"
    return f"{digits:.1f}" + {"truncated": "*", "no_convergence": "†", "mixed": "‡"}.get(
        str(status), ""
    )


class Cells(NamedTuple):
    caption: str
    headers: Sequence[object]
    rows: Sequence[Sequence[object]]

    def rendered(self, style: str, escape: Callable[[str], str]) -> str:
        rows = [[escape(text(cell)) for cell in row] for row in self.rows]
        headers = [escape(text(name)) for name in self.headers]
        sides = ["left", *["right"] * (len(headers) - 1)] if rows else None
        return tabulate(rows, headers, style, disable_numparse=True, colalign=sides)

    @property
    def key(self) -> str:
        cells = [text(cell) for row in self.rows for cell in row[1:]]
        return "; ".join(
            note for mark, note in MARKS.items() if any(c.endswith(mark) for c in cells)
        )

    def __str__(self) -> str:
        table = self.rendered("simple", escaping.one_line)
        return "\n".join(filter(None, [escaping.one_line(self.caption), table, self.key]))

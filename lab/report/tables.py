"""The tables that a person reads."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lab.report import escaping
from lab.report.cells import FAILURES, Cells, cell_text

LATEX_ROWS = 40


@dataclass
class Table:
    """A caption that says what to notice, over a frame whose index is not shown."""

    caption: str
    frame: pd.DataFrame

    @property
    def _cells(self) -> Cells:
        return Cells(self.caption, list(self.frame), list(self.frame.itertuples(index=False)))

    @property
    def key(self) -> str:
        """The meaning of the marks that the cells use."""
        return self._cells.key

    def __str__(self) -> str:
        return str(self._cells)

    def markdown(self) -> str:
        parts = escaping.markdown(self.caption), self._cells.rendered("pipe", escaping.markdown)
        return "\n\n".join(
            [*parts, *([escaping.markdown(f"Key: {self.key}.")] if self.key else [])]
        )

    _repr_markdown_ = markdown

    def latex(self) -> str:
        caption = escaping.latex(f"{self.caption} Key: {self.key}." if self.key else self.caption)
        if len(self.frame) > LATEX_ROWS:  # A float cannot break across pages.
            head, rest = self.frame[:LATEX_ROWS], self.frame[LATEX_ROWS:]
            return Table(self.caption, head).latex() + Table("Continued.", rest).latex()
        body = self._cells.rendered("latex_raw", escaping.latex)
        opening = r"\begin{table}[htbp]", r"\centering\small", rf"\caption{{{caption}}}"
        return "\n".join([*opening, body, r"\end{table}", ""])


def status_of(rows: pd.DataFrame) -> "pd.Series[str]":
    """Each row's status, which is "error" where a sweep's trial raised."""
    status = rows["status"] if "status" in rows else pd.Series("ok", rows.index)
    return (
        status.mask(rows["error"].map(lambda cell: isinstance(cell, str)), "error")
        if "error" in rows
        else status
    )


def digits_cell(rows: pd.DataFrame, value: str = "digits") -> str:
    """The median over trials, and how many of them failed if only some did."""
    statuses = list(status_of(rows))
    digits = float(np.median(np.nan_to_num(rows[value].to_numpy(float))))
    if 0 < (failed := sum(status in FAILURES for status in statuses)) < len(rows):
        return f"{digits:.1f} ({failed} of {len(rows)} failed)" + "‡" * ("mixed" in statuses)
    lost_rank = all(lost is True for lost in rows.get("lost_rank", [False]))
    # One trial that left the format is enough to spoil the median.
    status = "mixed" if "mixed" in statuses else max(statuses, key=statuses.count)
    return cell_text(digits, status, lost_rank)


def named(column: pd.Series) -> pd.Series:
    """A column to group by. pandas would drop a missing value, such as a grid's `rcond=None`."""
    return column.astype(object).mask(column.isna(), "None") if column.hasnans else column


def pivot(
    data: pd.DataFrame, rows: str, columns: str, cell: Callable[[pd.DataFrame], object]
) -> pd.DataFrame:
    """A cell for each group of `data`, with rows and columns in their order of appearance."""
    table: dict[Hashable, dict[Hashable, object]] = {}
    for (row, column), group in data.groupby([named(data[rows]), named(data[columns])], sort=False):
        table.setdefault(row, {rows: row})[column] = cell(group)
    return pd.DataFrame(table.values())


def digits_table(
    data: pd.DataFrame, rows: str, columns: str, caption: str = "", value: str = "digits"
) -> Table:
    """Correct digits by two columns of a sweep, with dashes and marks for what went wrong.

    >>> data = pd.DataFrame({"n": [1, 1], "method": ["a", "b"], "digits": [3.14, 0],
    ...                      "status": ["truncated", "overflow"]})
    >>> digits_table(data, "n", "method").frame.values.tolist()
    [[1, '3.1*', '— overflow']]
    """
    return Table(caption, pivot(data, rows, columns, lambda group: digits_cell(group, value)))


def by_decade(data: pd.DataFrame, column: str) -> pd.DataFrame:
    """The rows at whole powers of ten; if there are under three, at up to nine values."""
    values = data[column].dropna().unique()
    chosen = [
        value for value in values if float(f"{value:.0e}") == value and f"{value:e}"[0] == "1"
    ]
    if len(chosen) < 3:
        chosen = list(values[np.linspace(0, len(values) - 1, 9).round().astype(int)])
    return data[data[column].isin(chosen) | data[column].isna()]


def storing_alone(data: pd.DataFrame) -> pd.DataFrame:
    """`data` with one more method, "data": the digits that storing left in the exact answer."""
    first = data[data["method"] == data["method"].iloc[0]]
    status = np.where(first["data_overflow"], "overflow", "ok")
    return pd.concat(
        [data, first.assign(method="data", digits=first["data_digits"], status=status)]
    )

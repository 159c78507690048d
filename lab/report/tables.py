"""The tables that a person reads."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lab.report import escaping, latex
from lab.report.cells import FAILURES, Cells, cell_text, is_decade, text
from lab.report.summary import TextTable


@dataclass
class Table:
    r"""A caption that says what to notice, over a DataFrame whose index is not shown.

    Print it, or call `markdown()` or `latex()`. All its text stays text, unless `math=True` makes
    LaTeX formulas of what the caption has between dollar signs.

    >>> table = Table(r"The error is $u \kappa^2$, or 5%.", pd.DataFrame({"n": [1]}), math=True)
    >>> print(table.latex().splitlines()[1])
    \caption{The error is $u \kappa^2$, or 5\%.}
    """

    caption: str
    frame: pd.DataFrame
    math: bool = field(default=False, kw_only=True)

    @property
    def _cells(self) -> Cells:
        return Cells(self.caption, list(self.frame), list(self.frame.itertuples(index=False)))

    @property
    def key(self) -> str:
        """The meaning of the marks that the cells use."""
        return self._cells.key

    def _caption(self, escape: Callable[[str], str]) -> str:
        return escaping.around_math(self.caption, escape) if self.math else escape(self.caption)

    def __str__(self) -> str:
        return str(self._cells)

    def as_text(self) -> TextTable:
        """Every cell as the text that is shown for it."""
        lines = [self._cells.headers, *self._cells.rows]
        columns, *rows = ([escaping.one_line(text(cell)).strip() for cell in row] for row in lines)
        return TextTable(escaping.one_line(self.caption), columns, rows, self.key, self.math)

    def markdown(self) -> str:
        """The caption, the table and the key to its marks, as Markdown."""
        parts = self._caption(escaping.markdown), self._cells.rendered("pipe", escaping.markdown)
        return "\n\n".join(
            [*parts, *([escaping.markdown(f"Key: {self.key}.")] if self.key else [])]
        )

    _repr_markdown_ = markdown

    def latex(self) -> str:
        """LaTeX that needs no package and fits an A4 article. A wide table is set in blocks."""
        shown = self.as_text()
        key = escaping.latex(f" Key: {shown.key}.") if shown.key else ""
        return latex.table(self._caption(escaping.latex) + key, shown.columns, shown.rows)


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
    data: pd.DataFrame,
    rows: str,
    columns: str,
    caption: str = "",
    value: str = "digits",
    *,
    math: bool = False,
) -> Table:
    """A `Table` of a sweep's digits, with one of its columns down the side and one along the top.

    A cell is the median over repeated trials, and dashes and marks show what went wrong.

    >>> data = pd.DataFrame({"n": [1, 1], "method": ["a", "b"], "digits": [3.14, 0],
    ...                      "status": ["truncated", "overflow"]})
    >>> digits_table(data, "n", "method").frame.values.tolist()
    [[1, '3.1*', '— overflow']]
    """
    frame = pivot(data, rows, columns, lambda group: digits_cell(group, value))
    return Table(caption, frame, math=math)


def by_decade(data: pd.DataFrame, column: str) -> pd.DataFrame:
    """The rows at whole powers of ten; if there are under three, at up to nine values."""
    values = data[column].dropna().unique()
    chosen = list(filter(is_decade, values))
    if len(chosen) < 3:
        chosen = list(values[np.linspace(0, len(values) - 1, 9).round().astype(int)])
    return data[data[column].isin(chosen) | data[column].isna()]

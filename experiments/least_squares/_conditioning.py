"""Batches of problems over a range of condition numbers, and their rows and tables."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from lab.arithmetic import as_arithmetic
from lab.data import prescribed
from lab.data.portable import Floats, function
from lab.experiments import Row
from lab.fitting.problem import Problem
from lab.report import Table
from lab.report.cells import FAILURES
from lab.report.tables import pivot


def condition_numbers(format: str) -> Floats:
    """Evenly spaced powers of ten from 1 to about 1/u, or as far as float64 data can go."""
    reach = min(as_arithmetic(format).format.digits, 16)
    step = 0.5 if reach < 8 else 2
    return function("exp10", np.arange(0, reach + step / 2, step))


def prescribed_batch(
    m: int, n: int, conds: Iterable[float], rng: np.random.Generator, format: str
) -> Problem:
    """A random problem with no residual for each κ."""
    return batch_of((prescribed(m, n, cond, rng) for cond in conds), format)


def batch_of(problems: Iterable[tuple[Floats, Floats]], format: str) -> Problem:
    A, b = map(np.stack, zip(*problems, strict=True))
    return Problem(A, b, format)


def rows_of(columns: Mapping[str, object]) -> list[Row]:
    """A row for each member of a batch. A single value is repeated in all."""
    frame = pd.DataFrame(dict(columns))
    return [dict(zip(columns, row, strict=True)) for row in frame.itertuples(index=False)]


def by_member(batches: Iterable[Mapping[str, object]]) -> list[Row]:
    """The rows of several fits of one batch, with those of each member together."""
    return [row for rows in zip(*map(rows_of, batches), strict=True) for row in rows]


def compact_digits(data: pd.DataFrame, rows: str, columns: str, caption: str) -> Table:
    """Median digits, in columns narrow enough for many methods."""

    def cell(trials: pd.DataFrame) -> str:
        failed = trials["status"].isin(FAILURES).mean() > 0.5
        return "×" if failed else f"{trials['digits'].median():.1f}"

    frame = pivot(data, rows, columns, cell)
    return Table(
        caption + " A cross means that most trials failed." * ("×" in frame.to_numpy()), frame
    )


def at_stored_condition(data: pd.DataFrame) -> pd.DataFrame:
    """Rounding changes κ, so each group of trials is placed at the median κ that was stored."""
    return data.assign(cond=data.groupby(["format", "target"])["cond"].transform("median"))

"""From a file's decimal text to an exact regression problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import starmap

import gmpy2
import numpy as np
from numpy.typing import NDArray

from lab.data.readers.columns import choose_columns
from lab.data.readers.nist import is_nist, read_nist
from lab.data.readers.rows import MOST_CELLS, MOST_COLUMNS, Table, split_table
from lab.data.readers.sheets import read_sheet

HIGHEST_DEGREE = 50
MOST_EXACT_DIGITS = 250_000  # about the length of a fraction in the exact solution
SCALE_BITS = 128  # to which a standard deviation is rounded


@dataclass
class Regression:
    """A and b hold exact fractions."""

    A: NDArray[np.object_]
    b: NDArray[np.object_]
    names: list[str]
    target: str
    notes: list[str]


def read_regression(
    source: str | Table,
    target: str | None = None,
    features: Sequence[str] = (),
    degree: int | None = None,
    intercept: bool = True,
    centre: bool = False,
    standardise: bool = False,
    decimal: str | None = None,
    header: int | None = None,
    footer: int | None = None,
    skip_incomplete: bool = False,
) -> Regression:
    """Features are centred or standardised first, and then raised to the powers 1 to `degree`.

    >>> read_regression("x;y\\n0,5;1\\n2;3", degree=2).names
    ['intercept', 'x', 'x^2']
    """
    if isinstance(source, str) and is_nist(source):
        sheet, own_degree, has_intercept, _ = read_nist(source)
        target, degree, intercept = target or "y", degree or own_degree, intercept and has_intercept
    else:
        table = split_table(source, decimal) if isinstance(source, str) else source
        try:
            sheet, degree = read_sheet(table, header, footer), degree or 1
        except ValueError as error:  # The wrong sheet may be the cause.
            raise ValueError(". ".join([str(error), *table.notes])) from None
    xs, y = choose_columns(sheet, target, features)
    _check_size(len(sheet.lines), len(xs), degree, intercept)
    *columns, b = sheet.numbers([*xs, y], decimal, skip_incomplete)
    _check_digits([*columns, b], degree)

    A, names = [], []
    if intercept:
        A, names = [np.full(len(b), gmpy2.mpq(1), object)], ["intercept"]
    for name, x in zip(map(sheet.title, xs), map(_fractions, columns), strict=True):
        if centre or standardise:
            x -= x.sum() / len(x)
        if standardise:
            if not x.any():
                raise ValueError(f"{name!r} is constant, so it cannot be standardised")
            x *= gmpy2.mpq(
                gmpy2.context(precision=SCALE_BITS).rec_sqrt(
                    gmpy2.mpfr((x * x).sum() / len(x), 2 * SCALE_BITS)
                )
            )
        A += [x if power == 1 else x**power for power in range(1, degree + 1)]
        names += [name if power == 1 else f"{name}^{power}" for power in range(1, degree + 1)]
    return Regression(np.column_stack(A), _fractions(b), names, sheet.title(y), sheet.notes)


def _fractions(numbers: list[Decimal]) -> NDArray[np.object_]:
    return np.fromiter(starmap(gmpy2.mpq, map(Decimal.as_integer_ratio, numbers)), object)


def _check_size(rows: int, features: int, degree: int, intercept: bool) -> None:
    columns = features * degree + intercept
    if not features:
        raise ValueError("there is no column of numbers besides the target")
    if not 1 <= degree <= HIGHEST_DEGREE:
        raise ValueError(f"the degree must be 1 to {HIGHEST_DEGREE}, not {degree}")
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise ValueError(
            f"the model has {rows:,} rows of {columns} columns; "
            f"the limits are {MOST_COLUMNS} columns and {MOST_CELLS:,} cells"
        )


def _check_digits(columns: list[list[Decimal]], degree: int) -> None:
    exponents = [x.adjusted() for column in columns for x in column if x] or [0]
    span = max(*exponents, 0) - min(*exponents, 0) + 17
    if span * degree * degree * (len(columns) - 1) > MOST_EXACT_DIGITS:
        raise ValueError(
            f"the numbers run from 1e{min(exponents)} to 1e{max(exponents)}, past the limit for an "
            "exact solution of this many columns; lower the degree, or rescale the data"
        )

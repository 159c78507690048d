"""From a file's decimal text to an exact regression problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, BinaryIO

import gmpy2
import numpy as np
from numpy.typing import NDArray

from lab.data.readers.nist import is_nist, read_nist
from lab.data.readers.sheets import MOST_CELLS, MOST_COLUMNS, Sheet, read_sheet

MOST_BYTES, HIGHEST_DEGREE = 500_000_000, 50
MOST_EXACT_DIGITS = 250_000  # about the length of a fraction in the exact solution
SCALE_BITS = 128  # to which a standard deviation is rounded


@dataclass
class Regression:
    """A and b hold exact fractions."""

    A: NDArray[Any]
    b: NDArray[Any]
    names: list[str]
    target: str
    notes: list[str]


def read_text(file: BinaryIO, encoding: str = "utf-8") -> str:
    content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise ValueError(f"the file is larger than the limit of {MOST_BYTES // 10**6} MB")
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    except UnicodeError:
        raise ValueError(
            f"the file is not {encoding} text; save it as 'CSV UTF-8', or name its encoding, "
            "as in --encoding cp1251 or --encoding utf-16"
        ) from None


def read_regression(
    text: str,
    target: str | None = None,
    features: Sequence[str] = (),
    degree: int | None = None,
    intercept: bool = True,
    centre: bool = False,
    standardise: bool = False,
    decimal: str | None = None,
    header: int | None = None,
) -> Regression:
    """Features are centred or standardised first, and then raised to the powers 1 to `degree`.

    >>> read_regression("x;y\\n0,5;1\\n2;3", degree=2).names
    ['intercept', 'x', 'x^2']
    """
    if is_nist(text):
        sheet, own_degree, has_intercept, _ = read_nist(text)
        target, degree, intercept = target or "y", degree or own_degree, intercept and has_intercept
    else:
        sheet, degree = read_sheet(text, header), degree or 1
    y = sheet.find(target) if target else _last_column(sheet)
    xs = [sheet.find(name) for name in _listed(features, sheet)] or _other_columns(sheet, y)
    if y in xs:
        raise ValueError(f"{sheet.title(y)!r} is the target, so it cannot be a feature too")
    _check_size(len(sheet.rows), len(xs), degree, intercept)
    *columns, b = sheet.numbers([*xs, y], decimal)
    _check_digits([*columns, b], degree)

    A, names = [], []
    if intercept:
        A, names = [_fractions([Decimal(1)] * len(b))], ["intercept"]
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


def _fractions(numbers: list[Decimal]) -> NDArray[Any]:
    return np.fromiter((gmpy2.mpq(*x.as_integer_ratio()) for x in numbers), object, len(numbers))


def _listed(features: Sequence[str], sheet: Sheet) -> list[str]:
    """Commas part names, unless the whole text is one."""
    lists = ([text] if text in sheet.names else text.split(",") for text in features)
    return [name.strip() for names in lists for name in names]


def _last_column(sheet: Sheet) -> int:
    """Remarks often follow the numbers."""
    return next(j for j in reversed(range(len(sheet.names))) if not sheet.holds_words(j))


def _other_columns(sheet: Sheet, target: int) -> list[int]:
    """Every column but the target, columns of words, and an unnamed first one of row numbers."""
    chosen = []
    for column in range(len(sheet.names)):
        cells = sheet.cells(column)
        if column == target:
            continue
        if column == 0 and not sheet.names[0] and all(map(str.isdecimal, cells)):
            sheet.notes.append("Column 1 has no name, so it is left out as row numbers.")
        elif sheet.holds_words(column):
            sheet.notes.append(f"{sheet.title(column)!r} holds text, so it is left out.")
        else:
            chosen.append(column)
    return chosen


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

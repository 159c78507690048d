"""From a file's decimal text to an exact regression problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import MAX_PREC, Decimal, localcontext
from itertools import repeat

import gmpy2
import numpy as np

from lab.arithmetic.kinds import Exacts
from lab.data.readers.columns import choose_columns
from lab.data.readers.nist import is_nist, read_nist
from lab.data.readers.rows import MOST_CELLS, MOST_COLUMNS, Table, split_table
from lab.data.readers.sheets import read_sheet
from lab.reference.quotients import QuotientProblem, Quotients

HIGHEST_DEGREE = 50
MOST_EXACT_DIGITS = 250_000  # about the length of a fraction in the exact solution
SCALE_BITS = 128  # to which a standard deviation is rounded


@dataclass
class Regression:
    problem: QuotientProblem
    names: list[str]
    target: str
    notes: list[str]

    @property
    def A(self) -> Exacts:
        """In exact fractions, as is b."""
        return self.problem.A

    @property
    def b(self) -> Exacts:
        return self.problem.b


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
        A, names = [Quotients(np.full(len(b), 1, object), 1)], ["intercept"]
    for name, x in zip(map(sheet.title, xs), map(_quotients, columns), strict=True):
        if centre or standardise:
            x = _centred(x)
        if standardise:
            x = _standardised(x, name)
        A += [x, *(Quotients(x.numerators**k, x.denominator**k) for k in range(2, degree + 1))]
        names += [name, *(f"{name}^{k}" for k in range(2, degree + 1))]
    return Regression(QuotientProblem([*A, _quotients(b)]), names, sheet.title(y), sheet.notes)


def _quotients(numbers: list[Decimal]) -> Quotients:
    with localcontext(prec=MAX_PREC):  # An exact sum has the decimal places of its longest term.
        places = -int(sum(numbers, Decimal()).as_tuple().exponent)
        whole = map(Decimal.scaleb, numbers, repeat(Decimal(places)))
        return Quotients(np.fromiter(map(int, whole), object), 10**places)


def _centred(x: Quotients) -> Quotients:
    m = len(x.numerators)
    return Quotients(m * x.numerators - x.numerators.sum(), m * x.denominator)


def _standardised(centred: Quotients, name: str) -> Quotients:
    x, denominator = centred
    if not x.any():
        raise ValueError(f"{name!r} is constant, so it cannot be standardised")
    variance = gmpy2.mpfr(gmpy2.mpq(x @ x, len(x) * denominator**2), 2 * SCALE_BITS)
    top, bottom = gmpy2.context(precision=SCALE_BITS).rec_sqrt(variance).as_integer_ratio()
    return Quotients(x * int(top), denominator * int(bottom))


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

"""Stored numbers as text and as HTML."""

from decimal import Context, Decimal, localcontext
from functools import partial
from html import escape

import gmpy2
import numpy as np

from lab.arithmetic.formats import Format
from lab.arithmetic.kinds import Exacts
from lab.arithmetic.settings import Arithmetic

WIDE_DIGITS = 36  # enough to tell any two float128 numbers apart
HTML_ROWS, HTML_COLUMNS = 30, 12


def _number(value: object, precision: int, specification: str = "") -> str:
    if isinstance(value, float):
        return format(float(value), specification)
    if not isinstance(value, Decimal):
        with gmpy2.context():
            return _decimal(Decimal(f"{value:.{WIDE_DIGITS}g}"), specification)
    sign, digits, exponent = value.as_tuple()
    if isinstance(exponent, int) and exponent > 0:  # The library's 1E+1 hides a precision of 10.00.
        zeros = precision - len(digits) if value else exponent
        value = Decimal((sign, digits + (0,) * zeros, exponent - zeros))
    return _decimal(value, specification)


def _decimal(value: Decimal, specification: str) -> str:
    with localcontext(Context(rounding="ROUND_HALF_EVEN")):
        return format(value if value.is_finite() else float(value), specification or "g")


def as_text(
    values: Exacts, format: Format, specification: str = "", separator: str = " ", prefix: str = ""
) -> str:
    number = partial(_number, precision=format.precision, specification=specification)
    if values.ndim == 0:
        return number(values.item())
    if specification or values.dtype == object:
        return np.array2string(
            values, separator=separator, prefix=prefix, formatter={"all": number}
        )
    return np.array2string(values, separator=separator, prefix=prefix)


def as_code(values: Exacts, arithmetic: Arithmetic) -> str:
    text = as_text(values, arithmetic.format, separator=", ", prefix="lab.array(")
    return f"lab.array({text}, '{arithmetic}')"


def as_html(values: Exacts, arithmetic: Arithmetic) -> str | None:
    """A table for a small vector or matrix. A notebook shows the others as text."""
    rows, precision = np.atleast_2d(values), arithmetic.format.precision
    if values.ndim not in (1, 2) or rows.shape[0] > HTML_ROWS or rows.shape[1] > HTML_COLUMNS:
        return None
    cells = ("".join(f"<td>{_number(x, precision)}</td>" for x in row) for row in rows)
    body = "".join(f"<tr>{row}</tr>" for row in cells)
    caption = f"{' × '.join(map(str, values.shape))}, {escape(str(arithmetic))}"
    return f"<table><caption>{caption}</caption>{body}</table>"

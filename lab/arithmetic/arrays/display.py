"""Stored numbers as text and as HTML."""

import math
import re
from decimal import Context, Decimal, localcontext
from functools import partial
from html import escape

import gmpy2
import numpy as np

from lab.arithmetic.conversions import ratio
from lab.arithmetic.formats import Format
from lab.arithmetic.kinds import Exacts
from lab.arithmetic.settings import Arithmetic

ALL_DIGITS = 12_000  # enough to write any float128 exactly
HTML_ROWS, HTML_COLUMNS = 30, 12
SPECIFICATION = re.compile(
    r"(?P<align>.?[<>=^])?(?P<sign>[-+ ]?z?)(?P<zero>0?)(?P<width>\d*)(?P<comma>,?)"
    r"(?:\.(?P<places>\d+))?(?P<kind>[eEfFgG%]?)"
)


def _number(value: object, precision: int, specification: str = "") -> str:
    if isinstance(value, float):
        return format(float(value), specification)
    enough = math.ceil(precision * math.log10(2)) + 1  # to tell any two binary numbers apart
    with gmpy2.context(), localcontext(Context(max(ALL_DIGITS, precision), "ROUND_HALF_EVEN")):
        number = value if isinstance(value, Decimal) else Decimal(f"{value:.{enough}g}")
        if not number.is_finite():
            return format(float(number), specification)
        if not (parts := SPECIFICATION.fullmatch(specification)):
            return format(number, specification)
        if not parts["kind"] and not parts["places"]:
            number = _in_full(number, precision) if number is value else number
            return format(number, specification + "g")
        if not number:
            return format(float(number), specification)
        top, bottom = ratio(value)
        return _as_a_float_prints(number if number is value else Decimal(top) / bottom, parts)


def _in_full(value: Decimal, precision: int) -> Decimal:
    """The library's 1E+1 hides a precision of 10.00, and the exponent of its 0E-9 means nothing."""
    sign, digits, exponent = value.as_tuple()
    if not value and not -6 <= int(exponent) <= 0:
        return Decimal((sign, digits, 0))
    zeros = precision - len(digits) if int(exponent) > 0 else 0
    return Decimal((sign, digits + (0,) * zeros, int(exponent) - zeros))


def _as_a_float_prints(value: Decimal, parts: re.Match[str]) -> str:
    """A decimal's own formatting has other defaults, shorter exponents and another kind of `g`."""
    kind, places, suffix = parts["kind"], int(parts["places"] or 6), ""
    if kind == "%":
        value, suffix = value * 100, "%"
    elif kind not in ("f", "F"):
        scientific = kind in ("e", "E")
        digits = places + 1 if scientific else max(places, 1)
        value = Context(digits, "ROUND_HALF_EVEN").normalize(value)
        exponent = value.adjusted()
        if scientific or not -4 <= exponent < digits - (not kind):
            value, suffix = value.scaleb(-exponent), f"{'eE'[kind.isupper()]}{exponent:+03d}"
        if not scientific:
            places = max(-int(value.as_tuple().exponent), int(not kind and not suffix))
    align, width = parts["align"] or "", int(parts["width"] or 0)
    align = parts["zero"] + align if len(align) == 1 else align
    start = parts["sign"]
    if align.endswith("=") or (parts["zero"] and not align):  # The padding follows the sign.
        start = f"{align}{start}{'' if align else 0}{max(width - len(suffix), 1)}"
    text = format(value, f"{start}{parts['comma']}.{places}f") + suffix
    return format(text, f"{align if align and align[-1] != '=' else '>'}{width or ''}")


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

"""Stored numbers as text and as HTML."""

from decimal import Decimal
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.arithmetic.settings import Arithmetic

WIDE_DIGITS = 36  # enough to tell any two float128 numbers apart
HTML_ROWS, HTML_COLUMNS = 30, 12


def _number(value: Any, specification: str = "") -> str:
    if isinstance(value, float):
        return format(float(value), specification)
    if not isinstance(value, Decimal):
        value = Decimal(f"{value:.{WIDE_DIGITS}g}")
    return format(value if value.is_finite() else float(value), specification or "g")


def as_text(values: NDArray[Any], specification: str = "", **layout: Any) -> str:
    if values.ndim == 0:
        return _number(values.item(), specification)
    if specification or values.dtype == object:
        layout["formatter"] = {"all": lambda value: _number(value, specification)}
    return np.array2string(values, **layout)


def as_code(values: NDArray[Any], arithmetic: Arithmetic) -> str:
    return f"lab.array({as_text(values, separator=', ', prefix='lab.array(')}, '{arithmetic}')"


def as_html(values: NDArray[Any], arithmetic: Arithmetic) -> str | None:
    """A table for a small vector or matrix. A notebook shows the others as text."""
    rows = np.atleast_2d(values)
    if values.ndim not in (1, 2) or rows.shape[0] > HTML_ROWS or rows.shape[1] > HTML_COLUMNS:
        return None
    body = "".join(f"<tr>{''.join(f'<td>{_number(x)}</td>' for x in row)}</tr>" for row in rows)
    caption = f"{' × '.join(map(str, values.shape))}, {escape(str(arithmetic))}"
    return f"<table><caption>{caption}</caption>{body}</table>"

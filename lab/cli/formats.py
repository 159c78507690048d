"""`lab formats`."""

from __future__ import annotations

import math
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal, InvalidOperation
from fractions import Fraction
from typing import TYPE_CHECKING

import click

from lab.experiments._command import list_option

if TYPE_CHECKING:
    from lab.arithmetic import Arithmetic, Array

Given = Fraction | float  # A float is a zero, an infinity or NaN.


def _read(text: str, reach: int) -> Given:
    try:
        if "/" in text:
            return Fraction(text)
        number = Decimal(text)
        if not number.is_finite() or not number:
            return float(number)
    except (InvalidOperation, ValueError, ZeroDivisionError):
        raise click.UsageError(f"{text!r} is not a number such as 0.1, -2.5e-8 or 1/3") from None
    if abs(number.adjusted()) > (limit := int(reach * math.log10(2))):
        raise click.UsageError(f"the number's exponent must be within ±{limit}")
    return Fraction(number)


def _in_full(x: Array) -> str:
    """Every digit. A binary fraction always ends in decimal."""
    import numpy as np

    from lab.arithmetic.conversions import ratio

    if x.arithmetic.format.radix == 10 or not np.isfinite(x) or x == 0:
        return str(x)
    top, bottom = ratio(x.exact().item())
    places, exactly = bottom.bit_length() - 1, Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)
    return f"{exactly.scaleb(top * 5**places, -places):g}"


def _short(value: Fraction) -> str:
    return f"{Context(3, Emin=MIN_EMIN, Emax=MAX_EMAX).divide(*value.as_integer_ratio()):.2e}"


def _error(x: Array, given: Given) -> str:
    import numpy as np

    from lab.arithmetic.conversions import to_fraction

    stored = to_fraction(x.exact().item()) if np.isfinite(x) else float(x)
    if stored == given or given != given:
        return "0"
    if isinstance(stored, float) or isinstance(given, float):
        return "overflow"
    return f"{_short(stored - given)} (relative {_short(abs(stored / given - 1))})"


def _storing(given: Given, arithmetic: Arithmetic) -> dict[str, str]:
    import numpy as np

    from lab.arithmetic import array

    x, format = array(given, arithmetic), arithmetic.format
    has_bits = format.radix == 2 and (format.has_nan or x == x)
    below, above = (np.nextafter(x, end) for end in (-np.inf, np.inf))
    return {
        "stored": _in_full(x),
        **({"bits": str(x.bits())} if has_bits else {}),
        "below": _in_full(below) if below < x else "none",
        "above": _in_full(above) if above > x else "none",
        "error": _error(x, given),
    }


@click.command(context_settings={"ignore_unknown_options": True})  # A number may be negative.
@click.argument("number", required=False)
@list_option("format", (), str, "Show only this one.")
def formats(number: str | None, formats: tuple[str, ...]) -> None:
    """Show each format's precision and range, or how it stores NUMBER.

    For a number such as 0.1 or 1/3, that is the stored value in full, its bits, its two
    neighbours and its error.
    """
    from tabulate import tabulate

    from lab.arithmetic import FORMATS, as_arithmetic

    chosen = list(map(as_arithmetic, formats or FORMATS))
    if number is None:
        rows = [arithmetic.format.summary() for arithmetic in chosen]
        click.echo(tabulate(rows, "keys", disable_numparse=True))
        return
    reach = max(arithmetic.format.reach for arithmetic in chosen)
    given, parts, decimals = _read(number, reach), [], []
    for arithmetic in chosen:
        facts = _storing(given, arithmetic)
        if arithmetic.format.radix == 10:  # These have no bits, so each fits on a line.
            decimals.append({"format": str(arithmetic)} | facts)
        else:
            lines = (f"  {name:7} {fact}" for name, fact in facts.items())
            parts.append("\n".join([str(arithmetic), *lines]))
    parts += [tabulate(decimals, "keys", disable_numparse=True)] if decimals else []
    click.echo("\n\n".join(parts))

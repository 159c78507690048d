"""Words made from measurements, so that a finding stays true whatever the options."""

import math
import statistics
from collections.abc import Iterable, Mapping

import click
import pandas as pd

from lab.arithmetic import as_arithmetic

TERMS = {
    "sums": "the school formula from Σx, Σy, Σxy and Σx²",
    "centred": "the school formula after subtracting the means",
    "normal": "Cholesky on the normal equations AᵀA x = Aᵀb",
    "inverse": "the explicit inverse of AᵀA",
    "cgs": "QR by classical Gram-Schmidt",
    "cgs2": "classical Gram-Schmidt done twice",
    "mgs": "modified Gram-Schmidt on A and b together",
    "mgs_qtb": "modified Gram-Schmidt on A alone, and then Qᵀb",
    "householder": "QR by reflections",
    "givens": "QR by rotations",
    "pivoted": "QR that takes the longest column next",
    "svd": "the singular value decomposition",
    "refined": "QR corrected with residuals in a wider format",
    "truncated": "the SVD without its small singular values",
    "cgls": "conjugate gradients on the normal equations",
    "lsqr": "the same steps as cgls by another recurrence",
    "gd": "gradient descent",
}
DIGITS = "Correct digits are −log₁₀ of the relative error."
KAPPA = "The condition number κ is the largest singular value of A over the smallest."
ROUNDOFF = "The unit roundoff u is the largest relative error of one rounding."


def by_default(text: str) -> str:
    """`text` if the experiment runs with its default options, and else nothing."""
    context = click.get_current_context()
    options = (each for each in context.command.params if each.name not in ("out", "data"))
    return text if all(context.params[str(each.name)] == each.default for each in options) else ""


def listed(items: Iterable[object]) -> str:
    """As in "a, b and c"."""
    *rest, last = [*map(str, items)] or ["none"]
    return f"{', '.join(rest)} and {last}" if rest else last


def valued(values: "pd.Series[float]", spec: str = ".1f") -> str:
    """As in "2.0 for a and 1.5 for b". Names with the same value share it."""
    names: dict[str, list[object]] = {}
    for name, value in values.items():
        names.setdefault(format(value, spec), []).append(name)
    parts = [f"{value} for {listed(each)}" for value, each in names.items()]
    return listed(parts) if len(parts) == len(values) else "; ".join(parts)


def most_precise(formats: Iterable[str]) -> str:
    return max(formats, key=lambda name: as_arithmetic(name).format.digits)


def methods_defined(methods: Iterable[str]) -> str:
    terms = [f"{name} is {TERMS[name]}" for name in methods if name in TERMS]
    return f"Of the methods, {'; '.join(terms)}." if terms else ""


def loss_per_decade(rows: pd.DataFrame, cond: str, least: float = 5) -> float:
    """The digits lost for each decade of the column `cond`, from `least` on while any are left.

    It is NaN if that leaves under three points, or under half a decade.
    """
    digits = rows.groupby(cond)["digits"].median().loc[least:]
    digits = digits[(digits > 0.3).cummin()]
    decades = [math.log10(x) for x in digits.index]
    if len(decades) < 3 or decades[-1] - decades[0] < 0.49:
        return math.nan
    return -statistics.linear_regression(decades, digits.tolist()).slope


def tenths(value: float) -> str:
    """One decimal, no sign on zero, and nothing for NaN."""
    return "" if math.isnan(value) else f"{round(value, 1) + 0.0:.1f}"


def who_loses_what(rates: Mapping[str, float], each: str) -> str:
    """A sentence on the digits that methods lose for `each` step, to the nearest half."""
    families: dict[float, list[str]] = {}
    for name, rate in rates.items():
        if not math.isnan(rate):
            families.setdefault(max(round(2 * rate) / 2, 0), []).append(name)
    if not families:
        return f"The run has too few points with digits to tell the loss for each {each}."
    parts = [
        f"{listed(names)} {'lose' if len(names) > 1 else 'loses'} "
        + (f"about {rate:g} digit{'s' * (rate != 1)}" if rate else "next to none")
        for rate, names in sorted(families.items(), reverse=True)
    ]
    return f"On average, for each {each}, {'; '.join(parts)}."

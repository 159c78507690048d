"""How measures are rounded for reporting. Each rule is monotonic, and alike on every processor."""

import numpy as np

from lab.arithmetic.kinds import Floats

POWERS = np.array([float(f"1e{k}") for k in range(-340, 340)])
# Sums of squares of short numbers often lie halfway between two floats, where no bound can
# settle the rounding. Growing by this share first takes such a tie upwards.
RSS_NUDGE = 2.0**-64


def thousandths(digits: Floats, limit: float) -> Floats:
    """Digits to three decimals, from 0 to the format's own."""
    rounded = np.minimum(np.rint(np.maximum(digits, 0) * 1000) / 1000, limit)
    return np.where(digits >= limit, limit, rounded)


def significant(x: Floats, digits: int) -> Floats:
    """To that many significant digits. Zero and numbers at the ends of the range are left alone."""
    ordinary = (x > 1e-290) & (x < 1e290)
    values = np.where(ordinary, x, 1)
    places = digits + 340 - np.searchsorted(POWERS, values, "right")
    up, down = (POWERS[340 + np.maximum(k, 0)] for k in (places, -places))
    return np.where(ordinary, np.rint(values * up / down) / up * down, x)


def agreed(low: Floats, high: Floats) -> Floats:
    """The figure to which both bounds were rounded, or NaN."""
    return np.where((low == high) & np.isfinite(low), low, np.nan)

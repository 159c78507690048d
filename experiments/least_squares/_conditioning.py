"""Condition numbers that suit a format, for the experiments that sweep them."""

import numpy as np
import pandas as pd

from lab.arithmetic import as_arithmetic
from lab.data.portable import Floats, function


def condition_numbers(format: str) -> Floats:
    """Evenly spaced powers of ten from 1 to about 1/u, or as far as float64 data can go."""
    reach = min(as_arithmetic(format).format.digits, 16)
    step = 0.5 if reach < 8 else 2
    return function("exp10", np.arange(0, reach + step / 2, step))


def at_stored_condition(data: pd.DataFrame) -> pd.DataFrame:
    """Rounding changes κ, so each group of trials is placed at the median κ that was stored."""
    return data.assign(cond=data.groupby(["format", "target"])["cond"].transform("median"))

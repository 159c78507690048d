"""Numbers for the experiments' inputs that have the same bits on every processor.

BLAS, LAPACK and vectorised `pow` or `exp` do not, so these go through MPFR or the lab's float64.
"""

import gmpy2
import numpy as np
from numpy.typing import ArrayLike, NDArray

import lab

Floats = NDArray[np.float64]


def function(name: str, *operands: ArrayLike) -> Floats:
    """A correctly rounded function, by its name in MPFR: "exp", "sin", "pow" and so on."""
    apply = np.frompyfunc(getattr(gmpy2.ieee(64), name), len(operands), 1)
    return np.asarray(apply(*(np.asarray(x, float) for x in operands)), float)


def log_spaced(first: float, last: float, count: int) -> Floats:
    """As `np.geomspace`, with every whole decade exact."""
    low, high = function("log10", [first, last])
    steps, gaps = np.arange(count), max(count - 1, 1)
    points = function("exp10", (low * (gaps - steps) + high * steps) / gaps)
    points[-1:], points[:1] = last, first
    return points


def product(A: Floats, B: Floats) -> Floats:
    """A @ B with each sum taken from left to right."""
    return np.asarray(lab.array(A, "float64") @ B)

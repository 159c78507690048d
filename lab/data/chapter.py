"""The data of the least-squares chapter, in float64. An array of settings gives a batch."""

import numpy as np
from numpy.typing import ArrayLike

from lab.data.portable import Floats

LINE_NOISE = np.array([1, -2, 0, 1, -1, 2, 0, -1, 1, -1])
TWIN_SIGNS = np.array([1, -1, 1, -1, -1, 1, -1, 1])
TWIN_NOISE = np.array([0.03, -0.05, 0.08, 0.01, -0.07, 0.04, -0.02, -0.03])


def shifted_line(x0: ArrayLike, step: float = 0.37, noise: float = 0.05) -> tuple[Floats, Floats]:
    """The columns 1 and x = x0 + step i, and y = 2 + 0.5 i with some noise, for i = 0 to 9."""
    i = np.arange(10)
    x = np.asarray(x0, float)[..., None] + step * i
    return np.stack([np.ones_like(x), x], axis=-1), 2 + 0.5 * i + noise * LINE_NOISE


def near_twins(delta: ArrayLike) -> tuple[Floats, Floats]:
    """The columns 1, x1 = 0 to 7 and x2 = x1 ± delta, and y = 1 + (x1 + x2) / 2 with some noise."""
    x1 = np.arange(8.0)
    x2 = x1 + np.asarray(delta, float)[..., None] * TWIN_SIGNS
    return np.stack(np.broadcast_arrays(1.0, x1, x2), axis=-1), 1 + 0.5 * x1 + 0.5 * x2 + TWIN_NOISE

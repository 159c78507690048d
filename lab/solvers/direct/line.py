"""The straight line through points (x, y), by two formulas that are equal on paper."""

import numpy as np

from lab.arithmetic import Array
from lab.solvers.solution import Solution, bad_pivot


def school_sums(x: Array, y: Array) -> Solution:
    """Intercept and slope from four sums, in one pass.

    Both differences cancel when x is far from zero: each decade of distance costs two digits.
    """
    n = x.shape[-1]
    sum_x, sum_y = x.sum(-1), y.sum(-1)
    numerator = n * np.vecdot(x, y) - sum_x * sum_y
    denominator = n * np.vecdot(x, x) - sum_x * sum_x
    slope = numerator / denominator
    intercept = (sum_y - slope * sum_x) / n
    return Solution(np.stack([intercept, slope], -1), failed=bad_pivot(denominator[..., None]))


def centred_sums(x: Array, y: Array) -> Solution:
    """Intercept and slope after subtracting the means, in two passes.

    The subtraction cancels too, but harmlessly: an error in a mean enters the slope squared.
    """
    mean_x, mean_y = x.mean(-1), y.mean(-1)
    dx, dy = x - mean_x[..., None], y - mean_y[..., None]
    denominator = np.vecdot(dx, dx)
    slope = np.vecdot(dx, dy) / denominator
    intercept = mean_y - slope * mean_x
    return Solution(np.stack([intercept, slope], -1), failed=bad_pivot(denominator[..., None]))

"""Penalties on residuals, and the two simplest ways to minimise their mean."""

from collections.abc import Callable

import numpy as np

from lab.arithmetic import Array
from lab.solvers.batches import norm, quotient
from lab.solvers.direct.gram_schmidt import mgs
from lab.solvers.scaling import unit_roundoff
from lab.solvers.solution import Solution

REWEIGHTINGS = 200


def squared_loss(e: Array) -> Array:
    """Half the square of each residual e. The best constant under it is the mean of the data."""
    return np.square(e) / 2


def absolute_loss(e: Array) -> Array:
    """The size of each residual e. The best constant under it is the median of the data."""
    return abs(e)


def huber_loss(e: Array, delta: float = 1) -> Array:
    """A loss that is squared up to delta and straight beyond, so no residual pulls harder."""
    inner = np.minimum(abs(e), delta)
    return inner * (abs(e) - inner / 2)


def grid_search(loss: Callable[..., Array], *axes: Array) -> tuple[list[Array], Array]:
    """The point of a grid where `loss` is least, and the loss at every point.

    `loss` gets one array for each coordinate. The cost multiplies with each further axis.
    """
    values = loss(*np.meshgrid(*axes, indexing="ij"))
    best = np.unravel_index(np.nanargmin(values), values.shape)
    return [axis[i] for axis, i in zip(axes, best, strict=True)], values


def huber_regression(A: Array, b: Array, delta: float = 1) -> Solution:
    """Minimise the Huber loss by least squares, again and again, with weights min(1, delta / |r|).

    Each pass lowers the loss, and the error shrinks by a steady factor until rounding stops it.
    """
    if not delta > 0:
        raise ValueError(f"delta must be positive, not {delta}")
    u, solution = unit_roundoff(A), mgs(A, b)
    x, before = solution.x, norm(solution.x)
    live = np.asarray(solution.failed) < 0
    while live.any() and np.max(solution.steps) < REWEIGHTINGS:
        far = np.maximum(abs(b - np.matvec(A, x)), delta)
        roots = np.sqrt(quotient(np.full_like(far, delta), far))
        following = mgs(A * roots[..., None], b * roots).x
        change, x = norm(following - x), np.where(live[..., None], following, x)
        size = norm(x)
        stalled = (change >= before) & (change <= np.sqrt(u) * size)
        settled = stalled | (change <= 2 * u * size)
        solution.steps = solution.steps + live
        live, before = live & ~settled & np.isfinite(change), change
    solution.x, solution.converged = x, ~live
    return solution

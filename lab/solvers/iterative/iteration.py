"""When to stop an iterative method."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from lab.solvers.batches import norm, quotient
from lab.solvers.scaling import exponent, scaled, unit_roundoff
from lab.solvers.solution import Array, Solution

# From x = 0 on: x, the size of the gradient A^T r, and whether the method's own test is met.
Iterates = Iterator[tuple[Array, Array, Any]]


def iterate(
    method: Callable[[Array, Array, Any], Iterates], A: Array, b: Array, limit: int
) -> Solution:
    """Run `method(A, b, live)` until its test is met, or its gradient has stopped shrinking at
    the level of rounding errors. A member that is no longer `live` must stand still.
    """
    *batch, m, n = A.shape
    shift, b_shift = exponent(A, (-2, -1)), exponent(b, -1)
    A, b = scaled(A, -shift), scaled(b, -b_shift)
    size, level = norm(A, axis=(-2, -1)), (4 + np.sqrt(m)) * unit_roundoff(A)
    live, steps, waited = np.ones(batch, bool), np.zeros(batch, int), np.zeros(batch, int)
    for step, (x, gradient, done) in enumerate(islice(method(A, b, live), limit + 1)):
        if step == 0:
            best, smallest = x, gradient
        better = live & (done | (gradient < smallest))
        best, smallest = np.where(better[..., None], x, best), np.where(better, gradient, smallest)
        steps, waited = np.where(live, step, steps), np.where(better, 0, waited + 1)
        if (stalled := waited > n + 10).any():
            done = done | stalled & (
                quotient(smallest, size) <= level * (norm(b) + size * norm(best))
            )
        live &= ~done & np.isfinite(gradient)
        if not live.any():
            break
    # Far from convergence the gradient is a poor guide, and the last iterate is the best.
    x = scaled(np.where(live[..., None], x, best), b_shift - shift[..., 0])
    return Solution(x, converged=~live, steps=steps)

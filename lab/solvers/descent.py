"""Gradient descent: one loop for the full, the stochastic and the mini-batch kind."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

import numpy as np

from lab.solvers.batches import norm, quotient
from lab.solvers.iteration import Iterates, iterate
from lab.solvers.normal_equations import gram
from lab.solvers.solution import Array, Solution

STEPS = 10_000


def descend(
    gradient: Callable[[Array], Array], w: Array, rates: Iterable[Any]
) -> Iterator[tuple[Array, Array]]:
    """Take a step w - rate * gradient(w) for each rate; yield the new w and that gradient.

    The descent stalls where a step is under half a unit in the last place of w.
    """
    for rate in rates:
        slope = gradient(w)
        w = w - rate * slope
        yield w, slope


def gd_steps(A: Array, b: Array, live: Any = True) -> Iterates:
    """Descent on |A x - b|^2 / 2 from zero, which leads to the solution of minimum norm."""
    *batch, m, n = A.shape
    # This norm is at least the largest eigenvalue of A^T A, so no step overshoots.
    curvature = norm(gram(A if m >= n else A.mT), axis=(-2, -1))
    rate = quotient(np.ones_like(curvature), curvature)
    rates = (np.where(live, rate, 0)[..., None] for _ in count())
    x = np.zeros_like(A, shape=(*batch, n))
    for following, slope in descend(lambda x: np.vecmat(np.matvec(A, x) - b, A), x, rates):
        size = norm(slope)
        yield x, size, size == 0
        x = following


def gd(A: Array, b: Array) -> Solution:
    """A step costs 4 m n operations, and a digit takes about 2.3 cond(A)^2 steps."""
    return iterate(gd_steps, A, b, limit=STEPS)

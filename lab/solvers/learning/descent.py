"""Gradient descent: the full, the stochastic and the mini-batch kind."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count, repeat

import numpy as np

from lab.arithmetic import Array, array
from lab.arithmetic.kinds import Integers
from lab.solvers.batches import matvec, norm, quotient, rounded, vecmat
from lab.solvers.direct.normal_equations import gram
from lab.solvers.iterative.iteration import Iterates, Recurrence, State, iterate, iterates
from lab.solvers.solution import Solution

STEPS = 10_000


def descend(
    gradient: Callable[[Array], Array], w: Array, rates: Iterable[float | Array]
) -> Iterator[tuple[Array, Array]]:
    """Take a step w - rate * gradient(w) for each rate; yield the new w and that gradient.

    The descent stalls where a step is under half a unit in the last place of w.
    """
    for rate in rates:
        slope = gradient(w)
        w = w - rate * slope
        yield w, slope


def least_squares_descent(A: Array, b: Array) -> Recurrence:
    """Descent on |A x - b|^2 / 2 from zero, which leads to the solution of minimum norm."""
    *batch, m, n = A.shape
    # This norm is at least the largest eigenvalue of A^T A, so no step overshoots.
    curvature = norm(gram(A if m >= n else A.mT), axis=(-2, -1))
    rate = quotient(np.ones_like(curvature), curvature)[..., None]

    def at(x: Array) -> State:
        slope = vecmat(matvec(A, x) - b, A)
        return x, norm(slope), x - rate * slope

    return Recurrence(
        start=at(np.zeros_like(A, shape=(*batch, n))),
        step=lambda _x, _gradient, following: at(following),
        solved=lambda _x, gradient, _following: gradient == 0,
    )


def constant(rate: float) -> Iterator[float]:
    """Learning rates for `descend` that never change.

    With noisy gradients, w keeps wandering at a distance that the rate sets.
    """
    return repeat(rate)


def exponential(rate: float, decay: float, start: int = 0) -> Iterator[float]:
    """The learning rates rate exp(-decay t). Their sum is finite, so w may stop short."""
    return (rate * float(np.exp(array(-decay * t))) for t in count(start))


def robbins_monro(rate: float, every: int = 1) -> Iterator[float]:
    """The learning rates rate / 1, rate / 2, ..., each `every` times.

    Their sum diverges, so w can go any distance. That of their squares does not, so noise fades.
    """
    return (rate / (t // every + 1) for t in count())


def mini_batches(m: int, size: int, rng: np.random.Generator) -> Iterator[Integers]:
    """Row numbers, `size` at a time, shuffled afresh for each pass. Size 1 is plain SGD."""
    while True:
        order = rng.permutation(m)
        yield from (order[start : start + size] for start in range(0, m, size))


def mean_gradient(
    A: Array, b: Array, rows: Iterator[Integers] | None = None
) -> Callable[[Array], Array]:
    """The gradient of the mean of (A w - b)^2 / 2 over all rows, or over the next of `rows`."""

    def gradient(w: Array) -> Array:
        X, y = (A, b) if rows is None else (A[(chosen := next(rows))], b[chosen])
        total = vecmat(matvec(X, w) - y, X)
        return total.over(len(y))

    return gradient


def with_master_weights(
    gradient: Callable[[Array], Array], like: Array
) -> Callable[[Array], Array]:
    """Let w live in a wider format than its gradient is computed in, so that small steps add up."""
    return lambda w: rounded(gradient(rounded(w, like)), w)


def gd_steps(A: Array, b: Array) -> Iterates:
    """Yield the iterates of gradient descent on |A x - b|, as `cgls_steps` does."""
    return iterates(least_squares_descent(A, b))


def gd(A: Array, b: Array) -> Solution:
    """A step costs 4 m n operations, and a digit takes about 2.3 cond(A)^2 steps."""
    return iterate(least_squares_descent, A, b, limit=STEPS)

"""How to run an iterative method on a batch, and when to stop it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Mask
from lab.solvers.batches import norm, only, quotient
from lab.solvers.scaling import exponent, scaled, unit_roundoff
from lab.solvers.solution import Solution

State = tuple[Array, ...]  # x, the size of the gradient A^T r, and whatever else a step needs
Iterates = Iterator[tuple[Array, Array, Mask]]  # x, that size, and whether x counts as solved


class Recurrence(NamedTuple):
    """A method on one problem or batch. `step` and `solved` take the parts of a state."""

    start: State
    step: Callable[..., State]
    solved: Callable[..., Mask]


def iterates(method: Recurrence) -> Iterates:
    """Every iterate from x = 0 on, without end."""
    state = method.start
    while True:
        yield state[0], state[1], method.solved(*state)
        state = method.step(*state)


def iterate(
    recurrence: Callable[[Array, Array], Recurrence], A: Array, b: Array, limit: int
) -> Solution:
    """Step until x counts as solved, or the gradient has stopped shrinking at the level of
    rounding errors.
    """
    *batch, m, n = A.shape
    shift, b_shift = exponent(A, (-2, -1)), exponent(b, -1)
    A, b = scaled(A, -shift), scaled(b, -b_shift)
    size, level = norm(A, axis=(-2, -1)), (4 + np.sqrt(m)) * unit_roundoff(A)
    live, steps, waited = np.ones(batch, bool), np.zeros(batch, int), np.zeros(batch, int)
    state, advance, solved = recurrence(A, b)
    best, smallest = state[:2]
    for step in range(limit + 1):
        if step:
            state = advance(*(only(live, part) for part in state))
        x, gradient, done = state[0], state[1], solved(*state)
        better = live & (done | (gradient < smallest))
        best, smallest = np.where(better[..., None], x, best), np.where(better, gradient, smallest)
        steps, waited = np.where(live, step, steps), np.where(better, 0, waited + 1)
        if (stalled := waited > n + 10).any():
            is_noise = quotient(smallest, size) <= level * (norm(b) + size * norm(best))
            done = done | stalled & is_noise
        live = live & ~done & np.isfinite(gradient)
        if not live.any():
            break
    # Far from convergence the gradient is a poor guide, and the last iterate is the best.
    x = scaled(np.where(live[..., None], x, best), b_shift - shift[..., 0])
    return Solution(x, converged=~live, steps=steps)

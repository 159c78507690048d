"""Levenberg and Marquardt's method: Gauss-Newton steps, damped until they lower |r|."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np

from lab.arithmetic import Array
from lab.solvers.batches import norm, quotient
from lab.solvers.solution import Solution

PATIENCE = 10  # steps taken without progress


class Jacobian(Protocol):
    """What the method asks of J, which may be dense or held in blocks."""

    def lengths(self) -> Array:
        """The norm of each column."""

    def times(self, h: Array) -> Array:
        """J h."""

    def project(self, r: Array) -> Array:
        """J^T r."""

    def step(self, r: Array, d: Array) -> Array:
        """The h that minimises |r + J h|^2 + |d h|^2, with a weight in d for each unknown."""

    def stable(self) -> "Jacobian":
        """The same J, with its steps found by Householder QR."""


class Iterate(NamedTuple):
    x: Array
    r: Array
    J: Jacobian


Residual = Callable[[Array], Array]
Linearise = Callable[[Array], Jacobian]


def marquardt_steps(residual: Residual, linearise: Linearise, start: Iterate) -> Iterator[Iterate]:
    """The iterate after each linear solve. It is the same one again if the step was refused."""
    x, r, J = here = start
    scale, noise = J.lengths(), noise_in_fall(here)
    damping = np.ones_like(x, shape=()) / 32  # The root of the textbook's lambda, for its range.
    while r.any() and damping * x.u < 1:  # Beyond that, J is lost beside the damping.
        h = J.step(r, damping * np.where(scale > 0, scale, 1))
        trial = x + h
        r_trial = residual(trial) if np.isfinite(trial).all() else r  # or the solve broke down
        # The noise lets through a step too small for |r| to judge. Without it, x would get only
        # half its digits, since |r| is flat at a minimum.
        gain = quotient(fall(r, r_trial - r) + noise, abs(fall(r, J.times(h))) + noise)
        if gain > 0 and r_trial is not r:
            x, r, J = here = Iterate(trial, r_trial, linearise(trial))
            scale, noise = np.maximum(scale, J.lengths()), noise_in_fall(here)
            damping = damping * np.maximum(1 - (2 * gain.clip(max=1) - 1) ** 3, 1 / 3)  # Nielsen
        else:
            damping = np.maximum(2 * damping, x.u)
        yield here


def fall(r: Array, change: Array) -> Array:
    """|r| - |r + change|, without the cancellation."""
    after = r + change
    return -(change @ quotient(r + after, norm(r) + norm(after)))


def noise_in_residual(at: Iterate) -> Array:
    """About how far r moves when x and r are rounded."""
    return norm(at.x.u * at.J.lengths() * at.x) + at.x.u * norm(at.r)


def noise_in_fall(at: Iterate) -> Array:
    """Only the part of that noise that lies along r changes |r|."""
    return noise_in_residual(at) * (2 / math.sqrt(len(at.r)))


def is_stationary(at: Iterate) -> bool:
    """Whether no unknown, moved alone, promises to lower |r| by more than rounding errors.

    Where J is zero, nothing tells a minimum from a plateau, so that does not count.
    """
    size, lengths, noise = norm(at.r), at.J.lengths(), noise_in_residual(at)
    cosines = quotient(abs(at.J.project(at.r / size)), lengths)
    level = 2 * (noise + np.sqrt(noise) * np.sqrt(size))
    return bool(np.isfinite(level) and lengths.any() and (cosines * size <= level).all())


def can_do_better(residual: Residual, at: Iterate) -> bool:
    """Whether a stable step with little damping still lowers |r| by clearly more than the noise.

    The gradient is tiny all along a narrow valley, where an unstable method can stall. These steps
    only judge the answer, and are never taken.
    """
    J, lengths = at.J.stable(), at.J.lengths()
    root = math.sqrt(at.x.u)
    for damping in root, root * math.sqrt(root), at.x.u:
        trial = at.x + J.step(at.r, damping * np.where(lengths > 0, lengths, 1))
        if np.isfinite(trial).all() and fall(at.r, residual(trial) - at.r) > 4 * noise_in_fall(at):
            return True
    return False


def minimise(residual: Residual, linearise: Linearise, x0: Array, limit: int) -> Solution:
    """Take steps until they neither lower |r| nor shrink, and then judge the point reached."""
    if not isinstance(limit, int | np.integer) or limit < 0:
        raise ValueError(f"steps must be a whole number, 0 or more, not {limit!r}")
    _require_finite(x0, "the start")
    r = residual(x0)
    _require_finite(norm(r), "the norm of the residual at the start")
    here = mark = Iterate(x0, r, linearise(x0))
    _require_finite(here.J.lengths(), "the Jacobian at the start")

    steps, waited, shortest = 0, 0, None
    for there in islice(marquardt_steps(residual, linearise, here), limit):
        steps += 1
        if there is here:
            continue
        here, move = there, norm(there.r - here.r)
        if fall(mark.r, here.r - mark.r) > noise_in_fall(here):
            mark, waited, shortest = here, 0, move
        elif shortest is None or noise_in_residual(here) < move < 0.9 * shortest:
            waited, shortest = 0, move
        else:
            waited += 1
        if waited == PATIENCE or not np.isfinite(here.J.lengths()).all():
            break
    settled = (steps < limit or waited == PATIENCE) and here.r.any() and is_stationary(here)
    converged = not can_do_better(residual, here) if settled else not here.r.any()
    return Solution(here.x, converged=converged, steps=steps)


def _require_finite(values: Array, name: str) -> None:
    if not np.isfinite(values).all():
        raise ValueError(f"{name} is not finite in {values.arithmetic.format}")

"""What a solver returns."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Floats, Integers, Mask


class Step(NamedTuple):
    """One step of refinement."""

    x: Array
    correction: Array  # the size of the change to x, relative to x
    inner: int | Integers  # the Krylov iterations it took


@dataclass
class Solution:
    """An answer, and what the solver noticed. Each field has the batch axes leading."""

    x: Array
    rank: int | Integers | None = None  # None if the method does not find one
    failed: int | Integers = -1  # the first step with a bad pivot
    converged: bool | Mask = True
    steps: int | Integers = 0
    history: tuple[Step, ...] = ()
    warnings: dict[str, bool | Mask] = field(default_factory=dict)  # each text, and where it holds
    growth: float | Floats = math.nan  # of the entries, during elimination
    mixed: bool | Mask = False  # whether a user's method left the format on purpose


def bad_pivot(pivots: Array) -> int | Integers:
    """The index of the first pivot that is zero or NaN, or else -1."""
    bad = ~(abs(pivots) > 0)
    return np.where(bad.any(-1), bad.argmax(-1), -1) if bad.any() else -1

"""What a solver takes and what it returns."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

# A lab array. NumPy's stubs know only ndarrays, whose notation it shares.
Array: TypeAlias = NDArray[Any]


class Step(NamedTuple):
    """One step of refinement."""

    x: Array
    correction: Array  # the size of the change to x, relative to x
    inner: Any  # the Krylov iterations it took


@dataclass
class Solution:
    """An answer, and what the solver noticed. Each field has the batch axes leading."""

    x: Array
    rank: Any = None  # None if the method does not find one
    failed: Any = -1  # the first step with a bad pivot
    converged: Any = True
    steps: Any = 0
    history: tuple[Step, ...] = ()
    warnings: dict[str, Any] = field(default_factory=dict)  # each text, and where it applies


def bad_pivot(pivots: Array) -> Any:
    """The index of the first pivot that is zero or NaN, or else -1."""
    bad = ~(abs(pivots) > 0)
    return np.where(bad.any(-1), bad.argmax(-1), -1) if bad.any() else -1

"""The kernels' rules run by Python itself, while a process has had little to compute.

Loading compiled code takes a third of a second, and compiling it several seconds, which is far
longer than a small job takes. The bits and the events are the same either way.
"""

import operator
from collections.abc import Callable

import numpy as np

from lab.arithmetic import codes, tally
from lab.arithmetic.compiled.kernels import Recipe, carefully, record
from lab.arithmetic.compiled.rules import round_again, uniform

CALL, CAREFUL = 8, 20  # what a call and a careful operation cost, in quick operations
QUICK: dict[int, Callable[[float, float], float]] = {
    codes.CONVERT: lambda x, y: x,
    codes.ADD: operator.add,
    codes.SUBTRACT: operator.sub,
    codes.MULTIPLY: operator.mul,
    codes.DIVIDE: operator.truediv,
    codes.SQRT: lambda x, y: np.sqrt(x),
}

# The first position of a call in the random stream, and how many positions it has.
Call = tuple[int, int]


class Allowance:
    """How many more quick operations are not worth compiled code. Once spent, it stays so."""

    def __init__(self) -> None:
        self.left = 100_000

    def covers(self, recipe: Recipe, size: int) -> bool:
        cost = CALL + size * (1 if _is_quick(recipe) else CAREFUL)
        self.left = max(self.left - cost, 0)
        return self.left > 0


allowance = Allowance()


def _is_quick(recipe: Recipe) -> bool:
    return bool(recipe.twice) and recipe.operation in QUICK and not tally.current.get().thorough


def stepper(recipe: Recipe) -> Callable[..., float]:
    """`step(call, position, *operands)` on NumPy's scalars, whose warnings must be off."""
    quick = QUICK[recipe.operation] if _is_quick(recipe) else None
    normal, shifter, largest = recipe.normal, recipe.shifter, recipe.largest

    def step(call: Call, position: int, *operands: float) -> float:
        x, y, z = (*operands, operands[0], operands[0])[:3]
        if quick:
            value = round_again(float(quick(x, y)), normal, shifter)
            if abs(value) <= largest:
                return np.float64(value + recipe.zero)
            allowance.left = max(allowance.left - CAREFUL, 0)
        value, happened = carefully(recipe, x, y, z, uniform(recipe.key, call[0] + position))
        record(tally.current.get().slots, happened, position, call[1])
        return np.float64(value)

    return step

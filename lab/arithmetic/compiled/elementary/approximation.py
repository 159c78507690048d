"""Approximate an elementary function, and tell where that is not enough to round it (Ziv)."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import types

from lab.arithmetic import codes
from lab.arithmetic.compiled.compiler import entry_point, inlined
from lab.arithmetic.compiled.elementary.functions import FUNCTIONS
from lab.arithmetic.compiled.kernels import grid_of, moderate, recipe_at
from lab.arithmetic.compiled.machine import FLOAT, INTEGER
from lab.arithmetic.compiled.rules import Grid, round_once, two_sum
from lab.arithmetic.kinds import Floats

VECTOR = types.float64[::1]


@cache
def approximation(name: str) -> Callable[[Floats, Floats, Floats, Floats], None]:
    """The kernel that writes a function of x and y as high + low, or NaN where it cannot."""
    function = FUNCTIONS[name]
    # Cached machine code is linked by name, so two lambdas would be taken for one another.
    function.__qualname__ = f"wide_{name}"
    inlined(function)

    def kernel(x: Floats, y: Floats, high: Floats, low: Floats) -> None:
        for i in range(len(x)):
            value = function(x[i], y[i])
            high[i], low[i] = value.high if moderate(x[i]) & moderate(y[i]) else np.nan, value.low

    kernel.__name__ = name
    return entry_point(kernel, (VECTOR,) * 4, nogil=True)


def mark_doubtful(
    address: int, x: Floats, native: Floats, high: Floats, low: Floats, error: float,
    underflows: bool,
) -> None:  # fmt: skip
    """Put NaN in `high` wherever a relative `error` could change how high + low is rounded.

    `native` is NumPy's value at x. A zero there is exact, unless the function `underflows`.
    """
    recipe = recipe_at(address)
    grid, mode = grid_of(recipe), recipe.mode
    if grid.levels:  # The odds jump at the numbers of a finer format.
        finer = min(grid.levels, grid.epsilon * 2.0**52)
        least = max(grid.least / finer, 5e-324)
        grid, mode = Grid(grid.normal, least, grid.epsilon / finer, 0.0), codes.TOWARD_ZERO
    # Stochastic rounding has no boundary: an error only moves its odds by as much.
    margin = 0.0 if mode == codes.STOCHASTIC else error
    for i in range(len(high)):
        a, b = two_sum(high[i], low[i] - margin * high[i])
        c, d = two_sum(high[i], low[i] + margin * high[i])
        alike = round_once(a, b, grid, mode, 0)[0] == round_once(c, d, grid, mode, 0)[0]
        high[i] = high[i] if alike & (abs(high[i]) > 1e-280) & (abs(high[i]) < 1e280) else np.nan
        # Values such as log(1), sin(0) and exp(0) are exact, in every library.
        if native[i] in (0.0, 1.0) if x[i] == 0 else native[i] == 0 and not underflows:
            high[i], low[i] = native[i], np.copysign(0.0, native[i])


@cache
def compiled_doubt() -> Callable[[int, Floats, Floats, Floats, Floats, float, bool], None]:
    return entry_point(mark_doubtful, (INTEGER, *[VECTOR] * 4, FLOAT, types.boolean), nogil=True)

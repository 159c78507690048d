"""Round a rational number once: the slow way, which serves every format."""

import math

import gmpy2
import numpy as np

from lab.arithmetic import codes, tally
from lab.arithmetic.compiled.kernels import record
from lab.arithmetic.compiled.rules import chooses_upper, overflows_to_infinity, uniform
from lab.arithmetic.conversions import Exact, exact
from lab.arithmetic.exact import exponent_of
from lab.arithmetic.settings import Arithmetic


class Rounder:
    """Rounds exact values in an arithmetic, slowly and with no special case left out."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.format = format = arithmetic.format
        self.stream = arithmetic.stream
        self.mode = codes.ROUNDINGS.index(arithmetic.rounding)
        self.levels = 2 ** int(arithmetic.random_bits) if arithmetic.random_bits else 0
        self.least = format.emin + (1 - format.precision if arithmetic.subnormals else 0)
        self.largest = exact(format.largest)
        # What stands for infinity.
        self.infinity = math.inf if format.has_infinity else math.nan
        if arithmetic.saturate or not (format.has_infinity or format.has_nan):
            self.infinity = self.largest

    def reserve(self, count: int) -> tuple[int, int]:
        """Take `count` positions of the random stream for one call: the first, and how many."""
        return self.stream.take(count) if self.stream else 0, count

    def __call__(self, value: Exact, happened: int, position: int, call: tuple[int, int]) -> Exact:
        """Round the result at `position` of a call, and tally its events with those given."""
        noise = 0.0
        if self.stream:
            with np.errstate(over="ignore"):
                noise = uniform(self.stream.key, call[0] + position)
        rounded, also = self._round(value, noise)
        if happened | also:
            record(tally.current.get().slots, happened | also, position, call[1])
        return rounded

    def _round(self, value: Exact, noise: float) -> tuple[Exact, int]:
        """The rounded value, and the set of events met."""
        sign = -1 if value < 0 else 1
        if isinstance(value, float):
            return sign * self.infinity if math.isinf(value) else value, 0
        exponent = exponent_of(value, self.format.radix)
        small = exponent < self.format.emin
        last_place = self.least if small else exponent + 1 - self.format.precision
        spacing = gmpy2.mpq(self.format.radix) ** last_place
        steps, gap = divmod(abs(value) / spacing, 1)
        odds = gmpy2.mpq(gap * self.levels // 1, self.levels) if self.levels else gap
        steps += chooses_upper(
            self.mode, sign < 0, steps.is_odd(), gap > 0, 2 * gap - 1, odds > noise
        )
        if steps * spacing > self.largest:
            limit = self.infinity if overflows_to_infinity(self.mode, sign < 0) else self.largest
            return sign * limit, 1 << codes.OVERFLOW
        return sign * steps * spacing or sign * 0.0, (small and gap > 0) << codes.UNDERFLOW

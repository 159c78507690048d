"""Set the error of a result against what its condition number allows."""

import math
from functools import cached_property
from typing import NamedTuple

import gmpy2
import numpy as np
from gmpy2 import mpfr

from lab.analysis.explaining.truth import Truth
from lab.analysis.tracing.operations import STORE, Reals, finite, norms, signs
from lab.analysis.tracing.tape import Nodes, Plain
from lab.arithmetic import Arithmetic
from lab.arithmetic.kinds import Integers

# An algorithm is unstable if its error is this many times what the condition number allows.
SLACK = 8
SUSPECTS = 3  # elements whose own condition numbers are computed


def noticeable(arithmetic: Arithmetic) -> float:
    """The relative error at which about a digit has been lost."""
    return min(max(16 * 10**-arithmetic.format.digits, 6 * arithmetic.u), 0.5)


def digits(error: Reals, size: Reals, limit: float) -> float:
    if error == 0:
        return limit
    return min(float(gmpy2.log10(size / error)), limit) if error < size else 0.0


class Part(NamedTuple):
    """One output, or one element of it."""

    places: slice  # in the vector of all outputs
    digits: float
    condition: float
    allowed: float  # digits
    in_range: bool  # whether the format can hold the exact value to full precision
    is_unstable: bool


class Conditioning:
    def __init__(self, truth: Truth, least_condition: float) -> None:
        self.least_condition = least_condition
        self.truth, self.arithmetic = truth, truth.arithmetic
        self.limit = self.arithmetic.format.digits
        self.sizes = norms(truth.values, truth.starts)

    @cached_property
    def _data(self) -> Integers:
        """The arguments' nodes. If none is a float, those of arrays that it read elsewhere."""
        tape = self.truth.path.tape
        if tape.arguments:
            return np.arange(1, tape.ends[-1])
        found = [np.zeros(0, int)]
        for operation, (given, *_), result, _ in tape.steps:
            if operation is STORE and isinstance(result, Nodes) and isinstance(given, Plain):
                numbers = np.asarray(given.numbers, float)  # Ones and halves are no measurements.
                found.append(result.indices()[numbers != numbers.astype(np.float16)])
        return np.concatenate(found)

    @property
    def has_data(self) -> bool:
        return bool(len(self._data))

    @cached_property
    def _response(self) -> Reals:
        """How the outputs move when each datum changes by about its own size, up or down."""
        path = self.truth.path
        changes = path.zeros()
        changes[self._data] = finite(path.values[self._data]) * signs(len(self._data))
        return finite(path.forward(changes)[self.truth.nodes])

    def _sensitivity(self, places: slice) -> Reals:
        """The most that the outputs move per relative change of the data.

        For a vector it is the larger of two directions: its own, and that of `_response`.
        """
        path, nodes = self.truth.path, self.truth.nodes[places]
        if not len(self._data):
            return 0
        directions = [self.truth.values[places], self._response[places]] if nodes[1:].size else []
        weights = [x / size for x in directions if (size := norms(x)[0])]
        data = finite(path.values[self._data])
        return max(
            abs(finite(path.backward(nodes, each)[self._data]) * data).sum()
            for each in weights or [np.ones(len(nodes), int)]
        )

    def _in_norm(self, places: slice) -> Reals:
        """An element's sensitivity if each datum moves by as much as the largest of its argument.

        That is what a backward stable algorithm may do. Data that play no part are left out.
        """
        path, total = self.truth.path, 0
        slopes = abs(finite(path.backward(self.truth.nodes[places], np.ones(1, int))[self._data]))
        sizes = abs(finite(path.values[self._data])) * (slopes != 0)
        cuts = np.searchsorted(self._data, path.tape.ends)
        for slope, size in zip(np.split(slopes, cuts), np.split(sizes, cuts), strict=True):
            total += slope.sum() * size.max(initial=0)
        return total

    def part(self, places: slice, among: int = 0) -> Part:
        """An element that is the worst `among` many is given more room."""
        truth, format, u = self.truth, self.arithmetic.format, self.arithmetic.u
        values = truth.values[places]
        size, error = (mpfr(norms(x[places])[0]) for x in (truth.values, truth.errors))
        sensitivity = max(mpfr(self._sensitivity(places)), size and size * self.least_condition)
        # Near the ends of its range, a format cannot hold even the right answer well.
        least = format.smallest_subnormal if self.arithmetic.subnormals else format.smallest_normal
        grain = mpfr(least) * len(values) ** 0.5 if size else 0
        grain = size if mpfr(abs(values).max()) > mpfr(format.largest) else grain
        in_range = grain <= max(sensitivity, 2 * size) * u

        unavoidable, room = max(sensitivity * u, grain), 1.0
        if among:
            unavoidable = max(unavoidable, mpfr(self._in_norm(places)) * u)
            room = 1 + 2 * math.log10(among) if self.has_data else max(u**-0.5 / SLACK, 1)
        tolerated = max(room * noticeable(self.arithmetic) * size, room * SLACK * unavoidable)
        if size and in_range and unavoidable <= 2 * u * size:  # Nothing excuses a total loss.
            tolerated = min(tolerated, size / 2)
        # Where few digits are allowed, a stable algorithm's error can be many times the result.
        gross = unavoidable < size and 10 * tolerated < error < math.inf
        return Part(
            places,
            digits(error, size, self.limit),
            float(sensitivity / size) if size else math.inf if sensitivity else 0.0,
            digits(max(sensitivity * 10**-self.limit, grain), size, self.limit),
            in_range,
            gross or (min(error, size) if size else error) > tolerated,
        )

    def digits_of(self, errors: Reals, sizes: Reals) -> list[float]:
        """Those of each output."""
        pairs = zip(norms(errors, self.truth.starts), sizes, strict=True)
        return [digits(error, size, self.limit) for error, size in pairs]

    @cached_property
    def whole(self) -> Part:
        """Outputs of different sizes would hide one another in a norm, so the worst one counts."""
        k, starts = int(np.argmin(self.digits_of(self.truth.errors, self.sizes))), self.truth.starts
        return self.part(slice(int(starts[k]), int([*starts, len(self.truth.nodes)][k + 1])))

    @cached_property
    def _relative(self) -> Reals:
        truth = self.truth
        return np.where(
            truth.clear, abs(truth.errors) / np.where(truth.clear, abs(truth.values), 1), 0
        )

    @property
    def worst_digits(self) -> float:
        if not self.truth.is_complete:
            return math.nan
        if not self.truth.clear.any():
            return self.whole.digits
        return digits(self._relative.max(), 1, self.limit)

    def unstable_element(self) -> Part | None:
        """Among the elements that lost most beyond their response, one that is truly unstable."""
        truth, lost = self.truth, np.flatnonzero(self._relative > noticeable(self.arithmetic))
        if len(truth.nodes) == 1 or not len(lost):
            return None
        sizes, format = abs(truth.values[lost]), self.arithmetic.format
        lowest, highest = (truth.shadow.lift(x) for x in (format.smallest_normal, format.largest))
        expected = np.maximum(abs(self._response[lost]) / sizes, np.maximum(lowest / sizes, 1))
        excess = np.minimum(self._relative[lost], 1) / expected * (sizes <= highest)
        order = np.argsort(-excess.astype(float), kind="stable")[:SUSPECTS]
        suspects = (int(lost[k]) for k in order if excess[k] > SLACK * self.arithmetic.u / 2)
        parts = (self.part(slice(k, k + 1), len(truth.nodes)) for k in suspects)
        return next((part for part in parts if part.is_unstable), None)

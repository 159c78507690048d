"""The engine for binary formats of up to 53 bits: arrays of floats and compiled kernels."""

import sys
from collections.abc import Callable
from decimal import Decimal
from functools import cached_property

import gmpy2
import numpy as np
from numpy import ndarray

from lab.arithmetic import codes
from lab.arithmetic.codes import ADD, CONVERT, FMA, SUBTRACT
from lab.arithmetic.compiled import loops
from lab.arithmetic.compiled.compensated import MOST_LANES, compiled_compensate
from lab.arithmetic.compiled.exact_sums import exact_sums
from lab.arithmetic.compiled.uncompiled import allowance, stepper
from lab.arithmetic.conversions import Exact, exact, to_float
from lab.arithmetic.engines.binary_functions import high_and_low
from lab.arithmetic.engines.interface import Answer, Data, Engine, Ranked
from lab.arithmetic.engines.layout import MANY, allocate, check_fit
from lab.arithmetic.engines.looping import CompiledEngine
from lab.arithmetic.engines.recipes import binary_recipes
from lab.arithmetic.engines.sums import SummingEngine
from lab.arithmetic.exact import as_numbers, each
from lab.arithmetic.formats import FORMATS
from lab.arithmetic.kinds import Exacts, Floats, Integers, Mask, Numbers, Shape
from lab.arithmetic.settings import Arithmetic
from lab.arithmetic.tally import current

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


def _size(number: object) -> float:
    """A float that compares with the format's numbers as a number beyond their range does."""
    value = exact(number)
    largest = sys.float_info.max
    return value if isinstance(value, float) else min(max(to_float(value), -largest), largest)


def _vector(x: Exacts, shape: Shape) -> Exacts:
    """A copy of x, repeated to fill a shape. Only an exponent over 2^53 is not a float64."""
    whole = x if x.shape == shape else np.broadcast_to(x, shape)
    return whole.astype(object if x.dtype.hasobject else float, "C").ravel()


class BinaryEngine(CompiledEngine):
    dtype = float

    def __init__(self, arithmetic: Arithmetic, accumulator: SummingEngine | None) -> None:
        super().__init__(arithmetic, accumulator)
        self.recipes = binary_recipes(arithmetic, self.rounder)
        self.largest = to_float(self.rounder.largest)
        # A large array is held in 4 bytes if the format allows. A small one is not worth it.
        self.kinds = FLOAT64, FLOAT32 if FORMATS["float32"].holds(self.format) else FLOAT64
        # Integers up to this one need no rounding, and use up no random bits.
        self.whole = min(2**self.format.precision, self.largest) if self.format.emin <= 0 else 0
        self.whole = -1 if self.stream else self.whole
        self.exactly = arithmetic.accumulate == "exact"

    @cached_property
    def _one(self) -> Callable[..., float]:
        return loops.compiled_one()

    def values(self, data: Data) -> Data:
        return data if type(data) is float else data.astype(float, copy=False)

    def convert(self, data: Data, source: Engine) -> Data:
        if isinstance(source, BinaryEngine):
            return self.apply(CONVERT, data, data, data)
        return super().convert(data, source)

    def copy(self, data: Data, order: str) -> Data:
        return data.astype(self.kinds[data.size >= MANY], order)

    def store(self, values: Numbers) -> Data:
        if type(values) is int and abs(values) <= self.whole:
            return float(values)
        if type(values) is float or (type(values) is int and abs(values) <= 2**53):
            return self.one(CONVERT, values, values, values)
        numbers = as_numbers(values)
        if numbers.dtype == object:
            numbers = self._approach(numbers)
        return self.apply(CONVERT, numbers, numbers, numbers)

    def bound(self, values: Numbers) -> Data:
        if (type(values) is float or type(values) is int) and abs(values) <= self.largest:
            return self.store(values)
        numbers = as_numbers(values)
        sizes = np.asarray(each(_size, numbers), float) if numbers.dtype == object else numbers
        if not (beyond := abs(sizes) > self.largest).any():
            return self.store(numbers)
        return np.where(beyond, sizes, self.store(np.where(beyond, 0, numbers)))[()]

    def settle(self, data: Data) -> Data:
        if not np.any(beyond := np.asarray(abs(data) > self.largest)):
            return data
        return np.asarray(np.where(beyond, self.store(np.where(beyond, data, 0)), data))[()]

    def _approach(self, numbers: Exacts) -> Floats:
        """Floats that round as the numbers themselves do."""
        near, doubtful = np.zeros(numbers.shape), np.ones(numbers.shape, bool)
        if not self.stream and set(map(type, numbers.flat)) <= {
            float,
            Decimal,
            gmpy2.mpfr,
            gmpy2.mpq,
        }:
            # The nearest float64 will do, unless it is a number of the format or a midpoint.
            near.flat[:] = each(to_float, numbers)
            spare = 52 - self.format.precision
            if spare >= 0 or self.rounder.mode == codes.NEAREST:
                doubtful = np.asarray(~((abs(near) > 1e-300) & (abs(near) < 1e300)))
            if spare >= 0:
                doubtful |= near.view(np.int64) % (1 << spare) == 0
            with np.errstate(all="ignore"):
                doubtful[doubtful] = numbers[doubtful] != near[doubtful]
        call = self.rounder.reserve(numbers.size)
        for i in np.flatnonzero(doubtful).tolist():
            near.flat[i] = to_float(self.rounder(exact(numbers.flat[i]), 0, i, call))
        return near

    def one(self, operation: int, x: Data, y: Data, z: Data) -> Data:
        start = self.stream.take(1) if self.stream else 0
        if allowance.left and allowance.covers(recipe := self.recipes.plain[operation], 1):
            with np.errstate(all="ignore"):
                return float(stepper(recipe)((start, 1), 0, *map(np.float64, (x, y, z))))
        return self._one(self.recipes[operation], current.get().address, start, x, y, z)

    def apply(self, operation: int, x: Data, y: Data, z: Data, out: Data = None) -> Data:
        if type(x) is not ndarray or type(y) is not ndarray or type(z) is not ndarray:
            if out is None and ndarray not in (type(x), type(y), type(z)):
                return self.one(operation, x, y, z)
            first = np.asarray(x)
            x, y, z = first, np.asarray(y), first if z is x else np.asarray(z)
        if allowance.left and self._is_slight(operation, x, y, z, x if out is None else out):
            result = self._map_singly(operation, x, y, z, out)
        else:
            result = self.map(operation, x, y, z, out, current.get().address)
        return result if result.ndim else result.item()

    def _is_slight(self, operation: int, *arrays: Exacts) -> bool:
        """Whether Python should do this work itself."""
        plain = all(array.dtype == FLOAT64 for array in arrays)
        return plain and allowance.covers(self.recipes.plain[operation], np.broadcast(*arrays).size)

    def _map_singly(
        self, operation: int, x: Floats, y: Floats, z: Floats, out: Floats | None
    ) -> Floats:
        out = allocate(x, y, z, self.kinds) if out is None else out
        check_fit(out, x, y, z)
        step, call = self._stepper(operation), self.rounder.reserve(out.size)
        with np.errstate(all="ignore"):
            elements = enumerate(np.broadcast(x, y, z, out))
            out.flat[:] = [step(call, position, *numbers) for position, numbers in elements]
        return out

    def fold(self, operation: int, x: Data, y: Data | None, axis: int, scans: bool) -> Data:
        if allowance.left and self._is_slight(operation, x, x if y is None else y):
            with np.errstate(all="ignore"):
                out = self.fold_singly(self._stepper, self.kinds, operation, x, y, axis, scans)
            return out if out.ndim else out.item()
        if y is not None and x.size >= MANY and np.broadcast(x, y).size > 16 * (x.size + y.size):
            x, y = self.values(x), self.values(y)  # Each is read often, so widen it only once.
        out = self.reduce(operation, x, y, axis, scans)
        return out if out.ndim else out.item()

    def _stepper(self, operation: int) -> Callable[..., float]:
        return stepper(self.recipes.plain[operation])

    def total(self, x: Data, y: Data | None, axis: int, scans: bool = False) -> Data:
        if self.exactly and x.size and not scans and not current.get().thorough:
            parts = exact_sums(x, y, axis, self.rounder.mode == codes.DOWN)
            if parts is not None:
                high, low = parts  # They need all of a float64, so the result has one too.
                result = self.apply(FMA, high, 1.0, low, np.empty_like(high))
                self.rounder.reserve(high.size)  # as many random bits as the slow way takes
                return result
        return super().total(x, y, axis, scans)

    def compensate(
        self, total: Data, lost: Data, x: Data, y: Data | None, axis: int
    ) -> tuple[Data, Data]:
        n, lanes = x.shape[axis], np.size(total)
        if not 0 < lanes <= MOST_LANES or n * lanes < MOST_LANES:
            return super().compensate(total, lost, x, y, axis)
        state = np.array(np.broadcast_arrays(total, total, lost), float, order="C")
        operands = np.broadcast_arrays(*[x] if y is None else [x, y])
        rows = [np.ascontiguousarray(np.moveaxis(a, axis, 0), float) for a in operands]
        operations = (ADD, SUBTRACT) if y is None else (ADD, SUBTRACT, FMA)
        recipes = self.recipes[ADD], self.recipes[SUBTRACT], 0 if y is None else self.recipes[FMA]
        start = self.stream.take(4 * n * lanes) if self.stream else 0
        job = *recipes, current.get().address, start, lanes, n, state, rows[0], rows[-1]
        while refusal := compiled_compensate()(*job):
            self.recipes.answer(refusal, *operations)
        total, lost = state[n % 2], state[2]
        return (total, lost) if total.ndim else (total.item(), lost.item())

    def function(self, name: str, *operands: Data) -> Data:
        x, y = np.asarray(operands[0]), np.asarray(operands[-1])
        out = allocate(x, y, x, (FLOAT64, FLOAT64))  # The two parts need all of a float64.
        vectors = [_vector(part, out.shape) for part in (x, y)[: len(operands)]]
        high, low = high_and_low(name, vectors, self.rounder, self.recipes[CONVERT])
        high, low = high.reshape(out.shape), low.reshape(out.shape)
        slots = current.get().slots
        absorbed = slots[codes.ABSORBED]
        result = self.apply(ADD, high, low, high, out)
        slots[codes.ABSORBED] = absorbed  # `low` is no addend of the user's.
        return result

    def signed(self, ufunc: np.ufunc, *operands: Data) -> Data:
        return ufunc(*operands) if self.format.has_negative_zero else ufunc(*operands) + 0.0

    def logb(self, data: Data) -> Integers:
        return np.where(np.isfinite(data) & (data != 0), np.frexp(data)[1] - 1, 0)[()]

    def ranked(self, *operands: Data) -> Ranked:
        return operands, lambda data: data

    def inspect(self, question: Callable[..., Answer], *operands: Data) -> Answer:
        return question(*operands)

    @cached_property
    def _safe_squares(self) -> tuple[float, float]:
        lowest, highest = super()._safe_squares
        return to_float(lowest), to_float(highest)

    def _between(self, data: Data, lowest: Exact, highest: Exact) -> Mask | bool:
        inside: Mask | bool = (lowest <= data) & (data < highest)
        return inside

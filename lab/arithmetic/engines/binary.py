"""The engine for binary formats of up to 53 bits: float64 arrays and compiled kernels."""

import sys
from collections.abc import Callable
from decimal import Decimal
from functools import cached_property, partial

import gmpy2
import numpy as np
from numpy import ndarray

from lab.arithmetic import codes
from lab.arithmetic.codes import ADD, CONVERT, MULTIPLY
from lab.arithmetic.compiled import kernels, loops, threading
from lab.arithmetic.compiled.loops import room
from lab.arithmetic.conversions import Exact, exact, to_float
from lab.arithmetic.engines.binary_functions import high_and_low
from lab.arithmetic.engines.interface import Answer, Data, Ranked
from lab.arithmetic.engines.layout import allocate, allocate_fold
from lab.arithmetic.engines.sums import SummingEngine
from lab.arithmetic.exact import as_numbers, each
from lab.arithmetic.kinds import Exacts, Floats, Integers, Mask, Numbers
from lab.arithmetic.settings import Arithmetic
from lab.arithmetic.tally import current

FOREIGN = "a lab array's buffer must hold aligned float64 numbers"


class Recipes(dict[int, int]):
    """The address of each operation's recipe, whose kernel is compiled when first needed."""

    def __init__(self, engine: "BinaryEngine") -> None:
        format, rounder, stream = engine.format, engine.rounder, engine.stream
        # Rounding twice is harmless with 2p + 2 bits in between and no risk of leaving float64.
        narrow = format.precision <= 25 and format.emin > -450 and format.emax < 450
        native = (format.precision, format.emin) == (53, -1022)
        twice = (
            (narrow or native) and rounder.mode == codes.NEAREST and engine.arithmetic.subnormals
        )
        self.table = np.zeros(len(codes.OPERATIONS), kernels.RECIPE)
        self.table["operation"] = range(len(self.table))
        for name, value in {
            "mode": rounder.mode,
            "twice": twice,
            "key": stream.key if stream else 0,
            "normal": 2.0**format.emin,
            "least": 2.0**rounder.least,
            "epsilon": 2 * format.u,
            "shifter": 0 if native else 1.5 * 2.0 ** (53 - format.precision),
            "largest": to_float(rounder.largest),
            "infinity": to_float(rounder.infinity),
        }.items():
            self.table[name] = value
        if not native:
            self.table["twice"][[codes.FMA, codes.SHARE]] = False

    def __missing__(self, operation: int) -> int:
        recipe = self.table[operation]
        mode = codes.NEAREST_TWICE if recipe["twice"] else int(recipe["mode"])
        recipe["quick"] = kernels.quick_kernel(operation, mode)
        recipe["careful"] = kernels.careful_kernel()
        self[operation] = self.table.ctypes.data + operation * self.table.itemsize
        return self[operation]


def _size(number: object) -> float:
    """A float that compares with the format's numbers as a number beyond their range does."""
    value = exact(number)
    largest = sys.float_info.max
    return value if isinstance(value, float) else min(max(to_float(value), -largest), largest)


class BinaryEngine(SummingEngine):
    dtype = float

    def __init__(self, arithmetic: Arithmetic, accumulator: SummingEngine | None) -> None:
        super().__init__(arithmetic, accumulator)
        self.recipes, self.largest = Recipes(self), to_float(self.rounder.largest)

    @cached_property
    def _one(self) -> Callable[..., float]:
        return loops.compiled_one()

    @cached_property
    def _elementwise(self) -> Callable[..., int]:
        return loops.compiled_elementwise()

    @cached_property
    def _fold(self) -> Callable[..., int]:
        return loops.compiled_fold()

    def store(self, values: Numbers) -> Data:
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
            with np.errstate(invalid="ignore"):
                doubtful[doubtful] = numbers[doubtful] != near[doubtful]
        call = self.rounder.reserve(numbers.size)
        for i in np.flatnonzero(doubtful).tolist():
            near.flat[i] = to_float(self.rounder(exact(numbers.flat[i]), 0, i, call))
        return near

    def one(self, operation: int, x: Data, y: Data, z: Data) -> Data:
        start = self.stream.take(1) if self.stream else 0
        return self._one(self.recipes[operation], current.get().address, start, x, y, z)

    def apply(self, operation: int, x: Data, y: Data, z: Data, out: Data = None) -> Data:
        if type(x) is not ndarray or type(y) is not ndarray or type(z) is not ndarray:
            if out is None and ndarray not in (type(x), type(y), type(z)):
                return self.one(operation, x, y, z)
            first = np.asarray(x, float)
            x, y, z = first, np.asarray(y, float), first if z is x else np.asarray(z, float)
        if out is None:
            result = allocate(x, y, z)
        elif out.flags.writeable:
            result = out
        else:
            raise ValueError("the output array is read-only")
        start = self.stream.take(result.size) if self.stream else 0
        recipe, tally = self.recipes[operation], current.get().address
        while refusal := self._elementwise(recipe, tally, start, room.address, result, x, y, z):
            if refusal == loops.FOREIGN:
                raise TypeError(FOREIGN)
            if refusal == loops.MISFIT:
                shape = np.broadcast(x, y, z).shape
                raise ValueError(f"a result of shape {shape} does not fit in {result.shape}")
            x, y, z = x.copy(), y.copy(), z.copy()
        return result if result.ndim else result.item()

    def fold(self, operation: int, x: Data, y: Data | None, axis: int, scans: bool) -> Data:
        combine, multiply = self.recipes[operation], 0 if y is None else self.recipes[MULTIPLY]
        y = x if y is None else y
        out = allocate_fold(x, y, axis, scans)
        terms = out.size if scans else out.size * x.shape[axis]
        start = self.stream.take(2 * terms) if self.stream else 0
        job = combine, multiply, start, out, x, y, -1 - axis, scans
        if terms >= threading.WORTHWHILE:
            refusal = threading.share(partial(self._fold, *job), out.size)
        else:
            refusal = terms and self._fold(*job, current.get().address, 0, 1)
        if refusal:
            raise TypeError(FOREIGN)
        return out if out.ndim else out.item()

    def function(self, name: str, *operands: Data) -> Data:
        x, y = np.asarray(operands[0]), np.asarray(operands[-1])
        out = allocate(x, np.empty_like(y, float) if y.dtype.hasobject else y, x)
        vectors = [np.broadcast_to(part, out.shape).flatten() for part in operands]
        parts = high_and_low(name, vectors, self.rounder, self.recipes[CONVERT])
        high, low = (part.reshape(out.shape) for part in parts)
        slots = current.get().slots
        absorbed = slots[codes.ABSORBED]
        result = self.apply(ADD, high, low, high, out)
        slots[codes.ABSORBED] = absorbed  # `low` is no addend of the user's.
        return result

    def signed(self, ufunc: np.ufunc, *operands: Data) -> Data:
        return ufunc(*operands)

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

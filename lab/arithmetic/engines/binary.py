"""The engine for binary formats of up to 53 bits: float64 arrays and compiled kernels."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cached_property, partial
from typing import Any

import gmpy2
import numpy as np
from numpy import ndarray

from lab.arithmetic import codes
from lab.arithmetic.codes import ADD, CONVERT, MULTIPLY
from lab.arithmetic.compiled import kernels, loops, threading
from lab.arithmetic.compiled.layout import allocate, allocate_fold
from lab.arithmetic.engines import elementary
from lab.arithmetic.engines.interface import Data
from lab.arithmetic.engines.sums import SummingEngine
from lab.arithmetic.exact import as_numbers, each, exact
from lab.arithmetic.settings import Arithmetic
from lab.arithmetic.tally import current

GUARD_BITS = 10  # NumPy's elementary functions are trusted to this many bits short of their last.
UNDERFLOWING = (np.exp, np.exp2, np.power, np.arctan2)


def _nearest(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf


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
            "largest": float(rounder.largest),
            "infinity": float(rounder.infinity),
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


class BinaryEngine(SummingEngine):
    def __init__(self, arithmetic: Arithmetic) -> None:
        super().__init__(arithmetic)
        self.recipes = Recipes(self)

    @cached_property
    def _one(self) -> Callable[..., float]:
        return loops.compiled_one()

    @cached_property
    def _elementwise(self) -> Callable[..., int]:
        return loops.compiled_elementwise()

    @cached_property
    def _fold(self) -> Callable[..., None]:
        return loops.compiled_fold()

    def store(self, values: Any) -> Data:
        if type(values) is float or (type(values) is int and abs(values) <= 2**53):
            return self.one(CONVERT, values, values, values)
        numbers = as_numbers(values)
        if numbers.dtype == object:
            numbers = self._approach(numbers)
        return self.apply(CONVERT, numbers, numbers, numbers)

    def _approach(self, numbers: Any) -> Any:
        """Floats that round as the numbers themselves do."""
        near, doubtful = np.zeros(numbers.shape), np.ones(numbers.shape, bool)
        if not self.stream and set(map(type, numbers.flat)) <= {
            float,
            Decimal,
            gmpy2.mpfr,
            gmpy2.mpq,
        }:
            # The nearest float64 will do, unless it is a number of the format or a midpoint.
            near.flat[:] = each(_nearest, numbers)
            spare = 52 - self.format.precision
            if spare >= 0 or self.rounder.mode == codes.NEAREST:
                doubtful = np.asarray(~((abs(near) > 1e-300) & (abs(near) < 1e300)))
            if spare >= 0:
                doubtful |= near.view(np.int64) % (1 << spare) == 0
            with np.errstate(invalid="ignore"):
                doubtful[doubtful] = numbers[doubtful] != near[doubtful]
        call = self.rounder.reserve(numbers.size)
        for i in np.flatnonzero(doubtful).tolist():
            near.flat[i] = float(self.rounder(exact(numbers.flat[i]), 0, i, call))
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
        while refusal := self._elementwise(recipe, tally, start, result, x, y, z):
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
        back = -1 - axis
        if terms >= threading.WORTHWHILE:
            threading.share(
                partial(self._fold, combine, multiply, start, out, x, y, back, scans), out.size
            )
        elif terms:
            self._fold(
                combine, multiply, start, out, x, y, back, scans, current.get().address, 0, 1
            )
        return out if out.ndim else out.item()

    def function(self, ufunc: np.ufunc, *operands: Data) -> Data:
        stepwise = ufunc in elementary.RATIONAL
        wide = float if stepwise or self.format.precision + GUARD_BITS <= 53 else np.longdouble
        with np.errstate(all="ignore"):
            value = ufunc(*(np.asarray(x).astype(wide, copy=False) for x in operands))
            high = np.array(value, float)
            low = np.array(np.where(value == high, 0 * high, value - high), float)
        # MPFR takes over at the ends of float64's range, or if there is no wide enough type.
        trusted = stepwise or self.format.precision + GUARD_BITS <= np.finfo(wide).nmant + 1
        trusted &= np.asarray(operands[-1]).dtype != object  # an exponent beyond 2^53
        tiny = (abs(high) < 1e-280) & ((high != 0) | (ufunc in UNDERFLOWING))
        doubtful = np.flatnonzero(tiny | ~(abs(high) < 1e300) | (not trusted))
        if doubtful.size:
            arguments, call = np.broadcast_arrays(*operands), self.rounder.reserve(high.size)
            for i in doubtful.tolist():
                value, happened = elementary.evaluate(
                    ufunc, [x.flat[i] for x in arguments], self.format
                )
                # The addition below counts as the operation.
                high.flat[i] = float(
                    self.rounder(value, happened & ~(1 << codes.OPERATION), i, call)
                )
                low.flat[i] = math.copysign(0, high.flat[i])
        return self.apply(ADD, high, low, high)

    def signed(self, ufunc: np.ufunc, *operands: Data) -> Data:
        return ufunc(*operands)

    def logb(self, data: Data) -> Any:
        return np.where(np.isfinite(data) & (data != 0), np.frexp(data)[1] - 1, 0)[()]

    def ranked(self, *operands: Data) -> tuple[Sequence[Any], Callable[[Any], Data]]:
        return operands, lambda data: data

    def inspect(self, question: Callable[..., Any], *operands: Data) -> Any:
        return question(*operands)

    @cached_property
    def _safe_squares(self) -> tuple[Any, Any]:
        lowest, highest = super()._safe_squares
        return float(lowest), float(highest)

    def _between(self, data: Data, lowest: Any, highest: Any) -> Any:
        return (lowest <= data) & (data < highest)

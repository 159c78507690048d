"""The engine for float128: IEEE 754's own bit patterns, and compiled kernels for usual numbers.

NumPy has no type of 128 bits, so a pattern travels in a complex128, which is only ever moved.
Whatever the kernels leave is done by the software engine.
"""

import math
from collections.abc import Callable

import gmpy2
import numpy as np
from numpy.typing import NDArray

from lab.arithmetic import codes
from lab.arithmetic.compiled.quad import kernels
from lab.arithmetic.compiled.quad.kernels import BIAS, TOP
from lab.arithmetic.engines.interface import Data, Engine, Ranked
from lab.arithmetic.engines.layout import check_fit
from lab.arithmetic.engines.looping import CompiledEngine
from lab.arithmetic.engines.recipes import Recipes
from lab.arithmetic.engines.software import WideEngine
from lab.arithmetic.engines.sums import SummingEngine
from lab.arithmetic.exact import as_numbers
from lab.arithmetic.kinds import Floats, Integers, Numbers
from lab.arithmetic.settings import Arithmetic
from lab.arithmetic.tally import Events, current, unwatched

Words = NDArray[np.int64]
PATTERN = np.dtype(np.complex128)
SIGN, HIDDEN = np.int64(-(1 << 63)), 1 << 112
LOWEST = 1 - BIAS - 112  # the exponent of a subnormal number's last place
_EXACT = gmpy2.context(precision=113)


def _words(data: Data) -> tuple[Words, Words]:
    """Views of the high and the low halves."""
    patterns = np.asarray(data)
    return patterns.imag.view(np.int64), patterns.real.view(np.int64)


def _joined(high: Words, low: Words) -> Data:
    patterns = np.empty_like(high, PATTERN)
    top, bottom = _words(patterns)
    top[...], bottom[...] = high, low
    return patterns[()]


def _from_floats(x: Floats) -> Data:
    fraction, exponent = np.frexp(x)  # This makes a subnormal float normal.
    bits = np.asarray(fraction).view(np.int64)
    field = np.where(np.isfinite(x), np.where(x == 0, 0, exponent + np.int64(BIAS - 1)), TOP)
    return _joined(bits & SIGN | field << 48 | (bits & (1 << 52) - 1) >> 4, bits << 60)


def leading_floats(data: Data) -> Floats:
    """The first 53 bits. Beyond float64's normal range, that is zero or close to its largest."""
    high, low = _words(data)
    field = high >> 48 & TOP
    exponent = np.where(field == TOP, 2047, np.clip(field - (BIAS - 1023), 0, 2046))
    bits = exponent << 52 | (high & (1 << 48) - 1) << 4 | low >> 60 & 15
    return np.asarray(high & SIGN | bits * (exponent > 0)).view(float)[()]


def _pack(number: Data) -> bytes:
    """The pattern of an MPFR number of the format."""
    if not number.is_finite():
        size = TOP << 112 | number.is_nan() << 111
    elif not number:
        size = 0
    else:
        mantissa, exponent = map(int, number.as_mantissa_exp())
        last = max(exponent + mantissa.bit_length() - 113, LOWEST)
        size = (last - LOWEST << 112) + (abs(mantissa) << exponent + 113 - last >> 113)
    negative = number.is_signed() and not number.is_nan()
    return int(size | negative << 127).to_bytes(16, "little")


def _unpack(pattern: bytes) -> Data:
    bits = int.from_bytes(pattern, "little")
    field, fraction = bits >> 112 & TOP, bits & HIDDEN - 1
    if field == TOP:
        size = _EXACT.plus(math.nan if fraction else math.inf)
    else:
        mantissa, last = (fraction | HIDDEN, LOWEST + field - 1) if field else (fraction, LOWEST)
        size = (_EXACT.mul_2exp if last > 0 else _EXACT.div_2exp)(
            _EXACT.plus(gmpy2.mpfr(mantissa, 113, _EXACT)), abs(last)
        )
    return _EXACT.minus(size) if bits >> 127 else size


class QuadRecipes(Recipes):
    def prepare(self, operation: int) -> None:
        self.table["quick"][operation] = kernels.kernel_for(operation, int(self.table["mode"][0]))


class QuadEngine(CompiledEngine):
    kinds = PATTERN, PATTERN

    def __init__(self, arithmetic: Arithmetic, accumulator: SummingEngine | None) -> None:
        super().__init__(arithmetic, accumulator)
        self.software = WideEngine(arithmetic, accumulator and accumulator.transparent)  # type: ignore[arg-type]
        self.recipes = QuadRecipes(width=16, mode=self.rounder.mode)

    @property
    def transparent(self) -> Engine:
        return self.software

    def values(self, data: Data) -> Data:
        patterns = np.asarray(data)
        numbers, order = np.empty_like(patterns, object), "F" if np.isfortran(patterns) else "C"
        raw = patterns.tobytes(order)  # type: ignore[arg-type]
        found = np.fromiter((_unpack(raw[i : i + 16]) for i in range(0, len(raw), 16)), object)
        numbers[...] = found.reshape(patterns.shape, order=order)  # type: ignore[call-overload]
        return numbers if type(data) is np.ndarray else numbers[()]

    def adopt(self, data: Data) -> Data:
        numbers = np.asarray(data, object)
        patterns = np.empty_like(numbers, PATTERN)
        patterns[...] = np.frombuffer(b"".join(map(_pack, numbers.flat)), PATTERN).reshape(
            numbers.shape
        )
        return patterns if type(data) is np.ndarray else patterns[()]

    def store(self, values: Numbers) -> Data:
        numbers = as_numbers(values)
        if numbers.dtype == float and not self.arithmetic.saturate:
            return _from_floats(numbers)
        return self.adopt(self.software.store(numbers))

    def convert(self, data: Data, source: Engine) -> Data:
        same = isinstance(source, QuadEngine) and source.arithmetic == self.arithmetic
        return np.array(data)[()] if same else super().convert(data, source)

    def _in_software(self, method: Callable[..., Data], first: object, *operands: Data) -> Data:
        """Exponents and counts are plain numbers already."""
        plain = (self.values(x) if np.asarray(x).dtype == PATTERN else x for x in operands)
        return self.adopt(method(first, *plain))

    def apply(self, operation: int, x: Data, y: Data, z: Data, out: Data = None) -> Data:
        result = self._quickly(operation, np.asarray(x), np.asarray(y))
        if result is None:
            result = self._in_software(self.software.apply, operation, x, y, z)
        if out is None:
            return result[()]
        check_fit(out, result)
        out[...] = result
        return out

    def _quickly(self, operation: int, x: Data, y: Data) -> Data | None:
        if operation == codes.SCALE and abs(y).max(initial=0) < BIAS - 1:
            high = y.astype(np.int64) + BIAS << 48
            operation, y = codes.MULTIPLY, np.asarray(_joined(high, np.zeros_like(high)))
        elif operation == codes.SHARE and y.dtype == float:
            operation, y = codes.DIVIDE, np.asarray(_from_floats(y))
            x = np.asarray(x if x.dtype == PATTERN else _from_floats(x))
        if operation not in kernels.OPERATIONS or current.get().thorough:
            return None
        seen = Events()
        result = self.map(operation, x, y, x, None, seen.address)
        return None if seen.invalid else result

    def fold(self, operation: int, x: Data, y: Data | None, axis: int, scans: bool) -> Data:
        if operation in kernels.OPERATIONS and not current.get().thorough:
            with unwatched() as seen:
                out = self.reduce(operation, x, y, axis, scans)
            if not seen.invalid:
                return out[()]
        other = None if y is None else self.values(y)
        return self.adopt(self.software.fold(operation, self.values(x), other, axis, scans))

    def function(self, name: str, *operands: Data) -> Data:
        return self._in_software(self.software.function, name, *operands)

    def signed(self, ufunc: np.ufunc, *operands: Data) -> Data:
        """The sign is where a float64 has it, so the high halves need only NumPy's own function."""
        halves = [np.asarray(x).imag for x in operands]
        return _joined(np.asarray(ufunc(*halves)).view(np.int64), _words(operands[0])[1])

    def logb(self, data: Data) -> Integers:
        high, low = _words(data)
        field = high >> 48 & TOP
        if ((field == 0) & ((high << 1 | low) != 0)).any():
            return self.software.logb(self.values(data))
        return np.where((field == 0) | (field == TOP), 0, field - BIAS)[()]

    def ranked(self, *operands: Data) -> Ranked:
        high, low = _words(np.concatenate([np.ravel(x) for x in (*operands, _ENDS)]))
        size = high & ~SIGN
        # Without their signs, patterns sort as their numbers do: zero first, and NaN last.
        order = np.lexsort((low.view(np.uint64), size))
        tops, bottoms = size[order], low[order]
        fresh = np.append(True, (tops[1:] != tops[:-1]) | (bottoms[1:] != bottoms[:-1]))
        ranks = np.empty(len(order))
        ranks[order] = np.cumsum(fresh) - 1
        infinite = ranks[-2]
        ranks = np.where(ranks < infinite, ranks, np.where(ranks == infinite, np.inf, np.nan))
        ranks, ends = np.copysign(ranks, high), np.cumsum([np.size(x) for x in operands])
        keys = [
            ranks[end - np.size(x) : end].reshape(np.shape(x))[()]
            for x, end in zip(operands, ends, strict=True)
        ]

        def restore(chosen: Floats) -> Data:
            places = np.nan_to_num(abs(chosen), nan=-1, posinf=infinite).astype(np.intp)
            return _joined(tops[fresh][places] | np.signbit(chosen) * SIGN, bottoms[fresh][places])

        return keys, restore


_ENDS = _from_floats(np.array([0, np.inf, np.nan]))

"""Stand-ins for exact arithmetic. Two are quick on large arrays, and one has any precision."""

import math
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import gmpy2
import numpy as np
from gmpy2 import get_exp, is_regular, mpfr
from numpy import ndarray

from lab.analysis.tracing.operations import SLOPES, Reals
from lab.arithmetic import Arithmetic, as_arithmetic, codes
from lab.arithmetic.conversions import BINARY_RANGE, exact
from lab.arithmetic.engines import elementary
from lab.arithmetic.engines.binary import BinaryEngine
from lab.arithmetic.engines.binary_functions import UNDERFLOWING, approximated
from lab.arithmetic.engines.interface import Answer, Data, Engine, Ranked
from lab.arithmetic.engines.quad import QuadEngine, leading_floats
from lab.arithmetic.engines.ranking import ranks
from lab.arithmetic.exact import as_numbers, each, exponent_of
from lab.arithmetic.kinds import Integers, Numbers
from lab.arithmetic.tally import current, unwatched, watch

ZERO, ONE = mpfr(0), mpfr(1)


class Shadow(NamedTuple):
    engine: Engine
    bits: int  # those of each operation's result that can be trusted
    real: Callable[[Data], Reals]  # turns the engine's data into what derivatives are made of

    @property
    def is_quick(self) -> bool:
        return not isinstance(self.engine, Precise)

    def lift(self, numbers: Numbers) -> Reals:
        return self.real(self.engine.store(numbers))

    def difference(self, x: Data, y: Data) -> Reals:
        return self.real(self.engine.apply(codes.SUBTRACT, x, y, x)) if self.is_quick else x - y

    @contextmanager
    def working(self) -> Iterator[Callable[[], bool]]:
        """Gives a function that says whether any number has left the shadow's own range."""
        context = gmpy2.context(precision=self.bits * 4 // 3)
        with (
            context,
            np.errstate(all="ignore"),
            unwatched(),
            watch(type(self.engine) is Doubles) as seen,
        ):
            flags = gmpy2.get_context()
            yield lambda: bool(seen.overflow or seen.underflow or flags.overflow or flags.underflow)


class Doubles(BinaryEngine):
    """float64, with NumPy's own functions."""

    def function(self, name: str, *operands: Data) -> Data:
        if name in elementary.BEYOND_NUMPY or np.asarray(operands[-1]).dtype == object:
            return super().function(name, *operands)
        slots = current.get().slots
        with np.errstate(under="call", over="call", call=lambda *_: slots.put(codes.UNDERFLOW, 1)):
            return getattr(np, name)(*operands)


class Quads(QuadEngine):
    """float128, with functions of 70 bits."""

    def resolution(self) -> float:
        return 2.0**-70

    def function(self, name: str, *operands: Data) -> Data:
        if name in elementary.BEYOND_NUMPY or name in elementary.RATIONAL:
            return super().function(name, *operands)
        whole = np.broadcast_arrays(*(x if np.iscomplexobj(x) else self.store(x) for x in operands))
        highs = [leading_floats(x) for x in whole]
        high, low = approximated(name, highs)
        for x, part, slope in zip(whole, highs, SLOPES[name](high, *highs), strict=True):
            rest = leading_floats(self.apply(codes.SUBTRACT, x, self.store(part), x))
            low += np.where(rest == 0, 0, slope * rest)
        result = np.array(self.apply(codes.ADD, *[self.store(x) for x in (high, low, high)]))
        sound = (abs(high) > 1e-280) | ((high == 0) & (name not in UNDERFLOWING))
        if (left := ~(sound & (abs(high + low) < 1e280))).any():
            result[left] = super().function(name, *(x[left] for x in whole))
        return result[()]


def quick_shadows() -> tuple[Shadow, Shadow]:
    return (
        Shadow(Doubles(as_arithmetic("float64"), None), 50, lambda data: data),
        Shadow(Quads(as_arithmetic("float128"), None), 70, leading_floats),
    )


def precise_shadow(arithmetic: Arithmetic, bits: int) -> Shadow:
    return Shadow(Precise(arithmetic, bits), bits, lambda data: data)


class Precise(Engine):
    """MPFR, in the context of `Shadow.working`, which carries a third more bits than are trusted.

    Numbers that agree in the trusted bits count as equal, so that 1 / 3 * 3 - 1 is zero.
    """

    def __init__(self, arithmetic: Arithmetic, bits: int) -> None:
        super().__init__(arithmetic)
        self.noise, self.trusted = mpfr(2) ** -bits, gmpy2.context(precision=bits).plus
        radix, self.bits = mpfr(self.format.radix), bits
        self.rules: dict[int, Callable[..., Data]] = {
            codes.CONVERT: lambda x, y, z: x,
            codes.ADD: lambda x, y, z: self._cleaned(x + y, x),
            codes.SUBTRACT: lambda x, y, z: self._cleaned(x - y, x),
            codes.MULTIPLY: lambda x, y, z: x * y,
            codes.DIVIDE: lambda x, y, z: x / y,
            codes.SQRT: lambda x, y, z: gmpy2.sqrt(x),
            codes.FMA: lambda x, y, z: self._cleaned(x * y + z, z),
            codes.SCALE: lambda x, n, z: x * radix ** int(n),
            codes.SHARE: lambda x, y, z: mpfr(x) / y,
        }

    def resolution(self) -> Data:
        return self.noise

    def _cleaned(self, total: Data, term: Data) -> Data:
        vanished = get_exp(term) - get_exp(total) > self.bits
        return ZERO if vanished and is_regular(term) and is_regular(total) else total

    def store(self, values: Numbers) -> Data:
        if type(values) is float or type(values) is int:
            return ONE * values  # It is quicker than mpfr(values).
        if (numbers := as_numbers(values)).dtype == float:
            return each(ONE.__mul__, numbers)
        return each(lambda x: x if type(x) is mpfr else mpfr(exact(x)), numbers)

    def convert(self, data: Data, source: Engine) -> Data:
        return data

    def values(self, data: Data) -> Data:
        return each(self.trusted, data)

    def filled(self, data: Data) -> Data:
        return ZERO if type(data) is float else data

    def is_zero(self, data: Data) -> bool:
        return not data

    def apply(self, operation: int, x: Data, y: Data, z: Data, out: Data = None) -> Data:
        if type(x) is ndarray or type(y) is ndarray or type(z) is ndarray:
            return each(self.rules[operation], x, y, z)
        return self.rules[operation](x, y, z)

    def one(self, operation: int, x: Data, y: Data, z: Data) -> Data:
        return self.rules[operation](x, y, z)

    def total(self, x: Data, y: Data | None, axis: int, scans: bool = False) -> Data:
        if scans:
            return np.frompyfunc(lambda s, t: self._cleaned(s + t, t), 2, 1).accumulate(x, axis)
        both = np.broadcast_arrays(x, x if y is None else y)
        rows: list[Data] = [np.moveaxis(a, axis, -1) for a in both]
        totals = np.full(rows[0].shape[:-1], ZERO)
        for i in np.ndindex(totals.shape if rows[0].size else 0):
            terms = rows[0][i] if y is None else rows[0][i] * rows[1][i]
            totals[i] = self._cleaned(terms.sum(), max(terms))
        return totals[()]

    def product(self, x: Data, axis: int, scans: bool = False) -> Data:
        return x.cumprod(axis) if scans else x.prod(axis, initial=ONE)

    def norm(self, x: Data, axis: int) -> Data:
        return each(gmpy2.sqrt, (x * x).sum(axis, initial=ZERO))

    def function(self, name: str, *operands: Data) -> Data:
        def jumping(*numbers: Data) -> Data:
            return mpfr(elementary.evaluate(name, list(map(self.trusted, numbers)), self.format)[0])

        def periodic(x: Data) -> Data:
            if is_regular(x) and get_exp(x) > BINARY_RANGE:
                return gmpy2.nan()  # Reducing such an angle could take hours.
            return self._cleaned(theirs(x), min(abs(x), ONE))

        def near_one(x: Data) -> Data:
            return theirs(edge if abs(edge := self.trusted(x)) == 1 else x)

        if name in elementary.RATIONAL:
            return each(jumping, *operands)
        theirs = getattr(gmpy2.get_context(), elementary.MPFR_NAMES[name])
        if name in ("arcsin", "arccos", "arccosh", "arctanh", "log", "log2", "log10"):
            return each(near_one, *operands)
        if name == "lgamma":
            return each(lambda x: theirs(x)[0], *operands)
        return each(periodic if name in ("sin", "cos", "tan") else theirs, *operands)

    def signed(self, ufunc: np.ufunc, *operands: Data) -> Data:
        methods = {np.negative: operator.neg, np.absolute: abs, np.copysign: gmpy2.copy_sign}
        return each(methods[ufunc], *operands)

    def logb(self, data: Data) -> Integers:
        def exponent(x: Data) -> int:
            value = exact(self.trusted(x * (1 + 4 * self.noise)))
            return 0 if isinstance(value, float) else exponent_of(value, self.format.radix)

        return np.asarray(each(exponent, data), int)[()]

    def ranked(self, *operands: Data) -> Ranked:
        """Nothing maps these back: the tracer does its own choosing."""
        return ranks(list(map(self.values, operands)))[0], mpfr

    def inspect(self, question: Callable[..., Answer], *operands: Data) -> Answer:
        if len(operands) > 2 or ndarray in map(type, operands):
            return super().inspect(question, *operands)
        x, y = self.trusted(operands[0]), self.trusted(operands[-1])
        return question(*(_rank(x, y), _rank(y, x))[: len(operands)])


def _rank(x: Data, other: Data) -> float:
    """A float that compares with the other's rank as x does with the other."""
    if not is_regular(x):
        return float(x)
    return math.copysign(1 + (gmpy2.cmp_abs(x, other) > 0), gmpy2.sign(x))

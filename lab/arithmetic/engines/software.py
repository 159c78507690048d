"""The engines for decimal and wide binary formats: arrays of objects from a library.

The library serves ordinary numbers in the modes it has. Everything else is computed
exactly in fractions and then rounded.
"""

import decimal
import operator
from abc import abstractmethod
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from typing import TypeAlias

import gmpy2
import numpy as np

from lab.arithmetic import codes, tally
from lab.arithmetic.codes import ADD, CONVERT, DIVIDE, FMA, MULTIPLY, SCALE, SHARE, SQRT, SUBTRACT
from lab.arithmetic.compiled.kernels import absorbs
from lab.arithmetic.compiled.uncompiled import Call
from lab.arithmetic.conversions import Exact, exact
from lab.arithmetic.engines import elementary
from lab.arithmetic.engines.interface import Data, Engine, Ranked
from lab.arithmetic.engines.layout import OBJECTS, allocate, check_fit
from lab.arithmetic.engines.ranking import ranks
from lab.arithmetic.engines.sums import HELD, SummingEngine
from lab.arithmetic.exact import (
    as_numbers,
    as_written,
    each,
    exponent_of,
    special_events,
    stand_in,
)
from lab.arithmetic.kinds import Integers, Numbers
from lab.arithmetic.settings import Arithmetic

Operation: TypeAlias = Callable[..., Data]
FORMULAS: dict[int, Callable[..., Exact]] = {
    ADD: operator.add,
    SUBTRACT: operator.sub,
    MULTIPLY: operator.mul,
    DIVIDE: operator.truediv,
    SHARE: operator.truediv,
    SQRT: np.sqrt,
    FMA: lambda x, y, z: x * y + z,
}
UFUNCS: dict[int, np.ufunc] = {
    ADD: np.add,
    SUBTRACT: np.subtract,
    MULTIPLY: np.multiply,
    DIVIDE: np.divide,
}
UNUSUAL = (
    decimal.Overflow,
    decimal.Subnormal,
    decimal.Clamped,
    decimal.InvalidOperation,
    decimal.DivisionByZero,
)


class SoftwareEngine(SummingEngine):
    number: type  # the library's type
    library: dict[int, Operation]  # the operations that it rounds correctly

    @abstractmethod
    def from_exact(self, value: Exact) -> Data:
        """A number of the format, in the library's type."""

    @abstractmethod
    def is_ordinary(self, number: Data) -> bool:
        """Whether a number is zero, or safely inside the normal range."""

    def store(self, values: Numbers) -> Data:
        numbers = as_numbers(values)
        return self.apply(CONVERT, numbers, numbers, numbers)

    def apply(self, operation: int, x: Data, y: Data, z: Data, out: Data = None) -> Data:
        operands = [np.asarray(a, object) for a in (x, y, z)[: codes.ARITY[operation]]]
        if out is not None:
            check_fit(out, *operands)
        results = self._numbered(self._stepper(operation), operands)
        if out is None:
            return results
        out[...] = results
        return out

    def _numbered(self, step: Operation, operands: Sequence[Data]) -> Data:
        """`step(call, position, *numbers)` for each element, in logical order."""
        elements = np.broadcast(*operands)
        call = self.rounder.reserve(elements.size)
        results = (step(call, position, *numbers) for position, numbers in enumerate(elements))
        values = np.fromiter(results, object, elements.size).reshape(elements.shape)
        if values.ndim < 2:
            return values[()]
        first, *others = (np.asarray(x, object) for x in operands)
        out = allocate(
            first, [*others, first][0], [first, *others][-1] if others[1:] else first, OBJECTS
        )
        out[...] = values
        return out

    def fold(self, operation: int, x: Data, y: Data | None, axis: int, scans: bool) -> Data:
        return self.fold_singly(self._stepper, OBJECTS, operation, x, y, axis, scans)[()]

    def _stepper(self, operation: int) -> Operation:
        quick, careful = self.library.get(operation), partial(self._carefully, operation)
        if quick is None or tally.current.get().thorough:
            return careful
        is_ordinary = self.is_ordinary

        def step(call: Call, position: int, *numbers: Data) -> Data:
            result = quick(*numbers)
            ordinary = result is not None and is_ordinary(result)
            return result if ordinary else careful(call, position, *numbers)

        return step

    def _carefully(self, operation: int, call: Call, position: int, *numbers: Data) -> Data:
        operands = [exact(number, self.format.reach) for number in numbers]
        if operation == CONVERT:
            value, happened = operands[0], 0
        elif operation == SCALE:
            reach = 2 * (self.format.emax - self.format.emin)
            factor = gmpy2.mpq(self.format.radix) ** min(max(int(operands[1]), -reach), reach)
            value, happened = operands[0], 0
            value = value if isinstance(value, float) else value * factor
        else:
            value, happened = self._exactly(operation, operands)
        result = self.rounder(value, happened, position, call)
        x, y, z = (operands * 3)[:3]
        if not isinstance(value, float) and absorbs(operation, x, y, z, result):
            tally.current.get().slots[codes.ABSORBED] += 1
        return self.from_exact(result)

    def _exactly(self, operation: int, operands: list[Exact]) -> tuple[Exact, int]:
        """An operation's exact result, and the events it met."""
        signs = [np.float64(stand_in(x)) for x in operands]
        with np.errstate(all="ignore"):
            special = float(FORMULAS[operation](*signs))
        if not np.isfinite([special, *signs]).all():
            return special, special_events(special, operands) | 1 << codes.OPERATION
        formula = self._root if operation == SQRT else FORMULAS[operation]
        value = formula(*map(gmpy2.mpq, operands))
        if value == 0 and operation in (ADD, SUBTRACT, FMA):
            first = signs[0] * signs[1] if operation == FMA else signs[0]
            negative = np.signbit([first, -signs[1] if operation == SUBTRACT else signs[-1]])
            down = self.rounder.mode == codes.DOWN
            special = -0.0 if (negative.any() if down else negative.all()) else 0.0
        return value or special, 1 << codes.OPERATION

    def _root(self, x: Exact) -> Exact:
        """The square root if it is short, or else a number that every mode rounds alike."""
        if x == 0:
            return x
        radix = self.format.radix
        scale = gmpy2.mpq(radix) ** (self.format.precision + 64 - exponent_of(x, radix) // 2)
        root, remainder = gmpy2.isqrt_rem(gmpy2.mpz(x * scale**2))
        return (root + gmpy2.mpq(remainder != 0, 2)) / scale

    def function(self, name: str, *operands: Data) -> Data:
        def step(call: Call, position: int, *numbers: Data) -> Data:
            value, happened = elementary.evaluate(name, numbers, self.format)
            return self.from_exact(self.rounder(value, happened, position, call))

        return self._numbered(step, operands)

    def logb(self, data: Data) -> Integers:
        def exponent(number: Data) -> int:
            value = exact(number, self.format.reach)
            return 0 if isinstance(value, float) else exponent_of(value, self.format.radix)

        return np.asarray(each(exponent, data), int)[()]

    def ranked(self, *operands: Data) -> Ranked:
        keys, numbers = ranks(operands)
        return keys, partial(each, lambda key: numbers.get(key) or self.from_exact(float(key)))

    def filled(self, data: Data) -> Data:
        if all(isinstance(x, self.number) for x in np.ravel(data)):
            return data  # It may be a view.
        zero = self.from_exact(0.0)
        return each(lambda x: x if isinstance(x, self.number) else zero, data)


class DecimalEngine(SoftwareEngine):
    number = Decimal
    MODES = (
        decimal.ROUND_HALF_EVEN,
        decimal.ROUND_HALF_UP,
        decimal.ROUND_CEILING,
        decimal.ROUND_FLOOR,
        decimal.ROUND_DOWN,
    )

    def __init__(self, arithmetic: Arithmetic, accumulator: SummingEngine | None) -> None:
        super().__init__(arithmetic, accumulator)
        mode, precision = self.rounder.mode, self.format.precision
        self.context = context = decimal.Context(
            precision, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[], clamp=0
        )
        self.library = {}
        if mode < len(self.MODES):
            context.rounding = self.MODES[mode]
            self.library = {
                CONVERT: lambda x: context.create_decimal(x) if type(x) is Decimal else None,
                ADD: context.add,
                SUBTRACT: context.subtract,
                MULTIPLY: context.multiply,
                DIVIDE: context.divide,
                FMA: context.fma,
                SCALE: lambda x, n: context.scaleb(x, int(n)),
            }
        if mode == codes.NEAREST:  # The library's square root ignores the mode.
            self.library[SQRT] = context.sqrt
        # With this range, the library flags whatever needs the careful route.
        self.flagging = context.copy()
        self.flagging.Emin, self.flagging.Emax = self.format.emin + 1, self.format.emax - 1

    def store(self, values: Numbers) -> Data:
        return super().store(as_written(values))

    def _natively(self, compute: Callable[[], Data]) -> Data | None:
        """Let NumPy loop over the library's own operators. None if anything unusual happened."""
        if not self.library or tally.current.get().thorough:
            return None
        with decimal.localcontext(self.flagging) as context:
            result, flags = compute(), context.flags
        return None if any(flags[signal] for signal in UNUSUAL) else result

    def apply(self, operation: int, x: Data, y: Data, z: Data, out: Data = None) -> Data:
        ufunc = UFUNCS.get(operation)
        result = ufunc and self._natively(lambda: ufunc(x, y))
        if result is None or (out is not None and np.shape(result) != out.shape):
            return super().apply(operation, x, y, z, out)
        if out is None:
            return result
        out[...] = result
        return out

    def fold(self, operation: int, x: Data, y: Data | None, axis: int, scans: bool) -> Data:
        def compute() -> Data:
            terms = x if y is None else x * y
            return (UFUNCS[operation].accumulate if scans else UFUNCS[operation].reduce)(
                terms, axis
            )

        small = y is None or np.broadcast(x, y).size <= HELD
        result = self._natively(compute) if small and operation in UFUNCS else None
        return super().fold(operation, x, y, axis, scans) if result is None else result

    def convert(self, data: Data, source: Engine) -> Data:
        return super().store(source.values(data))

    def from_exact(self, value: Exact) -> Decimal:
        if isinstance(value, float):
            return Decimal.from_float(value)
        return self.context.divide(int(value.numerator), int(value.denominator))

    def is_ordinary(self, number: Decimal) -> bool:
        return number.is_finite() and self.format.emin < number.adjusted() < self.format.emax

    def signed(self, ufunc: np.ufunc, *operands: Data) -> Data:
        methods: dict[np.ufunc, Callable[..., Decimal]] = {
            np.negative: Decimal.copy_negate,
            np.absolute: Decimal.copy_abs,
            np.copysign: Decimal.copy_sign,
        }
        return each(methods[ufunc], *operands)


class WideEngine(SoftwareEngine):
    number = gmpy2.mpfr
    MODES = {  # noqa: RUF012
        codes.NEAREST: gmpy2.RoundToNearest,
        codes.UP: gmpy2.RoundUp,
        codes.DOWN: gmpy2.RoundDown,
        codes.TOWARD_ZERO: gmpy2.RoundToZero,
    }

    def __init__(self, arithmetic: Arithmetic, accumulator: SummingEngine | None) -> None:
        super().__init__(arithmetic, accumulator)
        self.context = context = gmpy2.context(precision=self.format.precision)
        self.library = {}
        if self.rounder.mode in self.MODES:
            context.round = self.MODES[self.rounder.mode]
            self.library = {
                CONVERT: lambda x: self.from_exact(x) if type(x) in (float, gmpy2.mpfr) else None,
                ADD: context.add,
                SUBTRACT: context.sub,
                MULTIPLY: context.mul,
                DIVIDE: context.div,
                SQRT: context.sqrt,
                FMA: context.fma,
                SCALE: lambda x, n: (
                    context.mul(x, gmpy2.mpq(2) ** int(n)) if abs(n) < 1e4 else None
                ),
            }

    def from_exact(self, value: Exact) -> Data:
        return gmpy2.mpfr(value, 0, self.context)

    def is_ordinary(self, number: Data) -> bool:
        return bool(
            number.is_finite() and self.format.emin + 1 < gmpy2.get_exp(number) < self.format.emax
        )

    def signed(self, ufunc: np.ufunc, *operands: Data) -> Data:
        # Python's own - and abs would round to gmpy2's global precision.
        minus = self.context.minus
        methods: dict[np.ufunc, Operation] = {
            np.negative: minus,
            np.absolute: self.context.abs,
            np.copysign: lambda x, y: x if x.is_signed() == y.is_signed() else minus(x),
        }
        return each(methods[ufunc], *operands)

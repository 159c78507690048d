"""NumPy's ufuncs on lab arrays."""

import operator
from collections.abc import Iterable
from functools import partial
from typing import cast

import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.arrays import products
from lab.arithmetic.arrays.core import Array, wrap
from lab.arithmetic.arrays.operands import array, data_in, unite
from lab.arithmetic.arrays.reductions import alike
from lab.arithmetic.arrays.signatures import Function
from lab.arithmetic.engines import elementary
from lab.arithmetic.exact import as_numbers
from lab.arithmetic.kinds import Integers, Mask, Numbers
from lab.arithmetic.settings import Arithmetic
from lab.arithmetic.tally import unwatched

BASIC: dict[np.ufunc, int] = {
    np.add: codes.ADD,
    np.subtract: codes.SUBTRACT,
    np.multiply: codes.MULTIPLY,
    np.divide: codes.DIVIDE,
    np.sqrt: codes.SQRT,
}


def _basic(operation: int, *operands: Numbers) -> Array:
    engine, data = unite(*operands)
    return wrap(engine.apply(operation, data[0], data[-1], data[0]), engine)


def basic_into(out: Array, operation: int, *operands: Numbers) -> Array:
    """With no temporary array."""
    engine, data = out._engine, [data_in(out._engine, x) for x in operands]
    engine.apply(operation, data[0], data[-1], data[0], out._data)
    return out


def function(name: str, *operands: Numbers) -> Array:
    """An elementary function by its name in NumPy, or erf, erfc, gamma or lgamma."""
    engine, data = unite(*operands)
    return wrap(engine.function(name, *data), engine)


def _signed(ufunc: np.ufunc, *operands: Numbers) -> Array:
    engine, data = unite(*operands)
    return wrap(engine.signed(ufunc, *data), engine)


def _select(ufunc: np.ufunc, *operands: Numbers) -> Array:
    engine, data = unite(*operands, compared=True)
    chosen = engine.select(ufunc, *data)
    plain = not all(isinstance(operand, Array) for operand in operands)
    return wrap(engine.settle(chosen) if plain else chosen, engine)


def _inspect(ufunc: np.ufunc, *operands: Numbers) -> Mask:
    engine, data = unite(*operands, compared=True)
    answer: Mask = engine.inspect(ufunc, *data)
    return answer


def _power(base: Numbers, exponent: Numbers) -> Array:
    whole_number = hasattr(exponent, "__index__") and not isinstance(exponent, np.ndarray)
    if whole_number and isinstance(base, Array):
        exponent = operator.index(cast(int, exponent))
    elif isinstance(exponent, Array) or np.asarray(exponent).dtype.kind not in "iu":
        return function("power", base, exponent)
    if not getattr(exponent, "ndim", 0) and exponent == 2:
        return _basic(codes.MULTIPLY, base, base)
    engine, (x,) = unite(base)
    return wrap(engine.function("power", x, as_numbers(exponent)), engine)


def _log_of_sum(x: Numbers, y: Numbers) -> Array:
    """NumPy's own formula for log(exp(x) + exp(y))."""
    x, y = alike(x, y)
    differ = x != y  # Equal infinities have no difference.
    gap = abs(np.where(differ, x, 0) - np.where(differ, y, 0))
    return np.maximum(x, y) + np.log1p(np.exp(-gap))


def _modf(x: Array) -> tuple[Array, Array]:
    whole, finite = np.trunc(x), ~np.isinf(x)
    return np.copysign(np.where(finite, x, 0) - np.where(finite, whole, 0), x), whole


def _nextafter(x: Numbers, towards: Numbers) -> Array:
    """x plus the gap to its neighbour. Rounding in the step's direction settles the ends."""
    engine, (start, goal) = unite(x, towards, compared=True)
    x, arithmetic = wrap(engine.settle(start), engine), engine.arithmetic
    up, down, equal = (engine.inspect(f, start, goal) for f in (np.less, np.greater, np.equal))
    format, result = arithmetic.format, np.where(equal, wrap(goal, engine), np.nan)
    with unwatched():
        largest, normal = array(format.largest, arithmetic), format.smallest_normal
        binade = np.where(x == 0, 0, x.logb() - format.emin)
        at_power = abs(x) == array(normal, arithmetic).scaleb(np.maximum(binade, 0))
        for direction, sign, wanted in ("up", 1, up), ("down", -1, down):
            directed, inwards = Arithmetic(format, direction), at_power & ((x < 0) == (sign > 0))
            least = array(sign * format.smallest_subnormal, directed)
            stepped = array(x, directed) + least.scaleb(np.maximum(binade - inwards, 0))
            if not arithmetic.subnormals:
                stepped = array(stepped, Arithmetic(format, direction, subnormals=False))
            stepped = np.where(np.isinf(x), -sign * largest, array(stepped, arithmetic))
            result = np.where(wanted, stepped, result)
    return result[()]


def _spacing(x: Array) -> Array:
    with unwatched():
        size = abs(x)
        gap = np.where(np.isinf(x), np.nan, _nextafter(size, np.inf) - size)
        return np.where(x < 0, -gap, gap)[()]


def _require_binary(x: Numbers, name: str) -> None:
    if not isinstance(x, Array) or x.arithmetic.format.radix != 2:
        raise TypeError(f"np.{name} needs a binary lab array; x.logb() and x.scaleb(n) suit any")


def _ldexp(x: Array, n: Integers) -> Array:
    _require_binary(x, "ldexp")
    if isinstance(n, Array) or np.asarray(n).dtype.kind not in "iu":
        raise TypeError("the exponent of np.ldexp must be a plain integer")
    return x.scaleb(n)


def _frexp(x: Array) -> tuple[Array, Integers]:
    _require_binary(x, "frexp")
    exponent = x.logb() + (np.isfinite(x) & (x != 0))
    fraction = x.scaleb(-exponent)
    if x.arithmetic.format.emin >= 0 and np.any((fraction.scaleb(exponent) != x) & (x == x)):
        raise ValueError(
            f"{x.arithmetic.format} cannot hold the fraction that np.frexp gives; "
            "use x.logb(), or convert to a wider format first"
        )
    return fraction, exponent


def _family(run: Function, names: str) -> dict[np.ufunc, Function]:
    return {getattr(np, name): partial(run, getattr(np, name)) for name in names.split()}


def _functions(names: Iterable[str]) -> dict[np.ufunc, Function]:
    return {getattr(np, name): partial(function, name) for name in names if hasattr(np, name)}


UFUNCS: dict[np.ufunc, Function] = {
    **_functions([*elementary.MPFR_NAMES, *elementary.RATIONAL]),
    **_family(_signed, "negative absolute copysign"),
    **_family(_select, "maximum minimum fmax fmin"),
    **_family(_inspect, "equal not_equal less less_equal greater greater_equal"),
    **_family(_inspect, "isnan isinf isfinite signbit"),
    **_family(_inspect, "logical_and logical_or logical_xor logical_not"),
    **{ufunc: partial(_basic, operation) for ufunc, operation in BASIC.items()},
    np.square: lambda x: x * x,
    np.reciprocal: lambda x: 1 / x,
    np.positive: Array.__pos__,
    np.conjugate: Array.__pos__,
    np.fabs: abs,
    np.rad2deg: partial(function, "degrees"),
    np.deg2rad: partial(function, "radians"),
    np.power: _power,
    np.float_power: _power,
    np.logaddexp: _log_of_sum,
    np.divmod: lambda x, y: Array.__divmod__(*alike(x, y)),
    np.modf: _modf,
    np.nextafter: _nextafter,
    np.spacing: _spacing,
    np.ldexp: _ldexp,
    np.frexp: _frexp,
    np.matmul: products.matmul,
    np.vecdot: products.vecdot,
    np.matvec: products.matvec,
    np.vecmat: products.vecmat,
}

"""NumPy's ufuncs on lab arrays."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from lab.arithmetic import codes
from lab.arithmetic.arrays.core import Array, unite, wrap
from lab.arithmetic.engines import elementary
from lab.arithmetic.exact import as_numbers


def _basic(operation: int, *operands: Any) -> Array:
    engine, data = unite(*operands)
    return wrap(engine.apply(operation, data[0], data[-1], data[0]), engine)


def _by_engine(method: str, ufunc: np.ufunc, *operands: Any) -> Any:
    engine, data = unite(*operands)
    result = getattr(engine, method)(ufunc, *data)
    return result if method == "inspect" else wrap(result, engine)


def _power(base: Any, exponent: Any) -> Array:
    whole = hasattr(exponent, "__index__") and not isinstance(exponent, np.ndarray)
    if whole and isinstance(base, Array):
        exponent = operator.index(exponent)
    elif isinstance(exponent, Array) or np.asarray(exponent).dtype.kind not in "iu":
        return _by_engine("function", np.power, base, exponent)  # type: ignore[no-any-return]
    if np.ndim(exponent) == 0 and exponent == 2:
        return _basic(codes.MULTIPLY, base, base)
    engine, (x,) = unite(base)
    return wrap(engine.function(np.power, x, as_numbers(exponent)), engine)


def _require_binary(x: Any, name: str) -> None:
    if not isinstance(x, Array) or x.arithmetic.format.radix != 2:
        raise TypeError(f"np.{name} needs a binary lab array; x.logb() and x.scaleb(n) suit any")


def _ldexp(x: Array, n: Any) -> Array:
    _require_binary(x, "ldexp")
    if isinstance(n, Array) or np.asarray(n).dtype.kind not in "iu":
        raise TypeError("the exponent of np.ldexp must be a plain integer")
    return x.scaleb(n)


def _frexp(x: Array) -> tuple[Array, Any]:
    _require_binary(x, "frexp")
    exponent = x.logb() + (np.isfinite(x) & (x != 0))
    return x.scaleb(-exponent), exponent


def _contraction(name: str, left: int, right: int) -> Callable[[Any, Any], Array]:
    """Sums of products over the last axis of x and the first core axis of y.

    `left` and `right` are the operands' core ranks: 1 for a vector, 2 for a matrix.
    """

    def contract(first: Any, second: Any) -> Array:
        if type(first) is type(second) is Array and first._engine is second._engine:
            engine, x, y = first._engine, first._data, second._data
        else:
            engine, operands = unite(first, second)
            x, y = map(np.asarray, operands)
        if x.ndim < left or y.ndim < right or x.shape[-1] != y.shape[-right]:
            raise ValueError(f"{name}: shapes {x.shape} and {y.shape} do not match")
        if left == 2:
            y = y[..., None, :] if right == 1 else y[..., None, :, :]
        if right == 2:
            x = x[..., None]
        return wrap(engine.total(x, y, -right), engine)

    return contract


_MATMUL = {(i, j): _contraction("matmul", i, j) for i in (1, 2) for j in (1, 2)}


def _matmul(x: Any, y: Any) -> Array:
    left, right = (a.ndim if isinstance(a, Array) else np.ndim(a) for a in (x, y))
    return _MATMUL[1 if left < 2 else 2, 1 if right < 2 else 2](x, y)


def _vecdot(x: Any, y: Any, axis: int = -1, keepdims: bool = False) -> Array:
    if axis != -1:
        x, y = np.moveaxis(x, axis, -1), np.moveaxis(y, axis, -1)
    result = _MATMUL[1, 1](x, y)
    if keepdims:
        return np.expand_dims(result, normalize_axis_index(axis, result.ndim + 1))  # type: ignore[return-value]
    return result


def _family(method: str, names: Any) -> dict[np.ufunc, Callable[..., Any]]:
    ufuncs = (getattr(np, name) for name in names.split()) if isinstance(names, str) else names
    return {ufunc: partial(_by_engine, method, ufunc) for ufunc in ufuncs}


UFUNCS: dict[np.ufunc, Callable[..., Any]] = {
    **_family("function", [*elementary.MPFR_NAMES, *elementary.RATIONAL]),
    **_family("signed", "negative absolute copysign"),
    **_family("select", "maximum minimum fmax fmin"),
    **_family("inspect", "equal not_equal less less_equal greater greater_equal"),
    **_family("inspect", "isnan isinf isfinite signbit"),
    **_family("inspect", "logical_and logical_or logical_xor logical_not"),
    np.add: partial(_basic, codes.ADD),
    np.subtract: partial(_basic, codes.SUBTRACT),
    np.multiply: partial(_basic, codes.MULTIPLY),
    np.divide: partial(_basic, codes.DIVIDE),
    np.sqrt: partial(_basic, codes.SQRT),
    np.square: lambda x: x * x,
    np.reciprocal: lambda x: 1 / x,
    np.positive: Array.__copy__,
    np.conjugate: Array.__copy__,
    np.fabs: abs,
    np.power: _power,
    np.float_power: _power,
    np.ldexp: _ldexp,
    np.frexp: _frexp,
    np.matmul: _matmul,
    np.vecdot: _vecdot,
    np.matvec: _contraction("matvec", 2, 1),
    np.vecmat: _contraction("vecmat", 1, 2),
}

"""NumPy functions that compute, written out in rounded operations."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from lab.arithmetic.arrays.core import Array, unite, wrap
from lab.arithmetic.engines.interface import Data
from lab.arithmetic.exact import each, exact, stand_in

Axes = int | tuple[int, ...] | None


def _alike(*operands: Any) -> list[Any]:
    """The operands as lab arrays of one arithmetic."""
    engine, data = unite(*operands)
    return [wrap(part, engine) for part in data]


def _reduce(fold: Callable[[Data, int], Data], a: Array, axis: Axes, keepdims: bool) -> Any:
    """Fold along one axis, or along several in row order."""
    x = np.asarray(a._data)
    if isinstance(axis, int) and x.ndim:
        result = fold(x, normalize_axis_index(axis, x.ndim) - x.ndim)
    else:
        axis = tuple(sorted(normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)))
        kept = [i for i in range(x.ndim) if i not in axis]
        shape = *(x.shape[i] for i in kept), math.prod(x.shape[i] for i in axis)
        result = fold(x.transpose(*kept, *axis).reshape(shape), -1)
    return wrap(np.expand_dims(result, axis) if keepdims else result, a._engine)


def _sum(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Any:
    return _reduce(lambda x, axis: a._engine.total(x, None, axis), a, axis, keepdims)


def _prod(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Any:
    return _reduce(a._engine.product, a, axis, keepdims)


def _running(multiply: bool, a: Array, axis: int | None = None) -> Array:
    x, engine = np.ravel(a._data) if axis is None else a._data, a._engine
    axis = normalize_axis_index(axis or 0, x.ndim) - x.ndim
    return wrap(
        engine.product(x, axis, True) if multiply else engine.total(x, None, axis, True), engine
    )


def _share(total: Array, a: Array, axis: Axes, fewer: float = 0) -> Array:
    """Divide a sum over `axis` of `a` by its exact count of terms."""
    return total.over(max(np.size(a._data, axis) - fewer, 0))


def _mean(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Any:
    return _share(_sum(a, axis, keepdims=keepdims), a, axis)


def _average(a: Any, axis: int | None = None, weights: Any = None) -> Any:
    if weights is None:
        return _mean(a, axis)
    a, weights = _alike(a, weights)
    if weights.shape == a.shape:
        return _sum(a * weights, axis) / _sum(weights, axis)
    if axis is None:
        raise TypeError("give an axis, or weights of the same shape as the array")
    return np.moveaxis(a, axis, -1) @ weights / _sum(weights)


def _var(a: Array, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    deviations = a - _mean(a, axis, keepdims=True)
    squares = _reduce(lambda x, axis: a._engine.total(x, x, axis), deviations, axis, keepdims)
    return _share(squares, a, axis, ddof)


def _median(a: Any, axis: int | None = None) -> Any:
    ordered: Any = np.sort(a.ravel() if axis is None else np.moveaxis(a, axis, -1))
    n = ordered.shape[-1]
    middle = _mean(ordered[..., (n - 1) // 2 : n // 2 + 1], -1)
    return np.where(np.isnan(ordered[..., -1]), ordered[..., -1], middle)[()]


def _norm(x: Any, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Any:
    if ord is None:
        if axis == -1 and not keepdims and x._data.ndim:
            return wrap(x._engine.norm(x._data, -1), x._engine)
        return _reduce(x._engine.norm, x, axis, keepdims)
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    if len(axes) == 1 and ord != "fro":
        return _vector_norm(x, axis=axes, keepdims=keepdims, ord=ord)
    if len(axes) == 2 and ord == "fro":
        return _norm(x, None, axes, keepdims)
    if len(axes) == 2 and ord in (1, np.inf):
        sums = _sum(abs(x), axes[0 if ord == 1 else 1], keepdims=True)
        return np.max(sums, axes, keepdims=keepdims)
    raise TypeError(
        f"no norm of order {ord!r} over {len(axes)} axes on lab arrays; "
        "lab.solvers.jacobi_svd gives a matrix's singular values"
    )


def _vector_norm(x: Any, *, axis: Axes = None, keepdims: bool = False, ord: Any = 2) -> Any:
    if ord == 2:
        return _norm(x, None, axis, keepdims)
    if ord == 1:
        return _sum(abs(x), axis, keepdims=keepdims)
    if ord in (np.inf, -np.inf):
        return (np.max if ord > 0 else np.min)(abs(x), axis, keepdims=keepdims)
    raise TypeError(f"no vector norm of order {ord!r} on lab arrays; write it with abs, ** and sum")


def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    a, b = _alike(a, b)
    left, right = (range(-int(axes), 0), range(int(axes))) if isinstance(axes, Integral) else axes
    left, right = normalize_axis_tuple(left, a.ndim), normalize_axis_tuple(right, b.ndim)
    a = np.moveaxis(a, left, range(-len(left), 0))
    b = np.moveaxis(b, right, range(len(right)))
    rows, inner, columns = (
        a.shape[: a.ndim - len(left)],
        b.shape[: len(right)],
        b.shape[len(right) :],
    )
    if a.shape[len(rows) :] != inner:
        raise ValueError(f"the summed axes have different lengths: {a.shape[len(rows) :]}, {inner}")
    m, k, n = map(math.prod, (rows, inner, columns))
    return (a.reshape(m, k) @ b.reshape(k, n)).reshape(rows + columns)[()]


def _dot(a: Any, b: Any) -> Any:
    a, b = _alike(a, b)
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    return a @ b if b.ndim <= 2 else _tensordot(a, b, (-1, -2))


def _inner(a: Any, b: Any) -> Any:
    a, b = _alike(a, b)
    return _tensordot(a, b, (-1, -1)) if a.ndim and b.ndim else a * b


def _cross(a: Any, b: Any) -> Any:
    a, b = _alike(a, b)
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError("np.cross needs vectors of length 3")
    after, before = [1, 2, 0], [2, 0, 1]
    return a[..., after] * b[..., before] - a[..., before] * b[..., after]


def _diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    a = np.moveaxis(a, axis, -1)
    for _ in range(n):
        a = a[..., 1:] - a[..., :-1]
    return np.moveaxis(a, -1, axis)


def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    start, stop = _alike(start, stop)
    step = (stop - start).over(max(int(num) - endpoint, 1))
    points = start + np.multiply.outer(np.arange(int(num)), step)
    if endpoint and num > 1:
        points[-1] = stop
    return points


def _polyval(p: Any, x: Any) -> Any:
    p, x = _alike(p, x)
    value = np.full_like(x, p[0] if len(p) else 0)[()]
    for coefficient in p[1:]:
        value = value * x + coefficient
    return value


def _vander(x: Any, N: int | None = None, increasing: bool = False) -> Any:
    """Each power is the one before times x, as in NumPy."""
    if x.ndim != 1:
        raise ValueError("np.vander needs a vector")
    powers = np.ones_like(x, shape=(len(x), len(x) if N is None else N))
    powers[:, 1:] = np.cumprod(np.broadcast_to(x[:, None], powers[:, 1:].shape), axis=1)
    return powers if increasing else powers[:, ::-1]


def _round(a: Any, decimals: int = 0) -> Any:
    if not decimals:
        return np.rint(a)
    scale = Fraction(10) ** int(decimals)

    def rounded(number: Any) -> Any:
        value = exact(number)
        return value if isinstance(value, float) else round(value * scale) / scale

    return np.copysign(wrap(a._engine.store(each(rounded, a.exact())), a._engine), a)


def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    """A question about the stored numbers, so its own arithmetic is not rounded to the format."""
    x, y = (part.exact() for part in _alike(a, b))
    rtol, atol = np.asarray(rtol), np.asarray(atol)
    if x.dtype == float:
        return np.isclose(x, y, rtol, atol, equal_nan)

    def close(*numbers: Any) -> Any:
        values = list(map(exact, numbers))
        if any(isinstance(value, float) and value != 0 for value in values[:2]):
            return np.isclose(stand_in(values[0]), stand_in(values[1]), equal_nan=equal_nan)
        p, q, relative, absolute = (value or 0 for value in values)
        return abs(p - q) <= absolute + relative * abs(q)

    return np.asarray(each(close, x, y, rtol, atol), bool)[()]


def _trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    return np.diagonal(a, offset, axis1, axis2).sum(-1)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.sum: _sum,
    np.prod: _prod,
    np.cumsum: partial(_running, False),
    np.cumprod: partial(_running, True),
    np.mean: _mean,
    np.average: _average,
    np.median: _median,
    np.var: _var,
    np.std: lambda *args, **kwargs: np.sqrt(_var(*args, **kwargs)),
    np.ptp: lambda *args, **kwargs: np.max(*args, **kwargs) - np.min(*args, **kwargs),
    np.linalg.norm: _norm,
    np.linalg.vector_norm: _vector_norm,
    np.linalg.matrix_norm: lambda x, keepdims=False, ord="fro": _norm(x, ord, (-2, -1), keepdims),
    np.dot: _dot,
    np.inner: _inner,
    np.tensordot: _tensordot,
    np.vdot: lambda a, b: np.ravel(a) @ np.ravel(b),
    np.outer: lambda a, b: np.multiply.outer(*(part.ravel() for part in _alike(a, b))),
    np.cross: _cross,
    np.linalg.matmul: np.matmul,
    np.linalg.vecdot: np.vecdot,
    np.linalg.outer: np.outer,
    np.trace: _trace,
    np.linalg.trace: lambda x, offset=0: _trace(x, offset, -2, -1),
    np.diff: _diff,
    np.linspace: _linspace,
    np.polyval: _polyval,
    np.vander: _vander,
    np.round: _round,
    np.around: _round,
    np.imag: np.zeros_like,
    np.isclose: _isclose,
    np.allclose: lambda *args, **kwargs: bool(np.all(_isclose(*args, **kwargs))),
}

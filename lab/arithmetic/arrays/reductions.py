"""Sums, means and norms along axes, written out in rounded operations."""

import math
from collections.abc import Callable
from functools import partial, wraps
from typing import Concatenate, ParamSpec

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from lab.arithmetic import codes
from lab.arithmetic.arrays.core import Array, wrap
from lab.arithmetic.arrays.operands import array, unite
from lab.arithmetic.arrays.signatures import Function
from lab.arithmetic.conversions import to_fraction
from lab.arithmetic.engines.interface import Data
from lab.arithmetic.kinds import Axes, Numbers, Shape

Options = ParamSpec("Options")


def alike(*operands: Numbers) -> list[Array]:
    """The operands as lab arrays of one arithmetic."""
    engine, data = unite(*operands)
    return [wrap(part, engine) for part in data]


def _axes(a: Array, axis: Axes) -> Shape:
    return tuple(sorted(normalize_axis_tuple(range(a.ndim) if axis is None else axis, a.ndim)))


def _count(a: Array, axis: Axes) -> int:
    return math.prod(a.shape[i] for i in _axes(a, axis))


def _gathered(a: Array, axes: Shape) -> Array:
    """`a` with the given axes joined, in row order, into a last one."""
    kept = [i for i in range(a.ndim) if i not in axes]
    return a.transpose((*kept, *axes)).reshape(*(a.shape[i] for i in kept), _count(a, axes))


def _reduce(fold: Callable[[Data, int], Data], a: Array, axis: Axes, keepdims: bool) -> Array:
    """Fold along one axis, or along several in row order."""
    if axis is None and not keepdims:
        return wrap(fold(np.asarray(a._data).ravel(), -1), a._engine)
    if isinstance(axis, int) and a.ndim:
        result = fold(a._data, normalize_axis_index(axis, a.ndim) - a.ndim)
    else:
        axis = _axes(a, axis if a.ndim or axis not in (0, -1) else None)
        result = fold(_gathered(a, axis)._data, -1)
    return wrap(np.expand_dims(result, axis)[()] if keepdims else result, a._engine)


def _sum(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _reduce(lambda x, axis: a._engine.total(x, None, axis), a, axis, keepdims)


def _prod(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _reduce(a._engine.product, a, axis, keepdims)


def _running(multiply: bool, a: Array, axis: int | None = None) -> Array:
    x, engine = np.ravel(a._data) if axis is None or not a.ndim else a._data, a._engine
    axis = normalize_axis_index(axis or 0, x.ndim) - x.ndim
    return wrap(
        engine.product(x, axis, True) if multiply else engine.total(x, None, axis, True), engine
    )


def in_accumulator(
    formula: Callable[Concatenate[Array, Options], Array],
) -> Callable[Concatenate[Array, Options], Array]:
    """Run a formula in the arithmetic of sums, and round back once, at the end."""

    @wraps(formula)
    def run(a: Array, *args: Options.args, **kwargs: Options.kwargs) -> Array:
        own = a.arithmetic
        if own.accumulate is None:
            return formula(a, *args, **kwargs)
        wider: Function = formula
        operands = (array(x, own.accumulator()) if isinstance(x, Array) else x for x in (a, *args))
        return array(wider(*operands, **kwargs), own)

    return run  # type: ignore[return-value]


@in_accumulator
def _mean(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _sum(a, axis, keepdims=keepdims).over(_count(a, axis))


@in_accumulator
def _nanmean(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    known, engine = ~np.isnan(a), a._engine
    total = _sum(np.where(known, a, 0), axis, keepdims=keepdims)._data
    counts = np.asarray(known.sum(axis, keepdims=keepdims), float)
    return wrap(engine.apply(codes.SHARE, total, counts, total), engine)


@in_accumulator
def _var(a: Array, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False) -> Array:
    deviations = a - _mean(a, axis, keepdims=True)
    squares = _reduce(lambda x, axis: a._engine.total(x, x, axis), deviations, axis, keepdims)
    return squares.over(max(_count(a, axis) - ddof, 0))


@in_accumulator
def _std(a: Array, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False) -> Array:
    return np.sqrt(_var(a, axis, ddof=ddof, keepdims=keepdims))


def _average(
    a: Array,
    axis: Axes = None,
    weights: Numbers | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Array | tuple[Array, Array]:
    _axes(a, axis)  # Unlike a sum, an average refuses axis 0 of a single number.
    if weights is None:
        mean = _mean(a, axis, keepdims=keepdims)
        return (mean, np.full_like(mean, _count(a, axis), order="C")[()]) if returned else mean
    (a, w), axes = alike(a, weights), _axes(a, axis)
    if w.shape != a.shape:
        if axis is None:
            raise TypeError("give an axis, or weights of the same shape as the array")
        if w.shape != tuple(a.shape[i] for i in axes):
            raise ValueError(f"weights of shape {w.shape} do not suit axis {axis} of {a.shape}")
        shape = [length if i in axes else 1 for i, length in enumerate(a.shape)]
        w = w.transpose(np.argsort(axes)).reshape(shape)
    mean = _weighted_mean(a, w, axis, keepdims)
    return (mean, _sum(np.broadcast_to(w, a.shape), axis, keepdims=keepdims)) if returned else mean


@in_accumulator
def _weighted_mean(a: Array, weights: Array, axis: Axes, keepdims: bool) -> Array:
    total = _sum(weights, axis, keepdims=keepdims)
    if np.any(total == 0):
        raise ZeroDivisionError("the weights sum to zero")
    return _sum(a * weights, axis, keepdims=keepdims) / total


def _midpoint(low: Array, high: Array) -> Array:
    """(low + high) / 2, rounded once, so that it lies between them."""
    own = low.arithmetic
    if own.format.radix == 10:  # Halving is exact only in binary: 6.01 + 6.01 is 12.0 in dec3.
        exact = own.replace(accumulate="exact").accumulator()
        return array((array(low, exact) + array(high, exact)) / 2, own)
    # Halve first where the sum could overflow, and last where a half could underflow.
    before = np.where(np.maximum(abs(low), abs(high)) > own.format.largest / 2, 2, 1)
    return (low / before + high / before) / (2 // before)


def in_order(a: Array, axis: Axes) -> tuple[Array, Shape]:
    """`a` with some axes joined into a last, sorted one; and which those were."""
    axes = _axes(a, axis)
    return np.sort(_gathered(a, axes)), axes


def _median(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    ordered, axes = in_order(a, axis)
    if not (n := ordered.shape[-1]):
        return _mean(a, axis, keepdims=keepdims)
    low, high, last = (ordered[..., k] for k in ((n - 1) // 2, n // 2, -1))
    middle = np.where(np.isnan(last), last, low if n % 2 else _midpoint(low, high))
    return (np.expand_dims(middle, axes) if keepdims else middle)[()]


def _ptp(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims)


def _norm(
    x: Array, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False
) -> Array:
    if ord is None and axis == -1 and not keepdims and type(x) is Array and x._data.ndim:
        return wrap(x._engine.norm(x._data, -1), x._engine)
    if ord is None and (axis is None or (type(axis) is int and x.ndim)):
        return _reduce(x._engine.norm, x, axis, keepdims)
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    if len(axes) == 1 and not isinstance(ord, str):
        return _vector_norm(x, axis=axes[0], keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) == 2 and ord in (None, "fro", "f"):
        return _reduce(x._engine.norm, x, axes, keepdims)
    if len(axes) == 2 and ord in (1, -1, np.inf, -np.inf):
        sums = _sum(abs(x), axes[0 if ord in (1, -1) else 1], keepdims=True)
        largest = ord in (1, np.inf)
        return (
            sums.max(axes, keepdims=keepdims, initial=0)
            if largest
            else sums.min(axes, keepdims=keepdims)
        )
    if len(axes) == 2 and ord in (2, -2, "nuc"):
        s = np.linalg.svdvals(np.moveaxis(x, axes, (-2, -1)))
        size = s.sum(-1) if ord == "nuc" else s.max(-1, initial=0) if ord == 2 else s.min(-1)
        return np.expand_dims(size, axes) if keepdims else size
    raise ValueError(f"there is no norm of order {ord!r} over {len(axes)} axes")


def _vector_norm(x: Array, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    axis = axis if isinstance(axis, int) and x.ndim else _axes(x, axis)
    if ord == 2:
        return _reduce(x._engine.norm, x, axis, keepdims)
    if ord == np.inf:
        return abs(x).max(axis, keepdims=keepdims, initial=0)
    if ord == -np.inf:
        return abs(x).min(axis, keepdims=keepdims)
    if ord in (0, 1):
        return _sum(abs(x) if ord else np.where(x, 1.0, 0.0), axis, keepdims=keepdims)
    return _p_norm(x, ord, axis, keepdims)


@in_accumulator
def _p_norm(x: Array, p: float, axis: Axes, keepdims: bool) -> Array:
    return _sum(abs(x) ** p, axis, keepdims=keepdims) ** (1 / to_fraction(p))


def _matrix_norm(x: Array, *, keepdims: bool = False, ord: float | str = "fro") -> Array:
    return _norm(x, ord, (-2, -1), keepdims)


def _trace(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    return a.diagonal(offset, axis1, axis2).sum(-1)


FUNCTIONS: dict[Function, Function] = {
    np.sum: _sum,
    np.prod: _prod,
    np.cumsum: partial(_running, False),
    np.cumprod: partial(_running, True),
    np.mean: _mean,
    np.nanmean: _nanmean,
    np.average: _average,
    np.median: _median,
    np.var: _var,
    np.std: _std,
    np.ptp: _ptp,
    np.linalg.norm: _norm,
    np.linalg.vector_norm: _vector_norm,
    np.linalg.matrix_norm: _matrix_norm,
    np.trace: _trace,
    np.linalg.trace: lambda x, offset=0: _trace(x, offset, -2, -1),
}

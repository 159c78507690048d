"""Other NumPy functions that compute, written out in rounded operations."""

import operator
from fractions import Fraction

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from lab.arithmetic.arrays.core import Array, unite, wrap
from lab.arithmetic.arrays.reductions import alike
from lab.arithmetic.arrays.signatures import Function
from lab.arithmetic.conversions import Exact, exact, to_fraction
from lab.arithmetic.exact import each, stand_in
from lab.arithmetic.kinds import Mask, Numbers

PI = "3.14159265358979323846264338327950288419716939937510"


def _diff(a: Array, n: int = 1, axis: int = -1) -> Array:
    if n < 0 or (n and not a.ndim):
        raise ValueError("np.diff needs an array with an axis, and an order that is not negative")
    for _ in range(n):
        before = [slice(None)] * normalize_axis_index(axis, a.ndim)
        a = a[(*before, slice(1, None))] - a[(*before, slice(-1))]
    return a


def _linspace(
    start: Array, stop: Array, num: int = 50, endpoint: bool = True, retstep: bool = False
) -> Array | tuple[Array, Array]:
    if (num := operator.index(num)) < 0:
        raise ValueError(f"the number of points must not be negative, but it is {num}")
    start, stop = alike(start, stop)
    step = (stop - start).over(max(num - endpoint, 1))
    points = start + np.multiply.outer(np.arange(num), step)
    if endpoint and num > 1:
        points[-1] = stop
    return (points, step) if retstep else points


def _interp(
    x: Array, xp: Array, fp: Array, left: Numbers | None = None, right: Numbers | None = None
) -> Array:
    x, xp, fp = alike(x, xp, fp)
    if xp.ndim != 1 or xp.shape != fp.shape or not len(xp):
        raise ValueError("np.interp needs xp and fp to be vectors of one length, and not empty")
    i = np.maximum(xp.searchsorted(x, "right") - 1, 0)
    y = np.where(np.isnan(x), x, fp[i])
    inside = np.asarray((xp[i] < x) & (x < xp[-1]))
    i, t = np.asarray(i)[inside], x[...][inside]
    y[inside] = (fp[i + 1] - fp[i]) / (xp[i + 1] - xp[i]) * (t - xp[i]) + fp[i]
    for value, outside in (left, x < xp[0]), (right, x > xp[-1]):
        if value is not None:
            y[outside] = value
    return y[()]


def _polyval(p: Array, x: Array) -> Array:
    p, x = alike(p, x)
    value = np.zeros_like(x, shape=np.broadcast_shapes(x.shape, p.shape[1:]) if len(p) else None)
    for k, coefficient in enumerate(p):
        value[...] = value * x + coefficient if k else coefficient
    return value[()]


def _vander(x: Array, N: int | None = None, increasing: bool = False) -> Array:
    """Each power is the one before times x, as in NumPy."""
    if x.ndim != 1:
        raise ValueError("np.vander needs a vector")
    V = np.ones_like(x, shape=(len(x), len(x) if N is None else N))
    powers = V if increasing else V[:, ::-1]
    powers[:, 1:] = np.cumprod(np.broadcast_to(x[:, None], powers[:, 1:].shape), axis=1)
    return V


def _round(a: Array, decimals: int = 0) -> Array:
    if not (decimals := operator.index(decimals)):
        return np.rint(a)
    scale = Fraction(10) ** decimals

    def rounded(number: object) -> Fraction | float:
        value = exact(number)
        return value if isinstance(value, float) else round(to_fraction(value) * scale) / scale

    return np.copysign(wrap(a._engine.store(each(rounded, a.exact())), a._engine), a)


def _sinc(x: Array) -> Array:
    y = np.where(x == 0, 1, x * PI)
    return np.where(x == 0, 1, np.sin(y) / y)[()]


def _isclose(
    a: Array, b: Array, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Mask:
    """A question about the stored numbers, so its own arithmetic is not rounded to the format."""
    engine, data = unite(a, b, compared=True)
    x, y = (np.asarray(engine.values(part)) for part in data)
    tolerances = np.asarray(rtol), np.asarray(atol)
    if x.dtype == float:
        return np.asarray(np.isclose(x, y, *tolerances, equal_nan))[()]

    def close(*numbers: object) -> bool:
        values: list[Exact] = list(map(exact, numbers))
        if any(isinstance(value, float) and value != 0 for value in values[:2]):
            return bool(np.isclose(stand_in(values[0]), stand_in(values[1]), equal_nan=equal_nan))
        p, q, relative, absolute = (value or 0 for value in values)
        return bool(abs(p - q) <= absolute + relative * abs(q))

    return np.asarray(each(close, x, y, *tolerances), bool)[()]


FUNCTIONS: dict[Function, Function] = {
    np.diff: _diff,
    np.linspace: _linspace,
    np.interp: _interp,
    np.polyval: _polyval,
    np.vander: _vander,
    np.round: _round,
    np.around: _round,
    np.sinc: _sinc,
    np.imag: lambda val: np.zeros_like(val),
    np.isclose: _isclose,
    np.allclose: lambda *args, **kwargs: bool(np.all(_isclose(*args, **kwargs))),
}

"""Other NumPy functions that compute, written out in rounded operations."""

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import partial

import gmpy2
import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from lab.arithmetic.arrays.core import Array, wrap
from lab.arithmetic.arrays.operands import arithmetic_of, array, unite
from lab.arithmetic.arrays.reductions import alike, in_order
from lab.arithmetic.arrays.signatures import Function
from lab.arithmetic.conversions import STORED_RANGE, Exact, exact, to_fraction
from lab.arithmetic.exact import as_written, each, stand_in
from lab.arithmetic.formats import FORMATS, MOST_BITS, Format
from lab.arithmetic.kinds import Axes, Integers, Mask, Numbers
from lab.arithmetic.settings import Arithmetic


def widened(x: Array) -> Array:
    """x in a format with room for the steps of a formula that its own cannot hold."""
    format = x.arithmetic.format
    if format.radix == 10:
        return array(x, "dec34")
    if FORMATS["float128"].holds(format):
        return array(x, "float64" if FORMATS["float32"].holds(format) else "float128")
    reach = min(2 * format.reach, MOST_BITS)
    return array(x, Format(min(2 * format.precision, MOST_BITS), -reach, reach))


def can_count(arithmetic: Arithmetic, n: int) -> bool:
    """Whether n evenly spaced points can be made in the arithmetic itself."""
    return n <= arithmetic.format.largest and 2 * n * arithmetic.u <= 1


def _in_range(x: Array) -> Mask:
    """Where x cannot have underflowed, overflowed or saturated."""
    format, exponent = x.arithmetic.format, x.logb()
    return np.isfinite(x) & (x != 0) & (format.emin <= exponent) & (exponent < format.emax)


def _settled(x: Array) -> Array:
    return wrap(x._engine.settle(x._data), x._engine)


def _with_room(formula: Callable[..., tuple[Array, Mask]], *vectors: Array) -> Array:
    """An elementwise formula, run again in a wider format where it says that it left the range.

    The operands themselves may be beyond the range, as they are when united for a comparison.
    """
    held = list(map(_settled, vectors))
    result, sound = formula(*held)
    again = ~sound | np.any([x != y for x, y in zip(held, vectors, strict=True)], axis=0)
    if again.any():
        result[again] = array(formula(*(widened(x[again]) for x in vectors))[0], result.arithmetic)
    return result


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
    own, intervals, span = start.arithmetic, max(num - endpoint, 1), stop - start
    step = span.over(intervals)
    if can_count(own, num) and np.all((_in_range(span) & _in_range(step)) | (start == stop)):
        points = start + np.multiply.outer(np.arange(num), step)
    else:  # Rounded indices, or many times the step's error, would carry points past the end.
        first = widened(start)
        step = (widened(stop) - first).over(intervals)
        points, step = array(first + np.multiply.outer(np.arange(num), step), own), array(step, own)
    if endpoint and num > 1:
        points[-1] = stop
    return (points, step) if retstep else points


def _on_chord(x: Array, x0: Array, x1: Array, y0: Array, y1: Array) -> tuple[Array, Mask]:
    rise, run = y1 - y0, x1 - x0
    slope = rise / run
    sound = _in_range(run) & ((_in_range(rise) & _in_range(slope)) | (y0 == y1))
    return slope * (x - x0) + y0, sound


def _interp(
    x: Array, xp: Array, fp: Array, left: Numbers | None = None, right: Numbers | None = None
) -> Array:
    engine, data = unite(x, xp, fp, compared=True)
    x, xp, fp = (wrap(part, engine) for part in data)
    if xp.ndim != 1 or xp.shape != fp.shape or not len(xp):
        raise ValueError("np.interp needs xp and fp to be vectors of one length, and not empty")
    i = np.maximum(xp.searchsorted(x, "right") - 1, 0)
    y = np.where(np.isnan(x), np.nan, _settled(fp[i]))
    inside = np.asarray((xp[i] < x) & (x < xp[-1]))
    i, t = np.asarray(i)[inside], x[...][inside]
    y[inside] = _with_room(_on_chord, t, xp[i], xp[i + 1], fp[i], fp[i + 1])
    for value, outside in (left, x < xp[0]), (right, x > xp[-1]):
        if value is not None:
            y[outside] = value
    return y[()]


def _towards(near: Array, far: Array, share: Array) -> tuple[Array, Mask]:
    gap = far - near
    return near + gap * share, _in_range(gap) | (near == far)


def _quantile(
    whole: int, a: Array, q: Numbers, axis: Axes = None, *, keepdims: bool = False
) -> Array:
    """NumPy's default, linear rule, for q out of `whole`. Places in the order are exact."""
    a = array(a, arithmetic_of(a, q))
    ordered, axes = in_order(a, axis)
    levels = array(q).exact() if arithmetic_of(q) else as_written(q)
    n, shares = ordered.shape[-1], [to_fraction(level) / whole for level in levels.flat]
    if not n or not all(0 <= share <= 1 for share in shares):
        raise ValueError(f"quantiles need at least one number, and levels from 0 to {whole}")
    results = np.zeros_like(a, shape=(len(shares), *ordered.shape[:-1]), order="C")
    for k, share in enumerate(shares):
        i = round(place := share * (n - 1))
        near, far = (ordered[..., j].ravel() for j in (i, i + (place > i) - (place < i)))
        between = _with_room(_towards, near, far, np.full_like(near, abs(place - i)))
        results[k] = between.reshape(results.shape[1:])
    results = np.where(np.isnan(ordered[..., -1]), np.nan, results)
    results = np.expand_dims(results, tuple(i + 1 for i in axes)) if keepdims else results
    return results.reshape(levels.shape + results.shape[1:])[()]


def _histogram(
    a: Array, bins: Numbers = 10, range: tuple[Numbers, Numbers] | None = None
) -> tuple[Integers, Array]:
    if isinstance(bins, str):
        raise TypeError("np.histogram of a lab array needs a number of bins, or their edges")
    if isinstance(bins, int | np.integer):
        ends = range if range is not None else (a.min(), a.max()) if a.size else (0, 1)
        a, low, high = alike(a, *ends)
        low, high = (low - 0.5, high + 0.5) if low == high else (low, high)
        edges = np.linspace(low, high, int(bins) + 1)
        if bins < 1 or not np.all(np.isfinite(edges)) or not np.all(edges[:-1] < edges[1:]):
            raise ValueError(f"{a.arithmetic} cannot part {low} to {high} into {bins} bins")
    else:
        a, edges = alike(a, bins)
        if edges.ndim != 1 or np.any(edges[:-1] > edges[1:]):
            raise ValueError("the edges of the bins must be a vector that increases")
    ordered = np.sort(a, None)  # Only the last bin includes its right edge.
    below = ordered.searchsorted(edges)
    below[-1:] = ordered.searchsorted(edges[-1:], "right")
    return below[1:] - below[:-1], edges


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
        value = exact(number, STORED_RANGE)
        return value if isinstance(value, float) else round(to_fraction(value) * scale) / scale

    return np.copysign(wrap(a._engine.store_for(each(rounded, a.exact()), a._data), a._engine), a)


def _sine_over_angle(x: Array) -> tuple[Array, Mask]:
    pi: Numbers = gmpy2.context(precision=4 * x.arithmetic.format.precision + 64).const_pi()
    angle = np.where(x == 0, 1, x * pi)
    return np.where(x == 0, 1, np.sin(angle) / angle), _in_range(angle)


def _sinc(x: Array) -> Array:
    return _with_room(_sine_over_angle, x.ravel()).reshape(x.shape)[()]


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
        values: list[Exact] = [exact(number, STORED_RANGE) for number in numbers]
        if any(isinstance(value, float) and value != 0 for value in values[:2]):
            return bool(np.isclose(stand_in(values[0]), stand_in(values[1]), equal_nan=equal_nan))
        p, q, relative, absolute = (value or 0 for value in values)
        return bool(abs(p - q) <= absolute + relative * abs(q))

    return np.asarray(each(close, x, y, *tolerances), bool)[()]


FUNCTIONS: dict[Function, Function] = {
    np.diff: _diff,
    np.linspace: _linspace,
    np.interp: _interp,
    np.quantile: partial(_quantile, 1),
    np.percentile: partial(_quantile, 100),
    np.histogram: _histogram,
    np.polyval: _polyval,
    np.vander: _vander,
    np.round: _round,
    np.around: _round,
    np.sinc: _sinc,
    np.imag: lambda val: np.zeros_like(val),
    np.isclose: _isclose,
    np.allclose: lambda *args, **kwargs: bool(np.all(_isclose(*args, **kwargs))),
}

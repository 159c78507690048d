"""Products of vectors and matrices, as rounded sums of rounded products."""

import math
import operator
from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from lab.arithmetic.arrays.core import Array, wrap
from lab.arithmetic.arrays.operands import unite
from lab.arithmetic.arrays.reductions import alike, in_accumulator
from lab.arithmetic.arrays.signatures import Function
from lab.arithmetic.kinds import Numbers


def _contraction(name: str, left: int, right: int) -> Callable[[Numbers, Numbers], Array]:
    """Sums of products over the last axis of x and the first core axis of y.

    `left` and `right` are the operands' core ranks: 1 for a vector, 2 for a matrix.
    """

    def contract(first: Numbers, second: Numbers) -> Array:
        if type(first) is Array and type(second) is Array and first._engine is second._engine:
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
        sums = engine.total(x, y, -right)
        # As in NumPy, each vector or matrix of a batch of results is one run of memory.
        return wrap(
            np.asarray(sums, order="C") if x.ndim + y.ndim > 4 and left + right > 2 else sums,
            engine,
        )

    return contract


_MATMUL = {(i, j): _contraction("matmul", i, j) for i in (1, 2) for j in (1, 2)}
matvec: Function = _contraction("matvec", 2, 1)
vecmat: Function = _contraction("vecmat", 1, 2)


def matmul(x: Numbers, y: Numbers) -> Array:
    left = x._data.ndim if type(x) is Array else np.ndim(x)  # type: ignore[arg-type]
    right = y._data.ndim if type(y) is Array else np.ndim(y)  # type: ignore[arg-type]
    return _MATMUL[1 if left < 2 else 2, 1 if right < 2 else 2](x, y)


def vecdot(x: Numbers, y: Numbers, axis: int = -1, keepdims: bool = False) -> Array:
    if axis != -1:
        x, y = (np.moveaxis(part, axis, -1) for part in alike(x, y))
    result = _MATMUL[1, 1](x, y)
    return (
        np.expand_dims(result, normalize_axis_index(axis, result.ndim + 1)) if keepdims else result
    )


def _tensordot(a: Array, b: Array, axes: int | Sequence[int | Sequence[int]] = 2) -> Array:
    a, b = alike(a, b)
    if not isinstance(axes, Sequence):
        axes = range(-operator.index(axes), 0), range(axes)
    left, right = normalize_axis_tuple(axes[0], a.ndim), normalize_axis_tuple(axes[1], b.ndim)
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


def _dot(a: Array, b: Array) -> Array:
    a, b = alike(a, b)
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    return a @ b if b.ndim <= 2 and a.ndim <= 2 else _tensordot(a, b, (-1, -min(b.ndim, 2)))


def _inner(a: Array, b: Array) -> Array:
    a, b = alike(a, b)
    return _tensordot(a, b, (-1, -1)) if a.ndim and b.ndim else a * b


def _vdot(a: Array, b: Array) -> Array:
    a, b = alike(a, b)
    return a.ravel() @ b.ravel()


def _outer(a: Array, b: Array) -> Array:
    a, b = alike(a, b)
    return a.ravel()[:, None] * b.ravel()


def _outer_of_vectors(a: Array, b: Array) -> Array:
    if np.ndim(a) != 1 or np.ndim(b) != 1:
        raise ValueError("np.linalg.outer needs two vectors")
    return _outer(a, b)


def _cross(a: Array, b: Array) -> Array:
    a, b = alike(a, b)
    if a.shape[-1:] != (3,) or b.shape[-1:] != (3,):
        raise ValueError("np.cross needs vectors of length 3")
    after, before = [1, 2, 0], [2, 0, 1]
    return (a[..., after] * b[..., before] - a[..., before] * b[..., after]).copy()


def _convolve(a: Array, v: Array, mode: str = "full") -> Array:
    a, v = sorted((np.atleast_1d(part) for part in alike(a, v)), key=len, reverse=True)
    if a.ndim > 1 or v.ndim > 1 or not len(v) or mode not in ("full", "same", "valid"):
        raise ValueError("np.convolve needs two vectors, and a mode of full, same or valid")
    n = len(v)
    before, after = {"full": (n - 1, n - 1), "same": (n // 2, (n - 1) // 2), "valid": (0, 0)}[mode]
    return _sliding_dots(a, v, before, after)


@in_accumulator
def _sliding_dots(a: Array, v: Array, before: int, after: int) -> Array:
    """Dots of v with a reversed: where they overlap fully, and so many `before` and `after`."""
    n = len(v)
    head = [v[:k] @ a[:k][::-1] for k in range(n - before, n)]
    middle = np.lib.stride_tricks.sliding_window_view(a, n)[:, ::-1] @ v
    tail = [v[k:] @ a[k - n :][::-1] for k in range(1, after + 1)]
    return np.hstack([*head, middle, *tail])


FUNCTIONS: dict[Function, Function] = {
    np.dot: _dot,
    np.inner: _inner,
    np.tensordot: _tensordot,
    np.vdot: _vdot,
    np.outer: _outer,
    np.cross: _cross,
    np.convolve: _convolve,
    np.linalg.matmul: matmul,
    np.linalg.vecdot: vecdot,
    np.linalg.outer: _outer_of_vectors,
    np.linalg.cross: _cross,
}

"""NumPy's ranges and grids: `arange`, `linspace`, `meshgrid`, `r_`, `c_`, `mgrid` and `ogrid`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from lab.arithmetic import Array, arithmetic_of
from lab.arithmetic.arrays.formulas import can_count, widened
from lab.arithmetic.arrays.signatures import Function
from lab.arithmetic.tally import unwatched
from lab.emulation.libraries.computing import compute
from lab.emulation.libraries.creation import as_array
from lab.emulation.places import refusal
from lab.emulation.values import Value, converted

if TYPE_CHECKING:
    from lab.emulation.machine import Machine


def _arange(
    machine: Machine,
    start: Value = 0,
    stop: Value = None,
    step: Value = 1,
    dtype: DTypeLike | None = None,
) -> Value:
    start, stop, step = machine.deeply((0, start, step) if stop is None else (start, stop, step))
    if not arithmetic_of(start, stop, step):
        return as_array(machine, np.arange(start, stop, step), dtype)
    start, stop, step = map(machine.number, (start, stop, step))
    with unwatched():
        length = (stop - start) / step
    if not (np.isfinite(length) and can_count(machine.arithmetic, math.ceil(length))):
        start, stop, step = map(widened, (start, stop, step))
        length = (stop - start) / step
    points = start + np.arange(max(math.ceil(length), 0)) * ((start + step) - start)  # as NumPy
    return as_array(machine, converted(points, machine.arithmetic), dtype)


def _linspace(
    machine: Machine, start: Value, stop: Value, num: int = 50, endpoint: bool = True,
    retstep: bool = False, dtype: DTypeLike | None = None, axis: int = 0,
) -> Value:  # fmt: skip
    ends = [as_array(machine, end, float) for end in (start, stop)]
    points, step = np.linspace(ends[0], ends[1], num, endpoint, retstep=True)
    points = np.moveaxis(points, 0, axis)
    if dtype is not None and np.dtype(dtype).kind in "iu":
        points = np.floor(points)
    points = as_array(machine, points, dtype)
    return (points, step) if retstep else points


def _meshgrid(machine: Machine, /, *vectors: Value, **options: Value) -> tuple[Value, ...]:
    """Each grid has the type of its own vector, so NumPy is asked only for places."""
    flat = [as_array(machine, x).ravel() for x in vectors]
    places = np.meshgrid(*(np.arange(x.size) for x in flat), **options)
    return tuple(x[at] for x, at in zip(flat, places, strict=True))


def _points(machine: Machine, span: slice) -> Value:
    """An imaginary step, as in 0:1:5j, gives the number of points."""
    start = 0 if span.start is None else span.start
    if isinstance(span.step, complex):
        return _linspace(machine, start, span.stop, int(abs(span.step)))
    return _arange(machine, start, span.stop, 1 if span.step is None else span.step)


def _joined(machine: Machine, joiner: object, key: Value) -> Value:
    """`np.r_[...]` and `np.c_[...]`."""
    parts = []
    for part in key if isinstance(key, tuple) else (key,):
        if isinstance(part, str):
            raise refusal("has a directive that the lab lacks; use np.concatenate")
        x = _points(machine, part) if isinstance(part, slice) else as_array(machine, part)
        parts.append(x if x.ndim > 1 else x.reshape(-1 if joiner is np.r_ else (-1, 1)))
    return compute(machine, np.concatenate, parts, axis=0 if joiner is np.r_ else -1)


def _grid(machine: Machine, kind: object, key: slice | tuple[slice, ...]) -> Value:
    """`np.mgrid[...]` and `np.ogrid[...]`. If one axis has floats, so do all."""
    if isinstance(key, slice):
        return _points(machine, key)
    axes = [_points(machine, span) for span in key]
    if any(isinstance(x, Array) for x in axes):
        axes = [as_array(machine, x, float) for x in axes]
    grids = _meshgrid(machine, *axes, indexing="ij", sparse=kind is np.ogrid)
    return grids if kind is np.ogrid else np.stack(grids)


# What stands in for indexing each of these objects, by its type.
INDEXED: dict[type, Function] = {
    type(np.r_): _joined,
    type(np.c_): _joined,
    type(np.mgrid): _grid,
    type(np.ogrid): _grid,
}
TABLE: dict[object, Function] = {np.arange: _arange, np.linspace: _linspace, np.meshgrid: _meshgrid}

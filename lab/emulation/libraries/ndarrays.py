"""What an ndarray has and a bare lab array lacks, and NumPy's other ways of handling arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import TYPE_CHECKING

import numpy as np

from lab.arithmetic import Array, Scalar
from lab.arithmetic.arrays.floats import Float
from lab.arithmetic.arrays.signatures import Function
from lab.emulation.libraries import creation
from lab.emulation.libraries.computing import compute
from lab.emulation.libraries.creation import as_array
from lab.emulation.libraries.python import pretended
from lab.emulation.places import refusal
from lab.emulation.values import Value, mapped, plain

if TYPE_CHECKING:
    from lab.emulation.machine import Machine

DTYPES = {"float16": np.float16, "float32": np.float32, "float128": np.longdouble}


def _dtype(machine: Machine, x: Array) -> np.dtype[np.generic]:
    """NumPy's usual float stands for the format."""
    own = x.arithmetic == machine.arithmetic
    return np.dtype(np.float64 if own else DTYPES.get(str(x.arithmetic), np.float64))


class Flat:
    """`x.flat`."""

    def __init__(self, x: Array) -> None:
        self.x = x

    def __len__(self) -> int:
        return self.x.size

    def __iter__(self) -> Iterator[Array]:
        return iter(self.x.ravel())

    def __getitem__(self, index: Value) -> Array:
        return self.x.ravel()[index]

    def __setitem__(self, index: Value, value: Value) -> None:
        self.x[np.unravel_index(np.arange(self.x.size)[index], self.x.shape)] = value


def _method(function: Function) -> Callable[[Machine, Array], Function]:
    return lambda machine, x: partial(function, machine, x)


def _of_numpy(function: Function) -> Callable[[Machine, Array], Function]:
    return _method(lambda machine, *args, **kwargs: compute(machine, function, *args, **kwargs))


def _of_plain_copy(name: str) -> Callable[[Machine, Array], Value]:
    return lambda machine, x: getattr(plain(x), name)


ATTRIBUTES: dict[str, Callable[[Machine, Array], Value]] = {
    "dtype": _dtype,
    "flags": lambda machine, x: plain(x).flags,
    "flat": lambda machine, x: Flat(x),
    "astype": _method(creation.astype),
    "tolist": _method(lambda machine, x: mapped(Float.of, x.tolist())),
    "item": _method(lambda machine, x, *index: Float.of(x.item(*index))),
    "view": _method(
        lambda machine, x, *kinds: x[...] if not kinds else compute(machine, np.ndarray.view, x)
    ),
    "put": _of_numpy(np.put),
    "compress": _method(
        lambda machine, x, condition, *args, **kwargs: np.compress(condition, x, *args, **kwargs)
    ),
    "partition": _method(
        lambda machine, x, *args, **kwargs: x.fill(np.partition(x, *args, **kwargs))
    ),
    "__class__": lambda machine, x: pretended(x),
    **{name: _of_plain_copy(name) for name in ("itemsize", "nbytes", "tofile", "tobytes", "hex")},
}


def _insert(machine: Machine, arr: Value, obj: Value, values: Value, axis: Value = None) -> Value:
    """The new values take the array's type."""
    x = as_array(machine, arr)
    kind = None if isinstance(x, Array) else x.dtype
    return compute(machine, np.insert, x, obj, as_array(machine, values, kind), axis)


def vectorize(
    machine: Machine, pyfunc: Function, otypes: Value = None, **options: Value
) -> Function:
    if options.get("signature") or options.get("excluded"):
        raise refusal("has options that the lab lacks; write it as a loop")

    def vectorised(*args: Value, **kwargs: Value) -> Value:
        arrays = [as_array(machine, x) for x in (*args, *kwargs.values())]
        shape, function = np.broadcast_shapes(*(x.shape for x in arrays)), machine.callee(pyfunc)
        columns = (
            machine.callee(machine.attribute(np.broadcast_to(x, shape).ravel(), "tolist"))()
            for x in arrays
        )
        results = [
            function(*row[: len(args)], **dict(zip(kwargs, row[len(args) :], strict=True)))
            for row in zip(*columns, strict=True)
        ]
        several = bool(results) and isinstance(results[0], tuple)
        outputs = list(map(list, zip(*results, strict=True))) if several else [results]
        kinds = otypes or [None] * len(outputs)
        made = tuple(
            as_array(machine, x, kind).reshape(shape)
            for x, kind in zip(outputs, kinds, strict=True)
        )
        return made if several else made[0]

    return vectorised


def _types(function: Function, machine: Machine, /, *values: Value) -> Value:
    """Functions that ask only for the types of their arguments."""
    return function(
        *(np.zeros(x.shape, _dtype(machine, x)) if isinstance(x, Array) else x for x in values)
    )


def _unique(machine: Machine, values: Value, *args: Value, **kwargs: Value) -> Value:
    x = as_array(machine, values)
    if not isinstance(x, Array):
        return np.unique(x, *args, **kwargs)
    ordered = np.sort(x.ravel())
    places = np.unique(ordered.searchsorted(x), *args, **kwargs)
    return (ordered[places[0]], *places[1:]) if isinstance(places, tuple) else ordered[places]


def _pad(
    machine: Machine,
    array: Value,
    pad_width: Value,
    mode: str = "constant",
    constant_values: Value = 0,
) -> Value:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap") or np.ndim(constant_values):
        raise refusal("has options that the lab lacks; use np.concatenate")
    x = as_array(machine, array)
    places = np.pad(np.arange(1, x.size + 1).reshape(x.shape), pad_width, mode)  # type: ignore[call-overload]
    pool = np.concatenate([x.ravel()[:1], x.ravel()])
    machine.target(pool)[0] = machine.read(constant_values)
    return pool[places]


def _apply_along_axis(
    machine: Machine, func1d: Function, axis: int, arr: Value, *args: Value
) -> Value:
    x: Value = np.moveaxis(as_array(machine, arr), axis, -1)
    results = as_array(
        machine, [machine.callee(func1d)(x[i], *args) for i in np.ndindex(x.shape[:-1])]
    )
    own = range(x.ndim - 1, x.ndim + results.ndim - 2)
    results = results.reshape(x.shape[:-1] + results.shape[1:])
    return np.moveaxis(results, own, [axis % x.ndim + k for k in range(len(own))])


def _ndenumerate(machine: Machine, arr: Value) -> Iterator[tuple[tuple[int, ...], Value]]:
    x = as_array(machine, arr)
    return ((index, x[index]) for index in np.ndindex(x.shape))


def _einsum(machine: Machine, subscripts: Value, *operands: Value, optimize: bool = False) -> Value:
    """Each entry is one inner product: of the last operand with the product of the others."""
    if not isinstance(subscripts, str) or "." in subscripts:
        raise refusal("has options that the lab lacks; name every axis with a letter")
    arrays = [as_array(machine, x) for x in operands]
    if not any(isinstance(x, Array) for x in arrays):
        return np.einsum(subscripts, *arrays)
    inputs, arrow, kept = subscripts.replace(" ", "").partition("->")
    np.einsum_path(subscripts, *(np.broadcast_to(0, x.shape) for x in arrays))  # NumPy's errors
    terms = list(zip(inputs.split(","), arrays, strict=True))
    sizes = dict(sorted(pair for term, x in terms for pair in zip(term, x.shape, strict=True)))
    kept = kept if arrow else "".join(axis for axis in sizes if inputs.count(axis) == 1)
    axes = [*kept, *(axis for axis in sizes if axis not in kept)]
    grid = dict(zip(axes, np.ix_(*(range(sizes[axis]) for axis in axes)), strict=True))
    summed, rows = [sizes[axis] for axis in axes[len(kept) :]], []
    for term, x in terms:
        x = x[tuple(grid[axis] % n for axis, n in zip(term, x.shape, strict=True))]
        lead = x.shape[: len(kept)] or (1,) * len(kept)
        rows.append(np.broadcast_to(x, (*lead, *summed)).reshape(*lead, math.prod(summed)))
    if not rows[1:]:
        return rows[0].sum(-1)
    return compute(machine, np.vecdot, reduce(machine.mul, rows[:-1]), rows[-1])


TABLE: dict[object, Function] = {
    np.vectorize: vectorize,
    np.unique: _unique,
    np.apply_along_axis: _apply_along_axis,
    np.pad: _pad,
    np.insert: _insert,
    np.einsum: _einsum,
    np.ndenumerate: _ndenumerate,
    np.isscalar: lambda machine, x: isinstance(x, Scalar) or np.isscalar(x),
    np.iterable: lambda machine, x: x.ndim > 0 if isinstance(x, Array) else np.iterable(x),
    np.broadcast: lambda machine, *xs: np.broadcast(
        *(np.zeros(as_array(machine, x).shape, bool) for x in xs)
    ),
    **{f: partial(_types, f) for f in (np.result_type, np.common_type, np.can_cast)},
}

"""`random` and `np.random`. A draw is made in float64 and rounded once."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.arrays.signatures import Function
from lab.emulation.libraries.creation import as_array
from lab.emulation.libraries.passing import with_plain_numbers
from lab.emulation.values import Value, plain

if TYPE_CHECKING:
    from lab.emulation.machine import Machine


def replacement(machine: Machine, function: Value) -> Function:
    entry = MOVING.get(getattr(function, "__name__", ""), with_plain_numbers)
    return partial(entry, machine, function)


# These only move the caller's numbers, so they draw places and leave the numbers as they are.


PICKING = ("shuffle", "choice", "choices", "sample")


def pick(
    machine: Machine, function: Function, items: Value, *args: Value, **kwargs: Value
) -> Value:
    """Those of Python's `random`. Only the odds leave the format."""
    args, kwargs = plain((args, kwargs))
    items = machine.read(items)
    if isinstance(items, Array) and function.__name__ == "shuffle":
        return _shuffle(machine, function, items)
    return machine.read(function(items, *args, **kwargs))


def _shuffle(machine: Machine, shuffle: Function, x: Value, axis: int = 0) -> None:
    if not isinstance(x := machine.read(x), Array):
        shuffle(x, *[axis] * bool(axis))
        return
    shuffle(order := np.arange(x.shape[axis]))
    x[...] = x.take(order, axis)


def _permutation(machine: Machine, permutation: Function, x: Value, axis: int = 0) -> Value:
    x = x if isinstance(x, int) else as_array(machine, x)
    return x.take(permutation(x.shape[axis]), axis) if np.ndim(x) else permutation(x)


def _choice(
    machine: Machine,
    choice: Function,
    a: Value,
    size: Value = None,
    replace: bool = True,
    p: Value = None,
    axis: int = 0,
) -> Value:
    a = a if isinstance(a, int) else as_array(machine, a)
    if p is not None:  # Rounded odds no longer add up to 1 as closely as NumPy asks.
        p = np.asarray(plain(machine.deeply(p)), float)
        p = p / p.sum() if abs(p.sum() - 1) < 2 * len(p) * machine.arithmetic.u else p
    return (
        a.take(choice(a.shape[axis], size, replace, p), axis)
        if np.ndim(a)
        else choice(a, size, replace, p)
    )


MOVING: dict[str, Function] = {"shuffle": _shuffle, "permutation": _permutation, "choice": _choice}

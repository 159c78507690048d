"""`np.errstate` and `np.seterr`. An event that they say to raise is found in the tally."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lab.arithmetic import Array, Scalar, codes, tally
from lab.arithmetic.arrays.signatures import Function
from lab.emulation.places import current_place
from lab.emulation.values import Value

if TYPE_CHECKING:
    from lab.emulation.machine import Machine

# Each under NumPy's name for it, with NumPy's words.
EVENTS = {
    "divide": (codes.DIVIDE_BY_ZERO, "divide by zero"),
    "over": (codes.OVERFLOW, "overflow"),
    "under": (codes.UNDERFLOW, "underflow"),
    "invalid": (codes.INVALID, "invalid value"),
}


def trapped(function: Function, /, *args: Value, **kwargs: Value) -> Value:
    """Make a call, and raise if NumPy would. Python's own floats take no notice of its settings."""
    traps = [kind for kind, action in np.geterr().items() if action == "raise"]
    if not traps:
        return function(*args, **kwargs)
    with tally.watch("under" in traps, tally.current.get().members) as seen:
        result = function(*args, **kwargs)
    for event, words in map(EVENTS.__getitem__, traps):
        if seen.slots[event] and type(result) in (Array, Scalar):
            place = current_place()
            raise FloatingPointError(
                f"{words} encountered" + (f" in {place.text}" if place else "")
            )
    return result


def _setting(function: Function, machine: Machine, /, *args: Value, **kwargs: Value) -> Value:
    if "raise" in (*args, *kwargs.values()):
        machine.set_traps()
    return function(*args, **kwargs)


TABLE: dict[object, Function] = {f: partial(_setting, f) for f in (np.errstate, np.seterr)}

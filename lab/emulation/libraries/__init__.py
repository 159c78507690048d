"""Tables of what stands in for the functions of Python's, NumPy's and SciPy's libraries.

Each entry takes the machine and then the call's own arguments. A function without one is passed
through if it is harmless, and is otherwise refused.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from lab.arithmetic.arrays.signatures import Function
from lab.emulation.libraries import (
    creation,
    draws,
    grids,
    limits,
    maths,
    ndarrays,
    passing,
    python,
    scientific,
    traps,
)
from lab.emulation.libraries.computing import array_method as array_method
from lab.emulation.libraries.computing import numpy_call
from lab.emulation.packages import (
    ARITHMETICS,
    COMPUTING,
    SHOWING,
    is_standard,
    module_of,
    package_of,
)
from lab.emulation.values import Value

if TYPE_CHECKING:
    from lab.emulation.machine import Machine

_MODULES = python, maths, limits, creation, grids, ndarrays, passing, traps
ENTRIES = {id(function): entry for each in _MODULES for function, entry in each.TABLE.items()}


def replacement(machine: Machine, function: Value) -> Function:
    """What to call for a function that is not followed."""
    package = package_of(function)
    if entry := ENTRIES.get(id(function)) or scientific.entry(function):
        return partial(entry, machine)
    if package == "numpy":
        return numpy_call(machine, function)
    if "lab" in (package, package_of(type(function))):  # `emulate` keeps a function's module.
        return partial(passing.to_the_lab, machine, function)
    if package == "random" and getattr(function, "__name__", "") in draws.PICKING:
        return partial(draws.pick, machine, function)
    owner = getattr(function, "__self__", None)  # Its method may be inherited from elsewhere.
    shows = package in SHOWING or package_of(type(owner)) in SHOWING
    if shows or scientific.only_moves_data(package, function):
        return partial(passing.with_plain_numbers, machine, function)
    if package in ARITHMETICS:
        return partial(passing.natively, machine, function)
    if package in COMPUTING and not module_of(function).startswith("scipy.special"):
        return passing.refuse
    if is_standard(package):
        return python.standard(machine, function)
    return partial(passing.unless_it_makes_floats, machine, function)

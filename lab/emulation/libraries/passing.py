"""Ways of letting a call run as it is."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, KeysView, ValuesView
from decimal import Decimal
from fractions import Fraction
from functools import partial, wraps
from types import CellType, FunctionType
from typing import TYPE_CHECKING, NoReturn, ParamSpec, TypeVar

import numpy as np

from lab.arithmetic import Array, Scalar, array, as_arithmetic
from lab.arithmetic.arrays.core import exit_guard
from lab.arithmetic.arrays.signatures import Function
from lab.arithmetic.hardware.microscaling import quantise
from lab.arithmetic.hardware.tensor_cores import tensor_core
from lab.emulation.places import refusal
from lab.emulation.sources import origin_of
from lab.emulation.values import Value, is_complex, is_float, is_float_array, leaves, mapped, plain

if TYPE_CHECKING:
    from lab.emulation.machine import Machine

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def native(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Mark a function to run as plain Python in float64, even when emulated code calls it.

    Its results are rounded to the format, and the call is recorded.
    """
    if not callable(function):
        raise TypeError(f"native needs a function, not {function!r}")

    @wraps(function, updated=())
    def as_it_is(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        return function(*args, **kwargs)

    return as_it_is


_NATIVE = native(abs).__code__


def is_native(function: object) -> bool:
    return isinstance(function, FunctionType) and function.__code__ is _NATIVE


def _unguarded(function: Function, /, *args: Value, **kwargs: Value) -> Value:
    token = exit_guard.set(None)
    try:
        return function(*args, **kwargs)
    finally:
        exit_guard.reset(token)


def _as_written(value: Value) -> Value:
    """A function that emulated code defined gets its own code back, and plain numbers to see."""
    if not isinstance(value, FunctionType) or not (origin := origin_of(value.__code__)):
        return value
    cells = tuple(
        CellType(plain(cell.cell_contents)) if _holds_numbers(cell) else cell
        for cell in value.__closure__ or ()
    )
    twin = FunctionType(
        origin.template.plain, value.__globals__, None, plain(value.__defaults__), cells
    )
    twin.__kwdefaults__ = plain(value.__kwdefaults__)
    return twin


def _holds_numbers(cell: CellType) -> bool:
    return cell != CellType() and any(isinstance(x, Array) for x in leaves(cell.cell_contents))


def natively(machine: Machine, function: Function, /, *args: Value, **kwargs: Value) -> Value:
    """`lab.native`. A change that it makes to an array reaches the emulated caller."""
    machine.step_outside(function, unfollowed=True)
    given = machine.deeply((args, kwargs))
    handed = mapped(_as_written, plain(given))
    pairs = zip(leaves(given), leaves(handed), strict=True)
    copies = [(x, y, y.copy()) for x, y in pairs if isinstance(x, Array) and is_float_array(y)]
    result = _unguarded(_as_written(function), *handed[0], **handed[1])
    for x, after, before in copies:
        if not np.array_equal(after, before, equal_nan=True):
            x[...] = after
            machine.on_foreign(x)
    machine.on_foreign(result := machine.fresh(result))
    return result


def with_plain_numbers(
    machine: Machine, function: Function, /, *args: Value, **kwargs: Value
) -> Value:
    """Printing, plotting, saving, loading and random draws."""
    given = mapped(
        lambda x: list(x) if isinstance(x, KeysView | ValuesView | deque) else x, (args, kwargs)
    )
    args, kwargs = plain(machine.deeply(given))
    result = _unguarded(function, *args, **kwargs)
    return machine.fresh(result) if isinstance(result, np.ndarray | float) else result


def to_the_lab(machine: Machine, function: Function, /, *args: Value, **kwargs: Value) -> Value:
    """The lab's own functions compute in the arithmetic of the arrays that they are given."""
    if function is not native:
        args, kwargs = mapped(
            lambda x: machine.callee(x) if machine.calls.follows(x) else x, (args, kwargs)
        )
    args, kwargs = machine.deeply((args, kwargs))
    result = _unguarded(function, *args, **kwargs)
    found = (getattr(x, "x", x) for x in leaves(result))  # A fit or a solution has its x.
    if any(isinstance(x, Array) and x.arithmetic != machine.arithmetic for x in found):
        machine.step_outside(function)
    for place in getattr(function, "outside", ()):  # It came from `emulate`.
        machine.outside[place] = place in getattr(function, "unfollowed", ())
    if getattr(function, "unfollowed", ()):
        machine.on_foreign(function)
    return result


def unless_it_makes_floats(
    machine: Machine, function: Function, /, *args: Value, **kwargs: Value
) -> Value:
    """Compiled code that is given no float, and gives none, is harmless."""
    if any(isinstance(x, Array) or is_complex(x) for x in leaves(machine.deeply((args, kwargs)))):
        raise refusal()
    result = function(*args, **kwargs)
    if any(is_float(x) or is_complex(x) for x in leaves(result)):
        raise refusal()
    return result


def refuse(*args: object, **kwargs: object) -> NoReturn:
    raise refusal()


def _lab_array(machine: Machine, values: Value, arithmetic: Value = None) -> Array:
    values = machine.deeply(values)
    given = any(isinstance(x, Array) for x in leaves(values))
    result = array(values, arithmetic or (None if given else machine.arithmetic))
    if arithmetic and as_arithmetic(arithmetic) != machine.arithmetic:
        machine.step_outside()
    return result


def _exactly(kind: Function, machine: Machine, *args: Value, **kwargs: Value) -> Value:
    """Fractions and decimals made from floats carry on in another arithmetic."""
    args = machine.deeply(args)
    if args and isinstance(args[0], Scalar):
        machine.step_outside(unfollowed=True)
        machine.on_foreign(kind)
        value = args[0].exact().item()
        args = (
            value if isinstance(value, float | Decimal) else Fraction(*args[0].as_integer_ratio()),
            *args[1:],
        )
    return kind(*args, **kwargs)


def _in_hardware(function: Function, machine: Machine, /, *args: Value, **kwargs: Value) -> Value:
    """These are the lab's own, but one kernel does all their arithmetic, out of sight."""
    machine.on_foreign(function)
    return to_the_lab(machine, function, *args, **kwargs)


TABLE: dict[object, Function] = {
    **{function: partial(_in_hardware, function) for function in (quantise, tensor_core)},
    array: _lab_array,
    Fraction: partial(_exactly, Fraction),
    Decimal: partial(_exactly, Decimal),
}

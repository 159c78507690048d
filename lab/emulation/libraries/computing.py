"""NumPy's functions that compute. Lab arrays supply them; here they get lab arrays to work on."""

from __future__ import annotations

import inspect
import sys
from functools import cache, partial
from operator import attrgetter
from types import FunctionType, MethodType
from typing import TYPE_CHECKING

import numpy as np

from lab import extensions
from lab.arithmetic import Array, Scalar, arithmetic_of
from lab.arithmetic.arrays.dispatch import FUNCTIONS, Unsupported
from lab.arithmetic.arrays.floats import exact_quotient
from lab.arithmetic.arrays.signatures import Function
from lab.emulation.libraries import draws, passing, traps
from lab.emulation.libraries.creation import as_array, astype
from lab.emulation.packages import FOLLOWED_IN_NUMPY, module_of
from lab.emulation.places import package_of, refusal
from lab.emulation.sources import origin_of
from lab.emulation.values import COMPLEX, Value, is_complex, is_float, leaves

if TYPE_CHECKING:
    from lab.emulation.machine import Machine

# Their first argument is a list of arrays, and not itself an array.
JOINING = (np.concatenate, np.stack, np.vstack, np.hstack, np.dstack, np.column_stack, np.block)
# They show, save or load numbers.
PASSING = """
    save savez savez_compressed savetxt load loadtxt genfromtxt fromstring fromfile array2string
    array_str array_repr format_float_positional format_float_scientific set_printoptions
    printoptions
"""
ABSENT = "_NoValueType"  # what NumPy's own code passes on for an argument that it was not given
SUPPORTED = frozenset(map(id, FUNCTIONS))
QUICK = frozenset({Array, int, type(None), bool})


@cache
def _named(names: str) -> set[int]:
    return {id(attrgetter(name)(np)) for name in names.split()}


def numpy_call(machine: Machine, function: Value) -> Function:
    module, owner = module_of(function), getattr(function, "__self__", None)
    if module.startswith("numpy.random"):
        return draws.replacement(machine, function)
    if module.startswith("numpy.testing") or id(function) in _named(PASSING):
        return partial(passing.with_plain_numbers, machine, function)
    if isinstance(owner, np.ndarray | np.generic):
        return partial(_of_integer_array, machine, function)
    if isinstance(function, np.ufunc) or isinstance(owner, np.ufunc) or id(function) in SUPPORTED:
        return partial(compute, machine, function)
    if type(function).__hash__ is not None and extensions.implementation_of(function):
        return partial(_of_floats, machine, function)
    if isinstance(function, type) and issubclass(function, BaseException | np.dtype):
        return function
    return partial(_followed_or_harmless, machine, function)


def _followed_or_harmless(
    machine: Machine, function: Value, /, *args: Value, **kwargs: Value
) -> Value:
    caller, source = sys._getframe(1), inspect.unwrap(function)
    inside = package_of(caller) == "numpy" and bool(origin_of(caller.f_code))
    inside = inside and module_of(function) != "numpy.linalg"  # Its public functions call LAPACK.
    if isinstance(source, FunctionType) and (inside or id(function) in _named(FOLLOWED_IN_NUMPY)):
        return machine.calls.rewritten(source)(*args, **kwargs)
    return passing.unless_it_makes_floats(machine, function, *args, **kwargs)


def _operand(machine: Machine, value: Value) -> Value:
    """NumPy does not look inside a list for lab numbers."""
    if type(value) in QUICK or isinstance(value, Scalar | str | type | np.dtype):
        return value
    if hasattr(value, "__array__") or arithmetic_of(value := machine.deeply(value)):
        result = as_array(machine, value)
        return result if result.ndim or isinstance(value, np.ndarray) else result[()]
    if is_complex(value):
        raise refusal(COMPLEX)
    return value


def _each(change: Function, parts: Value) -> Value:
    """A list of arrays, or for `np.block` nested lists."""
    return (
        change(parts) if isinstance(parts, Array | np.ndarray) else [change(part) for part in parts]
    )


def compute(machine: Machine, function: Function, /, *args: Value, **kwargs: Value) -> Value:
    dtype, _ = kwargs.pop("dtype", None), kwargs.pop("subok", None)
    prepare: Function = partial(_operand, machine)
    if dtype is not None and not machine.arithmetic_for(dtype):
        return passing.unless_it_makes_floats(machine, function, *args, dtype=dtype, **kwargs)
    first = prepare if dtype is None else partial(as_array, machine, dtype=dtype)
    if function in JOINING:
        first = machine.deeply if function is np.block else partial(_each, first)
    out = kwargs.pop("out", None)
    args = (first(args[0]), *map(prepare, args[1:])) if args else ()
    kwargs = {name: prepare(x) for name, x in kwargs.items() if type(x).__name__ != ABSENT}
    if machine.outside:
        args, kwargs = machine.together((args, kwargs))
    if out is not None:
        kwargs["out"] = machine.deeply(out)
    if not arithmetic_of(*args, *kwargs.values()):
        with np.errstate(all="ignore"):
            result = function(*args, **kwargs)
        if not any(map(is_float, leaves(result))):
            return result
        if function is np.divide and not kwargs:
            return exact_quotient(args[0], args[1], machine.arithmetic)
        floats = partial(as_array, machine, dtype=float)
        args = (_each(floats, args[0]) if function in JOINING else floats(args[0])[()], *args[1:])
    try:
        if machine.trapping:
            return traps.trapped(function, *args, **kwargs)
        return function(*args, **kwargs)
    except Unsupported:
        raise refusal() from None


def _of_floats(machine: Machine, function: Function, /, *args: Value, **kwargs: Value) -> Value:
    """NumPy's linear algebra makes floats of integers, except in a matrix power."""
    if not args:
        given = inspect.signature(function).bind(**kwargs)
        args, kwargs = given.args, given.kwargs
    exact = function is np.linalg.matrix_power and [*args, *kwargs.values()][1] >= 0
    A = as_array(machine, args[0])
    A = A if exact or isinstance(A, Array) else as_array(machine, A, float)
    return compute(machine, function, A, *args[1:], **kwargs)


def array_method(machine: Machine, method: MethodType, /, *args: Value, **kwargs: Value) -> Value:
    if (
        not kwargs
        and all(type(x) in QUICK for x in args)
        and not (machine.outside or machine.trapping)
    ):
        return method(*args)
    return compute(machine, method.__func__, method.__self__, *args, **kwargs)


def _of_integer_array(machine: Machine, method: Value, /, *args: Value, **kwargs: Value) -> Value:
    name, owner = method.__name__, method.__self__
    if name == "astype":
        return astype(machine, owner, *args, **kwargs)
    if name in ("__truediv__", "__mul__", "__add__", "__sub__", "__pow__", "__matmul__"):
        return getattr(machine, name.strip("_"))(owner, *args)
    if name == "fill":
        machine.target(owner)[...] = machine.read(*args)
        return None
    if name in ("dot", "mean", "var", "std", "sum", "prod", "cumsum", "cumprod", "searchsorted"):
        return compute(machine, getattr(np, name), owner, *args, **kwargs)
    return passing.unless_it_makes_floats(machine, method, *args, **kwargs)

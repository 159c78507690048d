"""Python's built-in functions, and the parts of its standard library that meet floats."""

from __future__ import annotations

import ast
import operator
import statistics
import sys
import time
from collections.abc import Iterable
from functools import partial, reduce
from types import CodeType
from typing import TYPE_CHECKING

import numpy as np

from lab.arithmetic import Array, Scalar, array
from lab.arithmetic.arrays.floats import Float
from lab.arithmetic.arrays.signatures import Function
from lab.emulation.packages import CALLING_BACK, package_of
from lab.emulation.places import refusal
from lab.emulation.proxies import unwrapped
from lab.emulation.rewriting import OPERATORS
from lab.emulation.sources import bind, compiled, origin_of
from lab.emulation.values import COMPLEX, Seconds, Value, is_complex

if TYPE_CHECKING:
    from lab.emulation.machine import Machine

# They look at their caller's frame, or at their arguments' identity, so they are called directly.
UNTOUCHED = (super, locals, globals, vars, dir, id, callable, issubclass, setattr, range, slice)
# They call special methods of their arguments.
OPERATING = (
    len,
    abs,
    round,
    int,
    bool,
    iter,
    next,
    reversed,
    list,
    tuple,
    set,
    enumerate,
    zip,
    any,
    all,
    hash,
)
# All of their arguments' numbers matter.
SHOWING = (print, str, repr, format)
CALLING = ("map", "filter", "sorted", "min", "max", "sort", "defaultdict")


def standard(machine: Machine, function: Value) -> Function:
    """A function of the standard library. If it asks a lab number for a float, it is refused."""
    name = getattr(function, "__name__", "")
    if (
        function in UNTOUCHED
        or name == "warn"
        or (isinstance(function, type) and issubclass(function, BaseException))
    ):
        return function  # type: ignore[no-any-return]
    prepare = machine.read
    if function in SHOWING or name in ("format", "pprint"):
        prepare = machine.shown
    elif function in OPERATING:
        prepare = machine.operand
    elif name in CALLING or package_of(function) in CALLING_BACK:

        def prepare(value: Value) -> Value:
            return machine.callee(value) if callable(value) else machine.operand(value)

    elif name in ("index", "count", "remove") and isinstance(function.__self__, list | tuple):
        return partial(_searching, machine, function)

    def call(*args: Value, **kwargs: Value) -> Value:
        named = {key: prepare(value) for key, value in kwargs.items()}
        result = unwrapped(function(*map(prepare, args), **named))
        if function is abs and is_complex(args[0]):
            raise refusal(COMPLEX)
        return machine.read(result)

    return call


def _searching(machine: Machine, method: Value, value: Value, *bounds: int) -> Value:
    """A list may still hold the plain float from which a number was read."""
    items = machine.deeply(method.__self__)
    if method.__name__ != "remove":
        return getattr(items, method.__name__)(machine.deeply(value), *bounds)
    del method.__self__[items.index(machine.deeply(value))]
    return None


def _float(machine: Machine, value: Value = 0, /) -> Array:
    if isinstance(value, str):
        float(value)  # Python says what is wrong with it.
        return machine.number(value.strip().replace("_", ""))
    if is_complex(value):
        raise refusal(COMPLEX)
    if machine.calls.follows(getattr(type(value), "__float__", None)):
        value = machine.callee(value.__float__)()
    elif isinstance(value, list | tuple | None):
        float(value)  # type: ignore[arg-type]
    return machine.number(machine.read(value))


def pretended(value: object) -> type:
    """The type that a value would have in plain Python."""
    if isinstance(value, Array):
        return (
            float
            if type(value) is Float
            else np.float64
            if isinstance(value, Scalar)
            else np.ndarray
        )
    return type(value)


def _isinstance(machine: Machine, value: object, kinds: Value, /) -> bool:
    if not isinstance(value, Array):
        return isinstance(value, kinds)
    listed = kinds if isinstance(kinds, tuple) else getattr(kinds, "__args__", (kinds,))
    return Array in listed or issubclass(pretended(value), kinds)


def _getattr(machine: Machine, owner: object, name: str, /, *default: Value) -> Value:
    try:
        if isinstance(owner, Array) and name != "arithmetic":
            getattr(pretended(owner), name)
        return machine.attribute(owner, name)
    except AttributeError:
        if not default:
            raise
        return default[0]


def _hasattr(machine: Machine, owner: object, name: str, /) -> bool:
    return _getattr(machine, owner, name, _hasattr) is not _hasattr


def _sum(machine: Machine, items: Iterable[Value], /, start: Value = 0) -> Value:
    """From left to right, as before Python 3.12 began to compensate."""
    return machine.read(reduce(machine.add, machine.iterable(items), start))


def _pow(machine: Machine, base: Value, exp: Value, mod: int | None = None) -> Value:
    return vars(machine)["pow"](base, exp) if mod is None else pow(base, exp, mod)


def _evaluating(run: Function, machine: Machine, code: Value, /, *spaces: Value) -> Value:
    """`eval` and `exec`. Their text is rewritten too."""
    caller = sys._getframe(1)
    if isinstance(code, str):
        text = code.strip() if run is eval else code
        tree: Value = ast.parse(text, "<string>", run.__name__)
        code = bind(compiled(tree, "<string>", text), machine)
    elif not (isinstance(code, CodeType) and origin_of(code)):
        raise refusal("has no source to read")
    return run(code, *spaces or (caller.f_globals, caller.f_locals))


def _statistic(formula: Function, machine: Machine, data: Iterable[Value]) -> Array:
    """The module's own functions would compute in exact fractions."""
    return Float.of(
        formula(array(machine.deeply(list(machine.iterable(data))), machine.arithmetic))
    )


def _named_operator(name: str, machine: Machine, a: Value, b: Value) -> Value:
    return vars(machine)[name](a, b)


STATISTICS: dict[Function, Function] = {
    statistics.mean: np.mean,
    statistics.fmean: np.mean,
    statistics.median: np.median,
    statistics.pvariance: np.var,
    statistics.pstdev: np.std,
    statistics.variance: partial(np.var, ddof=1),
    statistics.stdev: partial(np.std, ddof=1),
}
CLOCKS = time.time, time.perf_counter, time.monotonic, time.process_time
TABLE: dict[object, Function] = {
    float: _float,
    complex: lambda machine, *parts: machine.imaginary(),
    type: lambda machine, *args, **kwargs: type(*args, **kwargs) if args[1:] else pretended(*args),
    isinstance: _isinstance,
    getattr: _getattr,
    hasattr: _hasattr,
    sum: _sum,
    pow: _pow,
    divmod: lambda machine, a, b: divmod(machine.operand(a), machine.operand(b)),
    eval: partial(_evaluating, eval),
    exec: partial(_evaluating, exec),
    **{
        getattr(operator, f"__{form}{name}__"): partial(_named_operator, form + name)
        for name in OPERATORS.values()
        for form in ("", "i")
    },
    **{theirs: partial(_statistic, ours) for theirs, ours in STATISTICS.items()},
    **{clock: partial(lambda clock, machine: Seconds(clock()), clock) for clock in CLOCKS},
}

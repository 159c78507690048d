"""Python's built-in functions, and the parts of its standard library that meet floats."""

from __future__ import annotations

import ast
import dataclasses
import itertools
import operator
import statistics
import sys
import time
import warnings
from collections import deque
from collections.abc import Iterable
from functools import cache, partial, reduce, update_wrapper
from types import CodeType
from typing import TYPE_CHECKING

import numpy as np

from lab.arithmetic import Array, Scalar, arithmetic_of, array
from lab.arithmetic.arrays.floats import Float
from lab.arithmetic.arrays.signatures import Function
from lab.emulation.libraries.passing import unless_it_makes_floats
from lab.emulation.packages import CALLING_BACK, package_of
from lab.emulation.places import refusal
from lab.emulation.proxies import unwrapped
from lab.emulation.rewriting import OPERATORS
from lab.emulation.sources import bind, compiled, origin_of
from lab.emulation.values import COMPLEX, Seconds, Value, is_complex

if TYPE_CHECKING:
    from lab.emulation.machine import Machine


def _identities(*functions: object) -> frozenset[int]:
    """A callable object may have no hash, and an `==` of its own."""
    return frozenset(map(id, functions))


# They look at their caller's frame, or keep their arguments as they are, so are called directly.
UNTOUCHED = _identities(
    super, locals, globals, vars, dir, id, callable, issubclass, setattr, range, slice, partial,
    itertools.repeat, warnings.warn,
)  # fmt: skip
# They call special methods of their arguments.
OPERATING = _identities(
    len, abs, round, int, bool, next, reversed, list, tuple, set, frozenset, deque, enumerate, zip,
    any, all, hash,
)  # fmt: skip
# They make text of their arguments.
SHOWING = ("print", "str", "repr", "format", "pprint", "pformat")
CALLING = ("map", "filter", "iter", "defaultdict")
ORDERING = ("sorted", "sort", "min", "max")
STORING = ("heappush", "heappushpop", "heapreplace", "insort_left", "insort_right")


def standard(machine: Machine, function: Value) -> Function:
    """A function of the standard library. If it asks a lab number for a float, it is refused."""
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    is_exception = isinstance(function, type) and issubclass(function, BaseException)
    if id(function) in UNTOUCHED or is_exception:
        return function  # type: ignore[no-any-return]
    if name in ("index", "count", "remove") and isinstance(owner, list | tuple):
        return partial(_searching, machine, function)
    if name == "add_argument":
        return partial(_add_argument, machine, function)
    if name in ORDERING:
        return partial(_ordering, machine, function)
    if getattr(function, "__objclass__", None) is float:  # such as `float.__add__`
        return lambda x, *rest: machine.callee(machine.attribute(x, name))(*rest)
    if getattr(function, "__objclass__", None) is int:  # such as `int.__truediv__`
        return partial(unless_it_makes_floats, machine, function)

    def called_or(otherwise: Function) -> Function:
        return lambda value: machine.callee(value) if callable(value) else otherwise(value)

    # What a function may keep or hand on must not be a proxy.
    positional = named = machine.read
    if name in SHOWING:
        positional = named = machine.shown
    elif id(function) in OPERATING:
        positional = machine.operand
    elif name in CALLING or package_of(function) in CALLING_BACK:
        named = called_or(machine.read)
        positional = machine.read if name in STORING else called_or(machine.operand)

    def call(*args: Value, **kwargs: Value) -> Value:
        if kwargs:
            kwargs = {key: x if key == "file" else named(x) for key, x in kwargs.items()}
        result = unwrapped(function(*map(positional, args), **kwargs))
        if function is abs and is_complex(args[0]):
            raise refusal(COMPLEX)
        return machine.read(result)

    return call


def _ordering(
    machine: Machine, function: Function, /, *args: Value, key: Value = None, **kwargs: Value
) -> Value:
    """Items are compared as the format sees them, and by their own rewritten methods."""
    measure = None if key is None else machine.callee(key)
    order = machine.operand if measure is None else lambda x: machine.operand(measure(x))
    items = args if args[1:] else map(machine.iterable, args)
    return machine.read(function(*items, key=order, **kwargs))


def _add_argument(machine: Machine, method: Function, /, *names: str, **options: Value) -> Value:
    """With `type=float`, argparse rounds the text that was typed."""
    if callable(kind := options.get("type")):
        options["type"] = update_wrapper(partial(machine.callee(kind)), kind, updated=())
    return method(*names, **options)


def _reduce(machine: Machine, function: Value, items: Iterable[Value], /, *first: Value) -> Value:
    return machine.read(reduce(machine.callee(function), machine.iterable(items), *first))


def _accumulate(
    machine: Machine, iterable: Iterable[Value], func: Value = None, *, initial: Value = None
) -> Iterable[Value]:
    combine = machine.add if func is None else machine.callee(func)
    return itertools.accumulate(machine.iterable(iterable), combine, initial=initial)


def _replace(machine: Machine, record: Value, /, **changes: Value) -> Value:
    kept = {f.name: getattr(record, f.name) for f in dataclasses.fields(record) if f.init}
    return machine.callee(type(record))(**kept | changes)


def _methodcaller(machine: Machine, name: str, /, *args: Value, **kwargs: Value) -> Function:
    return lambda owner: machine.callee(machine.attribute(owner, name))(*args, **kwargs)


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
    if isinstance(value, Scalar):
        return float if type(value) is Float else np.float64
    return np.ndarray if isinstance(value, Array) else type(value)


class _Pretending(type):
    def __instancecheck__(cls, value: object) -> bool:
        return issubclass(pretended(value), cls.__bases__)


@cache
def matching(kind: type) -> type:
    """A class whose instances are those that would be `kind`'s in plain Python."""
    return _Pretending(kind.__name__, (kind,), {})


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
    return machine.pow(base, exp) if mod is None else pow(base, exp, mod)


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


def _statistic(
    theirs: Function, machine: Machine, data: Iterable[Value], *options: Value, **named: Value
) -> Value:
    """The module's own functions would compute in exact fractions."""
    if options or named:
        raise refusal("has options that the lab lacks")
    items = machine.deeply(list(machine.iterable(data)))
    if not arithmetic_of(items) and type(answer := theirs(items)) is not float:
        return answer
    return Float.of(STATISTICS[theirs](array(items, machine.arithmetic)))


def _named_operator(name: str, machine: Machine, a: Value, b: Value) -> Value:
    return getattr(machine, name)(a, b)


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
    reduce: _reduce,
    itertools.accumulate: _accumulate,
    dataclasses.replace: _replace,
    operator.methodcaller: _methodcaller,
    divmod: lambda machine, a, b: divmod(machine.operand(a), machine.operand(b)),
    eval: partial(_evaluating, eval),
    exec: partial(_evaluating, exec),
    **{
        getattr(operator, f"__{form}{name}__"): partial(_named_operator, form + name)
        for name in OPERATORS.values()
        for form in ("", "i")
    },
    **{theirs: partial(_statistic, theirs) for theirs in STATISTICS},
    **{clock: partial(lambda clock, machine: Seconds(clock()), clock) for clock in CLOCKS},
}

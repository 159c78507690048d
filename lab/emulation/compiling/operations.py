"""Python's operators and the library's functions, as steps of a program."""

import math
import operator
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.arrays.signatures import Function
from lab.arithmetic.programs import EQUAL, GREATER, LESS, UNORDERED, layout
from lab.emulation.compiling import containers
from lab.emulation.compiling.kinds import NUMBER, ArrayOf, Kind, Known, ListOf, TupleOf, Unfit
from lab.emulation.compiling.writing import Term, Writer, whole
from lab.emulation.values import Value

BASIC = {"add": codes.ADD, "sub": codes.SUBTRACT, "mul": codes.MULTIPLY, "truediv": codes.DIVIDE}
ORDERS = {
    "lt": LESS, "lte": LESS | EQUAL, "gt": GREATER, "gte": GREATER | EQUAL, "eq": EQUAL,
    "noteq": LESS | GREATER | UNORDERED,
}  # fmt: skip
# Each with the number of arguments that it may be given, besides `dtype=float`.
CONSTRUCTORS: dict[object, int] = {
    np.zeros: 1, np.ones: 1, np.empty: 1, np.full: 2, np.eye: 2, np.identity: 1,
    np.zeros_like: 1, np.ones_like: 1, np.empty_like: 1, np.array: 1, np.copy: 1,
}  # fmt: skip


def _of_numbers(function: Function, *operands: Value) -> Value:
    """Python's truth values add up as integers and NumPy's do not, and a tag does not say whose."""
    if any(x is None or isinstance(x, bool) for x in operands):
        raise Unfit("it computes with None, or with a truth value that int() has not converted")
    return function(*operands)


def binary(out: Writer, name: str, a: Term, b: Term) -> Term:
    function = partial(_of_numbers, getattr(out.machine, name))
    a, b = out.read(a), out.read(b)
    if name in BASIC:
        return out.step("basic", function, a, b, choice=BASIC[name])
    if name in ("floordiv", "mod"):
        return out.step("floor_divide", function, a, b, choice=int(name == "mod"))
    if name == "pow":
        return out.step("power", function, a, b)
    raise Unfit("this operator is not supported")


def negative(out: Writer, a: Term) -> Term:
    return out.step("negative", partial(_of_numbers, operator.neg), out.read(a))


def compare(out: Writer, name: str, a: Term, b: Term) -> Term:
    if name not in ORDERS:
        raise Unfit("this comparison is not supported")
    function = getattr(out.machine, f"compare_{name}")
    return out.step("compare", function, out.read(a), out.read(b), choice=ORDERS[name])


def truth(out: Writer, a: Term) -> str:
    return out.step("truth", bool, a).code


def call(out: Writer, function: Value, args: Sequence[Term], named: Mapping[str, Term]) -> Term:
    """A function of Python's, of `math` or of NumPy."""
    if any(function is each for each in CONSTRUCTORS):
        return _new_array(out, function, args, named)
    if function in (min, max) and args[1:] and not named:
        best, *others = map(out.read, args)
        for other in others:
            better = compare(out, "lt" if function is min else "gt", other, best)
            best = out.let(f"{other.code} if {better.code}[1] else {best.code}")
        return best
    if len(args) == 1 and not named:
        x, theirs = args[0], out.machine.callee(function)
        if function is len:
            count = len(x.kind.parts) if isinstance(x.kind, TupleOf) else containers.length(x)
            return out.let(whole(count).code)
        if function is float or function is int:
            return out.step("real" if function is float else "truncated", theirs, out.read(x))
        if function in (math.sqrt, np.sqrt):
            tag = layout.FLOAT if function is math.sqrt else layout.SCALAR
            return out.step("root", partial(_of_numbers, theirs), out.read(x), choice=tag)
        if function in (abs, math.fabs, np.abs):
            x = call(out, float, args, {}) if function is math.fabs else out.read(x)
            size = out.step("absolute", partial(_of_numbers, theirs), x)
            if function is not np.abs:
                return size
            out.fail(_numpy_integer, when=f"{size.code}[0] == {layout.INT}")
            return out.let(f"({layout.SCALAR}, 0, {size.code}[2])")
    raise Unfit("this call is not supported")


def _numpy_integer() -> None:
    raise Unfit("it makes one of NumPy's integers; use abs")


def _new_array(
    out: Writer, function: Value, args: Sequence[Term], named: Mapping[str, Term]
) -> Term:
    floats = Known(float), Known(np.float64)
    if not 0 < len(args) <= CONSTRUCTORS[function] or any(
        name != "dtype" or x.kind not in floats for name, x in named.items()
    ):
        raise Unfit("the only option for a new array is dtype=float")
    first = args[0].kind
    if function in (np.eye, np.identity):
        ndim = 2
    elif function in (np.zeros, np.ones, np.empty, np.full):
        ndim = len(first.parts) if isinstance(first, TupleOf) else int(first == NUMBER)
    else:
        ndim = _rank(first)
    if not ndim:
        raise Unfit("an array needs at least one dimension, and its shape must be a tuple")
    make = partial(out.machine.callee(function), **dict.fromkeys(named, float))
    return out.ask(make, *args, result=ArrayOf(ndim))


def _rank(kind: Kind) -> int:
    match kind:
        case ArrayOf(ndim):
            return ndim
        case ListOf(item) | TupleOf((item, *_)):
            return 1 + _rank(item)
    return 0


def method(out: Writer, x: Term, name: str, args: Sequence[Term]) -> Term:
    if name == "copy" and not args and isinstance(x.kind, ListOf):
        return containers.collected(out, containers.series_of(out, x))
    copies = (name, [arg.kind for arg in args]) in (("copy", []), ("astype", [Known(float)]))
    if not copies or not isinstance(x.kind, ArrayOf):
        raise Unfit("this method is not supported")
    return out.ask(lambda copy: copy, x, result=x.kind)

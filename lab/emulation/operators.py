"""Python's operators, on a machine whose floats are those of the format."""

from __future__ import annotations

import operator
import re
from collections import deque
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lab.arithmetic import Array, Scalar, array
from lab.arithmetic.arrays.floats import Complex, Float, exact_quotient
from lab.arithmetic.arrays.operands import Mixed
from lab.emulation.libraries.creation import as_array
from lab.emulation.packages import COMPUTING, SHOWING, package_of
from lab.emulation.places import refusal
from lab.emulation.proxies import Proxy, unwrapped
from lab.emulation.rewriting import OPERATORS
from lab.emulation.values import (
    COMPLEX,
    Seconds,
    Value,
    converted,
    is_complex,
    is_float,
    plain,
    whole,
)

if TYPE_CHECKING:
    from lab.emulation.machine import Machine

Binary = Callable[[Value, Value], Value]
COMPARISONS = {"lt": "lt", "lte": "le", "gt": "gt", "gte": "ge", "eq": "eq", "noteq": "ne"}
FORMS = {f"compare_{key}": (name, "") for key, name in COMPARISONS.items()} | {
    form + name: (name, form) for name in OPERATORS.values() for form in ("", "i")
}
ASKING = {*COMPARISONS.values(), "and", "or"}  # They make no numbers.
SEQUENCES = list, tuple, range, deque
FIELD = re.compile(r"%(?:%|([-+ #0]*)(\d*)(\.\d+)?(\w))")


def operators(machine: Machine) -> dict[str, Binary]:
    """Each operator under the name by which rewritten code calls it."""
    return {key: _operator(machine, name, form) for key, (name, form) in FORMS.items()}


def _operator(machine: Machine, name: str, form: str) -> Binary:
    function: Binary = getattr(operator, f"__{form}{name}__")
    general = partial(_general, machine, name, function, form == "i")
    # A method that is called by name costs less than one that Python looks up for an operator.
    alike: dict[type, Binary] = {
        kind: getattr(kind, f"__{form}{name}__", function) for kind in (Float, Scalar, Array)
    }
    alike[int] = partial(_of_integers, machine, name) if name in ("truediv", "pow") else function

    def apply(a: Value, b: Value) -> Value:
        kind, other = type(a), type(b)
        try:
            if kind in alike and other in alike:
                try:
                    return alike[kind](a, b) if kind is other or other is int else function(a, b)
                except Mixed:
                    pass
            elif kind is float or other is float:
                return apply(machine.read(a), machine.read(b))
            return general(a, b)
        except Complex:
            raise refusal(COMPLEX) from None

    return apply


def _general(
    machine: Machine, name: str, function: Binary, in_place: bool, a: Value, b: Value
) -> Value:
    if name == "mod" and isinstance(a, str):
        return _formatted(a, machine.shown(b))
    if type(a) is Seconds or type(b) is Seconds:
        result = function(plain(a), plain(b))
        return Seconds(result) if name == "add" else machine.read(result)
    if name in ASKING and type(a) in (list, tuple, dict, set):
        return function(*map(machine.contents, (a, b))) if not in_place else function(a, b)
    a, b = machine.operand(a), machine.operand(b)
    if is_complex(a) or is_complex(b):
        raise refusal(COMPLEX)
    packages = {package_of(type(a)), package_of(type(b))}
    if packages & COMPUTING:
        if name not in ASKING:
            raise refusal()
        return function(plain(a), plain(b))
    if isinstance(b, SEQUENCES) and _takes_sequences(a, name):
        b = as_array(machine, b)
    elif isinstance(a, SEQUENCES) and _takes_sequences(b, name) and not in_place:
        a = as_array(machine, a)
    if name in ("truediv", "pow") and isinstance(a, int) and isinstance(b, int):
        return _of_integers(machine, name, int(a), int(b))
    if name not in ASKING and name != "matmul" and (_holds_objects(a) or _holds_objects(b)):
        each = np.frompyfunc(getattr(machine, name), 2, 1)
        operands = (whole(x, object) if isinstance(x, Array) else unwrapped(x) for x in (a, b))
        return each(*operands, out=a if in_place and _holds_objects(a) else None)
    if in_place and isinstance(a, np.ndarray):  # NumPy says why integers cannot take floats.
        return function(a, plain(b))
    if name == "truediv" and _is_integral(a) and _is_integral(b):
        return exact_quotient(a, b, machine.arithmetic)
    if isinstance(a, Array) and isinstance(b, Array):
        stays = in_place and not isinstance(a, Scalar)
        a, b = (a, converted(b, a.arithmetic)) if stays else machine.together((a, b))
    result = unwrapped(function(a, b))
    if is_complex(result):
        raise refusal(COMPLEX)
    # The user's own methods were followed, and a ratio of two dates is data.
    if not is_float(result) or isinstance(a, Proxy) or isinstance(b, Proxy) or packages & SHOWING:
        return machine.read(result)
    if all(isinstance(x, int | Fraction | np.integer) for x in (a, b)):  # such as a fraction's root
        return function(machine.number(a), machine.number(b))
    raise refusal()


def _takes_sequences(value: object, name: str) -> bool:
    """NumPy makes an array of a list, unless it can repeat the list."""
    repeats = name == "mul" and isinstance(value, np.integer)
    return (
        isinstance(value, np.ndarray | np.generic | Array)
        and type(value) is not Float
        and not repeats
    )


def _holds_objects(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object


def _is_integral(value: object) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biu"
    return isinstance(value, int)


def _of_integers(machine: Machine, name: str, a: int, b: int) -> Value:
    """As in Python, a quotient or a negative power of integers is exact until it is rounded."""
    if name == "truediv":
        if not b:
            raise ZeroDivisionError("division by zero")
        return Float.of(exact_quotient(a, b, machine.arithmetic))
    if b >= 0:
        return a**b
    if not a or -b * a.bit_length() > 10**6:
        return machine.number(a) ** b
    return Float.of(array(Fraction(a) ** b, machine.arithmetic))


def _formatted(template: str, values: Value) -> str:
    """The % operator, which would make a float64 of each number first."""
    if isinstance(values, dict) or "*" in template:
        return str(template % plain(values))
    given = list(values) if isinstance(values, tuple) else [values]
    fields = iter(range(len(given)))

    def field(match: re.Match[str]) -> str:
        flags, width, places, kind = match.groups()
        i = next(fields, None) if kind else None
        if i is None or not isinstance(given[i], Array) or kind not in "eEfFgG":
            return match[0]
        if given[i].exact().dtype != object:
            given[i] = plain(given[i])
            return match[0]
        sign, zeros = "+" * ("+" in flags) or " " * (" " in flags), f"0{width}" * ("0" in flags)
        given[i] = format(given[i].item(), f"{sign}{zeros}{places or '.6'}{kind}")
        return f"%{'-' * ('-' in flags)}{width}s"

    return FIELD.sub(field, template) % tuple(given)

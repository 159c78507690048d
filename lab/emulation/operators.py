"""Python's operators, on a machine whose floats are those of the format."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from lab.arithmetic import Array, Scalar, array
from lab.arithmetic.arrays.core import Mixed
from lab.arithmetic.arrays.floats import Complex, Float, exact_quotient
from lab.emulation.packages import COMPUTING, package_of
from lab.emulation.places import refusal
from lab.emulation.proxies import unwrapped
from lab.emulation.rewriting import OPERATORS
from lab.emulation.values import COMPLEX, Seconds, Value, converted, is_complex, plain

if TYPE_CHECKING:
    from lab.emulation.machine import Machine

Binary = Callable[[Value, Value], Value]
QUICK = frozenset({Float, Scalar, Array, int})
COMPARISONS = {"lt": "lt", "lte": "le", "gt": "gt", "gte": "ge", "eq": "eq", "noteq": "ne"}
FIELD = re.compile(r"%(?:%|([-+ #0]*)(\d*)(\.\d+)?(\w))")


def operators(machine: Machine) -> dict[str, Binary]:
    """Each operator under the name by which rewritten code calls it."""
    table = {f"compare_{key}": _operator(machine, name) for key, name in COMPARISONS.items()}
    for name in OPERATORS.values():
        table[name], table[f"i{name}"] = _operator(machine, name), _operator(machine, name, "i")
    table["compare_in"] = lambda x, items: machine.read(x) in machine.shown(items)
    table["compare_notin"] = lambda x, items: machine.read(x) not in machine.shown(items)
    return table


def _operator(machine: Machine, name: str, form: str = "") -> Binary:
    function: Binary = getattr(operator, f"__{form}{name}__")
    makes_floats = name in ("truediv", "pow")

    def apply(a: Value, b: Value) -> Value:
        if type(a) in QUICK and type(b) in QUICK:
            if makes_floats and type(a) is int is type(b):
                return _of_integers(machine, name, a, b)
            try:
                return function(a, b)
            except Mixed:
                pass
            except Complex:
                raise refusal(COMPLEX) from None
        return general(a, b)

    def general(a: Value, b: Value) -> Value:
        if name == "mod" and isinstance(a, str):
            return _formatted(a, machine.deeply(b))
        if type(a) is Seconds or type(b) is Seconds:
            result = function(plain(a), plain(b))
            return Seconds(result) if name == "add" else machine.read(result)
        if name in COMPARISONS.values() and isinstance(a, list | tuple):
            a, b = machine.deeply(a), machine.deeply(b)
        a, b = machine.operand(a), machine.operand(b)
        for x in a, b:
            if is_complex(x):
                raise refusal(COMPLEX)
            if package_of(type(x)) in COMPUTING and name not in (
                *COMPARISONS.values(),
                "and",
                "or",
            ):
                raise refusal()
        if makes_floats and isinstance(a, int) and isinstance(b, int):
            return _of_integers(machine, name, int(a), int(b))
        if name == "truediv" and all(map(_is_integral, (a, b))):
            in_place = form and isinstance(a, np.ndarray)  # NumPy's own error says why not.
            return function(a, b) if in_place else exact_quotient(a, b, machine.arithmetic)
        if isinstance(a, Array) and isinstance(b, Array):
            in_place = form and not isinstance(a, Scalar)
            a, b = (a, converted(b, a.arithmetic)) if in_place else machine.together((a, b))
        try:
            return (
                machine.fresh(result)
                if _is_new_float(result := function(a, b))
                else unwrapped(result)
            )
        except Complex:
            raise refusal(COMPLEX) from None

    return apply


def _is_new_float(value: object) -> bool:
    return isinstance(value, float | np.ndarray | np.floating)


def _is_integral(value: object) -> bool:
    if isinstance(value, np.ndarray | np.generic | list | tuple):
        return (not isinstance(value, list | tuple) and value.dtype.kind in "biu") or _integers(
            value
        )
    return isinstance(value, int)


def _integers(value: object) -> bool:
    return isinstance(value, list | tuple) and all(map(_is_integral, value))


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

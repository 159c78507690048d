"""The `math` module. Its functions of integers need no entry."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import partial, reduce
from typing import TYPE_CHECKING

import numpy as np
from attrs import evolve

from lab.arithmetic import Array, array, fma
from lab.arithmetic.arrays.floats import Float, raise_as_python
from lab.arithmetic.arrays.signatures import Function
from lab.arithmetic.arrays.ufuncs import UFUNCS, function
from lab.emulation.libraries.python import TABLE as PYTHON
from lab.emulation.values import Value, as_fraction, plain

if TYPE_CHECKING:
    from lab.emulation.machine import Machine


def _real(machine: Machine, value: Value) -> Array:
    if type(value) is Float:
        return value
    if isinstance(value, str):
        raise TypeError("must be real number, not str")
    number: Array = PYTHON[float](machine, value)
    return number


def _apply(theirs: Function, ours: Function, machine: Machine, /, *args: Value) -> Array:
    operands = [_real(machine, x) for x in args]
    operands = machine.together(operands) if args[1:] else operands
    return Float.of(raise_as_python(theirs, ours(*operands), *operands))


def _logarithm(name: str, machine: Machine, x: Value, base: Value = None, /) -> Array:
    if base is not None:
        return _logarithm(name, machine, x) / _logarithm(name, machine, base)
    if isinstance(x, int) and x > machine.arithmetic.format.largest:  # Python allows that too.
        shift = max(x.bit_length() - 200, 0)
        wide = function(name, array([x >> shift, 2], "float128"))
        return machine.number(wide[0] + shift * wide[1])
    return _apply(getattr(math, name), partial(function, name), machine, x)


def _fsum(machine: Machine, items: Iterable[Value], /) -> Array:
    terms = [_real(machine, x) for x in machine.iterable(items)]
    if not all(map(np.isfinite, terms)):
        return machine.number(math.fsum(plain(terms)))
    exactly = machine.arithmetic.replace(accumulate="exact")
    return machine.number(array(terms, evolve(exactly, stream=machine.arithmetic.stream)).sum())


def _hypot(machine: Machine, /, *sides: Value) -> Array:
    return Float.of(
        reduce(partial(function, "hypot"), [abs(_real(machine, x)) for x in sides or [0]])
    )


def _dist(machine: Machine, p: Iterable[Value], q: Iterable[Value], /) -> Array:
    return _hypot(
        machine, *(_real(machine, a) - _real(machine, b) for a, b in zip(p, q, strict=True))
    )


def _sumprod(machine: Machine, p: Iterable[Value], q: Iterable[Value], /) -> Value:
    return reduce(machine.add, (machine.mul(a, b) for a, b in zip(p, q, strict=True)), 0)


def _isclose(
    machine: Machine, a: Value, b: Value, *, rel_tol: Value = 1e-9, abs_tol: Value = 0
) -> bool:
    x, y = _real(machine, a), _real(machine, b)
    return any(
        np.isclose(p, q, rel_tol, 0) or np.isclose(p, q, 0, abs_tol) for p, q in ((x, y), (y, x))
    )


def _remainder(x: Array, y: Array) -> Array:
    if not (np.isfinite(x) and np.isfinite(y) and y != 0):
        return np.fmod(x, y)
    rest = np.fmod(x, y)  # This is exact, and so is taking one more y from over half of y.
    passes = abs(round(as_fraction(x) / as_fraction(y))) > abs(as_fraction(x) / as_fraction(y))
    return rest - np.copysign(y, x) if passes else rest


def _frexp(machine: Machine, value: Value, /) -> tuple[Array, int]:
    x = _real(machine, value)
    exponent = int(np.frexp(array(x, "float128"))[1])
    return _ldexp(machine, x, -exponent), exponent


def _ldexp(machine: Machine, value: Value, n: int, /) -> Array:
    x = _real(machine, value)
    if x.arithmetic.format.radix == 2 or x == 0 or not np.isfinite(x):
        return Float.of(raise_as_python(math.ldexp, x.scaleb(n), x, n))
    return machine.number(as_fraction(x) * Fraction(2) ** min(max(n, -(10**5)), 10**5))


def _ulp(x: Array) -> Array:
    size = abs(x)
    last = size == x.arithmetic.format.largest
    return size if np.isinf(x) else np.spacing(np.nextafter(size, 0) if last else size)


def _nextafter(machine: Machine, x: Value, y: Value, /, *, steps: int = 1) -> Array:
    return Float.of(reduce(UFUNCS[np.nextafter], [_real(machine, y)] * steps, _real(machine, x)))


def _question(ufunc: np.ufunc, machine: Machine, x: Value, /) -> bool:
    return bool(ufunc(0 if isinstance(x, int) else _real(machine, x)))


_BY_NAME = """
    exp exp2 expm1 log1p sin cos tan sinh cosh tanh cbrt degrees radians fmod erf erfc gamma
    lgamma
"""
_INVERSES = "sin cos tan tan2 sinh cosh tanh"
_FORMULAS: dict[str, Function] = {
    **{name: partial(function, name) for name in _BY_NAME.split()},
    **{f"a{name}": partial(function, f"arc{name}") for name in _INVERSES.split()},
    "sqrt": UFUNCS[np.sqrt],
    "pow": partial(function, "power"),
    "fabs": abs,
    "copysign": np.copysign,
    "remainder": _remainder,
    "ulp": _ulp,
    "fma": fma,
}
_OTHERS: dict[str, Function] = {
    **{name: partial(_logarithm, name) for name in ("log", "log2", "log10")},
    **{name: partial(_question, getattr(np, name)) for name in ("isnan", "isinf", "isfinite")},
    "fsum": _fsum,
    "hypot": _hypot,
    "dist": _dist,
    "sumprod": _sumprod,
    "prod": lambda machine, items, start=1: reduce(machine.mul, machine.iterable(items), start),
    "isclose": _isclose,
    "modf": lambda machine, x: tuple(map(Float.of, np.modf(_real(machine, x)))),
    "frexp": _frexp,
    "ldexp": _ldexp,
    "nextafter": _nextafter,
}
# Older Pythons lack a few.
TABLE: dict[object, Function] = {
    theirs: _OTHERS.get(name) or partial(_apply, theirs, _FORMULAS[name])
    for name in (*_FORMULAS, *_OTHERS)
    if (theirs := getattr(math, name, None))
}

"""Elementary functions of exact values, by MPFR with enough guard digits for any format."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import gmpy2
import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.exact import Exact, exact, exponent_of, out_of_range, special_events, stand_in
from lab.arithmetic.formats import Format

GUARD_DIGITS = 12

_ALIKE = "exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh cbrt hypot degrees radians"
MPFR_NAMES: dict[np.ufunc, str] = {
    **{getattr(np, name): name for name in _ALIKE.split()},
    **{getattr(np, f"arc{name}"): f"a{name}" for name in ("sin", "cos", "tan", "tan2")},
    **{getattr(np, f"arc{name}"): f"a{name}" for name in ("sinh", "cosh", "tanh")},
    np.power: "pow",
    np.rad2deg: "degrees",
    np.deg2rad: "radians",
}
# Functions with jumps are evaluated on the fractions themselves.
RATIONAL: dict[np.ufunc, Callable[..., Any]] = {
    np.sign: lambda x: 1 if x > 0 else -1,
    np.floor: math.floor,
    np.ceil: math.ceil,
    np.trunc: math.trunc,
    np.rint: round,
    np.floor_divide: lambda x, y: x // y,
    np.remainder: lambda x, y: x % y,
    np.fmod: lambda x, y: x - y * math.trunc(x / y),
}


def evaluate(ufunc: np.ufunc, numbers: Sequence[Any], format: Format) -> tuple[Exact, int]:
    """A value close enough to round in `format`, and the events met on the way."""
    operands = [exact(number) for number in numbers]
    if ufunc in RATIONAL:
        value = _rational(ufunc, operands)
    else:
        value = _transcendental(ufunc, operands, format)
    happened = special_events(value, operands) if isinstance(value, float) else 0
    return value, happened | 1 << codes.OPERATION


def _rational(ufunc: np.ufunc, operands: list[Exact]) -> Exact:
    stand_ins = [stand_in(x) for x in operands]
    with np.errstate(all="ignore"):
        special = float(ufunc(*stand_ins))
    if not any(isinstance(x, float) for x in operands):
        return exact(RATIONAL[ufunc](*operands)) or math.copysign(0, special)
    unchanged = ufunc in (np.remainder, np.fmod) and special == stand_ins[0] != 0
    return operands[0] if unchanged else exact(special)  # as in x % inf


def _transcendental(ufunc: np.ufunc, operands: list[Exact], format: Format) -> Exact:
    bits = math.ceil((format.digits + 2 * GUARD_DIGITS) * math.log2(10))
    # A large decimal argument must be read to its last place: think of sin(1e100).
    whole = max(0, *(0 if isinstance(x, float) else exponent_of(x, 2) for x in operands))
    context = gmpy2.context(precision=bits)
    result = getattr(context, MPFR_NAMES[ufunc])(*(gmpy2.mpfr(x, bits + whole) for x in operands))
    if context.overflow or context.underflow:
        return out_of_range(gmpy2.is_signed(result), 1 if context.overflow else -1)
    if format.radix == 10:  # Binary noise must not make 0.1**2 look inexact.
        return exact(f"{result:.{format.precision + GUARD_DIGITS}e}")
    return exact(result)

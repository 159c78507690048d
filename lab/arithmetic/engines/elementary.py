"""Elementary functions of exact values, by MPFR with enough guard digits for any format.

Functions go by their names in NumPy, or else in `math`.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import gmpy2
import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.conversions import Exact, exact, out_of_range, to_fraction, to_mpfr
from lab.arithmetic.exact import exponent_of, special_events, stand_in
from lab.arithmetic.formats import Format

GUARD_DIGITS = 12

_ALIKE = "exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh cbrt hypot degrees radians"
BEYOND_NUMPY = ("erf", "erfc", "gamma", "lgamma")
MPFR_NAMES = {
    **{name: name for name in (*_ALIKE.split(), *BEYOND_NUMPY)},
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    "power": "pow",
}
# Functions with jumps are evaluated on the fractions themselves.
RATIONAL: dict[str, Callable[..., Fraction | int]] = {
    "sign": lambda x: 1 if x > 0 else -1,
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "rint": round,
    "floor_divide": lambda x, y: x // y,
    "remainder": lambda x, y: x % y,
    "fmod": lambda x, y: x - y * math.trunc(x / y),
}


def evaluate(name: str, numbers: Sequence[object], format: Format) -> tuple[Exact, int]:
    """A value that rounds in `format` as the function's does, and the events met on the way."""
    operands = [exact(number, format.reach) for number in numbers]
    if name in RATIONAL:
        value = _rational(name, operands)
    else:
        value = _transcendental(name, operands, format)
    happened = special_events(value, operands) if isinstance(value, float) else 0
    return value, happened | 1 << codes.OPERATION


def _rational(name: str, operands: list[Exact]) -> Exact:
    stand_ins = [stand_in(x) for x in operands]
    with np.errstate(all="ignore"):
        special = float(getattr(np, name)(*stand_ins))
    if not any(isinstance(x, float) for x in operands):
        return exact(RATIONAL[name](*map(to_fraction, operands))) or math.copysign(0, special)
    unchanged = name in ("remainder", "fmod") and special == stand_ins[0] != 0
    return operands[0] if unchanged else exact(special)  # as in x % inf


def _transcendental(name: str, operands: list[Exact], format: Format) -> Exact:
    bits = math.ceil((format.digits + 2 * GUARD_DIGITS) * math.log2(10))
    # A large decimal argument must be read to its last place: think of sin(1e100).
    whole = max(0, *(0 if isinstance(x, float) else exponent_of(x, 2) for x in operands))
    arguments = [to_mpfr(x, bits + whole) for x in operands]
    with gmpy2.context(precision=bits) as context:
        result = getattr(context, MPFR_NAMES[name])(*arguments)
        result = result[0] if name == "lgamma" else result
        if context.overflow or context.underflow:
            direction = 1 if context.overflow else -1
            return out_of_range(gmpy2.is_signed(result), direction, format.reach)
        if format.radix == 10:  # Binary noise must not make 0.1**2 look inexact.
            return exact(f"{result:.{format.precision + GUARD_DIGITS}e}")
    value = exact(result, format.reach)
    if isinstance(value, float) or not result.rc:
        return value
    # MPFR says to which side it rounded, and sin(1e-30) must stay below 1e-30.
    return value - abs(value) * gmpy2.mpq(1 if result.rc > 0 else -1, 2 ** (bits + 1))

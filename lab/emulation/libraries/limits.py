"""`np.finfo` and `sys.float_info`, which describe the format."""

from __future__ import annotations

import math
from fractions import Fraction
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np

from lab.arithmetic import Format, array
from lab.arithmetic.arrays.signatures import Function
from lab.emulation.libraries.python import pretended
from lab.emulation.values import Value

if TYPE_CHECKING:
    from lab.emulation.machine import Machine


def _safe_digits(format: Format) -> int:
    """The decimal digits that always survive storing."""
    return format.precision if format.radix == 10 else int((format.precision - 1) * math.log10(2))


def _decades(value: Fraction) -> float:
    return math.log10(value.numerator) - math.log10(value.denominator)


def _finfo(machine: Machine, dtype: Value) -> SimpleNamespace | np.finfo[np.floating]:
    theirs = np.finfo(pretended(dtype) if hasattr(dtype, "arithmetic") else dtype)
    if theirs.dtype != float:
        return theirs
    format = machine.arithmetic.format
    numbers = {
        "eps": format.epsilon,
        "epsneg": format.epsilon / format.radix,
        "max": format.largest,
        "min": -format.largest,
        "tiny": format.smallest_normal,
        "smallest_normal": format.smallest_normal,
        "smallest_subnormal": format.smallest_subnormal,
        "resolution": Fraction(1, 10 ** _safe_digits(format)),
    }
    return SimpleNamespace(
        **{name: array(value, machine.arithmetic) for name, value in numbers.items()},
        precision=_safe_digits(format),
        nmant=format.precision - 1,
        machep=1 - format.precision,
        negep=-format.precision,
        minexp=format.emin,
        maxexp=format.emax + 1,
        dtype=theirs.dtype,
    )


def float_info(machine: Machine) -> SimpleNamespace:
    format = machine.arithmetic.format
    return SimpleNamespace(
        epsilon=machine.number(format.epsilon),
        max=machine.number(format.largest),
        min=machine.number(format.smallest_normal),
        radix=format.radix,
        mant_dig=format.precision,
        dig=_safe_digits(format),
        max_exp=format.emax + 1,
        min_exp=format.emin + 1,
        max_10_exp=math.floor(_decades(format.largest) - 1e-9),
        min_10_exp=math.ceil(_decades(format.smallest_normal) - 1e-9),
        rounds={"toward_zero": 0, "nearest": 1, "up": 2, "down": 3}.get(
            machine.arithmetic.rounding, -1
        ),
    )


TABLE: dict[object, Function] = {np.finfo: _finfo}

"""`np.finfo` and `sys.float_info`, which describe the format."""

from __future__ import annotations

import math
from fractions import Fraction
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np

from lab.arithmetic import finfo
from lab.arithmetic.arrays.signatures import Function
from lab.emulation.libraries.python import pretended
from lab.emulation.values import Value

if TYPE_CHECKING:
    from lab.emulation.machine import Machine


def _decades(value: Fraction) -> float:
    return math.log10(value.numerator) - math.log10(value.denominator)


class _Float(finfo):
    """The format, as the type that emulated code takes for float64."""

    dtype = np.dtype(float)


def _finfo(machine: Machine, dtype: Value) -> finfo | np.finfo[np.floating]:
    theirs = np.finfo(pretended(dtype) if hasattr(dtype, "arithmetic") else dtype)
    if theirs.dtype != float:
        return theirs
    return _Float(machine.arithmetic)


def float_info(machine: Machine) -> SimpleNamespace:
    format = machine.arithmetic.format
    return SimpleNamespace(
        epsilon=machine.number(format.epsilon),
        max=machine.number(format.largest),
        min=machine.number(format.smallest_normal),
        radix=format.radix,
        mant_dig=format.precision,
        dig=finfo(format).precision,
        max_exp=format.emax + 1,
        min_exp=format.emin + 1,
        max_10_exp=math.floor(_decades(format.largest) - 1e-9),
        min_10_exp=math.ceil(_decades(format.smallest_normal) - 1e-9),
        rounds={"toward_zero": 0, "nearest": 1, "up": 2, "down": 3}.get(
            machine.arithmetic.rounding, -1
        ),
    )


TABLE: dict[object, Function] = {np.finfo: _finfo}

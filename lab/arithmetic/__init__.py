"""Emulated arithmetic: formats, rounding, compiled kernels and the array type."""

from lab.arithmetic import dispatch
from lab.arithmetic.arrays import Array, array, fma
from lab.arithmetic.formats import FORMATS, Format
from lab.arithmetic.settings import Arithmetic, ArithmeticLike, as_arithmetic
from lab.arithmetic.tally import events
from lab.arithmetic.threading import threads

__all__ = [
    "FORMATS",
    "Arithmetic",
    "ArithmeticLike",
    "Array",
    "Format",
    "array",
    "as_arithmetic",
    "dispatch",
    "events",
    "fma",
    "threads",
]

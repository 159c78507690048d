"""Emulated arithmetic: formats, rounding, compiled kernels and the array type."""

from lab.arithmetic.arrays import Array, Scalar, arithmetic_of, array, fma
from lab.arithmetic.compiled.threading import threads
from lab.arithmetic.formats import FORMATS, Format
from lab.arithmetic.limits import finfo
from lab.arithmetic.settings import Arithmetic, ArithmeticLike, as_arithmetic
from lab.arithmetic.tally import events

__all__ = [
    "FORMATS", "Arithmetic", "ArithmeticLike", "Array", "Format", "Scalar", "arithmetic_of",
    "array", "as_arithmetic", "events", "finfo", "fma", "threads",
]  # fmt: skip

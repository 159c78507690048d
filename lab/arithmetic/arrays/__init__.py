"""The array that carries its arithmetic, and NumPy's protocols on it."""

from lab.arithmetic.arrays import dispatch, operands, products
from lab.arithmetic.arrays.core import Array, Scalar
from lab.arithmetic.arrays.operands import _unpickle, arithmetic_of, array, fma

# Stored pickles name `_unpickle` in this package.
__all__ = [
    "Array",
    "Scalar",
    "_unpickle",
    "arithmetic_of",
    "array",
    "dispatch",
    "fma",
    "operands",
    "products",
]

"""The array that carries its arithmetic, and NumPy's protocols on it."""

from lab.arithmetic.arrays import dispatch, products
from lab.arithmetic.arrays.core import Array, Scalar, _unpickle, arithmetic_of, array, fma

# Stored pickles name `_unpickle` in this package.
__all__ = ["Array", "Scalar", "_unpickle", "arithmetic_of", "array", "dispatch", "fma", "products"]

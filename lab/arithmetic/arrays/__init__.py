"""The array that carries its arithmetic, and NumPy's protocols on it."""

from lab.arithmetic.arrays.core import Array, _unpickle, array, fma

# Stored pickles name `_unpickle` in this package.
__all__ = ["Array", "_unpickle", "array", "fma"]

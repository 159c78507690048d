"""Names for the plain NumPy arrays that travel beside lab arrays."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Shape: TypeAlias = tuple[int, ...]
Axes: TypeAlias = int | tuple[int, ...] | None

# Numbers without loss: float64, or objects from `decimal` and the untyped gmpy2.
Exacts: TypeAlias = NDArray[Any]
# Whatever `lab.array` can round, lab arrays included.
Numbers: TypeAlias = ArrayLike | Fraction | Decimal | Sequence[object]

"""Stand floats in for numbers of any type, so that NumPy can sort and compare them."""

import math
from collections.abc import Sequence

import numpy as np

from lab.arithmetic.exact import each
from lab.arithmetic.kinds import Exacts, Floats


def ranks(operands: Sequence[Exacts]) -> tuple[list[Floats], dict[float, object]]:
    """Floats with the order and the signs of the operands, and the number behind each.

    Zeros, infinities and NaN stand for themselves.
    """
    numbers = {x for data in operands for x in np.ravel(data) if x == x}
    finite = sorted(x for x in numbers if x not in (0, math.inf, -math.inf))
    zero = sum(x < 0 for x in finite)
    rank = {x: float(i - zero + (i >= zero)) for i, x in enumerate(finite)}
    keys = [
        np.asarray(each(lambda x: rank.get(x) or float(x), data), float)[()] for data in operands
    ]
    return keys, dict(zip(rank.values(), rank, strict=True))

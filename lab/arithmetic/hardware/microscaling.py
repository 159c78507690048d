"""The Open Compute Project's MX formats, in which 32 small floats share one power of two."""

import math

import numpy as np

from lab.arithmetic.arrays import Array, arithmetic_of, array
from lab.arithmetic.compiled.blocks import compiled_microscale
from lab.arithmetic.exact import as_numbers
from lab.arithmetic.formats import FORMATS
from lab.arithmetic.kinds import Numbers

ELEMENTS = {
    "mxfp8_e4m3": FORMATS["float8_e4m3fn"],
    "mxfp8_e5m2": FORMATS["float8_e5m2"],
    "mxfp6_e3m2": FORMATS["float6_e3m2fn"],
    "mxfp6_e2m3": FORMATS["float6_e2m3fn"],
    "mxfp4_e2m1": FORMATS["float4_e2m1fn"],
}


def quantise(x: Numbers, format: str) -> Array:
    """Round x, once, to an MX format in blocks of 32 along its last axis. Gives a float32 array.

    Each block is scaled so that its largest entry has the top exponent of the small format. So
    one outlier costs its neighbours their digits:

    >>> print(quantise([0.3, 1.1, 2.9], "mxfp4_e2m1"), quantise([0.3, 1.1, 29], "mxfp4_e2m1"))
    [0.25 1.   3.  ] [ 0.  2. 24.]
    """
    if not isinstance(format, str) or format not in ELEMENTS:
        raise ValueError(f"unknown block format {format!r}; choose from {', '.join(ELEMENTS)}")
    element = ELEMENTS[format]
    numbers = array(x).exact() if arithmetic_of(x) else as_numbers(x)
    if numbers.dtype != float:  # Rounding to odd on the way changes no later rounding.
        numbers = array(numbers, "float64:rounding=odd").exact()
    *batch, length = numbers.shape or (1,)
    rows = np.ascontiguousarray(numbers).reshape(math.prod(batch), length)
    rounded, shifter = np.empty_like(rows), 1.5 * 2.0 ** (53 - element.precision)
    compiled_microscale()(
        rows, rounded, float(element.smallest_normal), shifter, float(element.largest)
    )
    return array(rounded.reshape(numbers.shape), "float32")[()]

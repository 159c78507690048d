"""Rounding to the 8-bit formats that have no negative zero."""

from collections.abc import Iterator
from functools import partial

import gfloat.formats
import ml_dtypes
import numpy as np
import pychop

import lab
from benchmarks.race import Race


def races(rng: np.random.Generator) -> Iterator[Race]:
    # ml_dtypes rounds float64 through float32, so only float32 values round alike.
    x = rng.normal(size=int(rng.integers(800_000, 1_200_000))).astype(np.float32).astype(float)
    for format, precision in ("float8_e4m3fnuz", 4), ("float8_e5m2fnuz", 3):
        peers = {"ml_dtypes": partial(x.astype, getattr(ml_dtypes, format))}
        peers |= _p3109(x, precision, "finite")  # It differs only in saturating.
        yield Race("round 10⁶", format, 5, partial(lab.array, x, format), peers)
    for precision in range(2, 7):
        format = f"binary8p{precision}se"
        ours = partial(lab.array, x, format)
        yield Race("round 10⁶", format, 5, ours, _p3109(x, precision, "extended"))


def _p3109(x: np.ndarray, precision: int, domain: str) -> dict[str, partial[np.ndarray]]:
    info = gfloat.formats.format_info_p3109(8, precision, domain=gfloat.Domain[domain.title()])
    return {
        "gfloat": partial(gfloat.round_ndarray, info, x),
        "pychop": partial(pychop.p3109_quantize, x, pychop.P3109Format(8, precision, True, domain)),
    }

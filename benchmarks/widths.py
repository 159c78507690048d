"""Races for the narrowest and the widest formats, and what exact sums and counted events cost."""

import decimal
import operator
from collections.abc import Iterator
from functools import partial

import gfloat.formats
import ml_dtypes
import numpy as np
import pychop
from numpy_quaddtype import QuadPrecDType

import lab
from benchmarks.race import Race, as_floats


def close(ours: object, theirs: object) -> bool:
    """For sums that are taken in another order, or with fewer roundings."""
    return np.allclose(as_floats(ours), as_floats(theirs), rtol=0, atol=1e-3)


def eight_bits(rng: np.random.Generator) -> Iterator[Race]:
    """Rounding to the formats that have no negative zero."""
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


def float128(rng: np.random.Generator) -> Iterator[Race]:
    n = int(rng.integers(80, 120))
    data = rng.normal(size=(2, 10 * n, n))
    ours, theirs = lab.array(data, "float128") / 3, data.astype(QuadPrecDType()) / 3

    def all_bits(x: lab.Array, y: np.ndarray) -> bool:
        """Three float64s hold a float128."""
        for _ in range(3):
            head = np.asarray(x)
            x, y = x - head, y - head.astype(QuadPrecDType())
        return not (x.any() or np.any(y != 0))

    for work, operation, agree in (
        ("add 10⁵", operator.add, all_bits),
        ("multiply 10⁵", operator.mul, all_bits),
        ("sum 10⁵", lambda x, y: x.sum(), all_bits),
        ("matrix product 100 × 100", lambda x, y: x[:n] @ y[:n], close),
    ):
        peers = {"numpy-quaddtype": partial(operation, *theirs)}
        yield Race(work, "float128", 2, partial(operation, *ours), peers, agree)


def decimals(rng: np.random.Generator) -> Iterator[Race]:
    x, y = lab.array(rng.normal(size=(2, int(rng.integers(80_000, 120_000)))), "dec8")
    context = decimal.Context(8)
    to_decimal = np.frompyfunc(context.create_decimal, 1, 1)
    bare = to_decimal(np.asarray(x)), to_decimal(np.asarray(y))

    def in_context(operation: np.ufunc) -> object:
        with decimal.localcontext(context):
            return operation(*bare)

    for operation in np.add, np.multiply:
        peers = {"bare decimal": partial(in_context, operation)}
        yield Race(f"{operation.__name__} 10⁵", "dec8", 1 / 2, partial(operation, x, y), peers)


def watched(rng: np.random.Generator) -> Iterator[Race]:
    data = rng.normal(size=(2, *[int(rng.integers(180, 220))] * 2))
    plain = partial(np.matmul, *lab.array(data, "float32"))

    def counted() -> lab.Array:
        with lab.events():
            return plain()

    exact = partial(np.matmul, *lab.array(data, "float32:accumulate=exact"))
    peers = {"the plain product": plain}
    yield Race("product 200 × 200, exact sums", "float32", 1 / 30, exact, peers, close)
    yield Race("product 200 × 200, under events", "float32", 1 / 5, counted, peers)


def races(rng: np.random.Generator) -> Iterator[Race]:
    for group in eight_bits, float128, decimals, watched:
        yield from group(rng)

"""Races for float128 and the decimals, and what exact sums and counted events cost."""

import decimal
import operator
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy_quaddtype import QuadPrecDType

import lab
from benchmarks.race import Race, as_floats


def close(ours: object, theirs: object) -> bool:
    """For sums that are taken in another order, or with fewer roundings."""
    return np.allclose(as_floats(ours), as_floats(theirs), rtol=0, atol=1e-3)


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
    for group in float128, decimals, watched:
        yield from group(rng)

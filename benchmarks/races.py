"""What is raced, against whom, and for what target."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from operator import attrgetter
from typing import TypeVar

import apytypes
import gfloat.formats
import mpmath
import numpy as np

import lab
from benchmarks import emulating, explaining, hardware, peers, waits, widths
from benchmarks.peers import NATIVE, apy
from benchmarks.race import Program, Race, as_floats, same_bits
from lab import solvers
from lab.solvers.direct.reflections import triangularise

Races = Iterator[Race]
Number = TypeVar("Number", lab.Array, mpmath.mpf, np.floating)
ELEMENTWISE = {
    "add 10⁶": (5, lambda x, y: x + y),
    "multiply 10⁶": (3, lambda x, y: x * y),
    "add, transposed": (2, lambda x, y: x + y.T),
    "add, a sliced block": (2, lambda x, y: x[1:, 100:900] + y[:-1, 200:]),
    "multiply, every other column": (2, lambda x, y: x[:, ::2] * y[:, 1::2]),
    "add, broadcast": (2, lambda x, y: x + y[0]),
    "multiply, outer": (2, lambda x, y: x[:, :1] * y[:1]),
}


def stored(x: np.ndarray, format: str) -> tuple[lab.Array, np.ndarray, apytypes.APyFloatArray]:
    """The same numbers for the lab, the native type and APyTypes."""
    ours = lab.array(x, format)
    return ours, np.asarray(ours).astype(NATIVE[format][1]), apy(np.asarray(ours), format)


def kernels(format: str, rng: np.random.Generator) -> Races:
    name, dtype = NATIVE[format]
    # ml_dtypes rounds float64 through float32, so only float32 values round alike.
    data = rng.normal(size=(2, 1000, 1000)).astype(np.float32).astype(float)
    info = getattr(gfloat.formats, "format_info_" + {"float16": "binary16"}.get(format, format))
    for label, target, x in ("round 10⁶", 5, data[0]), ("round, sliced", 2, data[0, :, ::2]):
        casts = {name: partial(x.astype, dtype), "APyTypes": partial(apy, x, format)}
        casts |= {
            "gfloat": partial(gfloat.round_ndarray, info, x),
            "pychop": partial(peers.chopper(format), x),
        }
        yield Race(label, format, target, partial(lab.array, x, format), casts)

    x, y = stored(data[0], format), stored(data[1], format)
    for label, (target, operation) in ELEMENTWISE.items():
        ours, native, other = (partial(operation, *pair) for pair in zip(x, y, strict=True))
        yield Race(label, format, target, ours, {name: native, "APyTypes": other})

    (a, p, s), (b, q, t) = ([part.ravel() for part in each] for each in (x, y))
    sums = {name: lambda: peers.by_reduce(p, 0), "APyTypes": s.sum}
    yield Race("sum 10⁶", format, 2, a.sum, sums)
    yield Race(
        "dot 10⁶",
        format,
        2,
        lambda: a @ b,
        {name: lambda: peers.by_reduce(p * q, 0), "APyTypes": lambda: s @ t},
    )

    drawn = tuple(map(int, rng.integers(50, 300, 3)))
    for (m, k, n), label in (
        ((200, 200, 200), "200 × 200"),
        (drawn, "{} × {} × {}, drawn".format(*drawn)),
    ):
        (A, P, S), (B, Q, T) = (
            stored(rng.normal(size=(m, k)), format),
            stored(rng.normal(size=(k, n)), format),
        )
        products = {name: partial(peers.matmul, P, Q), "APyTypes": partial(S.__matmul__, T)}
        yield Race(f"matrix product {label}", format, 6, partial(np.matmul, A, B), products)

    def add_in(mode: apytypes.QuantizationMode) -> apytypes.APyFloatArray:
        with apytypes.APyFloatQuantizationContext(mode):
            return s + t

    def neighbours(ours: lab.Array, theirs: apytypes.APyFloatArray) -> bool:
        """Random bits differ, so each sum need only be a neighbour of the other."""
        return np.allclose(as_floats(ours), as_floats(theirs), rtol=2.01 * a.u, atol=0)

    modes = apytypes.QuantizationMode
    for mode, theirs, target, agree in (
        ("up", modes.TO_POS, 8, same_bits),
        ("stochastic", modes.STOCH_WEIGHTED, 40, neighbours),
    ):
        operands = (lab.array(part, lab.Arithmetic(format, mode)) for part in (a, b))
        yield Race(
            f"add 10⁶, {mode}",
            format,
            target,
            partial(np.add, *operands),
            {"APyTypes": partial(add_in, theirs)},
            agree,
        )


def variants(
    algorithm: Callable[..., object], A: np.ndarray, format: str, orders: str = "CF"
) -> dict[str, Program]:
    """The native peer in each memory order, and with each way of summing."""
    ways = product(orders, (peers.by_reduce, peers.by_scan))
    return {f"{NATIVE[format][0]}, {i}": partial(algorithm, A, *way) for i, way in enumerate(ways)}


def factorisations(format: str, rng: np.random.Generator) -> Races:
    drawn = int(rng.integers(300, 3000)), int(rng.integers(20, 80))
    for (m, n), target, note in ((1000, 100), 3, ""), ((20_640, 9), 2, ""), (drawn, 2, ", drawn"):
        A, P, _ = stored(rng.normal(size=(m, n)), format)
        others = variants(peers.mgs, P, format) | {
            "APyTypes": partial(peers.mgs_in_apytypes, np.asarray(A), format)
        }
        yield Race(
            f"MGS {m} × {n}{note}",
            format,
            target,
            partial(solvers.modified_gram_schmidt, A),
            others,
        )
        reflect = partial(lambda A, n: triangularise(A, n)[1], A, n)
        yield Race(
            f"Householder {m} × {n}{note}",
            format,
            target,
            reflect,
            variants(peers.householder, P, format),
        )

    A, P, _ = stored(rng.normal(size=(10**5, 10, 2)), format)
    yield Race(
        "MGS, 10⁵ of 10 × 2", format, 2, partial(solvers.modified_gram_schmidt, A),
        variants(peers.mgs, np.moveaxis(P, 0, -1), format, "C"),
        lambda ours, theirs: same_bits(ours, [np.moveaxis(part, -1, 0) for part in theirs]),
    )  # fmt: skip
    Ab, P, _ = stored(rng.normal(size=(10**5, 10, 3)), format)
    solve = partial(lambda A, b: lab.lstsq(A, b, "mgs").x, Ab[..., :2].copy(), Ab[..., 2].copy())
    by_hand = variants(peers.lines_by_mgs, np.moveaxis(P, 0, -1), format, "C")
    yield Race("lab.lstsq, 10⁵ of 10 × 2", format, 2, solve, by_hand)

    Ab, P, _ = stored(rng.normal(size=(1000, 101)), format)
    solve = partial(solve.func, Ab[:, :-1], Ab[:, -1])
    yield Race(
        "lab.lstsq, MGS 1000 × 100", format, 4, solve, variants(peers.solve_by_mgs, P, format)
    )

    A, P, _ = stored(rng.normal(size=(100, 15)), format)
    small = partial(solvers.modified_gram_schmidt, A)
    yield Race("MGS 100 × 15", format, 1, small, variants(peers.mgs, P, format))
    yield Race(
        "MGS 100 × 15",
        format,
        20,
        small,
        {"pychop": partial(peers.mgs_in_pychop, np.asarray(A), format)},
    )


def elimination(format: str, rng: np.random.Generator) -> Races:
    name, drawn = NATIVE[format][0], int(rng.integers(200, 500))
    for n, note in (300, ""), (drawn, ", drawn"):
        A, P, _ = stored(rng.normal(size=(n, n)), format)
        others = {f"{name}, {order}": partial(peers.lu, P, order) for order in "CF"}
        factor = partial(lambda A: solvers.lu_decomposition(A).W, A)
        yield Race(f"LU {n} × {n}{note}", format, 2, factor, others)
    Ab, P, _ = stored(rng.normal(size=(300, 301)), format)
    others = {f"{name}, {order}": partial(peers.solve_by_lu, P, order) for order in "CF"}
    solve = partial(lambda A, b: attrgetter("x", "growth")(lab.solve(A, b)), Ab[:, :-1], Ab[:, -1])
    yield Race("lab.solve 300 × 300, with growth", format, 2, solve, others)


def loops(format: str, rng: np.random.Generator) -> Races:
    values = np.asarray(lab.array(rng.normal(size=1000), format)).tolist()

    def sum_of_squares(numbers: list[Number]) -> Number:
        total = numbers[0]
        for x in numbers:
            total = total + x * x
        return total

    def chopped() -> float:
        total = values[0]
        for x in values:
            total = chop(total + chop(x * x))
        return total

    mp, chop = mpmath.MPContext(), peers.chopper(format)
    mp.prec = peers.BITS[format][1] + 1
    ours, work = partial(sum_of_squares, list(lab.array(values, format))), "loop on single numbers"
    yield Race(
        work, format, 1, ours, {"mpmath": partial(sum_of_squares, list(map(mp.mpf, values)))}
    )
    yield Race(work, format, 50, ours, {"pychop": chopped})
    name, dtype = NATIVE[format]
    yield Race(work, format, None, ours, {name: partial(sum_of_squares, list(map(dtype, values)))})

    (A, P, _), (b, q, _) = (
        stored(rng.normal(size=(16_512, 9)), format),
        stored(rng.normal(size=16_512), format),
    )
    batches = np.split(rng.permutation(len(b)), len(b) // 64)

    def epoch() -> lab.Array:
        gradient = solvers.mean_gradient(A, b, iter(batches))
        *_, (w, _) = solvers.descend(gradient, np.zeros_like(A[0]), [0.05] * len(batches))
        return w

    yield Race(
        "epoch of batch-64 descent",
        format,
        None,
        epoch,
        {name: partial(peers.epoch, P, q, batches, 0.05)},
    )


def references(rng: np.random.Generator) -> Races:
    mp = mpmath.MPContext()
    mp.dps = 60

    def agree(ours: Sequence[mpmath.mpf], theirs: tuple[mpmath.matrix, mpmath.mpf]) -> bool:
        return all(abs(x - y) < 1e-50 for x, y in zip(map(mp.mpf, ours), theirs[0], strict=True))

    for m, n, target in (10, 2, 10), (100, 15, 40), (2000, 9, 40), (300, 50, 40):
        A, b = rng.normal(size=(m, n)), rng.normal(size=m)
        theirs = partial(mp.qr_solve, mp.matrix(A.tolist()), mp.matrix(b.tolist()))
        yield Race(
            f"reference {m} × {n}",
            "exact",
            target,
            partial(lab.reference.lstsq, A, b),
            {"mpmath": theirs},
            agree,
        )


def trial(rng: np.random.Generator, seed: int) -> dict[str, object]:
    return lab.lstsq(rng.normal(size=(400, 12)), rng.normal(size=400), "svd", "float32").columns()


def two_cores(rng: np.random.Generator) -> Races:
    def product_on(count: int, A: lab.Array) -> lab.Array:
        with lab.threads(count):
            return A @ A

    for format in NATIVE:
        A = lab.array(rng.normal(size=(800, 800)), format)
        yield Race(
            "product 800 × 800, two cores",
            format,
            1.7,
            partial(product_on, 2, A),
            {"one core": partial(product_on, 1, A)},
        )
    two, one = (partial(lab.sweep, trial, {"seed": range(600)}, workers=count) for count in (2, 1))
    yield Race(
        "sweep of 600 fits, two cores",
        "float32",
        1.7,
        two,
        {"one core": one},
        lambda x, y: x.equals(y),
    )


def all_races(rng: np.random.Generator) -> Races:
    apytypes.reset_thread_pool(1)
    groups = kernels, factorisations, elimination, loops, emulating.rewritten
    for group, format in product(groups, NATIVE):
        yield from group(format, rng)
    yield from emulating.compiled(rng)
    yield from widths.races(rng)
    yield from hardware.races(rng)
    yield from waits.default_method(rng)
    yield from explaining.races(rng)
    yield from references(rng)
    yield from two_cores(rng)

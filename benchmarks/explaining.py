"""`lab.explain`: against fpy2 run twice on single numbers, and for each operation on arrays."""

import math
import resource
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import fpy2
import numpy as np

import lab
from benchmarks.features import Measurement, apart, seconds
from benchmarks.race import Race, fastest, once
from lab.arithmetic.kinds import Floats


def series(x: float, n: int) -> float:
    s = x
    for k in range(1, n):
        s = s + x / k * x
    return s


def by_explain(x: float, n: int) -> tuple[float, float]:
    found = lab.explain(series, x, n, arithmetic="float32")
    return float(found.value), found.digits


def by_fpy(function: fpy2.Function, x: float, n: int) -> tuple[float, float]:
    """This gives only the digits: no condition number and no blame."""
    narrow, wide = (function(x, n, ctx=ctx) for ctx in (fpy2.FP32, fpy2.MPFloatContext(256)))
    error = abs(narrow.as_rational() / wide.as_rational() - 1)
    return float(narrow), min(-math.log10(error), 24 * math.log10(2))


def races(rng: np.random.Generator) -> Iterator[Race]:
    x, n = float(np.float32(rng.uniform(1, 2))), int(rng.integers(4000, 6000))
    yield Race(
        "explain, a loop on single numbers",
        "float32",
        2,
        partial(by_explain, x, n),
        {"fpy2": partial(by_fpy, fpy2.fpy(series), x, n)},
        lambda ours, theirs: ours[0] == theirs[0] and abs(ours[1] - theirs[1]) < 0.01,
    )


def horner(x: Floats, degree: int) -> Floats:
    y = x
    for _ in range(degree):
        y = y * x + 0.5
    return y


def each_operation(function: Callable[..., object], count: int, *args: object) -> str:
    formats = "float32", "float64"
    times = fastest(*(partial(lab.explain, function, *args, arithmetic=name) for name in formats))
    each = (f"{seconds(t / count)} in {name}" for t, name in zip(times, formats, strict=True))
    return f"{' and '.join(each)} for each operation"


def hundred_million() -> str:
    x = np.random.default_rng().random(10**6)
    time = once(partial(lab.explain, horner, x, 50, arithmetic="float64"))
    return f"{seconds(time)}, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB"


def measurements(folder: Path, rng: np.random.Generator) -> Iterator[Measurement]:
    n = int(rng.integers(90, 120))
    A, b, x = rng.normal(size=(5 * n, n)), rng.normal(size=5 * n), rng.random(1000 * n)
    cases = {
        "a matrix product": (lambda A: A.T @ A, 10 * n**3, A),
        "Householder": (lab.solvers.householder, 28 * n**3 // 3, A, b),
        "Horner's rule on a vector": (horner, 20 * x.size, x, 10),
        "single numbers": (series, 30 * n * 3, 1.25, 30 * n),
    }
    for name, case in cases.items():
        yield f"`lab.explain`, {name}", partial(each_operation, *case)
    yield "`lab.explain`, 10⁸ elementwise operations", partial(apart, hundred_million)

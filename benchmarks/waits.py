"""What users wait for, against a cheaper call of the lab's. A target of 1/20 is 20 times slower."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import lab
from benchmarks.race import Race, as_floats
from lab.arithmetic.kinds import Floats


def by_default(A: Floats, b: Floats, format: str) -> lab.Array:
    return lab.lstsq(A, b, arithmetic=format).x


def by_householder(A: Floats, b: Floats, format: str) -> lab.Array:
    return lab.lstsq(A, b, "householder", format).x


def same_solution(x: lab.Array, y: lab.Array) -> bool:
    """Two methods round differently. Even in bfloat16, the bound fails an x of zeros."""
    ours, theirs = as_floats(x), as_floats(y)
    return bool(np.linalg.norm(ours - theirs) < 8 * x.u**0.5 * np.linalg.norm(theirs))


def default_method(rng: np.random.Generator) -> Iterator[Race]:
    drawn = int(rng.integers(450, 550)), int(rng.integers(180, 220))
    for (m, n), note in ((500, 200), ""), (drawn, ", drawn"):
        A, b = rng.normal(size=(m, n)), rng.normal(size=m)
        for format in "float16", "bfloat16", "float32", "float64":
            yield Race(
                f"default method {m} × {n}{note}",
                format,
                1 / 20,
                partial(by_default, A, b, format),
                {"Householder": partial(by_householder, A, b, format)},
                same_solution,
            )

"""Plain Python loops under `compile=True`, against the same code on ml_dtypes' numbers."""

from collections.abc import Iterator
from functools import partial
from typing import TypeVar

import numpy as np
from ml_dtypes import bfloat16

import lab
from benchmarks.race import Race

Matrix = TypeVar("Matrix", np.ndarray, lab.Array)
Real = TypeVar("Real", float, np.floating)


def eliminate(A: Matrix) -> Matrix:
    A = A.copy()
    n = len(A)
    for k in range(n - 1):
        for i in range(k + 1, n):
            m = A[i, k] / A[k, k]
            for j in range(k, n):
                A[i, j] -= m * A[k, j]
    return A


def logistic(x: Real, r: Real, one: Real, steps: int) -> Real:
    for _ in range(steps):
        x = r * x * (one - x)
    return x


def races(rng: np.random.Generator) -> Iterator[Race]:
    A = (rng.normal(size=(80, 80)) + 20 * np.eye(80)).astype(bfloat16)
    ours = partial(lab.emulate(eliminate, "bfloat16", compile=True), A.astype(float))
    theirs = partial(eliminate, A)
    yield Race("triple-loop elimination 80, compiled", "bfloat16", 30, ours, {"ml_dtypes": theirs})

    start, steps = (rng.uniform(0.1, 0.9), 3.75, 1.0), int(rng.integers(80_000, 120_000))
    ours = partial(lab.emulate(logistic, "bfloat16", compile=True), *start, steps)
    theirs = partial(logistic, *map(bfloat16, start), steps)
    yield Race("recurrence, compiled", "bfloat16", 4, ours, {"ml_dtypes": theirs})

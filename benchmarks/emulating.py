"""`lab.emulate` against bare lab arrays, and `compile=True` against loops on ml_dtypes' numbers."""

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


def compiled(rng: np.random.Generator) -> Iterator[Race]:
    A = (rng.normal(size=(80, 80)) + 20 * np.eye(80)).astype(bfloat16)
    ours = partial(lab.emulate(eliminate, "bfloat16", compile=True), A.astype(float))
    theirs = partial(eliminate, A)
    yield Race("triple-loop elimination 80, compiled", "bfloat16", 30, ours, {"ml_dtypes": theirs})

    start, steps = (rng.uniform(0.1, 0.9), 3.75, 1.0), int(rng.integers(80_000, 120_000))
    ours = partial(lab.emulate(logistic, "bfloat16", compile=True), *start, steps)
    theirs = partial(logistic, *map(bfloat16, start), steps)
    yield Race("recurrence, compiled", "bfloat16", 4, ours, {"ml_dtypes": theirs})


def newton(x: lab.Array, steps: int) -> lab.Array:
    root = x
    for _ in range(steps):
        if abs(root * root - x) >= 0:
            root = (root + x / root) / 2
    return root


def product_of_arrays(A: lab.Array) -> lab.Array:
    n, C = len(A), np.zeros_like(A)
    for i in range(n):
        for j in range(n):
            for k in range(n):
                C[i, j] += A[i, k] * A[k, j]
    return C


def product_of_lists(A: list[list[lab.Array]]) -> list[list[lab.Array]]:
    n, C = len(A), [row.copy() for row in A]
    for i in range(n):
        for j in range(n):
            for k in range(n):
                C[i][j] += A[i][k] * A[k][j]
    return C


def power_method(A: lab.Array) -> lab.Array:
    x = A[0]
    for _ in range(20):
        y = np.dot(A, x)
        x = y / np.sqrt(np.sum(y * y))
    return x


def parabola(x: lab.Array) -> lab.Array:
    return x * x + 1


def rewritten(format: str, rng: np.random.Generator) -> Iterator[Race]:
    """The same function and arguments, with and without `lab.emulate`."""
    A = lab.array(rng.random((8, 8)), format)
    for work, function, *args in (
        ("a scalar loop", newton, A[0, 0], 100),
        ("a triple loop on arrays", product_of_arrays, A),
        ("a triple loop on lists", product_of_lists, A.tolist()),
        ("NumPy on 8 × 8", power_method, A),
        ("one tiny call", parabola, A[0, 0]),
    ):
        ours = partial(lab.emulate(function, format), *args)
        yield Race(f"emulate, {work}", format, 0.5, ours, {"lab arrays": partial(function, *args)})

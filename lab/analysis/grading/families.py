"""Inputs that expose the known mistakes, and are far from troubling a stable algorithm.

An ill-conditioned matrix is scaled so that its singular values lie on both sides of 1. A guard
such as `if abs(pivot) < 1e-12` then stays out of the verdict.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lab.arithmetic.kinds import Floats


class Family(NamedTuple):
    name: str
    advice: str = ""  # for someone whose function fails on it


class Case(NamedTuple):
    family: Family
    arguments: tuple[Floats, ...]


EASY = Family("easy")
GROWING = Family("growing κ")  # The report draws this one.
NEARLY_SINGULAR = Family("nearly singular")
SHIFTED = Family("shifted data")
LAUCHLI = Family("Läuchli")
TRIANGULAR = Family(
    "nearly triangular",
    "If it uses reflections, check that the sign in v = x ± ‖x‖e₁ is that of x₁.",
)
ZEROS = Family("zero pivot", "Check what it does when a pivot is 0. Note that np.sign(0) is 0.")


def ladder(u: float) -> list[float]:
    """Powers of ten to beyond 1/√u, where AᵀA is singular, but short of 1/u, where A is.

    The inputs are made in float64, which sets the last limit.
    """
    top = min(30 / math.sqrt(u), 0.01 / u, 1e13)
    return [10.0**k for k in range(1, int(math.log10(top)) + 1)]


def centring(kappa: float) -> float:
    return 10.0 ** (round(math.log10(kappa)) // 2)


def orthonormal(rng: Generator, m: int, n: int) -> Floats:
    Q, R = np.linalg.qr(rng.standard_normal((m, n)))
    return np.asarray(Q * np.sign(R.diagonal()), float)


def conditioned(rng: Generator, m: int, n: int, kappa: float) -> Floats:
    values = centring(kappa) * np.geomspace(1, 1 / kappa, n)
    return orthonormal(rng, m, n) * values @ orthonormal(rng, n, n)


def shifted(rng: Generator, m: int, kappa: float) -> Floats:
    """The matrix of a straight line through points far from zero."""
    t = np.linspace(-1, 1, m) + rng.uniform(-0.2, 0.2, m)
    return np.column_stack([np.ones(m), math.sqrt(kappa / 2) + t])


def nearly_triangular(rng: Generator, m: int, n: int, u: float) -> Iterator[tuple[Family, Floats]]:
    """Well conditioned, and about √u from a triangle, where the wrong sign costs the most.

    The diagonal falls, so that column pivoting leaves the order alone.
    """
    for gap, sign in product([1, 2, 4, 8, 16], [1, -1]):
        A = rng.uniform(0.1, 0.3, (m, n)) * rng.choice([-1, 1], (m, n))
        A = np.triu(A, 1) + np.tril(A, -1) * gap * math.sqrt(u)
        np.fill_diagonal(A, sign * (np.linspace(2, 1, n) + rng.uniform(0, 0.1, n)))
        yield TRIANGULAR, centring(1 / math.sqrt(u)) * A


def zero_pivots(rng: Generator, m: int, n: int) -> Floats:
    """Well conditioned, with zeros on the diagonal."""
    while True:
        A = conditioned(rng, m, n, 2)
        np.fill_diagonal(A, 0)
        if np.linalg.cond(A) < 10:
            return A


def tall_matrices(rng: Generator, u: float) -> Iterator[tuple[Family, Floats]]:
    for m, n in (3, 2), (4, 3), (7, 2), (6, 5), (9, 4):
        yield EASY, conditioned(rng, m, n, 3)
    for kappa in ladder(u):
        yield GROWING, conditioned(rng, 8, 4, kappa)
        for m, n in (3, 2), (4, 2), (4, 3):
            yield NEARLY_SINGULAR, conditioned(rng, m, n, kappa)
        yield SHIFTED, shifted(rng, 4, kappa)
        yield LAUCHLI, centring(kappa) * np.vstack([np.ones(3), np.eye(3) / kappa])
    for m, n in (3, 2), (4, 3):
        yield from nearly_triangular(rng, m, n, u)
    yield ZEROS, zero_pivots(rng, 3, 2)

"""A, b → the x for which A x = b, for a square A that is not singular."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from lab.analysis.grading import families
from lab.analysis.grading.answers import NO_DIGITS, Errors, matrix_condition, solution_error, vector
from lab.analysis.grading.families import Case, Family, conditioned
from lab.arithmetic import Array
from lab.arithmetic.kinds import Floats
from lab.reference.rational import ExactProblem
from lab.reference.solutions import relative_residual

ARGUMENTS = "A", "b"
MEASURE = "backward error"
TINY = Family("tiny pivot", "At each step, pivot on the entry that is then largest in size.")
TRIANGLE = Family("ill-conditioned triangle", "Back substitution is stable; Gauss-Jordan is not.")
SIGNS = families.TRIANGULAR._replace(
    advice=f"If it eliminates, check that it pivots by absolute value. {families.TRIANGULAR.advice}"
)

condition = matrix_condition


def easy(rng: Generator, n: int) -> Floats:
    """Partial pivoting exchanges rows here, but elimination also does well without."""
    while True:
        A = conditioned(rng, n, n, 3)
        smallest = min(np.linalg.svdvals(A[:k, :k])[-1] for k in range(1, n))
        if smallest > 0.15 and np.argmax(abs(A[:, 0])):
            return A


def tiny_pivot(rng: Generator, n: int, kappa: float, row: int, sign: int) -> Floats:
    """In the first column, only the entry in `row` will do as a pivot."""
    while True:
        A = conditioned(rng, n, n, 2)
        A[:, 0] = rng.uniform(0.5, 1, n) / kappa
        A[row, 0] = sign * rng.uniform(0.5, 1)
        if np.linalg.cond(A) < 10:
            return A


def one_step_later(rng: Generator, S: Floats) -> Floats:
    """A matrix that one step of elimination turns into S. Its diagonal looks safe beforehand."""
    column, row = rng.uniform(0.1, 0.2, (2, len(S)))
    column[0], row[0] = rng.uniform(0.8, 0.9), 2
    A = np.outer([1, *column], [2, *row])
    A[1:, 1:] += S
    return A


def peters_wilkinson(rng: Generator, n: int, kappa: float) -> Floats:
    """A triangle with one small diagonal entry, which elimination above it must not divide by."""
    U = np.triu(rng.uniform(0.5, 1, (n, n)))
    U[1, 1] *= 10 / kappa
    return families.centring(kappa) * U


def matrices(rng: Generator, u: float) -> Iterator[tuple[Family, Floats]]:
    for n in 2, 3, 4, 5, 6:
        yield families.EASY, easy(rng, n)
    for kappa in families.ladder(u):
        yield families.GROWING, conditioned(rng, 5, 5, kappa)
        yield families.SHIFTED, families.shifted(rng, 2, kappa)
        for n in 2, 3, 4:
            yield TRIANGLE, peters_wilkinson(rng, n + 1, kappa)
            yield families.NEARLY_SINGULAR, conditioned(rng, n, n, kappa)
        for n, row, sign in (2, 1, 1), (3, 1, -1), (4, 3, 1):
            yield TINY, tiny_pivot(rng, n, kappa, row, sign)
        for n, row, sign in (2, 1, 1), (3, 2, -1):
            yield TINY, one_step_later(rng, tiny_pivot(rng, n, kappa, row, sign))
    for n in 2, 3:
        yield from ((SIGNS, A) for _, A in families.nearly_triangular(rng, n, n, u))
    for n in 2, 4:
        yield families.ZEROS, families.zero_pivots(rng, n, n)


def cases(rng: Generator, u: float) -> Iterator[Case]:
    """With b = A x for an ordinary x, multiplying by an inverse leaves a residual of u κ."""
    for family, A in matrices(rng, u):
        yield Case(family, (A, A @ families.orthonormal(rng, len(A), 1)[:, 0]))


def measure(answer: object, A: Array, b: Array) -> Errors:
    """The backward error is Rigal and Gaches's."""
    x, problem = vector(answer, A), ExactProblem(A.exact(), b.exact())
    if not np.isfinite(x).all():
        return NO_DIGITS
    return Errors(solution_error(x, problem), relative_residual(problem, x.exact()))

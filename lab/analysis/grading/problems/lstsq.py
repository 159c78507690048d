"""A, b → the x that minimises ‖b − A x‖, for a tall A of full rank."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from lab.analysis.grading.answers import Errors, matrix_condition, solution_error, vector
from lab.analysis.grading.families import EASY, GROWING, Case, Family, orthonormal, tall_matrices
from lab.arithmetic import Array
from lab.reference.digits import root
from lab.reference.rational import ExactProblem

ARGUMENTS = "A", "b"
MEASURE = "scaled error"
LARGE_RESIDUAL = Family("large residual")

condition = matrix_condition


def cases(rng: Generator, u: float) -> Iterator[Case]:
    """A small residual is the harder test, since a large one excuses an error of u κ²."""
    for family, A in tall_matrices(rng, u):
        m, n = A.shape
        b = A @ orthonormal(rng, n, 1)[:, 0]
        residual = np.linalg.qr(A, "complete").Q[:, n:] @ orthonormal(rng, m - n, 1)[:, 0]
        yield Case(family, (A, b + residual if family is EASY else b))
        if family is GROWING:
            yield Case(LARGE_RESIDUAL, (A, b + residual * np.linalg.norm(b)))


def measure(answer: object, A: Array, b: Array) -> Errors:
    """The error over κ + κ² ‖r‖ / (‖A‖ ‖x‖), the factor by which Wedin's bound magnifies u."""
    problem, kappa = ExactProblem(A.exact(), b.exact()), condition(A)
    error, x = solution_error(vector(answer, A), problem), np.array(problem.x)
    ratio = root(problem.residual_squared(x) / (x @ x)) / float(np.linalg.norm(problem.floats, 2))
    return Errors(error, error / (kappa + kappa**2 * ratio))

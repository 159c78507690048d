"""A → Q and R, thin or full, for a tall A of full rank."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from lab.analysis.grading.answers import Errors, Misshapen, matrix_condition, numbers
from lab.analysis.grading.families import Case, tall_matrices
from lab.arithmetic import Array
from lab.reference.digits import error
from lab.reference.factors import factorisation_error, orthogonality_loss

ARGUMENTS = ("A",)
MEASURE = "error in Q or R"

condition = matrix_condition


def cases(rng: Generator, u: float) -> Iterator[Case]:
    return (Case(family, (A,)) for family, A in tall_matrices(rng, u))


def measure(answer: object, A: Array) -> Errors:
    """The worst of ‖QᵀQ − I‖, ‖A − Q R‖ / ‖A‖ and the share of R below its diagonal."""
    m, n = A.shape
    pair = answer if isinstance(answer, tuple | list) and len(answer) == 2 else (None, None)
    Q, R = (numbers(factor, A) for factor in pair)
    if Q is None or R is None or not {Q.shape, R.shape} <= {(m, n), (m, m), (n, n)}:
        raise Misshapen(answer, f"the pair Q, R for a {m} × {n} matrix")
    if len(Q) != m or R.shape[1] != n:
        raise Misshapen(answer, "the pair Q, R in that order")
    errors = {
        "‖A − QR‖ / ‖A‖": factorisation_error(A, Q[:, :n], np.triu(R[:n])),
        "‖QᵀQ − I‖": orthogonality_loss(Q),
    }
    if np.isfinite(R).all():
        errors["the share of R below its diagonal"] = error(np.triu(R), R)
    name = max(errors, key=errors.__getitem__)
    return Errors(errors[name], errors[name], name)

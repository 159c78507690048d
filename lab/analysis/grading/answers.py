"""Read what a function returned, in any of the usual forms, and measure it exactly."""

import math
import reprlib
from typing import NamedTuple, cast

import numpy as np

from lab.arithmetic import Array, array
from lab.arithmetic.kinds import Numbers
from lab.reference import digits, solutions
from lab.reference.rational import ExactProblem


class Errors(NamedTuple):
    forward: float  # what the report draws against κ
    judged: float  # what decides: a stable algorithm leaves a few u, whatever κ is
    part: str = ""  # the worst, if the measure has several


NO_DIGITS = Errors(math.inf, math.inf)


class Misshapen(Exception):
    """An answer is not of the kind that was asked for."""

    def __init__(self, answer: object, wanted: str) -> None:
        super().__init__(f"returned {_kind(answer)}, where {wanted} was expected")


def _kind(answer: object) -> str:
    if isinstance(answer, Array | np.ndarray):
        return f"an array of shape {answer.shape}" if answer.ndim else "a number"
    if isinstance(answer, tuple) and 0 < len(answer) < 4:
        return f"a tuple of {' and '.join(map(_kind, answer))}"
    if isinstance(answer, list | tuple):
        return f"a {type(answer).__name__} of length {len(answer)}"
    return reprlib.repr(answer)


def numbers(answer: object, like: Array) -> Array | None:
    """An array, if the answer is one, or a number, or nested lists of those."""
    if answer is None or isinstance(answer, str):
        return None
    try:
        return array(cast(Numbers, answer), like.arithmetic)
    except (TypeError, ValueError):
        return None


def vector(answer: object, A: Array) -> Array:
    """x as a list, a row or a column. It may lead a tuple, as NumPy's does, or be a fit's `x`."""
    n = A.shape[1]
    first = answer[0] if isinstance(answer, tuple) and answer else getattr(answer, "x", None)
    for x in numbers(first, A), numbers(answer, A):
        if x is not None and x.shape in ((n,), (n, 1), (1, n)):
            return x.ravel()
    raise Misshapen(answer, f"a vector of {n} numbers")


def solution_error(x: Array, problem: ExactProblem) -> float:
    return digits.error(x, list(map(digits.as_fraction, problem.x)))


def matrix_condition(A: Array, *others: Array) -> float:
    """The condition number in the 2-norm."""
    return solutions.condition(ExactProblem(A.exact(), np.zeros(len(A))))

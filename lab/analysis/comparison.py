"""Score several methods in several arithmetics on one problem, by the worst coefficient."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from lab.arithmetic.streams import isolated
from lab.fitting.problem import Problem
from lab.fitting.stored import GivenProblem
from lab.solvers import METHODS
from lab.sweeps.identity import seeds_at


class Score(NamedTuple):
    format: str
    method: str
    digits: float
    data_digits: float
    status: str
    lost_rank: bool
    data_overflow: bool
    detail: str


def compare(
    given: GivenProblem,
    formats: Sequence[str],
    methods: Sequence[str],
    announce: Callable[[str], None],
) -> list[Score]:
    scores: list[Score] = []
    total = len(formats) * len(methods)
    for format in formats:
        _, rounding = seeds_at({"format": format}, 0).spawn(2)  # as in a sweep over the formats
        with isolated(rounding):
            problem = Problem(given, None, format)
            for method in methods:
                announce(f"Fit {len(scores) + 1} of {total}: {method} in {format}")
                scores.append(_score(problem, format, method, *given.shape))
    return scores


def _score(problem: Problem, format: str, method: str, m: int, n: int) -> Score:
    refused = m < n and (method not in METHODS or METHODS[method].needs_full_rank)
    fit = problem.solve("svd" if refused else method)  # What storing cost is the same for all.
    return Score(
        format,
        method,
        0.0 if refused else float(fit.coefficient_digits.min()),
        float(fit.coefficient_data_digits.min()),
        "breakdown" if refused else str(fit.status),
        bool(fit.lost_rank),
        bool(fit.data_overflow),
        "there are fewer rows than coefficients" if refused else str(fit.detail),
    )

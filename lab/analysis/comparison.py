"""Score several methods in several arithmetics on one problem, by the worst coefficient."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from lab.fitting.problem import Problem
from lab.fitting.stored import GivenProblem
from lab.solvers import METHODS
from lab.sweeps.grid import sweep


def compare(given: GivenProblem, formats: Sequence[str], methods: Sequence[str]) -> pd.DataFrame:
    return sweep(partial(_trial, given, methods), {"format": formats}, errors="raise")


def _trial(
    given: GivenProblem, methods: Sequence[str], rng: np.random.Generator, format: str
) -> list[dict[str, object]]:
    problem, rows = Problem(given, None, format), []
    m, n = given.A.shape
    for method in methods:
        refused = m < n and (method not in METHODS or METHODS[method].needs_full_rank)
        fit = problem.solve("svd" if refused else method)  # What storing cost is the same for all.
        rows.append(
            {
                "method": method,
                "digits": 0.0 if refused else fit.coefficient_digits.min(),
                "data_digits": fit.coefficient_data_digits.min(),
                "status": "breakdown" if refused else fit.status,
                "lost_rank": fit.lost_rank,
                "data_overflow": fit.data_overflow,
                "detail": "there are fewer rows than coefficients" if refused else fit.detail,
            }
        )
    return rows

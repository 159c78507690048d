"""Score several methods in several arithmetics on one problem, by the worst coefficient."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from lab.arithmetic import as_arithmetic
from lab.fitting.problem import Problem
from lab.fitting.stored import GivenProblem
from lab.solvers import METHODS
from lab.sweeps.grid import sweep

USEFUL_DIGITS = 6


def compare(given: GivenProblem, formats: Sequence[str], methods: Sequence[str]) -> pd.DataFrame:
    return sweep(partial(_trial, given, methods), {"format": formats}, errors="raise")


def _trial(given: GivenProblem, methods: Sequence[str], rng: Any, format: str) -> list[Any]:
    problem, rows = Problem(given, None, format), []
    m, n = problem.A.shape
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
                "detail": "there are fewer rows than coefficients" if refused else fit.detail,
            }
        )
    return rows


def advice(results: pd.DataFrame) -> str:
    """The least precision that does the job, judged by what both storing and solving leave."""
    kept = results[["digits", "data_digits"]].min(axis=1).mask(results["lost_rank"], 0)
    precision = results["format"].map(lambda name: as_arithmetic(name).format.digits)
    scored = results.assign(kept=kept, precision=precision)
    if enough := kept.max() >= USEFUL_DIGITS:
        scored = scored[precision == precision[kept >= USEFUL_DIGITS].min()]
    # Methods are listed from the least stable, so a tie goes to the last.
    best = scored[::-1].sort_values(["kept", "digits"], ascending=False, kind="stable").iloc[0]
    choice = f"{best['method']} in {best['format']}, which keeps {best['kept']:.1f}"
    if enough:
        worst = scored.sort_values("kept", kind="stable").iloc[0]
        gap = (
            f"; {worst['method']} keeps only {worst['kept']:.1f}"
            if worst["kept"] < best["kept"] - 1
            else ""
        )
        return f"For {USEFUL_DIGITS} digits throughout at the least precision, use {choice}{gap}."
    cause = "Storing the data" if best["data_digits"] <= best["digits"] else "The arithmetic"
    return (
        f"Nothing tried keeps {USEFUL_DIGITS} digits in every coefficient; the best is {choice}. "
        f"{cause} sets that limit, so try --centre or a wider --format."
    )

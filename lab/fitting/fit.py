"""`Fit`: a solver's answer, with its status and its digits."""

import math
from collections import Counter
from collections.abc import Callable
from functools import cached_property, partial
from html import escape

import numpy as np
from numpy.typing import NDArray

from lab.arithmetic import Array
from lab.arithmetic.conversions import to_float
from lab.arithmetic.kinds import Exacts, Floats, Integers, Mask
from lab.fitting.outcome import Outcome
from lab.fitting.stored import Index
from lab.fitting.truth import Truth
from lab.reference.digits import as_fraction, root
from lab.reference.rational import ExactProblem
from lab.reference.solutions import condition, relative_residual
from lab.solvers.solution import Step

Texts = NDArray[np.str_]
ALL = slice(None)
CELL = "text-align:left;white-space:pre-wrap"


class MeasuredStep:
    """One step of refinement: its `x`, relative `correction`, `inner` iterations and `digits`."""

    def __init__(self, step: Step, measure: Callable[[Array], float | Floats]) -> None:
        self.x, self.correction, self.inner = step
        self._measure = measure

    @cached_property
    def digits(self) -> float | Floats:
        return self._measure(self.x)

    def __repr__(self) -> str:
        digits = np.round(self.digits, 1)
        return f"Step(digits={digits}, correction={self.correction:.2g}, inner={self.inner})"


class Fit:
    """The result of `lab.lstsq`, `lab.solve` or `lab.refine`. Measurements are made when read.

    For a batch, each attribute is an array with the batch's axes leading. If b has columns, the
    measures of x have a last axis for them.
    """

    def __init__(self, outcome: Outcome, rcond: float | None = None, square: bool = False) -> None:
        self._outcome, self._rcond, self._square = outcome, rcond, square
        self.problem, self.method = outcome.problem, outcome.method
        self.arithmetic = self.problem.arithmetic
        self.x = outcome.solution.x.copy("K")  # The user may edit it.
        self.history = [MeasuredStep(step, self._digits_of) for step in outcome.solution.history]
        self._truths: dict[Index, Truth] = {}

    # How the run ended.

    @cached_property
    def status(self) -> str | Texts:
        """The first of `STATUSES` that applies. "ok" means finished, not accurate."""
        return _plain(self._outcome.status)

    @cached_property
    def detail(self) -> str | Texts:
        """What went wrong and where, in words; empty if there is nothing to say."""
        batch = self.problem.batch
        return _plain(np.reshape([self._outcome.detail(i) for i in np.ndindex(batch)], batch))

    @cached_property
    def rank(self) -> int | Integers:
        """The rank that the method kept; if it finds none, that of A."""
        return _plain(self._outcome.rank)

    @cached_property
    def lost_rank(self) -> bool | Mask:
        """Whether storing the data lowered its rank."""
        return _plain(self._outcome.lost_rank)

    @cached_property
    def data_overflow(self) -> bool | Mask:
        """Whether storing the data overflowed."""
        return _plain(self.problem.overflowed)

    @cached_property
    def steps(self) -> int | Integers:
        """The steps that an iterative method took."""
        return _plain(self._outcome.spread(self._outcome.solution.steps))

    @cached_property
    def growth(self) -> float | Floats:
        """The largest entry of any stage of elimination over the largest of A; else NaN."""
        return _plain(self._outcome.spread(self._outcome.solution.growth))

    # Digits.

    def _measure(
        self,
        measure: Callable[[Index, Exacts], object],
        failure: float,
        x: Array | None = None,
        n: int | None = None,
    ) -> Floats:
        """`measure` of each solution vector, which gives one number, or else n."""
        batch, sides = self.problem.batch, self.problem.sides
        values = (self._outcome.solution.x if x is None else x).exact()
        results = np.full(batch + (() if n is None else (n,)) + sides, failure)
        for index in np.ndindex(batch + sides):
            member, column = index[: len(batch)], index[len(batch) :]
            if not self.problem.overflowed[member]:
                results[(*member, ..., *column)] = measure(index, values[(*member, ALL, *column)])
        return results

    def _truth(self, index: Index) -> Truth:
        if index not in self._truths:
            member = index[: len(self.problem.batch)]
            kept = 0 if self._rcond is None else self._outcome.rank[member]
            self._truths[index] = Truth(self.problem, index, self._rcond, int(kept))
        return self._truths[index]

    def _digits_of(self, x: Array | None) -> float | Floats:
        return _plain(self._measure(lambda i, x: self._truth(i).digits(x.tolist(), ALL), 0.0, x))

    def _by_coefficient(self, score: Callable[[Truth, Exacts], Callable[[slice], float]]) -> Floats:
        n = self.problem.A.shape[-1]
        parts = [slice(j, j + 1) for j in range(n)]
        return self._measure(lambda i, x: list(map(score(self._truth(i), x), parts)), 0.0, n=n)

    @cached_property
    def digits(self) -> float | Floats:
        """Correct digits of x in the 2-norm, against the exact solution of the stored data."""
        return self._digits_of(None)

    @cached_property
    def data_digits(self) -> float | Floats:
        """Digits that storing the data left in the exact solution, whatever the algorithm."""
        return _plain(self._measure(lambda i, _: self._truth(i).data_digits(ALL), 0.0))

    @cached_property
    def coefficient_digits(self) -> Floats:
        """`digits` for each coefficient on its own."""
        return self._by_coefficient(lambda truth, x: partial(truth.digits, x.tolist()))

    @cached_property
    def coefficient_data_digits(self) -> Floats:
        """`data_digits` for each coefficient on its own."""
        return self._by_coefficient(lambda truth, _: truth.data_digits)

    # The stored problem, and how well x fits it.

    def _of_stored(self, measure: Callable[[ExactProblem, Exacts], float]) -> float | Floats:
        def of_finite(index: Index, x: Exacts) -> float:
            finite = None not in map(as_fraction, x.tolist())
            return measure(self.problem.stored(index), x) if finite else math.inf

        return _plain(self._measure(of_finite, math.inf))

    @cached_property
    def cond(self) -> float | Floats:
        """The 2-norm condition number of the stored A."""
        problem, members = self.problem, np.ndindex(self.problem.batch)
        values = [
            math.inf if problem.overflowed[i] else condition(problem.stored(i)) for i in members
        ]
        return _plain(np.reshape(values, problem.batch))

    @cached_property
    def rss(self) -> float | Floats:
        """The exact sum of squared residuals of x on the stored data."""
        return self._of_stored(lambda exact, x: to_float(exact.residual_squared(x)))

    @cached_property
    def backward_error(self) -> float | Floats:
        """The smallest relative change to the data that makes x exact.

        For a square system it is Rigal and Gaches's, in the 2-norm of A and b. For least squares
        it is Karlson and Waldén's estimate, in the Frobenius norm of A.
        """
        if self._square:
            return self._of_stored(relative_residual)
        return self._of_stored(lambda exact, x: root(exact.backward_error_squared(x)))

    # Display.

    def columns(self) -> dict[str, object]:
        """What the lab's tables and plots need to know, for a row of a sweep.

        Of several right-hand sides, the worst one counts.
        """
        digits = {"digits": self.digits, "data_digits": self.data_digits}
        if self.problem.sides:
            limit = self.arithmetic.format.digits
            digits = {name: _plain(np.min(x, -1, initial=limit)) for name, x in digits.items()}
        return {**digits, "status": self.status, "lost_rank": self.lost_rank}

    def _summary(self) -> dict[str, str]:
        if self.problem.batch:
            counts = Counter(np.ravel(self.status).tolist())
            return {
                "batch": " × ".join(map(str, self.problem.batch)),
                "status": ", ".join(f"{count} {status}" for status, count in counts.items()),
            }
        digits = f"{_listed(self.digits)} of {self.arithmetic.format.digits:.1f}"
        if (each := self.coefficient_digits).size:
            worst = np.unravel_index(each.argmin(), each.shape)
            place = ", ".join(map(str, worst))
            digits += f"; the worst coefficient, x[{place}], has {each[worst]:.1f}"
        return {
            "x": str(self.x),
            "status": f"{self.status} ({self.detail})" if self.detail else str(self.status),
            "digits": digits,
            "data digits": _listed(self.data_digits),
            **({} if np.isnan(self.growth) else {"growth": f"{self.growth:.4g}"}),
        }

    def __repr__(self) -> str:
        indent = "\n" + " " * 15
        lines = (
            f"  {name:<12} {indent.join(text.splitlines())}"
            for name, text in self._summary().items()
        )
        return "\n".join([f"{self.method} in {self.arithmetic}", *lines])

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th>{name}</th><td style="{CELL}">{escape(text)}</td></tr>'
            for name, text in self._summary().items()
        )
        caption = escape(f"{self.method} in {self.arithmetic}")
        return f"<table><caption>{caption}</caption>{rows}</table>"


def _plain(values: Exacts) -> Exacts:
    """A batch's own array, or the Python value of a single problem."""
    return np.array(values) if values.ndim else values.item()


def _listed(digits: float | Floats) -> str:
    return ", ".join(f"{each:.1f}" for each in np.ravel(digits))

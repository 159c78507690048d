"""`Fit`: a solver's answer, with its status and its digits."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from html import escape
from itertools import product

import numpy as np
from numpy.typing import NDArray

from lab.arithmetic import Array
from lab.arithmetic.conversions import to_flint, to_float
from lab.arithmetic.kinds import Exacts, Floats, Integers, Mask
from lab.fitting import quick
from lab.fitting.outcome import Outcome
from lab.fitting.stored import Index, StoredProblem
from lab.fitting.truth import Truth
from lab.reference.digits import as_fraction, root
from lab.reference.rational import ExactProblem
from lab.reference.rounding import RSS_NUDGE, significant, thousandths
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

    `x` is the solution, which `method` computed in `arithmetic`. After refinement, `history` has
    each step's `x`, `digits` and `correction`.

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
        """The first that applies of overflow, breakdown, no_convergence, mixed, truncated and ok.

        "ok" means finished, not accurate.
        """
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
        quickly: Callable[[Floats], Floats] | None,
        exactly: Callable[[Index, Exacts], float | list[float]],
        failure: float,
        x: Array | None = None,
        each: bool = False,
    ) -> Floats:
        """One figure for each solution vector, or for `each` of its coefficients.

        `quickly` takes all the vectors, and what it leaves NaN is done `exactly`.
        """
        batch, sides, n = self.problem.batch, self.problem.sides, self.problem.A.shape[-1]
        values = (self._outcome.solution.x if x is None else x).exact()
        results = np.empty(values.shape if each else batch + sides)
        indices: Iterable[Sequence[int]] = product(*map(range, batch + sides))
        if quickly:
            with np.errstate(all="ignore"):
                found = quickly(np.asfortranarray(values.reshape(-1, n, math.prod(sides))))
            found[self.problem.overflowed.ravel()] = failure
            results[...] = found.reshape(results.shape)
            indices = np.argwhere(np.isnan(found).any(1).reshape(batch + sides)).tolist()
        for index in map(tuple, indices):
            member, column = index[: len(batch)], index[len(batch) :]
            vector: tuple[int | slice, ...] = (*member, ALL, *column)
            lost = self.problem.overflowed[member]
            results[vector if each else index] = failure if lost else exactly(index, values[vector])
        return results

    def _truth(self, index: Index) -> Truth:
        if index not in self._truths:
            member = index[: len(self.problem.batch)]
            kept = 0 if self._rcond is None else self._outcome.rank[member]
            self._truths[index] = Truth(self.problem, index, self._rcond, int(kept))
        return self._truths[index]

    def _solutions(self) -> tuple[quick.Levels, quick.Levels]:
        if self._rcond is None or quick.is_harmless(self._rcond, self.problem):
            return quick.solutions(self.problem)
        truths = list(map(self._truth, np.ndindex(self.problem.batch + self.problem.sides)))
        return quick.truncated_solutions(truths, math.prod(self.problem.sides))

    def _digits(self, x: Array | None = None, of_data: bool = False, each: bool = False) -> Floats:
        def quickly(x: Floats) -> Floats:
            return quick.digits(self.problem, self._solutions(), None if of_data else x, each)

        def exactly(index: Index, x: Exacts) -> float | list[float]:
            truth = self._truth(index)
            score = truth.data_digits if of_data else partial(truth.digits, x.tolist())
            return [score(slice(j, j + 1)) for j in range(len(x))] if each else score(ALL)

        suits = quick.suits(self.problem, truncates=self._rcond is not None)
        found = self._measure(quickly if suits else None, exactly, 0.0, x, each)
        return thousandths(found, self.arithmetic.format.digits)

    def _digits_of(self, x: Array | None) -> float | Floats:
        return _plain(self._digits(x))

    @cached_property
    def digits(self) -> float | Floats:
        """Correct digits of x in the 2-norm, against the exact solution of the stored data."""
        return self._digits_of(None)

    @cached_property
    def data_digits(self) -> float | Floats:
        """Digits that storing the data left in the exact solution, whatever the algorithm."""
        return _plain(self._digits(of_data=True))

    @cached_property
    def coefficient_digits(self) -> Floats:
        """`digits` for each coefficient on its own."""
        return self._digits(each=True)

    @cached_property
    def coefficient_data_digits(self) -> Floats:
        """`data_digits` for each coefficient on its own."""
        return self._digits(of_data=True, each=True)

    # The stored problem, and how well x fits it.

    def _of_stored(
        self,
        quickly: Callable[[StoredProblem, Floats], Floats] | None,
        exactly: Callable[[ExactProblem, Exacts], float],
    ) -> Floats:
        def of_finite(index: Index, x: Exacts) -> float:
            finite = None not in map(as_fraction, x.tolist())
            return exactly(self.problem.stored(index), x) if finite else math.inf

        first = partial(quickly, self.problem) if quickly and quick.suits(self.problem) else None
        return self._measure(first, of_finite, math.inf)

    @cached_property
    def cond(self) -> float | Floats:
        """The 2-norm condition number of the stored A."""
        problem, values = self.problem, np.full(self.problem.batch, np.nan)
        if quick.suits(problem):
            with np.errstate(all="ignore"):
                values = quick.cond(problem).reshape(problem.batch)
        values[problem.overflowed] = math.inf
        for index in map(tuple, np.argwhere(np.isnan(values)).tolist()):
            values[index] = condition(problem.stored(index))
        return _plain(values)

    @cached_property
    def rss(self) -> float | Floats:
        """The exact sum of squared residuals of x on the stored data."""
        nudge = 1 + to_flint(RSS_NUDGE)
        return _plain(
            self._of_stored(quick.rss, lambda exact, x: to_float(exact.residual_squared(x) * nudge))
        )

    @cached_property
    def backward_error(self) -> float | Floats:
        """The smallest relative change to the data that makes x exact.

        For a square system it is Rigal and Gaches's, in the 2-norm of A and b. For least squares
        it is Karlson and Waldén's estimate, in the Frobenius norm of A.
        """
        if self._square:
            return _plain(self._of_stored(None, relative_residual))
        values = self._of_stored(
            quick.backward_error, lambda exact, x: root(exact.backward_error_squared(x))
        )
        return _plain(significant(values, quick.BACKWARD_DIGITS))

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

"""`Fit`: an answer with its status and its digits."""

import math
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from html import escape
from typing import Any, cast

import gmpy2
import numpy as np

from lab.arithmetic import Array, codes
from lab.measure import reference
from lab.measure.digits import as_fraction, errors_squared, norm_digits
from lab.measure.rational import ExactProblem
from lab.measure.stored import Index, StoredProblem
from lab.solvers import Solution

STATUSES = ("overflow", "breakdown", "no_convergence", "truncated", "ok")


class Fit:
    """The result of `lab.lstsq` or `lab.refine`. Measurements are made when first read.

    For a batch, each attribute is an array with the batch's axes leading.
    """

    def __init__(
        self,
        problem: StoredProblem,
        method: str,
        solution: Solution,
        marks: Any,
        needs_full_rank: bool = False,
        truncates: bool = False,
    ) -> None:
        self.problem, self.method, self.arithmetic = problem, method, problem.arithmetic
        self.x = cast(Array, solution.x)
        self.history = list(solution.history)
        self._solution, self._values = solution, self.x.exact()
        self._needs_full_rank, self._truncates = needs_full_rank, truncates
        self._overflow, self._divided, self._invalid = (
            (marks >> event & 1).astype(bool).reshape(problem.batch)
            for event in (codes.OVERFLOW, codes.DIVIDE_BY_ZERO, codes.INVALID)
        )
        self._finite: Any = np.isfinite(self.x).all(-1)

    def _batched(self, values: Any) -> Any:
        batch = self.problem.batch
        return np.array(np.broadcast_to(values, batch)) if batch else np.asarray(values).item()

    def _each(self, measure: Callable[[Index], Any], *shape: int) -> Any:
        batch = self.problem.batch
        results = [measure(index) for index in np.ndindex(batch)]
        return np.reshape(results, batch + shape) if batch + shape else results[0]

    @cached_property
    def rank(self) -> Any:
        """The rank that the method kept; if it finds none, that of the stored matrix."""
        found = self._solution.rank
        return self._batched(self.problem.rank if found is None else found)

    @cached_property
    def steps(self) -> Any:
        """The steps that an iterative method took."""
        return self._batched(self._solution.steps)

    @cached_property
    def _kept_noise(self) -> Any:
        """Whether the method divided by a pivot that is zero in exact arithmetic."""
        return np.asarray(self.rank) > self.problem.rank

    @cached_property
    def status(self) -> Any:
        """The first of `STATUSES` that applies. "ok" means finished, not accurate."""
        short = np.asarray(self.rank) < self._values.shape[-1]
        broke = (np.asarray(self._solution.failed) >= 0) | self._divided | self._invalid
        causes = [
            self.problem.overflowed | self._overflow,
            broke | ~self._finite | short & self._needs_full_rank | self._kept_noise,
            ~np.asarray(self._solution.converged),
            short,
        ]
        return self._batched(np.select(causes, STATUSES[:-1], STATUSES[-1]))

    @cached_property
    def lost_rank(self) -> Any:
        """Whether storing the data lowered its rank."""
        problem, n = self.problem, self._values.shape[-1]
        return self._each(
            lambda i: bool(problem.rank[i] < n and problem.rank[i] < problem.given(i).rank)
        )

    @cached_property
    def detail(self) -> Any:
        """What went wrong and where, in words; empty if there is nothing to say."""
        return self._each(self._detail)

    def _detail(self, index: Index) -> str:
        def own(values: Any) -> Any:
            return np.broadcast_to(values, self.problem.batch)[index]

        problem, arithmetic, solution = self.problem, self.arithmetic, self._solution
        (m, n), status, notes = problem.A.shape[-2:], own(self.status), []
        if problem.overflowed[index]:
            return f"the data overflow {arithmetic.format} when stored"
        if own(self.lost_rank):
            before, after = problem.given(index).rank, problem.rank[index]
            notes.append(f"storing lowered the rank from {before} to {after}")
        if status == "overflow":
            notes.append(f"a number overflowed during {self.method}")
        elif status == "breakdown":
            if own(solution.failed) >= 0:
                notes.append(f"bad pivot at step {own(solution.failed) + 1}")
            elif self._divided[index] or self._invalid[index]:
                notes.append("division by zero" if self._divided[index] else "invalid operation")
            elif not own(self._finite):
                notes.append("the answer is not finite")
            if own(self._kept_noise):
                notes.append(f"kept noise: A has rank {problem.rank[index]}, so raise rcond")
            elif own(self.rank) < n:
                notes.append(f"A has rank {own(self.rank)} of {n}, which method='svd' can handle")
        elif status == "no_convergence":
            notes.append(
                f"not converged after {own(self.steps)} steps"
                if own(self.steps)
                else "not converged"
            )
        elif status == "truncated":
            notes.append(f"kept rank {own(self.rank)} of {n}")
        notes += [text for text, applies in solution.warnings.items() if own(applies)]
        return "; ".join(filter(None, [*notes, arithmetic.cure_for_stalling(m)]))

    # Digits.

    def _solve_exactly(self, exact: ExactProblem, index: Index) -> list[Any]:
        rank = np.asarray(self.rank)[index] if self._truncates else None
        return [
            as_fraction(x)
            for x in (exact.x if rank is None else reference.truncated(exact, int(rank)))
        ]

    @cached_property
    def _references(self) -> dict[Index, list[Any]]:
        kept = (
            index for index in np.ndindex(self.problem.batch) if not self.problem.overflowed[index]
        )
        return {index: self._solve_exactly(self.problem.stored(index), index) for index in kept}

    def _score(self, index: Index, of_data: bool, by_coefficient: bool) -> Any:
        """Judge x by the stored data's solution, or that solution by the given data's."""
        n, limit = self._values.shape[-1], self.arithmetic.format.digits
        if index not in self._references:
            return [0.0] * n if by_coefficient else 0.0
        exact, true = self.problem.stored(index), self._references[index]
        computed = self._values[index].tolist()
        if of_data:
            exact = self.problem.given(index)
            computed, true = true, self._solve_exactly(exact, index)
        errors = errors_squared(computed, true)

        def scale(part: slice) -> Any:
            """Where the reference is zero, |b| / |A| stands in for its size."""
            if any(true[part]):
                return sum(x * x for x in true[part])
            columns = sum(exact.column_squares[part])
            return as_fraction(exact.b_squared / columns) if columns else 0

        if by_coefficient:
            return [norm_digits([errors[j]], scale(slice(j, j + 1)), limit) for j in range(n)]
        return norm_digits(errors, scale(slice(n)), limit)

    @cached_property
    def digits(self) -> Any:
        """Correct digits of x in the 2-norm, against the exact solution of the stored data."""
        return self._each(lambda index: self._score(index, False, False))

    @cached_property
    def data_digits(self) -> Any:
        """Digits that storing the data left in the exact solution, whatever the algorithm."""
        return self._each(lambda index: self._score(index, True, False))

    @cached_property
    def coefficient_digits(self) -> Any:
        """`digits` for each coefficient on its own."""
        return self._each(lambda index: self._score(index, False, True), self._values.shape[-1])

    @cached_property
    def coefficient_data_digits(self) -> Any:
        """`data_digits` for each coefficient on its own."""
        return self._each(lambda index: self._score(index, True, True), self._values.shape[-1])

    # The stored problem, and how well x fits it.

    def _of_stored(
        self, measure: Callable[[ExactProblem, Any], float], needs_x: bool = True
    ) -> Any:
        def member(index: Index) -> float:
            if self.problem.overflowed[index] or (needs_x and not self._finite[index]):
                return math.inf
            return measure(self.problem.stored(index), self._values[index])

        return self._each(member)

    @cached_property
    def cond(self) -> Any:
        """The 2-norm condition number of the stored A."""
        return self._of_stored(lambda exact, _: reference.condition(exact), needs_x=False)

    @cached_property
    def rss(self) -> Any:
        """The exact sum of squared residuals of x on the stored data."""
        return self._of_stored(
            lambda exact, x: float(gmpy2.mpfr(as_fraction(exact.residual_squared(x)), 53))
        )

    @cached_property
    def backward_error(self) -> Any:
        """About the smallest relative change to A, in the Frobenius norm, that makes x exact."""
        return self._of_stored(
            lambda exact, x: float(gmpy2.sqrt(as_fraction(exact.backward_error_squared(x))))
        )

    # Display.

    def columns(self) -> dict[str, Any]:
        """What the lab's tables and plots need to know, for a row of a sweep."""
        return {
            name: getattr(self, name) for name in ("digits", "data_digits", "status", "lost_rank")
        }

    def _summary(self) -> dict[str, str]:
        if self.problem.batch:
            counts = Counter(self.status.ravel().tolist())
            return {
                "batch": " × ".join(map(str, self.problem.batch)),
                "status": ", ".join(f"{count} {status}" for status, count in counts.items()),
            }
        digits = f"{self.digits:.1f} of {self.arithmetic.format.digits:.1f}"
        if self._values.size:
            worst = int(np.argmin(self.coefficient_digits))
            digits += (
                f"; the worst coefficient, x[{worst}], has {self.coefficient_digits[worst]:.1f}"
            )
        return {
            "x": str(self.x),
            "status": f"{self.status} ({self.detail})" if self.detail else self.status,
            "digits": digits,
            "data digits": f"{self.data_digits:.1f}",
        }

    def __repr__(self) -> str:
        lines = (f"  {name:<12} {text}" for name, text in self._summary().items())
        return "\n".join([f"{self.method} in {self.arithmetic}", *lines])

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th>{name}</th><td style="text-align:left">{escape(text)}</td></tr>'
            for name, text in self._summary().items()
        )
        caption = escape(f"{self.method} in {self.arithmetic}")
        return f"<table><caption>{caption}</caption>{rows}</table>"

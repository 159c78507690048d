"""`Fit`: an outcome, measured against the exact solution."""

import math
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from html import escape
from typing import Any

import gmpy2
import numpy as np

from lab.fitting.outcome import Outcome
from lab.fitting.stored import Index
from lab.reference import solutions as reference
from lab.reference.digits import as_fraction, errors_squared, norm_digits
from lab.reference.rational import ExactProblem


class Fit(Outcome):
    """The result of `lab.lstsq` or `lab.refine`. Measurements are made when first read.

    For a batch, each attribute is an array with the batch's axes leading.
    """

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

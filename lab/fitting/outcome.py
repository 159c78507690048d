"""How a solver's run ended: its answer, rank and status."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

import numpy as np

from lab.arithmetic import Array, codes
from lab.fitting.stored import Index, StoredProblem
from lab.solvers import Solution

STATUSES = ("overflow", "breakdown", "no_convergence", "truncated", "ok")


class Outcome:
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
        self._solution, self._answer = solution, self.x.copy()  # The user may edit x.
        self._needs_full_rank, self._truncates = needs_full_rank, truncates
        self._marks = marks.reshape(problem.batch)

    def _met(self, event: int, index: Index = ()) -> Any:
        return self._marks[index] & 1 << event > 0

    @cached_property
    def _values(self) -> Any:
        return self._answer.exact()

    @cached_property
    def _finite(self) -> Any:
        return np.isfinite(self._answer).all(-1)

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
        divided = self._met(codes.DIVIDE_BY_ZERO)
        broke = (np.asarray(self._solution.failed) >= 0) | divided | self._met(codes.INVALID)
        causes = [
            self.problem.overflowed | self._met(codes.OVERFLOW),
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
            elif self._met(codes.DIVIDE_BY_ZERO, index):
                notes.append("division by zero")
            elif self._met(codes.INVALID, index):
                notes.append("invalid operation")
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

"""How a solver's run ended: the rank, the status and its reason, for each member of the batch."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lab.arithmetic import codes
from lab.arithmetic.kinds import Exacts, Integers, Mask
from lab.fitting.running import Run
from lab.fitting.stored import Index, StoredProblem

STATUSES = ("overflow", "breakdown", "no_convergence", "mixed", "truncated", "ok")


class Outcome:
    def __init__(
        self, problem: StoredProblem, method: str, run: Run, needs_full_rank: bool
    ) -> None:
        self.problem, self.method, self.needs_full_rank = problem, method, needs_full_rank
        self.solution, self._marks = run.solution, run.marks.reshape(problem.batch)

    def spread(self, values: object) -> Exacts:
        """A field of the solution, with an entry for each member."""
        each, batch = np.asarray(values), self.problem.batch
        return each if each.shape == batch else np.broadcast_to(each, batch)

    def _met(self, event: int) -> Mask:
        return np.asarray(self._marks & 1 << event > 0)

    @cached_property
    def finite(self) -> Mask:
        own_axes = (-2, -1) if self.problem.sides else -1
        return np.asarray(np.isfinite(self.solution.x).all(own_axes))

    @cached_property
    def rank(self) -> Integers:
        found = self.solution.rank
        return self.spread(self.problem.rank if found is None else found)

    @cached_property
    def lost_rank(self) -> Mask:
        return np.asarray(np.less(*self.problem.ranks))

    @cached_property
    def status(self) -> NDArray[np.str_]:
        n, problem, solution = self.problem.A.shape[-1], self.problem, self.solution
        broke = self._met(codes.DIVIDE_BY_ZERO) | self._met(codes.INVALID) | ~self.finite
        deficient = (problem.rank < n) & self.needs_full_rank
        causes = [
            problem.overflowed | self._met(codes.OVERFLOW),
            broke | (self.spread(solution.failed) >= 0) | deficient | (self.rank > problem.rank),
            ~self.spread(solution.converged),
            self.spread(solution.mixed),
            self.rank < n,
            self.spread(True),
        ]
        return np.asarray(np.array(STATUSES)[np.argmax(causes, axis=0)])

    def detail(self, index: Index) -> str:
        problem, arithmetic, notes = self.problem, self.problem.arithmetic, []
        if problem.overflowed[index]:
            return f"the data overflow {arithmetic.format} when stored"
        if self.lost_rank[index]:
            after, before = (ranks[index] for ranks in problem.ranks)
            notes.append(f"storing lowered the rank from {before} to {after}")
        notes += self._reasons(index)
        warnings = self.solution.warnings.items()
        notes += [text for text, applies in warnings if self.spread(applies)[index]]
        return "; ".join(filter(None, [*notes, arithmetic.cure_for_stalling(problem.A.shape[-2])]))

    def _reasons(self, index: Index) -> list[str]:
        n, steps = self.problem.A.shape[-1], self.spread(self.solution.steps)[index]
        match self.status[index]:
            case "overflow":
                return [f"a number overflowed during {self.method}"]
            case "breakdown":
                return [self._bad_step(index), self._bad_rank(index)]
            case "no_convergence":
                return [f"not converged after {steps} steps" if steps else "not converged"]
            case "truncated":
                return [f"kept rank {self.rank[index]} of {n}"]
        return []

    def _bad_step(self, index: Index) -> str:
        failed = self.spread(self.solution.failed)[index]
        causes = {
            f"bad pivot at step {failed + 1}": failed >= 0,
            "division by zero": self._met(codes.DIVIDE_BY_ZERO)[index],
            "invalid operation": self._met(codes.INVALID)[index],
            "the answer is not finite": not self.finite[index],
        }
        return next((text for text, applies in causes.items() if applies), "")

    def _bad_rank(self, index: Index) -> str:
        n, rank = self.problem.A.shape[-1], self.problem.rank[index]
        if self.rank[index] > rank:  # The method divided by a pivot that is zero on paper.
            return f"kept noise: A has rank {rank}, so raise rcond"
        if rank < n:
            return f"A has rank {rank} of {n}, which lstsq with method='svd' can handle"
        return ""

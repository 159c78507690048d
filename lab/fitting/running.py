"""Run a solver over a batch. Beside the solution come the marks: each member's set of events."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from lab.arithmetic import array
from lab.arithmetic.tally import watch
from lab.solvers import Solution
from lab.solvers.batches import workspace
from lab.solvers.solution import Step

CHUNK = 1 << 17  # entries of A: a solver's working arrays then stay in the processor's cache
LEFT_THE_FORMAT = "the method returned a plain array, so some of it ran outside the format"


def chunks(A: Any) -> list[Any]:
    """Slices of a batch's first axis, or one index for all of a single problem or a small batch."""
    if A.ndim == 2 or A.size <= CHUNK:
        return [...]
    step = max(CHUNK * len(A) // A.size, 1)
    return [slice(start, start + step) for start in range(0, len(A), step)]


def in_chunks(solve: Callable[[Any, Any], Solution], A: Any, b: Any) -> tuple[Solution, Any]:
    """Run a solver that takes batches, on parts of the first axis."""
    runs = []
    for part in chunks(A):
        operands = (A, b) if A.ndim == 2 else (workspace(A[part]), workspace(b[part]))
        with watch(members=math.prod(operands[1].shape[:-1])) as seen:
            runs.append((solve(*operands), seen.marks))
    return _joined(runs) if runs[1:] else runs[0]


def one_by_one(function: Callable[[Any, Any], Any], A: Any, b: Any) -> tuple[Solution, Any]:
    """Run a user's function, which need not know about batches or leave its inputs alone."""
    if 0 in b.shape[:-1]:
        return Solution(np.zeros_like(A, shape=(*b.shape[:-1], A.shape[-1]))), np.zeros(0, int)
    if A.ndim > 2:
        return _joined(
            [one_by_one(function, *member) for member in zip(A, b, strict=True)], np.stack
        )
    with watch(members=1) as seen:
        answer = function(A.copy(), b.copy())
        solution = answer if isinstance(answer, Solution) else Solution(answer)
        if isinstance(solution.x, np.ndarray):
            solution.warnings[LEFT_THE_FORMAT] = True
        x: Any = None if solution.x is None else array(solution.x, A.arithmetic)
    if x is None or x.shape != A.shape[1:]:
        raise ValueError(f"the method must return x, a vector of {A.shape[1]} numbers")
    solution.x = x
    return solution, seen.marks


def _applies(warning: str, solution: Solution) -> Any:
    return solution.warnings.get(warning, False)


def _joined(
    runs: Sequence[tuple[Solution, Any]], join: Any = np.concatenate
) -> tuple[Solution, Any]:
    parts, marks = zip(*runs, strict=True)

    def field(read: Callable[[Solution], Any]) -> Any:
        return join([np.broadcast_to(read(part), part.x.shape[:-1]) for part in parts])

    def step(k: int) -> Step:
        """A part that finished early stands still."""
        steps = [
            part.history[k]
            if k < len(part.history)
            else Step(part.x, np.zeros_like(part.history[0].correction), 0)
            for part in parts
        ]
        inner = [np.broadcast_to(each.inner, each.x.shape[:-1]) for each in steps]
        return Step(
            join([each.x for each in steps]), join([each.correction for each in steps]), join(inner)
        )

    whole = Solution(
        join([part.x for part in parts]),
        None if any(part.rank is None for part in parts) else field(lambda part: part.rank),
        field(lambda part: part.failed),
        field(lambda part: part.converged),
        field(lambda part: part.steps),
        tuple(map(step, range(max(len(part.history) for part in parts)))),
        {text: field(partial(_applies, text)) for part in parts for text in part.warnings},
    )
    return whole, np.concatenate(marks)

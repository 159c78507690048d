"""Run a solver over a batch. Beside the solution come the marks: each member's set of events."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import EllipsisType
from typing import NamedTuple

import numpy as np

from lab.arithmetic import Array, array
from lab.arithmetic.kinds import Exacts, Integers, Numbers
from lab.arithmetic.tally import watch
from lab.emulation import Emulated, emulate
from lab.solvers import Solution
from lab.solvers.batches import workspace
from lab.solvers.right_sides import has_columns
from lab.solvers.solution import Step

CHUNK = 1 << 17  # entries of A: a solver's working arrays then stay in the processor's cache

Solver = Callable[[Array, Array], Solution]
OwnMethod = Callable[[Array, Array], Solution | Numbers]


class Run(NamedTuple):
    solution: Solution
    marks: Integers


def chunks(A: Array) -> Sequence[slice | EllipsisType]:
    """Slices of a batch's first axis, or one index for all of a single problem or a small batch."""
    if A.ndim == 2 or A.size <= CHUNK:
        return [...]
    step = max(CHUNK * len(A) // A.size, 1)
    return [slice(start, start + step) for start in range(0, len(A), step)]


def in_chunks(solve: Solver, A: Array, b: Array) -> Run:
    """Run a solver that takes batches, on parts of the first axis."""
    runs = []
    for part in chunks(A):
        operands = (A, b) if A.ndim == 2 else (workspace(A[part]), workspace(b[part]))
        with watch(members=math.prod(operands[0].shape[:-2])) as seen:
            runs.append(Run(solve(*operands), seen.marks))
    if not runs[1:]:
        return runs[0]
    solutions, marks = zip(*runs, strict=True)
    return Run(_joined(solutions, A.ndim - 2, stack=False), np.concatenate(marks))


def columns_as_batch(solve: Solver, repeat: bool) -> Solver:
    """Give the columns of b to a solver of vectors as one more batch axis.

    Unless A is to `repeat`, it has length 1 along that axis, and so is factored once.
    """

    def either(A: Array, b: Array) -> Solution:
        if not has_columns(A, b):
            return solve(A, b)
        A, b = A[..., None, :, :], b.mT
        if repeat:
            A = np.broadcast_to(A, (*b.shape, A.shape[-1]))
        return _as_columns(solve(A, b))

    return either


def _as_columns(solution: Solution) -> Solution:
    """The columns of one problem share a status, which is that of the worst."""

    def each(field: object) -> Exacts:
        return np.broadcast_to(np.asarray(field), solution.x.shape[:-1])

    n = solution.x.shape[-1]
    return Solution(
        solution.x.mT.copy(),
        None if solution.rank is None else each(solution.rank).min(-1, initial=n),
        each(solution.failed).max(-1, initial=-1),
        np.asarray(each(solution.converged).all(-1)),
        each(solution.steps).max(-1, initial=0),
        tuple(step._replace(x=step.x.mT) for step in solution.history),
        {text: np.asarray(each(applies).any(-1)) for text, applies in solution.warnings.items()},
        each(solution.growth).max(-1, initial=0),
        np.asarray(each(solution.mixed).any(-1)),
    )


def one_by_one(function: OwnMethod) -> Solver:
    """A solver of batches from a user's function, which runs in the format under `emulate`."""

    def solve(A: Array, b: Array) -> Solution:
        if 0 in b.shape[:-1]:
            return Solution(np.zeros_like(A, shape=(*b.shape[:-1], A.shape[-1])))
        if A.ndim > 2:
            return _joined([solve(*member) for member in zip(A, b, strict=True)], A.ndim - 3, True)
        run = emulate(function, A.arithmetic)
        solution = _attempt(run, A, b)
        if places := "; ".join(dict.fromkeys(map(str, run.outside))):
            note = f"the method left {A.arithmetic} at {places}"
            return replace(solution, mixed=True, warnings={**solution.warnings, note: True})
        return solution

    return solve


def _attempt(run: Emulated, A: Array, b: Array) -> Solution:
    """Where the lab's own solvers would go on with NaN, Python raises. That is a result too."""
    with watch() as seen:
        try:
            answer = run(A.copy(), b.copy())
        except (ArithmeticError, ValueError) as error:
            if not (seen.invalid or isinstance(error, ArithmeticError | np.linalg.LinAlgError)):
                raise
            note = f"the method raised {type(error).__name__}: {error}"
            return Solution(np.full_like(A, np.nan, shape=A.shape[1]), warnings={note: True})
    given = answer.x if isinstance(answer, Solution) else answer
    several = isinstance(given, tuple) and np.ndim(given[0])  # as from np.linalg.lstsq
    x = None if given is None or several else array(given, A.arithmetic)
    if x is None or x.shape not in (A.shape[1:], (A.shape[1], 1)):
        raise ValueError(f"the method must return x, a vector of {A.shape[1]} numbers")
    return replace(answer, x=x.ravel()) if isinstance(answer, Solution) else Solution(x.ravel())


def member_by_member(solve: Solver, A: Array, b: Array) -> Run:
    """Run a solver on each member alone, so that all its events are that member's."""
    if A.ndim == 2 or 0 in A.shape[:-2]:
        with watch(members=int(A.ndim == 2)) as seen:
            return Run(solve(A, b), seen.marks)
    runs = (member_by_member(solve, *member) for member in zip(A, b, strict=True))
    solutions, marks = zip(*runs, strict=True)
    return Run(_joined(solutions, A.ndim - 3, stack=True), np.concatenate(marks))


def _joined(parts: Sequence[Solution], batch_axes: int, stack: bool) -> Solution:
    """Solutions with that many batch axes each, along their first axis or along a new one."""

    def join(arrays: list[Array]) -> Array:
        return np.stack(arrays) if stack else np.concatenate(arrays)

    def field(values: Sequence[object], likes: Sequence[Array] = ()) -> Exacts:
        shapes = [x.shape for x in likes] or [part.x.shape[:batch_axes] for part in parts]
        full = [
            np.broadcast_to(np.asarray(x), shape) for x, shape in zip(values, shapes, strict=True)
        ]
        return np.stack(full) if stack else np.concatenate(full)

    def step(k: int) -> Step:
        """A part that finished early stands still."""
        steps = [
            part.history[k]
            if k < len(part.history)
            else Step(part.x, np.zeros_like(part.history[0].correction), 0)
            for part in parts
        ]
        corrections = [each.correction for each in steps]
        inner = field([each.inner for each in steps], corrections)
        return Step(join([each.x for each in steps]), join(corrections), inner)

    texts = dict.fromkeys(text for part in parts for text in part.warnings)
    return Solution(
        join([part.x for part in parts]),
        None if any(part.rank is None for part in parts) else field([p.rank for p in parts]),
        field([part.failed for part in parts]),
        field([part.converged for part in parts]),
        field([part.steps for part in parts]),
        tuple(map(step, range(max(len(part.history) for part in parts)))),
        {text: field([part.warnings.get(text, False) for part in parts]) for text in texts},
        field([part.growth for part in parts]),
        field([part.mixed for part in parts]),
    )

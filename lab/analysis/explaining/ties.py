"""Find where a shadow's own rounding may have decided a path, just as the format's did."""

from collections.abc import Iterator
from itertools import combinations

import gmpy2
import numpy as np

from lab.analysis.tracing.operations import JUMPING, STORE
from lab.analysis.tracing.replay import Replay
from lab.analysis.tracing.tape import Operand, indices, read, write
from lab.arithmetic.exact import each
from lab.arithmetic.kinds import Exacts, Floats


def has_near_ties(path: Replay, noise: Floats) -> bool:
    """Whether a quick shadow compared numbers, or rounded one to a whole, within their `noise`."""
    for step in path.tape.steps:
        if step.operation is STORE:
            write(step.result, noise, 0)
    for x, y in _comparisons(path):
        gap = abs(read(x, path.values) - read(y, path.values))
        near = gap < abs(read(x, noise)) + abs(read(y, noise))
        if near.any() and (near & (indices(x) != indices(y))).any():
            return True
    for operation, operands, _, _ in path.batches:
        if operation.name in JUMPING and len(operands) == 1:
            x, doubt = read(operands[0], path.values), abs(read(operands[0], noise))
            doubt = np.where(doubt, np.maximum(doubt, np.spacing(abs(x))), 0)
            jump = getattr(np, operation.name)
            if np.any(jump(x - doubt) != jump(x + doubt)):
                return True
    return False


def _comparisons(path: Replay) -> Iterator[tuple[Operand, Operand]]:
    for question in path.tape.questions:
        if question.site not in path.tape.converging:
            for x, y in combinations(question.compared, 2):
                axes = zip(getattr(x, "full", ())[::-1], getattr(y, "full", ())[::-1], strict=False)
                if all(m == n or 1 in (m, n) for m, n in axes):
                    yield x, y


def span(values: Exacts) -> int:
    """The bits that a sum of the least and the largest of some MPFR numbers would need."""
    return int(np.ptp(each(gmpy2.get_exp, values)))

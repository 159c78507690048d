"""What depends on code that was not followed."""

import numpy as np

from lab.analysis.explaining.runs import Run
from lab.analysis.tracing.tape import indices
from lab.arithmetic.kinds import Mask


def depends_on_exits(run: Run) -> bool:
    """Whether the result or the path may depend on something that came from unfollowed code."""
    if any(nodes is None for nodes in run.foreign):
        return True
    marked = tainted(run)
    asked = (indices(x) for question in run.tape.questions for x in question.operands)
    return any(marked[nodes].any() for nodes in (*run.outputs.values(), *asked))


def tainted(run: Run) -> Mask:
    """The nodes that came from unfollowed code, and all that were made from those."""
    marked = np.zeros(run.tape.size, bool)
    for nodes in run.foreign:
        if nodes is not None:
            marked[nodes] = nodes != 0
    for step in run.tape.steps if run.foreign else ():
        if any(marked[indices(x)].any() for x in step.operands):
            marked[indices(step.result)] = True
    return marked

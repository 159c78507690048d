"""What depends on code that was not followed."""

import numpy as np

from lab.analysis.explaining.runs import Run
from lab.analysis.tracing.operations import STORE
from lab.analysis.tracing.tape import indices, read
from lab.arithmetic.engines.interface import Data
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
    for step in run.tape.steps[run.first_exit :] if run.first_exit is not None else ():
        # That code may also have left floats in a list or a global, to be read later.
        read_later = step.operation is STORE and _is_float(read(step.operands[0], run.tape.values))
        if read_later or any(marked[indices(x)].any() for x in step.operands):
            marked[indices(step.result)] = True
    return marked


def _is_float(given: Data) -> bool:
    """Literals are stored from their text, and new arrays hold zeros and ones."""
    return any(not isinstance(x, str | int) and x not in (0, 1) for x in np.ravel(given).tolist())

"""Ridge regression."""

import numpy as np

from lab.arithmetic import Array
from lab.solvers.batches import identity
from lab.solvers.direct.reflections import householder
from lab.solvers.right_sides import as_columns, shaped_like
from lab.solvers.solution import Solution


def ridge(A: Array, b: Array, penalty: float) -> Solution:
    """Minimise |A x - b|^2 + penalty |x|^2, as least squares on A stacked over sqrt(penalty) I.

    A^T A is never formed. Each singular direction is damped by s^2 / (s^2 + penalty), where
    truncation keeps it whole or drops it.
    """
    if not penalty >= 0:
        raise ValueError(f"the penalty must not be negative, but it is {penalty}")
    *batch, _, n = A.shape
    stacked = np.concatenate([A, identity(A, n, n) * np.sqrt(penalty)], axis=-2)
    B = as_columns(A, b)
    padded = np.concatenate([B, np.zeros_like(B, shape=(*batch, n, B.shape[-1]))], axis=-2)
    return householder(stacked, shaped_like(padded, b))

"""A native Cholesky factorisation spares most matrices the computation of their exact rank."""

from collections.abc import Callable
from typing import cast

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Exacts, Floats, Mask
from lab.reference.inputs import nearest_floats
from lab.solvers import back_substitute, cholesky
from lab.solvers.batches import identity

CLEAR = 1e-5  # Rounding in float64 cannot make dependent columns look this far apart.


def clearly_independent(stored: Array, given: Callable[[], Floats] | None) -> Mask:
    """The members that surely have full rank, as stored and, if that differs, as given."""
    (m, n), format = stored.shape[-2:], stored.arithmetic.format
    distance, shortest = _distance_to_dependence(stored.exact())
    # How far storing can have moved the unit columns, by rounding and by underflow.
    with np.errstate(all="ignore"):
        moved = (m * n) ** 0.5 * float(format.radix) ** format.emin / shortest + 2 * n * stored.u
    if given is not None and not np.all(distance > CLEAR + moved):
        distance = np.minimum(distance, _distance_to_dependence(given())[0])
    return np.asarray(distance > CLEAR)


def nearly_dependent(A: Floats) -> bool:
    """Whether a change in the last digits of float64 might lower the rank."""
    peaks = abs(A).max(0, initial=0)
    values = np.linalg.svdvals(A / np.where(peaks > 0, peaks, 1))
    return bool(values.size > 1 and values[-1] < 1e-13 * values[0])


def _distance_to_dependence(numbers: Exacts) -> tuple[Floats, Floats]:
    """A lower bound on the least singular value of unit columns, and the shortest column."""
    A = nearest_floats(numbers)
    A = np.asfortranarray(A if A.shape[-2] >= A.shape[-1] else A.mT)
    with np.errstate(all="ignore"):
        G = A.T @ A if A.ndim == 2 else np.einsum("...ki,...kj->...ij", A, A)
        lengths = np.sqrt(np.diagonal(G, axis1=-2, axis2=-1))
        R = cholesky(cast(Array, G)) / lengths[..., None, :]  # The solvers take plain arrays too.
        inverse = np.asarray(back_substitute(R[..., None, :, :], identity(R, *R.shape[-2:])))
        shortest = lengths.min(-1, initial=np.inf)
        return (shortest > 1e-125) / np.sqrt(np.square(inverse).sum((-2, -1))), shortest

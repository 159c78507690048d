"""A native Cholesky factorisation spares most matrices the computation of their exact rank."""

from typing import cast

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.conversions import to_float
from lab.arithmetic.exact import each
from lab.arithmetic.kinds import Exacts, Floats, Mask
from lab.solvers import back_substitute, cholesky

CLEAR_CONDITION = 1e5  # Rounding in float64 cannot make dependent columns look this good.


def clearly_independent(*matrices: Exacts) -> Mask:
    """The members of a batch in which each of the matrices surely has full rank."""
    with np.errstate(all="ignore"):
        G = np.asfortranarray([_gram(A) for A in matrices])
        squares = np.diagonal(G, axis1=-2, axis2=-1)
        # The solvers run on plain arrays too.
        R = cholesky(cast(Array, G)) / np.sqrt(squares)[..., None, :]  # that of unit columns
        I = np.broadcast_to(np.eye(G.shape[-1]), G.shape)
        inverse = back_substitute(R, cast(Array, I))
        clear = np.square(inverse).sum((-2, -1)) < CLEAR_CONDITION**2
    return np.asarray((clear & (squares > 1e-250).all(-1)).all(0))


def _gram(numbers: Exacts) -> Floats:
    A = np.asarray(each(to_float, numbers), float) if numbers.dtype == object else numbers
    A = A if A.shape[-2] >= A.shape[-1] else A.mT
    G: Floats = (
        A.T @ A if A.ndim == 2 else np.einsum("...ki,...kj->...ij", *[np.asfortranarray(A)] * 2)
    )
    return G

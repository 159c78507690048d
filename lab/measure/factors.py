"""How good a QR factorisation is, worked out in a higher precision than it was computed in."""

from typing import Any

import numpy as np

from lab.arithmetic import array
from lab.measure.problem import twice_as_precise
from lab.solvers import jacobi_svd


def _wide(A: Any) -> Any:
    narrow = A.arithmetic.format.digits < 8
    return array(A, "float64" if narrow else twice_as_precise(A.arithmetic))


def _two_norm(E: Any) -> float:
    if not np.isfinite(E).all():
        return np.inf
    rounded: Any = array(E, "float64")
    return float(jacobi_svd(rounded).s[0])


def orthogonality_loss(Q: Any) -> float:
    """|Q^T Q - I| in the 2-norm."""
    Q = _wide(Q)
    return _two_norm(Q.T @ Q - np.eye(Q.shape[1]))


def factorisation_error(A: Any, Q: Any, R: Any) -> float:
    """|A - Q R| / |A| in the 2-norm."""
    return _two_norm(_wide(A) - _wide(Q) @ _wide(R)) / _two_norm(A)

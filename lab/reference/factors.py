"""How good a QR factorisation is. The differences are formed exactly; norms have 9 digits."""

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.conversions import Flint
from lab.reference.rational import as_matrix, gram


def _two_norm(M: Flint) -> float:
    size = np.linalg.norm([[float(entry) for entry in row] for row in M.tolist()], 2)
    return float(f"{size:.8e}")


def orthogonality_loss(Q: Array) -> float:
    """|Q^T Q - I| in the 2-norm."""
    if not np.isfinite(Q).all():
        return np.inf
    return _two_norm(gram(Q.exact()) - as_matrix(np.eye(Q.shape[1])))


def factorisation_error(A: Array, Q: Array, R: Array) -> float:
    """|A - Q R| / |A| in the 2-norm."""
    if not (np.isfinite(Q).all() and np.isfinite(R).all()):
        return np.inf
    whole, left, right = (as_matrix(part.exact()) for part in (A, Q, R))
    scale = max(map(abs, whole.entries()))
    return _two_norm((whole - left * right) / scale) / _two_norm(whole / scale)

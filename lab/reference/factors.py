"""How good a QR factorisation is. The differences are formed exactly; norms have 9 digits."""

from typing import Any

import numpy as np

from lab.reference.rational import as_matrix, gram


def _two_norm(M: Any) -> float:
    size = np.linalg.norm([[float(entry) for entry in row] for row in M.tolist()], 2)
    return float(f"{size:.8e}")


def orthogonality_loss(Q: Any) -> float:
    """|Q^T Q - I| in the 2-norm."""
    if not np.isfinite(Q).all():
        return np.inf
    return _two_norm(gram(Q.exact()) - as_matrix(np.eye(Q.shape[1])))


def factorisation_error(A: Any, Q: Any, R: Any) -> float:
    """|A - Q R| / |A| in the 2-norm."""
    if not (np.isfinite(Q).all() and np.isfinite(R).all()):
        return np.inf
    A, Q, R = (as_matrix(part.exact()) for part in (A, Q, R))
    scale = max(map(abs, A.entries()))
    return _two_norm((A - Q * R) / scale) / _two_norm(A / scale)

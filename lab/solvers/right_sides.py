"""A right-hand side b is a vector if it has one axis fewer than A, and else a matrix of columns."""

from collections.abc import Callable
from functools import wraps

import numpy as np

from lab.arithmetic import Array
from lab.solvers.batches import matvec, vecmat


def has_columns(A: Array, b: Array) -> bool:
    return b.ndim == A.ndim


def times(A: Array, x: Array) -> Array:
    """A x."""
    return A @ x if has_columns(A, x) else matvec(A, x)


def project(Q: Array, b: Array) -> Array:
    """Q^T b."""
    return Q.mT @ b if has_columns(Q, b) else vecmat(b, Q)


def as_columns(A: Array, b: Array) -> Array:
    return b if has_columns(A, b) else b[..., None]


def shaped_like(X: Array, b: Array) -> Array:
    """Undo `as_columns`, for columns X that were computed from b."""
    return X if has_columns(X, b) else X[..., 0]


def augment(A: Array, b: Array) -> Array:
    """The matrix [A b]."""
    return np.concatenate([A, as_columns(A, b)], axis=-1)


def for_each_column(solve: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    """Let a solver of square systems with a vector take columns too, as a batch."""

    @wraps(solve)
    def either(A: Array, b: Array) -> Array:
        columns = (extra := b.ndim - A.ndim) == 0
        if extra > 0 or b.shape[-1 - columns] != A.shape[-1]:
            raise ValueError(f"a right-hand side of shape {b.shape} does not suit A, {A.shape}")
        return solve(A[..., None, :, :], b.mT).mT.copy() if columns else solve(A, b)

    return either

"""Columns for a linear model, made in the arithmetic of their input."""

import numpy as np

from lab.arithmetic import Array
from lab.solvers.batches import quotient


def with_ones(X: Array) -> Array:
    """X (..., m, n) after a column of ones, for the intercept."""
    return np.concatenate([np.ones_like(X, shape=(*X.shape[:-1], 1)), X], axis=-1)


def centre(X: Array, like: Array | None = None) -> Array:
    """Subtract each column's mean, or that of the training data `like`."""
    return X - (X if like is None else like).mean(-2, keepdims=True)


def standardise(X: Array, like: Array | None = None) -> Array:
    """Centre, and divide by the population standard deviation. A constant column becomes zero."""
    like = X if like is None else like
    varies = like.min(-2, keepdims=True) < like.max(-2, keepdims=True)
    return quotient(centre(X, like), like.std(-2, keepdims=True), varies)


def polynomial_features(x: Array, degree: int) -> Array:
    """The powers 0 to `degree` of x (..., m), each the one before times x."""
    return with_ones(np.cumprod(np.broadcast_to(x[..., None], (*x.shape, degree)), axis=-1))

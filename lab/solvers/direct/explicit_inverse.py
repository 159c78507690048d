"""The formula x = (A^T A)^-1 A^T b, taken literally."""

import numpy as np

from lab.arithmetic import Array
from lab.solvers.batches import identity, swap_columns
from lab.solvers.direct.normal_equations import gram
from lab.solvers.right_sides import project, times
from lab.solvers.solution import Solution, bad_pivot


def invert(G: Array) -> tuple[Array, Array]:
    """The inverse of G (..., n, n) and its pivots, by Gauss-Jordan elimination on [G I]."""
    n = G.shape[-1]
    W = np.concatenate([G, identity(G, n, n)], axis=-1)
    pivots = np.zeros_like(G, shape=G.shape[:-1])
    for k in range(n):
        swap_columns(k, k + np.argmax(abs(W[..., k:, k]), axis=-1), W.mT)
        pivots[..., k] = W[..., k, k]
        row = W[..., k, k:] / pivots[..., k, None]
        W[..., k:] -= W[..., :, k, None] * row[..., None, :]
        W[..., k, k:] = row
    return W[..., n:], pivots


def inverse(A: Array, b: Array) -> Solution:
    """Loses u cond(A)^2 like the normal equations, costs more, and leaves a larger residual."""
    G_inverse, pivots = invert(gram(A))
    return Solution(times(G_inverse, project(A, b)), failed=bad_pivot(pivots))

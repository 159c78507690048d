"""Triangular systems: n^2 operations, and backward stable."""

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Mask
from lab.solvers.batches import diagonal, identity
from lab.solvers.right_sides import for_each_column
from lab.solvers.solution import Solution, bad_pivot


@for_each_column
def back_substitute(R: Array, c: Array) -> Array:
    """Solve R x = c for upper triangular R, from the last unknown to the first."""
    x = _room(R, c)
    for k in reversed(range(R.shape[-1])):
        known = np.vecdot(R[..., k, k + 1 :], x[..., k + 1 :])
        x[..., k] = (c[..., k] - known) / R[..., k, k]
    return x


@for_each_column
def forward_substitute(L: Array, c: Array) -> Array:
    """Solve L x = c for lower triangular L, from the first unknown to the last."""
    x = _room(L, c)
    for k in range(L.shape[-1]):
        known = np.vecdot(L[..., k, :k], x[..., :k])
        x[..., k] = (c[..., k] - known) / L[..., k, k]
    return x


def _room(T: Array, c: Array) -> Array:
    shape = c.shape if T.shape[:-1] == c.shape else np.broadcast_shapes(T.shape[:-1], c.shape)
    return np.zeros_like(T, shape=shape)


def leading(R: Array, keep: Mask) -> Array:
    """The square part of R, with the identity in the rows that are not kept."""
    r = R.shape[-2]
    return np.where(keep[..., None], R[..., :r], identity(R, r, r))


def solve_triangle(R: Array, c: Array) -> Solution:
    """The last step of every factorisation method."""
    return Solution(back_substitute(R, c), failed=bad_pivot(diagonal(R)))

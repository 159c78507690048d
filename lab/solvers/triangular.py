"""Triangular systems: n^2 operations, and backward stable."""

from typing import Any

import numpy as np

from lab.solvers.batches import diagonal, identity
from lab.solvers.solution import Array, Solution, bad_pivot


def back_substitute(R: Array, c: Array) -> Array:
    """Solve R x = c for upper triangular R, from the last unknown to the first."""
    x = np.zeros_like(R, shape=c.shape)
    for k in reversed(range(R.shape[-1])):
        known = np.vecdot(R[..., k, k + 1 :], x[..., k + 1 :])
        x[..., k] = (c[..., k] - known) / R[..., k, k]
    return x


def forward_substitute(L: Array, c: Array) -> Array:
    """Solve L x = c for lower triangular L, from the first unknown to the last."""
    x = np.zeros_like(L, shape=c.shape)
    for k in range(L.shape[-1]):
        known = np.vecdot(L[..., k, :k], x[..., :k])
        x[..., k] = (c[..., k] - known) / L[..., k, k]
    return x


def leading(R: Array, keep: Any) -> Array:
    """The square part of R, with the identity in the rows that are not kept."""
    r = R.shape[-2]
    return np.where(keep[..., None], R[..., :r], identity(R, r, r))


def solve_triangle(R: Array, c: Array) -> Solution:
    """The last step of every factorisation method."""
    return Solution(back_substitute(R, c), failed=bad_pivot(diagonal(R)))

"""The eigenvalues of a symmetric matrix, by Jacobi's rotations."""

from typing import NamedTuple

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Mask
from lab.solvers.batches import diagonal, identity, workspace
from lab.solvers.direct.rotations import rotate_columns
from lab.solvers.rank.jacobi import SWEEPS
from lab.solvers.rank.sweeps import jacobi_rotation, pairings
from lab.solvers.scaling import exponent, resolution, scaled


def sweep(S: Array, V: Array) -> Mask:
    """Rotate each off-diagonal pair of S to zero in turn. Gives the members that needed any."""
    u, turned = resolution(S), np.zeros(S.shape[:-2], bool)
    for i, j in pairings(S.shape[-1]):
        a, b, g = S[..., i, i], S[..., j, j], S[..., i, j]
        # An entry is negligible beside its two diagonal ones, or else beside all of S.
        turn = abs(g) > u * np.maximum(np.sqrt(abs(a)) * np.sqrt(abs(b)), u)
        c, t = jacobi_rotation(a - b, 2 * g, turn)
        for M in S, S.mT, V:
            rotate_columns(c, c * t, M, i, j)
        S[..., i, i], S[..., j, j] = a + t * g, b - t * g  # more accurate than the rotated ones
        S[..., i, j] = S[..., j, i] = np.where(turn, 0, g)
        turned |= turn.any(-1)
    return turned


class Eigen(NamedTuple):
    """S = V diag(values) V^T with the values ascending."""

    values: Array
    V: Array
    converged: Mask


def jacobi_eigen(S: Array) -> Eigen:
    """Sweep until S (..., n, n) is diagonal. A sweep costs 9 n^3, and five to ten are usual.

    Each eigenvalue is accurate to about u times the largest.
    """
    shift = exponent(S, (-2, -1))
    S, V = workspace(scaled(S, -shift)), identity(S, *S.shape[-2:])
    for _ in range(SWEEPS):
        if not (turned := sweep(S, V)).any():
            break
    values = scaled(diagonal(S), shift[..., 0])
    order = np.argsort(values, axis=-1, kind="stable")
    V = np.take_along_axis(V, order[..., None, :], axis=-1)
    return Eigen(np.take_along_axis(values, order, axis=-1), V, ~turned)

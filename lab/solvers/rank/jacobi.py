"""The singular value decomposition, by one-sided Jacobi rotations."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers, Mask
from lab.solvers.batches import hypotenuse, identity, norm, quotient, workspace
from lab.solvers.direct.rotations import rotate_columns
from lab.solvers.scaling import unit_roundoff

SWEEPS = 30


def sweep(A: Array, V: Array, tolerance: Array) -> Array:
    """Make each pair of columns of A orthogonal in turn, and give V the same rotations.

    Returns the largest cosine that was met. One within `tolerance` is left alone.
    """
    worst = np.zeros_like(tolerance[..., 0])
    for i, j in pairings(A.shape[-1]):
        p, q, cosine = lengths_and_cosine(A[..., i], A[..., j])
        if (turn := abs(cosine) > tolerance).any():
            longer = np.maximum(p, q)
            p, q = quotient(p, longer), quotient(q, longer)  # Now nothing can overflow.
            c, t = jacobi_rotation((p - q) * (p + q), 2 * p * q * cosine, turn)
            for M in A, V:
                rotate_columns(c, c * t, M, i, j)
        worst = np.maximum(worst, abs(cosine).max(-1))
    return worst


def jacobi_rotation(d: Array, g: Array, wanted: Mask) -> tuple[Array, Array]:
    """The cosine and the tangent of the smaller angle that makes [[d, g/2], [g/2, 0]] diagonal."""
    t = quotient(g, d + np.copysign(hypotenuse(d, g), d), wanted)  # t^2 + 2 t d / g = 1
    return 1 / np.sqrt(1 + t * t), t


def lengths_and_cosine(P: Array, Q: Array) -> tuple[Array, Array, Array]:
    p, q = norm(P, axis=-2), norm(Q, axis=-2)
    return p, q, np.vecdot(quotient(P, p[..., None, :]).mT, quotient(Q, q[..., None, :]).mT)


def pairings(n: int) -> Iterator[tuple[Integers, Integers]]:
    """Rounds of disjoint pairs i < j, in which every two of n columns meet once."""
    i = np.arange(n)
    for total in range(1, n + 1):
        j = (total - i) % n
        if (i < j).any():
            yield i[i < j], j[i < j]


class SVD(NamedTuple):
    """A = U diag(s) V^T with s descending. A zero in s may come with a zero vector."""

    U: Array
    s: Array
    V: Array
    converged: Mask


def jacobi_svd(A: Array) -> SVD:
    """Rotate pairs of columns of A (..., m, n) until all are orthogonal: then A V = U diag(s).

    A sweep costs about 7 m n^2 operations, and five to ten are usual. The singular values are
    accurate to about u times the condition number of A with its columns scaled alike.
    """
    m, n = A.shape[-2:]
    if m < n:
        V, s, U, converged = jacobi_svd(A.mT)
        return SVD(U, s, V, converged)
    A, V = workspace(A), identity(A, n, n)
    converged = sweep_until_orthogonal(A, V)
    s = norm(A, axis=-2)
    order = np.argsort(-s, axis=-1, kind="stable")[..., None, :]
    A = quotient(A, s[..., None, :])
    U, s, V = (np.take_along_axis(part, order, axis=-1) for part in (A, s[..., None, :], V))
    return SVD(U, s[..., 0, :], V, converged)


def sweep_until_orthogonal(A: Array, V: Array) -> Mask:
    """The stopping rule. Gives the members of the batch that converged."""
    *batch, m, _ = A.shape
    u, lengths = unit_roundoff(A), norm(A, axis=-2)
    live, before = np.ones(batch, bool), np.ones_like(A, shape=batch)
    for _ in range(SWEEPS):
        # Rounding noise need never become orthogonal to anything, so it is dropped.
        noise = norm(A, axis=-2) < u / 8 * noise_floor(lengths, V)
        A.mT[noise & live[..., None]] = 0
        # No cosine reaches 2, so a member that has finished is left alone.
        worst = sweep(A, V, np.where(live, np.full_like(before, u), 2)[..., None])
        # Convergence is quadratic, so a small cosine that fails to halve is the sum's own error.
        stalled = (worst < min((m + 4) * u, 0.1)) & (worst > before / 2)
        live, before = live & (worst > 2 * u) & ~stalled, worst
        if not live.any():
            break
    return ~live


def noise_floor(lengths: Array, V: Array) -> Array:
    """The size of the terms behind each column of A V. Rounding leaves u times that in it."""
    return norm(lengths[..., :, None] * V, axis=-2)

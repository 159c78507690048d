"""The singular value decomposition, by one-sided Jacobi rotations.

Rotating the columns of A until they are orthogonal gives A V = U diag(s).
"""

import math
from typing import NamedTuple

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Mask
from lab.solvers.batches import identity, norm, quotient, workspace
from lab.solvers.rank.many_columns import sorted_sweep, two_sided_qr
from lab.solvers.rank.sweeps import longest_first, sweep, unstacked
from lab.solvers.scaling import has_fair_sums, resolution

SWEEPS = 30
MANY = 32  # With fewer columns, QR first saves little or no time.


class SVD(NamedTuple):
    """A = U diag(s) V^T with s descending. A zero in s may come with a zero vector."""

    U: Array
    s: Array
    V: Array
    converged: Mask


def jacobi_svd(A: Array) -> SVD:
    """Sweep over A (..., m, n), at about 7 m n^2 operations a time. Five to ten sweeps are usual.

    With many columns, QR comes first, and then three to five sweeps of a triangle. The singular
    values are accurate to about u times the condition number of A with its columns scaled alike.
    """
    m, n = A.shape[-2:]
    if m < n:
        V, s, U, converged = jacobi_svd(A.mT)
        return SVD(U, s, V, converged)
    qr_first = n >= MANY and has_fair_sums(A)  # Poor sums hurt Gram-Schmidt more than rotations.
    Q, L, V = two_sided_qr(A) if qr_first else (None, A, identity(A, n, n))
    W = workspace(np.concatenate([L, V], axis=-2))
    converged = sweep_until_orthogonal(W, norm(A.mT), qr_first)
    longest_first(W)
    L, V = unstacked(W)
    s = norm(L.mT)
    U = quotient(L, s[..., None, :])
    return SVD(U if Q is None else Q @ U, s, workspace(V), converged)


def sweep_until_orthogonal(W: Array, lengths: Array, many: bool) -> Mask:
    """The stopping rule. Gives the members of the batch that converged."""
    A, V = unstacked(W)
    *batch, m, _ = A.shape
    u, live, before = resolution(A), np.ones(batch, bool), np.ones_like(A, shape=batch)
    step = sorted_sweep if many else sweep
    enough = max(2 * u, min(8 * u, 0.02)) if many else 2 * u  # The more pairs, the worse the worst.
    error = min((2 * math.sqrt(m) if many else m + 4) * u, 0.1)  # of the sum behind a cosine
    for _ in range(SWEEPS):
        # Rounding noise need never become orthogonal to anything, so it is dropped.
        noise = norm(A.mT) < u / 8 * noise_floor(lengths, V)
        A.mT[noise & live[..., None]] = 0
        # No cosine reaches 2, so a member that has finished is left alone.
        worst = step(W, np.where(live, np.full_like(before, u), 2)[..., None])
        # Convergence is quadratic, so a small cosine that fails to halve is the sum's own error.
        stalled = (worst < error) & (worst > before / 2)
        live, before = live & (worst > enough) & ~stalled, worst
        if not live.any():
            break
    return ~live


def noise_floor(lengths: Array, V: Array) -> Array:
    """The size of the terms behind each column of A V. Rounding leaves u times that in it."""
    return norm(lengths[..., :, None] * V, axis=-2)

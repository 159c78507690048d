"""The singular value decomposition, by one-sided Jacobi rotations.

Rotating the columns of A until they are orthogonal gives A V = U diag(s). The work is done on W,
which is A V stacked on the square V, so that one rotation serves both.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers, Mask
from lab.solvers.batches import hypotenuse, identity, norm, quotient, workspace
from lab.solvers.direct.rotations import rotate
from lab.solvers.rank.pivoting import pivoted_qr
from lab.solvers.scaling import has_fair_sums, resolution

SWEEPS = 30
MANY = 32  # With fewer columns, QR first saves little or no time.

Round = tuple[Integers, Integers]  # disjoint pairs of columns i < j, which can turn together


def sweep(W: Array, tolerance: Array, rounds: Iterable[Round] | None = None) -> Array:
    """Make each pair of columns orthogonal in turn.

    Returns the largest cosine that was met. One within `tolerance` is left alone.
    """
    n, columns, met = W.shape[-1], W.mT, [np.zeros_like(tolerance)]
    for i, j in rounds or pairings(n):
        x, y = columns[..., i, :], columns[..., j, :]
        p, q, cosine = lengths_and_cosine(x[..., :-n], y[..., :-n])
        if (turn := abs(cosine) > tolerance).any():
            longer = np.maximum(p, q)
            p, q = quotient(p, longer), quotient(q, longer)  # Now nothing can overflow.
            c, t = jacobi_rotation((p - q) * (p + q), (p + p) * q * cosine, turn)
            rotate(c[..., None], (c * t)[..., None], x, y)
            columns[..., i, :], columns[..., j, :] = x, y
        met.append(cosine)
    return abs(np.concatenate(met, axis=-1)).max(-1)


def jacobi_rotation(d: Array, g: Array, wanted: Mask) -> tuple[Array, Array]:
    """The cosine and the tangent of the smaller angle that makes [[d, g/2], [g/2, 0]] diagonal."""
    t = quotient(g, d + np.copysign(hypotenuse(d, g), d), wanted)  # t^2 + 2 t d / g = 1
    return 1 / np.sqrt(1 + t * t), t


def lengths_and_cosine(x: Array, y: Array) -> tuple[Array, Array, Array]:
    p, q = norm(x), norm(y)
    return p, q, np.vecdot(quotient(x, p[..., None]), quotient(y, q[..., None]))


def pairings(n: int) -> Iterator[Round]:
    """Rounds in which every two of n columns meet once."""
    columns = np.arange(n)
    for total in range(1, n + 1):
        partners = (total - columns) % n
        if len(i := columns[columns < partners]):
            yield i, partners[i]


class SVD(NamedTuple):
    """A = U diag(s) V^T with s descending. A zero in s may come with a zero vector."""

    U: Array
    s: Array
    V: Array
    converged: Mask


def jacobi_svd(A: Array) -> SVD:
    """Sweep over A (..., m, n), at about 7 m n^2 operations a time. Five to ten sweeps are usual.

    With many columns, QR comes first, and then three to six sweeps of a triangle. The singular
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


def two_sided_qr(A: Array) -> tuple[Array, Array, Array]:
    """Q, a lower triangle L and an orthogonal V with A V = Q L, after Drmač and Veselić.

    The worse the condition of A, the nearer the columns of L already are to orthogonal.
    """
    Q, R, columns = pivoted_qr(A, drop_noise=True)
    V, T, rows = pivoted_qr(R.mT, drop_noise=True)
    V = np.take_along_axis(V, np.argsort(columns, axis=-1)[..., None], axis=-2)
    return np.take_along_axis(Q, rows[..., None, :], axis=-1), T.mT, V


def sorted_sweep(W: Array, tolerance: Array) -> Array:
    """A sweep for many columns. Returns the largest cosine that is left.

    Columns of nearly one length turn by large angles, which undoes earlier work. So these meet
    twice, which saves a third of the sweeps.
    """
    for rounds in pairings, neighbours:
        longest_first(W)
        sweep(W, tolerance, rounds(W.shape[-1]))
    A, _ = unstacked(W)
    U = quotient(A, norm(A.mT)[..., None, :])
    return abs(np.triu(U.mT @ U, 1)).max((-2, -1))


def neighbours(n: int) -> Iterator[Round]:
    """Rounds in which each column meets those within n/12 places of it, the nearest last."""
    for gap in range(n // 12, 0, -1):
        columns = np.arange(n - gap)
        for parity in 0, 1:
            i = columns[columns // gap % 2 == parity]
            yield i, i + gap


def longest_first(W: Array) -> None:
    order = np.argsort(-norm(unstacked(W)[0].mT), axis=-1, kind="stable")
    W[...] = np.take_along_axis(W, order[..., None, :], axis=-1)


def unstacked(W: Array) -> tuple[Array, Array]:
    m = W.shape[-2] - W.shape[-1]
    return W[..., :m, :], W[..., m:, :]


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

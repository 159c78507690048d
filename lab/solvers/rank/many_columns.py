"""What makes Jacobi's SVD quick on many columns: a better start, and fewer sweeps."""

from collections.abc import Iterator

import numpy as np

from lab.arithmetic import Array
from lab.solvers.batches import norm, only, quotient
from lab.solvers.rank.pivoting import pivoted_qr
from lab.solvers.rank.sweeps import (
    Round,
    longest_first,
    pairings,
    rotation_of_columns,
    sweep,
    unstacked,
)
from lab.solvers.scaling import resolution

TURNS = 8  # the most that follow one sweep
SMALL = 1 / 32  # Larger cosines seldom come with angles that are small enough to turn together.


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
    return turn_together(W, tolerance)


def neighbours(n: int) -> Iterator[Round]:
    """Rounds in which each column meets those within n/12 places of it, the nearest last."""
    for gap in range(n // 12, 0, -1):
        columns = np.arange(n - gap)
        for parity in 0, 1:
            i = columns[columns // gap % 2 == parity]
            yield i, i + gap


def turn_together(W: Array, tolerance: Array) -> Array:
    """Small rotations hardly disturb one another, so one matrix product does a sweep's work.

    Returns the largest cosine that is left.
    """
    i, j = np.triu_indices(W.shape[-1], 1)
    for _ in range(TURNS):
        lengths, cosines = all_cosines(W)
        worst = abs(cosines).max((-2, -1))
        if not (wanted := (8 * tolerance[..., 0] < worst) & (worst < SMALL)).any():
            return worst
        p, q, cosine = lengths[..., i], lengths[..., j], cosines[..., i, j]
        _, t = rotation_of_columns(p, q, cosine, abs(cosine) > tolerance)
        K = np.zeros_like(cosines)  # To first order, the product of all the rotations is I + K.
        K[..., i, j], K[..., j, i] = -t, t
        if not (wanted := wanted & (largest_row_sum(K) < 1)).any():
            return worst
        W += W @ exp_minus_identity(only(wanted, K))
    return abs(all_cosines(W)[1]).max((-2, -1))


def all_cosines(W: Array) -> tuple[Array, Array]:
    """The columns' lengths, and the cosine of each pair i < j in a triangle."""
    A, _ = unstacked(W)
    lengths = norm(A.mT)
    U = quotient(A, lengths[..., None, :])
    return lengths, np.triu(U.mT @ U, 1)


def exp_minus_identity(K: Array) -> Array:
    """By Taylor's series, for a small K. If K^T = -K, then exp(K) is orthogonal."""
    total, term, k, size = K, K, 2, largest_row_sum(K)
    while (matters := largest_row_sum(term) * size > k * resolution(K)).any():
        term = only(matters, term) @ K / k
        total, k = total + term, k + 1
    return total


def largest_row_sum(K: Array) -> Array:
    return abs(K).sum(-1).max(-1)

"""QR with column pivoting, whose diagonal usually shows the rank."""

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers
from lab.solvers.batches import matvec, norm, outer, quotient, swap_columns, vecmat, workspace


def pivoted_qr(
    A: Array, candidates: int | None = None, drop_noise: bool = False
) -> tuple[Array, Array, Integers]:
    """Factor A[..., order] as Q R by Gram-Schmidt, the longest remaining column first.

    Only the first `candidates` columns may be chosen. The cost is 7 m n^2. The diagonal of R
    never grows, but its last entry can far exceed the smallest singular value (Kahan).

    What rounding leaves of a dependent column may lie along the earlier ones. `drop_noise` makes
    such a column of Q zero, so that all are orthogonal.
    """
    *batch, m, n = A.shape
    candidates = n if candidates is None else candidates
    steps = min(m, candidates)
    Q = workspace(A)
    R = np.zeros_like(Q, shape=(*batch, steps, n))
    order = np.zeros((*batch, 1, n), int) + np.arange(n)
    for k in range(steps):
        lengths = norm(Q[..., k:candidates].mT)
        swap_columns(k, k + np.argmax(lengths, axis=-1), Q, R, order)
        done, q, rest = Q[..., :k], Q[..., k], Q[..., k + 1 :]
        # Everything is projected twice. One pass would leave the errors of long sums in a
        # dependent column, where they would pass for rank.
        r = vecmat(q, done)
        q -= matvec(done, r)
        R[..., :k, k] += r
        R[..., k, k] = length = norm(q)
        if drop_noise:  # Only noise would shrink again under this third projection.
            R[..., k, k] = np.where(length < lengths.max(-1) / 2, 0, length)
        q[...] = quotient(q, R[..., k, k, None])
        for _ in range(2):
            r = vecmat(q, rest)
            rest -= outer(q, r)
            R[..., k, k + 1 :] += r
    return Q[..., :steps], R, order[..., 0, :]

"""A sweep of one-sided Jacobi rotations, which turn pairs of columns until they are orthogonal.

The work is done on W, which is A V stacked on the square V, so that one rotation serves both.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers, Mask
from lab.solvers.batches import hypotenuse, norm, quotient
from lab.solvers.direct.rotations import rotate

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
            c, t = rotation_of_columns(p, q, cosine, turn)
            rotate(c[..., None], (c * t)[..., None], x, y)
            columns[..., i, :], columns[..., j, :] = x, y
        met.append(cosine)
    return abs(np.concatenate(met, axis=-1)).max(-1)


def rotation_of_columns(p: Array, q: Array, cosine: Array, wanted: Mask) -> tuple[Array, Array]:
    """The `jacobi_rotation` that makes two columns of lengths p and q orthogonal."""
    longer = np.maximum(p, q)
    p, q = quotient(p, longer), quotient(q, longer)  # Now nothing can overflow.
    return jacobi_rotation((p - q) * (p + q), (p + p) * q * cosine, wanted)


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


def longest_first(W: Array) -> None:
    order = np.argsort(-norm(unstacked(W)[0].mT), axis=-1, kind="stable")
    W[...] = np.take_along_axis(W, order[..., None, :], axis=-1)


def unstacked(W: Array) -> tuple[Array, Array]:
    m = W.shape[-2] - W.shape[-1]
    return W[..., :m, :], W[..., m:, :]

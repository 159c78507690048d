"""QR by Givens rotations."""

from collections.abc import Iterator

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers
from lab.solvers.batches import hypotenuse, identity, quotient, workspace
from lab.solvers.right_sides import augment, shaped_like
from lab.solvers.solution import Solution
from lab.solvers.triangular import solve_triangle

Rotation = tuple[int, slice, slice, Array, Array]  # column, upper rows, lower rows, c and s


def rotation(a: Array, b: Array) -> tuple[Array, Array, Array]:
    """c, s and r such that c a + s b = r and c b - s a = 0."""
    r = hypotenuse(a, b)
    return np.where(r == 0, 1, quotient(a, r)), quotient(b, r), r


def rotate(c: Array, s: Array, x: Array, y: Array) -> None:
    """Overwrite x and y with c x + s y and c y - s x."""
    sx = s * x
    x *= c
    x += s * y
    y *= c
    y -= sx


def rotate_columns(c: Array, s: Array, A: Array, i: Integers, j: Integers) -> None:
    """`rotate` each of the columns i of A with its partner in j."""
    x, y = A[..., i], A[..., j]
    rotate(c[..., None, :], s[..., None, :], x, y)
    A[..., i], A[..., j] = x, y


def eliminate(W: Array, steps: int) -> Iterator[Rotation]:
    """Clear the first `steps` columns of W below the diagonal, yielding the rotations.

    Rows meet as in a knockout tournament, so a round is one array operation and each row
    takes part in only log2(m) rotations for a column.
    """
    m = W.shape[-2]
    for k in range(steps):
        for gap in (2**level for level in range((m - k - 1).bit_length())):
            upper, lower = slice(k, m - gap, 2 * gap), slice(k + gap, m, 2 * gap)
            c, s, W[..., upper, k] = rotation(W[..., upper, k], W[..., lower, k])
            rotate(c[..., None], s[..., None], W[..., upper, k + 1 :], W[..., lower, k + 1 :])
            yield k, upper, lower, c[..., None], s[..., None]


def givens_qr(A: Array) -> tuple[Array, Array]:
    """Factor A (..., m, n) as Q R with a thin Q that is orthogonal to about u."""
    m, n = A.shape[-2:]
    W, Q = workspace(A), identity(A, m, min(m, n))
    for k, upper, lower, c, s in reversed(list(eliminate(W, min(m, n)))):
        rotate(c, -s, Q[..., upper, k:], Q[..., lower, k:])
    return Q, np.triu(W[..., :n, :])


def givens(A: Array, b: Array) -> Solution:
    """Rotate b along with A, in 3 m n^2 operations. Backward stable, and free of long sums."""
    n = A.shape[-1]
    W = workspace(augment(A, b))
    for _ in eliminate(W, n):
        pass
    return solve_triangle(W[..., :n, :n], shaped_like(W[..., :n, n:], b))

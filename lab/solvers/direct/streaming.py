"""Least squares on rows that arrive in chunks (A, b), in memory that does not grow with them."""

from collections.abc import Iterable, Iterator

import numpy as np

from lab.arithmetic import Array
from lab.solvers.direct.normal_equations import gram, solve_positive_definite
from lab.solvers.direct.reflections import triangularise
from lab.solvers.right_sides import augment, project, shaped_like
from lab.solvers.solution import Solution
from lab.solvers.triangular import solve_triangle

Chunks = Iterable[tuple[Array, Array]]


def stream_normal(chunks: Chunks) -> Solution:
    """Add up A^T A and A^T b. The error is that of the normal equations, u cond(A)^2."""
    rest = _at_least_one(chunks)
    A, b = next(rest)
    G, c = gram(A), project(A, b)
    for A, b in rest:
        G += gram(A)
        c += project(A, b)
    return solve_positive_definite(G, c)


def stream_qr(chunks: Chunks) -> Solution:
    """Keep the triangle of [A b], and reflect each chunk into it. Twice the cost; error like QR."""
    R = None
    for A, b in _at_least_one(chunks):
        (*batch, _, n), W = A.shape, augment(A, b)
        R = np.zeros_like(A, shape=(*batch, n, W.shape[-1])) if R is None else R
        _, R = triangularise(np.concatenate([R, W], axis=-2), n)
    assert R is not None
    return solve_triangle(R[..., :n], shaped_like(R[..., n:], b))


def _at_least_one(chunks: Chunks) -> Iterator[tuple[Array, Array]]:
    empty = True
    for chunk in chunks:
        empty = False
        yield chunk
    if empty:
        raise ValueError("the stream holds no chunk")

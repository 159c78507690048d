"""Gram-Schmidt in three forms. They look alike, and the differences are the lesson."""

import numpy as np

from lab.arithmetic import Array
from lab.solvers.batches import matvec, norm, outer, vecmat, workspace
from lab.solvers.right_sides import augment, project, shaped_like
from lab.solvers.solution import Solution
from lab.solvers.triangular import solve_triangle


def classical_gram_schmidt(A: Array) -> tuple[Array, Array]:
    """Factor A (..., m, n) as Q R in 2 m n^2 operations.

    Q loses orthogonality like u cond(A)^2.
    """
    *batch, _, n = A.shape
    Q = workspace(A)
    R = np.zeros_like(Q, shape=(*batch, n, n))
    for k in range(n):
        done, q = Q[..., :k], Q[..., k]
        # Every projection is of the original column, so none sees the errors of another.
        R[..., :k, k] = vecmat(q, done)
        q -= matvec(done, R[..., :k, k])
        R[..., k, k] = norm(q)
        q /= R[..., k, k, None]
    return Q, R


def gram_schmidt_twice(A: Array) -> tuple[Array, Array]:
    """Factor A (..., m, n) as Q R in 4 m n^2 operations.

    Q is orthogonal to about u, as long as u cond(A) is well below 1.
    """
    *batch, _, n = A.shape
    Q = workspace(A)
    R = np.zeros_like(Q, shape=(*batch, n, n))
    for k in range(n):
        done, q = Q[..., :k], Q[..., k]
        for _ in range(2):  # The second pass removes what rounding left behind in the first.
            r = vecmat(q, done)
            q -= matvec(done, r)
            R[..., :k, k] += r
        R[..., k, k] = norm(q)
        q /= R[..., k, k, None]
    return Q, R


def modified_gram_schmidt(A: Array, steps: int | None = None) -> tuple[Array, Array]:
    """Factor A (..., m, n) as Q R in 2 m n^2 operations, or stop after `steps` columns.

    Q loses orthogonality like u cond(A), where the classical process loses u cond(A)^2.
    """
    *batch, _, n = A.shape
    steps = n if steps is None else steps
    Q = workspace(A)
    R = np.zeros_like(Q, shape=(*batch, steps, n))
    for k in range(steps):
        q, rest = Q[..., k], Q[..., k + 1 :]
        R[..., k, k] = length = norm(q)
        q /= length[..., None]
        # Projecting the updated columns also removes the errors of earlier steps.
        R[..., k, k + 1 :] = r = vecmat(q, rest)
        rest -= outer(q, r)
    return Q[..., :steps], R


def cgs(A: Array, b: Array) -> Solution:
    """R x = Q^T b with the classical Q. No better than the normal equations."""
    Q, R = classical_gram_schmidt(A)
    return solve_triangle(R, project(Q, b))


def cgs2(A: Array, b: Array) -> Solution:
    """R x = Q^T b with a Q that is orthogonal to working precision. As good as Householder."""
    Q, R = gram_schmidt_twice(A)
    return solve_triangle(R, project(Q, b))


def mgs_qtb(A: Array, b: Array) -> Solution:
    """R x = Q^T b with the modified Q, whose lost orthogonality costs up to u cond(A)^2."""
    Q, R = modified_gram_schmidt(A)
    return solve_triangle(R, project(Q, b))


def mgs(A: Array, b: Array) -> Solution:
    """Treat b as one more column. That is backward stable, however poor Q may be."""
    n = A.shape[-1]
    _, R = modified_gram_schmidt(augment(A, b), steps=n)
    return solve_triangle(R[..., :n], shaped_like(R[..., n:], b))

"""QR by Householder reflections."""

import numpy as np

from lab.arithmetic import Array
from lab.solvers.batches import identity, norm, outer, quotient, vecmat, workspace
from lab.solvers.right_sides import augment, shaped_like
from lab.solvers.solution import Solution
from lab.solvers.triangular import solve_triangle

Reflector = tuple[Array, Array]  # v and tau, for I - tau v v^T


def reflector(x: Array) -> tuple[Reflector, Array]:
    """The reflection that takes x to beta times the first unit vector, and beta."""
    head = x[..., 0]
    beta = -np.copysign(norm(x), head)  # With this sign, head - beta cannot cancel.
    gap = head - beta
    v = quotient(x, gap[..., None])  # No entry exceeds 1, so products with v stay in range.
    v[..., 0] = 1
    return (v, quotient(-gap, beta)), beta


def reflect(H: Reflector, B: Array) -> None:
    """Overwrite B with H B, never forming H."""
    v, tau = H
    w = tau[..., None] * vecmat(v, B)
    B -= outer(v, w)


def triangularise(A: Array, steps: int) -> tuple[list[Reflector], Array]:
    """Clear the first `steps` columns below the diagonal; give the reflections and the top rows."""
    W, reflectors = workspace(A), []
    for k in range(steps):
        H, W[..., k, k] = reflector(W[..., k:, k])
        reflect(H, W[..., k:, k + 1 :])
        reflectors.append(H)
    return reflectors, np.triu(W[..., :steps, :])


def householder_qr(A: Array) -> tuple[Array, Array]:
    """Factor A (..., m, n) as Q R with a thin Q, in 2 m n^2 operations and as many again for Q.

    Q is orthogonal to about u whatever the condition of A.
    """
    m, n = A.shape[-2:]
    reflectors, R = triangularise(A, min(m, n))
    del A  # If it was a temporary, its memory can serve for Q.
    return form_q(reflectors, R, m, min(m, n)), R


def form_q(reflectors: list[Reflector], R: Array, rows: int, columns: int) -> Array:
    """The first columns of the product of the reflections that gave R."""
    Q = identity(R, rows, columns)
    for k, H in reversed(list(enumerate(reflectors))):
        reflect(H, Q[..., k:, k:])
    return Q


def householder(A: Array, b: Array) -> Solution:
    """Reflect b along with A, in 2 m n^2 - 2 n^3 / 3 operations.

    Backward stable: the error is about u (cond + cond^2 |r| / (|A| |x|)).
    """
    n = A.shape[-1]
    _, R = triangularise(augment(A, b), n)
    return solve_triangle(R[..., :n], shaped_like(R[..., n:], b))

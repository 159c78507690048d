"""CGLS and LSQR: the same iterates on paper, from two products with A for each step.

A step costs 4 m n operations, and a digit takes at most about cond(A) steps. Started from
zero, both stay in the row space of A and so find the solution of minimum norm.
"""

from typing import Any

import numpy as np

from lab.solvers.batches import norm, quotient
from lab.solvers.direct.rotations import rotation
from lab.solvers.iterative.iteration import Iterates, iterate
from lab.solvers.scaling import unit_roundoff
from lab.solvers.solution import Array, Solution


def cgls_steps(A: Array, b: Array, live: Any = True) -> Iterates:
    """Conjugate gradients on the normal equations, without forming A^T A."""
    solved = _test(A, b)
    r, p = b, np.vecmat(b, A)
    x, gradient = np.zeros_like(p), norm(p)
    while True:
        yield x, gradient, solved(norm(r), gradient)
        q = np.matvec(A, p)
        alpha = quotient(gradient, norm(q), live)[..., None] ** 2
        x, r = x + alpha * p, r - alpha * q
        s = np.vecmat(r, A)
        before, gradient = gradient, norm(s)
        p = s + quotient(gradient, before, live)[..., None] ** 2 * p


def lsqr_steps(A: Array, b: Array, live: Any = True) -> Iterates:
    """Golub-Kahan bidiagonalisation, with a rotation for each step to keep its QR up to date."""

    def normalised(vector: Array) -> tuple[Array, Array]:
        length = np.where(live, norm(vector), 0)
        return quotient(vector, length[..., None]), length

    solved = _test(A, b)
    u, residual = normalised(b)
    v, alpha = normalised(np.vecmat(u, A))
    x, w, pivot = np.zeros_like(v), v, alpha
    while True:
        gradient = residual * abs(pivot)
        yield x, gradient, solved(residual, gradient)
        u, beta = normalised(np.matvec(A, v) - alpha[..., None] * u)
        v, alpha = normalised(np.vecmat(u, A) - beta[..., None] * v)
        c, s, rho = rotation(pivot, beta)
        x = x + quotient(c * residual, rho, live)[..., None] * w
        w = v - quotient(s * alpha, rho, live)[..., None] * w
        pivot, residual = -c * alpha, s * residual


def _test(A: Array, b: Array) -> Any:
    """Paige and Saunders's test: x solves a problem within u of this one."""
    u = unit_roundoff(A)
    noise_in_A, noise_in_b = u * norm(A, axis=(-2, -1)), u * norm(b)
    return lambda residual, gradient: (gradient <= noise_in_A * residual) | (residual <= noise_in_b)


def cgls(A: Array, b: Array) -> Solution:
    return iterate(cgls_steps, A, b, limit=200 + 50 * min(A.shape[-2:]))


def lsqr(A: Array, b: Array) -> Solution:
    return iterate(lsqr_steps, A, b, limit=200 + 50 * min(A.shape[-2:]))

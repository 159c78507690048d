"""CGLS and LSQR: the same iterates on paper, from two products with A for each step.

A step costs 4 m n operations, and a digit takes at most about cond(A) steps. Started from
zero, both stay in the row space of A and so find the solution of minimum norm.
"""

from collections.abc import Callable

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Mask
from lab.solvers.batches import matvec, norm, quotient, vecmat
from lab.solvers.direct.rotations import rotation
from lab.solvers.iterative.iteration import Iterates, Recurrence, State, iterate, iterates
from lab.solvers.scaling import unit_roundoff
from lab.solvers.solution import Solution


def conjugate_gradients(A: Array, b: Array) -> Recurrence:
    """CGLS: conjugate gradients on the normal equations, without forming A^T A."""

    def step(x: Array, gradient: Array, _residual: Array, r: Array, p: Array) -> State:
        q = matvec(A, p)
        alpha = quotient(gradient, norm(q))[..., None] ** 2
        x, r = x + alpha * p, r - alpha * q
        s = vecmat(r, A)
        before, gradient = gradient, norm(s)
        beta = quotient(gradient, before)[..., None] ** 2
        return x, gradient, norm(r), r, s + beta * p

    p = vecmat(b, A)
    return Recurrence((np.zeros_like(p), norm(p), norm(b), b, p), step, _solved(A, b))


def bidiagonalisation(A: Array, b: Array) -> Recurrence:
    """LSQR: Golub and Kahan's process, with a rotation for each step to keep its QR up to date."""

    def step(x: Array, _gradient: Array, residual: Array, *carried: Array) -> State:
        u, v, w, alpha, pivot = carried
        u, beta = _normalised(matvec(A, v) - alpha[..., None] * u)
        v, alpha = _normalised(vecmat(u, A) - beta[..., None] * v)
        c, s, rho = rotation(pivot, beta)
        x = x + quotient(c * residual, rho)[..., None] * w
        w = v - quotient(s * alpha, rho)[..., None] * w
        pivot, residual = -c * alpha, s * residual
        return x, residual * abs(pivot), residual, u, v, w, alpha, pivot

    u, beta = _normalised(b)
    v, alpha = _normalised(vecmat(u, A))
    start = np.zeros_like(v), beta * alpha, beta, u, v, v, alpha, alpha
    return Recurrence(start, step, _solved(A, b))


def _normalised(vector: Array) -> tuple[Array, Array]:
    length = norm(vector)
    return quotient(vector, length[..., None]), length


def _solved(A: Array, b: Array) -> Callable[..., Mask]:
    """Paige and Saunders's test: x solves a problem within u of this one."""
    u = unit_roundoff(A)
    noise_in_A, noise_in_b = u * norm(A, axis=(-2, -1)), u * norm(b)
    return lambda _x, gradient, residual, *_: (
        (gradient <= noise_in_A * residual) | (residual <= noise_in_b)
    )


def cgls_steps(A: Array, b: Array) -> Iterates:
    """Yield the iterates of CGLS without end: x, the size of A^T r, and whether x is solved."""
    return iterates(conjugate_gradients(A, b))


def lsqr_steps(A: Array, b: Array) -> Iterates:
    """Yield the iterates of LSQR, as `cgls_steps` does."""
    return iterates(bidiagonalisation(A, b))


def cgls(A: Array, b: Array) -> Solution:
    return iterate(conjugate_gradients, A, b, limit=200 + 50 * min(A.shape[-2:]))


def lsqr(A: Array, b: Array) -> Solution:
    return iterate(bidiagonalisation, A, b, limit=200 + 50 * min(A.shape[-2:]))

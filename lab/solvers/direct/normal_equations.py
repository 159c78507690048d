"""The normal equations A^T A x = A^T b, by Cholesky's factorisation."""

import numpy as np

from lab.arithmetic import Array
from lab.solvers.batches import vecmat
from lab.solvers.right_sides import project
from lab.solvers.solution import Solution
from lab.solvers.triangular import forward_substitute, solve_triangle


def gram(A: Array) -> Array:
    """A^T A in m n^2 operations: symmetry saves half."""
    *batch, _, n = A.shape
    G = np.zeros_like(A, shape=(*batch, n, n))
    for k in range(n):
        G[..., k, k:] = G[..., k:, k] = vecmat(A[..., k], A[..., k:])
    return G


def cholesky(G: Array) -> Array:
    """Factor a positive definite G (..., n, n) as R^T R in n^3 / 3 operations.

    If rounding has left G indefinite, a pivot is zero or NaN, and so is all that follows.
    """
    R = np.zeros_like(G)
    for k in range(G.shape[-1]):
        row = G[..., k, k:] - vecmat(R[..., :k, k], R[..., :k, k:])
        R[..., k, k] = np.sqrt(row[..., 0])
        R[..., k, k + 1 :] = row[..., 1:] / R[..., k, k, None]
    return R


def solve_positive_definite(G: Array, c: Array) -> Solution:
    """Half the work of elimination, and backward stable without any pivoting."""
    R = cholesky(G)
    return solve_triangle(R, forward_substitute(R.mT, c))


def normal(A: Array, b: Array) -> Solution:
    """The cheapest method, at m n^2 + n^3 / 3 operations.

    Forming A^T A squares the condition number: the error is about u cond(A)^2, and the
    factorisation may break down once that nears 1.
    """
    return solve_positive_definite(gram(A), project(A, b))

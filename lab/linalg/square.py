"""What NumPy computes from an LU factorisation."""

import operator
from typing import NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers, Numbers
from lab.linalg.operands import answer, in_range, matrix, operands, system
from lab.solvers import back_substitute, lu_decomposition
from lab.solvers.batches import diagonal, identity
from lab.solvers.right_sides import augment


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


def solve(a: Numbers, b: Numbers) -> Array:
    """Solve a x = b by elimination with partial pivoting."""
    a, b = operands(a, b)
    A, B = system(a, b)
    n = A.shape[-1]
    with in_range(A, "elimination"):
        W = lu_decomposition(augment(A, B), n=n).W
    if (diagonal(W) == 0).any():
        raise LinAlgError("Singular matrix")
    return answer(back_substitute(W[..., :n], W[..., n:]), b)


def inv(a: Numbers) -> Array:
    """The inverse of a square matrix, by elimination with partial pivoting."""
    A = matrix(a, square=True)
    return solve(A, identity(A, *A.shape[-2:]))


def _signed_pivots(a: Numbers) -> tuple[Integers, Array]:
    W, rows, _ = lu_decomposition(matrix(a, square=True))
    inversions = np.triu(rows[..., :, None] > rows[..., None, :]).sum((-2, -1))
    return 1 - 2 * (inversions % 2), diagonal(W)


def det(a: Numbers) -> Array:
    """The determinant, as the product of the pivots. That overflows easily: see `slogdet`."""
    sign, pivots = _signed_pivots(a)
    return pivots.prod(-1) * sign


def slogdet(a: Numbers) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its size."""
    sign, pivots = _signed_pivots(a)
    return SlogdetResult(np.sign(pivots).prod(-1) * sign, np.log(abs(pivots)).sum(-1))


def matrix_power(a: Numbers, n: int) -> Array:
    """The n-th power of a matrix, by repeated squaring. A negative one is that of the inverse."""
    A, n = matrix(a, square=True), operator.index(n)
    if n <= 0:
        return matrix_power(inv(A), -n) if n else identity(A, *A.shape[-2:]).copy()
    if n == 1:
        return A
    power = matrix_power(A @ A, n // 2)
    return power @ A if n % 2 else power

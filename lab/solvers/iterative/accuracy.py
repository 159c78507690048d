"""How far a refined x is from the solution, measured in the residual's arithmetic.

A small correction proves nothing: poor factors can hide a large error behind it. But the error e
solves A^T A e = A^T (b - A x) whatever the factors, and with them as a preconditioner GMRES finds
it in a few steps, and never more than n.
"""

from functools import cached_property

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers, Mask
from lab.solvers.batches import norm, only, quotient, rounded
from lab.solvers.iterative.gmres import gmres
from lab.solvers.iterative.schemes import Factors
from lab.solvers.scaling import exponent, scaled, unit_roundoff


def solve_normal(A: Array, factors: Factors, g: Array, tolerance: float) -> Array:
    """Solve A^T A e = g, as B^T B y = M^-T g with B = A M^-1 and e = M^-1 y."""

    def multiply(y: Array) -> Array:
        return factors.divide_transposed(np.vecmat(np.matvec(A, factors.divide(y)), A))

    shift = exponent(g, -1)
    right = factors.divide_transposed(scaled(g, -shift))
    y, _ = gmres(multiply, right, tolerance, max(A.shape[-1], 1))
    return scaled(factors.divide(y), shift)


class Gauge:
    """Measures in the user's units, in which unknown j is scaled by the radix to `units[j]`."""

    def __init__(self, A: Array, b: Array, factors: Factors, units: Integers) -> None:
        self.A, self.b, self.factors, self.u = A, b, factors, unit_roundoff(A)
        self.units = units - units.max(-1, keepdims=True, initial=np.iinfo(np.int32).min)
        # Nothing is accurate relative to a solution of zero, so there |b| / |A| stands in for it.
        self.least_size = np.zeros_like(b, shape=b.shape[:-1])
        if A.size and (zero := orthogonal(A, b)).any():
            heaviest = self.units.min(-1, keepdims=True)
            columns = norm(scaled(norm(A, axis=-2), heaviest - self.units))
            self.least_size = scaled(quotient(norm(b), columns, zero), heaviest[..., 0])

    def length(self, x: Array) -> Array:
        return norm(scaled(rounded(x, self.A), self.units))

    def size(self, x: Array) -> Array:
        return np.maximum(self.length(x), self.least_size)

    def error(self, x: Array, wanted: Mask) -> tuple[Array, Array]:
        """The relative error of x, and how much of it rounding in the residual could hide."""
        A, b, x = self.A, only(wanted, self.b), rounded(only(wanted, x), self.A)
        r = b - np.matvec(A, x)
        e = solve_normal(A, self.factors, np.vecmat(r, A), 4 * self.u)
        error, size = self.length(e), self.size(x + e)

        to_g, to_r = self.sensitivity
        # A rounding errs by about u / 2, and the m of them in a sum add up at random.
        m, n = A.shape[-2:]
        in_r = sum((abs(A[..., j] * x[..., j, None]) for j in range(n)), abs(r))
        in_g = norm(r) * (m**0.5 / 2)
        doubt = self.u / 2 * (norm(to_r * in_r) + norm(to_g) * in_g)
        return _relative(error, size), _relative(doubt, size)

    @cached_property
    def sensitivity(self) -> tuple[Array, Array]:
        """How errors in A^T r and in r move e, along the direction in which it moves most."""
        factors, A = self.factors, self.A
        z = np.ones_like(A, shape=self.units.shape)
        z[..., 1::2] = -0.7  # Not along a direction that symmetric data would single out.
        for _ in range(2):  # The power method, with the factors standing in for A.
            z = scaled(factors.divide(factors.divide_transposed(scaled(z, self.units))), self.units)
            z = quotient(z, norm(z)[..., None])
        w = solve_normal(A, factors, scaled(z, self.units), self.u**0.5)
        return w, np.matvec(A, w)


def _relative(error: Array, size: Array) -> Array:
    """error / size, but at most 1."""
    return quotient(error, np.maximum(size, error))


def orthogonal(A: Array, b: Array) -> Mask:
    """Whether A^T b is zero. A sum that cancels is repeated, keeping what each addition loses."""
    largest = np.maximum(A.max(-2), -A.min(-2))
    noise = A.shape[-2] * unit_roundoff(A) * abs(b).sum(-1, keepdims=True) * largest
    zero = np.asarray((abs(np.vecmat(b, A)) <= noise).all(-1))
    if not zero.any():
        return zero
    terms = A * b[..., None]
    lost = np.zeros_like(terms[..., 0, :])
    while half := terms.shape[-2] // 2:
        p, q, odd = terms[..., :half, :], terms[..., half : 2 * half, :], terms[..., 2 * half :, :]
        total = p + q
        kept = total - p  # Knuth's TwoSum: the order of these operations matters.
        lost = lost + ((p - (total - kept)) + (q - kept)).sum(-2)
        terms = np.concatenate([total, odd], axis=-2)
    zero &= (terms[..., 0, :] + lost == 0).all(-1)
    return zero

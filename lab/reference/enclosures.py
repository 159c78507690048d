"""Solutions from float64, each with a proven bound on its error.

The error of any x solves A^T A e = A^T (b - A x). The bounds hold whatever the order of a sum,
so BLAS may form it. Where nothing can be proved they are NaN or infinite.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lab.arithmetic.conversions import Exact, exact, to_float
from lab.arithmetic.kinds import Floats
from lab.reference import pairs
from lab.reference.pairs import Pair, U

SAFE = 1e40  # Lengths between this and its inverse keep underflow far below every bound.
SLACK = 1.01  # covers terms of second order in u, and the rounding of the bounds themselves


class Enclosure(NamedTuple):
    """Each entry of the true solution is within `radius` of high + low."""

    high: Floats
    low: Floats
    radius: Floats

    @classmethod
    def unknown(cls, n: int) -> "Enclosure":
        return cls(*np.full((3, n), np.nan))


def around(x: Sequence[Exact], radius: float = 0) -> Enclosure:
    """The enclosure of fractions that are themselves within `radius`."""
    high = np.array([to_float(value) for value in x])
    low = np.array([to_float(value - exact(near)) for value, near in zip(x, high, strict=True)])
    return Enclosure(high, low, radius + 4 * U * U * abs(high) + SAFE**-3)


def stacked(parts: Sequence[Enclosure], sides: int) -> Enclosure:
    """One for a stack of problems, from one for each member and right-hand side."""
    whole = np.array(parts)
    return Enclosure(*whole.reshape(-1, sides, *whole.shape[1:]).transpose(2, 0, 3, 1))


def _is_tiny(A: Floats) -> bool:
    """Many small matrices are quickest with the batch as the innermost loop."""
    members, m, n = map(int, A.shape)
    return members > m * n and min(m, n) < 8


def product(A: Floats, B: Floats) -> Floats:
    return np.einsum("bik,bkj->bij", A, B, order="F") if _is_tiny(A) else A @ B


def lengths(X: Floats) -> Floats:
    """Those of the columns, as a row."""
    return np.asarray(np.sqrt(np.einsum("bij,bij->bj", X, X)))[:, None, :]


def safe(sizes: Floats) -> Floats:
    return np.where((sizes > 1 / SAFE) & (sizes < SAFE), sizes, np.nan)


class Inverse:
    """That of a positive definite M, whose entry (i, j) is known to within `error` d_i d_j.

    With H = M / (d d^T), which has a unit diagonal, C is about H^-1 and `size` bounds |H^-1|.
    """

    def __init__(self, M: Floats, error: float | Floats) -> None:
        n = M.shape[-1]
        self.d = safe(np.sqrt(np.diagonal(M, axis1=1, axis2=2)))[:, :, None]
        H = M / self.d / self.d.mT
        self.C = C = H.copy("K")
        for j in range(n):  # Gauss and Jordan's elimination, in place
            column = C[:, :, j, None].copy("K")
            C[:, :, j], C[:, j, j] = 0, 1
            row = C[:, None, j] / column[:, None, j]
            C -= column * row
            C[:, None, j] = row
        size, miss = (lengths(lengths(X).mT) for X in (C, product(C, H) - np.eye(n)))
        miss = miss + size * n * (error + (n + 3) * U)  # bounds |I - C H| for the true H
        self.miss = np.where(miss < 0.4, miss, np.nan)
        self.size = size / (1 - self.miss)

    def solve(self, g: Floats) -> tuple[Floats, Floats]:
        """M^-1 g, and a bound on the 2-norm of d times its error."""
        g = g / self.d
        y, rounding = product(self.C, g), (g.shape[1] + 4) * U * self.size * lengths(g)
        return y / self.d, 2 * (self.miss * lengths(y) + rounding)


class Residual(NamedTuple):
    """r = b - A x and g = A^T r. Entry j of g is within `g_error` |column j| of A^T (this r)."""

    r: Pair
    r_error: Floats  # in the 2-norm
    g: Floats
    g_error: Floats


class FloatProblems:
    """A stack of problems in float64: A is (members, m, n), and b is (members, m, sides)."""

    def __init__(self, A: Floats, b: Floats) -> None:
        self.A, self.b = (np.asfortranarray(X) if _is_tiny(A) else X for X in (A, b))
        self.G, self.b_length = product(self.A.mT, self.A), safe(lengths(self.b))
        self.inverse = Inverse(self.G, A.shape[1] * U)
        self._enclosures: list[Enclosure] = []

    def keeps_all(self, share: float) -> bool:
        """Whether every singular value is surely above that share of its matrix's largest."""
        d, size = self.inverse.d, self.inverse.size
        return bool(np.all(d.min(1, keepdims=True) > SLACK * share * np.sqrt(size) * lengths(d)))

    def _terms(self, x: Pair) -> Floats:
        """A bound on the lengths of the columns of |b| + |A| |x|."""
        return np.asarray(self.b_length + (abs(x.high) * self.inverse.d).sum(1, keepdims=True))

    def precise_residual(self, x: Pair) -> tuple[Pair, Floats]:
        """b - A x, and a bound on the 2-norm of its error."""
        r = pairs.add(pairs.matmul(self.A, Pair(-x.high, -x.low)), Pair(self.b, np.zeros(())))
        return pairs.two_sum(*r), pairs.matmul_error(self.A.shape[2]) * self._terms(x)

    def residual(self, x: Pair, precise: bool = True) -> Residual:
        """In twice the precision if `precise`, and else that of the high part of x alone."""
        A, (m, n) = self.A, self.A.shape[1:]
        if precise:
            r, r_error = self.precise_residual(x)
            g, share = pairs.matmul(A.mT, r).high, pairs.matmul_error(m)
        else:
            r = Pair(self.b - product(A, x.high), np.zeros(()))
            r_error, g, share = (n + 1) * U * self._terms(x), product(A.mT, r.high), m * U
        return Residual(r, r_error, g, share * lengths(r.high))

    def enclosure(self, level: int) -> Enclosure:
        """Level 0 uses float64 alone. Each further one is a step of precise refinement."""
        inverse, found = self.inverse, self._enclosures
        while len(found) <= level:
            if found:
                x = Pair(found[-1].high, found[-1].low)
            else:
                x = Pair(inverse.solve(product(self.A.mT, self.b))[0], np.zeros(()))
            _, r_error, g, g_error = self.residual(x, precise=bool(found))
            step, error = inverse.solve(g)
            error += np.sqrt(inverse.size) * r_error + inverse.size * g.shape[1] ** 0.5 * g_error
            low = x.low + step
            radius = SLACK * error / inverse.d + U * abs(low)
            found.append(Enclosure(*pairs.two_sum(x.high, low), radius))
        return found[level]

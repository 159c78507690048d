"""A least-squares problem in exact integer arithmetic, where the normal equations are harmless."""

import math
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from lab.arithmetic.conversions import Flint, ratio, to_flint
from lab.arithmetic.kinds import Exacts, Floats
from lab.reference.enclosures import SAFE, SLACK, Inverse
from lab.reference.inputs import nearest_floats
from lab.reference.pairs import U

WORD = 61
LARGE = 40  # From this many columns, bounds on a solution are much quicker than its fractions.
BLOCK = 1 << 16  # the most entries that are Python integers at one time


def as_integers(values: Exacts) -> tuple[Flint, Flint]:
    """An integer matrix and a denominator whose quotient is exactly `values`."""
    if values.dtype == float:  # FLINT reads machine words quickly, so peel off one at a time.
        shift = WORD - math.frexp(np.maximum.reduce(abs(values), None, initial=0))[1]
        words = np.ldexp(values, shift).astype(np.int64)
        integers = fmpz_mat(*values.shape, words.ravel().tolist())
        step = WORD // 4  # Most data need only a little more than the first word.
        while np.count_nonzero(values := values - np.ldexp(words, -shift)):
            shift += step
            words = np.ldexp(values, shift).astype(np.int64)
            integers = integers * 2**step + fmpz_mat(*values.shape, words.ravel().tolist())
            step = WORD
        return integers, 1 << shift if shift > 0 else fmpq(2) ** shift
    ratios = [ratio(value) for value in values.ravel().tolist()]
    denominators = {bottom for _, bottom in ratios}
    common = math.lcm(*denominators)
    factors = {bottom: common // bottom for bottom in denominators}
    return fmpz_mat(*values.shape, [top * factors[bottom] for top, bottom in ratios]), common


def as_matrix(values: Exacts) -> Flint:
    integers, denominator = as_integers(values)
    return fmpq_mat(integers) / denominator


def gram(values: Exacts) -> Flint:
    """M^T M, a block of rows at a time."""
    m, n = values.shape
    if m * n > BLOCK and m > 2 * n:
        return gram(values[: m // 2]) + gram(values[m // 2 :])
    integers, denominator = as_integers(values)
    return fmpq_mat(integers.transpose() * integers) / denominator**2


def _row_space(G: Flint) -> Flint:
    """A basis of the rows, in reduced echelon form."""
    echelon, rank = G.rref()
    return fmpq_mat(rank, G.ncols(), echelon.entries()[: rank * G.ncols()])


def _solve_within(C: Flint, G: Flint, c: Flint) -> Flint:
    """Solve the normal equations G x = c among the combinations of the rows of C."""
    small, right_side = C * G * C.transpose(), C * c
    try:
        return C.transpose() * small.solve(right_side)
    except ZeroDivisionError:
        return C.transpose() * _solve_within(_row_space(small), small, right_side)


class ExactProblem:
    """Minimise |A x - b|, for finite floats or exact numbers in A (m, n) and b (m)."""

    def __init__(self, A: Exacts, b: Exacts) -> None:
        self.A, self.b = A, b
        self.m, self.n = A.shape

    def __reduce__(self) -> tuple[object, ...]:
        return ExactProblem, (self.A, self.b)  # FLINT's matrices cannot be pickled.

    @cached_property
    def floats(self) -> Floats:
        """The float64 matrix nearest to A."""
        return nearest_floats(self.A)

    def augmented_gram(self) -> Flint:
        """That of [A b]."""
        return gram(np.concatenate([self.A, self.b[:, None]], axis=1))

    @cached_property
    def moments(self) -> tuple[Flint, Flint, Flint]:
        """A^T A, A^T b and b^T b."""
        n, (*rows, last) = self.n, self.augmented_gram().tolist()
        return fmpq_mat([row[:n] for row in rows]), fmpq_mat(n, 1, last[:n]), last[n]

    @property
    def small_system(self) -> tuple[Flint, Flint]:
        """G and c such that x is G^+ c or, if A is wide, A^T G^+ c."""
        return self.moments[:2] if self.m >= self.n else self._wide_system

    @cached_property
    def _wide_system(self) -> tuple[Flint, Flint]:
        return gram(self.A.T), as_matrix(self.b[:, None])

    def lifted(self, y: Flint) -> list[Flint]:
        """The x that belongs to a solution of the small system."""
        return list((y if self.m >= self.n else as_matrix(self.A.T) * y).entries())

    @cached_property
    def rank(self) -> int:
        return int(self.small_system[0].numer_denom()[0].rank())

    @cached_property
    def x(self) -> list[Flint]:
        """The solution of minimum norm."""
        G, c = self.small_system
        try:
            return self.lifted(G.solve(c))
        except ZeroDivisionError:
            return self.lifted(_solve_within(_row_space(G), G, c))

    @cached_property
    def bounds(self) -> tuple[list[Flint], list[Flint]]:
        """A lower and an upper one on each entry of x, at most 1e-40 of its size apart."""
        with np.errstate(all="ignore"):
            found = self._refined() if self.m >= self.n >= LARGE else None
        return found or (self.x, self.x)

    def _refined(self) -> tuple[list[Flint], list[Flint]] | None:
        """By steps in float64 on the exact normal equations."""
        (G, c, _), A = self.moments, self.floats[None]
        inverse, x = Inverse(A.mT @ A, (self.m + 3) * U), fmpq_mat(self.n, 1)
        for _ in range(10):
            step, error = inverse.solve(nearest_floats(np.array([(c - G * x).tolist()])))
            radius = (SLACK * (error + SAFE**-3) / inverse.d).ravel()
            if not np.isfinite(radius).all():
                break
            x += as_matrix(step[0])
            sides = list(zip(x.entries(), map(to_flint, radius), strict=True))
            if all(2 * 10**40 * r <= abs(value) for value, r in sides):
                return [value - r for value, r in sides], [value + r for value, r in sides]
        return None

    def x_within(self, other: "ExactProblem") -> list[Flint]:
        """The best x among those that `other`, of lower rank, could have as its shortest."""
        return list(_solve_within(_row_space(other.moments[0]), *self.moments[:2]).entries())

    def dependences(self) -> list[list[int]]:
        """Groups of columns, in each of which the last is a combination of the others."""
        rows = _row_space(self.moments[0]).tolist()
        pivots = [next(j for j, entry in enumerate(row) if entry) for row in rows]
        free = sorted(set(range(self.n)) - set(pivots))
        return [[*(p for p, row in zip(pivots, rows, strict=True) if row[j]), j] for j in free]

    @cached_property
    def column_squares(self) -> list[Flint]:
        if self.m >= self.n:
            return [self.moments[0][j, j] for j in range(self.n)]
        return [gram(self.A[:, j, None])[0, 0] for j in range(self.n)]

    @cached_property
    def b_squared(self) -> Flint:
        return self.moments[2] if self.m >= self.n else gram(self.b[:, None])[0, 0]

    def residual_squared(self, x: Exacts) -> Flint:
        """|b - A x|^2."""
        G, c, total = self.moments
        column = as_matrix(x[:, None])
        return total + (column.transpose() * (G * column - 2 * c))[0, 0]

    def backward_error_squared(self, x: Exacts) -> Flint:
        """Karlson and Waldén's estimate of the least |dA|_F / |A|_F for which x is the solution."""
        G, c, _ = self.moments
        gradient = c - G * as_matrix(x[:, None])
        if not any(gradient.entries()):
            return fmpq(0)
        M, shift = G * gram(x[:, None])[0, 0], self.residual_squared(x)
        for j in range(self.n):
            M[j, j] += shift
        return (gradient.transpose() * M.solve(gradient))[0, 0] / sum(self.column_squares)

"""A least-squares problem in exact integer arithmetic, where the normal equations are harmless."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from lab.arithmetic.exact import exact

WORD = 61
BLOCK = 1 << 16  # the most entries that are Python integers at one time


def as_integers(values: NDArray[Any]) -> tuple[Any, Any]:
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
    ratios = [_ratio(value) for value in values.ravel().tolist()]
    denominators = {bottom for _, bottom in ratios}
    common = math.lcm(*denominators)
    factors = {bottom: common // bottom for bottom in denominators}
    return fmpz_mat(*values.shape, [top * factors[bottom] for top, bottom in ratios]), common


def _ratio(value: Any) -> tuple[int, int]:
    top, bottom = (value if hasattr(value, "as_integer_ratio") else exact(value)).as_integer_ratio()
    return int(top), int(bottom)


def as_matrix(values: NDArray[Any]) -> Any:
    integers, denominator = as_integers(values)
    return fmpq_mat(integers) / denominator


def gram(values: NDArray[Any]) -> Any:
    """M^T M, a block of rows at a time."""
    m, n = values.shape
    if m * n > BLOCK and m > 2 * n:
        return gram(values[: m // 2]) + gram(values[m // 2 :])
    integers, denominator = as_integers(values)
    return fmpq_mat(integers.transpose() * integers) / denominator**2


class ExactProblem:
    """Minimise |A x - b|, for finite floats or exact numbers in A (m, n) and b (m)."""

    def __init__(self, A: NDArray[Any], b: NDArray[Any]) -> None:
        self.A, self.b = A, b
        self.m, self.n = A.shape

    def __reduce__(self) -> tuple[Any, ...]:
        return ExactProblem, (self.A, self.b)  # FLINT's matrices cannot be pickled.

    @cached_property
    def moments(self) -> tuple[Any, Any, Any]:
        """A^T A, A^T b and b^T b."""
        n, full = self.n, gram(np.concatenate([self.A, self.b[:, None]], axis=1))
        *rows, last = full.tolist()
        return fmpq_mat([row[:n] for row in rows]), fmpq_mat(n, 1, last[:n]), last[n]

    @property
    def small_system(self) -> tuple[Any, Any]:
        """G and c such that x is G^+ c or, if A is wide, A^T G^+ c."""
        return self.moments[:2] if self.m >= self.n else self._wide_system

    @cached_property
    def _wide_system(self) -> tuple[Any, Any]:
        return gram(self.A.T), as_matrix(self.b[:, None])

    def lifted(self, y: Any) -> list[Any]:
        """The x that belongs to a solution of the small system."""
        return list((y if self.m >= self.n else as_matrix(self.A.T) * y).entries())

    @cached_property
    def rank(self) -> int:
        return int(self.small_system[0].numer_denom()[0].rank())

    @cached_property
    def x(self) -> list[Any]:
        """The solution of minimum norm."""
        G, c = self.small_system
        try:
            return self.lifted(G.solve(c))
        except ZeroDivisionError:
            echelon, rank = G.rref()
            n = G.ncols()
            C = fmpq_mat(rank, n, echelon.entries()[: rank * n])  # Its rows span G's range.
            return self.lifted(C.transpose() * (C * G * C.transpose()).solve(C * c))

    @cached_property
    def column_squares(self) -> list[Any]:
        if self.m >= self.n:
            return [self.moments[0][j, j] for j in range(self.n)]
        return [gram(self.A[:, j, None])[0, 0] for j in range(self.n)]

    @cached_property
    def b_squared(self) -> Any:
        return self.moments[2] if self.m >= self.n else gram(self.b[:, None])[0, 0]

    def residual_squared(self, x: NDArray[Any]) -> Any:
        """|b - A x|^2."""
        G, c, total = self.moments
        column = as_matrix(x[:, None])
        return total + (column.transpose() * (G * column - 2 * c))[0, 0]

    def backward_error_squared(self, x: NDArray[Any]) -> Any:
        """Karlson and Waldén's estimate of the least |dA|_F / |A|_F for which x is the solution."""
        G, c, _ = self.moments
        gradient = c - G * as_matrix(x[:, None])
        if not any(gradient.entries()):
            return fmpq(0)
        M, shift = G * gram(x[:, None])[0, 0], self.residual_squared(x)
        for j in range(self.n):
            M[j, j] += shift
        return (gradient.transpose() * M.solve(gradient))[0, 0] / sum(self.column_squares)

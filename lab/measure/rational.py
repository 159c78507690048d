"""A least-squares problem in exact integer arithmetic, where the normal equations are harmless."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from lab.arithmetic.exact import exact

BLOCK = 1 << 16  # the most entries that are Python integers at one time


def as_integers(values: NDArray[Any]) -> tuple[Any, int]:
    """An integer matrix and a denominator whose quotient is exactly `values`."""
    if values.dtype == float:
        sizes = np.frexp(values)[1]
        shift = max(53 - int(sizes.min(initial=53)), 0)
        if int(sizes.max(initial=0)) + shift < 1024:
            return fmpz_mat(
                *values.shape, list(map(int, np.ldexp(values, shift).ravel().tolist()))
            ), 1 << shift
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
    total, height = fmpq_mat(n, n), max(BLOCK // max(n, 1), n)
    for start in range(0, m, height):
        block, denominator = as_integers(values[start : start + height])
        total += fmpq_mat(block.transpose() * block) / denominator**2
    return total


def submatrix(M: Any, rows: Any, columns: Any) -> Any:
    return fmpq_mat(len(rows), len(columns), [M[i, j] for i in rows for j in columns])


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
        n, full = self.n, gram(np.column_stack([self.A, self.b]))
        return submatrix(full, range(n), range(n)), submatrix(full, range(n), [n]), full[n, n]

    @cached_property
    def small_system(self) -> tuple[Any, Any]:
        """G and c such that x is G^+ c or, if A is wide, A^T G^+ c."""
        if self.m >= self.n:
            return self.moments[:2]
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
            C = submatrix(echelon, range(rank), range(G.ncols()))  # Its rows span G's range.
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

"""A problem of exact fractions, as from a file, without an object for each fraction."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import gmpy2
import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from lab.arithmetic.conversions import Flint
from lab.arithmetic.kinds import Exacts, Floats
from lab.reference.inputs import nearest_floats
from lab.reference.rational import BLOCK, ExactProblem

SPARE = 12  # bits of a float64


class Quotients(NamedTuple):
    """A column of numbers, as Python's integers over one positive denominator."""

    numerators: Exacts
    denominator: int

    def fractions(self) -> Exacts:
        """As the lab holds exact numbers, among which zero is a float."""
        exact = self.numerators * gmpy2.mpq(1, self.denominator)
        return np.where(self.numerators.astype(bool), exact, 0.0)

    def nearest(self) -> Floats:
        try:
            return (self.numerators / self.denominator).astype(float)  # Python rounds only once.
        except OverflowError:
            return nearest_floats(self.fractions())


class QuotientProblem(ExactProblem):
    """The last column is b. Fractions are made only if something needs them, which is rare."""

    def __init__(self, columns: Sequence[Quotients]) -> None:
        self.columns = columns
        self.m, self.n = len(columns[0].numerators), len(columns) - 1

    def __reduce__(self) -> tuple[object, ...]:
        return QuotientProblem, (self.columns,)

    @cached_property
    def A(self) -> Exacts:  # type: ignore[override]
        return np.stack([column.fractions() for column in self.columns[:-1]]).T

    @cached_property
    def b(self) -> Exacts:  # type: ignore[override]
        return self.columns[-1].fractions()

    @cached_property
    def nearest(self) -> Floats:
        """The float64 matrix nearest to [A b]."""
        return np.stack([column.nearest() for column in self.columns]).T

    @cached_property
    def floats(self) -> Floats:
        return self.nearest[:, :-1]

    @cached_property
    def stand_ins(self) -> Floats | None:
        """Floats that round as [A b] does to any format with over SPARE bits fewer than float64.

        The nearest float does, unless it is itself a number of the format or a midpoint. Then its
        last bits are zero, and it takes one step toward the truth. None if a number is extreme.
        """
        found = self.nearest.copy("K")
        for x, (numerators, denominator) in zip(found.T, self.columns, strict=True):
            if numerators[~((abs(x) > 1e-300) & (abs(x) < 1e300))].any():
                return None
            if denominator > 1 or abs(x).max() >= 2**53:
                moves = x.view(np.int64) % 2**SPARE == 0
                true, near = numerators[moves] * gmpy2.mpq(1, denominator), x[moves]
                beyond = np.where(true > near, np.inf, np.where(true < near, -np.inf, near))
                x[moves] = np.nextafter(near, beyond)
        return found

    def augmented_gram(self) -> Flint:
        size, step = self.n + 1, max(BLOCK // self.n, self.n)
        total, scales = fmpz_mat(size, size), fmpq_mat(size, size)
        for start in range(0, self.m, step):
            rows = fmpz_mat([x[start : start + step].tolist() for x, _ in self.columns])
            total += rows * rows.transpose()
        for j, column in enumerate(self.columns):
            scales[j, j] = fmpq(1, column.denominator)
        return scales * total * scales

"""A problem as it was given and as a format holds it."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.arithmetic import ArithmeticLike, array, as_arithmetic, codes
from lab.arithmetic.arrays import find_engine
from lab.arithmetic.tally import watch
from lab.measure.inputs import checked_problem
from lab.measure.rational import ExactProblem
from lab.solvers import cholesky

Index = tuple[int, ...]
CLEAR_VOLUME = 1e-5  # Unit columns that span more than this in float64 are independent.


class StoredProblem:
    def __init__(self, A: Any, b: Any, arithmetic: ArithmeticLike | None = None) -> None:
        if arithmetic is None:
            engine = find_engine([A, b][: 2 if hasattr(b, "arithmetic") else 1])
            arithmetic = engine.arithmetic if engine else "float64"
            if hasattr(A, "arithmetic") and getattr(b, "arithmetic", arithmetic) != arithmetic:
                raise TypeError(
                    f"A is in {arithmetic} and b in {b.arithmetic}; "
                    "pass arithmetic=, or convert one of them with lab.array"
                )
        self.arithmetic = as_arithmetic(arithmetic)
        self._given = checked_problem(A, b, decimal=self.arithmetic.format.radix == 10)
        self.batch: Index = self._given[1].shape[:-1]
        with watch(members=math.prod(self.batch)) as seen:
            self.A, self.b = (array(part, self.arithmetic) for part in self._given)
        self.overflowed: NDArray[np.bool_] = seen.struck(codes.OVERFLOW).reshape(self.batch)
        self._exact: dict[tuple[Index, bool], ExactProblem] = {}

    def given(self, index: Index = ()) -> ExactProblem:
        """One member of the batch, as the user gave it."""
        if (index, False) not in self._exact:
            self._exact[index, False] = ExactProblem(*(part[index] for part in self._given))
        return self._exact[index, False]

    def stored(self, index: Index = ()) -> ExactProblem:
        """One member of the batch, as the format holds it."""
        if (index, True) not in self._exact:
            A, b, given = self.A[index].exact(), self.b[index].exact(), self.given(index)
            same = (
                A.dtype == given.A.dtype == float and (A == given.A).all() and (b == given.b).all()
            )
            self._exact[index, True] = given if same else ExactProblem(A, b)
        return self._exact[index, True]

    @cached_property
    def rank(self) -> NDArray[np.int_]:
        """The exact rank of each stored matrix that did not overflow."""
        ranks, A = np.full(self.batch, self.A.shape[-1]), self.A.exact().astype(float, copy=False)
        if A.shape[-2] >= A.shape[-1]:
            with np.errstate(all="ignore"):  # A native Cholesky settles most cases quickly.
                G = np.einsum("...ki,...kj->...ij", A, A)
                squares = np.diagonal(G, axis1=-2, axis2=-1)
                pivots = np.diagonal(cholesky(G), axis1=-2, axis2=-1) / np.sqrt(squares)
            clear = (pivots.prod(-1) > CLEAR_VOLUME) & (squares > 1e-250).all(-1)
        else:
            clear = np.zeros(self.batch, bool)
        for index in map(tuple, np.argwhere(~clear & ~self.overflowed).tolist()):
            ranks[index] = self.stored(index).rank
        return ranks

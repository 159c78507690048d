"""A problem as it was given and as a format holds it."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.arithmetic import ArithmeticLike, Array, array, as_arithmetic, codes
from lab.arithmetic.arrays.core import find_engine, wrap
from lab.arithmetic.engines.binary import BinaryEngine
from lab.arithmetic.engines.choice import engine_for
from lab.arithmetic.tally import watch
from lab.fitting.running import chunks
from lab.reference.inputs import checked_problem
from lab.reference.rational import ExactProblem
from lab.solvers import back_substitute, cholesky
from lab.solvers.batches import diagonal, identity

Index = tuple[int, ...]
CLEAR_CONDITION = 1e5  # Rounding in float64 cannot make dependent columns look this good.


class GivenProblem:
    """A checked, exact copy of the user's data, with each member's exact solution on demand."""

    def __init__(self, A: Any, b: Any, decimal: bool = False) -> None:
        self.A, self.b = checked_problem(A, b, decimal)
        self._members: dict[Index, ExactProblem] = {}

    def __call__(self, index: Index = ()) -> ExactProblem:
        if index not in self._members:
            self._members[index] = ExactProblem(self.A[index], self.b[index])
        return self._members[index]


class StoredProblem:
    """To share one reference between arithmetics, pass a `GivenProblem` as A, and None as b."""

    def __init__(self, A: Any, b: Any, arithmetic: ArithmeticLike | None = None) -> None:
        self.arithmetic = as_arithmetic(_own_arithmetic(A, b) if arithmetic is None else arithmetic)
        decimal = self.arithmetic.format.radix == 10
        self.given = given = A if isinstance(A, GivenProblem) else GivenProblem(A, b, decimal)
        self.batch: Index = given.b.shape[:-1]
        with watch(members=math.prod(self.batch)) as seen:
            self.A, self.b = self._store(given.A, A), self._store(given.b, b)
        self.overflowed: NDArray[np.bool_] = (seen.marks & 1 << codes.OVERFLOW > 0).reshape(
            self.batch
        )
        self._members: dict[Index, ExactProblem] = {}

    def _store(self, numbers: NDArray[Any], source: Any) -> Array:
        """Numbers that came in this very arithmetic need no second copy."""
        engine = engine_for(self.arithmetic)
        if isinstance(engine, BinaryEngine) and getattr(source, "_engine", None) is engine:
            return wrap(numbers, engine)
        return array(numbers, self.arithmetic)

    def stored(self, index: Index = ()) -> ExactProblem:
        """One member of the batch, as the format holds it."""
        if index not in self._members:
            A, b, given = self.A[index].exact(), self.b[index].exact(), self.given(index)
            floats = A.dtype == given.A.dtype == given.b.dtype == float
            same = floats and (A == given.A).all() and (b == given.b).all()
            self._members[index] = given if same else ExactProblem(A, b)
        return self._members[index]

    @cached_property
    def rank(self) -> NDArray[np.int_]:
        """The exact rank of each stored matrix that did not overflow."""
        m, n = self.A.shape[-2:]
        ranks, clear = np.full(self.batch, min(m, n)), np.zeros(self.batch, bool)
        for part in chunks(self.A):
            A = self.A[part].exact()
            clear[part] = _clearly_independent(A if m >= n else A.mT)
        for index in map(tuple, np.argwhere(~clear & ~self.overflowed).tolist()):
            ranks[index] = self.stored(index).rank
        return ranks


def _own_arithmetic(A: Any, b: Any) -> ArithmeticLike:
    own, other = find_engine([A]), find_engine([b])
    if own and other and own.arithmetic != other.arithmetic:
        raise TypeError(
            f"A is in {own.arithmetic} and b in {other.arithmetic}; "
            "pass arithmetic=, or convert one of them with lab.array"
        )
    return own.arithmetic if own else "float64"


def _clearly_independent(A: NDArray[Any]) -> Any:
    """A native Cholesky factorisation spares most matrices the exact computation."""
    with np.errstate(all="ignore"):
        A = np.asfortranarray(A, float)
        G = np.einsum("...ki,...kj->...ij", A, A)
        squares = diagonal(G)
        R = cholesky(G) / np.sqrt(squares)[..., None, :]  # that of unit columns
        inverse = back_substitute(R[..., None, :, :], identity(R, *R.shape[-2:]))
        clear = np.square(inverse).sum((-2, -1)) < CLEAR_CONDITION**2
    return clear & (squares > 1e-250).all(-1)

"""A problem as it was given and as a format holds it."""

import math
from collections.abc import Iterator
from functools import cached_property, partial
from operator import attrgetter
from types import EllipsisType
from typing import cast

import numpy as np

from lab.arithmetic import (
    Arithmetic,
    ArithmeticLike,
    Array,
    Format,
    arithmetic_of,
    array,
    as_arithmetic,
    codes,
)
from lab.arithmetic.conversions import Flint, to_float
from lab.arithmetic.exact import as_written
from lab.arithmetic.kinds import Exacts, Floats, Integers, Mask, Numbers, Shape
from lab.arithmetic.tally import watch
from lab.fitting.independence import clearly_independent, nearly_dependent
from lab.fitting.running import chunks
from lab.reference.digits import as_fraction
from lab.reference.enclosures import Enclosure, FloatProblems, around, stacked
from lab.reference.inputs import (
    FLOAT64,
    checked_problem,
    full_shapes,
    nearest_floats,
    require_finite,
)
from lab.reference.quotients import SPARE, QuotientProblem
from lab.reference.rational import ExactProblem

# A member of the batch and, if b has columns, one of those.
Index = tuple[int, ...]


def _part(A: Exacts, b: Exacts, index: Index) -> tuple[Exacts, Exacts]:
    """The matrix and the vector at an index. A member alone has a zero vector if b has columns."""
    member, column = index[: A.ndim - 2], index[A.ndim - 2 :]
    if b.ndim < A.ndim or column:
        return A[member], b[member].T[column]
    return A[member], np.zeros(A.shape[-2])


def _as_stack(A: Exacts, b: Exacts) -> FloatProblems:
    A = A.reshape(-1, *A.shape[-2:])
    return FloatProblems(A, b.reshape(*A.shape[:2], -1))


def _between(lows: list[Flint], highs: list[Flint]) -> Enclosure:
    middle, low, radius = around([as_fraction(value) for value in lows])
    widths = [to_float(high - low) for low, high in zip(lows, highs, strict=True)]
    return Enclosure(middle, low, radius + widths)


class GivenProblem:
    """A checked, exact copy of the user's data, with each member's exact solution on demand."""

    def __init__(self, A: Numbers, b: Numbers, format: Format = FLOAT64) -> None:
        self.A, self.b = checked_problem(A, b, format)
        self.shape, self.sides = self.A.shape, self.b.shape[self.A.ndim - 1 :]
        self.are_floats = self.A.dtype == self.b.dtype == float
        self._members: dict[Index, ExactProblem] = {}

    def __call__(self, index: Index = ()) -> ExactProblem:
        if index not in self._members:
            A, b = _part(self.A, self.b, index)
            problem = ExactProblem(A, b)
            if A.dtype == float and nearly_dependent(A):  # as when 0.1 + 0.2 was typed as 0.3
                problem = min(problem, self.as_typed(index), key=attrgetter("rank"))
            self._members[index] = problem
        return self._members[index]

    def to_store(self, arithmetic: Arithmetic) -> tuple[Exacts, Exacts]:
        """A and b, or floats that `arithmetic` rounds to the same numbers."""
        return self.A, self.b

    def nearest(self, part: slice | EllipsisType) -> Floats:
        """Some members' A, in float64."""
        return nearest_floats(self.A[part])

    def enclosure(self, level: int) -> Enclosure:
        """That of every solution whose A has full column rank."""
        return self.floats.enclosure(level) if self.floats else self._around_exact

    @cached_property
    def floats(self) -> FloatProblems | None:
        return _as_stack(self.A, self.b) if self.are_floats else None

    @cached_property
    def _around_exact(self) -> Enclosure:
        parts = [
            _between(*one.bounds) if one.rank == one.n else Enclosure.unknown(one.n)
            for one in map(self, np.ndindex(self.shape[:-2] + self.sides))
        ]
        return stacked(parts, math.prod(self.sides))

    def as_typed(self, index: Index) -> ExactProblem:
        """The problem with its floats read as they print."""
        return ExactProblem(*map(as_written, _part(self.A, self.b, index)))


class GivenQuotients(GivenProblem):
    """A file's one problem, which most formats can store without its fractions."""

    def __init__(self, problem: QuotientProblem) -> None:
        self._problem = problem
        self.shape, self.sides, self.are_floats = (problem.m, problem.n), (), False

    def __call__(self, index: Index = ()) -> ExactProblem:
        return self._problem

    def to_store(self, arithmetic: Arithmetic) -> tuple[Exacts, Exacts]:
        format, problem = arithmetic.format, self._problem
        narrow = format.radix == 2 and format.precision < 53 - SPARE and not arithmetic.stream
        if (narrow or str(arithmetic) == "float64") and problem.stand_ins is not None:
            floats = problem.stand_ins if narrow else problem.nearest
            return floats[:, :-1], floats[:, -1]
        return problem.A, problem.b

    def nearest(self, part: slice | EllipsisType) -> Floats:
        return self._problem.floats

    def as_typed(self, index: Index) -> ExactProblem:
        return self._problem


class StoredProblem:
    """To share one reference between arithmetics, pass a `GivenProblem` as A, and None as b."""

    def __init__(
        self, A: Numbers | GivenProblem, b: Numbers | None, arithmetic: ArithmeticLike | None = None
    ) -> None:
        self.arithmetic = as_arithmetic(_own_arithmetic(A, b) if arithmetic is None else arithmetic)
        self._members: dict[Index, ExactProblem] = {}
        self._as_given = _are_in(self.arithmetic, A, b)
        if self._as_given:
            # Storing changes nothing, so one copy serves as both the given and the stored data.
            self.A, self.b = _snapshots(cast(Array, A), cast(Array, b))
            self.overflowed: Mask = np.zeros(self.batch, bool)
            return
        if b is None and not isinstance(A, GivenProblem):
            raise TypeError("b must be numbers, not None")
        format = self.arithmetic.format
        self.given = given = A if isinstance(A, GivenProblem) else GivenProblem(A, b, format)  # type: ignore[arg-type]
        with watch(members=math.prod(given.shape[:-2])) as seen:
            self.A, self.b = (array(x, self.arithmetic) for x in given.to_store(self.arithmetic))
        self.overflowed = (seen.marks & 1 << codes.OVERFLOW > 0).reshape(self.batch)

    @cached_property
    def given(self) -> GivenProblem:
        return GivenProblem(self.A, self.b)

    @cached_property
    def floats(self) -> FloatProblems:
        """The stored data, if float64 holds their format."""
        return _as_stack(self.A.exact(), self.b.exact())

    @cached_property
    def is_unchanged(self) -> bool:
        """Whether `floats` are the data as given."""
        if self._as_given or not self.given.are_floats:
            return self._as_given
        pairs = (self.floats.b, self.given.b), (self.floats.A, self.given.A)
        return all(np.array_equal(stored, given.reshape(stored.shape)) for stored, given in pairs)

    @property
    def batch(self) -> Shape:
        return self.A.shape[:-2]

    @property
    def sides(self) -> Shape:
        """(k,) if b has k columns, and else ()."""
        return self.b.shape[len(self.batch) + 1 :]

    def stored(self, index: Index = ()) -> ExactProblem:
        """One member of the batch, as the format holds it."""
        if index not in self._members:
            member, given = index[: len(self.batch)], self.given(index)
            A, b = _part(self.A[member].exact(), self.b[member].exact(), index[len(member) :])
            floats = self.given.are_floats and A.dtype == float
            same = floats and (A == given.A).all() and (b == given.b).all()
            self._members[index] = given if same else ExactProblem(A, b)
        return self._members[index]

    @cached_property
    def ranks(self) -> tuple[Integers, Integers]:
        """The exact rank of each matrix that did not overflow: as stored, and as given."""
        m, n = self.A.shape[-2:]
        stored, given = np.full(self.batch, min(m, n)), np.full(self.batch, min(m, n))
        clear = np.zeros(self.batch, bool)
        for part in chunks(self.A):
            given_part = None if self._as_given else partial(self.given.nearest, part)
            clear[part] = clearly_independent(self.A[part], given_part)
        for index in map(tuple, np.argwhere(~clear & ~self.overflowed).tolist()):
            stored[index], given[index] = self.stored(index).rank, self.given(index).rank
        return stored, given

    @cached_property
    def rank(self) -> Integers:
        """Storing can lower the rank. Where it raises it, the extra is only noise."""
        return np.asarray(np.minimum(*self.ranks))


def _are_in(arithmetic: Arithmetic, *values: object) -> bool:
    owns = (x.arithmetic if isinstance(x, Array) else None for x in values)
    return all(own and own == arithmetic and own.stream is arithmetic.stream for own in owns)


def _snapshots(A: Array, b: Array) -> Iterator[Array]:
    for x, name, shape in zip((A, b), "Ab", full_shapes(A.shape, b.shape), strict=True):
        require_finite(np.asarray(np.isfinite(x)), x, name)
        copy = x.copy("F" if x.ndim == 2 else "K")
        yield copy if x.shape == shape else np.broadcast_to(copy, shape)


def _own_arithmetic(A: object, b: object) -> ArithmeticLike:
    own, other = arithmetic_of(A), arithmetic_of(b)
    if own and other and own != other:
        raise TypeError(
            f"A is in {own} and b in {other}; "
            "pass arithmetic=, or convert one of them with lab.array"
        )
    return own or "float64"

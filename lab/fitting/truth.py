"""The exact solutions by which a fit is judged, and the scales on which errors count."""

from functools import cached_property

from lab.arithmetic.conversions import Exact, Flint
from lab.fitting.stored import Index, StoredProblem
from lab.reference.digits import as_fraction, reference_bits, score, squared_error
from lab.reference.enclosures import Enclosure
from lab.reference.rational import ExactProblem
from lab.reference.solutions import ranks, truncated
from lab.reference.subspaces import TruncatedProblem

ROUNDING = 4  # A singular value this many u (of the largest) from the threshold may go either way.
SMALL = 100  # Up to this many entries, exact arithmetic is quicker than any bound.
NEGLIGIBLE = 1e-16  # the squared share of its scale under which a coefficient may be a typed zero


class Truth:
    """Those of one member and one right-hand side. `kept` is the rank that the method kept."""

    def __init__(
        self, problem: StoredProblem, index: Index, rcond: float | None, kept: int
    ) -> None:
        self.problem, self.index, self.rcond, self.kept = problem, index, rcond, kept
        self.stored, self.given = problem.stored(index), problem.given(index)
        self.limit = problem.arithmetic.format.digits
        self.bits = reference_bits(problem.arithmetic.format)

    def _rank(self, exact: ExactProblem, preferred: int) -> int:
        """The rank that the caller's `rcond` sets. Rounding excuses only a near miss."""
        if self.rcond is None:
            return int(exact.n)
        margin = min(ROUNDING * self.problem.arithmetic.u, self.rcond / 2)
        least, most = ranks(exact, self.rcond + margin, self.rcond - margin)
        return min(max(preferred, least), most)

    @cached_property
    def _stored_rank(self) -> int:
        return self._rank(self.stored, self.kept)

    @cached_property
    def _has_noise(self) -> bool:
        """Whether storing made dependent columns independent, and no truncation undoes that."""
        if self.given is self.stored:
            return False
        if self.given.m * self.given.n <= SMALL:
            stored, given = self.stored.rank, self.given.rank
        else:
            stored, given = (each[self.index[: each.ndim]] for each in self.problem.ranks)
        return bool(given < stored and given <= self._stored_rank)

    def _fractions(self, x: list[Flint]) -> list[Exact]:
        return [as_fraction(value, self.bits) for value in x]

    def _solve(self, exact: ExactProblem, rank: int) -> list[Exact]:
        return self._fractions(exact.x if rank >= exact.n else truncated(exact, rank, self.bits))

    @cached_property
    def of_given(self) -> list[Exact]:
        return self._solve(self.given, self._rank(self.given, self._stored_rank))

    @cached_property
    def of_stored(self) -> list[Exact]:
        if self._has_noise:
            return self._fractions(self.stored.x_within(self.given))
        return self._solve(self.stored, self._stored_rank)

    @cached_property
    def _truncations(self) -> tuple[TruncatedProblem, TruncatedProblem]:
        tolerance = self.problem.arithmetic.u * 1e-9
        stored = TruncatedProblem(self.stored, self._stored_rank, tolerance)
        if self.given is self.stored:
            return stored, stored
        rank = self._rank(self.given, self._stored_rank)
        return stored, TruncatedProblem(self.given, rank, tolerance)

    def enclosure(self, which: int, level: int) -> Enclosure:
        """That of the stored (0) or the given (1) solution, where an `rcond` truncates."""
        if self.problem.overflowed[self.index[: len(self.problem.batch)]] or self._has_noise:
            return Enclosure.unknown(self.stored.n)
        return self._truncations[which].enclosure(level)

    def digits(self, x: list[object], part: slice) -> float:
        """The algorithm's. The stored problem is no judge if its solution only fits noise."""
        return self._score(x, self.of_given if self._has_noise else self.of_stored, part)

    def data_digits(self, part: slice) -> float:
        return self._score(self.of_stored, self.of_given, part)

    def _score(self, x: list[object], true: list[Exact], part: slice) -> float:
        size = sum(value * value for value in true[part])
        columns = sum(self.stored.column_squares[part])
        natural: Exact = as_fraction(self.stored.b_squared / columns) if columns else 0
        if size < natural and (not size or self._is_zero_as_given(part, natural)):
            size = natural  # Zero has no digits of its own, so |b| / |A| stands in for its size.
        return score(squared_error(x[part], true[part]), size, self.limit)

    def _is_zero_as_given(self, part: slice, natural: Exact) -> bool:
        size = sum(value * value for value in self.of_given[part])
        tiny = size < natural / round(1 / NEGLIGIBLE)
        may_be_typed = tiny and self._rank(self.given, self._stored_rank) >= self.given.rank
        return not size or (may_be_typed and not any(self._as_typed[part]))

    @cached_property
    def _as_typed(self) -> list[Flint]:
        return self.problem.given.as_typed(self.index).x

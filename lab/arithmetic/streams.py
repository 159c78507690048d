"""Where stochastic rounding gets its bits."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np


def _word(seeds: np.random.SeedSequence) -> int:
    return int(seeds.generate_state(1, np.uint64)[0] >> 2)


class Stream:
    """A counter-based random stream: each operation takes the next position in it."""

    def __init__(self, seed: int | None) -> None:
        scope, seeds = _scope.get(), np.random.SeedSequence(seed)
        if scope:
            scope.positions[self] = 0
        self.key = _word(scope.seeds.spawn(1)[0] if scope and seed is None else seeds)
        self.position = 0

    def take(self, count: int) -> int:
        """Use up `count` positions, and give the first."""
        if scope := _scope.get():
            start = scope.positions.get(self, scope.start)
            scope.positions[self] = start + count
        else:
            start = self.position
            self.position += count
        return start


class _Scope:
    def __init__(self, seeds: np.random.SeedSequence) -> None:
        self.seeds, self.start = seeds, _word(seeds)
        self.positions: dict[Stream, int] = {}


_scope: ContextVar[_Scope | None] = ContextVar("scope", default=None)


@contextmanager
def isolated(seeds: np.random.SeedSequence) -> Iterator[None]:
    """Make a block's random bits independent of whatever ran before it.

    Unseeded arithmetics made inside take their seeds from `seeds`, and those made outside are
    read from a position that `seeds` fixes.
    """
    token = _scope.set(_Scope(seeds))
    try:
        yield
    finally:
        _scope.reset(token)

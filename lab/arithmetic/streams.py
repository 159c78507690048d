"""Where stochastic rounding gets its bits."""

import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from weakref import WeakSet

import numpy as np


def _word(seeds: np.random.SeedSequence) -> int:
    return int(seeds.generate_state(1, np.uint64)[0] >> 2)


class Stream:
    """A counter-based random stream: each operation takes the next position in it.

    A copy of a seeded stream replays it. A copy of an unseeded one, whether pickled or forked,
    jumps to a random position, so that no two tasks share their bits.
    """

    seeded = True  # Pickles of version 1 do not say.

    def __init__(self, seed: int | None) -> None:
        scope = _scope.get()
        seeds = scope.seeds.spawn(1)[0] if scope and seed is None else np.random.SeedSequence(seed)
        self.key, self.position, self.seeded = _word(seeds), 0, seed is not None
        if scope:
            scope.positions[self._identity] = 0
        if not self.seeded:
            _unseeded.add(self)

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        if not self.seeded:
            _unseeded.add(self)
            self.jump()

    def jump(self) -> None:
        self.position = _word(np.random.SeedSequence())

    @property
    def _identity(self) -> Hashable:
        return self if self.seeded else self.key

    def _first_position(self, scope: "_Scope") -> int:
        return scope.start

    def take(self, count: int) -> int:
        """Use up `count` positions, and give the first."""
        if scope := _scope.get():
            start = scope.positions.get(self._identity, self._first_position(scope))
            scope.positions[self._identity] = start + count
        else:
            start = self.position
            self.position += count
        return start


class NamedStream(Stream):
    """The one stream that a seed in text names. Each process and sweep point replays it."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.seed = seed

    def _first_position(self, scope: "_Scope") -> int:
        return 0

    def __reduce__(self) -> tuple[object, ...]:
        return _resume, (self.seed, self.position)


named_stream = cache(NamedStream)


def _resume(seed: int, position: int) -> NamedStream:
    stream = named_stream(seed)
    stream.position = max(stream.position, position)
    return stream


_unseeded: WeakSet[Stream] = WeakSet()


def _after_fork() -> None:
    for stream in _unseeded:
        stream.jump()


if hasattr(os, "register_at_fork"):  # Windows cannot fork.
    os.register_at_fork(after_in_child=_after_fork)


class _Scope:
    def __init__(self, seeds: np.random.SeedSequence) -> None:
        self.seeds, self.start = seeds, _word(seeds)
        self.positions: dict[Hashable, int] = {}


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

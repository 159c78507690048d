"""Share large products between cores. Every sum stays on one thread, so no bit changes."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar

import numba

from lab.arithmetic import tally

WORTHWHILE = 1 << 22  # the fewest terms for which starting a thread pays


def _default() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    cores: int = numba.config.NUMBA_NUM_THREADS
    return min(cores, int(asked) or cores) if asked.isdecimal() else cores


DEFAULT = _default()
_limit = ContextVar("threads", default=DEFAULT)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """In `with lab.threads(count):`, operations on large arrays use at most `count` threads."""
    if count < 1:
        raise ValueError(f"the number of threads must be at least 1, not {count}")
    token = _limit.set(count)
    try:
        yield
    finally:
        _limit.reset(token)


def share(work: Callable[[int, int, int], int], tasks: int) -> int:
    """Run `work(tally, part, parts)` for each part and gather the events, or give its refusal."""
    outer, parts = tally.current.get(), min(_limit.get(), tasks)
    tallies = [tally.Events(outer.thorough, outer.members) for _ in range(1, parts)]
    if refusal := work(outer.address, 0, 1 << 40):  # This part is empty, so it only checks.
        return refusal
    with ThreadPoolExecutor(parts) as pool:
        for part, own in enumerate(tallies, 1):
            pool.submit(work, own.address, part, parts)
        work(outer.address, 0, parts)
    for own in tallies:
        outer.merge(own)
    return 0

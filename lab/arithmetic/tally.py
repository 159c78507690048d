"""Counts of what happened while the arithmetic ran."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from lab.arithmetic import codes

COUNTS = ("operations", "overflow", "underflow", "invalid", "divide", "absorbed")


class Events:
    """How many operations a block of code did, and how many of them met each kind of event.

    Overflows, invalid operations and divisions by zero are always counted, because they leave
    the vectorised path anyway. The rest are counted only by a `thorough` tally.
    """

    def __init__(self, thorough: bool = False, members: int = 0) -> None:
        self.thorough, self.members = thorough, members
        self.slots = np.zeros(codes.MARKS + members, np.int64)
        self.slots[codes.THOROUGH], self.slots[codes.MEMBERS] = thorough, members
        self.address, self.marks = self.slots.ctypes.data, self.slots[codes.MARKS :]

    @property
    def operations(self) -> int:
        """Rounded operations. A fused multiply-add is one; storing a number is none."""
        return int(self.slots[codes.OPERATION])

    @property
    def overflow(self) -> int:
        """Results beyond the largest number, saturated ones included."""
        return int(self.slots[codes.OVERFLOW])

    @property
    def underflow(self) -> int:
        """Inexact results below the smallest normal number."""
        return int(self.slots[codes.UNDERFLOW])

    @property
    def invalid(self) -> int:
        """NaNs made from operands that were not NaN."""
        return int(self.slots[codes.INVALID])

    @property
    def divide(self) -> int:
        """Exact infinities made from finite operands, as in 1/0."""
        return int(self.slots[codes.DIVIDE_BY_ZERO])

    @property
    def absorbed(self) -> int:
        """Nonzero addends that left their sum unchanged."""
        return int(self.slots[codes.ABSORBED])

    def __repr__(self) -> str:
        return f"Events({', '.join(f'{name}={getattr(self, name)}' for name in COUNTS)})"

    @property
    def happened(self) -> int:
        """The set of events with a nonzero count, as bits."""
        return sum(1 << event for event in range(len(COUNTS)) if self.slots[event])

    def merge(self, other: "Events") -> None:
        self.slots[: len(COUNTS)] += other.slots[: len(COUNTS)]
        if self.members:
            self.marks |= other.marks if other.members == self.members else other.happened


current = ContextVar("events", default=Events())  # noqa: B039 (nobody reads the default tally)


@contextmanager
def watch(thorough: bool = False, members: int = 0) -> Iterator[Events]:
    """Tally a block, whose results all have `members` problems along their leading axes."""
    outer = current.get()
    inner = Events(thorough or outer.thorough, members)
    token = current.set(inner)
    try:
        yield inner
    finally:
        current.reset(token)
        outer.merge(inner)


@contextmanager
def unwatched() -> Iterator[Events]:
    """Keep a block's operations out of every tally but its own."""
    token = current.set(own := Events())
    try:
        yield own
    finally:
        current.reset(token)


@contextmanager
def events() -> Iterator[Events]:
    """Count the operations and the exceptional events of a block, in this thread.

    >>> import lab
    >>> with lab.events() as seen:
    ...     total = lab.array([2048, 1, 1], "float16").sum()
    >>> seen.operations, seen.absorbed
    (2, 2)
    """
    with watch(thorough=True) as seen:
        yield seen

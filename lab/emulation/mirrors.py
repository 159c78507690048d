"""Lab copies of the caller's own arrays, for one call. What changes in them is written back."""

from collections.abc import Iterable
from contextvars import ContextVar

import numpy as np

from lab.arithmetic import Arithmetic, Array, array
from lab.arithmetic.arrays.core import strided
from lab.arithmetic.kinds import Exacts


class Mirrors:
    __slots__ = ("arithmetic", "copies", "watched")

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self.copies: dict[int, tuple[Exacts | Array, Array]] = {}
        self.watched: list[tuple[Exacts | Array, Array, Array]] = []  # and the copy as it began

    def of(self, original: Exacts | Array) -> Array:
        if id(original) not in self.copies:
            self.copies[id(original)] = original, self._copy(original)
        return self.copies[id(original)][1]

    def _copy(self, original: Exacts | Array) -> Array:
        base = getattr(original, "base", None)
        if isinstance(original, np.ndarray) and id(base) in self.copies and _is_view(original):
            return _view(original, self.copies[id(base)][1])
        copy = array(original, self.arithmetic)[...]
        if isinstance(original, np.ndarray) and not original.flags.writeable:
            return np.broadcast_to(copy, copy.shape)
        self.watched.append((original, copy, copy.copy("K")))
        return copy

    def keep_overlaps(self, arguments: Iterable[object]) -> None:
        """Arguments that share memory must go on sharing it, so their whole base is copied."""
        views = [x for x in arguments if isinstance(x, np.ndarray) and x.dtype.kind == "f"]
        for x in filter(_is_view, views):
            if any(y is not x and np.may_share_memory(x, y) for y in views):
                self.of(x.base)  # type: ignore[arg-type]

    def write_back(self) -> None:
        """An entry that was only read keeps all its digits."""
        for original, copy, before in self.watched:
            changed = copy != before
            if changed.any():
                changed &= (copy == copy) | (before == before)  # A NaN that stayed is no change.
                own = original.arithmetic if isinstance(original, Array) else None
                values = copy[changed]
                original[changed] = array(values, own) if own else np.asarray(values)
                before[...] = copy


def _is_view(x: Exacts) -> bool:
    base = x.base
    return isinstance(base, np.ndarray) and base.flags.forc and base.dtype == x.dtype and x.size > 0


def _view(x: Exacts, whole: Array) -> Array:
    """The part of the copy of x's base that x is of the base itself."""
    offset = (x.ctypes.data - np.asarray(x.base).ctypes.data) // x.itemsize
    return strided(whole.ravel("K"), x.shape, tuple(s // x.itemsize for s in x.strides), offset)


current: ContextVar[Mirrors | None] = ContextVar("mirrors", default=None)

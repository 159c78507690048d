"""Lab copies of the caller's own arrays, for one call. What changes in them is written back."""

from collections.abc import Iterable
from contextvars import ContextVar
from typing import NamedTuple

import numpy as np

from lab.arithmetic import Arithmetic, Array, array
from lab.arithmetic.arrays.core import strided
from lab.arithmetic.kinds import Exacts


class Mirror(NamedTuple):
    original: Exacts | Array
    copy: Array
    before: Array | None = None  # the copy as it began, if it has changes of its own to write back


class Mirrors(dict[int, Mirror]):
    """By the identity of each original."""

    __slots__ = ()

    def of(self, original: Exacts | Array, arithmetic: Arithmetic) -> Array:
        if id(original) not in self:
            self[id(original)] = self._mirror(original, arithmetic)
        return self[id(original)].copy

    def _mirror(self, original: Exacts | Array, arithmetic: Arithmetic) -> Mirror:
        if isinstance(original, np.ndarray) and id(original.base) in self and is_view(original):
            return Mirror(original, view_in(original, self[id(original.base)].copy))
        copy = array(original, arithmetic)[...]
        if isinstance(original, np.ndarray) and not original.flags.writeable:
            return Mirror(original, np.broadcast_to(copy, copy.shape))
        return Mirror(original, copy, copy.copy("K"))

    def keep_overlaps(self, arguments: Iterable[object], arithmetic: Arithmetic) -> None:
        """Arguments that share memory must go on sharing it, so their whole base is copied."""
        views = [x for x in arguments if isinstance(x, np.ndarray) and x.dtype.kind == "f"]
        for x in filter(is_view, views):
            if any(y is not x and np.may_share_memory(x, y) for y in views):
                self.of(x.base, arithmetic)  # type: ignore[arg-type]

    def write_back(self) -> None:
        """An entry that was only read keeps all its digits."""
        for original, copy, before in self.values():
            if before is None:
                continue
            changed = copy != before
            if changed.any():
                changed &= (copy == copy) | (before == before)  # A NaN that stayed is no change.
                own = original.arithmetic if isinstance(original, Array) else None
                values = copy[changed]
                original[changed] = array(values, own) if own else np.asarray(values)
                before[...] = copy


def is_view(x: Exacts) -> bool:
    base = x.base
    return isinstance(base, np.ndarray) and base.flags.forc and base.dtype == x.dtype and x.size > 0


def view_in(x: Exacts, whole: Array) -> Array:
    """The part of the copy of x's base that x is of the base itself."""
    offset = (x.ctypes.data - np.asarray(x.base).ctypes.data) // x.itemsize
    return strided(whole.ravel("K"), x.shape, tuple(s // x.itemsize for s in x.strides), offset)


current: ContextVar[Mirrors | None] = ContextVar("mirrors", default=None)

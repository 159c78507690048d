"""The arrays and lists of one compiled run: copied in, collected when unused, and written back."""

import math
import struct
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from lab.arithmetic import Array, Scalar
from lab.arithmetic.arrays.floats import Float
from lab.arithmetic.kinds import Integers
from lab.arithmetic.programs import Processor, layout
from lab.emulation.compiling.kinds import CELL, ArrayOf, Kind, Known, ListOf, TupleOf, Unfit
from lab.emulation.values import Value

READ_ONLY, OVERLAPPING = 1, 2  # An array's block begins with a word that may forbid changes.
OVERLAP = "an array that shares its memory with another cannot be changed; pass a copy"
GARBAGE = 2**21  # words that may pile up before any are collected
Objects = dict[int, Value]  # what stands for each block in Python


class Room(NamedTuple):
    """A request for a list, which the program fills."""

    length: int


class Block(NamedTuple):
    words: Integers
    kind: ArrayOf | ListOf
    shape: tuple[int, ...]


class Memory:
    def __init__(self, processor: Processor, roots: Integers) -> None:
        self.processor, self.roots = processor, roots
        self.blocks: dict[int, Block] = {}
        self.lent: dict[int, tuple[Value, Integers]] = {}  # with the words that it began with
        self.addresses: dict[int, int] = {}  # of the lent blocks, by their owners' identity
        self.memos: list[object] = []
        self.nans: dict[int, float] = {}  # The machine knows each NaN by its identity.
        self.used, self.allowed = 0, GARBAGE

    # From Python to words.

    def encode(self, kind: Kind, value: Value, lent: bool) -> list[int]:
        """What is `lent` belongs to the caller, who must see it change."""
        match kind:
            case Known():
                return [0]
            case TupleOf(parts):
                pairs = zip(parts, value, strict=True)
                return [word for pair in pairs for word in self.encode(*pair, lent)]
            case ArrayOf():
                address = self.addresses.get(id(value)) or self._array(kind, value, lent)
                return [address, address + 8, *value.shape]
            case ListOf() if isinstance(value, Room):
                cells = np.zeros(CELL * value.length + 1, np.int64)
                return [self._add(Block(cells, kind, value)), value.length]
            case ListOf():
                address = self.addresses.get(id(value)) or self._list(kind, value)
                if self.blocks[address].kind != kind and value:
                    raise Unfit("a list must hold only numbers, or only lists")
                return [address, len(value)]
        return self._number(value)

    def _number(self, value: Value) -> list[int]:
        tag, whole, real = layout.NONE, 0, 0.0
        if isinstance(value, Scalar):
            self._check(value)
            tag = layout.FLOAT if type(value) is Float else layout.SCALAR
            real = value.exact().item()
        elif isinstance(value, bool | np.bool_):
            tag, whole = layout.BOOL, int(value)
        elif type(value) is int:
            if abs(value) >= layout.INTEGER_LIMIT:
                raise Unfit("an integer has reached 2**62, which is the limit")
            tag, whole = layout.INT, value
        elif type(value) is float or type(value) is np.float64:
            tag = layout.PLAIN_FLOAT if type(value) is float else layout.PLAIN_SCALAR
            whole, real = self._memos(1), value
            if math.isnan(value):
                self.nans[whole] = value
        elif value is not None:
            raise Unfit(f"a value of type {type(value).__name__} stands where a number must")
        return [tag, whole, *struct.unpack("q", struct.pack("d", real))]

    def _check(self, x: Array) -> None:
        if x.arithmetic != self.processor.arithmetic:
            raise Unfit(f"a number of {x.arithmetic} cannot meet {self.processor.arithmetic}")

    def _memos(self, count: int) -> int:
        """The address of room for what plain floats round to."""
        self.memos.append(memos := np.full(count, np.nan))
        return memos.ctypes.data

    def _array(self, kind: ArrayOf, x: Value, lent: bool) -> int:
        if not isinstance(x, Array) or x.ndim != kind.ndim:
            raise Unfit("an array must hold floats; keep integers in a list")
        self._check(x)
        words = np.zeros(1 + x.size, np.int64)
        words[1:].view(float)[:] = x.exact().ravel()
        if lent:
            self._lock(x, words)
        return self._add(Block(words, kind, x.shape), x if lent else None)

    def _lock(self, x: Array, words: Integers) -> None:
        """Copies cannot overlap as their originals do, so those may only be read."""
        for address, (other, before) in self.lent.items():
            if isinstance(other, Array) and np.shares_memory(x, other):
                theirs = self.blocks[address].words
                if not np.array_equal(theirs[1:], before[1:]):
                    raise Unfit(OVERLAP)
                words[0] = theirs[0] = OVERLAPPING
        try:
            x[:0] = x[:0]
        except ValueError:
            words[0] = READ_ONLY

    def _list(self, kind: ListOf, items: Value) -> int:
        if type(items) is not list:
            raise Unfit("a list must hold only numbers, or only lists")
        words = np.zeros(CELL * len(items) + 1, np.int64)  # Even an empty one has its own address.
        cells, nested = words[:-1].reshape(-1, CELL), isinstance(kind.item, ListOf)
        if not nested and set(map(type, items)) == {float} and not math.isnan(sum(items)):
            cells[:, 0], cells.view(float)[:, 2] = layout.PLAIN_FLOAT, items
            cells[:, 1] = self._memos(len(items)) + 8 * np.arange(len(items))
        elif items:
            encoded = [self.encode(kind.item, item, lent=True) for item in items]
            cells[:, : len(encoded[0])] = encoded
        return self._add(Block(words, kind, (len(items),)), items)

    def _add(self, block: Block, owner: Value = None) -> int:
        address = block.words.ctypes.data
        if owner is None:
            if self.used > self.allowed:
                self._collect()
            self.used += _cost(block)
        else:
            self.lent[address], self.addresses[id(owner)] = (owner, block.words.copy()), address
        self.blocks[address] = block
        return address

    def _collect(self) -> None:
        """Keep the blocks that a variable or the caller can still reach."""
        pending, kept = [*self.lent, *self.roots[self.roots != 0].tolist()], {}
        while pending:
            address = pending.pop()
            if address not in kept and address in self.blocks:
                block = kept[address] = self.blocks[address]
                if isinstance(block.kind, ListOf) and isinstance(block.kind.item, ListOf):
                    pending += block.words[::CELL].tolist()
        self.blocks, self.used = kept, sum(map(_cost, kept.values()))
        self.allowed = 2 * self.used + GARBAGE

    # From words to Python.

    def decode(self, kind: Kind, words: Iterator[int], objects: Objects) -> Value:
        """A block that is not yet in `objects` is copied, and put there."""
        match kind:
            case Known(value):
                next(words)
                return value
            case TupleOf(parts):
                return tuple(self.decode(part, words, objects) for part in parts)
            case ArrayOf(ndim):
                address, first, *_ = islice(words, 2 + ndim)
                if address not in objects:
                    objects[address] = self._entries(self.blocks[address])
                x = objects[address]
                shape = [max(length, 1) for length in x.shape]
                index = np.unravel_index((first - address) // 8 - 1, shape)[: x.ndim - ndim]
                return x[index] if index else x
            case ListOf(item):
                address, _ = islice(words, 2)
                if address not in objects:
                    objects[address] = self._items(item, self.blocks[address].words[:-1], objects)
                return objects[address]
        return self._numbers(np.array(list(islice(words, CELL)), np.int64))[0]

    def _entries(self, block: Block) -> Array:
        return self.processor.adopt(block.words[1:].view(float).reshape(block.shape))

    def _items(self, kind: Kind, cells: Integers, objects: Objects) -> Sequence[Value]:
        if isinstance(kind, ListOf):
            return [self.decode(kind, iter(x), objects) for x in cells.reshape(-1, CELL).tolist()]
        return self._numbers(cells.ravel())

    def _numbers(self, words: Integers) -> list[Value]:
        tags, reals = words[::CELL].tolist(), words.view(float)[2::CELL]
        own = layout.FLOAT in tags or layout.SCALAR in tags
        numbers: list[Value] = list(self.processor.adopt(reals) if own else reals)
        for i, (tag, whole) in enumerate(zip(tags, words[1::CELL].tolist(), strict=True)):
            if tag == layout.FLOAT:
                numbers[i] = Float.of(numbers[i])
            elif tag in (layout.PLAIN_FLOAT, layout.PLAIN_SCALAR):
                plain = float(reals[i]) if tag == layout.PLAIN_FLOAT else reals[i]
                numbers[i] = self.nans.get(whole, plain)
            elif tag != layout.SCALAR:
                numbers[i] = {layout.INT: whole, layout.BOOL: bool(whole)}.get(tag)
        return numbers

    def write_back(self) -> Objects:
        """Change the caller's arrays and lists, and say which blocks they are."""
        objects = {address: owner for address, (owner, _) in self.lent.items()}
        for address, (owner, before) in self.lent.items():
            block = self.blocks[address]
            if isinstance(block.kind, ListOf):
                cells = block.words[:-1].reshape(-1, CELL)
                changed = np.flatnonzero((cells != before[:-1].reshape(-1, CELL)).any(axis=1))
                items = self._items(block.kind.item, cells[changed], objects)
                for i, item in zip(changed.tolist(), items, strict=True):
                    owner[i] = item
            elif not np.array_equal(block.words[1:], before[1:]):
                owner[...] = self._entries(block)
        return objects


def _cost(block: Block) -> int:
    """In words, with Python's own records of it."""
    return block.words.size + 50

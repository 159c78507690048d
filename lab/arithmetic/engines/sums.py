"""Sums, dots and norms, made of single rounded operations as the `Arithmetic` directs."""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np

from lab.arithmetic import tally
from lab.arithmetic.codes import ADD, FMA, MULTIPLY, SCALE, SQRT, SUBTRACT
from lab.arithmetic.conversions import Exact, exact
from lab.arithmetic.engines.interface import Data, Engine
from lab.arithmetic.engines.layout import Kinds, allocate_fold
from lab.arithmetic.engines.rounder import Rounder
from lab.arithmetic.exact import each
from lab.arithmetic.kinds import Exacts, Mask, Shape
from lab.arithmetic.settings import Arithmetic

HELD = 1 << 18  # the most products or partial sums that a sum holds at once


def part(data: Data, index: slice | int | None, axis: int) -> Data:
    """Index along a negative axis. A missing operand stays missing."""
    return None if data is None else data[(..., index, *[slice(None)] * (-1 - axis))]


def _stride(x: Data, y: Data | None, axis: int) -> int:
    """How many places along the axis make about `HELD` numbers."""
    lanes: int = np.broadcast(x, x if y is None else y).size // x.shape[axis]
    return max(HELD // max(lanes, 1), 1)


class SummingEngine(Engine):
    """An engine whose sums are built on `apply` and on a left-to-right `fold`."""

    def __init__(self, arithmetic: Arithmetic, accumulator: "SummingEngine | None") -> None:
        super().__init__(arithmetic)
        self.stream, self.accumulator = arithmetic.stream, accumulator or self
        self.rounder = Rounder(arithmetic)
        self.fused, self.block = arithmetic.fma, arithmetic.block
        orders = {"pairwise": self._in_pairs, "compensated": self._compensated}
        self.reordered = self._in_blocks if self.block else orders.get(arithmetic.order)

    @abstractmethod
    def fold(self, operation: int, x: Data, y: Data | None, axis: int, scans: bool) -> Data:
        """Combine x, or the products x y, from left to right along an axis that is not empty."""

    def fold_singly(
        self, stepper: Callable[[int], Callable[..., Data]], kinds: Kinds,
        operation: int, x: Data, y: Data | None, axis: int, scans: bool,
    ) -> Exacts:  # fmt: skip
        """`fold` in Python. `stepper(operation)` is called as `step(call, position, *numbers)`."""
        operands: list[Exacts] = [
            np.moveaxis(a, axis, -1) for a in np.broadcast_arrays(x, x if y is None else y)
        ]
        *lanes, n = operands[0].shape
        result = allocate_fold(x, x if y is None else y, axis, scans, kinds)
        out = np.moveaxis(result, axis, -1) if scans else result[..., None]
        call = self.rounder.reserve(2 * operands[0].size)
        combine, multiply = stepper(operation), stepper(MULTIPLY)

        for lane, index in enumerate(np.ndindex(*lanes)):
            totals: list[Data] = []
            for k, (a, b) in enumerate(zip(operands[0][index], operands[1][index], strict=True)):
                position = 2 * (lane * n + k)
                if k and operation == FMA:
                    totals.append(combine(call, position + 1, a, b, totals[-1]))
                    continue
                term = a if y is None else multiply(call, position, a, b)
                totals.append(combine(call, position + 1, totals[-1], term) if k else term)
            out[index] = totals if scans else totals[-1:]
        return result

    def total(self, x: Data, y: Data | None, axis: int, scans: bool = False) -> Data:
        if not x.shape[axis]:
            return self._empty(0, np.broadcast(x, x if y is None else y).shape, axis, scans)
        wider = self.accumulator
        if wider is not self:
            if type(wider) is not type(self):
                x, y = wider.convert(x, self), None if y is None else wider.convert(y, self)
            return self.convert(wider.total(x, y, axis, scans), wider)
        if self.reordered and not scans:
            return self.reordered(x, y, axis)
        return self.fold(FMA if self.fused and y is not None else ADD, x, y, axis, scans)

    def product(self, x: Data, axis: int, scans: bool = False) -> Data:
        if not x.shape[axis]:
            return self._empty(1, x.shape, axis, scans)
        return self.fold(MULTIPLY, x, None, axis, scans)

    def _empty(self, identity: int, shape: Shape, axis: int, scans: bool) -> Data:
        shape = shape if scans else shape[:axis] + shape[axis:][1:]
        return self.store(np.full(shape, identity) if shape else identity)

    def _in_pairs(self, x: Data, y: Data | None, axis: int) -> Data:
        """Add neighbours, then neighbouring sums, and so on. An odd one out waits its turn."""
        n = x.shape[axis]
        if y is not None and n > 2 and np.broadcast(x, y).size > HELD:
            half = 1 << (n - 1).bit_length() - 1  # where the tree of pairs has its root
            left, right = (
                self._in_pairs(part(x, side, axis), part(y, side, axis), axis)
                for side in (slice(half), slice(half, n))
            )
            return self.apply(ADD, left, right, left)
        even, odd = slice(0, None, 2), slice(1, None, 2)
        if y is not None and self.fused:
            first = part(x, even, axis)
            sums = self.apply(MULTIPLY, first, part(y, even, axis), first)
            paired = part(sums, slice(n // 2), axis)
            self.apply(FMA, part(x, odd, axis), part(y, odd, axis), paired, paired)
            x = sums
        elif y is not None:
            x = self.apply(MULTIPLY, x, y, x)
        while (n := x.shape[axis]) > 1:
            sums = part(x, even, axis).copy("K")
            paired = part(sums, slice(n // 2), axis)
            self.apply(ADD, paired, part(x, odd, axis), paired, paired)
            x = sums
        return part(x, 0, axis).copy()[()]

    def _in_blocks(self, x: Data, y: Data | None, axis: int) -> Data:
        """Sum each block from left to right, and then the blocks' sums. The last may be short."""

        def blocks(data: Data, start: int, stop: int) -> Data:
            if data is None:
                return None
            length, shape = min(size, stop - start), data.shape
            shape = *shape[:axis], (stop - start) // length, length, *shape[axis:][1:]
            return part(data, slice(start, stop), axis).reshape(shape)

        n, operation = x.shape[axis], FMA if self.fused and y is not None else ADD
        size = self.block or n
        edges = sorted({*range(0, n, size * _stride(x, y, axis)), n - n % size, n})
        total = None
        for span in pairwise(edges):
            sums = self.fold(operation, blocks(x, *span), blocks(y, *span), axis, False)
            if total is not None:
                first = part(sums, 0, axis)
                self.apply(ADD, total, first, total, first)
            total = self.fold(ADD, sums, None, axis, False)
        return total

    def _compensated(self, x: Data, y: Data | None, axis: int) -> Data:
        """Kahan's sum: what each addition loses goes into the next term."""
        first = part(x, 0, axis)
        total = (
            first.copy("K")[()]
            if y is None
            else self.apply(MULTIPLY, first, part(y, 0, axis), first)
        )
        lost, stride = self.store(0), _stride(x, y, axis)
        for start in range(1, x.shape[axis], stride):
            a, b = (part(data, slice(start, start + stride), axis) for data in (x, y))
            if b is not None and not self.fused:
                a, b = self.apply(MULTIPLY, a, b, a), None
            total, lost = self.compensate(total, lost, a, b, axis)
        return total

    def compensate(
        self, total: Data, lost: Data, x: Data, y: Data | None, axis: int
    ) -> tuple[Data, Data]:
        """Carry a compensated sum on, over x or over the fused products x y."""
        for k in range(x.shape[axis]):
            a, b, before = part(x, k, axis), part(y, k, axis), total
            term = self.apply(ADD, a, lost, a) if b is None else self.apply(FMA, a, b, lost)
            total = self.apply(ADD, before, term, before)
            gap = self.apply(SUBTRACT, before, total, before)
            lost = self.apply(ADD, gap, term, gap)
        return total, lost

    def norm(self, x: Data, axis: int) -> Data:
        slots = tally.current.get().slots
        before = slots.copy()
        squares = self.total(x, x, axis)
        n, (lowest, highest) = x.shape[axis], self._safe_squares
        in_range = self._between(squares, n * lowest, highest)
        if in_range is True:
            return self.one(SQRT, squares, squares, squares)
        if n == 0 or np.count_nonzero(in_range) == np.size(in_range):
            return self.apply(SQRT, squares, squares, squares)
        slots[:] = before  # The first attempt does not count.
        # The largest entry goes as high as it can without n such squares overflowing.
        format = self.format
        room = format.emax - math.ceil(math.log(n, format.radix))
        top = max(room // 2 - 1, (format.emin + 1) // 2)
        peak = self.select(lambda size: size.max(axis), self.signed(np.absolute, x))
        shift = np.where(in_range, 0, top - self.logb(peak)).astype(float)
        x = self.apply(SCALE, x, np.expand_dims(shift, axis), x)
        squares = self.total(x, x, axis)
        root = self.apply(SQRT, squares, squares, squares)
        return self.apply(SCALE, root, -shift, root)

    @cached_property
    def _safe_squares(self) -> tuple[Exact, Exact]:
        """A mean square above the first lost nothing to underflow; the second may be overflow."""
        lowest = self.format.smallest_normal
        if not self.arithmetic.subnormals:
            lowest /= self.format.epsilon
        return exact(lowest), self.rounder.largest

    def _between(self, data: Data, lowest: Exact, highest: Exact) -> Mask | bool:
        reach = self.format.reach
        inside = each(lambda x: x == x and lowest <= exact(x, reach) < highest, self.values(data))
        return np.asarray(inside, bool)

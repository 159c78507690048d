"""A tape's path in a shadow's arithmetic, and how errors travel along it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import cast

import numpy as np

from lab.analysis.tracing.operations import JUMPING, STORE, Reals, finite
from lab.analysis.tracing.shadows import Shadow
from lab.analysis.tracing.tape import (
    Nodes,
    Operand,
    Plain,
    Question,
    Step,
    Tape,
    indices,
    read,
    write,
)
from lab.arithmetic.engines.interface import Data
from lab.arithmetic.exact import as_numbers
from lab.arithmetic.kinds import Exacts, Integers, Shape

CHUNK = 1 << 16


def chunks(size: int) -> Iterator[slice]:
    """Whole-tape formulas go a part at a time, as their temporaries would be as large as it."""
    return (slice(start, min(start + CHUNK, size)) for start in range(0, size, CHUNK))


def replayed(tape: Tape, shadow: Shadow, as_given: bool = False) -> Exacts:
    """The value of every node, from the arguments as they were stored or else as given."""
    engine = shadow.engine
    values = np.full(tape.size, engine.store(np.zeros(1))[0])
    for k, (operation, operands, result, _) in enumerate(tape.steps):
        if k < tape.arguments and not as_given:
            new = engine.store(read(result, tape.values))
        else:
            numbers = [values[x] if type(x) is int else read(x, values) for x in operands]
            new = operation.run(engine, *numbers)
        write(result, values, new)
    return values


def answered_otherwise(tape: Tape, shadow: Shadow, values: Exacts) -> list[Question]:
    return [
        question
        for question in tape.questions
        if question.repeats
        and not question.repeats(shadow.engine, *[read(x, values) for x in question.operands])
    ]


def _summed(a: Reals, b: Reals, full: Shape, shape: Shape) -> Exacts:
    """The product of a and b, of shape `full`, summed down to `shape` without being formed."""
    kept = [axis for axis, n in enumerate(shape, len(full) - len(shape)) if n == full[axis]]
    if len(kept) == len(full):
        return np.broadcast_to(a * b, full).reshape(shape)
    axes = range(len(full))
    a, b = np.broadcast_to(a, full), np.broadcast_to(b, full)
    return np.reshape(np.einsum(a, axes, b, axes, kept), shape)


def _shape(x: Operand) -> Shape:
    return x.full if type(x) is Nodes else np.shape(x.numbers) if type(x) is Plain else ()


class Batch(Nodes):
    """The results of several steps."""


def _batch(steps: list[Step]) -> Step:
    def joined(parts: Sequence[Operand]) -> Operand:
        if isinstance(parts[0], Plain):
            return Plain(as_numbers([cast(Plain, x).numbers for x in parts]))
        return Nodes(np.array(parts), shape, shape)

    operations, operands, results, sites = zip(*steps, strict=True)
    shape, stores = (len(steps),), operations[0] is STORE
    columns = [] if stores else list(map(joined, zip(*operands, strict=True)))
    return Step(operations[0], columns, Batch(np.array(results), shape, shape), sites[0])


class Replay:
    """The exact values along a tape, and the derivatives there.

    It takes over the shadow's `data`, and writes over them to save memory.
    """

    def __init__(self, tape: Tape, shadow: Shadow, data: Exacts, is_rounded: bool) -> None:
        self.tape, self.shadow = tape, shadow
        self._last: tuple[int, Exacts | None] = -1, None
        self.has_tiny = self.has_poles = False  # If it has both, floats cannot hold its slopes.
        packed = data.dtype == complex
        self.values = data.real if packed else data
        # What the run had, less the exact values
        self.errors = data.imag if packed else np.zeros(tape.size * is_rounded, data.dtype)
        for part in chunks(tape.size if packed or is_rounded else 0):
            values = shadow.real(data[part])
            if packed:  # The upper half of a float128 is zero only for zero.
                self.has_tiny |= bool(((abs(values) < 1e-290) & (data[part].imag != 0)).any())
            if is_rounded:
                rounded = shadow.engine.store(tape.values[part])
                self.errors[part] = shadow.difference(rounded, data[part])
            self.values[part] = values

    def zeros(self) -> Exacts:
        return np.zeros(self.tape.size, self.values.dtype)

    def slopes(self, step: Step) -> Iterator[tuple[Operand, Reals]]:
        values, lift = self.values, self.shadow.lift
        operands = [lift(x.numbers) if type(x) is Plain else read(x, values) for x in step.operands]
        slopes = step.operation.slopes(read(step.result, values), *operands)
        for x, slope in zip(step.operands, slopes, strict=False):
            if type(x) is not Plain:
                sound = slope if type(slope) is int else finite(slope)
                self.has_poles |= sound is not slope
                yield x, sound

    @cached_property
    def batches(self) -> list[Step]:
        """The steps after the arguments. A loop's steps on single numbers become one on vectors."""
        arrays, loops = [], defaultdict[object, list[Step]](list)
        for step in self.tape.steps[self.tape.arguments :]:
            operation, operands, result, site = step
            if type(result) is int and not operation.axis:
                loops[id(site), operation.name, type(operands[0]), type(operands[-1])].append(step)
            else:
                arrays.append(step)
        return arrays + list(map(_batch, loops.values()))

    @cached_property
    def single_slopes(self) -> dict[int, tuple[tuple[int, Reals], ...]]:
        """For each node made from single numbers: those, and its derivatives by them."""
        found: dict[int, tuple[tuple[int, Reals], ...]] = {}
        for step in self.batches:
            if isinstance(step.result, Batch) and step.operation is not STORE:
                nodes = step.result.indices().tolist()
                pairs = [
                    zip(
                        indices(x).tolist(),
                        np.broadcast_to(slope, len(nodes)).tolist(),
                        strict=True,
                    )
                    for x, slope in self.slopes(step)
                ]
                found.update(
                    zip(nodes, zip(*pairs, strict=True) if pairs else repeat(()), strict=False)
                )
        return found

    @cached_property
    def computed(self) -> list[Step]:
        return [step for step in self.tape.steps if step.operation is not STORE]

    def forward(self, changes: Exacts) -> Exacts:
        """Given a small change made at each node, add to it those that reach it from earlier."""
        singles = self.single_slopes
        for step in self.computed:
            operation, _, result, _ = step
            if result in singles:
                for node, slope in singles[result]:
                    changes[result] += slope * changes[node]
                continue
            if operation.axis:
                arriving = self._folded(step, changes)
            else:
                arriving = sum(slope * read(x, changes) for x, slope in self.slopes(step))
            write(result, changes, read(result, changes) + arriving)
        return changes

    def _folded(self, step: Step, changes: Exacts) -> Reals:
        axis, full = step.operation.axis, np.broadcast_shapes(*map(_shape, step.operands))
        if not np.prod(full):
            return 0
        shape = list(full)
        shape[axis] = 1
        total = sum(
            (slope * read(x, changes)).cumsum(axis)
            if step.operation.scans
            else _summed(slope, read(x, changes), full, tuple(shape)).squeeze(axis)[()]
            for x, slope in self.slopes(step)
        )
        return total * step.operation.factor(read(step.result, self.values))

    def backward(self, nodes: Integers, weights: Reals, keep: bool = True) -> Exacts:
        """The derivative of a weighted sum of some nodes with respect to every node.

        That of a single node is up to its sign. It is kept, since the blame needs it next.
        """
        (node, kept), self._last = self._last, (-1, None)
        gradient = kept if [node] == nodes[:2].tolist() else None
        del kept
        if gradient is None:
            gradient = self._backward(nodes, weights)
        if keep and len(nodes) == 1:
            self._last = int(nodes[0]), gradient
        return gradient

    def _backward(self, nodes: Integers, weights: Reals) -> Exacts:
        gradient, singles = self.zeros(), self.single_slopes
        np.add.at(gradient, nodes, weights)
        for step in reversed(self.computed):
            if step.result in singles:
                if weight := gradient[step.result]:
                    for node, slope in singles[step.result]:
                        gradient[node] += weight * slope
                continue
            weight, axis = read(step.result, gradient), step.operation.axis
            if not np.any(weight):
                continue
            if axis:
                weight = np.asarray(weight * step.operation.factor(read(step.result, self.values)))
                scans = step.operation.scans
                weight = (
                    np.flip(np.flip(weight, axis).cumsum(axis), axis)
                    if scans
                    else np.expand_dims(weight, axis)
                )
            full = np.broadcast_shapes(*map(_shape, step.operands))
            for x, slope in self.slopes(step) if np.prod(full) else ():
                if isinstance(x, Nodes):
                    x.add(gradient, _summed(weight, slope, full, x.shape))
                else:
                    gradient[x] += _summed(weight, slope, full, ())[()]
        return gradient

    def rounding(self, step: Step) -> Reals:
        """The error that a step made by itself. An overflow counts as the whole value."""
        if step.operation is STORE or step.operation.name in JUMPING:
            own = read(step.result, self.errors)
            return finite(own) + read(step.result, self.values) * (own - own != 0)
        engine, rounded = self.shadow.engine, self.tape.values

        def lifted(x: Operand) -> Data:
            return x.numbers if type(x) is Plain else engine.store(read(x, rounded))

        ideal = step.operation.run(engine, *map(lifted, step.operands))
        own = self.shadow.difference(lifted(step.result), ideal)
        if (sound := finite(own)) is own:
            return own
        return sound + finite(self.shadow.real(ideal)) * (own - own != 0)

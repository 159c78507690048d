"""An engine that lets a real one do the arithmetic, and keeps a shadow beside each result."""

import sys
from collections.abc import Callable
from functools import partial
from types import FrameType

import numpy as np

from lab.analysis import shadows
from lab.analysis.shadows import RULES, Node, Rule, Step, mp
from lab.arithmetic import Array, codes
from lab.arithmetic.arrays.core import serves
from lab.arithmetic.engines.interface import Answer, Data, Engine, Ranked
from lab.arithmetic.engines.ranking import ranks
from lab.arithmetic.exact import as_numbers, as_written, each
from lab.arithmetic.kinds import Integers, Numbers
from lab.arithmetic.tally import watch

MOST_OPERATIONS = 2_000_000
ADDING = codes.ADD, codes.SUBTRACT, codes.FMA


class Trace:
    """What the lines of one file did."""

    def __init__(self, filename: str) -> None:
        self.filename, self.operations = filename, 0
        self.steps: list[Step] = []
        self.branches: set[int] = set()
        self._tracers: dict[Engine, Tracer] = {}

    def tracer(self, engine: Engine) -> "Tracer":
        if (engine := engine.transparent) not in self._tracers:
            self._tracers[engine] = Tracer(engine, self)
        return self._tracers[engine]

    def tracer_of(self, x: Array) -> "Tracer | None":
        return next((tracer for tracer in self._tracers.values() if serves(tracer, x)), None)

    def locate(self) -> tuple[int, tuple[object, ...]]:
        """The innermost running line of the file, and the calls from there to here."""
        frame: FrameType | None = sys._getframe(1)
        calls = []
        while frame:
            calls.append((id(frame.f_code), frame.f_lasti))
            if frame.f_code.co_filename == self.filename:
                return frame.f_lineno, tuple(calls)
            frame = frame.f_back
        return 0, tuple(calls)

    def spend(self, operations: int) -> None:
        self.operations += operations
        if self.operations > MOST_OPERATIONS:
            raise ValueError(
                f"explain follows at most {MOST_OPERATIONS:,} operations; try a smaller input"
            )


def as_node(number: object) -> Node:
    return number if isinstance(number, Node) else Node(number)


class Tracer(Engine):
    """Its data are `Node`s. Exponents and counts come as plain numbers."""

    priority = 1

    def __init__(self, engine: Engine, trace: Trace) -> None:
        super().__init__(engine.arithmetic)
        self.engine, self.trace, self.dtype = engine, trace, engine.dtype

    def values(self, data: Data) -> Data:
        values = each(lambda x: x.value if isinstance(x, Node) else x, data)
        return np.asarray(values, self.dtype)[()]

    def _record(
        self, compute: Callable[[], Data], link: Callable[[Data], Data], adds: bool = False
    ) -> Data:
        """Compute values, and `link` them into nodes."""
        with watch(thorough=True) as seen:
            values = compute()
        self.trace.spend(max(seen.operations, np.size(values)))
        nodes = link(values)
        step = Step(
            *self.trace.locate(), np.array(nodes, object), self.format.digits, seen.happened, adds
        )
        self.trace.steps.append(step)
        return nodes

    def _map(
        self, compute: Callable[..., Data], rule: Rule, *operands: Data, adds: bool = False
    ) -> Data:
        def node(value: object, *parents: object) -> Node:
            return Node(value, rule, tuple(map(as_node, parents)))

        plain = [self.values(x) for x in operands]
        return self._record(
            lambda: compute(*plain), lambda values: each(node, values, *operands), adds
        )

    def _fold(
        self, compute: Callable[[], Data], rule: Rule, operands: list[Data], axis: int, scans: bool
    ) -> Data:
        terms = np.concatenate(
            [np.moveaxis(x, axis, -1) for x in np.broadcast_arrays(*operands)], -1
        )

        def link(values: Data) -> Data:
            values = np.moveaxis(values, axis, -1) if scans else np.asarray(values)
            nodes = np.empty(values.shape, object)
            for index in np.ndindex(values.shape):
                parents = tuple(terms[index[: terms.ndim - 1]]) if not scans else (terms[index],)
                if scans and index[-1]:
                    parents = nodes[(*index[:-1], index[-1] - 1)], *parents
                nodes[index] = Node(values[index], rule, parents)
            return np.moveaxis(nodes, -1, axis) if scans else nodes[()]

        return self._record(compute, link, adds=rule in (shadows.total, shadows.dot))

    def store(self, values: Numbers) -> Data:
        return self._stored(self.engine.store, values)

    def bound(self, values: Numbers) -> Data:
        return self._stored(self.engine.bound, values)

    def settle(self, data: Data) -> Data:
        values = self.values(data)
        unchanged = self.engine.settle(values) is values
        return data if unchanged else self._map(self.engine.settle, RULES[codes.CONVERT], data)

    def _stored(self, store: Callable[[Numbers], Data], values: Numbers) -> Data:
        given = as_written(values) if self.format.radix == 10 else as_numbers(values)
        rule = RULES[codes.CONVERT]
        link = lambda stored: each(lambda x, y: Node(x, rule, (Node(y),)), stored, given)  # noqa: E731
        return self._record(lambda: store(values), link)

    def convert(self, data: Data, source: Engine) -> Data:
        plain, real = source.values(data), getattr(source, "engine", source)
        return self._map(lambda _: self.engine.convert(plain, real), RULES[codes.CONVERT], data)

    def adopt(self, data: Data) -> Data:
        return each(as_node, data)

    def filled(self, data: Data) -> Data:
        return each(lambda x: x if isinstance(x, Node) else Node(self.engine.filled(0.0)), data)

    def apply(self, operation: int, x: Data, y: Data, z: Data, out: Data = None) -> Data:
        def compute(*plain: Data) -> Data:
            return self.engine.apply(operation, *(*plain, plain[0], plain[0])[:3])

        rule = RULES.get(operation, lambda x, n: x * mp.mpf(self.format.radix) ** int(n))
        operands = (x, y, z)[: codes.ARITY[operation]]
        results = self._map(compute, rule, *operands, adds=operation in ADDING)
        if out is not None:
            out[...] = results
        return results

    def total(self, x: Data, y: Data | None, axis: int, scans: bool = False) -> Data:
        operands, rule = ([x], shadows.total) if y is None else ([x, y], shadows.dot)
        first, second = self.values(x), None if y is None else self.values(y)
        return self._fold(
            partial(self.engine.total, first, second, axis, scans), rule, operands, axis, scans
        )

    def product(self, x: Data, axis: int, scans: bool = False) -> Data:
        compute = partial(self.engine.product, self.values(x), axis, scans)
        return self._fold(compute, lambda *factors: mp.fprod(factors), [x], axis, scans)

    def norm(self, x: Data, axis: int) -> Data:
        compute = partial(self.engine.norm, self.values(x), axis)
        return self._fold(compute, lambda *x: mp.sqrt(mp.fsum(x, squared=True)), [x], axis, False)

    def function(self, name: str, *operands: Data) -> Data:
        return self._map(partial(self.engine.function, name), RULES[name], *operands)

    def signed(self, ufunc: np.ufunc, *operands: Data) -> Data:
        return self._map(partial(self.engine.signed, ufunc), RULES[ufunc.__name__], *operands)

    def logb(self, data: Data) -> Integers:
        return self.engine.logb(self.values(data))

    def inspect(self, question: Callable[..., Answer], *operands: Data) -> Answer:
        answer = self.engine.inspect(question, *map(self.values, operands))
        true = [each(lambda node: shadows.trusted.mpf(node.shadow), data) for data in operands]
        if not np.array_equal(np.asarray(answer), np.asarray(question(*ranks(true)[0]))):
            self.trace.branches.add(self.trace.locate()[0])
        return answer

    def ranked(self, *operands: Data) -> Ranked:
        """Equal values are ranked by their shadows, so that each keeps its own."""
        nodes = {node for data in operands for node in np.ravel(data)}
        numbers = [node for node in nodes if not mp.isnan(node.computed)]
        numbers.sort(key=lambda node: (node.computed, node.shadow))
        rank, nan = {node: float(i) for i, node in enumerate(numbers)}, nodes.difference(numbers)
        keys = [
            np.asarray(each(lambda node: rank.get(node, np.nan), data), float) for data in operands
        ]
        return keys, partial(each, lambda key: numbers[int(key)] if key == key else next(iter(nan)))

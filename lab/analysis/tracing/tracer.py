"""An engine that lets another do the arithmetic, and writes each operation on a tape."""

import operator
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy import ndarray

from lab.analysis.tracing import operations
from lab.analysis.tracing.operations import STORE, Operation
from lab.analysis.tracing.tape import Nodes, Operand, Plain, Stop, Tape, read
from lab.arithmetic import Arithmetic, codes
from lab.arithmetic.engines.interface import Answer, Data, Engine, Ranked
from lab.arithmetic.engines.layout import check_fit
from lab.arithmetic.exact import as_numbers, as_written
from lab.arithmetic.kinds import Floats, Integers, Numbers

CONVERT = operations.basic(codes.CONVERT)


def operand(data: Data) -> Operand:
    """Integers are nodes. Exponents and counts come as floats or objects."""
    if type(data) is int:
        return data
    if type(data) is ndarray and data.dtype.kind == "i":
        return Nodes.of(data) if data.ndim else int(data)
    if isinstance(data, np.integer):
        return int(data)
    return Plain(data.copy() if type(data) is ndarray else data)


class Tracer(Engine):
    """Its data are nodes. It poses as `arithmetic`, whatever the precision of `engine`."""

    priority = 1

    def __init__(self, arithmetic: Arithmetic, engine: Engine, tape: Tape) -> None:
        super().__init__(arithmetic)
        self.engine, self.tape, self.dtype = engine, tape, engine.dtype
        self.adopted: list[Engine] = []  # whose numbers came from outside the tape
        self._floats = tape.hold(engine)

    def numbers(self, x: Operand) -> Data:
        """The engine's own data. A tape that several formats share may hold floats as objects."""
        values = self.tape.values
        if type(x) is int:
            return (
                values.item(x)
                if x
                else self.engine.filled(0.0 if values.dtype == object else values.item(0))
            )
        if not isinstance(x, Nodes):
            return read(x, values)
        found = x.read(values, copy=True)
        if values.dtype != object:
            return found
        return found.astype(float) if self._floats else self.engine.filled(found)

    def _do(self, operation: Operation, *data: Data) -> Data:
        tape, operands = self.tape, list(map(operand, data))
        single = ndarray not in map(type, data)
        tape.spend(1 if single else np.broadcast(*data).size * (1 + (operation.name == "dot")))
        result = operation.run(self.engine, *map(self.numbers, operands))
        return tape.record(operation, operands, result, tape.site())

    def as_given(self, values: Numbers) -> Data:
        if type(values) is int or (type(values) is float and self.format.radix == 2):
            return values
        return np.array(as_written(values) if self.format.radix == 10 else as_numbers(values))

    def _stored(self, given: Data, stored: Data) -> Data:
        self.tape.spend(stored.size if type(stored) is ndarray else 1)
        expected = next(self.tape.expected, given)
        if expected is not given and not np.array_equal(*map(_bits, (expected, given))):
            raise Stop("a second run read other numbers, so it draws at random or keeps state")
        return self.tape.record(STORE, [Plain(given)], stored, self.tape.site())

    def store(self, values: Numbers) -> Data:
        return self._stored(given := self.as_given(values), self.engine.store(given))

    def bound(self, values: Numbers) -> Data:
        return self._stored(given := self.as_given(values), self.engine.bound(given))

    def store_for(self, values: Numbers, data: Data) -> Data:
        stored = self.engine.store(self.as_given(values))
        return self.tape.record(CONVERT, [operand(data)], stored, self.tape.site())

    def settle(self, data: Data) -> Data:
        numbers = self.numbers(own := operand(data))
        if (settled := self.engine.settle(numbers)) is numbers:
            return data
        return self.tape.record(CONVERT, [own], settled, self.tape.site())

    def _shares_tape(self, source: Engine) -> bool:
        return isinstance(source, Tracer) and source.tape is self.tape

    def convert(self, data: Data, source: Engine) -> Data:
        if not (isinstance(source, Tracer) and self._shares_tape(source)):
            self.adopted.append(source)
            return self.store(np.asarray(source.values(data)))
        self.tape.spend(np.size(data))
        result = self.engine.convert(source.numbers(own := operand(data)), source.engine)
        return self.tape.record(CONVERT, [own], result, self.tape.site())

    def take_over(self, data: Data, source: Engine) -> Data:
        if self._shares_tape(source):
            return data
        self.adopted.append(source)
        return self.adopt(source.values(data))

    def adopt(self, data: Data) -> Data:
        return self.store(data)

    def apply(self, operation: int, x: Data, y: Data, z: Data, out: Data = None) -> Data:
        result = self._do(operations.basic(operation), *(x, y, z)[: codes.ARITY[operation]])
        if out is None:
            return result
        check_fit(out, result)
        out[...] = result
        return out

    def one(self, operation: int, x: Data, y: Data, z: Data) -> Data:
        if not (x and y and codes.ADD <= operation <= codes.DIVIDE):
            return self.apply(operation, x, y, z)
        tape, x, y = self.tape, int(x), int(y)  # Loops spend their time here.
        tape.spend(1)
        first = tape.values.item(x)
        result = self.engine.one(operation, first, tape.values.item(y), first)
        return tape.record(operations.basic(operation), [x, y], result, tape.site())

    def total(self, x: Data, y: Data | None, axis: int, scans: bool = False) -> Data:
        if y is None:
            return self._do(operations.fold("sum", axis, scans), x)
        return self._do(operations.fold("dot", axis, scans), x, y)

    def product(self, x: Data, axis: int, scans: bool = False) -> Data:
        return self._do(operations.fold("product", axis, scans), x)

    def norm(self, x: Data, axis: int) -> Data:
        return self._do(operations.fold("norm", axis, False), x)

    def function(self, name: str, *operands: Data) -> Data:
        return self._do(operations.function(name), *operands)

    def signed(self, ufunc: np.ufunc, *operands: Data) -> Data:
        return self._do(operations.signed(ufunc), *operands)

    # Questions. The tape keeps each, to see whether exact arithmetic would answer alike.

    def _ask(self, question: Callable[..., Data], *data: Data) -> Data:
        operands = list(map(operand, data))
        answer = question(self.engine, *map(self.numbers, operands))
        kept = answer.copy() if type(answer) is ndarray else answer
        self.tape.ask(partial(_same_answer, question, kept), operands, operands)
        return answer

    def inspect(self, question: Callable[..., Answer], *operands: Data) -> Answer:
        answer: Answer = self._ask(lambda engine, *x: engine.inspect(question, *x), *operands)
        return answer

    def logb(self, data: Data) -> Integers:
        exponents: Integers = self._ask(lambda engine, x: engine.logb(x), data)
        return exponents

    def resolution(self) -> float:
        self.tape.ask(None, [0])  # Exact arithmetic goes further, so it needs a run of its own.
        self.tape.converging.add(self.tape.site())
        return self.engine.resolution()

    def is_zero(self, data: Data) -> bool:
        """Dividing by an exact zero shows in the result, so only a yes needs keeping."""
        return self.engine.is_zero(self.numbers(int(data))) and self.inspect(operator.not_, data)

    def values(self, data: Data) -> Data:
        self.tape.ask(None, [own := operand(data)])
        found = self.engine.values(self.numbers(own))
        return found.copy("K") if type(found) is ndarray else found

    def ranked(self, *operands: Data) -> Ranked:
        """Equal numbers get different ranks, so that each leads back to its own node."""
        keys = self.engine.ranked(*(self.numbers(operand(x)) for x in operands))[0]
        flat, nodes = (np.concatenate([np.ravel(x) for x in each]) for each in (keys, operands))
        order, ranks = np.argsort(flat), np.empty(len(flat))
        ranks[order] = np.arange(len(flat))
        ranks[np.isnan(flat)] = np.nan  # These come last in the order.
        parts = np.split(ranks, np.cumsum([np.size(x) for x in operands[:-1]], dtype=int))

        def restore(chosen: Floats) -> Data:
            return nodes[order[np.nan_to_num(chosen, nan=-1).astype(np.intp)]]

        return [part.reshape(np.shape(x)) for part, x in zip(parts, operands, strict=True)], restore

    def select(self, choice: Callable[..., Floats], *operands: Data) -> Data:
        own = list(map(operand, operands))
        if isinstance(choice, np.ufunc):  # It takes one of two, so nothing needs sorting.
            x, y = self.engine.ranked(*map(self.numbers, own))[0]
            first = (choice(x, y) == x) | (np.isnan(x) & np.isnan(choice(x, y)))
            chosen: Data = np.asarray(np.where(first, operands[0], operands[1]))[()]
        else:
            chosen = super().select(choice, *operands)
        self.tape.ask(partial(_same_choice, choice), [operand(chosen), *own], own)
        return chosen


def _bits(given: Data) -> Data:
    """Something that is equal for equal numbers, NaN included."""
    numbers = np.asarray(given)
    return numbers.view(np.int64) if numbers.dtype == float else numbers.astype(str)


def _same_answer(question: Callable[..., object], answer: Data, *arguments: Data) -> bool:
    again = question(*arguments)
    return bool(again == answer) if type(answer) is bool else np.array_equal(again, answer)  # type: ignore[arg-type]


def _same_choice(choice: Callable[..., Floats], engine: Engine, *numbers: Data) -> bool:
    return engine.inspect(
        lambda chosen, *keys: np.array_equal(chosen, choice(*keys), equal_nan=True), *numbers
    )

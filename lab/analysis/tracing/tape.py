"""The record of a run. Every number that it stored or computed is a node, known by its index."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from types import CodeType, FrameType
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numpy import ndarray

from lab.analysis.tracing.operations import Operation
from lab.arithmetic.engines.interface import Data, Engine
from lab.arithmetic.kinds import Exacts, Integers, Shape
from lab.emulation.places import package_of
from lab.emulation.sources import origin_of

MOST_OPERATIONS, MOST_STEPS = 200_000_000, 3_000_000
LONG = 256  # Fewer nodes than this are not worth describing as a slice.


class Stop(BaseException):
    """Ends a run, and says why. The user's own `except Exception` must not swallow it."""


class Nodes:
    """An array of nodes, held without the repeats of broadcasting, and as a slice if possible."""

    __slots__ = ("full", "index", "shape")

    def __init__(self, index: slice | Integers, shape: Shape, full: Shape) -> None:
        self.index, self.shape, self.full = index, shape, full

    @classmethod
    def of(cls, nodes: Integers) -> "Nodes":
        full = nodes.shape
        if 0 in nodes.strides:
            nodes = nodes[tuple(slice(None if stride else 1) for stride in nodes.strides)]
        if nodes.size >= LONG and nodes.flags.c_contiguous:
            flat = nodes.ravel()
            if flat[-1] - flat[0] == len(flat) - 1 and (flat[1:] > flat[:-1]).all():
                return cls(slice(int(flat[0]), int(flat[-1]) + 1), nodes.shape, full)
        return cls(nodes.copy("K"), nodes.shape, full)

    def read(self, values: Exacts, copy: bool = False) -> Exacts:
        found = values[self.index].reshape(self.shape)
        if copy and isinstance(self.index, slice):
            found = found.copy()
        return found if self.shape == self.full else np.broadcast_to(found, self.full)

    def write(self, values: Exacts, new: Data) -> None:
        if isinstance(self.index, slice):
            values[self.index].reshape(self.shape)[...] = new
        else:
            values[self.index] = new

    def add(self, values: Exacts, amounts: Exacts) -> None:
        if isinstance(self.index, slice):
            values[self.index] += amounts.ravel()
        else:
            np.add.at(values, self.index.ravel(), amounts.ravel())

    def indices(self) -> Integers:
        own = self.index
        nodes = np.arange(own.start, own.stop) if isinstance(own, slice) else own
        return np.broadcast_to(nodes.reshape(self.shape), self.full)


class Plain(NamedTuple):
    """An operand that is no node: an exponent, a count, or numbers that are being stored."""

    numbers: Data

    def read(self, values: Exacts) -> Data:
        return self.numbers


Operand: TypeAlias = int | Nodes | Plain


def read(operand: Operand, values: Exacts) -> Data:
    return values[operand] if type(operand) is int else operand.read(values)  # type: ignore[union-attr]


def write(result: int | Nodes, values: Exacts, new: Data) -> None:
    if isinstance(result, int):
        values[result] = new
    else:
        result.write(values, new)


def indices(operand: Operand) -> Integers:
    if isinstance(operand, Plain):
        return np.zeros(np.shape(operand.numbers), int)  # Node 0 is a zero, and always exact.
    return np.array(operand) if isinstance(operand, int) else operand.indices()


class Site(NamedTuple):
    """An instruction of the user's code."""

    code: CodeType
    offset: int
    line: int


class Step(NamedTuple):
    operation: Operation
    operands: list[Operand]
    result: int | Nodes
    site: Site | None

    @property
    def first(self) -> int:
        """The first node of the result."""
        return self.result if isinstance(self.result, int) else cast(slice, self.result.index).start


class Question(NamedTuple):
    """Something that the run asked of its numbers, and on which its path may depend."""

    repeats: Callable[..., bool] | None  # of an engine and operands; None if they left the tape
    operands: list[Operand]
    site: Site | None
    after: int  # so many steps
    compared: Sequence[Operand] = ()  # those that were set against one another


class Tape:
    def __init__(self, file: str, budget: float = math.inf) -> None:
        self.file, self.budget, self.operations = file, budget, 0
        self.steps: list[Step] = []
        self.questions: list[Question] = []
        self.values: Exacts = np.zeros(64)  # as the run had them
        self.size, self.arguments = 1, 0  # how many nodes, and how many steps stored the arguments
        self.ends: list[int] = []  # the node after each argument's last
        self.converging: set[Site | None] = set()  # routines that run until only noise is left
        self.expected: Iterator[Data] = iter(())  # what a second run should store, in turn
        self._sites: dict[tuple[int, int], Site | None] = {}

    def site(self) -> Site | None:
        """The innermost running instruction of followed code."""
        frame: FrameType | None = sys._getframe(2)
        while frame:
            key = id(frame.f_code), frame.f_lasti
            if key not in self._sites:
                self._sites[key] = self._own(frame)
            if site := self._sites[key]:
                return site
            frame = frame.f_back
        return None

    def _own(self, frame: FrameType) -> Site | None:
        code = frame.f_code
        followed = origin_of(code) and package_of(frame) != "numpy"
        if followed or (code.co_filename == self.file and package_of(frame) == "lab"):
            return Site(code, frame.f_lasti, frame.f_lineno)
        return None

    def spend(self, operations: int) -> None:
        """To be called before the work is done."""
        self.operations += operations
        if self.operations > MOST_OPERATIONS or len(self.steps) + len(self.questions) > MOST_STEPS:
            raise Stop(
                f"this is too large, or never ends: explain follows at most {MOST_OPERATIONS:,} "
                f"operations, in at most {MOST_STEPS:,} steps on single numbers or whole arrays"
            )
        if self.operations > self.budget:
            raise Stop("in exact arithmetic it runs far longer, or for ever")

    def hold(self, engine: Engine) -> bool:
        """Get ready for the data of an engine, and say whether those are floats."""
        kind = engine.store(np.zeros(0)).dtype
        if self.values.dtype not in (kind, object):
            self.values = self.values.astype(kind)
            self.values[0] = engine.filled(0.0)
        return bool(kind.kind == "f")

    def _room(self, count: int) -> int:
        first, self.size = self.size, self.size + count
        if self.size > len(self.values):  # A copy would double the memory, so no view may be kept.
            self.values.resize(self.size + self.size // 8 + 64, refcheck=False)
        return first

    def record(
        self, operation: Operation, operands: list[Operand], result: Data, site: Site | None
    ) -> Data:
        """Give a result its nodes, in its own memory order."""
        if type(result) is not ndarray:
            node = self._room(1)
            self.values[node] = result
            self.steps.append(Step(operation, operands, node, site))
            return node
        first, shape = self._room(math.prod(result.shape)), result.shape
        own = Nodes(slice(first, self.size), shape, shape)
        own.write(self.values, result)
        self.steps.append(Step(operation, operands, own if shape else first, site))
        nodes = np.empty_like(result, np.int32)
        nodes[...] = np.arange(first, self.size, dtype=np.int32).reshape(shape)
        return nodes

    def ask(
        self,
        repeats: Callable[..., bool] | None,
        operands: list[Operand],
        compared: Sequence[Operand] = (),
    ) -> None:
        self.spend(1)
        self.questions.append(Question(repeats, operands, self.site(), len(self.steps), compared))

"""`lab.emulate` and `lab.native`: the ways into a format and out of it."""

from collections.abc import Callable, Generator, Mapping, Sequence
from functools import partial, update_wrapper
from types import FrameType, FunctionType, GeneratorType, MethodType

from lab.arithmetic import ArithmeticLike, Array, Scalar, as_arithmetic
from lab.arithmetic.arrays.core import exit_guard
from lab.arithmetic.arrays.floats import Float
from lab.arithmetic.arrays.signatures import Function
from lab.emulation import mirrors
from lab.emulation.libraries.passing import native as native
from lab.emulation.machine import Machine
from lab.emulation.mirrors import Mirrors
from lab.emulation.places import Place, refusal
from lab.emulation.sources import origin_of
from lab.emulation.values import COMPLEX, INERT, Value, converted, is_complex, mapped

LAB = frozenset({Array, Scalar, Float})
VECTORISED = "lab.emulation.libraries.ndarrays"


def _refuse_exit(caller: FrameType) -> None:
    """The net under the tables: code that was not followed asks for a float64."""
    module = str(caller.f_globals.get("__name__"))
    if not module.startswith("lab.") or module.startswith("lab.emulation"):
        raise refusal()


class Emulated:
    """A function that runs in a format. Made by `lab.emulate`."""

    def __init__(self, function: Function, machine: Machine, compile: bool = False) -> None:
        update_wrapper(self, function, updated=())
        self._function, self._machine, self.arithmetic = function, machine, machine.arithmetic
        self._compiled: Function | None = None
        if compile:
            from lab.emulation.compiling.running import Compiled  # Most runs never need it.

            self._compiled = Compiled(function, machine)

    @property
    def outside(self) -> list[Place]:
        """Where its calls so far used `lab.native` or another arithmetic."""
        return list(self._machine.outside)

    @property
    def unfollowed(self) -> list[Place]:
        """Those of `outside` where numbers went to code that the lab does not run."""
        return [place for place, unfollowed in self._machine.outside.items() if unfollowed]

    def __repr__(self) -> str:
        return f"<{getattr(self, '__name__', 'a function')} in {self.arithmetic}>"

    def __get__(self, instance: object, owner: type | None = None) -> Function:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, /, *args: Value, **kwargs: Value) -> Value:
        machine, arithmetic = self._machine, self.arithmetic
        own = Mirrors()
        if arithmetic.stream:  # Each call rounds its constants afresh.
            machine.literals.clear()
            machine.rounded.clear()
        for x in args:  # Arguments that are already in the format need no preparation.
            if type(x) not in LAB or x._engine.arithmetic is not arithmetic:
                break
        else:
            if not (kwargs or self._compiled):
                return self._within(own, machine.callee(self._function), args)
        return self._within(own, self._call, (own, args, kwargs))

    def _call(self, own: Mirrors, args: Sequence[Value], kwargs: Mapping[str, Value]) -> Value:
        if len(args) + len(kwargs) > 1:
            own.keep_overlaps([*args, *kwargs.values()], self.arithmetic)
        named = {name: self._received(x, own) for name, x in kwargs.items()} if kwargs else kwargs
        function = self._compiled or self._machine.callee(self._function)
        return function(*[self._received(x, own) for x in args], **named)

    def _within(self, own: Mirrors, step: Function, args: tuple[Value, ...]) -> Value:
        first, second = mirrors.current.set(own), exit_guard.set(_refuse_exit)
        try:
            result = step(*args)
            if type(result) in LAB and result._engine.arithmetic is self.arithmetic:
                return result
            return mapped(partial(self._returned, own), result)
        finally:
            if own:
                exit_guard.set(None)
                own.write_back()
            mirrors.current.reset(first)
            exit_guard.reset(second)

    def _received(self, value: Value, own: Mirrors) -> Value:
        if isinstance(value, Array):
            if value.arithmetic is self.arithmetic or value.arithmetic == self.arithmetic:
                return value
            if isinstance(value, Scalar):
                return type(value).of(converted(value, self.arithmetic))
            return own.of(value, self.arithmetic)
        if isinstance(value, list | tuple):  # Lab numbers in it may be from another run.
            return mapped(lambda x: self._received(x, own) if isinstance(x, Array) else x, value)
        if type(value) not in INERT and type(value) is not float and is_complex(value):
            raise refusal(COMPLEX, f"The argument {value!r}")
        return self._machine.read(value)

    def _returned(self, own: Mirrors, value: Value) -> Value:
        """Functions and generators that it made go on running in the format."""
        if isinstance(value, GeneratorType):
            return self._resumed(own, value)
        if isinstance(value, FunctionType) and (
            origin_of(value.__code__) or value.__module__ == VECTORISED
        ):
            return Emulated(value, self._machine)
        if isinstance(value, Array) and value.arithmetic != self.arithmetic and not self.outside:
            self._machine.step_outside(self._function)
        return self._machine.read(value)

    def _resumed(
        self, own: Mirrors, steps: Generator[Value, Value, Value]
    ) -> Generator[Value, Value, Value]:
        advance: Callable[[Value], Value] = steps.send
        sent = None
        while True:
            try:
                value = self._within(own, advance, (sent,))
            except StopIteration as end:
                return self._machine.deeply(end.value)
            try:
                advance, sent = steps.send, (yield value)
            except GeneratorExit:
                steps.close()
                raise
            except BaseException as error:
                advance, sent = steps.throw, error


def emulate(
    function: Callable[..., object], arithmetic: ArithmeticLike, *, compile: bool = False
) -> Emulated:
    """The same function, on a machine whose only floating-point type is that of `arithmetic`.

    `compile=True` makes loops on single numbers fast, and refuses what it cannot compile.

    >>> def epsilon():
    ...     e = 1.0
    ...     while 1 + e / 2 > 1:
    ...         e /= 2
    ...     return e
    >>> print(emulate(epsilon, "bfloat16")())
    0.0078125
    """
    if not callable(function):
        raise TypeError(f"emulate needs a function, not {function!r}")
    return Emulated(function, Machine(as_arithmetic(arithmetic)), compile)

"""Call the user's function on a tape: once in its format, and again in a shadow if need be."""

import inspect
import random
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from functools import partial
from io import StringIO
from types import CodeType, MethodType
from typing import Any

import numpy as np

from lab.analysis.explaining.arguments import Arguments, Key, rebuilt
from lab.analysis.tracing.operations import STORE
from lab.analysis.tracing.shadows import Shadow
from lab.analysis.tracing.tape import Plain, Stop, Tape, read
from lab.analysis.tracing.tracer import Tracer, operand
from lab.arithmetic import Arithmetic, Array
from lab.arithmetic.arrays.core import engine_of, wrap
from lab.arithmetic.arrays.floats import Float
from lab.arithmetic.arrays.operands import data_in
from lab.arithmetic.engines.choice import engine_for, observer
from lab.arithmetic.engines.interface import Engine
from lab.arithmetic.kinds import Integers
from lab.arithmetic.tally import watch
from lab.emulation.functions import Emulated
from lab.emulation.machine import Machine
from lab.emulation.packages import is_followed, package_of
from lab.emulation.places import Place, current_place
from lab.emulation.values import Value, leaves


class Breakdown(Stop):
    """The exact run failed in a way that more bits might mend."""


def code_of(function: Any) -> CodeType | None:
    while isinstance(function, partial):
        function = function.func
    if not callable(function):
        raise TypeError(f"expected a function, not {function!r}")
    function = inspect.unwrap(function)
    return getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)


@dataclass
class Run:
    """One call, in the format if there is no `shadow`."""

    tape: Tape
    shadow: Shadow | None
    tracers: dict[Engine, Tracer] = field(default_factory=dict)
    returned: Value = None
    error: Exception | None = None
    outputs: dict[Key, Integers] = field(default_factory=dict)  # the nodes of what was returned
    made_in: dict[Key, Arithmetic] = field(default_factory=dict)  # not for plain integers
    exits: list[Place] = field(default_factory=list)
    foreign: list[Integers | None] = field(default_factory=list)  # None cannot be traced
    listed: dict[Key, dict[Key, int]] = field(default_factory=dict)  # outputs gathered from lists
    unscored: str = ""  # the type of a returned container that cannot be looked into
    first_exit: int | None = None  # the steps before it

    def tracer(self, engine: Engine) -> Tracer:
        if engine not in self.tracers:
            backing = self.shadow.engine if self.shadow else engine.transparent
            self.tracers[engine] = Tracer(engine.arithmetic, backing, self.tape)
        return self.tracers[engine]

    def hear(self, value: Value) -> None:
        """Note what came back from unfollowed code."""
        self.exits += filter(None, [current_place()])
        self.first_exit = len(self.tape.steps) if self.first_exit is None else self.first_exit
        for x in leaves(value):
            if x is not None:
                self.foreign.append(
                    np.array(data_in(engine_for(x.arithmetic), x)) if isinstance(x, Array) else None
                )

    @property
    def adopted(self) -> list[Engine]:
        """The engines of lab arrays that it met, but that were not among its arguments."""
        return [source for tracer in self.tracers.values() for source in tracer.adopted]

    def gather(self, value: Value, key: Key) -> Value:
        """Note a returned leaf among the outputs, and give it as a plain run would have."""
        if package_of(type(value)) == "lab" and hasattr(value, "x"):
            self.gather(value.x, (*key, "x"))  # The rest of a fit is about how it was found.
            return value
        whole = isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biu"
        if isinstance(value, Array):
            own = engine_of(value)
            tracer = own if isinstance(own, Tracer) and own.tape is self.tape else None
            tracer = tracer or self.tracer(engine_for(value.arithmetic))
            nodes = np.array(data := data_in(tracer, value))
            if not self.shadow:
                plain = wrap(tracer.numbers(operand(data)), tracer.engine)
                value = Float.of(plain) if type(value) is Float else plain
        elif whole or (isinstance(value, int) and abs(value) < 2**53):
            given = np.array(value, float)
            stored = self.shadow.engine.store(given) if self.shadow else given
            nodes = np.array(self.tape.record(STORE, [Plain(given)], stored, None))
        else:
            holds = isinstance(value, Iterable) and not isinstance(value, str | bytes | range)
            self.unscored = self.unscored or type(value).__name__ * holds
            return value
        if not nodes.ndim and int in map(type, key):  # The numbers of a list make one vector.
            place, key = key, tuple(":" if type(step) is int else step for step in key)
            self.listed.setdefault(key, {})[place] = int(nodes)
        if not nodes.size:
            return value
        self.outputs[key] = nodes
        if isinstance(value, Array):
            self.made_in[key] = value.arithmetic
        return value

    def finish(self, returned: Value) -> None:
        self.returned = rebuilt(self.gather, returned)
        self.outputs.update(
            {key: np.array([*nodes.values()]) for key, nodes in self.listed.items()}
        )


def _set_draws(state: Value) -> None:
    random.setstate(state[0])
    np.random.set_state(state[1])


def _draws() -> Value:
    return random.getstate(), np.random.get_state()


@contextmanager
def unnoticed(draws: Value) -> Iterator[None]:
    """Run again from the same state of the global generators, and print nothing."""
    now = _draws()
    _set_draws(draws)
    try:
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            yield
    finally:
        _set_draws(now)


@dataclass
class Call:
    """A function and its arguments. Each run gets copies of them."""

    function: Callable[..., object]
    args: tuple[Value, ...]
    kwargs: Mapping[str, Value]
    arithmetic: Arithmetic
    as_arrays: bool = False  # whether lists of numbers are passed as arrays
    draws: Value = field(default_factory=_draws)

    def rounded(self) -> Run:
        code = code_of(self.function)
        run = Run(Tape(code.co_filename if code else ""), None)
        try:
            self._call(run, None)
        except Stop as reason:
            last = run.tape.steps[-1].site if run.tape.steps else None
            raise ValueError(
                f"{reason}; it had got to line {last.line}" if last else str(reason)
            ) from None
        return run

    def exactly(self, shadow: Shadow, first: Run, alike: int, as_given: bool) -> Run:
        """Run again. For `alike` steps the function has no reason to differ from the first time."""
        before = first.tape
        run = Run(Tape(before.file, 30 * before.operations + 100_000), shadow)
        stores = [
            step for step in before.steps[before.arguments : alike] if step.operation is STORE
        ]
        arguments = before.steps[: before.arguments]
        stored = (read(x.operands[0] if as_given else x.result, before.values) for x in arguments)
        with unnoticed(self.draws), watch(thorough=bool(first.adopted)) as seen:
            self._call(run, stored, (read(step.operands[0], before.values) for step in stores))
        if any(source.priority for source in run.adopted):
            raise Stop("it keeps numbers from one call to the next")
        if first.adopted and seen.operations:  # MPFR's own are not counted.
            raise Stop("it computes with lab arrays that are not among its arguments")
        if run.error:
            raise Breakdown(
                f"in exact arithmetic it raises {type(run.error).__name__}: {run.error}"
            )
        return run

    def _call(
        self, run: Run, stored: Iterator[Value] | None, expected: Iterator[Value] | None = None
    ) -> None:
        function: Value = self.function
        tape, given, named = run.tape, self.args, self.kwargs
        while isinstance(function, partial):  # What these hold counts among the arguments.
            function, given, named = (
                function.func,
                (*function.args, *given),
                {**function.keywords, **named},
            )
        if isinstance(function, MethodType) and is_followed(function.__func__):
            function, given = function.__func__, (function.__self__, *given)
        traced = Arguments(run.tracer(engine_for(self.arithmetic)), stored, self.as_arrays)
        traced.keep_overlaps([*given, *named.values()])
        args, kwargs = list(map(traced, given)), {name: traced(x) for name, x in named.items()}
        tape.expected = expected or iter(())
        machine = Machine(self.arithmetic)
        machine.on_foreign = run.hear
        emulated, token = Emulated(function, machine), observer.set(run.tracer)
        try:
            returned = emulated(*args, **kwargs)
        except Exception as error:
            run.error, returned = error, None
        finally:
            observer.reset(token)
        tape.expected = iter(())
        run.finish(returned)

"""`lab.explain`: which line lost the digits?"""

import inspect
import math
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from lab.arithmetic import ArithmeticLike, Array, array, as_arithmetic, codes
from lab.arithmetic.arrays import Scalar, find_engine, wrap
from lab.arithmetic.engines import observer
from lab.measure.blame import NOTICEABLE, Blame
from lab.measure.listing import Explanation, Line
from lab.measure.shadows import RULES, Node, Step, correct_digits, mp
from lab.measure.tracing import Trace, Tracer

EVENT_MARKS = {
    codes.OVERFLOW: "overflow",
    codes.UNDERFLOW: "underflow",
    codes.INVALID: "invalid operation",
    codes.DIVIDE_BY_ZERO: "division by zero",
    codes.ABSORBED: "absorption",
}


class Whole(Scalar):
    """An integer argument, which may be meant as a number or as a count."""

    __slots__ = ("integer",)
    integer: int

    def __index__(self) -> int:
        return self.integer


def explain(
    function: Callable[..., Any], *args: Any, arithmetic: ArithmeticLike | None = None
) -> Explanation:
    """Run `function(*args)` beside exact arithmetic on the same stored inputs, line by line.

    Numbers, lists and arrays among the arguments are stored in `arithmetic`, which is by default
    that of a lab array among them, or else dec4.

    >>> explain(lambda x: (x + 1) - x, 12345.0).digits
    0.0
    """
    own = find_engine(args)
    arithmetic = as_arithmetic(arithmetic or (own.arithmetic if own else "dec4"))
    code = _code_of(function)
    trace = Trace(code.co_filename if code else "")
    arguments = [_traced(argument, arithmetic, trace) for argument in args]
    token = observer.set(trace.tracer)
    try:
        returned = function(*arguments)
    finally:
        observer.reset(token)

    found: list[tuple[Any, float]] = []
    value = _plain(returned, found)
    if not found and isinstance(returned, float | np.ndarray):  # as in `return float(x)`
        left = [np.ravel(data) for data in trace.exits.values()][-1:]
        same = (
            nodes
            for nodes in left
            if [float(node.value) for node in nodes] == np.ravel(returned).tolist()
        )
        found = [(nodes, arithmetic.format.digits) for nodes in same]
    limit = min((limit for _, limit in found), default=arithmetic.format.digits)
    blame = Blame(trace.steps, [node for nodes, _ in found for node in nodes], limit)
    # Outputs of different sizes would hide one another in a norm, so the worst one counts.
    if len(found) > 1:
        worst = min(found, key=lambda part: correct_digits(list(part[0]), limit))[0]
        blame = Blame(trace.steps, list(worst), limit)
    # Exact arithmetic can break down on a path that rounding errors chose.
    known = found and not any(mp.isfinite(x.computed) > mp.isfinite(x.shadow) for x in blame.result)
    return Explanation(
        name=getattr(code, "co_name", "the function"),
        arithmetic=arithmetic,
        code=code,
        value=value,
        digits=blame.digits if known else math.nan,
        worst_line=blame.worst.line or None if known and blame.worst else None,
        exits=sorted(trace.exits),
        branches=sorted(trace.branches),
        lines=_lines(trace, blame),
    )


def _code_of(function: Any) -> Any:
    while isinstance(function, partial):
        function = function.func
    if not callable(function):
        raise TypeError(f"explain needs a function, not {function!r}")
    function = inspect.unwrap(function)
    return getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)


def _traced(argument: Any, arithmetic: Any, trace: Trace) -> Any:
    """An argument as a lab array whose shadow is its stored value, if it holds numbers."""
    if isinstance(argument, str | bool | dict | None) or callable(argument):
        return argument
    stored = array(argument, arithmetic)
    tracer = trace.tracer(stored._engine)
    traced = wrap(tracer.adopt(stored._data, stored._engine), tracer)
    if isinstance(argument, Integral):
        whole = object.__new__(Whole)
        whole._data, whole._engine, whole.integer = traced._data, tracer, int(argument)
        return whole
    return traced


def _plain(value: Any, found: list[tuple[Any, float]]) -> Any:
    """A returned value without its shadows, whose nodes are added to `found`."""
    if isinstance(value, Array) and isinstance(value._engine, Tracer):
        found.append((np.ravel(value._data), value.arithmetic.format.digits))
        return wrap(value._engine.values(value._data), value._engine.engine)
    if isinstance(value, list | tuple):
        return getattr(type(value), "_make", type(value))([_plain(part, found) for part in value])
    if isinstance(value, dict):
        return {key: _plain(part, found) for key, part in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value,
            **{f.name: _plain(getattr(value, f.name), found) for f in fields(value) if f.init},
        )
    return value


def _lines(trace: Trace, blame: Blame) -> dict[int, Line]:
    steps: dict[int, list[Step]] = {}
    for step in trace.steps:
        if step.results.size and not _exact_constant(step):
            steps.setdefault(step.line, []).append(step)
    lines = {number: _line(own) for number, own in steps.items()}
    for number in {each.step.line for each in blame.cancellations}:
        step, vanished, cost = next(
            each for each in blame.cancellations if each.step.line == number
        )
        if cost > NOTICEABLE:
            lines[number].marks.insert(0, f"cancellation: {vanished:.1f} digits vanish")
            lines[number].revealed = blame.revealed(step)
        elif vanished > NOTICEABLE:
            lines[number].marks.append("cancels, harmlessly")
    for numbers, mark in (
        (trace.exits, "leaves the format"),
        (trace.branches, "comparison differs from exact"),
    ):
        for number in numbers:
            lines.setdefault(number, Line()).marks.append(mark)
    return lines


def _exact_constant(step: Step) -> bool:
    """Whether a step only stored plain numbers that the format holds, such as the 2 in 2 * x."""
    return all(
        node.rule is RULES[codes.CONVERT]
        and not node.parents[0].rule
        and node.computed == node.shadow
        for node in step.nodes
    )


def _line(steps: list[Step]) -> Line:
    """A line is shown by the last thing it computes, on its worst pass."""
    passes = [step for step in steps if step.site == steps[-1].site]
    digits = [correct_digits(step.nodes, step.limit) for step in passes]
    worst = len(digits) - 1 - int(np.argmin(digits[::-1]))
    nodes: list[Node] = passes[worst].nodes
    marks = [
        mark
        for event, mark in EVENT_MARKS.items()
        if any(step.events >> event & 1 for step in steps)
    ]
    values = np.reshape([node.value for node in nodes], passes[worst].results.shape)
    return Line(values, digits[worst], marks, (worst + 1, len(passes)))

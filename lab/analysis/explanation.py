"""`lab.explain`: which line lost the digits?"""

import inspect
import math
from collections.abc import Callable
from functools import partial
from types import CodeType
from typing import Any

import numpy as np

from lab.analysis.arguments import is_list_of_numbers, shadowed, unshadowed
from lab.analysis.blame import NOTICEABLE, Blame
from lab.analysis.listing import Explanation, Line
from lab.analysis.shadows import RULES, Node, Step, correct_digits, mp
from lab.analysis.tracing import Trace
from lab.arithmetic import Arithmetic, ArithmeticLike, arithmetic_of, as_arithmetic, codes
from lab.arithmetic.engines.choice import observer
from lab.arithmetic.kinds import Exacts
from lab.emulation import emulate
from lab.emulation.places import Refused

EVENT_MARKS = {
    codes.OVERFLOW: "overflow",
    codes.UNDERFLOW: "underflow",
    codes.INVALID: "invalid operation",
    codes.DIVIDE_BY_ZERO: "division by zero",
    codes.ABSORBED: "absorption",
}


def explain(
    function: Callable[..., object], *args: object, arithmetic: ArithmeticLike | None = None
) -> Explanation:
    """Run `function(*args)` beside exact arithmetic on the same stored inputs, line by line.

    The function runs under `emulate` in `arithmetic`, which is by default that of a lab array
    among the arguments, or else dec4. A list stays a list, unless the function cannot take it.

    >>> explain(lambda x: (x + 1) - x, 12345.0).digits
    0.0
    """
    arithmetic = as_arithmetic(arithmetic or arithmetic_of(*args) or "dec4")
    code, as_arrays = _code_of(function), False
    try:
        trace, returned, outside = _traced(function, args, arithmetic, as_arrays)
    except (TypeError, AttributeError) as error:
        if isinstance(error, Refused) or not any(map(is_list_of_numbers, args)):
            raise
        trace, returned, outside = _traced(function, args, arithmetic, as_arrays := True)

    found: list[tuple[Exacts, float]] = []
    value = unshadowed(returned, trace, found)
    limit = min((limit for _, limit in found), default=arithmetic.format.digits)
    # Outputs of different sizes would hide one another in a norm, so the worst one counts.
    outputs = (list(nodes) for nodes, _ in found)
    blame = Blame(
        trace.steps, min(outputs, key=partial(correct_digits, limit=limit), default=[]), limit
    )
    # Exact arithmetic can break down on a path that rounding errors chose.
    known = (
        found
        and not outside
        and not any(mp.isfinite(x.computed) > mp.isfinite(x.shadow) for x in blame.result)
    )
    return Explanation(
        name=getattr(code, "co_name", "the function"),
        arithmetic=arithmetic,
        code=code,
        value=value,
        digits=blame.digits if known else math.nan,
        worst_line=blame.worst.line or None if known and blame.worst else None,
        exits=outside,
        as_arrays=as_arrays,
        branches=sorted(trace.branches),
        lines=_lines(trace, blame, outside),
    )


def _traced(
    function: Callable[..., object],
    args: tuple[object, ...],
    arithmetic: Arithmetic,
    as_arrays: bool,
) -> tuple[Trace, object, list[int]]:
    """One run: its trace, its result, and the lines on which no shadow could follow."""
    code = _code_of(function)
    trace, run = Trace(code.co_filename if code else ""), emulate(function, arithmetic)
    arguments = [shadowed(argument, arithmetic, trace, as_arrays) for argument in args]
    token = observer.set(trace.tracer)
    try:
        returned = run(*arguments)
    finally:
        observer.reset(token)
    return trace, returned, sorted({place.line for place in run.unfollowed})


def _code_of(function: Any) -> CodeType | None:
    while isinstance(function, partial):
        function = function.func
    if not callable(function):
        raise TypeError(f"explain needs a function, not {function!r}")
    function = inspect.unwrap(function)
    return getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)


def _lines(trace: Trace, blame: Blame, exits: list[int]) -> dict[int, Line]:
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
        (exits, "leaves the format"),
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

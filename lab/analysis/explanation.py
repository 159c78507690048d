"""`lab.explain`: which line lost the digits?"""

import inspect
import math
from collections.abc import Callable
from functools import partial
from types import CodeType
from typing import Any

import numpy as np

from lab.analysis.arguments import shadowed, unshadowed
from lab.analysis.blame import NOTICEABLE, Blame
from lab.analysis.listing import Explanation, Line
from lab.analysis.shadows import RULES, Node, Step, correct_digits, mp
from lab.analysis.tracing import Trace
from lab.arithmetic import ArithmeticLike, arithmetic_of, as_arithmetic, codes
from lab.arithmetic.engines.choice import observer
from lab.arithmetic.kinds import Exacts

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

    Numbers, lists and arrays among the arguments are stored in `arithmetic`, which is by default
    that of a lab array among them, or else dec4. Annotate a parameter as `list` or `int` to
    keep it one.

    >>> explain(lambda x: (x + 1) - x, 12345.0).digits
    0.0
    """
    own = arithmetic_of(*args)
    arithmetic = as_arithmetic(arithmetic or own or "dec4")
    code = _code_of(function)
    trace = Trace(code.co_filename if code else "")
    arguments = shadowed(function, args, arithmetic, trace)
    token = observer.set(trace.tracer)
    try:
        returned = function(*arguments)
    finally:
        observer.reset(token)

    found: list[tuple[Exacts, float]] = []
    value = unshadowed(returned, trace, found)
    if not found and isinstance(returned, float | np.ndarray):  # as in `return float(x)`
        left = [np.ravel(data) for data in trace.exits.values()][-1:]
        same = (
            nodes
            for nodes in left
            if [float(node.value) for node in nodes] == np.ravel(returned).tolist()
        )
        found = [(nodes, arithmetic.format.digits) for nodes in same]
    limit = min((limit for _, limit in found), default=arithmetic.format.digits)
    # Outputs of different sizes would hide one another in a norm, so the worst one counts.
    outputs = (list(nodes) for nodes, _ in found)
    blame = Blame(
        trace.steps, min(outputs, key=partial(correct_digits, limit=limit), default=[]), limit
    )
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


def _code_of(function: Any) -> CodeType | None:
    while isinstance(function, partial):
        function = function.func
    if not callable(function):
        raise TypeError(f"explain needs a function, not {function!r}")
    function = inspect.unwrap(function)
    return getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)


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

"""`lab.explain`: run a function, find the truth, and give a verdict."""

import gc
import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from lab.analysis.explaining import sentences
from lab.analysis.explaining.arguments import as_floats, is_list_of_numbers
from lab.analysis.explaining.blame import CONSTANT, DIVISOR, FORK, blame
from lab.analysis.explaining.conditioning import Conditioning, digits, noticeable
from lab.analysis.explaining.exits import depends_on_exits, tainted
from lab.analysis.explaining.explanation import Explanation
from lab.analysis.explaining.lines import Line, Table
from lab.analysis.explaining.runs import (
    Breakdown,
    Call,
    Run,
    code_of,
    unnoticed,
)
from lab.analysis.explaining.settling import is_spoilt_by_storing, settled, shadows
from lab.analysis.explaining.truth import Truth
from lab.analysis.tracing.operations import norms
from lab.analysis.tracing.replay import Replay, answered_otherwise, replayed
from lab.analysis.tracing.tape import Question, Stop, read
from lab.arithmetic import ArithmeticLike, arithmetic_of, as_arithmetic
from lab.emulation.places import Refused

NUMERICAL = ArithmeticError, ValueError  # what rounding errors can make Python raise


def explain(
    function: Callable[..., object],
    /,
    *args: object,
    arithmetic: ArithmeticLike | None = None,
    **kwargs: object,
) -> Explanation:
    """Run `function(*args, **kwargs)` beside exact arithmetic, and say where its digits went.

    The function runs under `emulate` in `arithmetic`, which is by default that of a lab array
    among the arguments, or else dec4. If it raises, the error carries the table so far.

    >>> found = explain(lambda x: (x + 1) - x, 12345.0)
    >>> found.digits, found.verdict, found.cause
    (0.0, 'unstable', 'cancellation')
    """
    chosen = as_arithmetic(arithmetic or arithmetic_of(*args, *kwargs.values()) or "dec4")
    found, error = examine(Call(function, args, kwargs, chosen))
    if error:
        error.add_note(f"\n{found}")
        raise error
    return found


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A tape is many small objects in no cycle, which Python would search again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def examine(call: Call) -> tuple[Explanation, Exception | None]:
    """An error that rounding can cause is returned beside its explanation. Others are raised."""
    run = call.rounded()
    lists = any(map(is_list_of_numbers, (*call.args, *call.kwargs.values())))
    misfits = isinstance(run.error, TypeError | AttributeError)
    if lists and misfits and not isinstance(run.error, Refused):
        run = (call := replace(call, as_arrays=True)).rounded()
    if run.error and not isinstance(run.error, NUMERICAL):
        raise run.error
    found = _explained(call, run)
    if found.verdict == "unstable":
        for other in _with_integers_as_data(call, run):
            if other.verdict == "ill-conditioned":
                return _explained(call, run, other.condition), run.error
    return found, run.error


def _with_integers_as_data(call: Call, first: Run) -> Iterator[Explanation]:
    """Integers are exact, but those that serve as data can still make a problem sensitive."""
    given = {str(k): value for k, value in enumerate(call.args)} | dict(call.kwargs)
    for name, value in given.items():
        if (floats := as_floats(value)) is value:
            continue
        changed = list((given | {name: floats}).values())
        args, kwargs = changed[: len(call.args)], changed[len(call.args) :]
        trial = replace(call, args=tuple(args), kwargs=dict(zip(call.kwargs, kwargs, strict=True)))
        with unnoticed(call.draws):
            run = trial.rounded()
        # A count or an index cannot be a float, or else is compared where it was not before.
        counts = isinstance(floats, float) and len(run.tape.questions) > len(first.tape.questions)
        if not (run.error or counts):
            given[name], first = floats, run
            yield _explained(trial, run)


def _explained(call: Call, run: Run, least_condition: float = 0) -> Explanation:
    code, table = code_of(call.function), Table(run.tape.file)
    name = getattr(code, "co_name", None) or getattr(call.function, "__name__", "the function")
    found = Explanation(name, call.args, call.kwargs, call.arithmetic, run.returned)
    found.exits = sorted({table.line_in(place.file, place.line) for place in run.exits})
    found.as_arrays = call.as_arrays
    try:
        if run.first_exit is not None and depends_on_exits(run):
            where = f", on {sentences.listed(found.exits)}" if found.exits else ""
            raise Stop(f"the result depends on code that is not followed{where}")
        truth = settled(call, run)
    except Stop as reason:
        said = [f"The digits are unknown, since {reason}."]
        if isinstance(reason, Breakdown) and is_spoilt_by_storing(call, run):
            found.verdict, found.data_digits, said = "ill-conditioned", 0.0, [sentences.SPOILT]
        forks = _tabulate_path(call, run, table)
    else:
        with truth.shadow.working():
            said, forks = list(_judge(found, truth, table, least_condition)), truth.forks
            astray = forks if truth.is_off_path(slice(None)) else []
            _tabulate(run, truth.followed, astray, table, truth.arithmetic.format.digits)
    forks = [fork for fork in forks if _is_between_numbers(fork, run)]
    for fork in {fork.site: fork for fork in forks}.values():
        table.note(fork.site, "goes another way in exact arithmetic")
    found.branches = sorted({table.line(fork.site) for fork in forks if fork.site})
    found.summary, found.lines = " ".join([*said, *sentences.remarks(found)]), table.ordered()
    return found


def _is_between_numbers(fork: Question, run: Run) -> bool:
    """A test for infinity or NaN only reports an earlier mishap."""
    x = read(fork.operands[0], run.tape.values)
    return len(fork.operands) > 1 or not np.any((x != x) | (abs(x) == math.inf))


def _tabulate(run: Run, path: Replay, forks: list[Question], table: Table, limit: float) -> None:
    """What depends on unfollowed code, or comes after one of `forks`, has no digits."""
    unknown = tainted(run)
    if forks and forks[0].after < len(run.tape.steps):
        unknown[run.tape.steps[forks[0].after].first :] = True
    table.fill(path, unknown, limit)


def _tabulate_path(call: Call, run: Run, table: Table) -> list[Question]:
    """Without the truth, the lines can still be set against exact arithmetic on the same path."""
    if not (shadow := next(shadows(call, run), None)):
        return []
    with shadow.working():
        data = replayed(run.tape, shadow)
        forks = answered_otherwise(run.tape, shadow, data)
        _tabulate(
            run, Replay(run.tape, shadow, data, True), forks, table, call.arithmetic.format.digits
        )
    return forks


def _judge(found: Explanation, truth: Truth, table: Table, least_condition: float) -> Iterator[str]:
    """Fill in the figures, the verdict and the blame, and give the sentences that state them."""
    conditioning = Conditioning(truth, least_condition)
    whole, limit = conditioning.whole, conditioning.limit
    found.digits, found.worst_digits = whole.digits, conditioning.worst_digits
    found.condition, found.allowed_digits = whole.condition, whole.allowed
    total = whole.digits
    if (moved := truth.data_errors()) is not None:
        given = norms(truth.values - moved, truth.starts)
        found.data_digits = min(conditioning.digits_of(moved, given))
        total = min(conditioning.digits_of(moved + truth.errors, given))

    part = whole if whole.is_unstable else conditioning.unstable_element() or whole
    enough = digits(noticeable(truth.arithmetic), 1, limit)
    found.excess = max(part.allowed - part.digits, 0)
    if part.is_unstable:
        found.verdict = "unstable"
    elif moved is not None:
        found.verdict = "accurate" if total >= enough else "ill-conditioned"
    else:  # The arguments as given are outside the function's domain, or give another shape.
        found.verdict = "ill-conditioned" if whole.allowed < enough else "unknown"

    lost = limit - part.digits if part.digits < enough and found.verdict != "accurate" else 0
    culprit, shares = blame(truth, part.places, lost), Counter[Line]()
    for site, share in culprit.shares.items():
        if site:
            shares[table.line(site)] += share  # type: ignore[assignment]
    found.shares = {line: min(share, 1.0) for line, share in shares.most_common()}
    found.worst_line = culprit.worst and table.line(culprit.worst)
    if found.verdict == "unstable":
        found.cause = DIVISOR if DIVISOR in dict(culprit.remarks).values() else culprit.cause
        vanish = f": {culprit.gain:.1f} digits vanish" * (culprit.gain > 0)
        notes = [(culprit.worst, culprit.cause + vanish)] * (culprit.cause != FORK)
        for site, text in (*notes, *culprit.remarks):
            table.note(site, text)
    yield from sentences.scores(found, truth, whole, part)
    yield sentences.account(found, truth, part, part is whole, table)
    yield from sentences.culprits(found, culprit, table)
    if found.verdict == "unstable" and not conditioning.has_data:
        yield "No float is among its arguments, so every loss counts as the algorithm's."
        yield "If it builds its own data, pass those in instead."
    elif found.verdict == "unstable" and CONSTANT in dict(culprit.remarks).values():
        yield "If that constant is really data, make it an argument."

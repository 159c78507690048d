"""What the function returns in exact arithmetic, found by adding bits until they are enough."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import gmpy2
import numpy as np

from lab.analysis.explaining.arguments import Key
from lab.analysis.explaining.runs import Breakdown, Call, Run
from lab.analysis.tracing.operations import Reals, finite
from lab.analysis.tracing.replay import Path, answered_otherwise, chunks, replayed
from lab.analysis.tracing.shadows import Shadow, precise_shadow, quick_shadows
from lab.analysis.tracing.tape import Question, Stop, indices, read
from lab.arithmetic.engines.interface import Data
from lab.arithmetic.kinds import Integers, Mask

SHORT, LARGE = 2_000, 10_000  # operations
AMPLE, MOST_BITS = 2304, 40_000  # AMPLE is enough for a sum that spans all of float64.
# Operations times bits: what is spent to settle the result, and what on its smallest elements.
AFFORDABLE, CHEAP = 4e9, 3e8
MARGIN = 0.01  # The shadow's own error may be this part of the error that is being measured.


def shadows(call: Call, run: Run) -> Iterator[Shadow]:
    tape = run.tape
    formats = [tracer.format for tracer in run.tracers.values()]
    long_arrays = tape.operations > max(LARGE, 40 * len(tape.steps))
    if long_arrays and tape.values.dtype == float and not run.adopted:
        doubles, quads = quick_shadows()
        yield from (doubles, quads) if max(f.precision for f in formats) <= 24 else (quads,)
    bits = AMPLE
    if tape.operations > SHORT and tape.values.dtype == float:
        exponents = np.frexp(tape.values[: tape.size])[1]
        bits = min(256 + 2 * int(np.ptp(exponents)), AMPLE)
    bits = max(bits, 8 * math.ceil(max(f.digits for f in formats) if tape.operations else 0))
    while bits <= MOST_BITS and (bits + 1000) * tape.operations <= 2 * AFFORDABLE:
        yield precise_shadow(call.arithmetic, bits)
        bits *= 4


def norms(x: Reals, starts: Integers) -> Reals:
    return np.add.reduceat(x * x, starts) ** 0.5


def signs(size: int) -> Reals:
    """Random sizes near 1, of either sign, and the same each time."""
    draws = np.random.default_rng(size).random(size) * 2 - 1
    return draws + np.copysign(0.5, draws)


class Exact(NamedTuple):
    run: Run  # the first one itself, if exact arithmetic takes the same path
    data: Data  # the value of each of its nodes


def _exact(
    call: Call, first: Run, shadow: Shadow, as_given: bool
) -> tuple[Exact, Data, list[Question]]:
    """Also the exact values along the first run's path, and the questions where it forks."""
    followed = replayed(first.tape, shadow, as_given)
    forks = answered_otherwise(first.tape, shadow, followed)
    doubts = forks + [question for question in first.tape.questions if not question.repeats]
    if not (doubts or first.adopted or first.error):
        return Exact(first, followed), followed, forks
    alike = min((question.after for question in doubts), default=len(first.tape.steps))
    again = call.exactly(shadow, first, alike, as_given)
    return Exact(again, again.tape.values[: again.tape.size]), followed, forks


def _nodes(run: Run, keys: list[Key], like: Run) -> Integers:
    if [np.shape(run.outputs.get(key, [])) for key in keys] != [
        like.outputs[k].shape for k in keys
    ]:
        raise Stop("in exact arithmetic it returns a result of another shape")
    return np.concatenate([run.outputs[key].ravel() for key in keys])


class Truth:
    """The exact outputs in one shadow, end to end in a vector. Use it inside `shadow.working()`."""

    def __init__(self, call: Call, first: Run, shadow: Shadow) -> None:
        self.first, self.shadow, engine = first, shadow, shadow.engine
        exact, followed, self.forks = _exact(call, first, shadow, as_given=False)
        self.run, named = exact.run, exact.run if first.error else first
        # Integers are scored only if there is nothing else.
        floats = {**first.made_in, **self.run.made_in}
        self.keys = [key for key in named.outputs if key in floats or not floats]
        if not self.keys:
            raise Stop("it returns no numbers; return the result itself, or a list or an array")
        self.nodes, self.shapes = _nodes(self.run, self.keys, named), named.outputs
        self.starts = np.cumsum([0, *(named.outputs[key].size for key in self.keys[:-1])])
        made_in = [floats[key] for key in self.keys if key in floats] or [call.arithmetic]
        self.arithmetic = min(made_in, key=lambda each: each.format.digits)

        true = exact.data[self.nodes]
        self.computed = self.nodes * 0 if first.error else _nodes(first, self.keys, first)
        rounded = first.tape.values[self.computed]
        computed = engine.store(np.full(len(rounded), np.nan) if first.error else rounded)
        self.values, self.errors = shadow.real(true), shadow.difference(computed, true)
        # An infinity or a NaN that exact arithmetic gives too is neither right nor wrong.
        own, self.counts = shadow.real(computed), self.values - self.values == 0
        expected = (own == self.values) | ((own != own) & (self.values != self.values))
        if not self.counts.any() or not (self.counts | expected).all():
            raise Breakdown("exact arithmetic gives infinity or NaN")
        self.values, self.errors = (np.where(self.counts, x, 0) for x in (self.values, self.errors))
        self.errors[self.errors - self.errors != 0] = math.inf

        self.followed = Path(first.tape, shadow, followed, is_rounded=True)
        same = self.run is first
        self.path = self.followed if same else Path(self.run.tape, shadow, exact.data, False)
        self._true, self._call = true, call
        self.is_settled, self.clear, self.doubtful = self._settledness()
        self.given_forks: list[Question] = []

    def _settledness(self) -> tuple[bool, Mask, int]:
        """Put an error of the shadow's size into every node, and see what it grows to.

        Gives whether the result is known, which of its elements are known and are not zero, and
        how many of the others are not surely too small for the format.
        """
        path, shadow, u = self.path, self.shadow, self.arithmetic.u
        unit = 2.0**-shadow.bits if shadow.is_quick else gmpy2.mpfr(2) ** -shadow.bits
        changes = path.zeros()
        for part in chunks(len(changes)):
            changes[part] = finite(path.values[part]) * signs(part.stop - part.start)
        path.forward(changes)
        sizes, errors, noise = abs(self.values), abs(self.errors), abs(changes[self.nodes]) * unit
        noise[~self.counts] = 0

        # Errors that once grew large can die out on a wrong path, as in Muller's recurrence.
        floor = (sizes.max() or 1) * unit**0.5
        linear = all(
            (abs(changes[part]) * unit <= MARGIN * abs(finite(path.values[part])) + floor).all()
            for part in chunks(len(changes))
        )
        if shadow.is_quick:  # Floats have their own range, and derivatives only 53 bits.
            largest = max(abs(finite(path.values[part])).max() for part in chunks(len(changes)))
            scale = norms(sizes, self.starts)
            room = norms(noise / unit, self.starts) < 1e14 * scale
            linear = linear and not (path.has_tiny and path.has_poles)
            linear = linear and largest < 1e150 and bool((room & (scale > 1e-150)).all())

        def known(noise: Reals, sizes: Reals, errors: Reals) -> Mask:
            return np.asarray(noise <= MARGIN * np.minimum(sizes, np.maximum(errors, u * sizes)))

        least = gmpy2.mpfr(self.arithmetic.format.smallest_subnormal)
        zero = sizes + noise <= (0 if shadow.is_quick else MARGIN * least)
        whole = known(*(norms(x, self.starts) for x in (noise, sizes, errors)))
        whole |= np.logical_and.reduceat(zero, self.starts)
        # Of the elements, only the worst needs its own error measured.
        plain = known(noise, sizes, sizes) & (sizes != 0)
        each = known(noise, sizes, sizes * min((errors[plain] / sizes[plain]).max(initial=0), 1))
        return bool(linear and whole.all()), each & (sizes != 0), int((~(each | zero)).sum())

    @property
    def is_complete(self) -> bool:
        """Whether no doubtful element could be worse than the worst that is known."""
        return not self.doubtful or bool((abs(self.errors) >= abs(self.values))[self.clear].any())

    def is_off_path(self, places: slice) -> bool:
        """Whether these outputs' error comes more from another path than from rounding on it."""
        if self.run is self.first or self.first.error:
            return self.run is not self.first
        path, nodes = self.followed, self.computed[places]
        gap, error = abs(path.values[nodes] - self.values[places]), abs(path.errors[nodes])
        return not gap.sum() <= max(error.sum(), self.arithmetic.u * abs(self.values[places]).sum())

    def agrees_with(self, other: "Truth") -> bool:
        """A second run's path can depend on the shadow's precision, or on chance."""
        if self.keys != other.keys:
            return False
        lift = self.shadow.lift
        sizes, errors = abs(self.values), finite(self.errors)
        gaps = abs(errors - lift(finite(other.errors))) + abs(self.values - lift(other.values)) * (
            self.errors == math.inf
        )
        allowed = MARGIN * np.maximum(abs(errors), self.arithmetic.u * sizes)
        allowed = np.where(self.errors == math.inf, MARGIN * sizes, allowed)
        drift = abs(self.values - lift(other.values)) <= MARGIN * sizes
        return bool(
            (norms(gaps, self.starts) <= norms(allowed, self.starts)).all()
            and drift[self.clear & other.clear].all()
        )

    def data_errors(self) -> Reals | None:
        """What storing the arguments changed in the exact outputs, if that is known."""
        tape, engine = self.first.tape, self.shadow.engine
        pairs = (
            (engine.store(read(x, tape.values)) for x in (step.operands[0], step.result))
            for step in tape.steps[: tape.arguments]
        )
        if not any(np.any(finite(self.shadow.difference(*pair)) != 0) for pair in pairs):
            return 0 * self.values
        try:
            given, _, self.given_forks = _exact(self._call, self.first, self.shadow, as_given=True)
            true = given.data[_nodes(given.run, self.keys, self.run)]
        except Stop:
            return None
        return np.where(self.counts, self.shadow.difference(self._true, true), 0)


def _second_opinion(call: Call, first: Run, bits: int) -> Truth | None:
    shadow = precise_shadow(call.arithmetic, bits)
    with shadow.working(), suppress(Stop):
        return Truth(call, first, shadow)
    return None


def is_spoilt_by_storing(call: Call, first: Run) -> bool:
    """Whether the arguments as given have a finite result, where the stored ones had none."""
    if not (shadow := next(shadows(call, first), None)):
        return False
    with shadow.working(), suppress(Stop):
        run, data = _exact(call, first, shadow, as_given=True)[0]
        return all(finite(x := data[nodes.ravel()]) is x for nodes in run.outputs.values())
    return False


def settled(call: Call, first: Run) -> Truth:
    """Raises `Stop` if no shadow is enough."""
    previous = best = None
    reason = Stop("the exact result did not settle with as many bits as the lab can afford")
    for shadow in shadows(call, first):
        cost = shadow.bits * first.tape.operations
        if best and cost > CHEAP and not shadow.is_quick:
            break
        with shadow.working() as left_range:
            try:
                truth = Truth(call, first, shadow)
            except Stop as why:
                doubtful = isinstance(why, Breakdown) and why.args != reason.args and cost < CHEAP
                if not (shadow.is_quick or doubtful):
                    raise
                reason = why if doubtful else reason
                continue
            if left_range() and not shadow.is_quick and not truth.values.any():
                raise Stop("the exact result is too large or too small even for MPFR")
            if truth.run is not first and not previous and not shadow.is_quick:
                previous = _second_opinion(call, first, shadow.bits // 2)
            repeats = truth.run is first or (previous and truth.agrees_with(previous))
            if repeats and truth.is_settled and not (shadow.is_quick and left_range()):
                if truth.is_complete:
                    return truth
                best = truth
            elif previous and truth.run.tape.operations > 3 * previous.run.tape.operations:
                raise Stop("the more bits it has, the longer it runs and the more it changes")
            previous = None if truth.run is first else truth
            del truth  # The next one needs the memory.
    if best:
        return best
    raise reason


def depends_on_exits(run: Run) -> bool:
    """Whether the result or the path may depend on something that came from unfollowed code."""
    if any(nodes is None for nodes in run.foreign):
        return True
    marked = tainted(run)
    asked = (indices(x) for question in run.tape.questions for x in question.operands)
    return any(marked[nodes].any() for nodes in (*run.outputs.values(), *asked))


def tainted(run: Run) -> Mask:
    """The nodes that came from unfollowed code, and all that were made from those."""
    marked = np.zeros(run.tape.size, bool)
    for nodes in run.foreign:
        if nodes is not None:
            marked[nodes] = nodes != 0
    for step in run.tape.steps if run.foreign else ():
        if any(marked[indices(x)].any() for x in step.operands):
            marked[indices(step.result)] = True
    return marked

"""What the function returns in one shadow, and how far that can be trusted."""

import math
from typing import NamedTuple

import gmpy2
import numpy as np

from lab.analysis.explaining.arguments import Key
from lab.analysis.explaining.runs import Breakdown, Call, Run
from lab.analysis.explaining.ties import has_near_ties
from lab.analysis.tracing.operations import Reals, finite, norms, signs
from lab.analysis.tracing.replay import Replay, answered_otherwise, chunks, replayed
from lab.analysis.tracing.shadows import Shadow
from lab.analysis.tracing.tape import Question, Stop, Tape, read
from lab.arithmetic.engines.interface import Data
from lab.arithmetic.kinds import Integers, Mask

MARGIN = 0.01  # The shadow's own error may be this part of the error that is being measured.


class Exact(NamedTuple):
    run: Run  # the first one itself, if exact arithmetic takes the same path
    data: Data  # the value of each of its nodes


def exact_run(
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


def is_stored_exactly(tape: Tape, shadow: Shadow) -> bool:
    """Whether storing left the arguments as they were."""
    for _, (operand,), result, _ in tape.steps[: tape.arguments]:
        given, stored = (shadow.engine.store(read(x, tape.values)) for x in (operand, result))
        size = shadow.real(given)
        if np.any((shadow.difference(given, stored) != 0) & (size - size == 0)):
            return False
    return True


def _nodes(run: Run, keys: list[Key], like: Run) -> Integers:
    if any(np.shape(run.outputs.get(key, [])) != like.outputs[key].shape for key in keys) or (
        run.made_in.keys() - like.outputs.keys()
    ):
        raise Stop("in exact arithmetic it returns a result of another shape")
    return np.concatenate([run.outputs[key].ravel() for key in keys])


class Truth:
    """The exact outputs in one shadow, end to end in a vector. Use it inside `shadow.working()`."""

    def __init__(self, call: Call, first: Run, shadow: Shadow) -> None:
        self.first, self.shadow, engine = first, shadow, shadow.engine
        exact, followed, self.forks = exact_run(call, first, shadow, as_given=False)
        self.run, named = exact.run, exact.run if first.error else first
        # Integers are scored only if there is nothing else.
        floats = {**first.made_in, **self.run.made_in}
        self.keys = [key for key in named.outputs if key in floats or not floats]
        if first.unscored:
            raise Stop(f"it returns a {first.unscored}; return numbers, lists or arrays instead")
        if not self.keys:
            raise Stop("it returns no numbers; return the result itself, or a list or an array")
        self.nodes = _nodes(self.run, self.keys, named)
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

        self.followed = Replay(first.tape, shadow, followed, is_rounded=True)
        same = self.run is first
        self.path = self.followed if same else Replay(self.run.tape, shadow, exact.data, False)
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
            changes *= unit / MARGIN
            linear = linear and not has_near_ties(path, changes)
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
        lift, sizes = self.shadow.lift, abs(self.values)
        # The errors have more of the result's digits than the values, but only if they are finite.
        drift, lost = abs(self.values - lift(other.values)), self.errors == math.inf
        gaps = np.where(lost, drift, abs(self.errors - lift(other.errors)))
        scale = np.where(lost, sizes, np.maximum(abs(self.errors), self.arithmetic.u * sizes))
        return bool(
            (norms(gaps, self.starts) <= MARGIN * norms(scale, self.starts)).all()
            and (drift <= MARGIN * sizes)[self.clear & other.clear].all()
        )

    def data_errors(self) -> Reals | None:
        """What storing the arguments changed in the exact outputs, if that is known."""
        if is_stored_exactly(self.first.tape, self.shadow):
            return 0 * self.values
        try:
            given, _, self.given_forks = exact_run(
                self._call, self.first, self.shadow, as_given=True
            )
            true = given.data[_nodes(given.run, self.keys, self.run)]
        except Stop:
            return None
        return np.where(self.counts, self.shadow.difference(self._true, true), 0)

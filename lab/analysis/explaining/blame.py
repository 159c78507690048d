"""Which operations made the error of a result, and which one magnified it.

The error is the sum, over all operations, of each one's own rounding error times the derivative of
the result with respect to it. Those terms are the shares. To find the magnifier, the largest part
of the error is then followed back from the result to where it was made.
"""

import math
from collections import Counter
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from lab.analysis.explaining.trail import Link, trail_from
from lab.analysis.explaining.truth import Truth
from lab.analysis.tracing.operations import ADDING, JUMPING, STORE, Reals, finite, norms
from lab.analysis.tracing.replay import Replay
from lab.analysis.tracing.tape import Question, Site, indices, read, write
from lab.arithmetic import Arithmetic
from lab.arithmetic.kinds import Exacts, Integers

CANCELLATION, ABSORPTION = "cancellation", "absorption"
OVERFLOW, UNDERFLOW = "overflow", "underflow"
DIVISOR, SENSITIVE = "a small pivot or divisor", "a sensitive function"
MANY, FORK = "many small errors adding up", "another branch"
CONSTANT, NARROWING = "storing a constant", "a narrower format"


class Blame(NamedTuple):
    shares: dict[Site | None, float]
    worst: Site | None = None  # where the digits vanished
    cause: str = ""
    gain: float = 0.0  # the digits by which `worst` magnified an error, if that is what it did
    remarks: tuple[tuple[Site | None, str], ...] = ()  # what went wrong before it


def _relative(path: Replay, nodes: Integers) -> Exacts:
    """Relative errors, of at most 1."""
    errors, sizes = abs(path.errors[nodes]), abs(path.values[nodes])
    return np.where(errors < sizes, errors / sizes, errors != 0).astype(float)


def _target(truth: Truth, places: slice) -> tuple[Integers, Question | None]:
    """The nodes whose errors are to be explained: the outputs, or those that caused a fork."""
    path, first = truth.followed, truth.first
    if not truth.is_off_path(places):
        return truth.computed[places], None
    leaks = [question for question in first.tape.questions if not question.repeats]
    best, found = -1.0, (np.zeros(1, int), None)
    for question in (truth.forks[-1:] if first.error else truth.forks) or leaks:
        asked = np.concatenate([indices(x).ravel() for x in question.operands])
        if asked.size and (errors := _relative(path, asked)).max() > best:
            best, found = errors.max(), (asked[errors >= errors.max() / 10], question)  # type: ignore[assignment]
    return found


def _shares(path: Replay, nodes: Integers) -> tuple[dict[Site | None, float], Exacts]:
    """Also each node's own rounding error, which takes the place of its derivative."""
    errors = path.errors[nodes]
    errors = finite(errors) + finite(path.values[nodes]) * (errors - errors != 0)
    size = norms(errors)[0]
    if not size:
        return {}, path.zeros()
    own, terms = path.backward(nodes, errors / size, keep=False), dict[Site | None, Reals]()
    for step in path.batches:
        if np.any(weight := read(step.result, own)):
            rounding = path.rounding(step)
            terms[step.site] = terms.get(step.site, 0) + np.sum(finite(weight * rounding))
            write(step.result, own, rounding)
    total = sum(map(abs, terms.values()))
    kept = {site: abs(term) for site, term in terms.items() if abs(term) * 1e6 > total}
    return {site: float(term / total) for site, term in kept.items()}, own


def _mishap(path: Replay, link: Link, own: Exacts, arithmetic: Arithmetic) -> str:
    """What, beyond plain rounding, made the error of the last link."""
    lift, format, name = path.shadow.lift, arithmetic.format, link.step.operation.name
    rounded, error = lift(path.tape.values[link.node]), abs(own[link.node])
    if not abs(rounded) < lift(format.largest) and error:
        return OVERFLOW
    if abs(rounded) < lift(format.smallest_normal) and error > 4 * arithmetic.u * abs(rounded):
        return UNDERFLOW
    if link.step.operation.axis:
        terms = indices(link.step.operands[0]).shape[link.step.operation.axis]
        stalls = name in ADDING and 2 * terms * arithmetic.u > 1
        return ABSORPTION if stalls and error > abs(rounded) / 20 else ""
    operands = abs(lift(path.tape.values[[x for x, _ in link.parents]]))
    return ABSORPTION if name in ADDING and error and (operands == abs(rounded)).any() else ""


def _small_divisor(path: Replay, nodes: Integers, gain: float) -> Site | None:
    """The first division that made numbers much larger than both the data and the result."""
    tape, lift = path.tape, path.shadow.lift
    data = [read(step.result, path.values) for step in tape.steps[: tape.arguments]]
    usual = max(np.max(abs(finite(x)), initial=0) for x in (*data, path.values[nodes]))
    large = usual * lift(10 ** min(max(gain - 1.5, 1), 4))
    for step in sorted(path.batches, key=lambda step: indices(step.result).min(initial=tape.size)):
        if step.operation.name == "divide":
            top, bottom = (abs(read(x, path.values)) for x in step.operands)
            if np.any((top > large * bottom) & (bottom * large < usual * usual) & (bottom != 0)):
                return step.site
    return None


def blame(truth: Truth, places: slice, lost: float) -> Blame:
    """If no digits were `lost`, there are shares but no culprit."""
    path, arithmetic, limit = truth.followed, truth.arithmetic, truth.arithmetic.format.digits
    nodes, fork = _target(truth, places)
    shares, own = _shares(path, nodes)
    if not lost:
        return Blame(shares)
    errors = abs(path.errors[nodes])
    start = int(nodes[np.where(errors == errors, errors, math.inf).argmax()])
    if not start:
        return Blame(shares, fork and fork.site, FORK)
    trail = list(trail_from(path, start, own))

    # A magnification counts only if no later step undoes it.
    gains, exposure, most = Counter[Site | None](), 0.0, 0.0
    names = {x.step.site: x.step.operation.name for x in sorted(trail, key=attrgetter("gain"))}
    for link in trail:
        exposure += link.gain
        gains[link.step.site] += max(exposure - most, 0)  # type: ignore[assignment]
        most = max(most, exposure)
    (magnifier, gain), maker = gains.most_common(1)[0], trail[-1].step.site
    if any(link.is_singular for link in trail):  # Derivatives know nothing of this error.
        shares = {maker: 1.0}
    mishap = _mishap(path, trail[-1], own, arithmetic)
    if mishap in (OVERFLOW, UNDERFLOW):
        return Blame(shares or {maker: 1.0}, maker, mishap)
    if most > max(lost / 3, 0.5):
        mishap = CONSTANT if trail[-1].step.operation is STORE else mishap
        remarks = [(maker, mishap)] * bool(mishap)
        if names[magnifier] not in ADDING:
            return Blame(shares, magnifier, SENSITIVE, min(gain, limit), tuple(remarks))
        if divisor := _small_divisor(path, nodes, gain):
            remarks.append((divisor, DIVISOR))
        return Blame(shares, magnifier, CANCELLATION, min(gain, limit), tuple(remarks))
    jump = next((link.step.site for link in trail if link.step.operation.name in JUMPING), None)
    if fork or jump:
        return Blame(shares, fork.site if fork else jump, FORK if fork else SENSITIVE)
    largest = max(shares, key=shares.__getitem__, default=maker)
    return Blame(shares, largest, _accumulation(path, largest, own, trail, arithmetic))


def _accumulation(
    path: Replay, site: Site | None, own: Exacts, trail: list[Link], arithmetic: Arithmetic
) -> str:
    """Why a site has the largest share, though nothing magnified its errors."""
    links = [link for link in trail if link.step.site == site][:100]
    absorbed = sum(_mishap(path, link, own, arithmetic) == ABSORPTION for link in links)
    if links and links[0].step.operation.name == "convert":
        return NARROWING
    return ABSORPTION if 2 * absorbed > len(links) else MANY

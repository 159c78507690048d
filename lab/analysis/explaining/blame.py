"""Which operations made the error of a result, and which one magnified it.

The error is the sum, over all operations, of each one's own rounding error times the derivative of
the result with respect to it. Those terms are the shares. To find the magnifier, the largest part
of the error is then followed back from the result to where it was made.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from lab.analysis.explaining.truth import Truth, norms
from lab.analysis.tracing.operations import ADDING, JUMPING, STORE, Reals, finite
from lab.analysis.tracing.replay import Path
from lab.analysis.tracing.tape import Plain, Question, Site, Step, indices, read, write
from lab.arithmetic import Arithmetic
from lab.arithmetic.engines.interface import Data
from lab.arithmetic.kinds import Exacts, Integers

CANCELLATION, ABSORPTION, OVERFLOW, UNDERFLOW = (
    "cancellation",
    "absorption",
    "overflow",
    "underflow",
)
DIVISOR, SENSITIVE = "a small pivot or divisor", "a sensitive function"
MANY, FORK, ROUNDING = "many small errors adding up", "another branch", "rounding"
CONSTANT = "storing a constant"


class Blame(NamedTuple):
    shares: dict[Site | None, float]
    worst: Site | None = None  # where the digits vanished
    cause: str = ""
    gain: float = 0.0  # the digits by which `worst` magnified an error, if that is what it did
    remarks: tuple[tuple[Site | None, str], ...] = ()  # what went wrong before it


class Link(NamedTuple):
    step: Step
    node: int
    parents: Sequence[tuple[int, Reals]]
    gain: float  # digits by which it magnifies the relative error of the parent that is followed


def _relative(path: Path, nodes: Integers) -> Exacts:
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


def _shares(path: Path, nodes: Integers) -> tuple[dict[Site | None, float], Exacts]:
    """Also each node's own rounding error, which takes the place of its derivative."""
    errors = path.errors[nodes]
    errors = finite(errors) + finite(path.values[nodes]) * (errors - errors != 0)
    size = norms(errors, np.zeros(1, int))[0]
    if not size:
        return {}, path.zeros()
    own, terms = path.backward(nodes, errors / size, keep=False), dict[Site | None, Reals]()
    for step in path.batches:
        if np.any(weight := read(step.result, own)):
            rounding = path.rounding(step)
            terms[step.site] = terms.get(step.site, 0) + np.sum(finite(weight * rounding))
            write(step.result, own, rounding)
    total = sum(map(abs, terms.values()))
    return {
        site: float(abs(term) / total) for site, term in terms.items() if abs(term) * 1e6 > total
    }, own


def _parents(path: Path, step: Step, node: int) -> Sequence[tuple[int, Reals]]:
    """The nodes that one element of a step's result was made from, and its derivatives by them."""
    operation, value = step.operation, path.values[node]
    if operation is STORE or node in path.single_slopes:
        pairs = path.single_slopes.get(node, ())
        return [(pairs[0][0], pairs[0][1] + pairs[1][1])] if _is_twice(pairs) else pairs
    place = np.unravel_index(node - step.first, getattr(step.result, "shape", ()))
    wholes = [x.numbers if isinstance(x, Plain) else indices(x) for x in step.operands]
    at: list[Data] = list(place)
    if operation.scans:
        at[operation.axis] = slice(place[operation.axis] + 1)
    elif operation.axis:
        at.insert(len(at) + 1 + operation.axis, slice(None))
    parts = [np.atleast_1d(x[tuple(at)]) for x in np.broadcast_arrays(*wholes)]
    plain = [isinstance(x, Plain) for x in step.operands]
    numbers = [
        path.shadow.lift(x) if p else path.values[x] for x, p in zip(parts, plain, strict=True)
    ]
    slopes = operation.slopes(value, *numbers)
    rows = (
        zip(x.tolist(), (finite(slope + 0 * x) * operation.factor(value)).tolist(), strict=True)
        for x, slope, is_plain in zip(parts, slopes, plain, strict=False)
        if not is_plain
    )
    return list(chain.from_iterable(rows))


def _is_twice(pairs: Sequence[tuple[int, Reals]]) -> bool:
    """As in x * x, which doubles the relative error of x."""
    return len(pairs) == 2 and pairs[0][0] == pairs[1][0]


def _trail(path: Path, node: int, own: Exacts) -> Iterator[Link]:
    """From a node back to the operation that made most of its error."""
    steps, values, errors = path.tape.steps, path.values, path.errors
    k = len(steps) - 1
    while True:
        while steps[k].first > node:
            k -= 1
        step, jumps = steps[k], steps[k].operation.name in JUMPING
        parents = _parents(path, step, node)
        largest, followed, term = 0 if jumps else abs(own[node]), 0, values[node]
        for parent, slope in parents:
            error = errors[parent]
            flow = abs(error if jumps else slope * error) if error - error == 0 else math.inf
            if flow > largest:
                largest, followed, term = flow, parent, term if jumps else slope * values[parent]
        if not followed and step.operation.axis and parents:  # It cancels within itself.
            term = max(abs(slope * values[parent]) for parent, slope in parents)
        yield Link(step, node, parents, _decades(term, values[node]))
        if not (node := followed):
            return


def _decades(large: Reals, small: Reals) -> float:
    """A ratio's logarithm, where one with zero counts as far more than the format's digits."""
    ratio = float(abs(large / small)) if small else math.inf if large else 1.0
    return math.log10(min(max(ratio, 1e-300), 1e300)) if ratio == ratio else 0.0


def _mishap(path: Path, link: Link, own: Exacts, arithmetic: Arithmetic) -> str:
    """What, beyond plain rounding, made the error of the last link."""
    lift, format, name = path.shadow.lift, arithmetic.format, link.step.operation.name
    rounded, error = lift(path.tape.values[link.node]), abs(own[link.node])
    if not abs(rounded) < lift(format.largest) and error:
        return OVERFLOW
    if abs(rounded) < lift(format.smallest_normal) and error > 4 * arithmetic.u * abs(rounded):
        return UNDERFLOW
    if link.step.operation.axis:
        stalls = name in ADDING and len(link.parents) * arithmetic.u > 1
        return ABSORPTION if stalls and error > abs(rounded) / 20 else ""
    operands = abs(lift(path.tape.values[[x for x, _ in link.parents]]))
    return ABSORPTION if name in ADDING and error and (operands == abs(rounded)).any() else ""


def _small_divisor(path: Path, nodes: Integers, own: Exacts, gain: float) -> Site | None:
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
    trail = list(_trail(path, start, own))

    # A magnification counts only if no later step undoes it.
    gains, exposure, most = Counter[Site | None](), 0.0, 0.0
    names = {x.step.site: x.step.operation.name for x in sorted(trail, key=attrgetter("gain"))}
    for link in trail:
        exposure += link.gain
        gains[link.step.site] += max(exposure - most, 0)  # type: ignore[assignment]
        most = max(most, exposure)
    (magnifier, gain), maker = gains.most_common(1)[0], trail[-1].step.site
    mishap = _mishap(path, trail[-1], own, arithmetic)
    if mishap in (OVERFLOW, UNDERFLOW):
        return Blame(shares or {maker: 1.0}, maker, mishap)
    if most > max(lost / 3, 0.5):
        mishap = CONSTANT if trail[-1].step.operation is STORE else mishap
        remarks = [(maker, mishap)] * bool(mishap)
        if names[magnifier] not in ADDING:
            return Blame(shares, magnifier, SENSITIVE, min(gain, limit), tuple(remarks))
        if divisor := _small_divisor(path, nodes, own, gain):
            remarks.append((divisor, DIVISOR))
        return Blame(shares, magnifier, CANCELLATION, min(gain, limit), tuple(remarks))
    jump = next((link.step.site for link in trail if link.step.operation.name in JUMPING), None)
    if fork or jump:
        return Blame(shares, fork.site if fork else jump, FORK if fork else SENSITIVE)
    largest = max(shares, key=shares.__getitem__, default=maker)
    return Blame(shares, largest, _accumulation(path, largest, own, trail, arithmetic))


def _accumulation(
    path: Path, site: Site | None, own: Exacts, trail: list[Link], arithmetic: Arithmetic
) -> str:
    """Why a site has the largest share, though nothing magnified its errors."""
    links = [link for link in trail if link.step.site == site][:100]
    absorbed = sum(_mishap(path, link, own, arithmetic) == ABSORPTION for link in links)
    if 2 * absorbed > len(links):
        return ABSORPTION
    return MANY if len(trail) > 3 or any(link.step.operation.axis for link in links) else ROUNDING

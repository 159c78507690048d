"""Follow the largest part of a node's error back to where it was made."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lab.analysis.tracing.operations import JUMPING, STORE, Reals, finite
from lab.analysis.tracing.replay import Replay
from lab.analysis.tracing.tape import Plain, Step, indices
from lab.arithmetic.engines.interface import Data
from lab.arithmetic.kinds import Exacts


class Link(NamedTuple):
    step: Step
    node: int
    parents: Sequence[tuple[int, Reals]]
    gain: float  # digits by which it magnifies the relative error of the parent that is followed
    is_singular: bool = False


def trail_from(path: Replay, node: int, own: Exacts) -> Iterator[Link]:
    """`own` has the error that each node's own operation made."""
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
        poles = [x for x, slope in parents if not slope and errors[x]]
        if poles and abs(errors[node]) > 100 * largest and not jumps:
            # The slope is infinite here, as that of a root at zero, so the errors must tell.
            followed = poles[0]
            yield Link(step, node, parents, max(_decades(errors[node], errors[followed]), 0), True)
            node = followed
            continue
        if not followed and step.operation.axis and parents:  # It cancels within itself.
            term = max(abs(slope * values[parent]) for parent, slope in parents)
        yield Link(step, node, parents, _decades(term, values[node]))
        if not (node := followed):
            return


def _decades(large: Reals, small: Reals) -> float:
    """A ratio's logarithm, where one with zero counts as far more than the format's digits."""
    ratio = float(abs(large / small)) if small else math.inf if large else 1.0
    return math.log10(min(max(ratio, 1e-300), 1e300)) if ratio == ratio else 0.0


def _parents(path: Replay, step: Step, node: int) -> Sequence[tuple[int, Reals]]:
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
    kept = [(x, slope) for x, slope, p in zip(parts, slopes, plain, strict=False) if not p]
    nodes = np.concatenate([np.zeros(0, int), *(x for x, _ in kept)])
    weights = np.concatenate([[], *(finite(s + 0 * x) * operation.factor(value) for x, s in kept)])
    if len(nodes) > 3:  # Of a long sum, only the largest error and the largest term matter.
        flows, terms = (abs(weights * x[nodes]) for x in (path.errors, path.values))
        poles = (weights == 0) & (path.errors[nodes] != 0)
        chosen = [
            np.where(flows == flows, flows, math.inf).argmax(),
            terms.argmax(),
            poles.argmax(),
        ]
        nodes, weights = nodes[chosen], weights[chosen]
    return list(zip(nodes.tolist(), weights.tolist(), strict=True))


def _is_twice(pairs: Sequence[tuple[int, Reals]]) -> bool:
    """As in x * x, which doubles the relative error of x."""
    return len(pairs) == 2 and pairs[0][0] == pairs[1][0]

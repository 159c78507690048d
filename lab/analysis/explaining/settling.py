"""Try shadows with more and more bits, until one is enough to give the truth."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from lab.analysis.explaining.runs import Breakdown, Call, Run
from lab.analysis.explaining.ties import span
from lab.analysis.explaining.truth import Truth, exact_run, is_stored_exactly
from lab.analysis.tracing.operations import finite
from lab.analysis.tracing.shadows import Shadow, precise_shadow, quick_shadows
from lab.analysis.tracing.tape import Stop

SHORT, LARGE = 2_000, 10_000  # operations
AMPLE, MOST_BITS = 2304, 40_000  # AMPLE is enough for a sum that spans all of float64.
# Operations times bits: what is spent to settle the result, and what on its smallest elements.
AFFORDABLE, CHEAP = 8e9, 3e8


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
    while bits <= MOST_BITS and (bits + 1000) * tape.operations <= AFFORDABLE:  # MPFR's overhead
        yield precise_shadow(call.arithmetic, bits)
        bits *= 4


def settled(call: Call, first: Run) -> Truth:
    """Raises `Stop` if no shadow is enough."""
    previous = best = None
    reason = Stop("the exact result did not settle with as many bits as the lab can afford")
    for shadow in shadows(call, first):
        work = first.tape.operations + (3 * previous.run.tape.operations if previous else 0)
        cheap = shadow.is_quick or shadow.bits * work < CHEAP
        if best and not cheap:
            break
        with shadow.working() as left_range:
            try:
                truth = Truth(call, first, shadow)
            except Stop as why:
                mendable = isinstance(why, Breakdown) and why.args != reason.args and cheap
                reason = reason if shadow.is_quick else why
                if shadow.is_quick or mendable:
                    continue
                break
            if left_range() and not shadow.is_quick and not truth.values.any():
                raise Stop("the exact result is too large or too small even for MPFR")
            if truth.run is not first and not previous and not shadow.is_quick:
                previous = _second_opinion(call, first, shadow.bits // 2)
            repeats = truth.run is first or (previous and truth.agrees_with(previous))
            if repeats and truth.is_settled and not (shadow.is_quick and left_range()):
                if truth.is_complete and (shadow.is_quick or span(truth.path.values) < shadow.bits):
                    return truth
                best = truth
            elif previous and truth.run.tape.operations > 3 * previous.run.tape.operations:
                raise Stop("the more bits it has, the longer it runs and the more it changes")
            previous = None if truth.run is first else truth
            del truth  # The next one needs the memory.
    if best:
        return best
    raise reason


def _second_opinion(call: Call, first: Run, bits: int) -> Truth | None:
    shadow = precise_shadow(call.arithmetic, bits)
    with shadow.working(), suppress(Stop):
        return Truth(call, first, shadow)
    return None


def is_spoilt_by_storing(call: Call, first: Run) -> bool:
    """Whether the arguments as given have a finite result, where the stored ones had none."""
    if shadow := next((each for each in shadows(call, first) if not each.is_quick), None):
        with shadow.working(), suppress(Stop):
            if is_stored_exactly(first.tape, shadow):
                return False
            run, data = exact_run(call, first, shadow, as_given=True)[0]
            return all(finite(x := data[nodes.ravel()]) is x for nodes in run.outputs.values())
    return False

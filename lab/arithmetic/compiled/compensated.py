"""The steps of a few long compensated sums, which Python would take too slowly."""

from collections.abc import Callable
from functools import cache

from lab.arithmetic.compiled.compiler import entry_point, shared
from lab.arithmetic.compiled.loops import Job, Operands, counting, run, unready
from lab.arithmetic.compiled.machine import INTEGER, OBJECT, address_of, ndarray_at, scratch

MOST_LANES = 256


@shared
def step(recipe: int, job: Job, count: int, operands: Operands) -> None:
    """The operation that has `count` others before it, in every lane."""
    events, start, lanes, positions, variant = job
    job = events, start + count * lanes, lanes, positions, variant
    run(recipe, job, operands, (0, 0, 1, 0), 1, lanes)


def compensate(
    add: int, subtract: int, fuse: int, events: int, start: int, lanes: int, n: int,
    state: object, first: object, second: object,
) -> int:  # fmt: skip
    """`SummingEngine.compensate` on contiguous float64 rows. It returns as `elementwise` does.

    Row n % 2 of `state` ends with the totals, which begin in row 0. Row 2 holds what they lost.
    """
    out, x, y = address_of(state), address_of(first), address_of(second)
    for recipe in add, subtract, fuse:
        refusal = unready(recipe, (out, x, y, x), counting(events), n * lanes) if recipe else 0
        if refusal:
            return refusal
    job, row = (events, start, lanes, scratch(MOST_LANES), counting(events)), 8 * lanes
    before, x, y = ndarray_at(out)[0], ndarray_at(x)[0], ndarray_at(y)[0]
    total, lost, term, gap = (
        before + row,
        before + 2 * row,
        scratch(MOST_LANES),
        scratch(MOST_LANES),
    )
    for k in range(n):
        a, b = x + k * row, y + k * row
        step(fuse or add, job, 4 * k, (term, a, b, lost) if fuse else (term, a, lost, a))
        step(add, job, 4 * k + 1, (total, before, term, before))
        step(subtract, job, 4 * k + 2, (gap, before, total, before))
        step(add, job, 4 * k + 3, (lost, gap, term, gap))
        before, total = total, before
    return 0


@cache
def compiled_compensate() -> Callable[..., int]:
    return entry_point(compensate, (INTEGER,) * 7 + (OBJECT,) * 3, nogil=True)

"""The three loop shapes: one number, an elementwise map, and a fold along an axis.

They know no operation and no format: those come in a recipe. Arrays come as bare
Python objects, and are refused unless their numbers are aligned and of the recipe's width.
A format that fits in a float32 may also be held in one, which halves the traffic to memory.
"""

import threading
from collections.abc import Callable
from functools import cache

import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.compiled.compiler import entry_point, inlined, shared
from lab.arithmetic.compiled.kernels import COUNTING, NARROW, recipe_at, running_sum
from lab.arithmetic.compiled.machine import (
    FLOAT,
    INTEGER,
    OBJECT,
    address_of,
    call,
    floats_at,
    integers_at,
    scratch,
    width_of,
)
from lab.arithmetic.compiled.tiles import (
    COST,
    FIRST,
    LENGTH,
    OUT,
    POSITION,
    ROW,
    SECOND,
    SHORT,
    STRIP,
    TABLE,
    THIRD,
    TILE,
    Place,
    arrange,
    contiguous,
    copy,
    count_planes,
    describe,
    fits,
    gather,
    locate,
    number,
    overlaps,
    packed,
    place,
    swap,
)

# Why a loop did nothing. From COLD on, it asks for a variant of the quick kernels.
MISFIT, OVERLAP, FOREIGN, NO_COPIER, COLD = range(1, 6)
TWO_ROWS = 2 * ROW
BUFFER = 16 * STRIP  # bytes


class _Room(threading.local):
    """A thread's buffers for elementwise tiles, which would not fit on a small stack."""

    def __init__(self) -> None:
        self.bytes = np.empty(5 * BUFFER + 63, np.uint8)
        self.address = self.bytes.ctypes.data + -self.bytes.ctypes.data % 64


room = _Room()

# What all the tiles of a call share: the tally, the first position in the random stream,
# the number of positions, a buffer for a tile's positions, and the variant of the kernels.
Job = tuple[int, int, int, int, int]
Operands = tuple[int, int, int, int]


@inlined
def run(address: int, job: Job, operands: Operands, at: Place, rows: int, columns: int) -> None:
    """Apply a recipe to a contiguous tile. The result must not overlap an operand."""
    recipe, (events, start, span, positions, variant) = recipe_at(address), job
    arguments = (address, rows * columns, *operands, positions, start, events)
    quick = integers_at(address)[variant]
    if recipe.mode == codes.STOCHASTIC:
        number(positions, at, rows, columns)
    if quick == 0 or call(quick, arguments):
        number(positions, at, rows, columns)
        call(recipe.careful, (*arguments, span, variant, int(quick == 0)))


@shared
def unready(address: int, operands: Operands, variant: int, size: int) -> int:
    """What stops a recipe from running on these arrays, if anything."""
    recipe = recipe_at(address)
    for operand in operands:
        width = width_of(operand)
        if width != recipe.width and (width != 4 or recipe.width != 8):
            return FOREIGN
        if width == 4 and not recipe.copier:
            return NO_COPIER
    if integers_at(address)[variant] == 0:  # The careful kernel alone will do for a while.
        if size >= recipe.budget:
            return COLD + variant
        recipe.budget -= size  # type: ignore[misc]
    return 0


@inlined
def counting(events: int) -> int:
    return COUNTING * integers_at(events)[codes.THOROUGH]


def one(recipe: int, events: int, start: int, x: float, y: float, z: float) -> float:
    """Apply a recipe to single numbers."""
    cells = scratch(5)
    values = floats_at(cells)
    values[1], values[2], values[3] = x, y, z
    operands = cells, cells + 8, cells + 16, cells + 24
    run(recipe, (events, start, 1, cells + 32, counting(events)), operands, (0, 0, 0, 0), 1, 1)
    return float(values[0])


def elementwise(
    recipe: int, events: int, start: int, buffers: int,
    result: object, first: object, second: object, third: object,
) -> int:  # fmt: skip
    """Apply a recipe to broadcast operands, and return 0; or else do nothing, and say why."""
    out, x, y, z = address_of(result), address_of(first), address_of(second), address_of(third)
    table, at = integers_at(scratch(TABLE)), integers_at(scratch(TWO_ROWS))
    results, xs, ys, zs = buffers, buffers + BUFFER, buffers + 2 * BUFFER, buffers + 3 * BUFFER
    if not (fits(x, out) and fits(y, out) and fits(z, out)):
        return MISFIT
    rank = describe(table, (out, x, y, z), 0, False)
    size = 1
    for row in range(rank):
        table[row * ROW + POSITION] = size
        table[row * ROW + COST] = abs(table[row * ROW + OUT])
        size *= table[row * ROW + LENGTH]
    if size == 0:
        return 0
    if overlaps(table, rank, (out, x, y, z)):
        return OVERLAP
    # From ADD to FMA, the operands are numbers of the format, which fit where its results do.
    operation = recipe_at(recipe).operation
    narrow = width_of(out) == 4 and operation <= codes.FMA
    variant = NARROW * narrow + counting(events)
    refusal = unready(recipe, (out, x, y, z), variant, size)
    if refusal:
        return refusal
    rank = arrange(table, 0, rank)
    for row in range(2, rank):  # Two short axes would make small tiles.
        small = table[LENGTH] * table[ROW + LENGTH] < 8 * SHORT
        if small and table[row * ROW + LENGTH] > table[ROW + LENGTH]:
            swap(table, 1, row)

    job = events, start, size, buffers + 4 * BUFFER, variant
    written, copier = 4 if narrow else recipe_at(recipe).width, recipe_at(recipe).copier
    width = recipe_at(recipe).width if operation == codes.CONVERT else written
    across = min(table[LENGTH], TILE)
    height = TILE // across
    for column in range(FIRST, POSITION):  # An operand that runs the other way is transposed.
        if 0 < table[ROW + column] <= 8 < abs(table[column]) and table[ROW + LENGTH] >= 8:
            height = max(height, 8)
    for plane in range(count_planes(table, rank)):
        locate(table, rank, (out, x, y, z), plane, at)
        for i in range(0, table[ROW + LENGTH], height):
            rows = min(height, table[ROW + LENGTH] - i)
            for j in range(0, table[LENGTH], across):
                columns = min(across, table[LENGTH] - j)
                a = b = c = gather(place(table, at, FIRST, i, j), rows, columns, xs, width, copier)
                if y != x:
                    b = gather(place(table, at, SECOND, i, j), rows, columns, ys, width, copier)
                if z != x:
                    c = gather(place(table, at, THIRD, i, j), rows, columns, zs, width, copier)
                target = place(table, at, OUT, i, j)
                direct = contiguous(target, rows, columns, written) and target[0] not in (a, b, c)
                operands = target[0] if direct else results, a, b, c
                run(recipe, job, operands, place(table, at, POSITION, i, j), rows, columns)
                if not direct:
                    copy(target, packed(results, columns, written), rows, columns, copier)
    return 0


def fold(
    combine: int, multiply: int, start: int, result: object, first: object, second: object,
    axis: int, scans: int, events: int, part: int, parts: int,
) -> int:  # fmt: skip
    """Combine x, or the products of x and y, from left to right along an axis.

    `axis` counts back from the last. A fold that `scans` keeps every partial result. Each sum
    is sequential, so the vectors run across neighbouring sums, called lanes. Of the lanes,
    this call does share `part` of `parts`. It returns as `elementwise` does.
    """
    out, x, y = address_of(result), address_of(first), address_of(second)
    table, at = integers_at(scratch(TABLE)), integers_at(scratch(TWO_ROWS))
    xs, ys, products = scratch(TILE), scratch(TILE), scratch(TILE)
    sums, spare, totals = scratch(TILE), scratch(TILE), 0
    rank = describe(table, (out, x, y, x), axis, not scans)
    length = table[axis * ROW + LENGTH]
    span = 2 * length  # Each term has one position for its product and one for its sum.
    for row in range(rank):
        lanes = table[row * ROW + LENGTH]
        stride = max(abs(table[row * ROW + FIRST]), abs(table[row * ROW + SECOND]))
        table[row * ROW + COST] = stride + (max(SHORT - lanes, 0) << 40)
        table[row * ROW + POSITION] = 2 if row == axis else span
        span *= 1 if row == axis else lanes
    swap(table, 0, axis)
    rank = arrange(table, 1, rank)
    swap(table, 0, 1)  # Lanes run across a tile, and the sums run down it.

    recipe, lanes = recipe_at(combine), table[LENGTH]
    fused, width, copier = recipe.operation == codes.FMA, recipe.width, recipe.copier
    # A few long sums go one at a time. The kernels of float128 take their numbers in order.
    chained = width == 16 and not fused and lanes < SHORT // 2
    alone = recipe.operation == codes.ADD and recipe.twice != 0 and lanes < SHORT // 2
    alone = alone and not counting(events)
    variant = counting(events)
    for address in combine, multiply:
        refusal = unready(address, (out, x, y, x), variant, span // 2) if address else 0
        if refusal:
            return refusal
    job = events, start, span, scratch(TILE), variant
    capacity = 8 * TILE // width
    across = 1 if alone or chained else min(lanes, capacity if table[COST] <= width else 128)
    height, blocks = capacity // across, -(-lanes // across)
    height -= height % 8 if height > 8 else 0  # Transposing takes eight rows at a time.
    tasks = count_planes(table, rank) * blocks
    for task in range(tasks * part // parts, tasks * (part + 1) // parts):
        locate(table, rank, (out, x, y, x), task // blocks, at)
        j = task % blocks * across
        columns = min(across, lanes - j)
        line = width * columns
        # Rows of sums go down in memory: a kernel that writes just past what it reads is scalar.
        pitch = line if across == 1 else -line
        for i in range(0, length, height):
            rows = min(height, length - i)
            a = b = terms = gather(place(table, at, FIRST, i, j), rows, columns, xs, width, copier)
            if y != x:
                b = gather(place(table, at, SECOND, i, j), rows, columns, ys, width, copier)
            origin, down, right, _ = positions = place(table, at, POSITION, i, j)
            if multiply and not (fused and i):
                terms = products
                run(multiply, job, (products, a, b, a), positions, 1 if fused else rows, columns)
            k, top = 0, sums if pitch > 0 else sums + (rows - 1) * line
            partial = top, pitch, width, width
            if i == 0:
                copy(partial, packed(terms, columns, width), 1, columns, copier)
                k = 1
            while k < rows:
                before = top + (k - 1) * pitch if k else totals
                if alone:
                    total, done = floats_at(before)[0], k
                    k = running_sum(recipe, total, floats_at(terms), floats_at(sums), k, rows)
                    if k > done:
                        continue
                step, count = k * line, rows - k if chained and k else 1
                operands = top + k * pitch, before, terms + step, before
                if fused:
                    operands = top + k * pitch, a + step, b + step, before
                run(combine, job, operands, (origin + k * down + 1, down, right, 0), count, columns)
                k += count
            if scans:
                copy(place(table, at, OUT, i, j), partial, rows, columns, copier)
            totals, sums, spare = top + (rows - 1) * pitch, spare, sums
        if not scans:
            copy(place(table, at, OUT, 0, j), packed(totals, columns, width), 1, columns, copier)
    return 0


@cache
def compiled_one() -> Callable[..., float]:
    return entry_point(one, FLOAT(*[INTEGER] * 3, *[FLOAT] * 3))


@cache
def compiled_elementwise() -> Callable[..., int]:
    return entry_point(elementwise, (INTEGER,) * 4 + (OBJECT,) * 4, nogil=True)


@cache
def compiled_fold() -> Callable[..., int]:
    return entry_point(fold, (INTEGER,) * 3 + (OBJECT,) * 3 + (INTEGER,) * 5, nogil=True)

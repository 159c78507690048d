"""The three loop shapes: one number, an elementwise map, and a fold along an axis.

They know no operation and no format: those come in a recipe. Arrays come as bare
Python objects, and are refused unless they hold aligned float64 numbers.
"""

import threading
from collections.abc import Callable
from functools import cache

import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.compiled.compiler import entry_point, inlined
from lab.arithmetic.compiled.kernels import recipe_at, running_sum
from lab.arithmetic.compiled.machine import (
    FLOAT,
    INTEGER,
    OBJECT,
    address_of,
    call,
    floats_at,
    holds_floats,
    integers_at,
    scratch,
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
    place,
    swap,
)

MISFIT, OVERLAP, FOREIGN = 1, 2, 3


class _Room(threading.local):
    """A thread's buffers for elementwise tiles, which would not fit on a small stack."""

    def __init__(self) -> None:
        self.words = np.empty(5 * STRIP + 7)
        self.address = self.words.ctypes.data + -self.words.ctypes.data % 64


room = _Room()

# What all the tiles of a call share: the tally, the first position in the random stream,
# the number of positions, and a buffer for a tile's positions.
Job = tuple[int, int, int, int]


@inlined
def run(
    address: int, job: Job, operands: tuple[int, int, int, int], at: Place, rows: int, columns: int
) -> None:
    """Apply a recipe to a contiguous tile. The result must not overlap an operand."""
    recipe, (events, start, span, positions) = recipe_at(address), job
    out, x, y, z = operands
    n = rows * columns
    if recipe.mode == codes.STOCHASTIC:
        number(positions, at, rows, columns)
    thorough = integers_at(events)[codes.THOROUGH]
    if thorough or call(recipe.quick, (address, n, out, x, y, z, positions, start)):
        number(positions, at, rows, columns)
        call(recipe.careful, (address, n, out, x, y, z, positions, start, span, events))


def one(recipe: int, events: int, start: int, x: float, y: float, z: float) -> float:
    """Apply a recipe to single numbers."""
    cells = scratch(5)
    values = floats_at(cells)
    values[1], values[2], values[3] = x, y, z
    operands = cells, cells + 8, cells + 16, cells + 24
    run(recipe, (events, start, 1, cells + 32), operands, (0, 0, 0), 1, 1)
    return float(values[0])


def elementwise(
    recipe: int, events: int, start: int, buffers: int,
    result: object, first: object, second: object, third: object,
) -> int:  # fmt: skip
    """Apply a recipe to broadcast operands, and return 0; or else do nothing, and say why."""
    out, x, y, z = address_of(result), address_of(first), address_of(second), address_of(third)
    table, at = integers_at(scratch(TABLE)), integers_at(scratch(ROW))
    results, xs, ys, zs = buffers, buffers + 8 * STRIP, buffers + 16 * STRIP, buffers + 24 * STRIP
    if not (holds_floats(out) and holds_floats(x) and holds_floats(y) and holds_floats(z)):
        return FOREIGN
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
    rank = arrange(table, 0, rank)
    for row in range(2, rank):  # Two short axes would make small tiles.
        small = table[LENGTH] * table[ROW + LENGTH] < 8 * SHORT
        if small and table[row * ROW + LENGTH] > table[ROW + LENGTH]:
            swap(table, 1, row)

    job = events, start, size, buffers + 32 * STRIP
    width = min(table[LENGTH], TILE)
    height = TILE // width
    for column in range(FIRST, POSITION):  # An operand that runs the other way is transposed.
        if table[ROW + column] == 8 and abs(table[column]) > 8 and table[ROW + LENGTH] >= 8:
            height = max(height, 8)
    for plane in range(count_planes(table, rank)):
        locate(table, rank, (out, x, y, z), plane, at)
        for i in range(0, table[ROW + LENGTH], height):
            rows = min(height, table[ROW + LENGTH] - i)
            for j in range(0, table[LENGTH], width):
                columns = min(width, table[LENGTH] - j)
                a = gather(place(table, at, FIRST, i, j), rows, columns, xs)
                b = a if y == x else gather(place(table, at, SECOND, i, j), rows, columns, ys)
                c = a if z == x else gather(place(table, at, THIRD, i, j), rows, columns, zs)
                target = place(table, at, OUT, i, j)
                direct = contiguous(target, rows, columns) and target[0] not in (a, b, c)
                operands = target[0] if direct else results, a, b, c
                run(recipe, job, operands, place(table, at, POSITION, i, j), rows, columns)
                if not direct:
                    copy(target, (results, 8 * columns, 8), rows, columns)
    return 0


def fold(
    combine: int, multiply: int, start: int, result: object, first: object, second: object,
    axis: int, scans: int, events: int, part: int, parts: int,
) -> int:  # fmt: skip
    """Combine x, or the products of x and y, from left to right along an axis.

    `axis` counts back from the last. A fold that `scans` keeps every partial result. Each sum
    is sequential, so the vectors run across neighbouring sums, called lanes. Of the lanes,
    this call does share `part` of `parts`. It returns 0, or FOREIGN.
    """
    out, x, y = address_of(result), address_of(first), address_of(second)
    if not (holds_floats(out) and holds_floats(x) and holds_floats(y)):
        return FOREIGN
    table, at = integers_at(scratch(TABLE)), integers_at(scratch(ROW))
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

    job = events, start, span, scratch(TILE)
    recipe, lanes = recipe_at(combine), table[LENGTH]
    fused = recipe.operation == codes.FMA
    alone = recipe.operation == codes.ADD and recipe.twice != 0 and lanes < SHORT // 2
    alone = alone and not integers_at(events)[codes.THOROUGH]
    width = 1 if alone else min(lanes, TILE if table[COST] <= 8 else 64)
    height, blocks = TILE // width, -(-lanes // width)
    tasks = count_planes(table, rank) * blocks
    for task in range(tasks * part // parts, tasks * (part + 1) // parts):
        locate(table, rank, (out, x, y, x), task // blocks, at)
        j = task % blocks * width
        columns = min(width, lanes - j)
        line = 8 * columns
        for i in range(0, length, height):
            rows = min(height, length - i)
            a = terms = gather(place(table, at, FIRST, i, j), rows, columns, xs)
            b = a if y == x else gather(place(table, at, SECOND, i, j), rows, columns, ys)
            origin, down, right = place(table, at, POSITION, i, j)
            if multiply and not (fused and i):
                terms = products
                operands = products, a, b, a
                run(multiply, job, operands, (origin, down, right), 1 if fused else rows, columns)
            k = 0
            if i == 0:
                copy((sums, 0, 8), (terms, 0, 8), 1, columns)
                k = 1
            while k < rows:
                before = sums + (k - 1) * line if k else totals
                if alone:
                    total, done = floats_at(before)[0], k
                    k = running_sum(recipe, total, floats_at(terms), floats_at(sums), k, rows)
                    if k > done:
                        continue
                step = k * line
                operands = sums + step, before, terms + step, before
                if fused:
                    operands = sums + step, a + step, b + step, before
                run(combine, job, operands, (origin + k * down + 1, 0, right), 1, columns)
                k += 1
            if scans:
                copy(place(table, at, OUT, i, j), (sums, line, 8), rows, columns)
            totals, sums, spare = sums + (rows - 1) * line, spare, sums
        if not scans:
            copy(place(table, at, OUT, 0, j), (totals, 0, 8), 1, columns)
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

"""Walk arrays of any layout in tiles that are contiguous and fit in the first-level cache.

A walk is a table with a row for each axis, fastest first. A row holds the axis's length and
how far a step along it moves each operand, in bytes, and the logical position, in operations.
"""

from collections.abc import Callable
from functools import cache

from lab.arithmetic.compiled.compiler import function_pointer, inlined, shared
from lab.arithmetic.compiled.machine import (
    INTEGER,
    Pointer,
    call,
    integers_at,
    ndarray_at,
    pointer_to,
    transposer,
    width_of,
)

TILE = 1024
STRIP = 8 * TILE  # A tile that is transposed needs eight rows.
OUT, FIRST, SECOND, THIRD, POSITION, LENGTH, COST = range(7)
ROW = 8
TABLE = 68 * ROW  # NumPy allows 64 axes.
SHORT = 16  # An axis shorter than this is a poor one to vectorise along.

Table = Pointer[int]


@shared
def describe(table: Table, operands: tuple[int, int, int, int], folded: int, reduces: bool) -> int:
    """Fill a row for each axis of the broadcast operands, last axis first; give the rank.

    An output that `reduces` lacks the axis `folded`.
    """
    rank = 0
    for operand in operands:
        rank = max(rank, ndarray_at(operand)[1])
    for row in range(rank + 3):
        for column in range(ROW):
            table[row * ROW + column] = column == LENGTH
    for column in range(4):
        _, ndim, shape, strides = ndarray_at(operands[column])
        for axis in range(ndim):
            row = ndim - 1 - axis
            row += reduces and column == OUT and row >= folded
            if shape[axis] != 1:
                table[row * ROW + LENGTH] = shape[axis]
                table[row * ROW + column] = strides[axis]
    return rank


@shared
def fits(operand: int, out: int) -> bool:
    """Whether an operand broadcasts to the shape of the output."""
    (_, ndim, shape, _), (_, rank, target, _) = ndarray_at(operand), ndarray_at(out)
    fitting = ndim <= rank
    for axis in range(1, min(ndim, rank) + 1):
        fitting &= shape[ndim - axis] in (1, target[rank - axis])
    return fitting


@shared
def overlaps(table: Table, rank: int, operands: tuple[int, int, int, int]) -> bool:
    """Whether writing the output might change an operand that is not the very same view."""
    origin = ndarray_at(operands[OUT])[0]
    for column in range(FIRST, POSITION):
        # The nearest and the farthest that the operand's elements lie from the output's.
        low = high = ndarray_at(operands[column])[0] - origin
        same = low == 0
        for row in range(rank):
            steps = table[row * ROW + LENGTH] - 1
            own, other = steps * table[row * ROW + column], steps * table[row * ROW + OUT]
            low, high = low + min(own, 0) - max(other, 0), high + max(own, 0) - min(other, 0)
            same &= own == other
        if low <= 0 <= high and not same:
            return True
    return False


@inlined
def swap(table: Table, i: int, j: int) -> None:
    for column in range(ROW):
        first, second = i * ROW + column, j * ROW + column
        table[first], table[second] = table[second], table[first]


@shared
def arrange(table: Table, first: int, rank: int) -> int:
    """Sort the rows from `first` on by cost, and join axes that run on from one another.

    Returns the new number of rows; those after it have length 1.
    """
    for row in range(first, rank):
        if table[row * ROW + LENGTH] == 1:
            table[row * ROW + COST] = 1 << 62
        while row > first and table[row * ROW + COST] < table[(row - 1) * ROW + COST]:
            swap(table, row, row - 1)
            row -= 1
    last = first
    for row in range(first + 1, rank):
        length = table[last * ROW + LENGTH]
        runs_on = True
        for column in range(LENGTH):
            runs_on &= table[row * ROW + column] == table[last * ROW + column] * length
        if runs_on:
            table[last * ROW + LENGTH] *= table[row * ROW + LENGTH]
            table[row * ROW + LENGTH] = 1
        elif table[row * ROW + LENGTH] > 1:
            last += 1
            swap(table, last, row)
    return last + 1


@inlined
def count_planes(table: Table, rank: int) -> int:
    """How many times the first two axes are walked."""
    planes = 1
    for row in range(2, rank):
        planes *= table[row * ROW + LENGTH]
    return planes


@shared
def locate(
    table: Table, rank: int, operands: tuple[int, int, int, int], plane: int, at: Table
) -> None:
    """Put each operand's address, and the position, at the corner of a plane into `at`.

    Its second row gets the operands' widths.
    """
    for column in range(4):
        at[column], at[ROW + column] = ndarray_at(operands[column])[0], width_of(operands[column])
    at[POSITION] = 0
    for row in range(2, rank):
        plane, index = divmod(plane, table[row * ROW + LENGTH])
        for column in range(LENGTH):
            at[column] += index * table[row * ROW + column]


# Where a tile lies: its first element, the distances to the next row and the next column, and the
# bytes in an element.
Place = tuple[int, int, int, int]


@inlined
def place(table: Table, at: Table, column: int, row: int, across: int) -> Place:
    """The tile that starts `row` steps along axis 1 and `across` steps along axis 0."""
    down, right = table[ROW + column], table[column]
    return at[column] + row * down + across * right, down, right, at[ROW + column]


@inlined
def packed(address: int, columns: int, width: int) -> Place:
    return address, columns * width, width, width


@inlined
def contiguous(tile: Place, rows: int, columns: int, width: int) -> bool:
    in_a_run = (columns == 1 or tile[2] == width) and (rows == 1 or tile[1] == width * columns)
    return in_a_run and tile[3] == width


@inlined
def gather(tile: Place, rows: int, columns: int, buffer: int, width: int, copier: int) -> int:
    """The address of the tile as one run: where it lies if it can be, or else in `buffer`."""
    if contiguous(tile, rows, columns, width):
        return tile[0]
    copy(packed(buffer, columns, width), tile, rows, columns, copier)
    return buffer


def _copier(to_width: int, width: int) -> Callable[[Place, Place, int, int], None]:
    written_at, read_at = pointer_to(to_width), pointer_to(width)
    transpose = transposer(to_width, width)

    def copy(target: Place, source: Place, rows: int, columns: int) -> None:
        (to, to_down, to_right, _), (at, down, right, _) = target, source
        crosswise = to_right == to_width and down == width and right not in (0, width)
        if crosswise and min(rows, columns) >= 8:
            for j in range(0, columns, 8):
                for i in range(0, rows, 8):
                    row, column = min(i, rows - 8), min(j, columns - 8)  # The last blocks overlap.
                    corner = to + row * to_down + to_width * column
                    transpose(corner, to_down, at + width * row + column * right, right)
            return
        if columns < 8 and rows > columns:
            rows, columns, to_down, to_right, down, right = (
                columns, rows, to_right, to_down, right, down
            )  # fmt: skip
        for row in range(rows):
            out, values = written_at(to + row * to_down), read_at(at + row * down)
            # The first two cases are special only in that the compiler can vectorise them.
            if to_right == to_width and right == width:
                for i in range(columns):
                    out[i] = values[i]
            elif to_right == to_width and right == 0:
                value = values[0]
                for i in range(columns):
                    out[i] = value
            else:
                for i in range(columns):
                    out[i * (to_right // to_width)] = values[i * (right // width)]

    copy.__qualname__ = f"copy_{width}_to_{to_width}"  # Machine code is linked by name.
    return shared(copy)


copy_words, copy_singles, widen, narrow = (
    _copier(*pair) for pair in ((8, 8), (4, 4), (8, 4), (4, 8))
)


@shared
def copy(target: Place, source: Place, rows: int, columns: int, copier: int) -> None:
    """Numbers of 4 bytes go through the function at `copier`, which is compiled only if needed."""
    if min(target[3], source[3]) == 4:
        call(copier, (*target, *source, rows, columns))
        return
    for word in range(0, source[3], 8):
        copy_words(shifted(target, word), shifted(source, word), rows, columns)


@inlined
def shifted(tile: Place, offset: int) -> Place:
    return tile[0] + offset, tile[1], tile[2], tile[3]


@cache
def narrow_copier() -> int:
    def kernel(
        to: int, to_down: int, to_right: int, to_width: int, at: int, down: int, right: int,
        width: int, rows: int, columns: int,
    ) -> int:  # fmt: skip
        target, source = (to, to_down, to_right, to_width), (at, down, right, width)
        if to_width == width:
            copy_singles(target, source, rows, columns)
        elif width == 4:
            widen(target, source, rows, columns)
        else:
            narrow(target, source, rows, columns)
        return 0

    return function_pointer(kernel, INTEGER(*[INTEGER] * 10), "copier")


@shared
def number(buffer: int, tile: Place, rows: int, columns: int) -> None:
    """Write the logical position of each element of a tile."""
    for row in range(rows):
        positions = integers_at(buffer + 8 * row * columns)
        for i in range(columns):
            positions[i] = tile[0] + row * tile[1] + i * tile[2]

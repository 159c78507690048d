"""Walk arrays of any layout in tiles that are contiguous and fit in the first-level cache.

A walk is a table with a row for each axis, fastest first. A row holds the axis's length and
how far a step along it moves each operand, in bytes, and the logical position, in operations.
"""

from lab.arithmetic.compiled.compiler import inlined, shared
from lab.arithmetic.compiled.machine import Pointer, floats_at, integers_at, ndarray_at, transpose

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
    """Put each operand's address, and the position, at the corner of a plane into `at`."""
    for column in range(4):
        at[column] = ndarray_at(operands[column])[0]
    at[POSITION] = 0
    for row in range(2, rank):
        plane, index = divmod(plane, table[row * ROW + LENGTH])
        for column in range(LENGTH):
            at[column] += index * table[row * ROW + column]


# Where a tile lies: its first element, and the distances to the next row and the next column.
Place = tuple[int, int, int]


@inlined
def place(table: Table, at: Table, column: int, row: int, across: int) -> Place:
    """The tile that starts `row` steps along axis 1 and `across` steps along axis 0."""
    down, right = table[ROW + column], table[column]
    return at[column] + row * down + across * right, down, right


@inlined
def contiguous(tile: Place, rows: int, columns: int) -> bool:
    return (columns == 1 or tile[2] == 8) and (rows == 1 or tile[1] == 8 * columns)


@inlined
def gather(tile: Place, rows: int, columns: int, buffer: int) -> int:
    """The address of the tile as one run: where it lies if it can be, or else in `buffer`."""
    if contiguous(tile, rows, columns):
        return tile[0]
    copy((buffer, 8 * columns, 8), tile, rows, columns)
    return buffer


@shared
def copy(target: Place, source: Place, rows: int, columns: int) -> None:
    (to, to_down, to_right), (at, down, right) = target, source
    if to_right == 8 and down == 8 and right not in (0, 8) and min(rows, columns) >= 8:
        for j in range(0, columns, 8):
            for i in range(0, rows, 8):
                row, column = min(i, rows - 8), min(j, columns - 8)  # The last blocks overlap.
                transpose(
                    to + row * to_down + 8 * column, to_down, at + 8 * row + column * right, right
                )
        return
    if columns < 8 and rows > columns:
        rows, columns, to_down, to_right, down, right = (
            columns, rows, to_right, to_down, right, down
        )  # fmt: skip
    for row in range(rows):
        out, values = floats_at(to + row * to_down), floats_at(at + row * down)
        # The first two cases are special only in that the compiler can vectorise them.
        if to_right == 8 and right == 8:
            for i in range(columns):
                out[i] = values[i]
        elif to_right == 8 and right == 0:
            value = values[0]
            for i in range(columns):
                out[i] = value
        else:
            for i in range(columns):
                out[i * (to_right >> 3)] = values[i * (right >> 3)]


@shared
def number(buffer: int, tile: Place, rows: int, columns: int) -> None:
    """Write the logical position of each element of a tile."""
    for row in range(rows):
        positions = integers_at(buffer + 8 * row * columns)
        for i in range(columns):
            positions[i] = tile[0] + row * tile[1] + i * tile[2]

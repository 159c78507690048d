"""How a compiled program holds its numbers and its state."""

# A tag, and a field for each sort of value. A tag that is known when compiling costs nothing.
Number = tuple[int, int, float]
# FLOAT has the manners of Python's floats, and SCALAR those of NumPy's. The two PLAIN tags mark
# such numbers before they are rounded: the integer is the address at which to keep the result.
INT, FLOAT, SCALAR, PLAIN_FLOAT, PLAIN_SCALAR, BOOL, NONE = range(7)
BLANK: Number = NONE, 0, 0.0
INTEGER_LIMIT = 2**62  # Two integers below this can be added in 64 bits.
DEPTH_LIMIT = 1000  # of calls within calls

# The words of the state. QUICK is the size up to which rounding twice is right, or else -1.
QUICK, NORMAL, SHIFTER, LARGEST, ZERO = range(5)
CAREFUL, RECIPES, TALLY, POSITION, PATIENCE, CALLBACK, SITE, MAIL, ROOTS, MEMOS = range(5, 15)

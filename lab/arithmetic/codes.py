"""The integers by which Python and the compiled kernels name things to each other."""

ROUNDINGS = ("nearest", "nearest_away", "up", "down", "toward_zero", "odd", "stochastic")
NEAREST, NEAREST_AWAY, UP, DOWN, TOWARD_ZERO, ODD, STOCHASTIC = range(7)
# Nearest, in a format where computing in float64 and rounding again cannot go wrong.
NEAREST_TWICE = 7
NEAREST_IN_SINGLES = 8  # The same, where even a float32 has bits enough.
FEW_BITS = 9  # Stochastic, with few random bits.

# SCALE multiplies by an integer power of the radix. SHARE divides by a count that need not
# be a number of the format.
OPERATIONS = ("convert", "add", "subtract", "multiply", "divide", "sqrt", "fma", "scale", "share")
CONVERT, ADD, SUBTRACT, MULTIPLY, DIVIDE, SQRT, FMA, SCALE, SHARE = range(9)
ARITY = 1, 2, 2, 2, 2, 1, 3, 2, 2

# The slots of a tally. After the counts come the marks: a set of events for each member
# of a batch.
OPERATION, OVERFLOW, UNDERFLOW, INVALID, DIVIDE_BY_ZERO, ABSORBED = range(6)
THOROUGH, MEMBERS, MARKS = range(6, 9)

"""The forward difference of sin at 1, as the step shrinks. It knows nothing of the lab."""

import math
import sys

for k in range(1, int(sys.argv[1]) + 1):
    h = 10**-k
    slope = (math.sin(1 + h) - math.sin(1)) / h
    print(f"h = {h:.0e}   error = {abs(slope - math.cos(1)):.1e}")

"""Compare the arithmetic with MPFR, bit for bit. `make verify` runs this at full size."""

import itertools

import numpy as np
from joblib import Parallel, delayed
from oracles import ARITY, OPERATIONS, check, every_number, hard_operands
from quad_oracle import check_float128
from tqdm import tqdm

import lab
from lab.arithmetic import FORMATS

SMALL = [name for name in FORMATS if name.startswith(("float8", "binary8", "float6_", "float4"))]
RANGES = [(-1022, 1023), (-126, 127), (-14, 15), (-2, 3)]


def all_pairs(name, operation, addends, **switches):
    """Every operand pair of a small format; for `fma`, each with some addends."""
    numbers = every_number(FORMATS[name])
    axes = [numbers] * min(ARITY.get(operation, 2), 2)
    if operation == "fma":
        axes.append(np.random.default_rng(0).permutation(numbers)[:addends])
    return check(operation, [axis.ravel() for axis in np.meshgrid(*axes)], name, **switches)


def built_cases(precision, n):
    """Near-ties, subnormals and overflow edges, in four exponent ranges."""
    rng, cases = np.random.default_rng(precision), 0
    for limits, operation in itertools.product(RANGES, OPERATIONS):
        format = lab.Format(precision, *limits)
        cases += check(operation, hard_operands(operation, format, n, rng), format)
        for switches in {"subnormals": False}, {"saturate": True}:
            operands = hard_operands(operation, format, n // 4, rng)
            cases += check(operation, operands, format, **switches)
    return cases


if __name__ == "__main__":
    variants = {}, {"subnormals": False}, {"saturate": True}
    jobs = [
        delayed(all_pairs)(name, operation, 16, **switches)
        for name, operation, switches in itertools.product(SMALL, OPERATIONS, variants)
    ]
    jobs += [delayed(built_cases)(precision, 10_000) for precision in range(2, 54)]
    jobs += [
        delayed(check_float128)(operation, 10_000, seed)
        for operation, seed in itertools.product(OPERATIONS, range(10))
    ]
    counts = Parallel(-1, return_as="generator")(jobs)
    print(f"{sum(tqdm(counts, total=len(jobs), disable=None)):,} cases, no mismatch")

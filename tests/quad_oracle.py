"""Hard operands in float128, and MPFR's answers to them."""

import random

import gmpy2
import numpy as np
from oracles import ARITY, MODES, OPERATIONS

import lab

LIMITS = {"precision": 113, "emin": -16493, "emax": 16384, "subnormalize": True}
NEAR, UP, DOWN, INWARD = (
    gmpy2.context(round=mode, **LIMITS)
    for mode in (gmpy2.RoundToNearest, gmpy2.RoundUp, gmpy2.RoundDown, gmpy2.RoundToZero)
)
WIDE = gmpy2.context(precision=120)
SPECIALS = [gmpy2.mpfr(x) for x in ("0", "-0", "inf", "-inf", "nan")]


def number(rng, exponent):
    full, few = rng.getrandbits(112) | 1 << 112, rng.randrange(4)
    cut = rng.randrange(113)
    bits = rng.choice([full, full, full >> cut << cut, (1 << 112) + few, (1 << 113) - 1 - few])
    return INWARD.mul(gmpy2.mpfr(rng.choice([-1, 1]) * bits, 113), WIDE.exp2(exponent - 112))


def hard_case(operation, rng, extreme):
    """Operands whose result is at or next to a tie or a number of the format."""
    e = rng.randint(-300, 300)
    if extreme:
        e = rng.choice([rng.randint(-16496, -16380), rng.randint(16380, 16383)])
    x, y = number(rng, e), number(rng, rng.randint(-2, 2))
    tie = WIDE.div(WIDE.add(x, NEAR.next_above(x)), 2)
    nudged = rng.choice([NEAR.next_above, NEAR.next_below, NEAR.plus, NEAR.plus])
    if operation in ("add", "sub"):
        near = number(rng, e - rng.randrange(240))
        case = x, rng.choice([near, near, nudged(x), nudged(NEAR.minus(x)), NEAR.sub(tie, x)])
    elif operation == "mul":
        case = rng.choice([x, nudged(NEAR.div(tie, y))]), y
    elif operation == "div":
        case = rng.choice([x, nudged(NEAR.mul(tie, y)), NEAR.mul(x, y)]), y
    elif operation == "sqrt":
        case = (
            NEAR.abs(x if extreme else rng.choice([x, nudged(NEAR.square(tie)), NEAR.square(x)])),
        )
    else:
        case = x, y, nudged(NEAR.minus(NEAR.mul(x, y)))
    specials = SPECIALS if extreme else SPECIALS[:2] * (operation != "div")
    return [rng.choice(specials) if specials and rng.random() < 0.03 else part for part in case]


def answers(operation, case):
    near, up, down, inward = (getattr(way, operation)(*case) for way in (NEAR, UP, DOWN, INWARD))
    away = odd = inward
    if up != down and inward.is_finite():
        outward, value = down if up == inward else up, getattr(WIDE, operation)(*case)
        tie = value.rc == 0 and WIDE.mul(value, 2) == WIDE.add(up, down)
        away = outward if tie else near
        even = outward.is_finite() and gmpy2.mpq(inward) / gmpy2.mpq(WIDE.sub(up, down)) % 2 == 0
        odd = outward if even else inward
    return dict(zip(MODES, (near, away, up, down, inward, odd), strict=True))


def identical(x, y):
    return (x.is_nan() and y.is_nan()) or (x == y and x.is_signed() == y.is_signed())


def check_float128(operation, n, seed):
    """Compare every mode with MPFR, and give the number of cases compared.

    One unusual number sends its whole array to the software engine, so most arrays have none.
    """
    rng, count = random.Random(seed), 0
    for size, extreme in (n, False), *[(1, True)] * (n // 10):
        cases = [hard_case(operation, rng, extreme) for _ in range(size)]
        expected = [answers(operation, case) for case in cases]
        for mode in MODES:
            arithmetic = lab.Arithmetic("float128", mode)
            columns = np.array(cases, object).T[: ARITY.get(operation, 2)]
            results = OPERATIONS[operation](*(lab.array(x, arithmetic) for x in columns))
            values = results._engine.values(results._data)
            for case, result, wanted in zip(cases, values, expected, strict=True):
                assert identical(result, wanted[mode]), f"{mode}: {operation}{case} gave {result}"
        count += size * len(MODES)
    return count

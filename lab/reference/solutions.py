"""The reference: exact where a fraction can be, and checked to 40 digits where none can."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import mpmath
import numpy as np
from flint import arb_mat, ctx, fmpq, fmpq_mat
from mpmath.libmp import from_man_exp

from lab.reference.inputs import checked_problem, checked_rcond
from lab.reference.rational import ExactProblem

DIGITS, CHECKED_DIGITS = 60, 45
make_mpf = mpmath.mp.make_mpf
BITS = math.ceil(DIGITS * math.log2(10))


def lstsq(A: Any, b: Any, rcond: float | None = None) -> list[Any]:
    """The minimum-norm least-squares solution, as mpmath numbers of 60 digits.

    Entries are taken at their exact values. With `rcond`, singular values at or below that
    share of the largest are dropped.

    >>> [mpmath.nstr(x, 25) for x in lstsq([[0, 1], [1, 1], [2, 1]], [1, 2, 4])]
    ['1.5', '0.8333333333333333333333333']
    """
    A, b = checked_problem(A, b)
    if A.ndim > 2:
        return [lstsq(*member, rcond) for member in zip(A, b, strict=True)]
    problem = ExactProblem(A, b)
    if (rcond := checked_rcond(rcond, 0)) is None:
        return [as_mpmath(value) for value in problem.x]
    sizes = singular_values(problem)
    return [as_mpmath(x) for x in truncated(problem, sum(s > rcond * sizes[0] for s in sizes))]


def as_mpmath(value: Any) -> Any:
    """A fraction as an mpmath number, whatever mpmath's global precision."""
    top, bottom = value.p, value.q
    shift = max(BITS + bottom.bit_length() - top.bit_length(), 0)
    return make_mpf(from_man_exp(int((top << shift) // bottom), -shift))


@cache
def context(digits: int) -> Any:
    """An mpmath context of our own, which leaves the user's global precision alone."""
    mp = mpmath.MPContext()
    mp.dps = digits
    return mp


def _spectrum(problem: ExactProblem, digits: int) -> tuple[Any, Any, Any, Any]:
    """An mpmath context, the small system's eigenvalues (ascending) and vectors, and its c."""
    mp = context(digits)
    G, c = (
        mp.matrix([[mp.mpf(int(x.p)) / int(x.q) for x in row] for row in part.tolist()])
        for part in problem.small_system
    )
    return mp, *mp.eigsy(G), c


def singular_values(problem: ExactProblem) -> list[Any]:
    """The nonzero singular values, descending."""
    digits = 2 * DIGITS
    while problem.rank:
        mp, values, _, _ = _spectrum(problem, digits)
        kept = list(values)[::-1][: problem.rank]
        if kept[-1] > kept[0] * mp.mpf(10) ** (DIGITS - digits):
            return [mp.sqrt(value) for value in kept]
        digits *= 2
    return []


def truncated(problem: ExactProblem, rank: int) -> list[Any]:
    """The solution from the `rank` largest singular values, once two precisions agree on it."""
    if rank >= problem.rank:
        return problem.x
    before: Sequence[Any] = ()
    for digits in (DIGITS << level for level in range(6)):
        mp, values, vectors, c = _spectrum(problem, digits)
        y = mp.zeros(len(c), 1)
        for i in range(len(c) - rank, len(c)):
            y += vectors[:, i] * (mp.fdot(vectors[:, i], c) / (values[i] or 1))
        x = problem.lifted(fmpq_mat(len(y), 1, [_fraction(value) for value in y]))
        if before:
            change = sum((new - old) ** 2 for new, old in zip(x, before, strict=True))
            if change * 100**CHECKED_DIGITS <= sum(value**2 for value in x):
                break
        before = x
    return x  # Only a tie between a kept and a dropped value, or a zero x, fails to settle.


def _fraction(value: Any) -> Any:
    top, bottom = mpmath.libmp.to_rational(value._mpf_)
    return fmpq(int(top), int(bottom))


def condition(problem: ExactProblem, scaled: bool = False) -> float:
    """The 2-norm condition number, to 10 digits; `scaled`, that of A with unit columns.

    It is the root of |G| |G^-1|. The inverse is enclosed in ball arithmetic, and a largest
    eigenvalue is well conditioned, so float64 is enough for the norms.
    """
    G = problem.moments[0] if scaled else problem.small_system[0]
    n = G.nrows()
    if n == 0 or problem.rank < n:
        return math.inf if n else 1.0
    bits = 128
    while True:
        with ctx.workprec(bits):
            ball = arb_mat(G)
            if scaled:
                d = [ball[j, j].rsqrt() for j in range(n)]
                ball = arb_mat([[ball[i, j] * d[i] * d[j] for j in range(n)] for i in range(n)])
            norms = [_largest_eigenvalue(M) for M in (ball, ball.inv(nonstop=True))]
            if None not in norms:
                return float(f"{float((norms[0] * norms[1]).sqrt()):.9e}")
        bits *= 2


def _largest_eigenvalue(M: Any) -> Any:
    """That of a positive definite matrix of balls, or None if they are too wide to tell."""
    n = M.nrows()
    trace = sum(M[j, j] for j in range(n))
    entries = [entry / trace for entry in M.entries()]
    if not all(entry.rad() < 1e-14 for entry in entries):
        return None
    return trace * float(np.linalg.eigvalsh(np.array(list(map(float, entries))).reshape(n, n))[-1])

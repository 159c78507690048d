"""The reference: exact where a fraction can be, and checked to 45 digits where none can."""

import math
from collections.abc import Sequence
from functools import cache

import mpmath
import numpy as np
from flint import arb, arb_mat, ctx, fmpq_mat

from lab.arithmetic.conversions import Flint, Mpf, to_flint, to_mpmath
from lab.arithmetic.kinds import Exacts, Floats, Numbers
from lab.reference.digits import REFERENCE_BITS
from lab.reference.inputs import checked_problem, checked_rcond
from lab.reference.rational import ExactProblem, gram
from lab.reference.rounding import significant

DIGITS, UNCHECKED_DIGITS, COND_DIGITS = 60, 15, 10


def lstsq(A: Numbers, b: Numbers, rcond: float | None = None) -> list[Mpf]:
    """The minimum-norm least-squares solution, as mpmath numbers of 60 digits.

    Entries are taken at their exact values. With `rcond`, singular values at or below that
    share of the largest are dropped.

    >>> [mpmath.nstr(x, 25) for x in lstsq([[0, 1], [1, 1], [2, 1]], [1, 2, 4])]
    ['1.5', '0.8333333333333333333333333']
    """
    A, b = checked_problem(A, b)
    if A.ndim > 2:
        return [lstsq(*member, rcond) for member in zip(A, b, strict=True)]
    if b.ndim == 2:
        return [list(row) for row in zip(*(lstsq(A, column, rcond) for column in b.T), strict=True)]
    problem, rcond = ExactProblem(A, b), checked_rcond(rcond, 0)
    x = problem.x if rcond is None else truncated(problem, ranks(problem, rcond)[0])
    return [as_mpmath(value) for value in x]


def as_mpmath(value: Flint) -> Mpf:
    """A fraction as an mpmath number of 60 digits, whatever mpmath's global precision."""
    return to_mpmath(value, mpmath.mp, REFERENCE_BITS)


@cache
def context(digits: int) -> mpmath.MPContext:
    """An mpmath context of our own, which leaves the user's global precision alone."""
    mp = mpmath.MPContext()
    mp.dps = digits
    return mp


def _spectrum(problem: ExactProblem, digits: int) -> tuple[mpmath.MPContext, Mpf, Mpf, Mpf]:
    """An mpmath context, the small system's eigenvalues (ascending) and vectors, and its c."""
    mp = context(digits)
    G, c = (
        mp.matrix([[to_mpmath(x, mp) for x in row] for row in part.tolist()])
        for part in problem.small_system
    )
    return mp, *mp.eigsy(G), c


def lapack_error(m: int, n: int) -> float:
    """LAPACK's singular values are within this share of the largest, with a wide margin."""
    return 2e-15 * (min(m, n) + math.sqrt(max(m, n)))


def _rough_singular_values(problem: ExactProblem, scaled: bool = False) -> Floats | None:
    """LAPACK's, as shares of the largest; `scaled`, those of A with unit columns."""
    A = problem.floats
    sizes = abs(A).max(0 if scaled else None, initial=0)
    if not A.size or not np.all((sizes > 1e-140) & (sizes < 1e140)):
        return None
    s = np.linalg.svdvals(A / np.linalg.norm(A, axis=0) if scaled else A)
    return np.asarray(s / s[0])


def ranks(problem: ExactProblem, *thresholds: float) -> list[int]:
    """How many singular values exceed each share of the largest."""
    s = _rough_singular_values(problem)
    error = lapack_error(problem.m, problem.n)
    if s is not None and (abs(s[:, None] - thresholds) > error).all():
        return [int(np.count_nonzero(s > share)) for share in thresholds]
    if not any(thresholds):
        return [problem.rank] * len(thresholds)
    sizes = singular_values(problem)
    return [sum(size > share * sizes[0] for size in sizes) for share in thresholds]


def singular_values(problem: ExactProblem) -> list[Mpf]:
    """The nonzero singular values, descending."""
    digits = 2 * DIGITS
    while problem.rank:
        mp, values, _, _ = _spectrum(problem, digits)
        kept = list(values)[::-1][: problem.rank]
        if kept[-1] > kept[0] * mp.mpf(10) ** (DIGITS - digits):
            return [mp.sqrt(value) for value in kept]
        digits *= 2
    return []


def truncated(problem: ExactProblem, rank: int, bits: int = REFERENCE_BITS) -> list[Flint]:
    """The solution from the `rank` largest singular values, once two precisions agree on it."""
    if rank >= problem.rank:
        return problem.x
    before: Sequence[Flint] = ()
    first = int(bits * math.log10(2))
    for digits in (first << level for level in range(6)):
        mp, values, vectors, c = _spectrum(problem, digits)
        y = mp.zeros(len(c), 1)
        for i in range(len(c) - rank, len(c)):
            y += vectors[:, i] * (mp.fdot(vectors[:, i], c) / (values[i] or 1))
        x = problem.lifted(fmpq_mat(len(y), 1, [to_flint(value) for value in y]))
        if before:
            change = sum((new - old) ** 2 for new, old in zip(x, before, strict=True))
            if change * 100 ** (first - UNCHECKED_DIGITS) <= sum(value**2 for value in x):
                break
        before = x
    return x  # Only a tie between a kept and a dropped value, or a zero x, fails to settle.


def condition(problem: ExactProblem, scaled: bool = False, digits: int = COND_DIGITS) -> float:
    """The 2-norm condition number, to that many digits; `scaled`, that of A with unit columns."""
    s, error = _rough_singular_values(problem, scaled), lapack_error(problem.m, problem.n)
    if s is not None and s[-1] > 2 * error and not (scaled and problem.m < problem.n):
        low, high = significant(1 / (s[-1] + np.array([2, -2]) * error), digits)
        if low == high:
            return float(low)
    return float(significant(np.array(_enclosed_condition(problem, scaled)), digits))


def _enclosed_condition(problem: ExactProblem, scaled: bool) -> float:
    """The root of |G| |G^-1|, with the inverse enclosed in ball arithmetic.

    A largest eigenvalue is well conditioned, so float64 is enough for the norms.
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
                return float((norms[0] * norms[1]).sqrt())
        bits *= 2


def _largest_eigenvalue(M: Flint) -> Flint:
    """That of a positive definite matrix of balls, or None if they are too wide to tell."""
    n = M.nrows()
    trace = sum(M[j, j] for j in range(n))
    entries = [entry / trace for entry in M.entries()]
    if not all(entry.rad() < 1e-14 for entry in entries):
        return None
    return trace * float(np.linalg.eigvalsh(np.array(list(map(float, entries))).reshape(n, n))[-1])


def relative_residual(problem: ExactProblem, x: Exacts) -> float:
    """|b - A x| / (|A| |x| + |b|) in the 2-norm, to 10 digits."""
    if not (squared := problem.residual_squared(x)):
        return 0.0
    with ctx.workprec(128):
        size = (
            _largest_eigenvalue(arb_mat(problem.moments[0]))
            if any(problem.column_squares)
            else arb(0)
        )
        scale = (size * gram(x[:, None])[0, 0]).sqrt() + arb(problem.b_squared).sqrt()
        return float(f"{float(arb(squared).sqrt() / scale):.9e}")

"""The reference: exact where a fraction can be, and checked to 40 digits where none can."""

import math
from collections.abc import Sequence
from functools import cache

import mpmath
import numpy as np
from flint import arb, arb_mat, ctx, fmpq_mat

from lab.arithmetic.conversions import REFERENCE_BITS, Flint, Mpf, to_flint, to_float, to_mpmath
from lab.arithmetic.exact import each
from lab.arithmetic.kinds import Exacts, Numbers
from lab.reference.inputs import checked_problem, checked_rcond
from lab.reference.rational import ExactProblem, gram

DIGITS, CHECKED_DIGITS = 60, 45
CLEAR = 1e-13  # LAPACK's singular values are within this share of the largest, for each column.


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


def ranks(problem: ExactProblem, *thresholds: float) -> list[int]:
    """How many singular values exceed each share of the largest."""
    A = np.asarray(each(to_float, problem.A), float) if problem.A.dtype == object else problem.A
    if A.size and 1e-200 < abs(A).max() < 1e200:
        s = np.linalg.svdvals(A)
        if (abs(s[:, None] / s[0] - thresholds) > CLEAR * problem.n).all():
            return [int(np.count_nonzero(s > share * s[0])) for share in thresholds]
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


def truncated(problem: ExactProblem, rank: int) -> list[Flint]:
    """The solution from the `rank` largest singular values, once two precisions agree on it."""
    if rank >= problem.rank:
        return problem.x
    before: Sequence[Flint] = ()
    for digits in (DIGITS << level for level in range(6)):
        mp, values, vectors, c = _spectrum(problem, digits)
        y = mp.zeros(len(c), 1)
        for i in range(len(c) - rank, len(c)):
            y += vectors[:, i] * (mp.fdot(vectors[:, i], c) / (values[i] or 1))
        x = problem.lifted(fmpq_mat(len(y), 1, [to_flint(value) for value in y]))
        if before:
            change = sum((new - old) ** 2 for new, old in zip(x, before, strict=True))
            if change * 100**CHECKED_DIGITS <= sum(value**2 for value in x):
                break
        before = x
    return x  # Only a tie between a kept and a dropped value, or a zero x, fails to settle.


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

"""A fit's measures from bounds, for the whole batch at once.

Every figure is reported rounded. If its two bounds round alike, the exact route could give
nothing else, so a figure depends on neither the route nor the processor. The rest are left NaN.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from lab.arithmetic import FORMATS
from lab.arithmetic.kinds import Floats
from lab.fitting.stored import StoredProblem
from lab.fitting.truth import NEGLIGIBLE, SMALL, Truth
from lab.reference import pairs
from lab.reference.enclosures import SLACK, Enclosure, Inverse, lengths, safe, stacked
from lab.reference.pairs import Pair, U
from lab.reference.rounding import RSS_NUDGE, agreed, significant, thousandths
from lab.reference.solutions import COND_DIGITS, lapack_error

Levels = Callable[[int], Enclosure]

LEVELS = (0, 0), (1, 0), (1, 1), (2, 2)  # of the stored and the given solution, cheapest first
FEW = 1 / 500  # This share of a batch is quicker to do exactly than by another level.
BACKWARD_DIGITS = 8


def suits(problem: StoredProblem, truncates: bool = False) -> bool:
    (m, n), format = problem.A.shape[-2:], problem.arithmetic.format
    entries = problem.b.size * n
    return entries > SMALL and (m >= n or truncates) and FORMATS["float64"].holds(format)


def digits(
    problem: StoredProblem, solutions: tuple[Levels, Levels], x: Floats | None, each: bool
) -> Floats:
    """Those of x or else of the data; in the 2-norm, or for `each` coefficient."""
    size: Callable[[Floats], Floats] = np.abs if each else lengths
    floats, limit = problem.floats, problem.arithmetic.format.digits
    columns = np.sqrt(np.diagonal(floats.G, axis1=1, axis2=2))[:, :, None]
    tiny = SLACK * NEGLIGIBLE**0.5 * floats.b_length / safe(size(columns))
    if x is None and problem.is_unchanged:
        same_rank = np.equal(*problem.ranks).reshape(-1, 1, 1)  # It may be lower as typed.
        return np.where(same_rank, np.full(tiny.shape, limit), np.nan)
    found = np.full(tiny.shape, np.nan)
    if x is not None:
        found[~np.isfinite(x if each else abs(x).max(1, keepdims=True))] = 0
    for levels in LEVELS:
        if limit > 12 and not levels[x is None]:  # Float64 alone cannot judge so many digits.
            continue
        stored, given = (solution(level) for solution, level in zip(solutions, levels, strict=True))
        true = given if x is None else stored
        high, low, radius = stored if x is None else (x, 0.0, 0.0)
        lows = low - true.low
        error, scale = size(high - true.high + lows), size(true.high)
        doubt = SLACK * size(radius + true.radius + 2 * U * abs(lows))
        bounds = (
            np.log10(np.maximum(scale + sign * doubt, 0) / np.maximum(error - sign * doubt, 0))
            + sign * 1e-12
            for sign in (-1, 1)
        )
        figures = agreed(*(thousandths(bound, limit) for bound in bounds))
        # What may be zero has a scale of its own, which only the exact route can tell.
        is_nonzero = (scale > doubt) & (size(given.high) > tiny + SLACK * size(given.radius))
        found = np.where(np.isnan(found) & is_nonzero, figures, found)
        if np.isnan(found).any(1).mean() <= FEW:
            break
    return found


def solutions(problem: StoredProblem) -> tuple[Levels, Levels]:
    """The stored and the given one. Enclosing them also proves that both ranks are full."""
    stored = problem.floats.enclosure
    return stored, stored if problem.is_unchanged else problem.given.enclosure


def is_harmless(rcond: float, problem: StoredProblem) -> bool:
    """Whether it is too small to truncate any member, even by a near miss."""
    given = problem.floats if problem.is_unchanged else problem.given.floats
    return all(each and each.keeps_all(2 * rcond) for each in (problem.floats, given))


def truncated_solutions(truths: Sequence[Truth], sides: int) -> tuple[Levels, Levels]:
    """The same under an `rcond`, from the truths of each member and right-hand side."""

    def enclosure(which: int, level: int) -> Enclosure:
        return stacked([truth.enclosure(which, level) for truth in truths], sides)

    return partial(enclosure, 0), partial(enclosure, 1)


def cond(problem: StoredProblem) -> Floats:
    """From the eigenvalues of A^T A. Kato and Temple's bound can sharpen the least."""
    A, G, (m, n) = problem.floats.A, problem.floats.G, problem.A.shape[-2:]
    trace = safe(np.trace(G, axis1=1, axis2=2))
    G, doubt = np.where(trace[:, None, None] > 0, G, 0), (m * U + lapack_error(n, n)) * trace
    values = np.asarray(np.linalg.eigvalsh(G), float)

    def settled(least: Floats, error: Floats) -> Floats:
        ratios = ((values[:, -1] + s * doubt) / np.maximum(least - s * error, 0) for s in (-1, 1))
        return agreed(*(significant(np.sqrt(ratio), COND_DIGITS) for ratio in ratios))

    found = settled(values[:, 0], doubt)
    if n == 1 or np.isnan(found).mean() <= FEW:
        return found
    v = np.asfortranarray(np.linalg.eigh(G)[1][:, :, :1])
    length = (lengths(pairs.matmul(A, Pair(v, 0 * v)).high) / lengths(v)).ravel()
    rounding = (m + n + 10) * U * length**2 + 3 * pairs.matmul_error(n) * trace
    gap = np.maximum(values[:, 1] - doubt - length**2 - rounding, 0)
    return np.where(np.isnan(found), settled(length**2, rounding + 4 * doubt**2 / gap), found)


def rss(problem: StoredProblem, x: Floats) -> Floats:
    r, error = problem.floats.precise_residual(Pair(x, np.zeros_like(x)))
    members, m, sides = r.high.shape
    high, low = (part.mT.reshape(members * sides, m, 1) for part in r)
    total, rest = (
        part.reshape(members, 1, sides) for part in pairs.matmul(high.mT, Pair(high, 2 * low))
    )
    doubt = 2 * (pairs.matmul_error(m) * total + (2 * np.sqrt(total) + error) * error)
    doubt += 4 * U * RSS_NUDGE * total
    return agreed(*(total + (rest + RSS_NUDGE * total + e) for e in (-doubt, doubt)))


def backward_error(problem: StoredProblem, x: Floats) -> Floats:
    """The root of g^T M^-1 g over |A|, with g = A^T r and M = |x|^2 A^T A + |r|^2 I."""
    floats, (m, n) = problem.floats, problem.A.shape[-2:]
    r, r_error, g, g_error = floats.residual(Pair(x, np.zeros_like(x)))
    x_length, r_length, columns = safe(lengths(x)), lengths(r.high), floats.inverse.d
    found = np.empty_like(r_length)
    for side in range(x.shape[2]):
        k = np.s_[:, :, side, None]
        M = x_length[k] ** 2 * floats.G + r_length[k] ** 2 * np.eye(n)
        inverse = Inverse(M, (m + n + 8) * U + 3 * r_error[k] / r_length[k])
        (y, y_error), d = inverse.solve(g[k]), inverse.d
        square = (g[k] * y).sum(1, keepdims=True)
        doubt = 2 * lengths(g[k] / d) * y_error / square + (m + n + 8) * U
        doubt += np.sqrt(inverse.size / square) * lengths(columns / d) * (r_error + g_error)[k]
        value = np.sqrt(square) / lengths(columns)
        bounds = (value * (1 + SLACK * e) for e in (-doubt, doubt))
        found[k] = agreed(*(significant(bound, BACKWARD_DIGITS) for bound in bounds))
    return found

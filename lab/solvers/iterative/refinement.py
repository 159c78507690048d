"""Iterative refinement in three precisions.

A is factored once, in a low precision. The solution is kept, and corrections are solved for,
in the working precision of A. Residuals are formed and kept in a high one.
"""

import numpy as np

from lab.arithmetic import Arithmetic, Array, array
from lab.arithmetic.kinds import Mask
from lab.solvers.batches import norm, only, quotient, rounded
from lab.solvers.iterative.accuracy import Gauge
from lab.solvers.iterative.schemes import Correction, Factors, Scheme
from lab.solvers.scaling import exponent, scaled, unit_roundoff
from lab.solvers.solution import Solution, Step, bad_pivot


def correction(A: Array, b: Array, factors: Factors, r: Array, x: Array) -> Correction:
    """One step: what to add to r and x, so that r + A x = b and A^T r = 0."""
    f, g = b - np.matvec(A, rounded(x, A)) - r, -np.vecmat(r, A)
    shift = exponent(np.concatenate([f, g], axis=-1), -1)  # Or rounding them would underflow.
    dr, dx, inner = factors.correct(A, scaled(f, -shift), scaled(g, -shift))
    return scaled(rounded(dr, r), shift), scaled(dx, shift), inner


STEPS = 60
WINDOW, PATIENCE = 3, 5


class Progress:
    """Whether the corrections still shrink. One can be small by chance, so the largest of the
    last `WINDOW` must reach a new low every `PATIENCE` steps. `best` is x at that low.
    """

    def __init__(self, x: Array) -> None:
        self.recent: list[Array] = []
        self.best, self.waited = x, np.zeros(x.shape[:-1], np.intp)

    def shrinking(self, live: Mask, x: Array, change: Array, done: Mask) -> Mask:
        self.recent = [*self.recent, change][-WINDOW:]
        level = np.stack(self.recent, axis=-1).max(-1)
        if len(self.recent) == 1:
            self.best, self.lowest = x, level
        better = live & (done | (level < self.lowest) | (len(self.recent) < WINDOW))
        self.best = np.where(better[..., None], x, self.best)
        self.lowest = np.where(better, level, self.lowest)
        self.waited = np.where(better, 0, self.waited + 1)
        return self.waited < PATIENCE


def refine(
    A: Array,
    b: Array,
    factor: Arithmetic,
    residual: Arithmetic,
    scheme: Scheme,
    steps: int = STEPS,
    tolerance: float | None = None,
) -> Solution:
    """Correct x, from zero, until its relative error is measured to be within `tolerance`.

    Without one, aim for the last digit, and accept the loss of under a digit and a half. Batch
    axes of A that have length 1 share one factorisation among all of b.
    """
    if steps < 1:
        raise ValueError(f"steps must be at least 1, not {steps}")
    if tolerance is not None and not 0 < tolerance < 1:
        raise ValueError(f"tolerance is a relative error between 0 and 1, not {tolerance}")
    work, u = A.arithmetic, unit_roundoff(A)
    aim = tolerance or 2 * u
    allowed = tolerance or min(60 * work.format.u / work.format.radix, 1 / 8)

    shifts, b_shift = exponent(A, -2), exponent(b, -1)
    to_units, batch = b_shift - shifts[..., 0, :], b.shape[:-1]
    x = np.zeros_like(A, shape=(*batch, A.shape[-1]))
    factors = scheme(lambda: array(scaled(A, -shifts), factor), work, residual)
    A, b = scaled(array(A, residual), -shifts), scaled(array(b, residual), -b_shift)
    gauge, progress, r = Gauge(A, b, factors, -shifts[..., 0, :]), Progress(x), np.zeros_like(b)

    def error_of(x: Array, wanted: Mask) -> tuple[Array, Array]:
        """As the user will get it: scaling back can underflow."""
        return gauge.error(scaled(scaled(x, to_units), -to_units), wanted)

    history: list[Step] = []
    live, converged, taken = np.ones(batch, bool), np.zeros(batch, bool), np.zeros(batch, np.intp)
    while live.any() and len(history) < steps:
        dr, dx, inner = correction(A, only(live, b), factors, only(live, r), only(live, x))
        r, x, taken = r + dr, x + dx, taken + live
        history.append(Step(scaled(x, to_units), quotient(norm(dx), norm(x)), inner))
        live = live & np.isfinite(x).all(-1)
        change, size = gauge.length(only(live, dx)), gauge.size(only(live, x))
        if (small := live & (change <= max(aim, 2 * u) * size)).any():
            error, doubt = error_of(x, small)
            converged = converged | small & (error <= aim) & (error + doubt <= allowed)
        live = live & ~converged & progress.shrinking(live, x, change, converged)

    x, reasons = progress.best, {}
    if (unsure := ~converged & np.isfinite(x).all(-1)).any():
        error, doubt = error_of(x, unsure)
        converged = converged | unsure & (error + doubt <= allowed)
        settled = ~live & (4 * progress.lowest < error * gauge.size(only(unsure, x)))
        causes = {
            f"residuals in {residual} are too inexact to confirm the answer": (error < 4 * doubt),
            factors.settled_wrongly: settled,
            "the corrections were still shrinking": live,
            "the corrections stopped shrinking": ~live,
        }
        first = np.argmax(list(causes.values()), axis=0)
        reasons = {text: unsure & ~converged & (first == k) for k, text in enumerate(causes)}
    if factor != work and (cure := factor.cure_for_stalling(A.shape[-2])):
        reasons[f"in the factorisation, {cure}"] = ~converged
    failed = bad_pivot(factors.pivots)
    return Solution(scaled(x, to_units), None, failed, converged, taken, tuple(history), reasons)

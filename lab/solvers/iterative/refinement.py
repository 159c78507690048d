"""Iterative refinement in three precisions.

A is factored once, in a low precision. The solution is kept, and corrections are solved for,
in the working precision of A. Residuals are formed in a high one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lab.arithmetic import Arithmetic, array
from lab.solvers.batches import diagonal, norm, quotient, rounded
from lab.solvers.direct.reflections import householder_qr
from lab.solvers.iterative.gmres import gmres
from lab.solvers.scaling import exponent, scaled, unit_roundoff
from lab.solvers.solution import Array, Solution, Step, bad_pivot
from lab.solvers.triangular import back_substitute, forward_substitute

STEPS, PATIENCE = 60, 5


class System(NamedTuple):
    """A and b in the residual's precision; Q and R in the working one."""

    A: Array
    b: Array
    Q: Array
    R: Array

    def residuals(self, r: Array, x: Array) -> tuple[Array, Array, Any]:
        """b - r - A x and -A^T r, scaled so that they survive rounding; and the scale."""
        r, x = rounded(r, self.A), rounded(x, self.A)
        f, g = self.b - np.matvec(self.A, x) - r, -np.vecmat(r, self.A)
        shift = exponent(np.concatenate([f, g], axis=-1), -1)
        return scaled(f, -shift), scaled(g, -shift), shift


def solve_augmented(Q: Array, R: Array, f: Array, g: Array) -> tuple[Array, Array]:
    """Solve dr + A dx = f and A^T dr = g, taking A to be Q R."""
    d = np.vecmat(f, Q) - forward_substitute(R.mT, g)
    return f - np.matvec(Q, d), back_substitute(R, d)


def plain(system: System, f: Array, g: Array) -> tuple[Array, Array, Any]:
    """Solve the same problem for the residual, with r left at zero.

    It settles where the computed Q is orthogonal to the residual. That is the right place
    only if the residual is small.
    """
    _, _, Q, R = system
    f = rounded(f, Q)
    return np.zeros_like(f), back_substitute(R, np.vecmat(f, Q)), 0


def bjorck(system: System, f: Array, g: Array) -> tuple[Array, Array, Any]:
    """Correct r along with x. Converges for any residual, while cond(A) u_factor is below 1."""
    _, _, Q, R = system
    return *solve_augmented(Q, R, rounded(f, Q), rounded(g, Q)), 0


def bjorck_gmres(system: System, f: Array, g: Array) -> tuple[Array, Array, Any]:
    """Björck's correction by GMRES, for which the factors need only be a preconditioner."""
    A, _, work, R = system
    m, n = A.shape[-2:]
    Q, R = rounded(work, A), rounded(R, A)
    # Measuring r in units of the smallest pivot balances the two halves of the system.
    unit = exponent(abs(diagonal(R)).min(-1, keepdims=True), -1)

    def preconditioned(f: Array, g: Array) -> Array:
        dr, dx = solve_augmented(Q, R, f, g)
        return rounded(np.concatenate([scaled(dr, -unit), dx], axis=-1), work)

    def multiply(z: Array) -> Array:
        z = rounded(z, A)
        r, x = scaled(z[..., :m], unit), z[..., m:]
        return preconditioned(r + np.matvec(A, x), np.vecmat(r, A))

    z, inner = gmres(multiply, preconditioned(f, g), 4 * unit_roundoff(work), 4 * n + 10)
    return scaled(z[..., :m], unit), z[..., m:], inner


Scheme = Callable[[System, Array, Array], tuple[Array, Array, Any]]
SCHEMES: dict[str, Scheme] = {"plain": plain, "bjorck": bjorck, "gmres": bjorck_gmres}


def refine(
    A: Array, b: Array, factor: Arithmetic, residual: Arithmetic, scheme: Scheme
) -> Solution:
    """Correct x, from zero, until the corrections are negligible or stop shrinking."""
    shifts, b_shift = exponent(A, -2), exponent(b, -1)
    Q, R = householder_qr(array(scaled(A, -shifts), factor))
    Q, R = rounded(Q, A), rounded(R, A)
    high = scaled(array(A, residual), -shifts), scaled(array(b, residual), -b_shift)
    system, u, batch = System(*high, Q, R), unit_roundoff(A), A.shape[:-2]
    size_of_b, to_units = norm(scaled(b, -b_shift)), b_shift - shifts[..., 0, :]

    r, x = np.zeros_like(b), np.zeros_like(diagonal(R))
    best, smallest = x, np.zeros_like(size_of_b)
    history: list[Step] = []
    live, waited, steps = np.ones(batch, bool), np.zeros(batch, int), np.zeros(batch, int)
    while live.any() and len(history) < STEPS:
        f, g, shift = system.residuals(r, x)
        dr, dx, inner = scheme(system, *(np.where(live[..., None], v, 0) for v in (f, g)))
        dr, dx = scaled(dr, shift), scaled(dx, shift)
        r, x, change = r + dr, x + dx, norm(dx)
        done = (change <= 2 * u * norm(x)) & (norm(dr) <= 4 * u * size_of_b)
        better = live & (done | (change < smallest) | (not history))
        best, smallest = np.where(better[..., None], x, best), np.where(better, change, smallest)
        steps, waited = steps + live, np.where(better, 0, waited + live)
        live = live & ~done & (waited < PATIENCE) & np.isfinite(change)
        history.append(Step(scaled(x, to_units), quotient(change, norm(x)), inner))

    # Corrections that stall while small have met the noise in the residual; others have failed.
    scale = np.maximum(norm(best), quotient(size_of_b, norm(R, axis=(-2, -1))))
    converged = (smallest <= 2 * u * scale) | ~live & (smallest <= np.sqrt(u) * scale)
    solution = Solution(scaled(best, to_units), None, bad_pivot(diagonal(R)), converged, steps)
    solution.history = tuple(history)
    if scheme is plain:
        left = rounded(norm(system.b - np.matvec(system.A, rounded(best, system.A))), b)
        solution.warnings[PLAIN_WARNING] = left > np.sqrt(u) * size_of_b
    work: Any = A
    if factor != work.arithmetic and (cure := factor.cure_for_stalling(A.shape[-2])):
        solution.warnings[f"in the factorisation, {cure}"] = ~converged
    return solution


PLAIN_WARNING = (
    "the residual is large, so plain refinement may have settled on a wrong answer; "
    "scheme='bjorck' does not"
)

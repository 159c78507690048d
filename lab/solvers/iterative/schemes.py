"""The schemes of refinement: how low-precision factors turn residuals into corrections."""

from collections.abc import Callable
from functools import cached_property
from typing import Protocol

import numpy as np

from lab.arithmetic import Arithmetic, Array, array
from lab.arithmetic.kinds import Integers
from lab.solvers.batches import diagonal, matvec, rounded
from lab.solvers.direct.elimination import lu_decomposition, solve_factored, solve_transposed
from lab.solvers.direct.reflections import householder_qr
from lab.solvers.iterative.gmres import gmres
from lab.solvers.scaling import exponent, scaled, unit_roundoff
from lab.solvers.triangular import back_substitute, forward_substitute, leading

Correction = tuple[Array, Array, Integers | int]  # dr, dx and the Krylov steps they took


def solve_augmented(Q: Array, R: Array, f: Array, g: Array) -> tuple[Array, Array]:
    """Solve dr + A dx = f and A^T dr = g, taking A to be Q R."""
    d = np.vecmat(f, Q) - forward_substitute(R.mT, g)
    return f - np.matvec(Q, d), back_substitute(R, d)


class QR:
    """Householder's factors, made in one arithmetic and used in the working one."""

    settled_wrongly = "the corrections became small while the answer was still wrong"

    def __init__(self, matrix: Callable[[], Array], work: Arithmetic, residual: Arithmetic) -> None:
        self.Q, self.R = (array(part, work) for part in householder_qr(matrix()))
        self.pivots = diagonal(self.R)
        self.wide_R = array(leading(self.R, abs(self.pivots) > 0), residual)  # safe to divide by

    def divide(self, v: Array) -> Array:
        return back_substitute(self.wide_R, v)

    def divide_transposed(self, v: Array) -> Array:
        return forward_substitute(self.wide_R.mT, v)


class Plain(QR):
    """Solve the same problem for the residual, with r left at zero.

    It settles where the computed Q is orthogonal to the residual. That is the right place
    only if the residual is small.
    """

    settled_wrongly = (
        "it settled on a wrong answer, where the residual is orthogonal to the computed Q "
        "and not to A: try scheme='bjorck'"
    )

    def correct(self, _A: Array, f: Array, _g: Array) -> Correction:
        f = rounded(f, self.Q)
        return np.zeros_like(f), back_substitute(self.R, np.vecmat(f, self.Q)), 0


class Bjorck(QR):
    """Correct r along with x. Converges for any residual, while cond(A) u_factor is below 1."""

    def correct(self, _A: Array, f: Array, g: Array) -> Correction:
        return *solve_augmented(self.Q, self.R, rounded(f, self.Q), rounded(g, self.Q)), 0


class BjorckGmres(QR):
    """Björck's correction by GMRES, for which the factors need only be a preconditioner."""

    @cached_property
    def wide_Q(self) -> Array:
        return rounded(self.Q, self.wide_R)

    def correct(self, A: Array, f: Array, g: Array) -> Correction:
        m, n = A.shape[-2:]
        # Measuring r in units of the smallest pivot balances the two halves of the system.
        unit = exponent(abs(self.pivots).min(-1, keepdims=True), -1)

        def preconditioned(f: Array, g: Array) -> Array:
            dr, dx = solve_augmented(self.wide_Q, self.wide_R, f, g)
            return rounded(np.concatenate([scaled(dr, -unit), dx], axis=-1), self.Q)

        def multiply(z: Array) -> Array:
            z = rounded(z, A)
            r, x = scaled(z[..., :m], unit), z[..., m:]
            return preconditioned(r + np.matvec(A, x), np.vecmat(r, A))

        z, inner = gmres(multiply, preconditioned(f, g), 4 * unit_roundoff(self.Q), 4 * n + 10)
        return scaled(z[..., :m], unit), z[..., m:], inner


class PlainLU:
    """Solve for the residual with the factors of a square A. Needs cond(A) u_factor below 1."""

    settled_wrongly = QR.settled_wrongly

    def __init__(self, matrix: Callable[[], Array], work: Arithmetic, residual: Arithmetic) -> None:
        factors = lu_decomposition(matrix())
        self.L, self.U, self.rows = array(factors.L, work), array(factors.U, work), factors.rows
        self.pivots = diagonal(self.U)
        self.wide_L = array(self.L, residual)
        self.wide_U = array(leading(self.U, abs(self.pivots) > 0), residual)  # safe to divide by

    def correct(self, _A: Array, f: Array, _g: Array) -> Correction:
        f = rounded(f, self.U)
        return np.zeros_like(f), solve_factored(self.L, self.U, self.rows, f), 0

    def divide(self, v: Array) -> Array:
        return solve_factored(self.wide_L, self.wide_U, self.rows, v)

    def divide_transposed(self, v: Array) -> Array:
        return solve_transposed(self.wide_L, self.wide_U, self.rows, v)


class GmresLU(PlainLU):
    """Carson and Higham's: the factors only precondition GMRES, so cond(A) may be far larger."""

    def correct(self, A: Array, f: Array, _g: Array) -> Correction:
        def multiply(z: Array) -> Array:
            return rounded(self.divide(matvec(A, rounded(z, A))), self.U)

        start = rounded(self.divide(f), self.U)
        dx, inner = gmres(multiply, start, 4 * unit_roundoff(self.U), max(A.shape[-1], 1))
        return np.zeros_like(dx), dx, inner


class Factors(Protocol):
    """All that refinement asks of a factorisation.

    `divide` and `divide_transposed` apply the inverse of a square M and of its transpose, in the
    residual's arithmetic. M is such that A / M has nearly orthonormal columns: R, or L U.
    """

    pivots: Array
    settled_wrongly: str  # what to say if the corrections vanish at a wrong x

    def correct(self, A: Array, f: Array, g: Array, /) -> Correction:
        """Roughly solve dr + A dx = f and A^T dr = g, from the residual's arithmetic into the
        working one. Zeros give zeros.
        """

    def divide(self, v: Array) -> Array: ...

    def divide_transposed(self, v: Array) -> Array: ...


# Takes a maker of A in the factors' arithmetic (so that no caller keeps that copy alive), the
# working arithmetic and the residual's.
Scheme = Callable[[Callable[[], Array], Arithmetic, Arithmetic], Factors]
SCHEMES: dict[str, Scheme] = {"plain": Plain, "bjorck": Bjorck, "gmres": BjorckGmres}
# A square system leaves no residual to correct, so there Björck's scheme is the plain one.
LU_SCHEMES: dict[str, Scheme] = {"plain": PlainLU, "bjorck": PlainLU, "gmres": GmresLU}
FACTORISATIONS = {"qr": SCHEMES, "lu": LU_SCHEMES}

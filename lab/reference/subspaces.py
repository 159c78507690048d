"""Enclose a truncated solution, from LAPACK's singular vectors and their exact residual."""

from functools import cached_property

import numpy as np
from flint import arb_mat, ctx

from lab.arithmetic.conversions import Flint, exact
from lab.arithmetic.kinds import Floats
from lab.reference.enclosures import SAFE, Enclosure, around
from lab.reference.inputs import nearest_floats
from lab.reference.rational import ExactProblem, as_matrix
from lab.reference.solutions import lapack_error

BITS, STEPS = 256, 12


def _floats(M: Flint) -> Floats:
    return np.fromiter(map(float, M.entries()), float).reshape(M.nrows(), M.ncols())


class TruncatedProblem:
    """The solution from the `rank` largest singular values, to a relative `tolerance`.

    Both bounds rest on this: for symmetric matrices, |f(M + E) - f(M)| <= L |E| in the Frobenius
    norm, if L bounds the slope of f between their eigenvalues. Here f is 1/t or, if t is cut, 0.
    """

    def __init__(self, problem: ExactProblem, rank: int, tolerance: float) -> None:
        self.problem, self.rank, self.tolerance = problem, rank, tolerance
        A, self.b = problem.floats, nearest_floats(problem.b)
        self.unknown = Enclosure.unknown(problem.n)
        self.is_clear = 0 < rank <= min(A.shape) and all(
            1 / SAFE < abs(X).max() < SAFE for X in (A, self.b)
        )
        if self.is_clear:
            self.U, self.s, self.Vt = np.linalg.svd(A, full_matrices=False)
            self.error = lapack_error(*A.shape) * self.s[0]
            self.kept, self.cut = np.append(self.s, 0)[rank - 1 : rank + 1]
            self.is_clear = self.kept - self.cut > 100 * self.error

    def enclosure(self, level: int) -> Enclosure:
        return self.unknown if not self.is_clear else self._refined if level else self._rough

    @cached_property
    def _rough(self) -> Enclosure:
        """M is [0 A; A^T 0], and E is LAPACK's backward error."""
        k, slope = self.rank, 1 / (self.kept * (self.kept - self.cut))
        x = self.b @ self.U[:, :k] / self.s[:k] @ self.Vt[:k]
        radius = 4 * slope * len(self.s) ** 0.5 * self.error * np.linalg.norm(self.b)
        return Enclosure(x, np.zeros_like(x), np.full_like(x, radius))

    @cached_property
    def _refined(self) -> Enclosure:
        """M is the small system's G. If G X = X T + R, a change of 2 |R| makes X invariant."""
        k, squares, wide = self.rank, self.s**2, self.problem.m < self.problem.n
        V, slope = self.U if wide else self.Vt.T, 1 / (self.kept**2 * (self.kept**2 - self.cut**2))
        with ctx.workprec(BITS):
            G, c = map(arb_mat, self.problem.small_system)
            growth = 4 * slope * np.linalg.norm(_floats(c)) * (self.s[0] if wide else 1)
            X, T = arb_mat(V[:, :k].tolist()), arb_mat(np.diag(squares[:k]).tolist())
            wanted, moved = self.tolerance * np.linalg.norm(self._rough.high), 0.0
            for _ in range(STEPS):  # Newton's method, with the Jacobian that LAPACK found
                R = _floats(G * X - X * T)
                radius = growth * (np.linalg.norm(R) + squares.sum() * k * 2.0 ** (20 - BITS))
                if radius <= wanted:
                    break
                W = V.T @ R
                turn = V[:, k:] @ (W[k:] / (squares[:k] - squares[k:, None]))
                X, T = X + arb_mat(turn.tolist()), T + arb_mat(W[:k].tolist())
                if not (moved := moved + float(np.linalg.norm(turn))) < 0.1:
                    return self.unknown  # X might be near some other invariant subspace.
            else:
                return self.unknown
            y = X * (X.transpose() * (G * X)).solve(X.transpose() * c, nonstop=True)
            x = (arb_mat(as_matrix(self.problem.A.T)) * y if wide else y).entries()
        if not all(value.is_finite() for value in x):
            return self.unknown
        radius += 2 * max(float(value.rad()) for value in x)
        return around([exact(value.mid().fmpq()) for value in x], radius)

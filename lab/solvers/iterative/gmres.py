"""GMRES: the x in a growing Krylov space that leaves the smallest residual of M x = b."""

from collections.abc import Callable

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers
from lab.solvers.batches import diagonal, norm, only, quotient
from lab.solvers.direct.rotations import rotation
from lab.solvers.triangular import back_substitute, leading


class KrylovSpace:
    """An orthonormal basis V, and the problem on it rotated into a triangle: R y = g, x = V y."""

    def __init__(self, b: Array) -> None:
        self.g = [norm(b)]  # Its last entry is the residual that x leaves.
        self.V = [quotient(b, self.g[0][..., None])]
        self.columns: list[Array] = []  # of R
        self.rotations: list[tuple[Array, Array]] = []

    def extend(self, w: Array) -> None:
        """One step, given w = M times the newest vector of V."""
        h = []
        for v in self.V:  # Arnoldi's process, by modified Gram-Schmidt
            h.append(np.vecdot(v, w))
            w = w - h[-1][..., None] * v
        below = norm(w)
        self.V.append(quotient(w, below[..., None]))
        for i, (c, s) in enumerate(self.rotations):
            h[i], h[i + 1] = c * h[i] + s * h[i + 1], c * h[i + 1] - s * h[i]
        c, s, h[-1] = rotation(h[-1], below)
        self.rotations.append((c, s))
        self.columns.append(np.stack(h, axis=-1))
        self.g[-1:] = c * self.g[-1], -s * self.g[-1]

    def solution(self) -> Array:
        """x = V y. A step that was given w = 0 has no part in it."""
        g = np.stack(self.g[:-1], axis=-1)
        R = np.zeros_like(g, shape=(*g.shape, g.shape[-1]))
        for k, column in enumerate(self.columns):
            R[..., : k + 1, k] = column
        used = diagonal(R) > 0
        y = back_substitute(leading(R, used), np.where(used, g, 0))
        return np.matvec(np.stack(self.V[:-1], axis=-1), y)


def gmres(
    multiply: Callable[[Array], Array], b: Array, tolerance: float, limit: int
) -> tuple[Array, Integers]:
    """Solve multiply(x) = b to a relative residual of `tolerance`; give x and the steps taken."""
    space = KrylovSpace(b)
    start = space.g[0]
    live, steps = start > 0, np.zeros(b.shape[:-1], np.intp)
    for _ in range(limit):
        space.extend(multiply(only(live, space.V[-1])))
        steps += live
        live = live & (abs(space.g[-1]) > tolerance * start)
        if not live.any():
            break
    return space.solution(), steps

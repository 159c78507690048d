"""GMRES, for the corrections of iterative refinement."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lab.solvers.batches import diagonal, norm, quotient
from lab.solvers.direct.rotations import rotation
from lab.solvers.solution import Array
from lab.solvers.triangular import back_substitute, leading


def gmres(
    multiply: Callable[[Array], Array], b: Array, tolerance: float, limit: int
) -> tuple[Array, Any]:
    """Solve multiply(x) = b over a growing Krylov space; give x and the iterations taken."""
    batch, start = b.shape[:-1], norm(b)
    basis = [quotient(b, start[..., None])]
    rotations: list[tuple[Array, Array]] = []
    R = np.zeros_like(b, shape=(*batch, limit, limit))
    g = np.zeros_like(b, shape=(*batch, limit + 1))  # b, in the rotated basis
    g[..., 0], iterations, live = start, np.zeros(batch, int), start > 0
    for k in range(limit):
        w, h = multiply(np.where(live[..., None], basis[k], 0)), []
        for v in basis:  # Arnoldi's process, by modified Gram-Schmidt
            h.append(np.vecdot(v, w))
            w = w - h[-1][..., None] * v
        below = norm(w)
        basis.append(quotient(w, below[..., None]))
        for i, (c, s) in enumerate(rotations):
            h[i], h[i + 1] = c * h[i] + s * h[i + 1], c * h[i + 1] - s * h[i]
        c, s, h[k] = rotation(h[k], below)
        rotations.append((c, s))
        R[..., : k + 1, k] = np.stack(h, axis=-1)
        g[..., k], g[..., k + 1] = c * g[..., k], -s * g[..., k]
        iterations += live
        live = live & (abs(g[..., k + 1]) > tolerance * start)
        if not live.any():
            break
    R = R[..., : k + 1, : k + 1]
    used = diagonal(R) > 0
    y = back_substitute(leading(R, used), np.where(used, g[..., : k + 1], 0))
    return np.matvec(np.stack(basis[:-1], axis=-1), y), iterations

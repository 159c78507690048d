"""Least squares in which each point's unknowns meet only those of the cameras that see it.

Each point has a block of rows [P B]: P multiplies its own unknowns, and B = [C b] holds the columns
of its cameras and the right-hand side. Eliminating the point leaves R x + Y y = c, which gives it
once the cameras y are known, and a remainder in y alone. The points are one batch.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers
from lab.solvers.batches import workspace
from lab.solvers.direct.normal_equations import cholesky, gram, solve_positive_definite
from lab.solvers.direct.reflections import householder, reflect, triangularise
from lab.solvers.triangular import forward_substitute


class Group(NamedTuple):
    """Points that the same cameras see."""

    members: Integers
    columns: Integers  # where the columns of their B belong among those of all cameras, and b


class Layout(NamedTuple):
    groups: list[Group]
    width: int  # the columns of all cameras, without b
    held: int  # how many of the first are not unknowns


class Eliminated(NamedTuple):
    R: Array
    Y: Array  # with c as its last column
    y: Array


Elimination = Callable[[Array, Array, Array, Layout], Eliminated]


def by_schur(P: Array, B: Array, d: Array, layout: Layout) -> Eliminated:
    """Helmert's blocking: add up the Schur complements of the blocks' normal equations.

    The error is u cond^2, and the subtraction can leave the sum indefinite. d damps the cameras.
    """
    R = cholesky(gram(P))
    Y = forward_substitute(R.mT, P.mT @ B)
    return Eliminated(R, Y, _solve_sum(gram(B) - gram(Y), d, layout))


def by_qr(P: Array, B: Array, d: Array, layout: Layout) -> Eliminated:
    """Reflect each P to a triangle, and solve the rows that are left by QR too. Backward stable."""
    R, Y, rest = _reflected(P, B)
    return Eliminated(R, Y, _solve_stack(rest, d, layout))


def by_qr_then_normal(P: Array, B: Array, d: Array, layout: Layout) -> Eliminated:
    """Reflect, and then form the normal equations of the cameras alone, with no subtraction."""
    R, Y, rest = _reflected(P, B)
    return Eliminated(R, Y, _solve_sum(gram(rest), d, layout))


ELIMINATIONS: dict[str, Elimination] = {
    "schur": by_schur,
    "qr": by_qr,
    "qr_normal": by_qr_then_normal,
}


def _reflected(P: Array, B: Array) -> tuple[Array, Array, Array]:
    """R, and Q^T B split into the rows beside R and those below."""
    n, B = P.shape[-1], workspace(B)
    reflectors, R = triangularise(P, n)
    for k, H in enumerate(reflectors):
        reflect(H, B[:, k:])
    return R, B[:, :n], B[:, n:]


def _solve_sum(parts: Array, d: Array, layout: Layout) -> Array:
    """Add up each point's share of the cameras' normal equations, and solve them."""
    groups, width, held = layout
    G = np.zeros_like(d, shape=(width + 1, width + 1))
    for members, columns in groups:
        G[columns[:, None], columns] += parts[members].sum(0)
    return solve_positive_definite(G[held:-1, held:-1] + np.diag(d * d), G[held:-1, -1]).x


def _solve_stack(parts: Array, d: Array, layout: Layout) -> Array:
    """Stack each point's rows of the cameras' least-squares problem, and solve it."""
    groups, width, held = layout
    stack = [np.column_stack([np.diag(d), np.zeros_like(d)])]
    for members, columns in groups:
        rows, n = parts[members].reshape(-1, len(columns)), len(columns) - 1
        if len(rows) > n:  # Their triangle says as much, and is found before the zeros come in.
            _, rows = triangularise(rows, n)
        wide = np.zeros_like(d, shape=(len(rows), width + 1))
        wide[:, columns] = rows
        stack.append(wide[:, held:])
    A = np.concatenate(stack[::-1])
    return householder(A[:, :-1], A[:, -1]).x

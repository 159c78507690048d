"""Gaussian elimination for square systems, with no, partial or complete pivoting."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Floats, Integers
from lab.solvers.batches import identity, outer, quotient, swap_columns, workspace
from lab.solvers.direct.normal_equations import solve_positive_definite
from lab.solvers.right_sides import as_columns, augment, shaped_like
from lab.solvers.solution import Solution
from lab.solvers.triangular import back_substitute, forward_substitute, solve_triangle


def eliminate(W: Array, k: int) -> None:
    """Clear column k below the diagonal, and keep the multipliers in place of the zeros."""
    W[..., k + 1 :, k] = multipliers = quotient(W[..., k + 1 :, k], W[..., k, k, None])
    rest = W[..., k + 1 :, k + 1 :]
    rest -= outer(multipliers, W[..., k, k + 1 :])


# Each rule finds the row and the column of the pivot, in the block that is left to eliminate.
Pivoting = Callable[[Array], tuple[int | Integers, int | Integers]]


def no_pivoting(block: Array) -> tuple[int, int]:
    """A rule for `lu_decomposition`: take the pivot as it comes.

    A small pivot makes large multipliers, whose products swamp the rows below.
    """
    return 0, 0


def partial_pivoting(block: Array) -> tuple[Integers, int]:
    """A rule for `lu_decomposition`: take the largest entry of the column as the pivot.

    No multiplier exceeds 1. Entries can double at each step, but they almost never do.
    """
    return abs(block[..., 0]).argmax(-1), 0


def complete_pivoting(block: Array) -> tuple[Integers, Integers]:
    """A rule for `lu_decomposition`: take the largest entry that is left as the pivot.

    Entries grow very slowly, at the price of n^3 / 3 comparisons.
    """
    *batch, m, n = block.shape
    return np.divmod(abs(block).reshape(*batch, m * n).argmax(-1), n)


class LU(NamedTuple):
    """A[rows][:, columns] = L U. W holds U, and below it L without its diagonal of ones."""

    W: Array
    rows: Integers
    columns: Integers

    @property
    def L(self) -> Array:
        m, n = self.W.shape[-2:]
        below = np.tri(m, min(m, n), -1, bool)
        return np.where(below, self.W[..., :m], identity(self.W, m, min(m, n)))

    @property
    def U(self) -> Array:
        return np.triu(self.W[..., : self.W.shape[-1], :])


def lu_decomposition(
    A: Array,
    pivoting: Pivoting = partial_pivoting,
    n: int | None = None,
    inspect: Callable[[Array], object] = lambda block: None,
) -> LU:
    """Factor A in 2 n^3 / 3 operations. The backward error is about u times the growth.

    Columns after the first `n` are only carried along.
    `inspect` sees the live columns of each stage.
    """
    *batch, m, width = A.shape
    n, W = width if n is None else n, workspace(A)
    rows, columns = (np.zeros((*batch, 1, size), np.intp) + np.arange(size) for size in (m, n))
    transposed = W.mT
    for k in range(min(m, n)):
        inspect(W[..., k:n])
        i, j = pivoting(W[..., k:, k:n])
        swap_columns(k, k + i, transposed, rows)
        swap_columns(k, k + j, W, columns)
        eliminate(W, k)
    return LU(W, rows[..., 0, :], columns[..., 0, :])


def solve_factored(L: Array, U: Array, rows: Integers, b: Array) -> Array:
    """Solve A x = b, given A[rows] = L U, in 2 n^2 operations."""
    B = np.take_along_axis(as_columns(L, b), rows[..., None], axis=-2)
    return back_substitute(U, forward_substitute(L, shaped_like(B, b)))


def solve_transposed(L: Array, U: Array, rows: Integers, b: Array) -> Array:
    """Solve A^T x = b with the same factors."""
    X = as_columns(L, back_substitute(L.mT, forward_substitute(U.mT, b)))
    return shaped_like(np.take_along_axis(X, np.argsort(rows)[..., None], axis=-2), b)


def gauss(A: Array, b: Array, pivoting: Pivoting) -> Solution:
    """Eliminate in [A b], as one does by hand, and substitute back."""
    n, peaks = A.shape[-1], [np.zeros_like(A, shape=A.shape[:-2])]

    def note_peak(stage: Array) -> None:
        peaks.extend([stage.max((-2, -1)), stage.min((-2, -1))])

    W, _, columns = lu_decomposition(augment(A, b), pivoting, n, note_peak)
    solution = solve_triangle(W[..., :n], shaped_like(W[..., n:], b))
    X = np.take_along_axis(as_columns(A, solution.x), np.argsort(columns)[..., None], axis=-2)
    return Solution(
        shaped_like(X, b), failed=solution.failed, growth=growth(A, np.stack(peaks, -1))
    )


def growth(A: Array, entries: Array) -> Floats:
    """The largest of `entries` over the largest entry of A, and at least 1."""
    peak = np.asarray(abs(entries).max(-1, initial=0))
    start = np.asarray(abs(A).max((-2, -1), initial=0))
    with np.errstate(all="ignore"):  # After an overflow, later stages are NaN.
        ratio = np.nan_to_num(peak / start, nan=np.inf, posinf=np.inf)
    return np.where(start > 0, np.maximum(ratio, 1), 1.0)


def by_cholesky(A: Array, b: Array) -> Solution:
    """Elimination that keeps the symmetry of A. While its pivots are positive, no entry grows."""
    solution = solve_positive_definite(A, b)
    solution.growth = np.where(np.asarray(solution.failed) < 0, 1.0, np.nan)
    return solution


def lu_nopivot(A: Array, b: Array) -> Solution:
    return gauss(A, b, no_pivoting)


def lu(A: Array, b: Array) -> Solution:
    return gauss(A, b, partial_pivoting)


def lu_complete(A: Array, b: Array) -> Solution:
    return gauss(A, b, complete_pivoting)

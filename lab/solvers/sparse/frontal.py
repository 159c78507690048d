"""Sparse normal equations, eliminated a group of unknowns at a time in small dense fronts.

A is a SciPy sparse matrix, whose entries are rounded to the arithmetic of b.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers
from lab.solvers.solution import Solution
from lab.solvers.triangular import back_substitute

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array

Sparse: TypeAlias = "csr_array | csc_array"
# Some rows of the Cholesky factor of [A b]: the columns they touch, and their entries.
Front = tuple[Integers, Array]


def sparse_gram(A: Sparse, b: Array) -> tuple[Integers, Integers, Array]:
    """The upper triangle of A^T [A b], row by row: where rows start, columns, and values."""
    (m, n), coo = A.shape, A.tocoo()
    rows, columns = np.append(coo.row, np.arange(m)), np.append(coo.col, np.full(m, n))
    entries = np.lexsort((columns, rows))
    rows, columns, values = rows[entries], columns[entries], np.concatenate([coo.data, b])[entries]
    # Each entry of A meets itself and the entries to its right.
    counts = np.where(columns < n, np.searchsorted(rows, rows, "right") - np.arange(len(rows)), 0)
    left = np.repeat(np.arange(len(rows)), counts)
    right = left + np.arange(len(left)) - np.repeat(np.cumsum(counts) - counts, counts)
    places = columns[left] * (n + 1) + columns[right]
    by_place = np.argsort(places, kind="stable")
    products = values[left[by_place]] * values[right[by_place]]
    places, firsts, lengths = np.unique(places[by_place], return_index=True, return_counts=True)
    sums = np.zeros_like(b, shape=len(places))
    for length in np.unique(lengths):  # All the sums of one length at once.
        alike = lengths == length
        sums[alike] = products[firsts[alike, None] + np.arange(length)].sum(-1)
    return np.searchsorted(places, np.arange(n + 1) * (n + 1)), places % (n + 1), sums


def fronts(A: Sparse, b: Array, bounds: Integers) -> Iterator[Front]:
    """Eliminate the unknowns between each two `bounds`, and hand what is left to a later front."""
    starts, columns, values = sparse_gram(A, b)
    last_column = np.array([A.shape[1]])
    waiting: dict[int, list[Front]] = defaultdict(list)
    for first, last in pairwise(bounds):
        own, handed = slice(starts[first], starts[last]), waiting.pop(first, [])
        touched = [np.arange(first, last), columns[own], last_column, *(i for i, _ in handed)]
        indices = np.unique(np.concatenate(touched))
        if len(handed) == 1 and len(handed[0][0]) == len(indices):
            F = handed.pop()[1]
        else:
            F = np.zeros_like(b, shape=(len(indices), len(indices)))
        for theirs, update in handed:
            places = np.searchsorted(indices, theirs)
            F[places[:, None], places] += update
        rows = np.repeat(np.arange(last - first), np.diff(starts[first : last + 1]))
        F[rows, np.searchsorted(indices, columns[own])] += values[own]
        for k in range(last - first):  # Cholesky, which reads the upper triangle alone
            F[k, k] = np.sqrt(F[k, k])
            row = F[k, k + 1 :]
            row /= F[k, k]
            F[k + 1 :, k + 1 :] -= row[:, None] * row
        size = last - first
        yield indices, F[:size].copy()
        if len(indices) > size + 1:
            receiver = bounds[np.searchsorted(bounds, indices[size], "right") - 1]
            waiting[receiver].append((indices[size:], F[size:, size:]))


def solve_by_fronts(A: Sparse, b: Array, order: Integers, bounds: Integers) -> Solution:
    """Eliminate the unknowns in `order`, in groups, and substitute back."""
    if b.shape != A.shape[:1]:
        raise ValueError(f"b needs one entry for each of the {A.shape[0]} rows of A, not {b.shape}")
    if not np.array_equal(np.sort(order), np.arange(A.shape[1])):
        raise ValueError("the order must name each unknown once")
    x, failed = np.zeros_like(b, shape=A.shape[1]), -1
    for indices, R in reversed(list(fronts(A.tocsc()[:, order], b, bounds))):
        size = len(R)
        known = np.matvec(R[:, size:-1], x[indices[size:-1]])
        x[indices[:size]] = back_substitute(R[:, :size], R[:, -1] - known)
        if not (pivots := R[range(size), range(size)] > 0).all():
            failed = indices[pivots.argmin()]
    return Solution(x[np.argsort(order)], failed=failed)

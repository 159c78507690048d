"""Two orders in which to eliminate the unknowns of a survey network."""

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers
from lab.solvers.solution import Solution
from lab.solvers.sparse.frontal import Sparse, fronts, solve_by_fronts


def sparse_cholesky(A: Sparse, b: Array, order: Integers | None = None) -> Solution:
    """The normal equations of a SciPy sparse A, in the arithmetic of b, one unknown at a time.

    On a planar network, a good order costs about n^1.5 operations and row order n^2. The error
    is that of the normal equations, so solve for corrections to approximate values.
    """
    order = minimum_degree(A) if order is None else order
    return solve_by_fronts(A, b, order, np.arange(A.shape[1] + 1))


def helmert_blocking(A: Sparse, b: Array, blocks: Integers) -> Solution:
    """Reduce each block on its own to equations in its junction points, and then stitch those.

    `blocks` numbers each unknown's block from 0, with -1 for a junction.
    """
    blocks, (i, j) = np.asarray(blocks), _links(A).nonzero()
    if np.any((blocks[i] != blocks[j]) & (blocks[i] >= 0) & (blocks[j] >= 0)):
        raise ValueError("a measurement joins two blocks; make one of its points a junction")
    turn = np.where(blocks < 0, blocks.max() + 1, blocks)
    sizes = np.unique(turn, return_counts=True)[1]
    return solve_by_fronts(A, b, np.argsort(turn, kind="stable"), np.append(0, np.cumsum(sizes)))


def minimum_degree(A: Sparse) -> Integers:
    """A fill-reducing order. SciPy's SuperLU finds it, from a stand-in with the same links."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import spilu

    links = _links(A)
    dominant = (links + diags_array(links.sum(axis=0) + 1)).tocsc()
    factors = spilu(
        dominant, drop_tol=1, permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True}
    )
    return np.argsort(factors.perm_c)


def factor_pattern(A: Sparse, b: Array, order: Integers) -> tuple[Integers, Integers]:
    """The rows and columns of the entries that the Cholesky factor stores."""
    every = np.arange(A.shape[1] + 1)
    columns = [indices[:-1] for indices, _ in fronts(A.tocsc()[:, order], b, every)]
    return np.repeat(every[:-1], list(map(len, columns))), np.concatenate(columns)


def _links(A: Sparse) -> Sparse:
    from scipy.sparse import csr_array

    pattern = csr_array(A.astype(bool)).astype(float)
    pattern.eliminate_zeros()
    return csr_array(pattern.T @ pattern)

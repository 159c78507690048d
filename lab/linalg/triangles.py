"""SciPy's triangular factors and solves. Nothing is overwritten, whatever the caller permits."""

import warnings

import numpy as np
from numpy.linalg import LinAlgError

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers, Numbers
from lab.linalg.factorisations import cholesky
from lab.linalg.operands import answer, in_range, matrix, operands, require_finite, system
from lab.solvers import back_substitute, forward_substitute, lu_decomposition
from lab.solvers.batches import diagonal, identity, swap_columns
from lab.solvers.direct.elimination import LU, solve_factored, solve_transposed


def _factored(a: Numbers, check_finite: bool) -> LU:
    A = matrix(a)
    if check_finite:
        require_finite(A)
    with in_range(A, "elimination"):
        return lu_decomposition(A)


def lu(
    a: Numbers,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> tuple[Array, Array] | tuple[Array | Integers, Array, Array]:
    """P, L and U with a = P L U; or P L and U."""
    factors = _factored(a, check_finite)
    L, U, p = factors.L.copy(), factors.U.copy(), np.argsort(factors.rows)
    if p_indices and not permute_l:
        return p, L, U
    m = L.shape[-2]
    permuted = np.take_along_axis(L if permute_l else identity(L, m, m), p[..., None], axis=-2)
    return (permuted, U) if permute_l else (permuted, L, U)


def lu_factor(
    a: Numbers, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, Integers]:
    """L and U in one matrix, and the row that step k exchanged with row k."""
    W, rows, _ = _factored(a, check_finite)
    if (diagonal(W) == 0).any():
        from scipy.linalg import LinAlgWarning

        warnings.warn("a pivot is exactly zero. Singular matrix.", LinAlgWarning, stacklevel=2)
    swaps = np.zeros((*W.shape[:-2], min(W.shape[-2:])), np.intp)
    for member in np.ndindex(W.shape[:-2]):
        order = list(range(W.shape[-2]))
        for k in range(swaps.shape[-1]):
            swaps[member][k] = j = order.index(rows[member][k])
            order[k], order[j] = order[j], order[k]
    return W, swaps


def lu_solve(
    lu_and_piv: tuple[Numbers, Integers],
    b: Numbers,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solve a x = b, or with `trans` a^T x = b, from the result of `lu_factor`."""
    factors, b = operands(lu_and_piv[0], b)
    if check_finite:
        require_finite(b)
    W, B = system(factors, b)
    swaps = np.broadcast_to(lu_and_piv[1], W.shape[:-1])
    rows = np.zeros_like(swaps) + np.arange(W.shape[-1])
    for k in range(W.shape[-1]):
        swap_columns(k, swaps[..., k], rows[..., None, :])
    L = LU(W, rows, rows).L
    return answer((solve_transposed if trans else solve_factored)(L, W, rows, B), b)


def cho_factor(
    a: Numbers, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, bool]:
    """Factor a positive definite matrix by Cholesky's method, for `cho_solve`."""
    A = matrix(a)
    if check_finite:
        require_finite(A)
    return cholesky(A, upper=not lower), lower


def cho_solve(
    c_and_lower: tuple[Numbers, bool],
    b: Numbers,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solve a x = b from the result of `cho_factor`."""
    factor, b = operands(c_and_lower[0], b)
    if check_finite:
        require_finite(factor, b)
    R, B = system(factor.mT if c_and_lower[1] else factor, b)
    return answer(back_substitute(R, forward_substitute(R.mT, B)), b)


def solve_triangular(
    a: Numbers,
    b: Numbers,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solve a x = b, reading only one triangle of a."""
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError(f"trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    a, b = operands(a, b)
    if check_finite:
        require_finite(a, b)
    T, B = system(a, b)
    if unit_diagonal:
        T = np.where(np.eye(T.shape[-1], dtype=bool), 1, T)
    if (diagonal(T) == 0).any():
        raise LinAlgError("Singular matrix: its diagonal has a zero")
    if trans not in (0, "N"):
        T, lower = T.mT, not lower
    return answer((forward_substitute if lower else back_substitute)(T, B), b)

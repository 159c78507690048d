"""Square systems: what pivoting does, and what a fit of one says."""

from fractions import Fraction

import numpy as np
import pytest
from oracles import assert_same_bits

import lab
from lab.data import hilbert, wilkinson
from lab.fitting.problem import METHOD_NAMES
from lab.solvers import SQUARE_METHODS, complete_pivoting, lu_decomposition


def test_a_tiny_pivot_ruins_four_digits_unless_rows_are_exchanged():
    A, b = [[0.003, 59.14], [5.291, -6.130]], [59.17, 46.78]
    assert np.all(lab.solve(A, b, "lu_nopivot", "dec4").x == [-10, 1.001])
    assert np.all(lab.solve(A, b, arithmetic="dec4").x == [10, 1])


@pytest.mark.parametrize("n", [1, 2, 5, 30])
def test_wilkinsons_matrix_doubles_at_each_step(n):
    assert lab.solve(wilkinson(n), np.ones(n)).growth == 2 ** (n - 1)
    assert lab.solve(wilkinson(n), np.ones(n), "lu_complete").growth == min(n, 2)


def test_growth_counts_every_stage_and_not_only_u():
    A = [[1, 0, 1], [0, 1, 1], [-1, 1, 1]]  # The corner goes from 1 to 2 and back to 1.
    assert lab.solve(A, [100, 100, 100]).growth == 2


@pytest.mark.parametrize("seed", range(5))
def test_elimination_has_the_bits_of_the_textbook_loops_on_native_floats(seed):
    Ab = np.random.default_rng(seed).normal(size=(7, 8)).astype(np.float16)
    W, x = [list(row) for row in Ab], {}
    for k in range(7):
        p = max(range(k, 7), key=lambda i: abs(W[i][k]))
        W[k], W[p] = W[p], W[k]
        for i in range(k + 1, 7):
            factor = W[i][k] / W[k][k]
            W[i] = [a - factor * b for a, b in zip(W[i], W[k], strict=True)]
    for k in reversed(range(7)):
        x[k] = (W[k][7] - sum(W[k][j] * x[j] for j in range(k + 1, 7))) / W[k][k]
    assert_same_bits(lab.solve(Ab[:, :7], Ab[:, 7], "lu", "float16").x, [x[k] for k in range(7)])


def test_complete_pivoting_reproduces_its_matrix_with_falling_rows():
    A = np.random.default_rng(0).normal(size=(6, 6))
    factors = lu_decomposition(lab.array(A), complete_pivoting)
    L, U = np.asarray(factors.L), np.asarray(factors.U)
    np.testing.assert_allclose(L @ U, A[factors.rows][:, factors.columns], atol=1e-14)
    assert (abs(U) <= abs(np.diag(U))[:, None]).all()


@pytest.mark.parametrize("name", ["float16", "float32", "dec8"])
@pytest.mark.parametrize("method", ["lu", "lu_complete", "cholesky", "householder"])
def test_the_backward_error_is_rigal_and_gachess_and_a_few_u(method, name):
    fit = lab.solve(hilbert(4) + np.eye(4) / 100, [1, -2, 3, 1], method, name)
    A, b, x = (
        np.frompyfunc(Fraction, 1, 1)(part.exact())
        for part in (fit.problem.A, fit.problem.b, fit.x)
    )
    size = [np.linalg.norm(part.astype(float), 2) for part in (b - A @ x, A, x, b)]
    assert fit.backward_error == pytest.approx(size[0] / (size[1] * size[2] + size[3]), rel=1e-8)
    assert fit.status == "ok"
    assert fit.backward_error < 4 * fit.x.u


@pytest.mark.parametrize("method", [*SQUARE_METHODS, *METHOD_NAMES])
def test_a_singular_matrix_is_a_breakdown(method):
    for A in [[1, 2], [2, 4]], [[0, 0], [0, 0]], [[9, 3], [3, 1]]:
        assert lab.solve(A, [1, 1], method, "float32").status == "breakdown"


def test_a_zero_pivot_or_an_indefinite_matrix_is_a_breakdown():
    assert lab.solve([[0, 1], [1, 0]], [1, 2], "lu_nopivot").detail == "bad pivot at step 1"
    assert lab.solve([[1, 2], [2, 1]], [1, 2], "cholesky").status == "breakdown"


@pytest.mark.parametrize("method", SQUARE_METHODS)
def test_a_batch_with_columns_equals_its_members(method):
    rng = np.random.default_rng(0)
    M, B = rng.normal(size=(2, 3, 5, 5)), rng.normal(size=(2, 3, 5, 2))
    A = M @ M.mT if method == "cholesky" else M
    A[0, 1] = 1
    batch = lab.solve(A, B, method, "float16")
    for index in np.ndindex(2, 3):
        single = lab.solve(A[index], B[index][:, 1], method, "float16")
        assert_same_bits(batch.x[index][:, 1], single.x)
        assert (batch.status[index], batch.digits[index][1]) == (single.status, single.digits)
        assert_same_bits(batch.growth[index], single.growth)


def test_misuse_is_explained():
    with pytest.raises(ValueError, match="must be square"):
        lab.solve([[1], [2]], [1, 2])
    with pytest.raises(ValueError, match="symmetric"):
        lab.solve([[2, 1], [0, 2]], [1, 2], "cholesky")
    with pytest.raises(ValueError, match="lu_complete"):
        lab.solve([[1]], [1], "gauss")

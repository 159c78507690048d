"""Each solver's error is within its theory, and its failures are reported as what they are."""

import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from oracles import assert_same_bits

import lab
from lab import solvers
from lab.data import lauchli, prescribed
from lab.fitting.problem import METHOD_NAMES, Problem
from lab.reference.factors import factorisation_error, orthogonality_loss

FORMATS = ["float16", "bfloat16", "float32", "float64", "dec8"]
STABLE = ["cgs2", "mgs", "householder", "givens", "pivoted", "svd"]
SQUARING = ["normal", "inverse", "cgs", "mgs_qtb"]
SHAPES = [(5, 5), (24, 4)]
QR = [
    solvers.classical_gram_schmidt,
    solvers.modified_gram_schmidt,
    solvers.gram_schmidt_twice,
    solvers.householder_qr,
    solvers.givens_qr,
]


def hard_problem(name, shape, power, scale=0, seed=0):
    """κ is u to the given power, and `scale` from -1 to 1 spans the format's range."""
    one = lab.array(1, name)
    format = one.arithmetic.format
    A, b = prescribed(*shape, one.u**power, np.random.default_rng(seed))
    shift = int(scale * (format.emax - 1 if scale > 0 else -format.emin - format.precision))
    return Problem(*(lab.array(part, name).scaleb(shift) for part in (A, b)))


def test_every_direct_method_has_a_theory():
    assert sorted(STABLE + SQUARING) == sorted(solvers.DIRECT)


@pytest.mark.parametrize("scale", [-1, 0, 1])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("method", STABLE)
def test_stable_methods_have_a_backward_error_of_a_few_u(method, name, shape, scale):
    fit = hard_problem(name, shape, -0.45, scale).solve(method)
    assert fit.status == "ok"
    assert fit.backward_error < 4 * fit.x.u
    assert 10**-fit.digits < 4 * fit.x.u * fit.cond


@pytest.mark.parametrize("name", ["float32", "float64", "dec8"])
@pytest.mark.parametrize("method", SQUARING)
def test_the_other_methods_fail_that_bound(method, name):
    fits = [hard_problem(name, (24, 4), -0.45, seed=seed).solve(method) for seed in range(5)]
    assert np.median([10**-fit.digits / (fit.x.u * fit.cond) for fit in fits]) > 10


@pytest.mark.parametrize("scale", [-0.45, 0, 0.45])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("method", SQUARING)
def test_the_other_methods_have_a_forward_error_of_u_cond_squared(method, name, shape, scale):
    fit = hard_problem(name, shape, -0.22, scale).solve(method)
    assert fit.status == "ok"
    assert 10**-fit.digits < 4 * fit.x.u * fit.cond**2 < 0.2


@pytest.mark.parametrize("name", FORMATS)
def test_forming_the_gram_matrix_of_large_data_is_an_overflow(name):
    assert hard_problem(name, (24, 4), -0.2, 1).solve("normal").status == "overflow"


@pytest.mark.parametrize("name", ["float16", "float64", "dec8"])
@pytest.mark.parametrize("qr", QR)
def test_each_factorisation_reproduces_its_matrix_and_leaves_it_alone(qr, name):
    A = hard_problem(name, (12, 4), -0.4).A
    before = A.copy()
    Q, R = qr(A)
    assert (Q.shape, R.shape) == ((12, 4), (4, 4))
    assert np.all(np.tril(R, -1) == 0)
    assert factorisation_error(A, Q, R) < 8 * A.u
    assert np.all(before == A)


def test_pivoted_qr_svd_and_inverse_reproduce_their_matrix():
    A = hard_problem("float32", (9, 6), -0.3).A
    Q, R, order = solvers.pivoted_qr(A)
    assert factorisation_error(A[:, order], Q, R) < 8 * A.u
    assert np.all(np.diff(np.diag(R)) <= 0)
    for M in A, A.T:
        U, s, V, converged = solvers.jacobi_svd(M)
        assert converged
        assert factorisation_error(M, U * s, V.T) < 16 * A.u
        assert max(orthogonality_loss(U), orthogonality_loss(V)) < 32 * A.u
    swapped = lab.array([[0, 2], [4, 0]], "float16")
    assert_same_bits(solvers.invert(swapped)[0], [[0, 0.25], [0.5, 0]])


@pytest.mark.parametrize(("name", "e"), [("float32", 2**-13), ("float16", 2**-6)])
def test_only_classical_gram_schmidt_loses_orthogonality_on_lauchli(name, e):
    A = lab.array(lauchli(3, e), name)
    overlaps = [abs(float(Q[:, 1] @ Q[:, 2])) for Q, _ in (qr(A) for qr in QR)]
    assert overlaps[0] == pytest.approx(0.5, abs=0.01)
    assert max(overlaps[1:]) < e


@pytest.mark.parametrize("qr", QR[1:])
def test_native_float32_and_the_emulation_agree_closely(qr):
    A = np.random.default_rng(0).normal(size=(8, 3)).astype(np.float32)
    np.testing.assert_allclose(np.asarray(qr(lab.array(A, "float32"))[1]), qr(A)[1], atol=1e-5)


@pytest.mark.parametrize(
    "name", ["float16", "float32:rounding=up", "bfloat16:order=pairwise:fma=true", "dec4"]
)
@pytest.mark.parametrize("method", METHOD_NAMES)
def test_a_batch_equals_its_members_and_bad_ones_spoil_no_other(method, name, monkeypatch):
    monkeypatch.setattr(solvers.learning.descent, "STEPS", 60)
    rng = np.random.default_rng(0)
    A, b = rng.normal(size=(2, 3, 7, 3)), rng.normal(size=(2, 3, 7))
    A[0, 1, :, 2], A[0, 2, :, 1] = A[0, 1, :, 0], 0
    A[1, 0] *= 300
    A[1, 1] *= 1e6
    batch = lab.lstsq(A, b, method, name)
    for index in np.ndindex(2, 3):
        single = lab.lstsq(A[index], b[index], method, name)
        assert_same_bits(batch.x[index], single.x)
        for attribute in "status", "rank", "digits", "detail":
            assert getattr(batch, attribute)[index] == getattr(single, attribute)


def test_an_overflow_is_traced_to_its_member_under_stochastic_rounding():
    A = np.random.default_rng(0).normal(size=(50, 6, 2))
    A[17] *= 1000
    fit = lab.lstsq(A, np.ones(6), "normal", "float16:rounding=stochastic:saturate=true")
    assert np.flatnonzero(fit.status == "overflow").tolist() == [17]


@pytest.mark.parametrize("method", ["svd", "pivoted", "cgls", "lsqr", "gd"])
@pytest.mark.parametrize(
    ("m", "n", "rank"), [(8, 4, 2), (3, 7, 3), (4, 7, 2), (5, 5, 1), (3, 2, 0)]
)
def test_wide_and_deficient_problems_get_the_minimum_norm(method, m, n, rank):
    rng = np.random.default_rng(1)
    A, b = rng.integers(-3, 4, (m, rank)) @ rng.integers(-3, 4, (rank, n)), rng.normal(size=m)
    fit = lab.lstsq(A, b, method)
    assert (fit.rank, fit.status) == (rank, "truncated")
    np.testing.assert_allclose(np.asarray(fit.x), np.linalg.pinv(A) @ b, atol=1e-11)
    assert fit.digits > 11


@pytest.mark.parametrize("method", ["svd", "pivoted"])
@pytest.mark.parametrize("rows", [30, 20_000])
def test_the_rank_depends_on_neither_units_nor_rows(method, rows):
    rng = np.random.default_rng(2)
    B = rng.integers(-9, 10, (rows, 3))
    A = np.column_stack([B, B[:, 0] - 2 * B[:, 1]]) * [2.0**20, 2.0**20, 2.0**-20, 2.0**18]
    fit = lab.lstsq(A, rng.normal(size=rows), method, "float32")
    assert fit.rank == 3
    assert fit.coefficient_digits.min() > 3.5


@pytest.mark.parametrize("shape", [(0, 3), (4, 0), (0, 0)])
@pytest.mark.parametrize("method", ["svd", "pivoted", "cgls"])
def test_empty_problems_have_a_zero_solution(method, shape):
    fit = lab.lstsq(np.zeros(shape), np.ones(shape[0]), method)
    assert_same_bits(fit.x, np.zeros(shape[1]))
    assert (fit.rank, fit.digits) == (0, fit.arithmetic.format.digits)
    assert fit.status in repr(fit)


@pytest.mark.parametrize("method", [*SQUARING, "cgs2", "mgs", "householder", "givens", "refined"])
def test_methods_that_need_full_rank_say_so(method):
    for A in (
        [[1, 2], [2, 4], [3, 6]],
        [[1, 0], [2, 0], [3, 0]],
        [[0.1, 0.1], [0.7, 0.7], [0.3, 0.3]],
    ):
        fit = lab.lstsq(A, [1, 2, 4], method)
        assert fit.status == "breakdown"
        assert "svd" in fit.detail
    with pytest.raises(ValueError, match="svd"):
        lab.lstsq([[1, 2, 3]], [1], method)


@pytest.mark.parametrize("rcond", [1e-9, 3e-4, 0.03])
def test_an_explicit_rcond_means_what_it_does_in_numpy(rcond):
    A, b = prescribed(12, 6, 1e5, np.random.default_rng(3), 0.1)
    A *= [1, 3, 1, 10, 1, 1]
    x, _, rank, _ = np.linalg.lstsq(A, b, rcond)
    fit = lab.lstsq(A, b, rcond=rcond)
    assert fit.rank == rank
    assert fit.digits > 7
    np.testing.assert_allclose(np.asarray(fit.x), x, rtol=1e-5)
    np.testing.assert_allclose(np.array(lab.reference.lstsq(A, b, rcond), float), x, rtol=1e-5)


@pytest.mark.parametrize("shape", [(7, 3), (3, 7)])
@pytest.mark.parametrize("rank", [2, 3])
def test_the_pseudoinverse_is_numpys(shape, rank):
    rng = np.random.default_rng(4)
    A = rng.integers(-3, 4, (shape[0], rank)) @ rng.integers(-3, 4, (rank, shape[1]))
    np.testing.assert_allclose(
        np.asarray(solvers.pseudoinverse(lab.array(A))), np.linalg.pinv(A), atol=1e-13
    )


def test_ridge_survives_where_its_normal_equations_are_singular():
    A, b, penalty = lauchli(3, 2**-13), [1, 0.5, 0.25, 0], 2.0**-30
    x = solvers.ridge(lab.array(A, "float32"), lab.array(b, "float32"), penalty).x
    true = lab.reference.lstsq(np.vstack([A, penalty**0.5 * np.eye(3)]), [*b, 0, 0, 0])
    np.testing.assert_allclose(np.asarray(x), np.array(true, float), atol=1e-5 * float(true[0]))


@pytest.mark.parametrize("method", ["normal", "mgs", "householder"])
def test_scaling_columns_by_powers_of_two_changes_no_bit(method):
    A, b = prescribed(20, 4, 100, np.random.default_rng(5), 0.1)
    scales = 2.0 ** np.array([0, 9, -7, 3])
    assert_same_bits(
        lab.lstsq(A * scales, b, method, "float32").x * scales, lab.lstsq(A, b, method, "float32").x
    )


def test_descent_reports_that_it_ran_out_of_steps():
    fit = lab.lstsq(*prescribed(10, 3, 1e3, np.random.default_rng(0)), "gd")
    assert (fit.status, fit.steps) == ("no_convergence", solvers.learning.descent.STEPS)


@pytest.mark.parametrize("stream", [solvers.stream_normal, solvers.stream_qr])
def test_streaming_is_right_and_its_memory_does_not_grow(stream):
    def peak(count):
        rng = np.random.default_rng(0)
        matrices = (rng.normal(size=(2000, 3)) for _ in range(count))
        tracemalloc.start()
        x = stream((lab.array(A), lab.array(A @ [1, 2, 3])) for A in matrices).x
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert np.asarray(x) == pytest.approx([1, 2, 3])
        return used

    peak(2)
    assert peak(200) < 1.2 * peak(5)
    with pytest.raises(ValueError, match="no chunk"):
        stream([])


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_a_tall_solve_needs_at_most_six_copies_of_its_matrix(method):
    rng = np.random.default_rng(0)
    A, b = rng.normal(size=(20_000, 10)), rng.normal(size=20_000)
    lab.lstsq(A[:50], b[:50], method, "float32")
    tracemalloc.start()
    assert lab.lstsq(A, b, method, "float32").status == "ok"
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * A.nbytes


def test_the_line_formulas_agree_in_exact_arithmetic():
    x, y = lab.array([[1, 2, 3], [1, 2, 2]], "dec30")
    for formula in solvers.school_sums, solvers.centred_sums:
        assert np.asarray(formula(x, y).x) == pytest.approx([Fraction(2, 3), 0.5], rel=1e-15)


@pytest.mark.parametrize("method", ["svd", "normal", "refined", solvers.mgs])
def test_a_batch_solved_in_chunks_is_the_same(method, monkeypatch):
    A = np.random.default_rng(0).normal(size=(5, 2, 6, 3)) * [1, 1, 99]
    whole = lab.lstsq(A, np.arange(6), method, "float16")
    monkeypatch.setattr("lab.fitting.running.CHUNK", 80)
    parts = lab.lstsq(A, np.arange(6), method, "float16")
    assert_same_bits(parts.x, whole.x)
    assert np.array_equal(parts.detail, whole.detail)
    assert len(parts.history) == len(whole.history)


@pytest.mark.parametrize("method", ["svd", "pivoted"])
@pytest.mark.parametrize("name", ["float64", "float16", "float32:rounding=down"])
def test_an_intercept_beside_a_full_set_of_dummies_is_rank_deficient(name, method):
    rng = np.random.default_rng(0)
    A = np.concatenate([np.ones((20, 1000, 1)), np.eye(12)[rng.integers(12, size=(20, 1000))]], -1)
    assert set(lab.lstsq(A, rng.normal(size=1000), method, name).rank) == {12}


def test_noise_that_is_kept_as_rank_is_never_ok():
    fit = lab.lstsq([[1, 3], [2, 6], [5, 15]], [1, 2, 4], "pivoted", "float32", rcond=0)
    assert (fit.rank, fit.status) == (2, "breakdown")
    assert "rank 1" in fit.detail

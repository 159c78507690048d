"""`lab.linalg` has NumPy's and SciPy's results, in the array's own arithmetic."""

import warnings

import numpy as np
import pytest
import scipy.linalg

import lab

SCIPY = "lu", "lu_factor", "lu_solve", "cho_factor", "cho_solve", "solve_triangular"
# A is any matrix, D one of lower rank, M is square, S symmetric and P positive definite.
# b is a vector and B has columns, for the square ones; c and C are the same for A.
BATCHED = """
    solve(M, b); solve(M, B); inv(M); det(M); slogdet(M); matrix_power(M, k); qr(A); qr(A, 'r')
    qr(A, 'complete'); qr(np.triu(M)); cholesky(P); cholesky(P, upper=True); svdvals(A); svdvals(D)
    svd(A, compute_uv=False); pinv(A); pinv(D, 1e-9); pinv(A, rtol=0.3); pinv(S, hermitian=True)
    cond(A); cond(M, -2); cond(M, 1); cond(M, 'fro'); cond(M, np.inf); matrix_rank(A)
    matrix_rank(D); matrix_rank(A, 1.0); matrix_rank(A, rtol=0.4); eigvalsh(S); eigvalsh(M, 'U')
    norm(A, 2, (-2, -1)); norm(A, -2, (-1, -2), True); norm(A, 'nuc', (-2, -1))
"""
SINGLE = """
    lstsq(A, c); lstsq(A, C); lstsq(D, c); lstsq(A, c, 0.3); norm(A, 2); lu(A); lu(A, True)
    lu(M, p_indices=True); lu_factor(M); lu_solve(lu_factor(M), b); lu_solve(lu_factor(M), B, 1)
    cho_solve(cho_factor(P), b); cho_solve(cho_factor(P, True), B); np.triu(cho_factor(P)[0])
    solve_triangular(M, b); solve_triangular(M, B, 'T', True); solve_triangular(M, b, 0, True, True)
    np.polyfit(c, C, 0); np.polyfit(t, t * t * t, 2, w=t); np.polyfit(t, np.stack([t, 1 / t], 1), 1)
    np.polyfit(t, 1 / t, 2, full=True)[:4]; np.interp(c, t, t * t)
"""


def calls(text):
    return [call.strip() for line in text.strip().splitlines() for call in line.split(";")]


def operands(seed, batch=(), least=1):
    rng = np.random.default_rng(seed)
    m, n = rng.integers(least, 7, 2)
    rank = rng.integers(1, min(m, n) + 1)
    M = rng.normal(size=(*batch, n, n))
    D = rng.integers(-3, 4, (*batch, m, rank)) @ rng.integers(-3, 4, (*batch, rank, n))
    return {
        "A": rng.normal(size=(*batch, m, n)), "D": D * 1.0, "M": M, "S": M + M.mT,
        "P": M @ M.mT + np.eye(n), "b": rng.normal(size=n), "B": rng.normal(size=(*batch, n, 2)),
        "c": rng.normal(size=m), "C": rng.normal(size=(m, 3)), "t": np.sort(rng.uniform(1, 3, 8)),
    }  # fmt: skip


def run(call, plain, arithmetic=None, k=0):
    """Through `np.linalg` itself, wherever NumPy has the function."""
    scipy_like = lab.linalg if arithmetic else scipy.linalg
    names = vars(np.linalg) | {name: getattr(scipy_like, name) for name in SCIPY}
    given = {name: lab.array(x, arithmetic) if arithmetic else x for name, x in plain.items()}
    result = eval(call, names | given | {"np": np, "k": k})
    assert all(np.all(x == plain[name]) for name, x in given.items()), "an operand was changed"
    return result if isinstance(result, tuple) else (result,)


@pytest.mark.parametrize("call", calls(BATCHED) + calls(SINGLE))
def test_in_float64_the_result_is_numpys_or_scipys(call):
    for seed in range(25):
        plain = operands(seed, [(), (3,), (2, 1)][seed % 3] if call in calls(BATCHED) else ())
        ours, theirs = (run(call, plain, name, seed % 9 - 3) for name in ("float64", None))
        for mine, expected in zip(ours, theirs, strict=True):
            assert np.shape(mine) == np.shape(expected)
            scale = np.max(abs(expected), initial=1)
            np.testing.assert_allclose(np.asarray(mine), expected, atol=1e-11 * scale)


@pytest.mark.parametrize("full", [True, False])
@pytest.mark.parametrize("name", ["A", "D"])
def test_the_svd_is_numpys_up_to_signs_and_free_directions(name, full):
    for seed in range(25):
        A = operands(seed, (2,) * (seed % 2))[name]
        ours, theirs = np.linalg.svd(lab.array(A), full), np.linalg.svd(A, full)
        U, s, Vh = map(np.asarray, (ours.U, ours.S, ours.Vh))
        assert [part.shape for part in ours] == [part.shape for part in theirs]
        r = s.shape[-1]
        np.testing.assert_allclose(s, theirs.S, atol=1e-13)
        np.testing.assert_allclose(U[..., :r] * s[..., None, :] @ Vh[..., :r, :], A, atol=1e-13)
        for Q in U, Vh.mT:
            assert abs(Q.mT @ Q - np.eye(Q.shape[-1])).max() < 1e-13


def test_eigenvectors_are_numpys_up_to_signs():
    for seed in range(25):
        S = operands(seed, (2,) * (seed % 2))["S"]
        V, theirs = np.asarray(np.linalg.eigh(lab.array(S)).eigenvectors), np.linalg.eigh(S)[1]
        np.testing.assert_allclose(abs(np.vecdot(V.mT, theirs.mT)), 1, atol=1e-12)


@pytest.mark.parametrize("name", ["bfloat16", "float16", "dec4", "float128"])
@pytest.mark.parametrize(
    "S", [[[0, 1], [1, 0]], np.ones((5, 5)), np.zeros((3, 3)), 1e4 * np.eye(9, k=-1)]
)
def test_jacobi_converges_on_repeated_and_zero_eigenvalues(S, name):
    values, true = np.linalg.eigvalsh(lab.array(S, name)), np.linalg.eigvalsh(S)
    assert abs(np.asarray(values) - true).max() <= max(20 * values.u, 1e-14) * abs(true).max()


@pytest.mark.parametrize("call", [*calls(BATCHED), *calls(SINGLE), "svd(A)", "eigh(S)"])
def test_in_bfloat16_every_operation_is_the_labs(call):
    plain = operands(0, least=4)
    with lab.events() as seen, warnings.catch_warnings():
        warnings.simplefilter("ignore", np.exceptions.RankWarning)
        parts = run(call, plain, "bfloat16", k=3)
    assert seen.operations > 0
    for part in parts:
        numbers = isinstance(part, lab.Array) and str(part.arithmetic) == "bfloat16"
        assert numbers or np.asarray(part).dtype.kind == "i"


@pytest.mark.parametrize(
    "call",
    calls("""
    solve(Z, v); solve(R, v); solve(I, np.ones(3)); solve(v, v); inv(Z); inv(R); det(R); eigh(R)
    cholesky(-I); cholesky(Z); matrix_power(Z, -1); matrix_power(I, 0.5); matrix_power(R, 2); qr(v)
    svd(v); svd(I * np.nan); lstsq(I, np.ones(3)); cond(R, 1); cond(I[:0]); qr(I, 'thin')
    eigh(I, 'X'); cho_factor(-I); solve_triangular(0 * I, v); lu_factor(I * np.nan)
    pinv(I, 1, rtol=1); np.polyfit(v, np.ones(3), 1); np.polyfit(v, v, -1)
    np.interp(v, v, np.ones(3))
    """),
)
def test_what_numpy_or_scipy_refuses_raises_the_same_error(call):
    plain = {"I": np.eye(2), "Z": np.ones((2, 2)), "R": np.ones((2, 3)), "v": np.ones(2)}
    with pytest.raises((TypeError, ValueError)) as theirs:
        run(call, plain)
    with pytest.raises(theirs.type):
        run(call, plain, "float64")


@pytest.mark.parametrize(
    "call",
    calls("""
    solve(E, v); inv(E); det(E); cholesky(E); eigh(E); qr(R); qr(R.T, 'complete'); svd(R); pinv(R)
    lstsq(R, v); cond(Z, 1); det(Z); slogdet(Z)[0]; matrix_rank(0 * Z); lu(Z)
    """),
)
def test_empty_and_singular_matrices_are_answered_alike(call):
    plain = {"E": np.ones((0, 0)), "R": np.ones((0, 3)), "v": np.ones(0), "Z": np.ones((2, 2))}
    for ours, theirs in zip(run(call, plain, "float64"), run(call, plain), strict=True):
        np.testing.assert_array_equal(abs(np.asarray(ours)), abs(theirs), strict=False)
        assert np.shape(ours) == np.shape(theirs)


def test_many_rows_do_not_make_a_short_format_drop_every_singular_value():
    A = np.random.default_rng(0).normal(size=(400, 3))
    x, _, rank, _ = np.linalg.lstsq(lab.array(A, "bfloat16:order=pairwise"), A @ [1, 2, 3])
    assert rank == 3
    assert lab.digits(x, [1, 2, 3]) > 1.5


def test_nothing_reaches_lapack(monkeypatch):
    monkeypatch.setattr("numpy.linalg._linalg._umath_linalg", None)
    for call in calls(BATCHED) + calls(SINGLE):
        assert run(call, operands(1, least=3), "float32", k=-2)

"""The quick measures are those of the exact route to the bit, and of mpmath to 0.001 digit."""

import mpmath
import numpy as np
import pytest

import lab
from lab.fitting import quick
from lab.reference import by_definition
from lab.reference.rational import ExactProblem

DIGITS = "digits", "data_digits", "coefficient_digits", "coefficient_data_digits"
MEASURES = *DIGITS, "cond", "rss", "backward_error"
FORMATS = "bfloat16", "float16", "float32", "float64", "float64:rounding=up"
KINDS = "plain", "consistent", "huge residual", "zero coefficient", "dependent", "scaled"


def problem(rng, kind, cond, m=9, n=3):
    residual = {"consistent": 0, "huge residual": 1e8}.get(kind, 0.1)
    A, b = lab.data.prescribed(m, n, cond, rng, residual)
    if kind == "zero coefficient":
        A = rng.integers(-99, 99, (m, n)) / rng.choice([8, 10])
        b = np.round(A[:, 1:] @ rng.integers(1, 9, n - 1), 3)
    if kind == "dependent":
        A = np.round(A, 2)
        A[:, -1] = A[:, 0] + A[:, 1]
    if kind == "scaled":
        reach = rng.choice([3, 30, 150, 300])
        A, b = A * 10.0 ** rng.uniform(-reach, reach, n), b * 10.0 ** rng.uniform(-reach, reach)
    return A, b


def measures(monkeypatch, small, *arguments):
    """All of them, with the exact route for every problem up to `small` entries."""
    monkeypatch.setattr(quick, "SMALL", small)
    fit = lab.lstsq(*arguments)
    if small:  # Nor may LAPACK's singular values settle κ.
        monkeypatch.setattr(lab.reference.solutions, "_rough_singular_values", lambda *_: None)
    return {name: getattr(fit, name) for name in MEASURES}


@pytest.fixture
def no_exact_route(monkeypatch):
    monkeypatch.delattr(ExactProblem, "x")
    monkeypatch.delattr(ExactProblem, "residual_squared")
    monkeypatch.delattr(ExactProblem, "backward_error_squared")
    monkeypatch.delattr(lab.reference.solutions, "_spectrum")


@pytest.mark.parametrize(("method", "rcond"), [("normal", None), ("mgs", None), ("svd", 0.003)])
@pytest.mark.parametrize("format", FORMATS)
def test_a_batch_gets_the_figures_of_the_exact_route(monkeypatch, format, method, rcond):
    rng = np.random.default_rng(0)
    conds = 10 ** rng.uniform(0, 10, 3 if rcond else 20)
    A, b = map(np.array, zip(*(problem(rng, k, c) for k in KINDS for c in conds), strict=True))
    arguments = A, np.stack([b, b[:, ::-1]], -1), method, format, rcond
    quickly, exactly = (measures(monkeypatch, small, *arguments) for small in (0, np.inf))
    for name in MEASURES:
        np.testing.assert_array_equal(quickly[name], exactly[name], name)


@pytest.mark.parametrize("rcond", [1e-7, 0.0099, 0.0101])
def test_an_rcond_near_or_below_every_singular_value_changes_nothing(monkeypatch, rcond):
    rng = np.random.default_rng(5)
    A, b = map(np.array, zip(*(problem(rng, "plain", 100) for _ in range(5)), strict=True))
    arguments = A, b, "svd", "float32", rcond
    np.testing.assert_equal(*(measures(monkeypatch, small, *arguments) for small in (0, np.inf)))


def test_a_coefficient_that_storing_makes_zero_is_scored_on_the_scale_of_b(monkeypatch):
    arguments = [[1, 0], [1, 1]], [1, 1 + 1e-5], lambda A, b: b * [1, 0.01], "float16"
    found = measures(monkeypatch, 0, *arguments)["coefficient_digits"]
    assert found[1] == pytest.approx(2.15, abs=0.01)


def digits_by_definition(x, true, limit):
    with mpmath.workdps(200):
        x, true = (mpmath.matrix([mpmath.mpf(each) for each in part]) for part in (x, true))
        error = mpmath.norm(x - true) / mpmath.norm(true)
        return pytest.approx(float(min(max(-mpmath.log10(error), 0), limit)), abs=1e-3)


@pytest.mark.parametrize("rcond", [None, 0.2])
@pytest.mark.parametrize("kind", [*KINDS[:3], "triangular"])
@pytest.mark.parametrize("format", ["bfloat16", "float32", "float64"])
def test_digits_are_within_a_thousandth_of_mpmaths(monkeypatch, format, kind, rcond):
    monkeypatch.setattr(quick, "SMALL", 0)
    rng, u = np.random.default_rng(1), lab.Arithmetic(format).u
    for cond in np.geomspace(2, u**-2, 12):
        A, b = problem(rng, kind, cond)
        if kind == "triangular":  # Storing leaves its κ alone, even far beyond 1/u.
            A = (np.eye(9, 3) + cond ** (1 / 3) * np.eye(9, 3, 1)) * rng.uniform(1, 2, (9, 3))
        fit = lab.lstsq(A, b, "svd" if rcond else "householder", format, rcond)
        stored, x = (np.asarray(fit.problem.A), np.asarray(fit.problem.b)), np.asarray(fit.x)
        true, meant = (by_definition(*data, rcond or 1e-150) for data in (stored, (A, b)))
        limit = -np.log10(u)
        assert fit.digits == digits_by_definition(x, true, limit)
        assert fit.data_digits == digits_by_definition(true, meant, limit)
        for j, found in enumerate(fit.coefficient_digits):
            assert found == digits_by_definition([x[j]], [true[j]], limit)


@pytest.mark.parametrize("level", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_an_enclosure_holds_the_solution(kind, level):
    rng, proved = np.random.default_rng(2), 0
    for cond in np.geomspace(1, 1e9, 30):
        A, b = problem(rng, kind, cond, 14, 5)
        with np.errstate(all="ignore"):
            parts = lab.Problem(A, b)._stored.floats.enclosure(level)
        if np.isfinite(parts).all():
            proved += 1
            with mpmath.workdps(200):
                true = lab.reference.lstsq(A, b)
                for x, high, low, radius in zip(true, *map(np.ravel, parts), strict=True):
                    assert abs(x - high - low) <= radius
    assert (proved == 0) if kind == "dependent" else (proved > 5)


@pytest.mark.parametrize("shape", [(300, 10, 2), (90, 30)])
@pytest.mark.parametrize("format", ["float32", "float64"])
def test_ordinary_problems_need_no_exact_arithmetic(no_exact_route, format, shape):
    rng = np.random.default_rng(3)
    fit = lab.lstsq(rng.normal(size=shape), rng.normal(size=shape[:-1]), "mgs", format)
    assert all(np.all(getattr(fit, name) > 0) for name in MEASURES)


@pytest.mark.parametrize("shape", [(60, 30), (30, 60)])
@pytest.mark.parametrize(("format", "rcond"), [("float32", 1e-3), ("float64", 1e-9)])
def test_a_truncated_solution_needs_no_eigenvalues_from_mpmath(
    no_exact_route, format, rcond, shape
):
    rng = np.random.default_rng(4)
    A = lab.data.with_singular_values(60, np.geomspace(1, 1e-14, 30), rng)
    A = A if A.shape == shape else A.T
    fit = lab.lstsq(A, A.sum(1), "svd", format, rcond)
    assert fit.rank < 30
    assert fit.digits > 3

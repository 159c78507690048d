"""Refinement in three precisions: where it converges, and what it says when it does not."""

import numpy as np
import pytest
from oracles import assert_same_bits

import lab
from lab.arithmetic import as_arithmetic
from lab.data import prescribed
from lab.solvers.iterative.refinement import refine
from lab.solvers.iterative.schemes import SCHEMES, Bjorck


def refined(cond, residual, seed=0, scale=1, **settings):
    A, b = prescribed(100, 10, cond, np.random.default_rng(seed), residual)
    return lab.refine(A * scale, b * scale, **settings)


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_bjorck_converges_at_100_whatever_the_residual_and_the_scale(scale):
    fit = refined(100, 1, scale=scale)
    assert (fit.status, str(fit.x.arithmetic)) == ("ok", "float32")
    assert fit.digits > 6.9
    assert len(fit.history) == fit.steps < 12
    assert fit.history[-1].correction < 1e-6 < fit.history[1].correction


@pytest.mark.parametrize("seed", range(3))
def test_bjorck_reports_failure_at_1e5_where_gmres_converges(seed):
    assert refined(1e5, 0.1, seed).status == "no_convergence"
    fit = refined(1e5, 0.1, seed, scheme="gmres")
    assert fit.status == "ok"
    assert fit.digits > 6.5
    assert all(step.inner > 0 for step in fit.history)


def test_plain_refinement_settles_on_a_wrong_answer_and_says_so():
    wrong, right = refined(100, 1, scheme="plain"), refined(100, 0, scheme="plain")
    assert wrong.digits < 2
    assert wrong.status == "no_convergence"
    assert "settled on a wrong answer" in wrong.detail
    assert "bjorck" in wrong.detail
    assert right.digits > 6.9
    assert (right.status, right.detail) == ("ok", "")


def test_a_zero_solution_converges():
    assert lab.refine([[1, 2], [1, 3], [1, 4]], [1, -2, 1]).status == "ok"


def test_a_float16_factorisation_can_give_a_float64_answer():
    assert refined(10, 1, work="float64").digits > 15.5


def test_senseless_settings_are_refused():
    with pytest.raises(ValueError, match="unknown scheme"):
        refined(10, 0, scheme="newton")
    with pytest.raises(ValueError, match="at least as precise"):
        lab.refine([[1]], [1], residual="float16")


def solved(A, b, scheme=Bjorck, **settings):
    A, b = lab.array(A, "float32"), lab.array(b, "float32")
    return refine(A, b, as_arithmetic("float16"), as_arithmetic("float64"), scheme, **settings)


def test_a_chance_dip_is_not_convergence():
    fit = lab.refine([[1, 29500 + i] for i in range(6)], [1, 3, 2, 5, 4, 7])
    assert fit.status == "no_convergence" or fit.digits > 5.7


def test_a_chance_dip_does_not_start_giving_up():
    fit = refined(1e3, 1, seed=81)
    assert fit.status == "ok"
    assert fit.digits > 6.9


def test_a_solution_that_is_only_nearly_zero_is_not_taken_for_zero():
    fit = lab.refine([[1], [1], [1]], [1, 1e-20, -1])
    assert (fit.status, fit.digits) == ("no_convergence", 0)


def test_an_answer_that_underflows_is_not_ok():
    fit = lab.lstsq([[3000], [7000]], [1e-4, 2e-4], "refined", "float16")
    assert fit.digits < 1
    assert fit.status == "no_convergence"


def test_residuals_in_the_working_format_confirm_only_easy_problems():
    A, b = prescribed(100, 10, 300, np.random.default_rng(0), 1)
    fit = lab.refine(A, b, residual="float32")
    assert fit.digits < 5
    assert fit.status == "no_convergence"
    assert "residuals in float32 are too inexact" in fit.detail
    assert (
        lab.refine(*prescribed(100, 10, 2, np.random.default_rng(0)), residual="float32").detail
        == ""
    )


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("work", ["float32", "float16"])
def test_members_of_a_batch_end_as_they_would_alone(scheme, work):
    rng = np.random.default_rng(0)
    problems = [prescribed(12, 3, cond, rng, r) for cond in (1, 300, 1e4, 1e7) for r in (0, 1)]
    problems.append((np.vander(np.arange(12) - 5.5, 3) ** 2 + [0, 0, 1], np.arange(12) - 5.5))
    problems.append((np.zeros((12, 3)), np.ones(12)))
    batch = lab.refine(*map(np.array, zip(*problems, strict=True)), work=work, scheme=scheme)
    for k, problem in enumerate(problems):
        alone = lab.refine(*problem, work=work, scheme=scheme)
        assert_same_bits(batch.x[k], alone.x)
        assert (batch.status[k], batch.steps[k]) == (alone.status, alone.steps)
        assert batch.detail[k] == alone.detail


@pytest.mark.parametrize("scheme", SCHEMES.values())
def test_right_hand_sides_share_one_factorisation(scheme):
    rng, factored = np.random.default_rng(0), []
    A = np.array([prescribed(20, 3, cond, rng)[0] for cond in (10, 1e5)])[:, None]
    b = np.matvec(A, rng.normal(size=(4, 3))) + rng.normal(size=(4, 20)) * [[0], [0], [1], [1e9]]

    def counted(matrix, *arithmetics):
        factored.append(matrix().shape)
        return scheme(matrix, *arithmetics)

    shared, apart = solved(A, b, counted), solved(A.repeat(4, axis=1), b, scheme)
    assert factored == [(2, 1, 20, 3)]
    assert_same_bits(shared.x, apart.x)
    assert np.array_equal(shared.steps, apart.steps)
    assert np.array_equal(shared.converged, apart.converged)
    assert shared.converged[0, :2].all()


def test_steps_is_the_most_that_are_taken():
    solution = solved(*prescribed(100, 10, 1e3, np.random.default_rng(0), 1), steps=3)
    assert (solution.steps, len(solution.history), solution.converged) == (3, 3, False)
    assert solution.warnings["the corrections were still shrinking"]


def test_a_tolerance_is_met_and_saves_steps():
    A, b = (np.float32(part) for part in prescribed(100, 10, 1e3, np.random.default_rng(0), 1))
    true, steps = np.array(lab.reference.lstsq(A, b), float), []
    for tolerance in 1e-2, 1e-4, 1e-6:
        solution = solved(A, b, tolerance=tolerance)
        assert solution.converged
        assert np.linalg.norm(np.asarray(solution.x) - true) < tolerance * np.linalg.norm(true)
        steps.append(solution.steps)
    assert steps[0] < steps[1] < steps[2]
    assert not solved(A, b, tolerance=1e-12).converged


@pytest.mark.parametrize("setting", [{"steps": 0}, {"tolerance": 0}, {"tolerance": np.nan}])
def test_senseless_limits_are_refused(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        solved([[1]], [1], **setting)


def test_an_empty_batch_has_no_solutions():
    assert lab.refine(np.zeros((0, 3, 2)), np.zeros((0, 3))).x.shape == (0, 2)


def square_problem(n, cond):
    return prescribed(n, n, cond, np.random.default_rng(0))


def test_gmres_on_lu_factors_converges_at_1e9_where_plain_refinement_says_that_it_did_not():
    settings = {"factor": "float32", "work": "float64", "factorisation": "lu"}
    good, bad = (
        lab.refine(*square_problem(100, 1e9), scheme=s, **settings) for s in ("gmres", "plain")
    )
    assert (good.status, bad.status) == ("ok", "no_convergence")
    assert good.digits > 15.5 > 3 > bad.digits
    assert good.backward_error < good.x.u


@pytest.mark.parametrize("factorisation", ["qr", "lu"])
def test_steps_and_tolerance_stop_early_and_each_step_has_its_digits(factorisation):
    A, b = square_problem(12, 100)
    full, cut, rough = (
        lab.refine(A, b, factorisation=factorisation, **limit)
        for limit in ({}, {"steps": 2}, {"tolerance": 1e-3})
    )
    digits = [step.digits for step in full.history]
    assert digits == sorted(digits)
    assert digits[0] < 3 < digits[-1] == full.digits
    assert (cut.status, cut.steps, cut.digits) == ("no_convergence", 2, digits[1])
    assert rough.status == "ok"
    assert rough.steps < full.steps
    assert rough.digits > 3


@pytest.mark.parametrize("scheme", ["plain", "gmres"])
def test_an_ok_fit_on_lu_factors_is_accurate_in_a_batch_with_columns(scheme):
    rng = np.random.default_rng(1)
    A = np.stack([prescribed(8, 8, 10 ** (k / 8), rng)[0] for k in range(64)])
    fit = lab.refine(A, rng.normal(size=(64, 8, 2)), scheme=scheme, factorisation="lu")
    assert set(fit.status[:20]) == {"ok"}
    assert fit.digits[fit.status == "ok"].min() > 7.22 - 1.5


def test_lu_refinement_needs_a_square_matrix():
    with pytest.raises(ValueError, match="must be square"):
        lab.refine([[1], [2]], [1, 2], factorisation="lu")
    with pytest.raises(ValueError, match="unknown factorisation"):
        lab.refine([[1]], [1], factorisation="svd")

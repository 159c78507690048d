"""Refinement in three precisions: where it converges, and what it says when it does not."""

import numpy as np
import pytest

import lab
from lab.data import prescribed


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
    assert "residual is large" in wrong.detail
    assert right.digits > 6.9
    assert right.detail == ""


def test_a_zero_solution_converges():
    assert lab.refine([[1, 2], [1, 3], [1, 4]], [1, -2, 1]).status == "ok"


def test_a_float16_factorisation_can_give_a_float64_answer():
    assert refined(10, 1, work="float64").digits > 15.5


def test_senseless_settings_are_refused():
    with pytest.raises(ValueError, match="unknown scheme"):
        refined(10, 0, scheme="newton")
    with pytest.raises(ValueError, match="at least as precise"):
        lab.refine([[1]], [1], residual="float16")

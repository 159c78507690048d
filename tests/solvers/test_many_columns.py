"""With many columns, the SVD starts from two QR factorisations, and loses nothing by it."""

import numpy as np
import pytest
from oracles import assert_same_bits

import lab
from lab.data import prescribed
from lab.reference.factors import factorisation_error, orthogonality_loss
from lab.solvers.rank import jacobi, many_columns

N = jacobi.MANY + 3
FORMATS = ["float16", "bfloat16", "float32", "float64"]


def problems(u):
    rng = np.random.default_rng(0)
    A, b = rng.normal(size=(70, N)), rng.normal(size=70)
    return {
        "random": (A, b),
        "wide": (A.T, b[:N]),
        "ill-conditioned": prescribed(70, N, u**-0.5, rng),
        "graded columns": (A * 2.0 ** rng.integers(-5, 6, N), b),
        "low rank": (rng.integers(-2, 3, (70, 9)) @ rng.integers(-1, 2, (9, N)), b),
        "dummies": (np.column_stack([np.ones(140), *np.tile(np.eye(N), 4)]), np.arange(140) % 9),
        "one column repeated": (np.ones((151, N)), 1 + np.arange(151) % 3),
    }


@pytest.mark.parametrize("name", [*FORMATS, "float32:rounding=up"])
def test_qr_first_keeps_the_ranks_and_the_digits_of_plain_sweeps(name, monkeypatch):
    stored = [lab.Problem(A, b, name) for A, b in problems(lab.array(1, name).u).values()]
    fits = [problem.solve() for problem in stored]
    monkeypatch.setattr(jacobi, "MANY", 1000)
    plain = [problem.solve() for problem in stored]
    assert [(fit.rank, fit.status) for fit in fits] == [(fit.rank, fit.status) for fit in plain]
    ours, theirs = (10.0 ** -np.array([fit.digits for fit in each]) for each in (fits, plain))
    assert np.all(ours < 2 * np.maximum(theirs, 10 * fits[0].x.u))  # Under 10 u is only luck.
    assert np.prod(ours / theirs) <= 1


@pytest.mark.parametrize("name", ["float16", "float64"])
@pytest.mark.parametrize("kind", ["random", "wide", "low rank", "one column repeated"])
def test_the_factors_are_orthogonal_and_give_back_the_matrix(kind, name):
    A = lab.array(problems(1)[kind][0], name)
    U, s, Vh = np.linalg.svd(A, full_matrices=False)
    assert np.all(np.diff(s) <= 0)
    assert factorisation_error(A, U * s, Vh) < 2 * N * A.u
    assert max(orthogonality_loss(U), orthogonality_loss(Vh.T)) < 4 * N * A.u


@pytest.mark.parametrize("name", ["float32", "float64"])
def test_turning_together_saves_sweeps_and_keeps_v_orthogonal(name, monkeypatch):
    A = lab.array(np.random.default_rng(4).normal(size=(150, 64)), name)
    monkeypatch.setattr(jacobi, "SWEEPS", 4)
    together = jacobi.jacobi_svd(A)
    monkeypatch.setattr(many_columns, "TURNS", 0)
    singly = jacobi.jacobi_svd(A)
    assert together.converged
    assert not singly.converged
    assert orthogonality_loss(together.V) < orthogonality_loss(singly.V)


def test_tiny_singular_values_of_graded_columns_keep_their_digits():
    rng = np.random.default_rng(1)
    A = lab.array(rng.normal(size=(70, N)) * rng.permutation(np.logspace(0, -25, N)), "float32")
    true = np.linalg.svdvals(lab.array(A, "float128"))
    errors = np.asarray(np.linalg.svdvals(A), float) / np.asarray(true, float) - 1
    assert abs(errors).max() < N * A.u


def test_ill_conditioning_costs_no_more_sweeps(monkeypatch):
    A, b = prescribed(70, N, 1e12, np.random.default_rng(2))
    monkeypatch.setattr(jacobi, "SWEEPS", 4)
    assert lab.lstsq(A, b).status == "ok"
    monkeypatch.setattr(jacobi, "MANY", 1000)
    assert lab.lstsq(A, b).status == "no_convergence"


@pytest.mark.parametrize("name", ["float16", "float64"])
def test_a_batch_of_many_columns_equals_its_members(name):
    rng = np.random.default_rng(3)
    A, b = rng.normal(size=(5, 40, N)), rng.normal(size=(5, 40))
    A[1], A[2], A[3] = np.eye(40, N), 1, prescribed(40, N, 50, rng)[0]
    A[4] *= 1e6
    batch = lab.lstsq(A, b, "svd", name)
    for k, single in enumerate(
        lab.lstsq(*member, "svd", name) for member in zip(A, b, strict=True)
    ):
        assert_same_bits(batch.x[k], single.x)
        assert (batch.status[k], batch.rank[k]) == (single.status, single.rank)

"""Every submission gets the textbook's verdict. Set LAB_TEST_SEEDS=10 to try more inputs."""

import os

import fncbook
import numpy as np
import pytest
import submitted_factors
import submitted_solvers
from submitted_solvers import SUBMISSIONS

import lab
from lab import solvers

SEEDS = range(int(os.environ.get("LAB_TEST_SEEDS", "1")))


def without_pivoting(A, b):
    L, U = fncbook.lufact(A)
    return fncbook.backsub(U, fncbook.forwardsub(L, b))


def with_pivoting(A, b):
    L, U, p = fncbook.plufact(A)
    return fncbook.backsub(U, fncbook.forwardsub(L, b[p]))


def own(problem, verdict, names):
    known = {name: x.solve for name, x in (solvers.METHODS | solvers.SQUARE_METHODS).items()}
    return [(problem, known.get(x) or getattr(solvers, x), verdict) for x in names.split()]


PUBLISHED = [
    *own("lstsq", "stable", "householder givens mgs cgs2 pivoted svd"),
    *own("lstsq", "unstable", "normal inverse cgs mgs_qtb"),
    *own("solve", "stable", "lu lu_complete householder"),
    *own("solve", "unstable", "lu_nopivot"),
    *own("qr", "stable", "householder_qr givens_qr gram_schmidt_twice"),
    *own("qr", "unstable", "classical_gram_schmidt modified_gram_schmidt"),
    ("lstsq", fncbook.lsqrfact, "stable"),
    ("lstsq", fncbook.lsnormal, "unstable"),
    ("solve", with_pivoting, "stable"),
    ("solve", without_pivoting, "unstable"),
]


@pytest.mark.parametrize("format", ["float32", "float64"])
@pytest.mark.parametrize(
    ("problem", "function", "verdict"),
    SUBMISSIONS + PUBLISHED,
    ids=lambda x: getattr(x, "__name__", x),
)
def test_the_verdict_is_the_textbooks_with_room_to_spare(problem, function, verdict, format):
    for seed in SEEDS:
        grade = lab.grade(function, problem, format, seed=seed)
        assert grade.verdict == verdict, grade.reason
        if grade.scored:
            assert not 1 / 3 < max(x.errors.judged / x.limit for x in grade.trials) < 3


def test_fncbooks_householder_fails_only_where_the_sign_of_zero_is_zero():
    grade = lab.grade(fncbook.qrfact, "qr")
    assert set(grade.table.query("not passed")["family"]) == {"zero pivot"}
    (A,) = grade.witness
    Q, R = fncbook.qrfact(A)  # plain NumPy, in float64
    assert np.linalg.norm(A - Q @ R) > 0.1 * np.linalg.norm(A)


@pytest.mark.parametrize(
    "arithmetic",
    ["dec7", "dec16", "dec20", "float128", "float32:rounding=up", "float32:rounding=stochastic"],
)
def test_other_arithmetics_give_the_same_verdicts(arithmetic):
    for problem, stable, unstable in (
        ("solve", submitted_solvers.triple_loop_on_lists, submitted_solvers.explicit_inverse),
        ("lstsq", submitted_solvers.householder, submitted_solvers.wrong_sign),
        ("variance", submitted_factors.welford, submitted_factors.one_pass),
    ):
        assert lab.grade(stable, problem, arithmetic)
        assert lab.grade(unstable, problem, arithmetic).verdict == "unstable"


@pytest.mark.parametrize(
    ("format", "reason"),
    [*((name, "too few digits") for name in ("bfloat16", "float16", "dec4")),
     ("binary(30,-14,15)", "too narrow a range")],
)  # fmt: skip
def test_a_format_that_cannot_tell_gives_no_verdict(format, reason):
    grade = lab.grade(submitted_solvers.householder, "lstsq", format)
    assert (grade.verdict, bool(grade), grade.witness) == ("unknown", False, None)
    assert reason in repr(grade)


@pytest.mark.parametrize(("share", "verdict"), [(0.7, "stable"), (1.6, "unknown"), (3, "unstable")])
def test_an_error_just_over_the_limit_is_too_close_to_call(share, verdict):
    def spoilt(x):
        return np.var(x) * (1 + share * 10 * len(x) * 2**-24)

    assert lab.grade(spoilt, "variance").verdict == verdict


EPS = np.finfo(float).eps


def test_a_tolerance_meant_for_float64_withholds_the_verdict():
    def refined(A, b):
        x = np.linalg.solve(A, b)
        for _ in range(5):
            if np.linalg.norm(b - A @ x) <= 10 * EPS * np.linalg.norm(A) * np.linalg.norm(x):
                return x
            x += np.linalg.solve(A, b - A @ x)
        raise RuntimeError("no convergence")

    found = lab.grade(refined, "solve")
    assert found.verdict == "unknown"
    assert "stable in float64" in found.reason

"""An overflow inside a factorisation never leaves an answer that looks right."""

import numpy as np
import pytest

import lab

M = np.random.default_rng(0).uniform(0.5, 1, (6, 4))


@pytest.mark.parametrize(
    ("name", "size"), [("float16", 2.0**15), ("float16", 2.0**-20), ("float64", 2.0**1023)]
)
def test_rank_and_condition_do_not_depend_on_the_size_of_the_entries(name, size):
    A = lab.array(M * size, name)
    true = np.asarray(A, float) / size
    assert np.linalg.matrix_rank(A) == 4
    assert float(np.linalg.cond(A)) == pytest.approx(np.linalg.cond(true), rel=0.05)
    assert float(np.linalg.cond(A[:4], 1)) == pytest.approx(np.linalg.cond(true[:4], 1), rel=0.2)


def test_only_the_singular_value_that_is_too_large_is_infinite():
    A = lab.array(M * 2.0**15, "float16")
    true = np.linalg.svdvals(np.asarray(A, float))
    for s in np.linalg.svdvals(A), np.linalg.svd(A).S:
        assert np.asarray(s, float) == pytest.approx([np.inf, *true[1:]], rel=0.03)
    assert np.linalg.matrix_rank(A, (true[1] + true[2]) / 2) == 2


def test_scaling_keeps_the_small_singular_values_of_a_large_matrix():
    d = lab.array([60000, 0.0005], "float16")
    assert np.array_equal(np.linalg.svdvals(np.diag(d)), d)


def test_a_format_too_narrow_for_the_svd_gets_a_right_rank_or_an_error():
    assert np.linalg.matrix_rank(lab.array([[3, 3], [3, -3]], "binary8p6se")) == 2
    A = lab.array(np.ones((20, 8)), "binary8p6se")
    for function in np.linalg.matrix_rank, np.linalg.pinv, lambda A: np.linalg.lstsq(A, A[:, 0]):
        with pytest.raises(np.linalg.LinAlgError, match="overflowed binary8p6se"):
            function(A * 2)


def test_an_infinite_entry_has_no_rank():
    with pytest.raises(np.linalg.LinAlgError):
        np.linalg.matrix_rank(lab.array([[np.inf, 1], [1, 2]], "float16"))


def test_an_infinite_pivot_is_refused():
    A = lab.array([[4e4, 4e4], [-4e4, 4e4]], "float16")
    for function in np.linalg.inv, lab.linalg.lu_factor, lambda A: np.linalg.solve(A, A[0]):
        with pytest.raises(np.linalg.LinAlgError, match="elimination overflowed float16"):
            function(A)


def test_polyfit_keeps_a_column_whose_length_is_too_large():
    x = np.linspace(100, 250, 30)
    c = np.polyfit(lab.array(x, "float16"), x * x / 100, 2)
    assert float(c[0]) == pytest.approx(0.01, rel=0.05)

"""Each generator makes what it claims."""

import numpy as np
import pytest
import scipy.linalg

import lab
from lab import data, solvers
from lab.data.networks import levelling_network
from lab.data.portable import log_spaced
from lab.solvers.sparse.orders import factor_pattern, minimum_degree


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_singular_values_and_residual_are_as_asked(rng):
    assert scipy.linalg.svdvals(data.with_singular_values(9, [5, 1, 1e-3], rng)) == pytest.approx(
        [5, 1, 1e-3]
    )
    A, b = data.prescribed(20, 4, 1e3, rng, residual=0.25)
    x, rss, _, s = np.linalg.lstsq(A, b)
    assert [*s, np.linalg.norm(x), *rss] == pytest.approx([1, 0.1, 0.01, 0.001, 1, 0.25**2])


def test_the_named_matrices_have_their_known_properties():
    assert scipy.linalg.svdvals(data.lauchli(4, 1e-3)) == pytest.approx(
        [(4 + 1e-6) ** 0.5, *[1e-3] * 3]
    )
    assert np.linalg.norm(data.kahan(30, 0.2), axis=0) == pytest.approx(np.ones(30))
    assert np.array_equal(data.hilbert(5), scipy.linalg.hilbert(5))
    assert np.array_equal(data.vandermonde([2, 3], 3), [[1, 2, 4, 8], [1, 3, 9, 27]])


def test_log_spacing_hits_every_decade():
    assert log_spaced(1e-5, 1, 51)[::10].tolist() == [1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1]


@pytest.mark.parametrize("side", [1, 2, 7])
def test_sparse_cholesky_and_helmert_blocking_agree_with_the_dense_solution(side, rng):
    network = levelling_network(side, rng)
    dense, b = np.linalg.lstsq(network.A.toarray(), network.b)[0], lab.array(network.b)
    assert dense == pytest.approx(network.heights, abs=0.02)
    for solution in (
        solvers.sparse_cholesky(network.A, b),
        solvers.sparse_cholesky(network.A, b, rng.permutation(side**2)),
        solvers.helmert_blocking(network.A, b, network.blocks(1)),
        solvers.helmert_blocking(network.A, b, network.blocks(2)),
    ):
        assert solution.failed == -1
        assert np.asarray(solution.x) == pytest.approx(dense, rel=1e-11)


def test_minimum_degree_reduces_the_fill_and_the_pattern_is_the_true_one(rng):
    A, b, *_ = levelling_network(20, rng)
    natural, ordered = (
        factor_pattern(A, lab.array(b), order) for order in (np.arange(400), minimum_degree(A))
    )
    assert len(ordered[0]) < len(natural[0]) / 2
    assert np.array_equal(natural, np.linalg.cholesky((A.T @ A).toarray()).T.nonzero())


def test_a_network_without_a_datum_breaks_down_and_joined_blocks_are_refused(rng):
    A, b, *_ = levelling_network(2, rng)
    assert solvers.sparse_cholesky(A[:1], lab.array(b[:1])).failed >= 0
    with pytest.raises(ValueError, match="junction"):
        solvers.helmert_blocking(A, lab.array(b), [0, 0, 1, 1])

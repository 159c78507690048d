"""The classic experiments come out as the textbooks say."""

import numpy as np
import pandas as pd
import pytest

import lab
from lab import solvers
from lab.data import prescribed
from lab.experiments.foundations import harmonic
from lab.experiments.textbooks import textbook
from lab.reference.factors import orthogonality_loss


@pytest.mark.parametrize(
    ("claims", "count"),
    [
        (textbook.lauchli_claims, 16),
        (lambda: textbook.factorisation_claims(textbook.graded_diagonals()), 8),
        (textbook.vandermonde_claims, 6),
    ],
)
def test_each_claim_falls_in_its_range(claims, count):
    table = pd.DataFrame(claims())
    assert len(table) == count
    assert table[~table["computed"].between(table["low"], table["high"])].empty


@pytest.mark.parametrize(("name", "decades"), [("float32", (1.5, 3.5)), ("float64", (2, 7.5))])
def test_orthogonality_is_lost_at_the_predicted_powers_of_cond(name, decades):
    rng, logs = np.random.default_rng(0), np.repeat(np.linspace(*decades, 5), 12)
    matrices = [lab.array(prescribed(100, 10, 10**k, rng)[0], name) for k in logs]

    def slope(qr):
        return np.polyfit(logs, np.log10([orthogonality_loss(qr(A)[0]) for A in matrices]), 1)[0]

    assert 1.9 <= round(slope(solvers.classical_gram_schmidt), 1) <= 2.1
    assert 0.8 <= round(slope(solvers.modified_gram_schmidt), 1) <= 1.0
    assert abs(slope(solvers.gram_schmidt_twice)) < 0.1
    assert abs(slope(solvers.householder_qr)) < 0.1


HARMONIC = [
    ("float16", "nearest", 7.0859375, 513),
    ("float16", "down", 5.74609375, 257),
    ("bfloat16", "nearest", 5.0625, 65),
    ("bfloat16", "down", 4, 41),
    ("bfloat16", "up", np.inf, 16149),
    (lab.Format(5, -2, 3), "nearest", 3.5, 16),
]


@pytest.mark.parametrize(
    ("format", "mode", "total", "n"),
    [*HARMONIC, ("float32", "nearest", np.float32(15.4036827), 2097152)],
)
def test_the_harmonic_series_stalls_where_it_should(format, mode, total, n):
    sums = harmonic.partial_sums(lab.Arithmetic(format, mode), n + 9)
    assert (sums[-1], harmonic.stall(sums)) == (total, n)


@pytest.mark.parametrize(("format", "mode", "total", "n"), HARMONIC)
def test_a_students_loop_finds_the_same(format, mode, total, n):
    s, count = lab.array(0, lab.Arithmetic(format, mode)), 1
    while s + 1 / count != s:
        s += 1 / count
        count += 1
    assert (float(s), count) == (total, n)


def test_stochastic_error_grows_like_root_n_and_nearest_is_better_until_it_sticks():
    x = np.asarray(lab.array(np.random.default_rng(0).random((300, 8192)), "float16"))

    def errors(mode):
        sums = np.asarray(np.cumsum(lab.array(x, lab.Arithmetic("float16", mode, seed=0)), axis=1))
        return np.sqrt(np.mean((sums / x.cumsum(1) - 1) ** 2, axis=0)), sums

    (nearest, sums), (stochastic, _) = errors("nearest"), errors("stochastic")
    n = 2 ** np.arange(4, 12)
    assert np.polyfit(np.log(n), np.log(stochastic[n]), 1)[0] == pytest.approx(0.5, abs=0.05)
    assert np.all(nearest[n] < stochastic[n])
    assert np.all(sums[:, -1] == 2048)
    assert stochastic[-1] < nearest[-1] / 10

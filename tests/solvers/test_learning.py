"""The regression lecture's methods, against scikit-learn and SciPy."""

from itertools import islice
from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import scipy.special
from sklearn.linear_model import LinearRegression, SGDRegressor
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import lab
from lab import solvers
from lab.experiments import catalogue
from lab.experiments.regression._housing import path, stored, study

WEIGHTS = [
    2.068558,
    0.829619,
    0.118752,
    -0.265527,
    0.305696,
    -0.004503,
    -0.039326,
    -0.899886,
    -0.870541,
]


@pytest.fixture
def made():
    rng = np.random.default_rng(0)
    X = rng.normal(3, [1, 2], (60, 2))
    return X, X @ [1, -2] + rng.standard_t(2, 60)


def test_features_and_losses_match_the_libraries(made):
    X, y = made
    np.testing.assert_allclose(
        np.asarray(solvers.standardise(stored(X))), StandardScaler().fit_transform(X)
    )
    np.testing.assert_allclose(
        np.asarray(solvers.polynomial_features(stored(y), 3)),
        PolynomialFeatures(3).fit_transform(y[:, None]),
    )
    np.testing.assert_allclose(
        np.asarray(solvers.huber_loss(stored(y), 2)), scipy.special.huber(2, y)
    )


def test_huber_regression_finds_the_minimum_in_any_arithmetic(made):
    A, y = np.column_stack([np.ones(60), made[0]]), made[1]
    best = scipy.optimize.least_squares(
        lambda w: A @ w - y, np.zeros(3), loss="huber", xtol=1e-14, ftol=1e-15
    ).x
    for name, tolerance in ("float64", 1e-6), ("float16", 0.05), ("dec6", 1e-3):
        solution = solvers.huber_regression(stored(A, name), stored(y, name))
        assert solution.converged
        assert np.asarray(solution.x) == pytest.approx(best, abs=tolerance)


def test_stochastic_descent_takes_scikit_learns_steps(made):
    X, y = made
    model = SGDRegressor(
        penalty=None, fit_intercept=False, learning_rate="constant", eta0=0.01, shuffle=False
    )
    gradient = solvers.mean_gradient(stored(X), stored(y), ([i] for i in range(60)))
    ours = path(gradient, stored([0, 0]), solvers.constant(0.01), 60)[-1]
    np.testing.assert_allclose(np.asarray(ours), model.partial_fit(X, y).coef_, rtol=1e-10)


def test_each_pass_of_mini_batches_visits_every_row_once():
    batches = list(islice(solvers.mini_batches(10, 4, np.random.default_rng(0)), 6))
    assert (
        sorted(np.concatenate(batches[:3]))
        == sorted(np.concatenate(batches[3:]))
        == list(range(10))
    )


def test_master_weights_keep_steps_that_bfloat16_drops():
    A, b = stored([[1]], "bfloat16"), stored([2], "bfloat16")
    gradient, rates = solvers.mean_gradient(A, b), solvers.constant(1e-3)
    assert path(gradient, A[0], rates, 100)[-1, 0] == 1
    assert (
        path(solvers.with_master_weights(gradient, A), stored([1], "float32"), rates, 100)[-1, 0]
        > 1.09
    )


def test_least_squares_and_descent_on_housing_match_scikit_learn(housing):
    s = study(housing)
    model = LinearRegression().fit(StandardScaler().fit_transform(s.X), s.y)
    expected = [model.intercept_, *model.coef_]
    assert expected == pytest.approx(WEIGHTS, abs=1e-6)
    assert np.asarray(lab.lstsq(s.standardised, s.y).x) == pytest.approx(expected, rel=1e-9)
    gradient = solvers.mean_gradient(s.standardised, stored(s.y))
    descended = path(gradient, stored(np.zeros(9)), solvers.constant(0.5), 1000)[-1]
    assert np.asarray(descended) == pytest.approx(expected, abs=1e-8)


def test_lab_fit_gives_the_lectures_weights(housing, command):
    output = command(
        "fit", housing, "--standardise", "--format", "float64", "--method", "mgs"
    ).stdout
    assert [float(line.split()[1]) for line in output.splitlines()[3:12]] == pytest.approx(
        WEIGHTS, abs=1e-6
    )


def test_every_number_with_a_deterministic_recipe_agrees(housing, command, tmp_path):
    command("run", "housing_numbers", "--data", housing, "--out", tmp_path)
    table = pd.read_csv(tmp_path / "housing_numbers.csv")
    ranges = table["computed"].str.contains(" to ")
    assert (ranges.sum(), len(table)) == (4, 73)
    assert table["agrees"][~ranges].all()


def test_every_housing_experiment_runs_on_other_data_and_disagrees_with_the_lecture(
    command, tmp_path
):
    from lab.data.housing import FEATURES, TARGET

    values = np.random.default_rng(0).lognormal(0.5, 0.5, (300, 9))
    pd.DataFrame(values, columns=[*FEATURES, TARGET]).to_csv(tmp_path / "other.csv", index=False)
    names = [name for name, entry in catalogue().items() if entry.needs_data and name != "nist"]
    command("run", *names, "--data", tmp_path / "other.csv", "--out", tmp_path, "--seeds", 1)
    assert pd.read_csv(tmp_path / "housing_numbers.csv")["agrees"].mean() < 0.3
    assert str(tmp_path) not in (tmp_path / "sgd.md").read_text(encoding="utf-8")


def test_without_a_network_or_a_file_one_line_says_so(command, tmp_path, monkeypatch):
    def offline(*address):
        raise URLError("no route")

    monkeypatch.setattr("sklearn.datasets._base.urlretrieve", offline)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "downloads"))
    (line,) = command("run", "housing_data", "--out", tmp_path, status=1).output.splitlines()
    assert "DATA=file.csv" in line

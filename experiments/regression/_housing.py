"""The regression lecture's recipes on California Housing, shared by its figures and its numbers.

Least squares and descent are the lab's own, in float64. The rest is scikit-learn's.
"""

from collections.abc import Callable, Iterable
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import lab
from lab import solvers
from lab.arithmetic import Array
from lab.data.housing import FEATURES, load_housing
from lab.data.portable import Floats
from lab.solvers import centre, constant, descend, mean_gradient, standardise, with_ones

Gradient = Callable[[Array], Array]
Scale = Callable[..., Array]  # as `centre` and `standardise`
Indices = NDArray[np.intp]

HOUSING = """California Housing (Pace and Barry, 1997) gives the median house price, in units of
    $100,000, and eight features for each district of the 1990 US census."""
SPLIT = """A model is fitted to four fifths of the districts, and tested on the rest. To standardise
    a feature is to subtract its mean and divide by its standard deviation."""
LOSS = "The loss is half the mean of the squared residuals."

CAP, INCOME_CAP = 5.0, 15.0
OCCUPANCY = 1 + FEATURES.index("AveOccup")  # its place among the weights, after the intercept
BATCH, SGD_RATE, EPOCHS, SEEDS = 64, 0.05, 12, 20
GRID = np.linspace(0.5, 3, 7), np.linspace(0, 1, 7)  # intercepts and slopes, on centred income
LINE_START, LINE_RATE, LINE_STEPS = (1.3, 0.1), 0.2, 40


def stored(values: ArrayLike, arithmetic: lab.Arithmetic | str = "float64") -> Array:
    return lab.array(values, arithmetic)


def least_squares(A: Array, y: ArrayLike) -> Array:
    return lab.lstsq(A, y, "mgs").x


def loss(A: Array, y: ArrayLike, weights: ArrayLike) -> Floats:
    """The mean of e^2 / 2, for one vector of weights or for each of many."""
    return np.asarray(solvers.squared_loss(np.matvec(A, stored(weights)) - y).mean(-1))[()]


def path(gradient: Gradient, start: Array, rates: Iterable[float], steps: int) -> Array:
    """The start, and the weights after each step."""
    return np.stack([start, *(w for w, _ in islice(descend(gradient, start, rates), steps))])


def eigenvalues(A: Array) -> Floats:
    """Those of A^T A / N, descending."""
    return np.asarray(solvers.jacobi_svd(A).s, np.float64) ** 2 / len(A)


def sgd(A: Array, y: Array, rng: np.random.Generator) -> tuple[Gradient, Iterable[float], int]:
    """The gradient, the rates and the steps in a pass, for mini-batch descent."""
    per_pass = -(-len(y) // BATCH)
    gradient = mean_gradient(A, y, solvers.mini_batches(len(y), BATCH, rng))
    return gradient, solvers.robbins_monro(SGD_RATE, per_pass), per_pass


class Study:
    def __init__(self, data: Path | None) -> None:
        self.X, self.y = load_housing(data)

    def column(self, name: str) -> Floats:
        return self.X[:, FEATURES.index(name)]

    @cached_property
    def correlations(self) -> Floats:
        """Of the features and, last, the price."""
        Z = standardise(stored(np.column_stack([self.X, self.y])))
        return np.asarray(Z.T @ Z / len(Z))

    @cached_property
    def standardised(self) -> Array:
        return with_ones(standardise(stored(self.X)))

    # Price against income alone.

    @cached_property
    def line(self) -> Floats:
        return np.asarray(least_squares(with_ones(stored(self.X[:, :1])), self.y))

    @cached_property
    def income(self) -> Array:
        """Ones, and centred income."""
        return with_ones(centre(stored(self.X[:, :1])))

    def line_loss(self, intercept: ArrayLike, slope: ArrayLike) -> Array:
        return stored(loss(self.income, self.y, np.stack([intercept, slope], -1)))

    @cached_property
    def line_descent(self) -> Floats:
        gradient = mean_gradient(self.income, stored(self.y))
        return np.asarray(path(gradient, stored(LINE_START), constant(LINE_RATE), LINE_STEPS))

    def two_features(self, scale: Scale) -> tuple[Array, Floats, Floats]:
        """Income and age, scaled; their weights; and descent at 1/λmax to within 1e-3."""
        A, y = scale(stored(self.X[:, :2])), stored(self.y)
        best, points = least_squares(A, y), [stored([0, 0])]
        for w, _ in islice(
            descend(mean_gradient(A, y), points[0], constant(1 / eigenvalues(A)[0])), 10**5
        ):
            points.append(w)
            if np.linalg.norm(w - best) < 1e-3 * np.linalg.norm(best):
                break
        return A, np.asarray(best), np.array(points)

    # Training and test rows.

    @cached_property
    def split(self) -> tuple[Indices, Indices]:
        from sklearn.model_selection import train_test_split

        train, test = train_test_split(np.arange(len(self.y)), test_size=0.2, random_state=0)
        return train, test

    def scaled(self, train: Indices, scale: Scale = standardise) -> tuple[Array, Array]:
        """The given training rows and the test rows, both scaled by the former, with ones."""
        X, test = stored(self.X[train]), stored(self.X[self.split[1]])
        return with_ones(scale(X)), with_ones(scale(test, X))

    @cached_property
    def training(self) -> tuple[Array, Array]:
        return self.scaled(self.split[0])[0], stored(self.y[self.split[0]])

    @cached_property
    def testing(self) -> tuple[Floats, Floats]:
        return np.asarray(self.scaled(self.split[0])[1]), self.y[self.split[1]]

    @cached_property
    def weights(self) -> Floats:
        return np.asarray(least_squares(*self.training))

    def test_errors(self, weights: Floats) -> Floats:
        A, y = self.testing
        return y - A @ weights

    def _sklearn(self, model: Any) -> Floats:
        A, y = map(np.asarray, self.training)
        model.fit(A[:, 1:], y)
        model = getattr(model, "estimator_", model)
        return np.append(model.intercept_, model.coef_)

    @cached_property
    def huber(self) -> Floats:
        from sklearn.linear_model import HuberRegressor

        return self._sklearn(HuberRegressor())

    def ransac(self, seed: int) -> Floats:
        from sklearn.linear_model import RANSACRegressor

        return self._sklearn(RANSACRegressor(random_state=seed))

    @cached_property
    def trimmed(self) -> tuple[int, Floats, Floats]:
        """Rows dropped, weights and test errors, without the top 1% of rooms or of occupancy."""
        train, test = self.split
        tails = np.column_stack([self.column("AveRooms"), self.column("AveOccup")])[train]
        kept = train[(tails <= np.percentile(tails, 99, axis=0)).all(1)]
        A, A_test = self.scaled(kept)
        weights = least_squares(A, self.y[kept])
        return (
            len(train) - len(kept),
            np.asarray(weights),
            self.y[test] - np.asarray(A_test @ weights),
        )

    @cached_property
    def quantiles(self) -> Floats:
        """Test predictions of the 0.1, 0.5 and 0.9 quantiles."""
        from sklearn.linear_model import QuantileRegressor

        models = (
            QuantileRegressor(quantile=q, alpha=0, solver="highs-ipm") for q in (0.1, 0.5, 0.9)
        )
        return np.array([self.testing[0] @ self._sklearn(model) for model in models])

    @cached_property
    def full_passes(self) -> Array:
        """The weights after each pass of full descent at 1.5/λmax."""
        A, y = self.training
        rates = constant(1.5 / eigenvalues(A)[0])
        return path(mean_gradient(A, y), np.zeros_like(A[0]), rates, EPOCHS)

    @cached_property
    def sgd_paths(self) -> Array:
        """For each seed, the weights after each mini-batch."""
        A, y = self.training
        runs = (sgd(A, y, np.random.default_rng(seed)) for seed in range(SEEDS))
        return np.stack([path(g, np.zeros_like(A[0]), rates, EPOCHS * n) for g, rates, n in runs])


study = cache(Study)

"""The regression lecture's examples on made data, shared by its figures and its numbers."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from lab.arithmetic import Array
from lab.data.portable import Floats
from lab.experiments.regression._housing import path, stored
from lab.solvers import absolute_loss, constant, exponential, grid_search, huber_loss, squared_loss

Penalty = Callable[[Array], Array]
CANDIDATES = np.arange(2001) / 100
WAVE = 0.15 * math.pi
BOWL, BOWL_START = (2, 4), (-5, -2)  # the gradient of x₁² + 2 x₂² is BOWL times x


def penalties(delta: float = 1) -> dict[str, Penalty]:
    return {
        "squared": squared_loss,
        "absolute": absolute_loss,
        "Huber": partial(huber_loss, delta=delta),
    }


def best_constant(penalty: Penalty, fifth: float, format: str = "float64") -> tuple[float, Floats]:
    """The constant that fits 1, 2, 3, 4 and a fifth value best, and each candidate's mean loss."""
    values = stored([1, 2, 3, 4, fifth], format)
    (best,), losses = grid_search(
        lambda c: penalty(values - c[:, None]).mean(-1), stored(CANDIDATES, format)
    )
    return float(best), np.asarray(losses)


def on_parabola(rate: float, steps: int = 10, format: str = "float64") -> Floats:
    """Descent on x² from 10."""
    return np.asarray(path(lambda x: 2 * x, stored(10, format), constant(rate), steps))


def on_wave(steps: int = 10, format: str = "float64") -> Floats:
    """Descent on x cos(c x) from 10, at the rate 2."""

    def slope(x: Array) -> Array:
        return np.cos(WAVE * x) - WAVE * x * np.sin(WAVE * x)

    return np.asarray(path(slope, stored(10, format), constant(2), steps))


def lecture_decay() -> Iterable[float]:
    return exponential(0.1, 0.1, start=2)


def in_noisy_bowl(
    rates: Iterable[float], steps: int, seeds: int, format: str = "float64"
) -> Floats:
    """Descent on x₁² + 2 x₂² with unit normal noise in the gradient: (step, seed, coordinate)."""
    rng, start = np.random.default_rng(0), stored(np.tile(BOWL_START, (seeds, 1)), format)
    return np.asarray(path(lambda x: x * BOWL + rng.standard_normal(x.shape), start, rates, steps))

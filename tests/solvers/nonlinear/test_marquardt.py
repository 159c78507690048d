"""Levenberg-Marquardt finds minima, in the arithmetic given, and says so only when it has."""

import re

import numpy as np
import pytest
from conftest import outside_data

import lab
from lab.reference.digits import digits
from lab.solvers import METHODS, levenberg_marquardt


def misra(b, t):
    decay = np.exp(-b[1] * t)
    return b[0] * (1 - decay), [1 - decay, b[0] * t * decay]


def lanczos(b, t):
    terms = [(size, np.exp(-rate * t)) for size, rate in b.reshape(3, 2)]
    return sum(a * e for a, e in terms), [part for a, e in terms for part in (e, -a * t * e)]


def meyer(b, t):
    s = t + b[2]
    e = np.exp(b[1] / s)
    return b[0] * e, [e, b[0] * e / s, -b[0] * b[1] * e / s**2]


def thurber(b, t):
    top, bottom = np.polyval(b[3::-1], t), 1 + t * np.polyval(b[:3:-1], t)
    y = top / bottom
    return y, [t**k / bottom for k in range(4)] + [-y * t**k / bottom for k in (1, 2, 3)]


MODELS = {"Misra1a": misra, "Lanczos3": lanczos, "MGH10": meyer, "Thurber": thurber}


def fit(model, t, y, start, **options):
    return levenberg_marquardt(
        lambda b: model(b, t)[0] - y, lambda b: np.column_stack(model(b, t)[1]), start, **options
    )


def fit_nist(name, start, arithmetic="float64", **options):
    """The solution, and the certified digits of its worst parameter."""
    text = (outside_data("nist_nonlinear") / f"{name}.dat").read_text()
    table = np.array([line.split() for line in re.findall(r"^ +b\d+ = (.*)", text, re.MULTILINE)])
    y, t = lab.array(np.loadtxt(text.splitlines()[60:]).T, arithmetic)
    x0 = lab.array(table[:, start - 1].astype(float), arithmetic)
    found = fit(MODELS[name], t, y, x0, **options)
    return found, min(map(digits, found.x, table[:, 2].tolist()))


def rosenbrock(x0, **options):
    return levenberg_marquardt(
        lambda x: [10 * (x[1] - x[0] * x[0]), 1 - x[0]],
        lambda x: [[-20 * x[0], 10], [-1, 0]],
        x0,
        **options,
    )


@pytest.mark.parametrize("name", MODELS)
def test_nists_second_start_gives_nearly_all_eleven_certified_digits(name):
    found, kept = fit_nist(name, 2)
    assert found.converged
    assert kept >= 9


@pytest.mark.parametrize("name", MODELS)
def test_from_nists_first_start_converged_means_right(name):
    found, kept = fit_nist(name, 1)
    assert found.converged == (kept >= 9) == (name != "MGH10")


@pytest.mark.parametrize("method", [*METHODS, METHODS["mgs"], lab.lstsq, lambda A, b: b @ A / 8])
def test_any_method_will_do(method):
    t = np.arange(-2.0, 3)
    found = levenberg_marquardt(
        lambda x: x[0] * np.exp(x[1] * t) - 2 * np.exp(t / 4),
        lambda x: np.column_stack([np.exp(x[1] * t), x[0] * t * np.exp(x[1] * t)]),
        [1, 0],
        method,
    )
    assert found.converged
    assert digits(found.x, [2, 0.25]) > 14


@pytest.mark.parametrize(
    "arithmetic", ["bfloat16", "float16:rounding=stochastic", "dec4", "float32", "float128"]
)
def test_it_computes_in_the_arithmetic_of_the_start(arithmetic):
    x0 = lab.array([-1.25, 1], arithmetic)
    found = rosenbrock(x0)
    assert found.converged
    assert found.x.arithmetic == x0.arithmetic
    assert digits(found.x, 1) > x0.arithmetic.format.digits - 1
    assert x0.tolist() == [-1.25, 1]


def test_a_large_residual_does_not_cost_half_the_digits():
    found = levenberg_marquardt(lambda x: np.exp(x) - [1, 3], lambda x: [np.exp(x)] * 2, [0])
    assert found.converged
    assert digits(found.x, np.log(2)) > 14


def test_plain_arrays_are_welcome_and_a_function_may_spoil_its_argument():
    def residual(x):
        x -= 3
        return np.asarray(x)

    found = levenberg_marquardt(residual, lambda x: np.eye(2), np.zeros(2, int))
    assert (found.x.tolist(), str(found.x.arithmetic)) == ([3, 3], "float64")


def test_a_step_out_of_the_domain_is_refused():
    found = levenberg_marquardt(np.log, lambda x: [1 / x], [50])
    assert (found.converged, found.x.tolist()) == (True, [1])


def test_unknowns_may_be_redundant_or_unused():
    found = levenberg_marquardt(
        lambda x: x[0] + x[1] - [1, 3], lambda x: [[1, 1, 0]] * 2, [0, 5, 7]
    )
    assert found.converged
    assert [float(found.x[0] + found.x[1]), float(found.x[2])] == pytest.approx([2, 7])


@pytest.mark.parametrize(
    ("residual", "jacobian"),
    [
        pytest.param(lambda x: x - 3, lambda x: [[-1]], id="wrong sign"),
        pytest.param(lambda x: x - 3, lambda x: [[0]], id="zero Jacobian"),
        pytest.param(lambda x: np.exp(-x) + 1, lambda x: [-np.exp(-x)], id="no minimum"),
        pytest.param(lambda x: np.where(x > 2, np.nan, x - 3), lambda x: [[1]], id="a wall"),
        pytest.param(lambda x: x - 3, lambda x: [np.where(x > 2, np.inf, 1)], id="J overflows"),
    ],
)
def test_getting_stuck_is_not_converging(residual, jacobian):
    found = levenberg_marquardt(residual, jacobian, [1])
    assert not found.converged
    assert np.isfinite(found.x).all()


def test_running_out_of_steps_is_not_converging():
    found = rosenbrock([-1.2, 1], steps=3)
    assert (found.converged, found.steps) == (False, 3)
    found = rosenbrock([1, 1])
    assert (found.converged, found.steps) == (True, 0)


@pytest.mark.parametrize(("method", "works"), [("householder", True), ("normal", False)])
def test_stalling_in_a_narrow_valley_is_not_converging(method, works):
    A = lab.array(lab.data.prescribed(30, 5, 1e12, np.random.default_rng(0), 0)[0])
    found = levenberg_marquardt(lambda x: A @ x - A.sum(1), lambda x: A, np.zeros(5), method)
    assert found.converged == (digits(found.x, 1) > 3) == works


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x0": 1}, "x0 must be a vector"),
        ({"x0": []}, "x0 must be a vector"),
        ({"x0": [1, np.nan]}, "the start is not finite"),
        ({"residual": lambda x: x / 0}, "residual at the start is not finite"),
        ({"residual": lambda x: x[:, None]}, "residual must be a vector"),
        ({"residual": lambda x: []}, "residual must be a vector"),
        ({"residual": lambda x: x if x[0] == 1 else x[:1]}, "vector of 2 numbers"),
        ({"residual": lambda x: None}, "returned nothing"),
        ({"jacobian": lambda x: np.ones((2, 3))}, r"must have shape \(2, 2\)"),
        ({"jacobian": lambda x: np.full((2, 2), np.inf)}, "Jacobian at the start is not finite"),
        ({"method": "qr"}, "unknown method 'qr'"),
        ({"method": lambda A, b: b}, "must return a vector of 2"),
        ({"steps": -1}, "steps must be"),
    ],
)
def test_misuse_is_explained(change, message):
    good = {"residual": lambda x: x, "jacobian": lambda x: np.eye(2), "x0": [1, 2]}
    with pytest.raises(ValueError, match=message):
        levenberg_marquardt(**good | change)

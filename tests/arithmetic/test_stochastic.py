"""Stochastic rounding has the right odds, and its bits are independent and replayable."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from oracles import assert_same_bits

import lab


def stochastic(name="float16", seed=0, **settings):
    return lab.Arithmetic(name, "stochastic", seed=seed, **settings)


@pytest.mark.parametrize(
    ("name", "operation", "x", "y", "lower", "upper", "odds"),
    [
        ("float16", np.add, 1, 2**-14, 1, 1 + 2**-10, 1 / 16),
        ("float16", np.subtract, -1, 2**-14, -1, -1 - 2**-10, 1 / 16),
        ("float16", np.subtract, 1, 2**-14, 1 - 2**-11, 1, 7 / 8),
        ("float16", np.multiply, 2**-24, 1.25, 2**-24, 2**-23, 1 / 4),
        ("float16", np.multiply, 2**-24, 0.125, 0, 2**-24, 1 / 8),
        ("float64", np.add, 1, 2**-55, 1, 1 + 2**-52, 1 / 8),
        ("float64", np.divide, 1, 3, 1 / 3, np.nextafter(1 / 3, 1), 1 / 3),
        ("float64", np.multiply, 5e-324, 0.25, 0, 5e-324, 1 / 4),
        ("dec2", np.divide, 2, 3, 0.66, 0.67, 2 / 3),
    ],
)
def test_the_odds_are_proportional_to_the_distance(name, operation, x, y, lower, upper, odds):
    n = 5000 if name == "dec2" else 200_000
    results = np.asarray(operation(lab.array(np.full(n, x), stochastic(name)), y))
    assert set(results) == {lower, upper}
    assert np.mean(results == upper) == pytest.approx(odds, abs=4 * np.sqrt(odds * (1 - odds) / n))


@pytest.mark.parametrize("bits", [1, 3, 6])
@pytest.mark.parametrize(
    ("name", "operation", "x", "y", "outer", "distance"),
    [
        ("float16", np.add, 1, 11 * 2**-14, 1 + 2**-10, 11 / 16),
        ("float16", np.subtract, -1, 2**-13, -1 - 2**-10, 1 / 8),
        ("float16", np.multiply, 2**-24, 0.3, 2**-24, 0.3),
        ("float16", np.power, 2, 2**-11, 1 + 2**-10, 0.3466),
        ("bfloat16", np.subtract, 1, 2**-100, 1, 0.999),
        ("bfloat16", np.power, 2, -(2**-100), 1, 0.999),
        ("float64", np.divide, 1, 3, np.nextafter(1 / 3, 1), 1 / 3),
        ("float64", np.add, 2**-1020, 5e-324, np.nextafter(2**-1020, 1), 1 / 4),
        ("float128", np.subtract, 1, 2**-300, 1, 0.999),
        ("dec2", np.divide, 2, 3, "0.67", 2 / 3),
    ],
)
def test_with_few_bits_the_odds_are_the_distance_cut_to_them(
    name, operation, x, y, outer, distance, bits
):
    n = 2000 if name in ("dec2", "float128") or operation is np.power else 100_000
    results = operation(lab.array(np.full(n, x), stochastic(name, random_bits=bits)), y)
    odds = int(distance * 2**bits) / 2**bits
    assert np.mean(results == outer) == pytest.approx(odds, abs=4 * np.sqrt(odds * (1 - odds) / n))


def test_random_bits_read_back_from_text_and_need_stochastic_rounding():
    few = stochastic(random_bits=3)
    assert lab.array(1, str(few)).arithmetic == pickle.loads(pickle.dumps(few)) == few
    assert few != stochastic()
    assert few.replace(rounding="up") == lab.Arithmetic("float16", "up")
    with pytest.raises(ValueError, match="needs rounding='stochastic'"):
        lab.Arithmetic("float16", random_bits=3)
    for bits in 0, 54, 2.5, True, "three":
        with pytest.raises(ValueError, match="from 1 to 53"):
            stochastic(random_bits=bits)


def test_neighbours_and_successive_operations_are_uncorrelated():
    x = lab.array(np.ones(100_000), stochastic())
    first, second = (np.asarray(x + 2**-11) for _ in range(2))
    singly = np.array([float(x[0] + 2**-11) for _ in range(20_000)])
    pairs = [(first, second), (first[1:], second[:-1]), (first[:-1], second[1:])]
    pairs += [(run[lag:], run[:-lag]) for run in (first, singly) for lag in (1, 2, 8, 1024)]
    for a, b in pairs:
        assert abs(np.corrcoef(a, b)[0, 1]) < 4 / np.sqrt(len(a))


def test_the_same_operation_differs_twice_and_both_replay():
    def run(seed):
        x = lab.array(np.ones(1000), stochastic(seed=seed))
        return np.array([x + 2**-11, x + 2**-11])

    assert not np.array_equal(*run(1))
    assert np.array_equal(run(1), run(1))
    assert not np.array_equal(run(1), run(2))


def test_a_run_replays_whatever_the_layout_threads_and_counting():
    A = np.random.default_rng(0).normal(size=(170, 170))

    def run(order, threads):
        with lab.threads(threads):
            x = lab.array(np.asarray(A, order=order), stochastic())
            return np.array([x * x / 3, x @ x, np.cumsum(x, axis=1)])

    expected = run("C", 1)
    assert_same_bits(run("F", 2), expected)
    with lab.events():
        assert_same_bits(run("F", 1), expected)


def test_equality_ignores_the_seed():
    assert stochastic(seed=1) == stochastic(seed=2) != lab.Arithmetic("float16")
    assert float(lab.array(1, stochastic(seed=1)) + lab.array(1, stochastic(seed=2))) == 2


def test_a_sum_does_not_stall():
    assert float(lab.array(np.ones(10_000), stochastic()).sum()) == pytest.approx(10_000, rel=0.1)


TEXT = "float16:rounding=stochastic:seed=1"


def test_a_seed_in_text_names_one_stream():
    ups = [float(lab.array(1 + 2**-12, TEXT)) > 1 for _ in range(1000)]
    assert np.mean(ups) == pytest.approx(0.25, abs=0.06)


def test_a_new_process_or_sweep_point_replays_a_seed_in_text():
    def draws(rng=None, point=None):
        return {"bits": str([float(lab.array(1 + 2**-11, TEXT)) > 1 for _ in range(40)])}

    script = f"import lab; print([float(lab.array(1 + 2**-11, {TEXT!r})) > 1 for _ in range(40)])"
    fresh = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert set(lab.sweep(draws, {"point": range(3)})["bits"]) == {fresh.strip()}
    assert draws() != draws()


def test_pickled_copies_of_an_unseeded_array_round_independently():
    def sums(seed):
        saved = pickle.dumps(lab.array(np.full(3000, 0.1), stochastic(seed=seed)))
        return {float(pickle.loads(saved).sum()) for _ in range(8)}

    assert len(sums(None)) > 3
    assert len(sums(5)) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_forked_tasks_round_independently():
    script = """
import os, numpy as np, lab
x = lab.array(np.full(3000, 0.1), "float16:rounding=stochastic")
x.sum()
for _ in range(8):
    if not os.fork():
        print(x.sum(), flush=True)
        os._exit(0)
    os.wait()
"""
    sums = subprocess.run([sys.executable, "-c", script], capture_output=True).stdout.split()
    assert len(sums) == 8
    assert len(set(sums)) > 3

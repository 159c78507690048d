"""`lab.events` counts what happened, and only that."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import lab

NAMES = "overflow", "underflow", "invalid", "divide", "absorbed"


@pytest.mark.parametrize(
    ("event", "compute"),
    [
        ("overflow", lambda x: x * 300 * 300),
        ("overflow", lambda x: np.exp(x * 20)),
        ("underflow", lambda x: x * 2**-14 / 3),
        ("invalid", lambda x: np.sqrt(-x) + 1),
        ("invalid", lambda x: np.log(-x)),
        ("divide", lambda x: x / 0 * 2),
        ("divide", lambda x: np.log(x - 1)),
        ("absorbed", lambda x: x + 2**-12),
        ("absorbed", lambda x: 2**-13 - x),
        (None, lambda x: (x + 0) * 2**-14 / 4),
    ],
)
def test_each_event_is_counted_once_for_each_element(event, compute):
    x = lab.array([1, 1, 1], "float16")
    with lab.events() as seen:
        compute(x)
    assert {name: getattr(seen, name) for name in NAMES} == {
        name: 3 * (name == event) for name in NAMES
    }


@pytest.mark.parametrize("name", ["float16", "dec4", "float128", "float16:order=pairwise"])
def test_a_matrix_product_takes_the_textbook_count(name):
    A = lab.array(np.ones((3, 5)), name)
    with lab.events() as seen:
        A @ A.T
    assert seen.operations == 3 * 3 * (2 * 5 - 1)


def test_saturation_counts_as_overflow():
    with lab.events() as seen:
        lab.array(300, "float16:saturate=true") * 300
    assert seen.overflow == 1


def test_nested_blocks_add_up_and_other_threads_stay_out():
    x = lab.array([1, 2], "float16")
    with lab.events() as outer, ThreadPoolExecutor() as pool:
        x + x
        with lab.events() as inner:
            x * x
        pool.submit(np.sqrt, x).result()
    x + x
    assert (outer.operations, inner.operations) == (4, 2)


def test_a_product_shared_between_threads_is_counted_in_full():
    A = lab.array(np.ones((170, 170)), "float32")
    with lab.threads(2), lab.events() as seen:
        A @ A
    assert seen.operations == 170 * 170 * 339

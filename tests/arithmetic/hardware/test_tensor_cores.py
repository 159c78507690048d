"""`lab.tensor_core` against measured results, and against its model written in fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from conftest import outside_data
from oracles import assert_same_bits

import lab

MODELS = {"v100": (4, 0), "a100": (8, 1), "h100": (16, 2)}
CASES = [("v100", "float16"), *((d, f) for d in ("a100", "h100") for f in ("float16", "bfloat16"))]
cases = pytest.mark.parametrize(("device", "format"), CASES)


def exponent(x, lowest):
    return max(math.frexp(x)[1] - 1, lowest)


def cut(x, place):
    return int(x / Fraction(2) ** place) * Fraction(2) ** place


def by_the_model(a, b, c, device, emin):
    size, extra = MODELS[device]
    for start in range(0, len(a), size):
        terms = [(Fraction(c), exponent(c, -126))] + [
            (Fraction(x) * Fraction(y), exponent(x, emin) + exponent(y, emin))
            for x, y in zip(a[start : start + size], b[start : start + size], strict=True)
        ]
        top = max((e for term, e in terms if term), default=0)
        total = sum(cut(term, top - 23 - extra) for term, _ in terms)
        c = float(cut(total, exponent(total, -126) - 23))
    return c


@cases
def test_every_measured_result_has_the_same_bits(device, format):
    data = np.load(outside_data("tensor_cores") / f"{device}_{format}.npz")
    a, b = lab.array([data["a"], data["b"]], format)
    d = lab.tensor_core(a[:, None, :], b[:, :, None], data["c"][:, None, None], device)
    assert_same_bits(d.ravel(), data["d"])


@cases
@pytest.mark.parametrize("inner", [1, 7, 16, 37])
@pytest.mark.parametrize("region", ["ordinary", "spread", "subnormal", "underflowing"])
def test_chains_of_blocks_follow_the_model(device, format, inner, region):
    rng, emin = np.random.default_rng(inner), lab.array(0, format).arithmetic.format.emin
    (low, high), (b_low, b_high) = {
        "ordinary": [(0, 1)] * 2,
        "spread": [(-12, 12)] * 2,
        "subnormal": [(emin - 9, emin + 2), (5, 12)],
        "underflowing": [(emin // 2 - 12, emin // 2 - 4)] * 2,
    }[region]

    def draw(shape, low, high):
        return (
            rng.normal(size=shape)
            * 2.0 ** rng.integers(low, high, shape)
            * (rng.random(shape) > 0.2)
        )

    A, B = (
        lab.array(draw((5, inner), low, high), format),
        lab.array(draw((inner, 9), b_low, b_high), format),
    )
    C = lab.array(draw((5, 9), low + b_low, high + b_high), "float32")
    expected = [
        [by_the_model(a, b, c, device, emin) for b, c in zip(B.exact().T, row, strict=True)]
        for a, row in zip(A.exact(), C.exact(), strict=True)
    ]
    assert_same_bits(lab.tensor_core(A, B, C, device), expected)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5,), (5,)), ((3, 5), (5,)), ((5,), (2, 5, 4)), ((2, 3, 5), (5, 4)), ((2, 5), (5, 600)),
        ((2, 1, 3, 5), (4, 5, 2)), ((2, 3, 3, 5), (2, 3, 5, 2)), ((3, 0), (0, 2)),
        ((0, 3, 5), (5, 2)),
    ],
)  # fmt: skip
def test_shapes_are_those_of_matmul(left, right):
    rng = np.random.default_rng(0)
    A, B = rng.integers(-9, 10, left), rng.integers(-9, 10, right[::-1]).T
    C = lab.array(rng.integers(1, 10, (A @ B).shape[-1:]), "float32")
    before = C.copy()
    D = lab.tensor_core(lab.array(A, "float16"), lab.array(B, "float16"), C)
    assert (D.shape, str(D.arithmetic)) == ((A @ B).shape, "float32")
    assert np.array_equal(D.exact(), A @ B + before.exact())
    assert np.all(before == C)


@pytest.mark.parametrize(
    ("a", "b", "c", "d", "overflow", "invalid"),
    [
        ([np.inf, 1], [-2, 1], 1, -np.inf, 0, 0),
        ([1, 1], [1, 1], np.inf, np.inf, 0, 0),
        ([np.inf, 1], [0, 1], 1, np.nan, 0, 1),
        ([np.inf, 1], [1, 1], -np.inf, np.nan, 0, 1),
        ([np.nan, 1], [0, 1], 1, np.nan, 0, 0),
        ([2.0**64, 0], [-(2.0**64), 0], 0, -np.inf, 1, 0),
        ([2.0**100] * 2, [2.0**100, -(2.0**100)], 1, 0.0, 0, 0),
        ([-0.0, 0.0], [1, -1], -0.0, 0.0, 0, 0),
    ],
)
def test_special_values_and_their_events(a, b, c, d, overflow, invalid):
    a, b = lab.array([[*a, *[0] * 9], [*b, *[0] * 9]], "bfloat16")
    with lab.events() as seen:
        assert_same_bits(lab.tensor_core(a, b, c), d)
    assert (seen.operations, seen.overflow, seen.invalid) == (11, overflow, invalid)


def test_misuse_is_named():
    A, brain = lab.array(np.ones((2, 3)), "float16"), lab.array(np.ones((3, 3)), "bfloat16")
    for arguments, kind, message in [
        ((A, A.T, 0, "t4"), ValueError, "choose from v100, a100, h100"),
        ((brain, brain, 0, "v100"), TypeError, "in float16, but A is in bfloat16"),
        ((A, brain), TypeError, "A is in float16 and B is in bfloat16"),
        ((A, np.ones(3)), TypeError, "B is no lab array"),
        ((A, A), ValueError, r"\(2, 3\) and \(2, 3\) do not match"),
        ((A[0, 0], A), ValueError, "do not match"),
        ((np.stack([A] * 2), np.stack([A.T] * 3)), ValueError, "do not match"),
        ((A, A.T, np.ones(3)), ValueError, r"C has the shape \(3,\)"),
        ((A, A.T, lab.array(0.1)), TypeError, "C must be in float32, not float64"),
    ]:
        with pytest.raises(kind, match=message):
            lab.tensor_core(*arguments)


def gram_in_float16(A):
    return lab.tensor_core(A.T, A, np.zeros((3, 3)), "h100")


def gram_in_float32(A):
    half = lab.array(A, "float16")
    return lab.tensor_core(half.T, half, device="h100") + 0.0


@pytest.mark.parametrize(
    ("function", "format"), [(gram_in_float16, "float16"), (gram_in_float32, "float32")]
)
def test_emulated_code_can_use_it_and_is_told_that_it_left_the_format(function, format):
    A = lab.array(np.random.default_rng(0).normal(size=(50, 3)), "float16")
    run = lab.emulate(function, format)
    assert_same_bits(run(A.exact()), lab.tensor_core(A.T, A, device="h100"))
    assert run.outside

"""NumPy's formulas keep to the arithmetic's settings, and to the range of their data."""

import numpy as np
import pytest
from oracles import assert_same_bits

import lab

L = lab.array


@pytest.mark.parametrize("accumulate", ["float32", "exact"])
def test_convolutions_and_p_norms_are_rounded_back_once(accumulate):
    name = f"float16:accumulate={accumulate}"
    assert_same_bits(np.convolve(L(np.ones(3000), name), np.ones(3000), "valid"), [3000])
    assert float(np.linalg.norm(L([300, 400], name), 3)) == np.float16(91e6 ** (1 / 3))


@pytest.mark.parametrize("setting", ["accumulate=float32", "order=pairwise", "fma=true"])
def test_each_entry_of_a_convolution_is_a_dot(setting):
    rng = np.random.default_rng(0)
    a, v = (L(rng.normal(size=n), f"bfloat16:{setting}") for n in (12, 7))
    overlaps = [np.arange(max(i - 11, 0), min(i + 1, 7)) for i in range(18)]
    assert_same_bits(np.convolve(a, v), L([v[k] @ a[i - k] for i, k in enumerate(overlaps)]))


def test_a_product_adds_nothing_and_so_ignores_the_accumulator():
    assert np.isinf(L([300, 300, 1 / 300], "float16:accumulate=float32").prod())


@pytest.mark.parametrize("name", ["float128", "dec34", "dec34:accumulate=exact"])
def test_the_root_of_a_p_norm_has_all_the_formats_digits(name):
    assert abs(np.linalg.norm(L([3, 4, 5], name), 3) - 6) < 1e-31


@pytest.mark.parametrize(
    ("pair", "middle"),
    [
        (("6.01", "6.01"), "6.01"),
        (("9.99", "9.99"), "9.99"),
        (("6.01", "6.03"), "6.02"),
        (("-9.99", "9.97"), "-0.01"),
        (("9.99e6144", "9.97e6144"), "9.98e6144"),
        (("1", "inf"), "inf"),
    ],
)
def test_a_decimal_median_is_the_midpoint(pair, middle):
    assert np.median(L(pair, "dec3")) == L(middle, "dec3")


@pytest.mark.parametrize(
    ("name", "start", "stop", "count"),
    [
        ("float16", 0, 1, 70000),
        ("float16", -40000, 40000, 5),
        ("float16", 0, 2**-20, 12),
        ("float8_e4m3fn", 0, 1, 500),
        ("float8_e4m3fn", 0, 1, 1000),
        ("float4_e2m1fn", -6, 6, 9),
        ("dec2", 0, 1, 161),
    ],
)
def test_linspace_needs_no_room_in_the_format_for_its_steps(name, start, stop, count):
    expected = L(np.linspace(start, stop, count).round(15), name)
    assert np.all(np.linspace(L(start, name), stop, count) == expected)


@pytest.mark.parametrize(
    ("name", "x", "xp", "fp"),
    [
        ("float8_e4m3fn", 96, [0, 1000], [0, 1]),
        ("float8_e4m3fn", 0.125, [0, 1], [0, 1000]),
        ("float6_e2m3fn", 5, [4, 12], [0, 4]),
        ("float16", 100, [0, 1e5], [0, 1]),
        ("float16", 0, [-40000, 40000], [0, 1]),
        ("float16", 30000, [0, 60000], [0, 2**-10]),
        ("float16", 2**-11, [0, 2**-10], [0, 1000]),
    ],
)
def test_interp_needs_no_room_in_the_format_for_its_knots_or_slopes(name, x, xp, fp):
    assert np.interp(L(x, name), xp, fp) == L(np.interp(x, xp, fp), name)


@pytest.mark.parametrize(
    ("name", "x"), [("float16", 3e4), ("float8_e4m3fn", 256), ("float64", 1e308)]
)
def test_sinc_is_small_where_its_angle_overflows(name, x):
    assert np.all(abs(np.sinc(L([x, -x], name))) <= 1 / x)


def test_nextafter_rounds_a_plain_goal_first_as_numpy_does():
    for goal in 1e-10, 1e-7:
        assert float(np.nextafter(L(0, "float16"), goal)) == np.nextafter(np.float16(0), goal)

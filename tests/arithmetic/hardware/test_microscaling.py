"""`lab.quantise` against gfloat's block formats."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from gfloat import compute_scale_amax, formats, quantize_block
from oracles import assert_same_bits

import lab
from lab.arithmetic.hardware.microscaling import ELEMENTS

names = pytest.mark.parametrize("name", ELEMENTS)


def by_gfloat(row, name):
    info = getattr(formats, f"format_info_{name}")
    blocks = np.pad(row, (0, -len(row) % 32)).reshape(-1, 32)
    rounded = [quantize_block(info, block, compute_scale_amax) for block in blocks]
    return np.concatenate(rounded)[: len(row)]


@names
def test_blocks_with_zeros_outliers_and_any_scale_agree_with_gfloat(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(24, 75)) * 2.0 ** np.linspace(-160, 100, 24).round()[:, None]
    X[rng.random(X.shape) < 0.1] = 0
    X[rng.random(X.shape) < 0.02] *= 3000
    X[12, :32], X[13, 32:64] = 0.0, -0.0
    rounded = lab.quantise(X, name)
    assert str(rounded.arithmetic) == "float32"
    assert_same_bits(rounded, [by_gfloat(row, name) for row in X])


@names
def test_every_element_and_midpoint_agrees_with_gfloat(name):
    format = ELEMENTS[name]
    steps = np.arange(2 ** (format.precision + 1)) / 2**format.precision
    grid = np.unique(np.outer(steps, 2.0 ** np.arange(format.emin, format.emax + 1)))
    near = np.concatenate([grid, -np.nextafter(grid, 0), np.nextafter(grid, np.inf)])
    blocks = np.resize(near, (len(near) // 31 + 1, 31))
    row = np.column_stack([blocks, np.full(len(blocks), 2.0**format.emax)]).ravel() / 8
    assert_same_bits(lab.quantise(row, name), by_gfloat(row, name))


@names
def test_quantising_twice_changes_nothing(name):
    once = lab.quantise(np.random.default_rng(1).normal(size=(2, 3, 40)), name)
    assert_same_bits(lab.quantise(once, name), once)


def test_exact_numbers_are_rounded_only_once():
    above = Fraction(5, 2) + Fraction(1, 10**30)
    assert_same_bits(lab.quantise([4, 2.5, above], "mxfp4_e2m1"), [4, 2, 3])
    wide = lab.array([4, Decimal("2.5000000000000000000001")], "dec30")
    assert_same_bits(lab.quantise(wide, "mxfp4_e2m1"), [4, 3])
    below = [8 - Fraction(1, 10**30), 0.5]  # As a float it would be 8, and double the scale.
    assert_same_bits(lab.quantise(below, "mxfp4_e2m1"), [6, 0.5])


@names
def test_nan_spoils_its_own_block_and_infinity_is_an_overflowing_outlier(name):
    x = np.ones(96)
    x[3], x[40] = np.nan, -np.inf
    expected = np.repeat([np.nan, 0, 1], 32)
    expected[40] = -np.inf
    with lab.events() as seen:
        assert_same_bits(lab.quantise(x, name), expected)
    assert seen.overflow == 1


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (0, 3)])
def test_single_numbers_and_empty_arrays_keep_their_shape(shape):
    assert_same_bits(lab.quantise(np.full(shape, 0.74), "mxfp4_e2m1"), np.full(shape, 0.75))


def test_blocks_run_along_the_last_axis_whatever_the_memory_order():
    X = np.array([[1, 100], [1, 1]], order="F")
    assert_same_bits(lab.quantise(X, "mxfp4_e2m1"), [[0, 96], [1, 1]])


def test_misuse_is_named():
    with pytest.raises(ValueError, match="choose from mxfp8_e4m3"):
        lab.quantise([1], "float8_e4m3fn")
    with pytest.raises(TypeError, match="real numbers"):
        lab.quantise(np.ones(2, complex), "mxfp8_e4m3")


def doubled(x):
    return 2 * lab.quantise([*x, 0.3], "mxfp4_e2m1")


def test_emulated_code_can_use_it():
    assert_same_bits(lab.emulate(doubled, "float32")([1.1, 2.9]), [2, 6, 0.5])
    assert_same_bits(lab.emulate(doubled, "float16")([1.1, 2.9]), [2, 6, 0.5])

"""A number prints alike in every format that holds it."""

import itertools

import pytest

import lab

VALUES = [0.0, -0.0, 0.04296875, -1.0, 12.0, 99.96875, 123456.5, -1e15, 2.0**-14, 2.0**-20, 1e22]
LAYOUTS = ["", "+", "14", "<14", "*^15", "014", "*=+14", "<014", ",", "016,", " z"]
KINDS = ["e", ".1e", ".0E", "f", ".2f", "g", ".3g", ".0g", ".12G", ".3", ".1", ".1%"]


@pytest.mark.parametrize("name", ["dec30", "float128"])
def test_a_specification_means_what_it_does_for_a_float(name):
    for value, layout, kind in itertools.product(VALUES, LAYOUTS, KINDS):
        if kind != ".1%" or value < 1e22:  # A float's percentage is itself rounded.
            assert format(lab.array(value, name), layout + kind) == format(value, layout + kind)


def test_digits_and_exponents_beyond_a_floats_are_printed():
    assert f"{lab.array('-1.26e-4000', 'dec3'):.1e}" == "-1.3e-4000"
    assert f"{lab.array('1e4000', 'float128'):.3g}" == "1e+4000"
    assert f"{lab.array(0.1, 'float128'):.55f}" == f"{0.1:.55f}"


@pytest.mark.parametrize("size", ["1e-20", "1e20"])
def test_a_zero_has_no_exponent_of_its_own(size):
    zero = lab.array(size, "dec4") - size
    assert (str(zero), f"{zero:.1e}") == ("0", "0.0e+00")

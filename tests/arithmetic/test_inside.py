"""Bits, neighbours and limits agree with NumPy, ml_dtypes, gfloat and P3109's own tables."""

import csv
import math
import pickle
import struct
from fractions import Fraction

import gfloat.formats
import ml_dtypes
import mpmath
import numpy as np
import pytest
from conftest import outside_data
from oracles import assert_same_bits, fractions, round_fraction

import lab
from lab.arithmetic import FORMATS

TYPES = {"float16": np.float16} | {
    name: getattr(ml_dtypes, name) for name in FORMATS if hasattr(ml_dtypes, name)
}
OCTUPLE = lab.Format(237, -262142, 262143)


def codes_of(x):
    return [int(text.replace(" ", ""), 2) for text in x.bits().ravel()]


def every_code(name):
    """Each bit pattern of a native type, and the number that it means."""
    kind = np.dtype(TYPES[name])
    codes = np.arange(2 ** ml_dtypes.finfo(kind).bits, dtype=f"u{kind.itemsize}")
    return codes, codes.view(kind)


def assert_encodes(name, values):
    """`values` lists the numbers by their codes, with one NaN."""
    assert codes_of(lab.array(values, name)) == list(range(len(values)))
    assert_same_bits(lab.finfo(name).numbers(), np.sort(values[np.isfinite(values)]))


@pytest.mark.parametrize("name", TYPES)
def test_bits_and_lists_of_numbers_are_those_of_the_native_type(name):
    codes, native = every_code(name)
    with np.errstate(invalid="ignore"):
        values = native.astype(float)
    known = ~np.isnan(values)
    assert codes_of(lab.array(values[known], name)) == codes[known].tolist()
    assert_same_bits(lab.finfo(name).numbers(), np.unique(values[np.isfinite(values)]) + 0.0)
    if FORMATS[name].has_nan:
        assert np.isnan(values[codes_of(lab.array([np.nan], name))])


@pytest.mark.parametrize("precision", range(2, 7))
def test_p3109_codes_are_gfloats(precision):
    info = gfloat.formats.format_info_p3109(8, precision)
    assert_encodes(f"binary8p{precision}se", gfloat.decode_ndarray(info, np.arange(256)))


@pytest.mark.parametrize("name", ["binary8p3se", "binary8p4se"])
def test_p3109_codes_are_the_working_groups(name):
    rows = csv.DictReader((outside_data("p3109") / f"{name}.csv").read_text().splitlines())
    assert_encodes(name, np.array([float.fromhex(row["value"]) for row in rows]))


def test_bits_of_wider_formats():
    values = [0.1, -0.0, 5e-324, -np.inf, 1.7e308]
    doubles = [int.from_bytes(struct.pack(">d", x), "big") for x in values]
    assert codes_of(lab.array(values, "double")) == doubles
    assert lab.array(-1.5, "quad").bits() == "1 0" + "1" * 14 + " 1" + "0" * 111
    assert lab.array(1, "tf32").bits() == "0 01111111 0000000000"
    assert codes_of(lab.array([OCTUPLE.smallest_subnormal, np.inf], OCTUPLE)) == [
        1,
        2**19 - 1 << 236,
    ]
    assert lab.array(np.ones((2, 0, 3)), "half").bits().shape == (2, 0, 3)


def test_a_decimal_format_lists_its_numbers():
    numbers = lab.finfo("dec1").numbers()
    assert len(numbers) == 2 * 9 * (6144 + 6143 + 1) + 1
    assert numbers[-1] == lab.finfo("dec1").max == "9e6144"
    assert numbers[len(numbers) // 2 + 2] == "2e-6143"


def test_what_has_no_bits_or_no_list_is_refused():
    with pytest.raises(TypeError, match="decimal"):
        lab.array(1, "dec4").bits()
    with pytest.raises(ValueError, match="no bits for NaN"):
        lab.array(np.nan, "float4_e2m1fn").bits()
    with pytest.raises(ValueError, match="too many"):
        lab.finfo("float32").numbers()
    with pytest.raises(ValueError, match="cannot hold the fraction"):
        np.frexp(lab.array(3, "float4_e2m1fn"))


@pytest.mark.parametrize("name", [*TYPES, "float32", "float64"])
def test_finfo_is_the_native_one(name):
    ours, theirs = lab.finfo(name), ml_dtypes.finfo(TYPES.get(name, name))
    names = "eps epsneg max min tiny smallest_normal smallest_subnormal"
    for key in f"{names} bits nmant nexp iexp machep negep minexp maxexp".split():
        assert float(getattr(ours, key)) == float(getattr(theirs, key)), key
    assert lab.finfo(lab.array([1], name)).max == ours.max


@pytest.mark.parametrize("name", [*TYPES, "binary8p2se", "binary8p6se", "float16:subnormals=False"])
def test_neighbours_and_spacings_step_through_the_list_of_numbers(name):
    x = lab.finfo(name).numbers()
    assert (np.nextafter(x[:-1], np.inf) == x[1:]).all()
    assert (np.nextafter(x[1:], -np.inf) == x[:-1]).all()
    if x.arithmetic.subnormals:
        sizes = x[len(x) // 2 :]
        assert_same_bits(np.spacing(sizes[:-1]), np.diff(np.asarray(sizes)))
    if x.arithmetic.format.emin < 0:
        fraction, exponent = np.frexp(x)
        assert_same_bits([fraction, exponent], np.frexp(np.asarray(x)))
        assert_same_bits(np.ldexp(fraction, exponent), x)


@pytest.mark.parametrize("name", ["float8_e4m3fnuz", "binary8p4se"])
def test_a_format_with_one_zero_never_makes_another(name):
    def zeros(x):
        return -(x - x), -x * 0, -x / 200 / 200, math.copysign(0, -x), np.trunc(-x / 2), -0.0

    def loop(x):
        return -(x - x), -x * 0, -x / 200 / 200, -0.0

    x = lab.array([1, 1], name)
    assert_same_bits([-(x - x), np.copysign(x - x, -1), np.round(-x / 4)], np.zeros((3, 2)))
    assert_same_bits(lab.emulate(zeros, name)(1.0), np.zeros(6))
    assert_same_bits(lab.emulate(loop, name, compile=True)(1.0), np.zeros(4))


def test_formats_read_back_from_text_and_from_pickles():
    one_zero = lab.Format(4, -7, 7, has_negative_zero=False)
    assert one_zero == FORMATS["binary8p4se"] != lab.Format(4, -7, 7)
    assert lab.Format(113, -16382, 16383) == FORMATS["float128"]
    for format in one_zero, OCTUPLE:
        assert lab.Arithmetic(str(format)).format == pickle.loads(pickle.dumps(format)) == format


def test_aliases_name_the_usual_formats():
    aliases = ["half", "single", "double", "quad", "fp16", "fp32", "fp64", "bf16"]
    names = [
        "float16",
        "float32",
        "float64",
        "float128",
        "float16",
        "float32",
        "float64",
        "bfloat16",
    ]
    assert [str(lab.array(1, alias).arithmetic) for alias in aliases] == names
    assert str(lab.Arithmetic("bf16", accumulate="single")) == "bfloat16:accumulate=float32"


def test_a_wide_format_keeps_all_its_bits_and_all_its_range():
    third = lab.array(1, OCTUPLE) / 3
    assert fractions(third) == [round_fraction(Fraction(1, 3), 237, 2, "nearest")]
    assert lab.array(str(third), OCTUPLE) == third
    huge = lab.array("1e50000", OCTUPLE)
    assert abs(np.log10(huge) - 50_000) < 1e-60
    assert np.isinf(huge * huge)
    assert (
        np.nextafter(huge, np.inf) - huge == np.spacing(huge) == np.ldexp(third * 3, 166096 - 236)
    )
    assert np.linspace(-third, 0, 2)[0] == -third
    with mpmath.workdps(90):
        assert abs(np.sinc(third) - mpmath.sincpi(mpmath.mpf(1) / 3)) < 1e-70
    x = lab.lstsq([[1, 1], [1, 2], [1, 3]], [1, 2, 2], arithmetic=OCTUPLE).x
    assert abs(x[0] - 2 * third) < 1e-69


def test_emulated_code_can_look_inside():
    def look(x):
        info = lab.finfo("float4_e2m1fn")
        return (x / 3).bits(), np.finfo(float).bits, np.spacing(x), len(info.numbers())

    assert lab.emulate(look, "binary8p3se")(3.0) == ("0 10000 00", 8, 0.5, 15)


@pytest.mark.parametrize(
    "arithmetic", ["half:rounding=stochastic:random_bits=2", "binary8p5se", "float8_e5m2fnuz"]
)
def test_compiled_loops_have_the_same_bits(arithmetic):
    def harmonic(n):
        total = 0.0
        for k in range(1, n):
            total += 1 / k
        return total

    results = [
        lab.emulate(harmonic, lab.array(0, arithmetic).arithmetic.replace(seed=1), compile=way)(300)
        for way in (False, True)
    ]
    assert_same_bits(*results)


def test_the_unit_roundoff_never_underflows():
    format = lab.Format(2000, -9999, 9999)
    assert format.u == Fraction(1, 2**2000)
    assert format.summary()["unit roundoff"] == "8.71e-603"


@pytest.mark.filterwarnings("error")
def test_an_exact_sum_beyond_float64_overflows_without_a_warning():
    x = lab.array([1e308, 1e308], "float64:accumulate=exact")
    assert np.isinf(x.cumsum()[-1])


def test_numbers_beyond_every_named_format_keep_their_size():
    huge = lab.array("1e60000", OCTUPLE)
    assert lab.error(huge, "2e60000") == 0.5
    assert not np.isclose(huge, 2 * huge)
    assert np.round(huge, 1) == huge
    fit = lab.lstsq([["1e60000"]], ["1e50000"], arithmetic=OCTUPLE)
    assert min(lab.digits(fit.x, "1e-10000"), fit.digits, fit.data_digits) > 70

"""`lab formats NUMBER` shows how a number is stored."""

from decimal import Decimal

import pytest

from lab.arithmetic import FORMATS


def facts(command, number, format):
    lines = command("formats", number, "--format", format).stdout.splitlines()
    return dict(line.split(maxsplit=1) for line in lines[1:])


def test_a_tenth_is_shown_in_full_in_every_format(command):
    words = command("formats", "0.1").stdout.split()
    assert {*FORMATS, str(Decimal.from_float(0.1)), "0.100000001490116119384765625"} <= set(words)


def test_a_negative_fraction_has_its_bits_neighbours_and_error(command):
    assert facts(command, "-1/3", "float8_e5m2") == {
        "stored": "-0.3125",
        "bits": "1 01101 01",
        "below": "-0.375",
        "above": "-0.25",
        "error": "2.08e-2 (relative 6.25e-2)",
    }


def test_the_ends_of_the_range(command):
    over = facts(command, "1e6", "half")
    assert [over[key] for key in ("stored", "below", "above", "error")] == [
        "inf", "65504", "none", "overflow",
    ]  # fmt: skip
    assert facts(command, "7", "float4_e2m1fn")["above"] == "none"
    for number in "nan", "-inf", "-0", "1e-4960":
        assert "dec34" in command("formats", number).stdout


@pytest.mark.parametrize("text", ["abc", "1/0", "1e99999999", "0x1p3", "--fromat", "snan"])
def test_what_is_no_number_is_refused(command, text):
    assert "number" in command("formats", text, status=2).stderr

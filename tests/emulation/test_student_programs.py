"""Students' programs run unchanged, and wholly in the format."""

import mpmath
import numpy as np
import pytest
from student_programs import ANSWERS

import lab

pytestmark = pytest.mark.parametrize("program", ANSWERS, ids=lambda program: program.__name__)


def numbers(result):
    return list(result) if isinstance(result, list | tuple) or result.ndim else [result]


@pytest.mark.parametrize("format", ["float16", "bfloat16", "dec6"])
def test_it_gives_only_numbers_of_the_format(program, format):
    run = lab.emulate(program, format)
    found = numbers(run())
    assert {x.arithmetic for x in found} == {lab.Arithmetic(format)}
    assert not run.outside
    assert np.allclose([float(x) for x in found], program(), rtol=0.2, atol=0)


def test_it_agrees_with_the_plain_run_in_float64(program):
    found = [float(x) for x in numbers(lab.emulate(program, "float64")())]
    assert np.allclose(found, program(), rtol=1e-14, atol=0)


def test_it_reaches_thirty_digits_in_float128(program):
    mp = mpmath.MPContext()
    mp.dps = 50
    found = numbers(lab.emulate(program, "float128")())
    for x, true in zip(found, np.atleast_1d(ANSWERS[program](mp)), strict=True):
        assert abs(mp.mpf(str(x)) / true - 1) < 1e-30

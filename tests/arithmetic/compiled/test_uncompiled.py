"""A process's first operations run in Python, with the bits and the events of the kernels."""

import numpy as np
import pytest
from oracles import OPERATIONS, hard_operands, nothing_compiled

import lab
from lab.arithmetic import FORMATS, codes
from lab.arithmetic.tally import watch

NAMES = "float64", "float32", "tf32", "bfloat16", "float8_e4m3fn", "binary8p4se", "float4_e2m1fn"
FAULTS = 1 << codes.OVERFLOW | 1 << codes.INVALID | 1 << codes.DIVIDE_BY_ZERO


def assert_alike_both_ways(compute, **settings):
    def run(thorough):
        with watch(thorough, members=2) as seen:
            results = [np.asarray(x) for x in compute(lab.Arithmetic(**settings, seed=0))]
        shown = repr(seen) if thorough else (seen.overflow, seen.invalid, seen.divide)
        marks = seen.marks & FAULTS
        return [(x.strides, x.tobytes()) for x in results], shown, marks.tolist()

    for thorough in False, True:
        with nothing_compiled():
            uncompiled = run(thorough)
        assert uncompiled == run(thorough)


@pytest.mark.parametrize("mode", codes.ROUNDINGS)
@pytest.mark.parametrize("name", NAMES)
def test_hard_cases_come_out_alike(name, mode):
    rng = np.random.default_rng(0)
    cases = {each: hard_operands(each, FORMATS[name], 200, rng) for each in OPERATIONS}
    shifts = rng.integers(-2200, 2200, 200) >> rng.integers(0, 9, 200)

    def compute(arithmetic):
        for operation, operands in cases.items():
            arrays = [lab.array(x, arithmetic) for x in operands]
            yield from arrays
            yield OPERATIONS[operation](*arrays)
            yield OPERATIONS[operation](*(x[0] for x in arrays))
        yield from (arrays[0].scaleb(shifts), arrays[0].over(3), arrays[0] / 0)

    assert_alike_both_ways(compute, format=name, rounding=mode)


@pytest.mark.parametrize("settings", [{}, {"fma": True}, {"rounding": "stochastic"}])
def test_sums_and_layouts_come_out_alike(settings):
    data = np.random.default_rng(0).normal(size=(2, 5, 5)) * [[[1]], [[200]]]

    def compute(arithmetic):
        A = lab.array(data, arithmetic)
        yield from (A @ A, A.cumsum(1), A.prod(2), A.sum(), np.linalg.norm(A, axis=1), A.mT * A[0])
        A[:, 1:] -= A[:, :-1]
        yield np.add(A[0, 0], 0.1, out=A.mT)

    assert_alike_both_ways(compute, format="float16", **settings)


def test_a_target_that_does_not_fit_is_refused():
    with nothing_compiled():
        x = lab.array(np.ones((2, 3)), "float16")
        with pytest.raises(ValueError, match="does not fit"):
            np.add(x, x, out=x[0])
        with pytest.raises(ValueError, match="read-only"):
            np.add(x, x, out=np.broadcast_to(x, x.shape))

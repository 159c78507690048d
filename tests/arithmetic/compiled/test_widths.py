"""How many bytes hold a number changes no result."""

import pickle
import tracemalloc
from fractions import Fraction

import attrs
import numpy as np
import pytest
from oracles import MODES, OPERATIONS, assert_same_bits, fractions, round_fraction
from quad_oracle import check_float128

import lab
from lab.arithmetic import as_arithmetic
from lab.arithmetic.engines import binary, layout
from lab.arithmetic.engines.software import WideEngine
from lab.arithmetic.streams import Stream

EXPRESSIONS = """
    A + B.T; A * B[0]; A[::2, 1:] / B[1::2, :-1]; A[::-1] - B[:, ::-1]; A @ B; A.T @ B[:, 3]
    A.sum(0); A.sum(1); A.sum(); A.cumsum(0); A.cumsum(1); A.mean(0); A.var(1); A * 0.1; 1e-60 * A
    np.linalg.norm(A * 3000, axis=0); lab.fma(A, B, A[0]); np.sqrt(abs(A)); np.exp(A); A**3
    A.scaleb(-20); A > 0.1; A == 1e300; np.maximum(A, 0.1); np.clip(A, -1e60, 0.1); np.sort(A)
    np.where(A > 0, A, B[0, 0]); np.vstack([A, B[:2].copy()]); np.triu(A); np.round(A, 2); A % 0.3
    np.add(A, B[0, 0], out=A.copy()); np.add(A[:3], 1, out=B.copy()[:3]); np.nextafter(A, 9)
    np.searchsorted(np.sort(A, None), 0.1); np.median(A); np.zeros_like(A) + B[0]
    lab.array(A, "float64") / 3; lab.array(A, "float8_e4m3fn"); lab.array(A, "dec4"); A.tolist()
    lab.array(A, "float128") / 3; pickle.loads(pickle.dumps(A)); A[3, 4] / 3; A.max() / 3
    np.copysign(A[0, 0], A); np.frexp(A)[0]; np.floor(A * 9); np.diff(A); np.spacing(A)
    lab.lstsq(A[:, :5], B[:, 0], "mgs").x; lab.solve(A, B[0]).x; next(iter(A[0])) / 3
"""


@pytest.mark.parametrize(
    "arithmetic",
    ["bfloat16", "float16:rounding=up", "float32", "float16:accumulate=float64",
     "bfloat16:accumulate=exact", "float32:fma=True:order=pairwise",
     "float16:rounding=stochastic"],
)  # fmt: skip
def test_arrays_in_four_bytes_behave_as_those_in_eight(arithmetic, monkeypatch):
    data = np.random.default_rng(0).normal(size=(2, 70, 70))

    def results(width):
        fresh = as_arithmetic(arithmetic)
        fresh = attrs.evolve(fresh, stream=fresh.stream and Stream(1))
        A, B = (lab.array(x, fresh) for x in data)
        assert A._data.itemsize == width
        names = {"np": np, "lab": lab, "pickle": pickle, "A": A, "B": B}
        for expression in EXPRESSIONS.strip().replace("\n", ";").split(";"):
            yield expression, np.asarray(eval(expression.strip(), names))

    narrow = dict(results(4))
    for module in binary, layout:
        monkeypatch.setattr(module, "MANY", 1 << 60)
    for expression, expected in results(8):
        assert narrow[expression].dtype == expected.dtype, expression
        assert np.array_equal(narrow[expression], expected, equal_nan=True), expression


@pytest.mark.parametrize("precision", [7, 8, 9])
def test_products_and_quotients_are_rounded_once_where_float32_is_subnormal(precision):
    format = lab.Format(precision, -126, 127)
    x = np.ldexp(np.arange(2 ** (precision - 1), 2**precision), 1 - precision)
    for exponent in range(124, 129 + precision):
        small, other = x[:, None] * 2.0**-100, x * 2.0 ** (100 - exponent)
        a, b, c = (lab.array(v, format) for v in (small, other, x * 2.0 ** (exponent - 100)))
        assert_same_bits(a * b, lab.array(small * other, format))
        assert_same_bits(a / c, lab.array(small / np.asarray(c), format))


@pytest.mark.parametrize("operation", OPERATIONS)
def test_float128_matches_mpfr(operation):
    assert check_float128(operation, 400, seed=0) > 0


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("shape", [(3, 700, 2), (9, 20, 70), (1, 1, 1)])
def test_float128_products_are_compiled_and_round_each_step(shape, mode, monkeypatch):
    (m, k, n), rng = shape, np.random.default_rng(1)
    arithmetic = lab.Arithmetic("float128", mode)
    A, B = (lab.array(rng.normal(size=size), arithmetic) / 3 for size in ((m, k), (k, n)))
    with lab.events():  # The software engine does the counting.
        expected = A @ B, A.cumsum(1), A.sum(0), A.T - A[:, 0], np.sqrt(abs(B))
    monkeypatch.setattr(WideEngine, "apply", None)
    monkeypatch.setattr(WideEngine, "fold", None)
    found = A @ B, A.cumsum(1), A.sum(0), A.T - A[:, 0], np.sqrt(abs(B))
    assert list(map(fractions, found)) == list(map(fractions, expected))


def test_a_float128_product_takes_no_more_memory_than_its_result():
    A = lab.array(np.ones((200, 200)), "float128")
    A[:2] @ A
    tracemalloc.start()
    A @ A
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 16 * A.size


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ["float32", "float64"])
def test_exact_dot_products_are_rounded_once(name, mode):
    rng, arithmetic = np.random.default_rng(2), lab.Arithmetic(name, mode, accumulate="exact")
    p = arithmetic.format.precision
    data = rng.normal(size=(2, 60, 9)) * 2.0 ** rng.integers(-25, 25, (2, 60, 9))
    data[:, :40, 3:6] = data[:, :40, :3] * [[[1]], [[-1]]]  # The large terms cancel,
    data[:, :20, 6:] = [[[1, 1, 2.0**-50]], [[1, 2.0**-p, -(2.0**-50)]]]  # and leave a near-tie.
    data[1, :20, 8] *= rng.integers(-1, 2, 20)
    x, y = lab.array(np.asarray(lab.array(data, name)), arithmetic)
    sums = [sum(map(Fraction.__mul__, *map(fractions, row))) for row in zip(x, y, strict=True)]
    many = np.vecdot(np.tile(x, (70, 1, 1)), y)
    assert fractions(np.vecdot(x, y)) == fractions(many[0])
    assert fractions(many[0]) == [round_fraction(s, p, 2, mode) for s in sums]
    zeros = lab.array([[0.0, -0.0], [-0.0, -0.0], [1, -1], [0, 0]], arithmetic)
    assert_same_bits(zeros.sum(1), zeros[:, 0] + zeros[:, 1])

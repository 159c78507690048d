"""Sums, dots and products are the loops one would write by hand, in any layout."""

import operator
from fractions import Fraction
from functools import reduce

import ml_dtypes
import numpy as np
import pytest
from oracles import assert_same_bits, fractions, round_fraction

import lab

NATIVE = {
    "float16": np.float16,
    "bfloat16": ml_dtypes.bfloat16,
    "float32": np.float32,
    "float64": float,
}


def random_view(rng, shape, name):
    """The same numbers as a native and a lab array, in a random layout with gaps."""
    order = rng.permutation(len(shape))
    steps = tuple(slice(None, None, step) for step in rng.choice([1, 1, 2, -1], len(shape)))
    padded = [n * abs(step.step) for n, step in zip(shape, steps, strict=True)]
    native = rng.normal(size=np.take(padded, order)).astype(NATIVE[name])
    return (x.transpose(np.argsort(order))[steps] for x in (native, lab.array(native, name)))


@pytest.mark.parametrize("name", NATIVE)
@pytest.mark.parametrize("seed", range(25))
def test_any_layout_gives_the_native_left_to_right_result(name, seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 2, 3, 9, 40], rng.integers(1, 4))
    shape[rng.integers(len(shape))] = rng.choice([7, 70, 300, 1100])
    (a, x), axis = random_view(rng, shape, name), int(rng.integers(len(shape)))
    b, y = random_view(rng, np.where(rng.random(len(shape)) < 0.3, 1, shape), name)
    assert_same_bits(x * y, a * b)
    assert_same_bits(x.sum(axis), reduce(np.add, np.moveaxis(a, axis, 0)))
    assert_same_bits(x.cumsum(axis), np.add.accumulate(a, axis))
    b, y = np.broadcast_to(b, shape), np.broadcast_to(y, shape)
    assert_same_bits(np.vecdot(x, y, axis=axis), reduce(np.add, np.moveaxis(a * b, axis, 0)))
    x -= y
    assert_same_bits(x, a - b)


@pytest.mark.parametrize("name", NATIVE)
@pytest.mark.parametrize(("m", "k", "n"), [(1, 1, 1), (3, 50, 2), (40, 30, 300), (170, 170, 170)])
def test_matrix_products_equal_native_loops(name, m, k, n):
    rng = np.random.default_rng(0)
    (a, x), (b, y) = random_view(rng, (m, k), name), random_view(rng, (k, n), name)
    expected = reduce(np.add, (a[:, i, None] * b[i] for i in range(k)))
    assert_same_bits(x @ y, expected)
    assert_same_bits(np.matvec(x, y[:, 0]), expected[:, 0])
    assert_same_bits(np.vecmat(x[0], y), expected[0])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_long_sum_is_right_at_powers_of_two_and_at_overflow(sign):
    rng = np.random.default_rng(0)
    steps = [-1.5, -1, -0.75, -0.5, -0.4998, -0.5005, 0, 0.5, 1, 1.001, 2]
    for start, scale in (2048, 1), (2**-14, 2**-24), (65000, 16), (0, 1):
        for _ in range(50):
            a = (sign * np.append(start, scale * rng.choice(steps, 200))).astype(np.float16)
            with np.errstate(over="ignore"):
                assert_same_bits(lab.array(a, "float16").cumsum(), np.add.accumulate(a))


def pairwise(terms, add):
    while len(terms) > 1:
        terms = [reduce(add, terms[i : i + 2]) for i in range(0, len(terms), 2)]
    return terms[0]


def blocked(terms, size):
    sums = [reduce(operator.add, terms[i : i + size]) for i in range(0, len(terms), size)]
    return reduce(operator.add, sums)


def kahan(terms):
    total, excess = terms[0], 0 * terms[0]
    for term in terms[1:]:
        corrected = term - excess
        total, before = total + corrected, total
        excess = (total - before) - corrected
    return total


@pytest.mark.parametrize("n", [1, 2, 7, 16, 37])
@pytest.mark.parametrize("mode", ["nearest", "down"])
@pytest.mark.parametrize(
    ("name", "wide"), [("bfloat16", "float32"), ("dec3", "dec5"), ("float64", "float128")]
)
def test_order_fma_and_accumulate_do_what_they_say(name, wide, mode, n):
    plain = lab.Arithmetic(name, mode)
    x, y = lab.array(np.random.default_rng(n).normal(size=(2, n)), plain)

    def dot(**settings):
        arithmetic = lab.Arithmetic(name, mode, **settings)
        a, b = lab.array(x, arithmetic), lab.array(y, arithmetic)
        assert (a[None] @ b[:, None])[0, 0] == a @ b
        return lab.array(a @ b, plain)

    def fused(pairs):
        return reduce(lambda s, pair: lab.fma(*pair, s), pairs[1:], pairs[0][0] * pairs[0][1])

    pairs = list(zip(x, y, strict=True))
    assert dot() == reduce(operator.add, x * y)
    assert dot(fma=True) == fused(pairs)
    assert dot(order="pairwise") == pairwise(list(x * y), operator.add)
    leaves = [fused(pairs[i : i + 2]) for i in range(0, n, 2)]
    assert dot(order="pairwise", fma=True) == pairwise(leaves, operator.add)
    for size in 1, 4, 128:
        assert dot(order=f"blocked({size})") == blocked(x * y, size)
        leaves = [fused(pairs[i : i + size]) for i in range(0, n, size)]
        assert dot(order=f"blocked({size})", fma=True) == reduce(operator.add, leaves)
    for fuses in False, True:
        total, lost = x[0] * y[0], 0
        for a, b in pairs[1:]:
            term = lab.fma(a, b, lost) if fuses else a * b + lost
            total, lost = total + term, (total - (total + term)) + term
        assert dot(order="compensated", fma=fuses) == total
    a, b = (lab.array(v, lab.Arithmetic(wide, mode)) for v in (x, y))
    assert dot(accumulate=wide) == lab.array(reduce(operator.add, a * b), plain)
    exact = sum(map(operator.mul, fractions(x), fractions(y)), Fraction(0))
    expected = round_fraction(exact, plain.format.precision, plain.format.radix, mode)
    assert fractions(dot(accumulate="exact")) == [expected]


def test_a_large_pairwise_product_keeps_the_same_tree():
    A = np.random.default_rng(0).normal(size=(90, 90)).astype(np.float16)
    x = lab.array(A, "float16:order=pairwise")
    assert_same_bits(x @ x, pairwise([A[:, k, None] * A[k] for k in range(90)], np.add))


@pytest.mark.parametrize("name", ["float16", "float64"])
@pytest.mark.parametrize(("m", "k", "n"), [(1, 700, 1), (3, 301, 2), (100, 90, 100), (0, 9, 2)])
def test_blocked_and_compensated_products_equal_native_loops(name, m, k, n):
    rng = np.random.default_rng(0)
    a, b = (rng.normal(size=shape).astype(NATIVE[name]) for shape in ((m, k), (k, n)))
    terms = [a[:, i, None] * b[i] for i in range(k)]
    for order, by_hand in {
        "compensated": kahan,
        "blocked(2)": lambda terms: blocked(terms, 2),
        "blocked(32)": lambda terms: blocked(terms, 32),
    }.items():
        x, y = (lab.array(v, f"{name}:order={order}") for v in (a, b))
        assert_same_bits(x @ y, by_hand(terms))
        assert_same_bits(y.sum(0), by_hand(b))
        assert_same_bits(y[:, 0].sum(), by_hand(b[:, 0]))


@pytest.mark.parametrize("settings", [{}, {"fma": True}, {"rounding": "stochastic", "seed": 1}])
def test_the_compiled_compensated_sum_has_the_bits_and_events_of_the_plain_one(
    settings, monkeypatch
):
    def run():
        arithmetic = lab.Arithmetic("bfloat16", order="compensated", **settings)
        x = lab.array(np.random.default_rng(0).normal(size=(3, 200)), arithmetic)
        with lab.events() as seen:
            return np.asarray(x @ x.T).tolist(), repr(seen)

    compiled = run()
    monkeypatch.setattr("lab.arithmetic.engines.binary.MOST_LANES", 0)
    assert run() == compiled


@pytest.mark.parametrize(
    ("order", "total"), [("sequential", 256), ("blocked(16)", 4096), ("compensated", 8192)]
)
def test_a_sum_stalls_when_its_arithmetic_says_that_it_can(order, total):
    x = lab.array(np.ones(8192), f"bfloat16:order={order}")
    assert float(x.sum()) == total
    assert x.arithmetic.can_stall(8192) == (total < 8192)


@pytest.mark.parametrize("order", ["blocked", "blocked(0)", "blocked(-2)", "blocked(1.5)", 128])
def test_a_block_size_is_a_positive_integer(order):
    with pytest.raises(ValueError, match=r"blocked\(SIZE\)"):
        lab.Arithmetic("float16", order=order)


def test_an_exact_accumulator_spans_the_whole_range():
    x = lab.array([1e308, 1e308, 5e-324, -1e308, -1e308], "float64:accumulate=exact")
    assert float(x.sum()) == 5e-324


def test_the_mean_divides_by_the_exact_count():
    ones = lab.array(np.ones(257), "bfloat16")  # The sum is 256, and 257 would round to it.
    assert float(ones.mean()) == 1 - 2**-8


@pytest.mark.parametrize(
    "name", ["float16", "float64", "dec4", "float128", "float16:saturate=true"]
)
def test_a_norm_scales_with_its_vector_and_reports_no_overflow(name):
    x = lab.array([[3, 4, 12], [0, 0, 0]], name)
    format = x.arithmetic.format
    for shift in format.emin, 0, format.emax - 4:
        with lab.events() as seen:
            norms = np.linalg.norm(x.scaleb(shift), axis=-1)
        assert_same_bits(norms.scaleb(-shift), [13, 0])
        assert (seen.overflow, seen.operations) == (0, 12)


@pytest.mark.parametrize("name", ["float16", "dec4"])
def test_empty_sums_and_products_are_zero_and_one(name):
    x = lab.array(np.zeros((2, 0)), name)
    assert_same_bits([x.sum(1), x.prod(1), np.linalg.norm(x, axis=1)], [[0, 0], [1, 1], [0, 0]])
    assert_same_bits(x @ x.T, np.zeros((2, 2)))
    assert_same_bits(x.T @ x, np.zeros((0, 0)))

"""The truth that `explain` measures against is right, or the verdict is withheld."""

import importlib
import math
import random
from fractions import Fraction

import gmpy2
import numpy as np
import pytest

import lab
from lab.analysis.tracing import tape


def single(function, *args):
    return lab.explain(function, *args, arithmetic="float32")


def test_the_precision_grows_until_mullers_recurrence_stays_on_its_path():
    def muller(x, y, n):
        for _ in range(n):
            x, y = y, 111 - 1130 / y + 3000 / (y * x)
        return y

    found = lab.explain(muller, 2.0, -4.0, 900, arithmetic="float64")
    assert (float(found.value), found.digits) == (100, 0)
    assert "not 6," in found.summary


@pytest.mark.parametrize("size", [1, 3000, 20_000])
def test_a_tiny_addend_is_not_lost_in_the_shadow_too(size):
    found = lab.explain(lambda x: (1 + x) - 1, np.full(size, 1e-300), arithmetic="float64")
    assert (found.digits, found.verdict) == (0, "unstable")


def test_exact_arithmetic_knows_what_is_equal():
    def thirds(x):
        return 1.0 if sum([x / 41] * 41) == x and int(0.7 * 10 + 0.1 * 30) == 10 else 2.0

    found = single(thirds, 1.0)
    assert (float(found.value), found.digits) == (2, 0)


def test_kahans_long_sum_is_known():
    def kahan(n):
        s = c = 0.0
        for k in range(1, n):
            y = 1 / k - c
            t = s + y
            s, c = t, (t - s) - y
        return s

    assert single(kahan, 5000).verdict == "accurate"


def test_a_series_that_stops_when_nothing_changes_is_measured_against_its_limit():
    def exponential(x):
        total, term, k = 0.0, 1.0, 0
        while total + term != total:
            k += 1
            total, term = total + term, term * x / k
        return total

    found = single(exponential, -6.0)
    assert found.digits == pytest.approx(lab.digits(found.value, math.exp(-6)), abs=0.01)


def epsilon():
    e = 1.0
    while 1 + e / 2 > 1:
        e /= 2
    return e


def least():
    x = 1.0
    while x / 2 > 0:
        x /= 2
    return x


def steps(h):
    t = [0.0]
    while t[-1] < 1:
        t.append(t[-1] + h)
    return t


def at_random(x):
    noise = np.random.default_rng().random()
    return max((x + 1000) - 1000, x) * noise


def smuggling(x):
    out = []
    lab.native(lambda t: out.append((1 + t) - 1))(x)
    return out[0]


MEMORY, OUTSIDE = {}, lab.array([1.1, 2.3], "float32")


def remembering(x):
    if "y" not in MEMORY:
        MEMORY["y"] = (x + 1000) - 1000
    return max(MEMORY["y"], x)


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (epsilon, ()),
        (least, ()),
        (steps, (np.float32(1e-4),)),
        (at_random, (0.0011,)),
        (remembering, (0.0011,)),
        (lambda x: x * (OUTSIDE @ OUTSIDE), (2.0,)),
        (lambda x: lab.native(math.sqrt)(x) + 1, (2.0,)),
        (lambda x: x if lab.native(math.isfinite)(x) else 0, (2.0,)),
        (lambda x: float(Fraction(x) / 3), (2.0,)),
        (lambda x: lab.quantise(x, "mxfp4_e2m1"), (np.ones(3) / 3,)),
        (lambda x: (x, (x / k for k in (3, 7))), (2.0,)),
        (smuggling, (0.3,)),
        (lambda x: 1 / (x - x), (np.float64(1),)),
        (lambda x: print(x), (1.0,)),
    ],
)
def test_what_cannot_be_known_is_unknown(function, args):
    found = single(function, *args)
    assert (found.verdict, found.worst_line) == ("unknown", None)
    assert math.isnan(found.digits)


def test_a_native_call_that_the_result_does_not_need_is_only_listed():
    def logged(x):
        lab.native(math.sqrt)(x)
        return x / 3

    found = single(logged, 2.0)
    assert (found.verdict, found.exits) == ("accurate", [logged.__code__.co_firstlineno + 1])


def test_a_second_run_prints_nothing_draws_alike_and_changes_nothing(capsys):
    counts = np.array([1.0])

    def noisy(x):
        print(y := x * random.random() * np.random.rand())
        return y

    def counting(x):
        counts[0] += 1
        return round(x * counts[0], 2)

    assert single(noisy, 0.3).verdict == "accurate"
    assert len(capsys.readouterr().out.splitlines()) == 1
    assert single(counting, 0.3).verdict == "unknown"
    assert counts[0] == 2


def test_the_formats_own_spacing_is_the_same_in_exact_arithmetic():
    assert single(lambda x: np.spacing(x) + math.ulp(x) + np.finfo(float).eps, 3.0).digits > 7
    assert single(lambda x: np.nextafter(x, 9) - x, 3.0).digits > 7


def test_too_much_work_is_refused_before_it_is_done(monkeypatch):
    huge = np.ones(100_000)
    with pytest.raises(ValueError, match="at most 200,000,000 operations"):
        single(lambda x: np.outer(x, x), huge)

    def stubborn(x):
        while True:
            try:
                x = x * 1.0
            except Exception:
                continue

    monkeypatch.setattr(tape, "MOST_STEPS", 1000)
    with pytest.raises(ValueError, match="steps"):
        single(stubborn, 1.0)


PIECES = [
    "{a} + {b}", "{a} - {b}", "{a} * {b}", "{a} / (abs({b}) + c(1))", "({a} + c(1000)) - c(1000)",
    "{a} * {a} - {b} * {b}", "sqrt(max({a} - {b}, c(0)))", "min({a}, {b})", "cos({a}) - c(1)",
    "{a} if {a} > {b} else {b} * c(2)", "{a} if ({a} + {b}) - {b} == {a} else -{b}",
    "(v * {a}).sum() - v.sum() * {a} + {b}", "np.maximum(v - {a}, c(0)) @ v",
    "v[np.argmax(abs((v + {a}) - v))]", "np.where(v * {a} / c(3) * c(3) > v * {a}, v, -v).sum()",
    "np.sort(v * {a} + c(4096))[1] - c(4096)", "np.cumsum(v - {a})[-2]",
]  # fmt: skip


def program(rng):
    names, lines = ["x", "y"], []
    for k in range(rng.integers(2, 8)):
        a, b = names[-1], rng.choice(names)
        lines.append(f"    t{k} = {rng.choice(PIECES).format(a=a, b=b)}\n")
        names.append(f"t{k}")
    return f"(x, y, v, c, sqrt, cos):\n{''.join(lines)}    return {names[-1]}\n"


@pytest.mark.parametrize(("name", "size"), [("float32", 4), ("float64", 4), ("float32", 4000)])
def test_random_programs_have_the_digits_that_fractions_give(name, size, tmp_path, monkeypatch):
    rng, count = np.random.default_rng(size), 150 if size < 100 else 12
    text = "".join(f"def f{k}{program(rng)}" for k in range(count))
    (tmp_path / f"programs_{name}_{size}.py").write_text(f"import numpy as np\n{text}")
    monkeypatch.syspath_prepend(tmp_path)
    module, wide = importlib.import_module(f"programs_{name}_{size}"), gmpy2.context(precision=900)
    rational = np.frompyfunc(gmpy2.mpq, 1, 1)
    functions = [lambda x, f=f: gmpy2.mpq(f(wide.plus(x))) for f in (wide.sqrt, wide.cos)]
    known = 0
    for k in range(count):
        x, y, v = (rng.normal(size=n) * 10.0 ** rng.integers(-4, 3) for n in (None, None, size))
        stored = [np.asarray(part).astype(name).astype(float)[()] for part in (x, y, v)]
        function = getattr(module, f"f{k}")
        found = lab.explain(function, *stored, float, math.sqrt, math.cos, arithmetic=name)
        true = function(*map(rational, stored), gmpy2.mpq, *functions)
        if found.verdict != "unknown":
            known += 1
            value = lab.array(found.value, name)
            expected = (
                lab.digits(value, true) if true else value.arithmetic.format.digits * (value == 0)
            )
            assert found.digits == pytest.approx(expected, abs=0.3), found
    assert known >= 0.95 * count


@pytest.mark.parametrize(("x", "name"), [(1000.0, "dec4"), (2000.0, "float128")])
def test_a_result_is_zero_only_below_the_formats_own_range(x, name):
    assert lab.explain(lambda x: 1 - math.tanh(x), x, arithmetic=name).digits == 0


@pytest.mark.parametrize("name", ["float32", "float64"])
def test_a_quick_shadow_does_not_underflow_unnoticed(name):
    x = np.random.default_rng(0).random(6000)
    found = lab.explain(lambda x: 1 + np.prod(x) ** (1 / len(x)), x, arithmetic=name)
    assert found.digits < 1
    assert found.cause == "underflow"


def test_bisection_to_the_last_bit_is_measured_against_its_limit():
    def root(a, b):
        while (m := (a + b) / 2) != a and m != b:
            a, b = (a, m) if m * m > 2 else (m, b)
        return m

    assert single(root, 1.0, 2.0).verdict == "accurate"


@pytest.mark.parametrize("size", [9, 3000])
def test_a_factorisation_converges_all_the_way_in_exact_arithmetic(size):
    x = np.random.default_rng(0).normal(size=size)
    found = single(lambda x: np.polyfit(x, x**2 + 1, 2), x)  # One coefficient is truly zero.
    assert found.verdict == "accurate"
    assert found.worst_digits > 5 or "(1) are not scored" in found.summary


def test_empty_results_are_passed_over():
    assert single(lambda x: (x[:0], x[:0].sum() + x.sum()), np.ones(3) / 3).verdict == "accurate"


@pytest.mark.parametrize("name", ["float32", "float64"])
@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.where(1 + x > 1, 1.0, 2.0),
        lambda x: np.log(np.maximum((1 + x) - 1, 1e-35)),
        lambda x: np.ceil(np.exp(x)),
    ],
)
def test_a_quick_shadow_does_not_repeat_the_formats_wrong_choice(function, name):
    x = np.linspace(0.1, 0.6, 6000)
    x[3] = 1e-25 if name == "float32" else 1e-34
    assert lab.explain(function, x, arithmetic=name).worst_digits < 2


def test_the_shadow_spans_all_the_numbers_that_it_meets():
    found = lab.explain(lambda x: ((1 + x**8) - 1) ** 0.125 + x, 1e-100, arithmetic="float64")
    assert found.digits == pytest.approx(math.log10(2))


def test_the_angle_between_parallel_vectors_is_zero():
    def angle(x, y):
        return np.arccos(np.clip(x @ y / (np.linalg.norm(x) * np.linalg.norm(y)), -1, 1))

    for x in np.random.default_rng(0).integers(1, 10, (12, 3)).astype(float):
        found = single(angle, x, 2 * x)
        assert found.verdict == ("unstable" if found.value else "accurate")

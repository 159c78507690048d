"""`explain` tells the problem's fault from the algorithm's, and blames the right line."""

import linecache
import math
import pickle
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from oracles import assert_same_bits

import lab
from lab import solvers
from lab.arithmetic.engines.choice import observer
from lab.data import prescribed
from lab.data.chapter import shifted_line


def single(function, *args, **kwargs):
    return lab.explain(function, *args, arithmetic="float32", **kwargs)


def source(line):
    return linecache.getline(line.file, line).strip()


def small_root(a, b, c):
    root = np.sqrt(b * b - 4 * a * c)
    top = -b + root
    return top / (2 * a)


def stable_root(a, b, c):
    return -2 * c / (b + np.sqrt(b * b - 4 * a * c))


def one_pass(x):
    total = squares = 0
    for value in x:
        total += value
        squares += value * value
    mean = total / len(x)
    return squares / len(x) - mean * mean


def two_pass(x):
    deviations = x - x.mean()
    return (deviations**2).sum() / len(x)


def eliminate(A, b):
    n = len(b)
    for k in range(n):
        for i in range(k + 1, n):
            multiplier = A[i][k] / A[k][k]
            for j in range(k, n):
                A[i][j] -= multiplier * A[k][j]
            b[i] -= multiplier * b[k]
    x = [0.0] * n
    for i in reversed(range(n)):
        x[i] = (b[i] - sum(A[i][j] * x[j] for j in range(i + 1, n))) / A[i][i]
    return x


def normal_equations(A, b):
    G = A.T @ A
    c = A.T @ b
    return np.linalg.solve(G, c)


VALUES, (A, Y) = [30.1, 30.2, 30.3, 30.0, 29.9], shifted_line(1000)
PAIRS = [
    (small_root, stable_root, (1, 62.10, 1), "dec4", "top = -b + root"),
    (one_pass, two_pass, ([1000 + x for x in VALUES],), "float32", "return squares"),
    (solvers.school_sums, solvers.centred_sums, (A[:, 1], Y), "float32", "denominator ="),
]


@pytest.mark.parametrize(("unstable", "stable", "args", "name", "culprit"), PAIRS)
def test_the_subtraction_is_blamed_in_the_unstable_form_alone(
    unstable, stable, args, name, culprit
):
    bad, good = (lab.explain(function, *args, arithmetic=name) for function in (unstable, stable))
    assert source(bad.worst_line).startswith(culprit)
    assert (bad.verdict, bad.cause) == ("unstable", "cancellation")
    assert "cancellation" in str(bad)
    assert "cancellation" in bad._repr_html_()
    assert good.verdict != "unstable"
    assert "cancellation" not in str(good)


def test_the_shares_are_those_of_the_roundings_that_were_magnified():
    found = lab.explain(small_root, 1, 62.10, 1)
    assert float(found.value) == -0.02
    assert found.digits == pytest.approx(-math.log10(0.02 / 0.01610723741 - 1))
    assert found.shares == {found.worst_line - 1: pytest.approx(1)}
    assert "~~~^~~~~~ cancellation" in str(found)


def test_a_harmless_cancellation_is_not_blamed_for_a_loss_elsewhere():
    def both(x, y):
        harmless = (x / 3 + 100) - 100
        costly = (y / 3 + 1000) - 1000
        return costly + harmless / 1e6

    found = lab.explain(both, 1.0, 1.0)
    assert source(found.worst_line).startswith("costly")
    assert found.shares[found.worst_line] > 0.99


def test_math_is_followed():
    found = lab.explain(lambda x: (1 - math.cos(x)) / x**2, 1e-8, arithmetic="float64")
    assert (found.digits, found.verdict) == (0, "unstable")


def test_a_function_of_no_floats_runs_in_the_format():
    def polygon(n):
        t = 1 / np.sqrt(3)
        for _ in range(n):
            t = (np.sqrt(t * t + 1) - 1) / t
        return t

    found = single(polygon, 15)
    assert (found.digits, found.verdict, found.cause) == (0, "unstable", "cancellation")


@pytest.mark.parametrize("clamp", [np.maximum, max, lambda d, zero: d if d > zero else zero])
def test_a_clamp_does_not_hide_the_cancellation_before_it(clamp):
    def distance(x, y):
        square = x @ x + y @ y - 2 * (x @ y)
        return np.sqrt(clamp(square, 0))

    found = single(distance, np.array([812.3, 407.7]), np.array([812.32, 407.71]))
    assert (float(found.value), found.digits, found.verdict) == (0, 0, "unstable")
    assert source(found.worst_line).startswith("square =")
    assert "not 0.02236" in found.summary
    assert len(found.branches) == 1


def test_exact_arithmetic_takes_its_own_branches():
    def bisect(low, high):
        for _ in range(40):
            x = (low + high) / 2
            y = x**3 - 2 * x**2 + 4 * x / 3 - 8 / 27
            if y > 0:
                high = x
            else:
                low = x
        return x

    found = single(bisect, 0.0, 1.0)
    assert found.digits == pytest.approx(lab.digits(found.value, Fraction(2, 3)), abs=1e-3)
    assert found.digits == pytest.approx(2.4, abs=0.1)
    assert list(map(source, found.branches)) == ["if y > 0:"]
    assert source(found.worst_line).startswith("y =")


@pytest.mark.parametrize("size", [101, 30_000])
def test_one_bad_element_makes_an_array_unstable(size):
    found = lab.explain(lambda x: np.exp(x) - 1, np.logspace(-20, 0, size), arithmetic="float64")
    assert found.digits > 15
    assert (found.worst_digits, found.verdict) == (0, "unstable")


def test_the_unluckiest_of_many_elements_does_not():
    found = single(lambda A: A @ A, np.random.default_rng(0).random((300, 300)))
    assert found.worst_digits < found.digits - 0.6
    assert found.verdict == "accurate"


def test_elements_that_are_truly_zero_are_left_out():
    def gram(A):
        Q, _ = np.linalg.qr(A)
        return Q.T @ Q

    for shape in (5, 3), (100, 12):
        found = single(gram, np.random.default_rng(0).normal(size=shape))
        assert found.worst_digits > 6
        assert found.verdict == "accurate"


def test_storing_the_argument_can_cost_everything():
    def integral(start):
        for k in range(1, 16):
            start = 1 - k * start
        return start

    for found in single(integral, 1 - 1 / math.e), single(np.sin, 3.14159265):
        assert (found.data_digits, found.verdict, found.worst_line) == (0, "ill-conditioned", None)


def test_a_bad_matrix_is_told_from_a_bad_pivot():
    H = lab.data.hilbert(5).astype(float)
    assert single(eliminate, H.tolist(), H.sum(1).tolist()).verdict == "ill-conditioned"
    found = single(eliminate, [[1e-5, 1.0], [1.0, 1.0]], [1.0, 2.0])
    assert (found.verdict, found.cause) == ("unstable", "a small pivot or divisor")


def test_a_bad_matrix_is_at_fault_even_if_it_is_whole_or_global():
    P = [[2520 // (i + j + 1) for j in range(5)] for i in range(5)]
    assert single(eliminate, P, [sum(row) for row in P]).verdict == "ill-conditioned"
    H = lab.data.hilbert(5).astype(float)
    assert single(lambda: np.linalg.solve(H, np.ones(5))).verdict == "ill-conditioned"


def test_the_power_is_blamed_for_magnifying_the_sums_rounding():
    def interest(i, n):
        rate = i / n
        factor = 1 + rate
        grown = factor**n
        return grown - 1

    found = lab.explain(interest, 0.06, 1e9, arithmetic="float64")
    assert (source(found.worst_line), found.cause) == ("grown = factor**n", "a sensitive function")
    assert source(next(iter(found.shares))) == "factor = 1 + rate"


def test_an_error_is_followed_through_the_labs_own_solvers():
    def through(x):
        b = (x + 1000) - 1000
        return lab.lstsq([[1.0], [1.0]], [b, b]).x

    assert single(through, 0.001).digits == pytest.approx(1.6, abs=0.05)


@pytest.mark.parametrize("pack", [tuple, list, lambda parts: dict(enumerate(parts))])
def test_every_returned_array_is_scored(pack):
    def decay(h):
        t = np.arange(10) * 1.0
        return pack((t, (np.exp(h * t) - 1) / h))

    found = single(decay, 1e-6)
    assert found.digits < 3
    assert found.verdict == "unstable"


def test_an_error_carries_the_table_so_far():
    def deviation(x):
        return math.sqrt(one_pass(x))

    with pytest.raises(ValueError, match=r"math domain error|nonnegative") as caught:
        single(deviation, [10000.1, 10000.2, 10000.3])
    assert "squares / len(x) - mean * mean" in caught.value.__notes__[0]
    assert "cancellation" in caught.value.__notes__[0]
    assert observer.get() is None


def test_a_number_beyond_every_range_is_not_written_out():
    found = single(lambda x: np.exp(-np.exp(-x)), -3e4)
    assert (float(found.value), found.verdict) == (0, "unknown")


def test_the_normal_equations_are_unstable_and_householder_is_not():
    problem = prescribed(200, 20, 1000, np.random.default_rng(0))
    found = single(normal_equations, *problem)
    assert found.verdict == "unstable"
    assert "G = A.T @ A" in map(source, list(found.shares)[:2])
    assert single(solvers.householder, *problem).verdict == "ill-conditioned"


def harmonic(n):
    s = 0.0
    for k in range(1, n + 1):
        s += 1 / k
    return s


@pytest.mark.parametrize(
    ("function", "argument", "name", "cause"),
    [
        (harmonic, 5000, "float16", "absorption"),
        (lambda x: x.sum(), np.full(5000, 0.5), "float16", "absorption"),
        (lambda x: x.sum(), np.full(50_000, 0.1), "float32", "many small errors adding up"),
        (lambda x: sum(x), [0.1] * 5000, "float32", "many small errors adding up"),
        (lambda x: math.sqrt(x * x), 1e30, "float32", "overflow"),
        (lambda x: math.sqrt(x * x), 1e-30, "float32", "underflow"),
        (lambda x: math.log(1 + x), 1e-6, "float32", "a sensitive function"),
    ],
)
def test_each_cause_is_named(function, argument, name, cause):
    assert lab.explain(function, argument, arithmetic=name).cause == cause


@pytest.mark.parametrize("x", [-200.0, 200.0])
def test_no_algorithm_is_blamed_for_a_result_past_the_range(x):
    found = single(np.exp, x)
    assert (found.digits, found.verdict) == (0, "ill-conditioned")


@pytest.mark.parametrize("n", [6, 80])
def test_the_condition_number_is_the_componentwise_one(n):
    rng = np.random.default_rng(n)
    A, b = prescribed(n, n, 1e4, rng)[0], rng.normal(size=n)
    x = np.linalg.solve(A, b)
    skeel = np.linalg.norm(abs(np.linalg.inv(A)) @ (abs(A) @ abs(x) + abs(b))) / np.linalg.norm(x)
    assert (
        skeel / 3 < lab.explain(np.linalg.solve, A, b, arithmetic="float64").condition < 3 * skeel
    )
    assert single(np.cumsum, rng.random(n * n)).condition == pytest.approx(1)
    assert single(lambda x: np.sqrt(x + 1) - np.sqrt(x), 1e30).condition == pytest.approx(0.5)


def test_a_helper_in_another_file_is_blamed_there(tmp_path, monkeypatch):
    (tmp_path / "far_helper.py").write_text("def gap(x):\n    return (x + 1000) - 1000\n")
    monkeypatch.syspath_prepend(tmp_path)
    from far_helper import gap

    found = single(lambda x: 2 * gap(x), 0.001)
    assert (found.worst_line, found.shares) == (2, {2: 1})
    assert "line 2 of far_helper.py" in found.summary.lower()


@pytest.mark.parametrize(
    "name",
    [
        "float16",
        "dec4",
        "float128",
        "bfloat16:order=pairwise:accumulate=float32",
        "float16:rounding=stochastic:seed=1",
    ],
)
@pytest.mark.parametrize("method", ["normal", "mgs", "householder", "givens", "pivoted", "svd"])
def test_the_value_is_the_plain_runs_bit_for_bit(method, name):
    solve, problem = (
        solvers.METHODS[method].solve,
        prescribed(6, 3, 5, np.random.default_rng(0), 0.1),
    )
    arithmetic = lab.array(np.zeros(0), name).arithmetic.replace()  # Each copy replays its seed.
    stored = [lab.array(part, arithmetic) for part in problem]
    found = lab.explain(solve, *problem, arithmetic=arithmetic.replace())
    assert np.all(found.value.x == solve(*stored).x)
    assert found.digits == pytest.approx(
        lab.digits(found.value.x, lab.reference.lstsq(*stored)), abs=0.3
    )


def test_numpy_functions_are_followed():
    def busy(x):
        y = np.concatenate([np.sort(x), np.cumsum(x), np.diag(np.outer(x, x)), [x.max(), x.prod()]])
        y[y > 2] = np.hypot(np.exp(x[0]), lab.fma(x[1], x[2], 1))
        return np.polyval(x, abs(y) ** 0.5) + np.triu(np.vander(x)).std() + math.fsum(x)

    x = lab.array([0.3, 1.7, 0.9], "float32")
    found = lab.explain(busy, x)
    assert_same_bits(found.value, lab.emulate(busy, "float32")(x))
    true = lab.emulate(busy, "float128")(x)
    assert found.digits == pytest.approx(lab.digits(found.value, true), abs=0.01)


def test_arguments_mean_what_they_do_in_python_and_are_left_alone():
    def determinant(rows, n, *, function=1.0):
        rows[0], rows[1] = rows[1], rows[0]
        return (rows[0][0] * rows[1][1] - rows[0][1] * rows[1][0]) * n.bit_length() * function

    rows = [[1.0, 2.0], [3.0, 4.0]]
    assert float(lab.explain(determinant, rows, 1, function=3.0).value) == 6
    assert rows == [[1.0, 2.0], [3.0, 4.0]]
    assert single(small_root, 1, 100_000, 1).digits == 0
    assert "given arrays" in lab.explain(two_pass, VALUES).summary
    assert "given arrays" not in lab.explain(one_pass, VALUES).summary


def test_the_floats_of_an_object_are_arguments_too():
    @dataclass
    class Interval:
        low: float
        high: float

    assert single(lambda x: x.high - x.low, Interval(1000.1, 1000.2)).verdict == "ill-conditioned"


def test_the_report_fits_a_terminal_and_keeps_source_as_text():
    def long(first_number, second_number):
        return (first_number * first_number + second_number) - first_number**2  # <b> & so on

    found = single(long, 1000.1, 0.01)
    assert max(map(len, str(found).splitlines())) < 80
    assert "&lt;b&gt; &amp;" in found._repr_html_()


def test_a_counter_is_no_datum():
    def integral(n):
        return 1 - 1 / math.e if n == 0 else 1 - n * integral(n - 1)

    assert single(integral, 12).verdict == "unstable"


def test_a_small_element_of_a_backward_stable_factor_is_excused():
    assert single(np.linalg.qr, np.array([[0.001, 1], [1, 1]])).verdict == "accurate"
    assert single(lambda n: np.cos(np.pi * np.arange(n + 1) / n), 100).verdict == "accurate"


def test_what_a_method_or_a_partial_holds_is_data():
    @dataclass
    class Pair:
        a: float
        b: float

        def gap(self):
            return self.a - self.b

    for function in Pair(1.0001, 1.0).gap, partial(lambda a, b: a - b, 1.0001, b=1.0):
        assert single(function).verdict == "ill-conditioned"


def test_formats_with_few_digits_still_tell_a_gross_error():
    assert lab.explain(np.sum, np.full(100, 0.1), arithmetic="float8_e5m2").cause == "absorption"
    assert lab.explain(one_pass, VALUES, arithmetic="float16").verdict == "unstable"


def test_arguments_that_storing_ruins_are_the_problems_fault():
    for found in (
        single(lambda x: 1 / (x - 1), np.float64(1 + 1e-9)),
        lab.explain(lambda x: x * x, 7e4, arithmetic="float16"),
    ):
        assert (found.verdict, found.data_digits) == ("ill-conditioned", 0)


def test_a_line_shows_its_total_and_not_a_partial_sum():
    found = single(lambda xs: sum(x * x for x in xs), [1000.1, 1000.2, 0.5, 3000.0])
    assert [row.value for row in found.lines.values()] == [f"{float(found.value):.7g}"]


def test_an_argument_that_overflows_is_not_taken_for_exact():
    found = single(lambda x: 1 / x, 1e40)
    assert (found.verdict, found.data_digits) == ("ill-conditioned", 0)


def test_rounding_the_result_for_show_changes_no_verdict():
    found = single(lambda x, y: round(x * 1.1 - y * 1.1, 9), 1.0001, 1.0)
    assert (found.verdict, found.condition) == ("ill-conditioned", pytest.approx(2e4, rel=0.01))


def test_an_error_is_traced_through_an_infinite_slope():
    def root(x):
        y = x / 41 * 41
        return np.sqrt(abs(y - x)) + 1e-3

    assert list(map(source, single(root, 1.0).shares)) == ["y = x / 41 * 41"]


def test_views_stay_views_and_slots_are_copied():
    def overwrite(a, b):
        a[0] = 5.0
        return b[0]

    @dataclass(slots=True)
    class Pair:
        a: np.ndarray
        b: float

    def gap(pair):
        pair.a *= 2
        return pair.a[0] - pair.b

    x, pair = np.ones(3), Pair(np.array([0.50001]), 1.0)
    assert single(overwrite, x, x[:2]).value == 5
    assert single(gap, pair).verdict == "ill-conditioned"
    assert (x[0], pair.a[0]) == (1, 0.50001)


def test_a_table_of_rows_is_scored_by_its_columns():
    found = single(lambda x: [(n, (1 + x / n) ** n) for n in (10, 10**6, 10**9)], 1.0)
    assert found.digits < 1
    assert single(lambda x: {h: math.exp(x + h) for h in (0.01, 1e-4)}, 1.0).verdict == "accurate"
    assert pickle.loads(pickle.dumps(found)).summary == found.summary

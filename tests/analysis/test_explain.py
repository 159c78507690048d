"""`explain` blames the line that lost the digits, and only that line."""

import linecache
import math

import numpy as np
import pytest
from oracles import assert_same_bits

import lab
from lab import solvers
from lab.arithmetic.engines.choice import observer
from lab.data import lauchli, prescribed
from lab.data.chapter import shifted_line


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


def source(explanation, number):
    return linecache.getline(explanation.code.co_filename, number).strip()


VALUES, (A, Y) = [30.1, 30.2, 30.3, 30.0, 29.9], shifted_line(1000)
CASES = [
    (small_root, stable_root, (1, 62.10, 1), "dec4", "top = -b + root"),
    (one_pass, two_pass, (VALUES,), "float16", "return squares"),
    (solvers.school_sums, solvers.centred_sums, (A[:, 1], Y), "float32", "denominator ="),
]


@pytest.mark.parametrize(("unstable", "stable", "args", "name", "culprit"), CASES)
def test_the_subtraction_is_blamed_in_the_unstable_form_alone(
    unstable, stable, args, name, culprit
):
    bad, good = (lab.explain(function, *args, arithmetic=name) for function in (unstable, stable))
    assert source(bad, bad.worst_line).startswith(culprit)
    assert bad.digits < 1
    assert "cancellation" in str(bad)
    assert "cancellation" in bad._repr_html_()
    assert good.worst_line is None
    assert "cancellation" not in str(good)


def test_the_earlier_rounding_is_pointed_to():
    explanation = lab.explain(small_root, 1, 62.10, 1)
    assert float(explanation.value) == -0.02
    assert explanation.digits == pytest.approx(-math.log10(0.02 / 0.01610723741 - 1))
    assert explanation.lines[explanation.worst_line].revealed == [explanation.worst_line - 1]


def test_a_harmless_cancellation_is_not_blamed_for_a_loss_elsewhere():
    def both(x, y):
        harmless = (x / 3 + 100) - 100
        costly = (y / 3 + 1000) - 1000
        return costly + harmless / 1e6

    explanation = lab.explain(both, 1.0, 1.0)
    assert source(explanation, explanation.worst_line).startswith("costly")
    assert str(explanation).count("cancellation") == 1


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
    plain = solve(*(lab.array(part, arithmetic) for part in problem)).x
    explanation = lab.explain(solve, *problem, arithmetic=arithmetic.replace())
    assert np.all(explanation.value.x == plain)
    assert explanation.exits == []


def test_numpy_functions_keep_their_shadows():
    def busy(x):
        y = np.concatenate([np.sort(x), np.cumsum(x), np.diag(np.outer(x, x)), [x.max(), x.prod()]])
        y[y > 2] = np.hypot(np.exp(x[0]), lab.fma(x[1], x[2], 1))
        return (
            np.polyval(x, abs(y) ** 0.5)
            + np.triu(np.vander(x)).std()
            + lab.array(0.1, x.arithmetic)
        )

    explanation = lab.explain(busy, [0.3, 1.7, 0.9], arithmetic="float32")
    assert_same_bits(explanation.value, busy(lab.array([0.3, 1.7, 0.9], "float32")))
    assert 6 < explanation.digits <= 7.3


def test_a_loop_reports_its_worst_pass():
    explanation = lab.explain(
        solvers.classical_gram_schmidt, lauchli(3, 2**-6), arithmetic="float16"
    )
    assert source(explanation, explanation.worst_line).startswith("q -=")
    assert explanation.lines[explanation.worst_line].worst_pass == (3, 3)


def test_absorption_overflow_and_branches_are_marked_in_ordinary_code():
    def ordinary(x, n):
        plain = np.zeros(n)
        plain[0] = x
        y = math.sqrt(plain[0])
        if x + 1e-4 > x:
            y = float(x)
        return x * 300 * 300 + y

    explanation = lab.explain(ordinary, 2.0, 3, arithmetic="float16")
    assert explanation.exits == []
    (branch,) = explanation.branches
    assert "absorption" in explanation.lines[branch].marks
    assert "overflow" in explanation.lines[explanation.worst_line].marks


def test_math_and_integer_quotients_are_followed():
    def harmonic():
        s = 0.0
        for k in range(1, 5001):
            s += 1 / k
        return s

    found = lab.explain(harmonic, arithmetic="float16")
    assert float(found.value) == 7.0859375
    assert found.digits == pytest.approx(-math.log10(1 - 7.0859375 / 9.094508853))
    assert lab.explain(lambda x: (1 - math.cos(x)) / x**2, 1e-8, arithmetic="float64").digits == 0


def test_what_went_through_a_native_function_has_unknown_digits():
    found = lab.explain(lambda x: lab.native(math.sqrt)(x) + 1, 2.0)
    assert math.isnan(found.digits)
    assert found.exits == [found.code.co_firstlineno]


def test_tracing_ends_with_the_call_even_if_it_raises():
    with pytest.raises(IndexError):
        lab.explain(lambda x: x[5], [1.0])
    assert observer.get() is None


def test_the_command_explains_a_file_and_reports_trouble_in_one_line(command, tmp_path):
    script = tmp_path / "mine.py"
    script.write_text("def f(x, y):\n    return (x.sum() + y) - y  # <b>\n")
    assert "vanished on line 2" in command("explain", f"{script}:f", "0.1,0.21", "-2e3").stdout
    assert (
        "line 2: AttributeError" in command("explain", f"{script}:f", "'a'", "1", status=1).output
    )
    assert "no function called g" in command("explain", f"{script}:g", status=2).output
    assert "neither a number" in command("explain", f"{script}:f", "1..2", status=2).output
    assert "unknown format" in command("explain", f"{script}:f", "--format", "x", status=2).output


def test_integers_and_lists_mean_what_they_do_in_python():
    def determinant(rows, n):
        rows[0], rows[1] = rows[1], rows[0]
        return (rows[0][0] * rows[1][1] - rows[0][1] * rows[1][0]) * n.bit_length()

    assert float(lab.explain(determinant, [[1.0, 2.0], [3.0, 4.0]], 1).value) == 2
    assert lab.explain(small_root, 1, 100_000, 1, arithmetic="float32").digits == 0
    assert "given arrays" in str(lab.explain(two_pass, VALUES))
    assert "given arrays" not in str(lab.explain(one_pass, VALUES))


def test_an_infinite_result_has_no_digits():
    assert lab.explain(lambda x: 1 / (x - x), np.float64(1)).digits == 0

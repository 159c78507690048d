"""What a grade holds beside its verdict, and how it treats a function that misbehaves."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
import submitted_factors as factors
import submitted_solvers as solvers
from scipy.linalg import solve as renamed

import lab


def test_the_witness_is_small_and_fails_in_numpys_own_float32():
    A, b = (x.astype(np.float32) for x in lab.grade(solvers.explicit_inverse, "solve").witness)
    x = solvers.explicit_inverse(A, b).astype(float)
    assert A.size <= 9
    assert np.linalg.norm(b - A @ x) > 100 * 2**-24 * np.linalg.norm(A) * np.linalg.norm(x)


@pytest.mark.parametrize("format", ["float32", "float64", "dec8"])
def test_the_printed_witness_reads_back_as_the_witness(format):
    grade, names = lab.grade(solvers.wrong_sign, "lstsq", format), {"np": np}
    exec(grade.witness_code(), names)
    for name, x in zip("Ab", grade.witness, strict=True):
        assert (lab.array(names[name], format) == lab.array(x, format)).all()


def test_a_function_of_lists_gets_a_witness_of_lists_that_it_has_not_spoilt():
    def one_pass(x):
        n, squares, total = len(x), sum(v * v for v in x), 0
        while x:
            total += x.pop()
        return squares / n - (total / n) ** 2

    grade = lab.grade(one_pass, "variance")
    assert "given lists" in " ".join(repr(grade).split())
    (x,) = grade.witness
    true = np.var(x)
    assert lab.error(lab.emulate(one_pass, "float32")(x), true) > 0.01


@pytest.mark.parametrize(
    ("function", "problem", "slope"),
    [
        (solvers.normal_equations, "lstsq", 2),
        (solvers.householder, "lstsq", 1),
        (factors.modified, "qr", 1),
        (factors.full_householder, "qr", 0),
    ],
)
def test_the_slope_is_the_textbooks_power_of_kappa(function, problem, slope):
    grade = lab.grade(function, problem, "float64")
    assert grade.slope == pytest.approx(slope, abs=0.3)
    assert f"slope is {grade.slope:z.1f}" in repr(grade)


def test_the_table_agrees_with_a_measure_in_fractions():
    grade = lab.grade(factors.one_pass_clipped, "variance")
    x = next(x for x in grade.trials if x.cond > 500).arguments[0]
    exact = np.array([Fraction(value) for value in x])
    found, squares = (
        Fraction(float(lab.emulate(factors.one_pass_clipped, "float32")(x))),
        sum((exact - sum(exact) / len(x)) ** 2),
    )
    row = grade.table.query("cond > 500").iloc[0]
    assert row["error"] == pytest.approx(min(abs(found * n / squares - 1) for n in (12, 11)))
    assert row["cond"] == pytest.approx(np.linalg.norm(x) / np.linalg.norm(x - x.mean()))


def test_a_large_residual_excuses_kappa_squared():
    grade = lab.grade(solvers.householder, "lstsq", "float64")
    trial = next(x for x in grade.trials if x.family.name == "large residual" and x.cond > 500)
    A, b = trial.arguments
    x, (squares,), _, s = np.linalg.lstsq(A, b)
    scale = trial.cond + trial.cond**2 * np.sqrt(squares) / (s[0] * np.linalg.norm(x))
    assert trial.errors.forward / trial.errors.judged == pytest.approx(scale)
    assert scale > 50 * trial.cond


def test_the_report_says_why_explain_excuses_an_inverse():
    grade = lab.grade(solvers.explicit_inverse, "solve")
    assert grade.explanation.verdict == "ill-conditioned"
    assert "does not see this fault" in " ".join(repr(grade).split())


def test_the_report_has_what_explain_says_of_the_witness():
    grade = lab.grade(factors.one_pass, "variance")
    assert repr(lab.explain(factors.one_pass, *grade.witness, arithmetic="float32")) in repr(grade)


@pytest.mark.parametrize(
    ("function", "problem", "calls"),
    [
        (solvers.ready_made, "lstsq", ["numpy.linalg.lstsq"]),
        (solvers.natively, "lstsq", ["numpy.linalg.lstsq"]),
        (np.linalg.qr, "qr", ["numpy.linalg.qr"]),
        (lambda A, b: renamed(A, b), "solve", ["scipy.linalg.solve"]),
        (lambda A, b: lab.lstsq(A, b).x, "lstsq", ["lab.lstsq"]),
        (lambda A: lab.solvers.givens_qr(A), "qr", ["lab.solvers.givens_qr"]),
        (factors.by_method, "variance", ["numpy.ndarray.var"]),
        (factors.by_statistics, "variance", ["statistics.pvariance"]),
        (solvers.householder, "lstsq", []),  # A norm is no solver,
        (solvers.by_a_class, "solve", []),  # and nor is a `solve` of one's own.
    ],
)
def test_ready_made_solvers_are_listed(function, problem, calls):
    assert lab.grade(function, problem).library_calls == calls


def test_a_function_that_runs_in_a_wider_format_is_mixed():
    assert lab.grade(lab.emulate(factors.one_pass, "float64"), "variance").verdict == "mixed"


def stubborn(x):
    for _ in range(3):
        try:
            while True:
                pass
        except BaseException:
            pass
    return np.var(x)


def test_a_loop_is_stopped_even_in_a_thread_and_behind_a_bare_except():
    with ThreadPoolExecutor() as pool:
        grade = pool.submit(lab.grade, stubborn, "variance", seconds=0.2).result()
    assert (grade.verdict, grade.reason) == ("error", "It did not finish in 0.2 s.")


@pytest.mark.parametrize(
    ("function", "error"), [(lambda x: sys.exit(3), "SystemExit"), (lambda x: input("x?"), "EOF")]
)
def test_exiting_and_reading_are_errors_and_nothing_is_printed(function, error, capsys):
    grade = lab.grade(function, "variance")
    assert grade.verdict == "error"
    assert error in grade.reason
    assert "test_grade_report.py, line" in grade.reason
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("answer", [None, "1.0", {}, [], [1, [2]], [None] * 2, (), 10**400, object])
@pytest.mark.parametrize("problem", ["solve", "qr", "variance"])
def test_any_nonsense_is_wrong(answer, problem):
    grade = lab.grade(lambda *arguments: answer, problem)
    assert grade.verdict == "wrong"
    assert "On an easy input" in repr(grade)


def test_a_huge_factor_is_wrong_without_overflowing_the_measure():
    grade = lab.grade(lambda A: (A * 1e300, A.T @ A * 1e300), "qr", "float64")
    assert grade.verdict == "wrong"


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="choose from lstsq, qr, solve, variance"):
        lab.grade(np.var, "mean")
    with pytest.raises(TypeError, match="needs a function"):
        lab.grade("qr", np.var)
    with pytest.raises(ValueError, match="seconds"):
        lab.grade(np.var, "variance", seconds=0)


def test_a_failed_assertion_shows_the_whole_report(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import lab\n"
        "def test_it():\n"
        "    assert lab.grade(lambda x: (x * x).mean() - x.mean() ** 2, 'variance')\n"
    )
    words = sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "test_it.py"
    run = subprocess.run(words, cwd=tmp_path, capture_output=True, check=False)
    assert run.returncode == 1
    assert b"The fitted slope is" in run.stdout
    assert b"\nThe witness:" in run.stdout

"""`explain` and `scan` on Hamming's formulas, as FPBench has them, and on stable rewrites."""

import importlib
import math
import re

import gmpy2
import numpy as np
import pytest
from matplotlib.figure import Figure

import lab


def sine_tail(x, weight):
    """The sum over k >= 1 of weight(k) (-x^2)^(k-1) / (2k+1)!, for |x| <= 1."""
    total = 0.0
    for k in range(10, 0, -1):
        total = weight(k) / math.factorial(2 * k + 1) - x * x * total
    return total


def cube_roots(x):
    a, b = np.cbrt(x + 1), np.cbrt(x)
    return 1 / (a * a + a * b + b * b)


SMALL, LARGE, UNIT = (1e-12, 1), (1, 1e18), (0.5, 2)
# For each formula: its ranges, and a rewrite that does not cancel there.
STABLE = {
    "example 3.1": ([LARGE], lambda x: 1 / (np.sqrt(x + 1) + np.sqrt(x))),
    "example 3.4": ([SMALL], lambda x: np.tan(x / 2)),
    "example 3.6": ([LARGE], lambda x: 1 / (x * np.sqrt(x + 1) + (x + 1) * np.sqrt(x))),
    "problem 3.3.2": ([(0.1, 1), (1e-12, 0.1)], lambda x, e: np.sin(e) / np.cos(x) / np.cos(x + e)),
    "problem 3.3.4": ([LARGE], cube_roots),
    "problem 3.3.6": ([LARGE], lambda N: np.log1p(1 / N)),
    "p42, positive": (
        [UNIT, (5, 1e9), UNIT],
        lambda a, b, c: -2 * c / (b + np.sqrt(b * b - 4 * a * c)),
    ),
    "problem 3.2.1, positive": (
        [UNIT, (5, 1e9), UNIT],
        lambda a, b, c: -c / (b + np.sqrt(b * b - a * c)),
    ),
    "example 3.7": ([(-100, 100)], np.expm1),
    "example 3.9": ([SMALL], lambda x: x * x * sine_tail(x, lambda k: 2 * k) / np.sin(x)),
    "problem 3.4.1": ([SMALL], lambda x: (np.sin(x / 2) / x) ** 2 * 2),
    "problem 3.4.3": ([(-0.999, 0.999)], lambda e: -2 * np.arctanh(e)),
    "problem 3.4.5": (
        [SMALL],
        lambda x: -np.cos(x) * sine_tail(x, lambda k: 1) / sine_tail(x, lambda k: 2 * k),
    ),
    "section 3.5": ([SMALL, SMALL], lambda a, x: np.expm1(a * x)),
}


def in_python(tokens):
    """An FPCore expression, with its functions taken from a module `m`."""
    if (token := next(tokens)) != "(":
        return token if not token.isdigit() else f"m.float({token})"
    name, parts = next(tokens), list(iter(lambda: in_python(tokens), ")"))
    if name in "+-*/":
        return f"({name.join(parts) if parts[1:] else name + parts[0]})"
    return f"m.{name}({', '.join(parts)})"


@pytest.fixture
def formula(hamming, tmp_path, monkeypatch):
    def load(name, module):
        text = hamming.read_text()
        names, rest = re.search(
            rf'FPCore \((.*?)\) :name "NMSE {name}".*textbook (.*)\)', text
        ).groups()
        tokens = iter(re.findall(r"[()]|[^\s()]+", rest.removeprefix(":pre")))
        body = [in_python(tokens) for _ in range(1 + rest.startswith(":pre"))][-1]
        body = body.replace("m.float", "gmpy2.mpfr" if module == "gmpy2" else "")
        body = body.replace("m.pow", "pow" if module == "gmpy2" else "m.pow")
        file = tmp_path / f"hamming_{module}_{abs(hash(tmp_path))}.py"
        file.write_text(
            f"import gmpy2, {module} as m\ndef f({', '.join(names.split())}):\n    return {body}\n"
        )
        monkeypatch.syspath_prepend(tmp_path)
        return importlib.import_module(file.stem).f

    return load


@pytest.mark.parametrize("format", ["float32", "float64"])
@pytest.mark.parametrize("module", ["numpy", "math"])
@pytest.mark.parametrize("name", STABLE)
def test_the_digits_are_mpfrs_and_nothing_accurate_is_blamed(name, module, format, formula):
    function, oracle, rng = formula(name, module), formula(name, "gmpy2"), np.random.default_rng(0)
    limit = lab.array(0, format).arithmetic.format.digits
    for _ in range(20):
        spans = [np.log([max(low, 1e-20), high]) for low, high in STABLE[name][0]]
        point = [float(np.exp(rng.uniform(*span)).astype(format)) for span in spans]
        try:
            found = lab.explain(function, *point, arithmetic=format)
        except (ZeroDivisionError, OverflowError) as error:
            assert module == "math"
            assert "exact arithmetic gives" in " ".join(error.__notes__[0].split())  # noqa: PT017
            continue
        with gmpy2.context(precision=2000):
            expected = lab.digits(found.value, oracle(*map(gmpy2.mpfr, point)))
        assert found.digits == pytest.approx(expected, abs=0.01)
        assert expected < limit - 0.7 or (found.worst_line, found.verdict) == (None, "accurate")


@pytest.mark.parametrize("format", ["float32", "float64"])
@pytest.mark.parametrize("name", STABLE)
def test_scan_finds_the_formula_unstable_and_its_rewrite_not(name, format, formula, monkeypatch):
    monkeypatch.setattr("lab.analysis.scanning.SAMPLES", 25)
    ranges, rewrite = STABLE[name]
    function = formula(name, "math" if format == "float32" else "numpy")
    worst = lab.scan(function, *ranges, arithmetic=format).worst
    assert worst.verdict == "unstable"
    assert set(lab.scan(rewrite, *ranges, arithmetic=format).table.verdict) <= {
        "accurate",
        "ill-conditioned",
    }
    with gmpy2.context(precision=3000):  # The rewrite is of the same function.
        true = formula(name, "gmpy2")(*map(gmpy2.mpfr, worst.args))
    assert lab.digits(lab.emulate(rewrite, format)(*worst.args), true) > 5


def test_a_scan_keeps_other_arguments_and_covers_the_exponents_of_both_signs():
    def power(x, n, *, scale):
        return ((1 + x) ** n - 1) * scale

    found = lab.scan(power, (-1, 1), 2, scale=1.0)
    x = found.table.x
    assert list(found.table.columns[:2]) == ["x", "digits"]
    assert min((x < -1e-10).sum(), (x > 1e-10).sum(), (abs(x) < 1e-30).sum()) > 15
    assert (found.worst.args[1], found.worst.kwargs) == (2, {"scale": 1.0})
    found.plot(ax := Figure().add_subplot())
    assert {"conditioning allows", "unstable"} < set(ax.get_legend_handles_labels()[1])


def test_a_range_that_reaches_zero_is_also_tried_at_ordinary_sizes():
    found = lab.scan(lambda x: np.cosh(x) + np.sinh(x), (-12, 0), arithmetic="float64")
    assert found.worst.args[0] < -11


def test_the_worst_input_is_the_algorithms_and_not_the_problems():
    found = lab.scan(lambda x: np.exp(x / 3) - 1, (1e-4, 250))
    assert found.worst.args[0] < 1e-3
    assert lab.scan(lambda x: np.sin(x / 3), (1, 1e30)).worst.verdict != "unstable"


@pytest.mark.parametrize(
    ("argument", "message"),
    [(1.0, "needs a range"), ((2, 1), "low to high"), ((1e50, 1e60), "outside float32")],
)
def test_a_bad_range_is_refused(argument, message):
    with pytest.raises(ValueError, match=message):
        lab.scan(np.exp, argument)


def test_a_range_of_counts_stays_whole():
    def integral(n):
        value = 1 - 1 / math.e
        for k in range(1, n + 1):
            value = 1 - k * value
        return value

    assert list(lab.scan(integral, (1, 20)).table.n) == list(range(1, 21))

"""Ordinary functions run in a format, and everything but their floats keeps Python's meaning."""

import copy
import dataclasses
import doctest
import functools
import importlib
import math
import operator
import pickle
import random
import statistics
import sys
import threading
import time
import traceback
from collections import namedtuple
from fractions import Fraction
from math import sqrt

import cloudpickle
import numpy as np
import pytest
import scipy.integrate
import scipy.linalg
import scipy.special
from oracles import assert_same_bits

import lab
from lab import emulate
from lab.data import prescribed
from lab.emulation import sources

THIRD = float(np.float16(1 / 3))
TENTH, WEIGHTS = 0.1, np.array([0.1, 0.2])


def half(function, *args, **kwargs):
    return emulate(function, "float16")(*args, **kwargs)


# Code that gave a wrong answer when only lab arrays carried the format.


def gram_schmidt(A, b):
    m, n = A.shape
    Q, R = np.zeros((m, n)), np.zeros((n, n))
    for j in range(n):
        v = A[:, j].copy()
        for i in range(j):
            R[i, j] = Q[:, i] @ A[:, j]
            v -= R[i, j] * Q[:, i]
        R[j, j] = np.linalg.norm(v)
        Q[:, j] = v / R[j, j]
    return np.linalg.solve(R, Q.T @ b)


def test_a_method_that_stores_into_np_zeros_runs_in_the_format():
    fit = lab.lstsq(*prescribed(50, 8, 1000, np.random.default_rng(0)), gram_schmidt, "float32")
    assert fit.status == "ok"
    assert 1 < fit.digits < 3.5


def test_elimination_that_starts_with_dtype_float_runs_in_four_digits():
    def eliminate(A, b):
        A, b = np.array(A, dtype=float), np.array(b, dtype=float)
        factor = A[1, 0] / A[0, 0]
        A[1] -= factor * A[0]
        b[1] -= factor * b[0]
        y = b[1] / A[1, 1]
        return [(b[0] - A[0, 1] * y) / A[0, 0], y]

    A, b = [[0.003, 59.14], [5.291, -6.130]], [59.17, 46.78]
    assert np.all(lab.solve(A, b, eliminate, "dec4").x == [-10, 1.001])
    assert list(map(str, emulate(eliminate, "dec4")(A, b))) == ["-10.00", "1.001"]


def harmonic():
    s = 0.0
    for k in range(1, 5001):
        s += 1 / k
    return s


def test_the_harmonic_sum_stalls():
    assert float(half(harmonic)) == 7.0859375


def test_the_machine_epsilon_is_the_formats():
    def epsilon():
        e = 1.0
        while 1 + e / 2 > 1:
            e /= 2
        return e

    assert float(emulate(epsilon, "bfloat16")()) == 2**-7


def test_math_runs_in_the_format():
    assert float(emulate(lambda x: (1 - math.cos(x)) / x**2, "float32")(1e-4)) == 0


def test_a_plain_arrays_method_has_no_wide_accumulator():
    assert_same_bits(emulate(lambda x: np.ones((1, 300)).dot(x), "bfloat16")(np.ones(300)), [256])


def swap(A):
    A[0], A[1] = A[1], A[0]
    return A


def test_rows_of_a_list_are_swapped():
    assert_same_bits(half(swap, [[1.0, 2.0], [3.0, 4.0]]), [[3, 4], [1, 2]])
    assert_same_bits(lab.explain(swap, [[1.0, 2.0], [3.0, 4.0]]).value, [[3, 4], [1, 2]])


# Every kind of function.


def third():
    return 1 / 3


def doubled(function):
    @functools.wraps(function)
    def wrapper(*args):
        return (function(*args) + 1 / 3) - function(*args)

    return wrapper


@doubled
def zero():
    return 0.0


@functools.cache
def cached(k):
    return 1 / k


def thirds():
    yield 1 / 3


def recursive(n):
    return recursive(n - 1) if n else 1 / 3


def imports():
    from math import fabs

    return fabs(-1 / 3)


@dataclasses.dataclass
class Share:
    parts: int
    size: float = 0.0

    def __post_init__(self):
        self.size = 1 / self.parts

    def __neg__(self):
        return 1 / self.parts

    def __rmul__(self, other):
        return other / self.parts

    def __getitem__(self, top):
        return top / self.parts

    def __iter__(self):
        yield 1 / self.parts

    def __call__(self):
        return self.__private()

    def __private(self):
        return 1 / self.parts

    def __abs__(self):
        return 1 / self.parts

    def __lt__(self, other):
        return 1 / self.parts == other

    @property
    def value(self):
        return 1 / self.parts

    @value.setter
    def value(self, parts):
        self.size = 1 / parts

    @staticmethod
    def static():
        return 1 / 3

    @classmethod
    def of_three(cls):
        return cls(3)


class Slice(Share):
    def __call__(self):
        return super().__call__()


def with_setter():
    share = Share(1)
    share.value = 3
    return share.size


Point = namedtuple("Point", "x y")
first, second = (lambda: 1 / 7), (lambda: 1 / 3)
# Each is a third, less the third of the format: anything but zero shows a float64 step.
WAYS = [
    third, zero, second, imports, with_setter, Share(3), Share(3).static,
    functools.partial(recursive, 5),
    lambda: third(),
    lambda: cached(3),
    lambda: next(thirds()),
    lambda: [1 / k for k in [3]][0],  # noqa: RUF015
    lambda: sum(1 / k for k in [3]),
    lambda: next(map(lambda k: 1 / k, [3])),  # noqa: C417
    lambda: next(map(cached, [3])),
    lambda: max([3], key=cached) ** -1,
    lambda: functools.reduce(operator.truediv, [1, 3]),
    lambda: functools.partial(recursive, 2)(),
    lambda: np.vectorize(cached)([3])[0],
    lambda: np.fromfunction(lambda i: 1 / (i + 3), (1,))[0],
    lambda: Share(3).size,
    lambda: -Share(3),
    lambda: 1.0 * Share(3),
    lambda: (np.ones(1) * Share(3))[0],
    lambda: Share(3)[1],
    lambda: list(Share(3))[0],  # noqa: RUF015
    lambda: abs(Share(3)),
    lambda: Share.of_three().value,
    lambda: Slice(3)(),
    lambda: Point(1 / 3, 2).x,
    lambda: eval("1 / 3"),
    lambda: float("0.33333333"),
    lambda: (np.arange(1, 2) / 3)[0],
    lambda: np.mean([0, 0, 1]),
    lambda: statistics.mean([0, 0, 1]),
    lambda: np.int64(1) / 3,
]  # fmt: skip


@pytest.mark.parametrize("way", WAYS, ids=range(len(WAYS)))
def test_every_kind_of_function_is_followed(way):
    assert float(half(way)) == THIRD
    assert lab.error(emulate(way, "float128")(), Fraction(1, 3)) < (
        1e-7 if way is WAYS[31] else 1e-33
    )


def test_literals_are_read_from_their_text_and_constants_are_exact():
    def numbers(x=0.1, *, y=0.1):
        return 0.1, x, y, 1_0.0e-2, np.pi, math.e

    *tenths, pi, e = emulate(numbers, "float128")()
    assert max(lab.error(x, "0.1") for x in tenths) < 1e-34
    assert lab.error(pi, "3.14159265358979323846264338327950288") < 1e-34
    assert lab.error(e, "2.71828182845904523536028747135266250") < 1e-34


def test_globals_and_arguments_are_read_into_the_format():
    def numbers(items, table):
        return [TENTH, WEIGHTS[0], items[0], table["x"], *items, f"{TENTH}", "%s" % TENTH]  # noqa: UP031

    assert list(map(float, half(numbers, [0.1], {"x": 0.1}))) == [float(np.float16(0.1))] * 7


def test_a_doctest_has_source():
    text = ">>> def f(): return 1 / 3\n>>> print(lab.emulate(f, 'dec4')())\n0.3333\n"
    test = doctest.DocTestParser().get_doctest(text, {"lab": lab}, "example", None, 0)
    assert doctest.DocTestRunner().run(test) == (0, 2)


def test_what_it_returns_goes_on_in_the_format():
    def make():
        return (lambda x: x * WEIGHTS[0]), (1 / k for k in (3, 3))

    scale, steps = half(make)
    assert float(scale(3.0)) == np.float16(3) * np.float16(0.1)
    assert list(map(float, steps)) == [THIRD] * 2


# Python's meaning.


def test_integers_stay_exact():
    def count(n):
        powers = [k**k for k in range(1, n)]
        return (
            math.factorial(n),
            sum(powers) // 7 % 10**40,
            pow(3, n, 7),
            np.arange(n).sum(),
            1 << n,
        )

    assert half(count, 40) == count(40)
    assert list(map(type, half(count, 40))) == list(map(type, count(40)))
    assert float(half(lambda: 10**400 / 10**398)) == 100


def test_a_change_in_place_reaches_the_caller_and_the_rest_keeps_its_digits():
    def change(A, row, items, other):
        row[0] = 1 / 3
        items.append(A[1, 0])
        other += 1
        WEIGHTS[1] *= 1
        return A[1, 0]

    A, items, other = np.full((2, 2), 0.1), [0.1], lab.array([1], "float32")
    try:
        assert float(half(change, A, A[1], items, other)) == THIRD
        assert WEIGHTS.tolist() == [0.1, 0.2]
    finally:
        WEIGHTS[:] = 0.1, 0.2
    assert A.tolist() == [[0.1, 0.1], [THIRD, 0.1]]
    assert list(map(float, items)) == [0.1, THIRD]
    assert float(other[0]) == 2


def test_a_change_reaches_the_caller_even_if_the_function_raises():
    def change(x):
        x[0] = 5
        raise KeyError

    x = np.zeros(1)
    with pytest.raises(KeyError):
        half(change, x)
    assert x[0] == 5


@pytest.mark.parametrize(
    "function",
    [
        lambda: 1 / 0,
        lambda: 1.0 / 0,
        lambda: 2.5 % 0.0,
        lambda: 0.0**-1,
        lambda: 0**-1,
        lambda: math.sqrt(-1),
        lambda: math.log(0),
        lambda: math.exp(1000),
        lambda: math.sqrt("4"),
        lambda: float("four"),
        lambda: range(2.0),
        lambda: list(range(2))[2 / 2],
        lambda: int(math.inf),
        lambda: len(1.5),
        lambda: np.linalg.inv(np.zeros((2, 2))),
    ],
)
def test_an_exception_is_pythons_own(function):
    with pytest.raises(Exception) as theirs:  # noqa: PT011
        function()
    with pytest.raises(theirs.type):
        half(function)


def test_numpys_scalars_divide_by_zero_quietly():
    assert float(half(lambda: np.ones(1)[0] / 0.0)) == np.inf


def test_types_look_as_they_would():
    def kinds(x, A):
        return [
            isinstance(x, float), isinstance(x, (int, float)), isinstance(x, int | str),
            type(x) is float, isinstance(x, np.ndarray), isinstance(A, np.ndarray),
            isinstance(A, float), np.isscalar(x), isinstance(A[0], np.floating),
            hasattr(x, "__len__"), hasattr(A, "dtype"), A.dtype == float,
            (x > 0) - (x < 0), np.iterable(x), x == "1.5", x in [1.5], {1.5: 7}[x], x.is_integer(),
            "%5.2f|%-6s|%d" % (x, x, x), f"{x:.2e} {[x]}", round(x), copy.deepcopy([x]) == [1.5],  # noqa: UP031
        ]  # fmt: skip

    for name in "float16", "float128":
        ours, theirs = emulate(kinds, name)(1.5, np.ones(2)), kinds(1.5, np.ones(2))
        assert [str(x).replace("e+0 ", "e+00 ") for x in ours] == list(map(str, theirs))


def test_the_limits_are_the_formats():
    def limits():
        info = np.finfo(float)
        return (
            info.eps,
            info.max,
            sys.float_info.epsilon,
            sys.float_info.min,
            math.ulp(4),
            np.spacing(4),
        )

    assert list(map(float, half(limits))) == [2**-10, 65504, 2**-10, 2**-14, 2**-8, 2**-8]


def test_a_clock_is_not_rounded_until_it_is_subtracted():
    def timed():
        start = time.time()
        time.sleep(0.001)
        return time.time() - start

    assert 0 < half(timed) < 1000


def test_a_traceback_shows_the_users_own_line():
    def failing(x):
        y = x + 1
        return y / (x - x)

    with pytest.raises(ZeroDivisionError) as caught:
        half(failing, 1.0)
    (frame,) = (f for f in traceback.extract_tb(caught.tb) if f.name == "failing")
    assert frame.line == "return y / (x - x)"


def test_nothing_else_is_changed_even_meanwhile():
    seen = []

    def look():
        seen.append((third(), math.sqrt(2), np.zeros(1).dtype))

    watcher = threading.Thread(target=look)

    def run():
        watcher.start()
        watcher.join()
        return third()

    before = dict(globals())
    assert float(half(run)) == THIRD
    look()
    assert seen == [(1 / 3, 2**0.5, float)] * 2
    assert globals() == before


def test_a_function_is_rewritten_once_for_all_formats(monkeypatch):
    def fresh(x):
        return x / 3

    count = []
    monkeypatch.setattr(
        sources, "Rewriter", lambda lines, made=sources.Rewriter: count.append(1) or made(lines)
    )
    for name in "float16", "float32", "dec4", "float16":
        emulate(fresh, name)(1.0)
    assert len(count) == 1


def test_it_can_be_sent_to_a_worker():
    assert float(pickle.loads(cloudpickle.dumps(emulate(third, "float16")))()) == THIRD


def test_stochastic_rounding_reads_one_number_alike_each_time():
    run = emulate(lambda x: [x[0] - x[0] for _ in range(50)], "float16:rounding=stochastic")
    assert not any(run([1 / 3]))


# What cannot be followed.


@pytest.mark.parametrize(
    ("function", "call"),
    [
        (lambda x: np.fft.fft(x), "np.fft.fft(x)"),
        (lambda x: np.fft.fft([1, 2]), "np.fft.fft([1, 2])"),
        (lambda x: 2 * np.linalg.eig(np.diag(x)), "np.linalg.eig(np.diag(x))"),
        (lambda x: scipy.integrate.quad(sqrt, 0, 1), "scipy.integrate.quad(sqrt, 0, 1)"),
        (lambda x: scipy.special.j0(1), "scipy.special.j0(1)"),
        (lambda x: np.nanstd(x), "np.nanstd(x)"),
        (lambda x: np.cov(x * 1j), "1j"),
        (lambda x: (-8) ** (1 / 3), "(-8) ** (1 / 3)"),
        (lambda x: np.zeros(2, complex), "np.zeros(2, complex)"),
        (lambda x: statistics.geometric_mean(x), "statistics.geometric_mean(x)"),
    ],
)
def test_what_would_leave_the_format_is_refused_at_its_line(function, call):
    with pytest.raises(TypeError, match=r"lab\.native") as caught:
        half(function, np.ones(2))
    assert f"{__file__}, line {function.__code__.co_firstlineno}: `{call}`" in str(caught.value)


def test_a_function_with_no_source_or_a_changed_one_is_refused(tmp_path, monkeypatch):
    with pytest.raises(TypeError, match=r"no source.*lab\.native"):
        half(eval("lambda: 1 / 3"))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited.py").write_text("def f(x):\n    return x + 1\n")
    module = importlib.import_module("edited")
    (tmp_path / "edited.py").write_text("def f(x):\n    return x - 1  # new\n")
    with pytest.raises(TypeError, match="no longer matches"):
        half(module.f, 1.0)
    assert half(importlib.reload(module).f, 1.0) == 0


def test_native_runs_as_plain_python_and_is_recorded():
    def area(x):
        @lab.native
        def inner(y):
            y[0] = 2
            return ((1 + 1e-9) - 1) * 1e9, type(y)

        return inner(x), lab.native(scipy.integrate.quad)(lambda t: t * x[0], 0, 1)[0]

    run = emulate(area, "float16")
    (one, kind), integral = run(np.ones(1))
    assert (float(one), kind, float(integral)) == (1, np.ndarray, 1)
    assert [place.line - area.__code__.co_firstlineno for place in run.outside] == [6, 6]


def in_double(A, b):
    wide = lab.array(A, "float64")
    return np.linalg.solve(wide.T @ wide, wide.T @ b * 1.0)


def in_long_double(A, b):
    return np.linalg.lstsq(A.astype(np.longdouble), b)[0]


def in_fractions(A, b):
    return [float(Fraction(b[0])), 1]


@pytest.mark.parametrize(
    ("method", "line"),
    [(in_double, 1), (in_long_double, 1), (in_fractions, 1), (lab.native(gram_schmidt), 0)],
)
def test_a_method_that_steps_outside_is_mixed_in_every_table(method, line):
    def trial(rng, method):
        return {"n": 2, **lab.lstsq(*prescribed(9, 2, 10, rng), method, "float32").columns()}

    fit = lab.lstsq(*prescribed(9, 2, 10, np.random.default_rng(0)), method, "float32")
    first_line = getattr(method, "__wrapped__", method).__code__.co_firstlineno
    assert fit.status == "mixed"
    assert f"test_emulate.py, line {first_line + line}" in fit.detail
    table = lab.report.digits_table(lab.sweep(trial, {"method": [method]}), "n", "method")
    assert "‡ mixed" in str(table)
    assert r"\ddag" in table.latex()


def test_the_formats_own_numpy_type_is_no_way_out():
    def method(A, b):
        return np.linalg.lstsq(A.astype(np.float32), np.asarray(b, np.float64))[0]

    assert lab.lstsq([[1], [2]], [1, 2], method, "float32").status == "ok"


@pytest.mark.parametrize(
    "method",
    [
        lambda A, b: [float(b[0]) / float(A[0, 0] - 1)],
        lambda A, b: [math.sqrt(-b[0])],
        lambda A, b: scipy.linalg.cho_solve(scipy.linalg.cho_factor(-A.T @ A), A.T @ b),
    ],
)
def test_a_method_whose_arithmetic_raises_has_broken_down(method):
    fit = lab.lstsq([[1], [2]], [1, 2], method, "float32")
    assert (fit.status, fit.digits) == ("breakdown", 0)
    assert "the method raised" in fit.detail


def test_random_draws_are_the_plain_ones_rounded():
    def draw():
        rng, generator = np.random.default_rng(0), random.Random(0)
        A = rng.normal(0.5, 2, (4, 2))
        rng.shuffle(A)
        return [
            *A.ravel(),
            generator.uniform(0, 1),
            *rng.choice(A[:, 0], 2),
            *rng.permutation(A)[0],
        ]

    assert_same_bits(half(draw), np.float16(draw()))

"""Compiled functions do what uncompiled ones do, or are refused at their line."""

import copy
import inspect
import math
import pickle
import signal
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lab
from lab.arithmetic import FORMATS, codes, tally

SCALE, WEIGHTS = 0.3, np.array([0.1, 0.7])


def described(x):
    """A value's types and bits. All NaNs are alike."""
    if isinstance(x, list | tuple):
        return type(x), [described(part) for part in x]
    if isinstance(x, lab.Array | np.ndarray | float):
        values = np.asarray(x.exact() if isinstance(x, lab.Array) else x)
        return type(x), values.shape, [each.hex() for each in values.ravel().tolist()]
    return bool(x) if isinstance(x, np.bool_) else (x if isinstance(x, bool) else (type(x), x))


def outcome(function, arithmetic, args, compile, thorough):
    arithmetic, args = lab.arithmetic.as_arithmetic(arithmetic).replace(), copy.deepcopy(args)
    with tally.watch(thorough) as seen:
        try:
            result = described(lab.emulate(function, arithmetic, compile=compile)(*args))
        except (ArithmeticError, ValueError, IndexError, NameError, AssertionError) as error:
            result = type(error)
    counts = repr(seen) if thorough else (seen.overflow, seen.invalid, seen.divide)
    return result, described(args), counts, arithmetic.stream and arithmetic.stream.position


def agree(function, *args, arithmetic="float16:rounding=stochastic:seed=1", thorough=False):
    plain, compiled = (outcome(function, arithmetic, args, c, thorough) for c in (False, True))
    assert compiled == plain
    return plain[0]


def operations(x, y, k, out):
    out[0], out[1], out[2], out[3] = x + y, x - k, k * y, x * y - 0.1
    out[4], out[5] = min(x, y, k), max(abs(x), -y)
    out[6] = int(x < y) + 2 * int(x >= k) + 4 * int(x != y) + 8 * int(0 <= x <= y)
    out[7] = np.sqrt(x) + out[0] / y
    out[8] = k
    return x**2, k / 7, x / y, k / x, math.sqrt(y), float(k), x or k


def solve(A, b):
    n = len(b)
    for k in range(n):
        p = k
        for i in range(k + 1, n):
            if abs(A[i][k]) > abs(A[p][k]):
                p = i
        for j in range(n):
            A[k][j], A[p][j] = A[p][j], A[k][j]
        b[k], b[p] = b[p], b[k]
        for i in range(k + 1, n):
            m = A[i][k] / A[k][k]
            for j in range(k, n):
                A[i][j] -= m * A[k][j]
            b[i] -= m * b[k]
    x = np.zeros(n)
    for i in reversed(range(n)):
        s = 0
        for j in range(i + 1, n):
            s += A[i][j] * x[j]
        x[i] = (b[i] - s) / A[i][i]
    return x, s


def pairwise(x, low, high, weight=0.1):
    if high - low == 1:
        return weight * x[low]
    middle = (low + high) // 2
    return pairwise(x, low, middle) + pairwise(x, middle, high)


def with_globals(x):
    total = SCALE
    for weight, each in zip(WEIGHTS, x):  # noqa: B905
        total = each * weight + total * SCALE
    return total, math.pi * pairwise(x, 0, len(x)), sum(each * each for each in x)


BINARY = [name for name, x in FORMATS.items() if x.radix == 2 and x.precision <= 53]
arithmetics = st.builds(
    lab.Arithmetic,
    st.sampled_from(BINARY),
    st.sampled_from(codes.ROUNDINGS) | st.just("nearest"),
    subnormals=st.booleans(),
    saturate=st.booleans(),
    seed=st.integers(0, 9),
)
floats = st.floats(-8, 8) | st.floats() | st.floats(width=16) | st.sampled_from([0.0, 1.0, math.pi])
integers = st.integers(-9, 9) | st.integers(-(10**5), 10**5) | st.integers(-(2**61), 2**61)
seeded = settings(max_examples=80, derandomize=True, deadline=None, database=None)


@seeded
@given(arithmetics, floats, floats, integers, st.booleans(), st.sampled_from([float, np.float64]))
def test_operations_have_the_same_bits_and_events(arithmetic, x, y, k, thorough, kind):
    agree(operations, kind(x), y, k, np.zeros(9), arithmetic=arithmetic, thorough=thorough)


@seeded
@given(arithmetics, st.lists(floats | st.integers(-9, 9), min_size=12, max_size=12), st.booleans())
def test_loops_have_the_same_bits_and_events(arithmetic, numbers, thorough):
    A, b = [numbers[0:3], numbers[3:6], numbers[6:9]], numbers[9:]
    options = {"arithmetic": arithmetic, "thorough": thorough}
    agree(solve, A, b, **options)
    agree(solve, np.array(A, float), np.array(b, float), **options)
    agree(with_globals, numbers, **options)


def new_arrays(A, n):
    B, C, D = A.copy(), np.eye(n), np.ones((n, 2), dtype=float)
    E = np.array([[0.1, n], [A[0, 0], 3]])
    B[-1, -1] = SCALE
    rows, _ = A.shape
    return B, C, D, E, np.empty(n), np.zeros_like(A[0]), np.copy(B[1]), rows, A.shape[-1], A.size


def new_lists(A, n):
    B = [row[:] for row in A]
    B[0], B[1] = B[1], B[0]
    C = [[0.0] * n for _ in range(n)]
    shared = [[1] * 2] * 2
    shared[0][0] = C[1][0] = 0.1
    A[0], A[1] = A[1], [i * x for i, x in enumerate(A[0])]
    return B, C, shared, list(range(n, -3, -2))


def test_new_arrays_and_lists():
    assert agree(new_arrays, np.array([[0.1, 0.2], [0.3, 0.4]]), 3)[0] is tuple
    assert agree(new_lists, [[0.1, 2], [np.float64(0.3), 0.4]], 3)[0] is tuple


def of_integers(a, b):
    return a // b, a % b, a**b, a / b, -a, 2.0**b, 7.5 % b, int(a / 3)


@pytest.mark.parametrize("a", [-7, 0, 10])
@pytest.mark.parametrize("b", [-3, 0, 2, 17])
def test_integers_keep_pythons_meaning(a, b):
    agree(of_integers, a, b)


def failing(x, case):
    if case == 0:
        late = 1
    x[0] = 5
    if case == 1:
        return late
    if case == 2:
        raise ValueError("singular")
    assert case != 3, "three"
    if case == 4:
        return 1.0 / (1e-4 * 1e-4)
    for _ in range(0, 1, case - 5):
        pass
    return x[case]


@pytest.mark.parametrize("x", [[0.1, 0.2], np.array([0.1, 0.2])])
@pytest.mark.parametrize(
    ("case", "error"),
    [(1, UnboundLocalError), (2, ValueError), (3, AssertionError), (4, ZeroDivisionError),
     (5, ValueError), (6, IndexError), (-3, IndexError)],
)  # fmt: skip
def test_errors_are_pythons_and_earlier_changes_reach_the_caller(x, case, error):
    assert agree(failing, x, case, arithmetic="float16") is error


def shift(x, y):
    for i in range(1, len(x)):
        x[i] = y[i - 1]
    return x


def test_arguments_that_are_one_object_stay_one():
    run = lab.emulate(shift, "float16", compile=True)
    for x in [1.0, 2.0, 3.0], np.arange(1.0, 4.0), lab.array([1, 2, 3], "float16"):
        run(x, x)
        assert list(x) == [1, 1, 1]
    assert run(x, x) is x


def test_a_view_is_changed_in_place_unless_it_overlaps_or_is_read_only():
    run, A = lab.emulate(shift, "float16", compile=True), np.arange(6.0).reshape(3, 2)
    run(A[:, 0], A[:, 1])
    assert A.tolist() == [[0, 1], [1, 3], [3, 5]]
    with pytest.raises(TypeError, match="shares its memory"):
        run(A[:, 0], A[::-1, 0])
    with pytest.raises(ValueError, match="read-only"):
        run(np.broadcast_to(1.0, 3), A[:, 0])


def test_globals_and_closures_may_change_between_calls():
    factor, helper = 2, lambda x: x + 1
    run = lab.emulate(lambda x: helper(x) * factor, "float16", compile=True)
    assert run(1.0) == 4
    factor = 0.5
    assert run(1.0) == 1
    helper = lambda x: x + 7  # noqa: E731
    assert run(1.0) == 4
    factor = "two"
    with pytest.raises(TypeError, match="`factor` cannot be compiled"):
        run(1.0)


def bisect(f, a, b, *, steps=20, tolerance=None):
    while steps and (tolerance is None or b - a > tolerance):
        middle = (a + b) / 2
        a, b = (middle, b) if f(middle) < 0 else (a, middle)
        steps -= 1
    return a


def test_functions_can_be_arguments_and_a_compiled_one_can_be_pickled():
    agree(bisect, lambda x: x * x - 2, 0, 2.0)
    run = pickle.loads(pickle.dumps(lab.emulate(bisect, "float16", compile=True)))
    assert run(lambda x: x - 1, 0, b=3, steps=2) == 0.75


def test_lambdas_on_one_line_are_told_apart():
    functions = lambda x: x + 1, lambda x: 3, (lambda x: lambda y: x * y)(5), lambda x: float("inf")
    results = [lab.emulate(f, "float16", compile=True)(1.0) for f in functions]
    assert results == [2, 3, 5, math.inf]


def test_a_complex_result_is_refused_at_its_line():
    with pytest.raises(TypeError, match=r"test_compiled_loops.py, line \d+: .* complex"):
        lab.emulate(lambda x: x**0.5, "float16", compile=True)(-1.0)


def factorial(n):
    product = 1
    for k in range(1, n + 1):
        product *= k  # refused
    return product


def with_a_dictionary(n):
    return {n: 1.0}  # refused


def with_whole_arrays(n):
    x = np.ones(n)
    return x + x  # refused


def with_a_slice(n):
    return np.ones(n)[1:]  # refused


def with_a_library(n):
    return np.linalg.norm(np.ones(n))  # refused


def with_two_kinds(n):
    x = 0
    if n:
        x = np.ones(n)  # refused
    return x


def with_integer_array(n):
    return np.array([n, n])  # refused


def with_truth_values(n):
    return (n > 0) + (n > 1)  # refused


def with_an_assignment_expression(n):
    if y := factorial(n % 5):  # refused
        return y
    return 0


def with_a_generator(n):
    yield n  # refused


def with_a_float_index(n):
    return np.ones(n)[n / 2]  # refused


@pytest.mark.parametrize(
    "function",
    [
        factorial,
        *(
            f
            for name, f in dict(globals()).items()
            if name.startswith("with_") and f is not with_globals
        ),
    ],
)
def test_the_rest_is_refused_at_its_line(function):
    lines, first = inspect.getsourcelines(function)
    line = first + next(i for i, text in enumerate(lines) if "# refused" in text)
    with pytest.raises(
        TypeError, match=rf"test_compiled_loops.py, line {line}: .* cannot be compiled"
    ):
        lab.emulate(function, "float32", compile=True)(30)


@pytest.mark.parametrize("argument", ["text", np.arange(3), [1.0, [2.0]], [[1.0], 2.0], [2**70]])
def test_an_unfit_argument_is_refused(argument):
    with pytest.raises(
        TypeError, match=r"test_compiled_loops.py, line \d+: `shift` cannot be compiled"
    ):
        lab.emulate(shift, "float32", compile=True)(argument, argument)


@pytest.mark.parametrize("format", ["dec4", "float128"])
def test_decimal_and_wide_formats_are_refused(format):
    with pytest.raises(TypeError, match="binary format of up to 53 bits"):
        lab.emulate(shift, format, compile=True)


def marching(steps):
    first, u = [[7.0] * 3 for _ in range(2)], np.zeros(50_000)
    for _ in range(steps):
        old, u = u, np.zeros(len(u))
        u[0] = old[0] + first[1][2]
    return u[0], first


def test_arrays_that_are_no_longer_used_are_freed():
    run = lab.emulate(marching, "float32", compile=True)
    run(1)
    tracemalloc.start()
    result = run(400)  # It makes 160 MB in all.
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result == (2800, [[7] * 3] * 2)
    assert peak < 40e6


def stalling(limit):
    x = 0.0
    while x < limit:
        x += 1
    return x


def endless(n):
    return endless(n + 1)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="Windows has no such timer")
def test_an_endless_loop_can_be_interrupted():
    run = lab.emulate(stalling, "bfloat16", compile=True)
    assert run(100) == 100
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    with pytest.raises(KeyboardInterrupt):
        run(1000)
    signal.signal(signal.SIGVTALRM, previous)


def test_endless_recursion_raises():
    with pytest.raises(RecursionError):
        lab.emulate(endless, "bfloat16", compile=True)(0)

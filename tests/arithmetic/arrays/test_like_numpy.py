"""Every supported NumPy function does what NumPy does, and computes only in the format.

Each is called in many ways, on operands of many shapes and memory orders. Small integers make
most float64 results exact, so NumPy's own order of summing does not show.
"""

import inspect
import itertools
import warnings
import zlib
from functools import partial
from operator import attrgetter

import numpy as np
import pytest
from numpy.testing.overrides import (
    get_overridable_numpy_array_functions,
    get_overridable_numpy_ufuncs,
)
from oracles import same_bits

import lab
from lab.arithmetic.arrays.dispatch import FUNCTIONS, Unsupported
from lab.arithmetic.arrays.ufuncs import UFUNCS
from lab.extensions import implementation_of

SHAPES = [(), (0,), (1,), (3,), (4,), (0, 3), (3, 0), (1, 3), (3, 3), (4, 3), (2, 3, 3), (2, 4, 3)]
NORMS = np.linalg.norm, np.linalg.matrix_norm
AXES = [0, 1, -1, 2, 5]
# In the calls below, x and y are operands. `k` is an axis, `ks` may also be None or several,
# `keep` is keepdims, and `n` is a small count.
REDUCING = "x | x, ks | x, axis=ks, keepdims=keep"
CALLS = {
    "sum prod mean max min amax amin nanmax nanmin ptp any all median count_nonzero": REDUCING,
    "nanmean": REDUCING + " | np.where(x > 1, np.nan, x), ks",
    "quantile": "x, 0.3 | x, [0, 0.5, 0.9, 1], ks, keepdims=keep | np.sqrt(x + 3), n, k",
    "percentile": "x, 40 * n | x, [25, 75], axis=ks",
    "histogram": "x, 4 | x, 2 * n, (-2, 4) | x, [-3.0, 0, 0, 2] | x, bins=np.sort(y.ravel())",
    "var std": REDUCING + " | x, axis=ks, ddof=1",
    "average": REDUCING + " | x, ks, y | x, k, None, True | x, k, abs(x) + 1, True"
    " | x, axis=k, weights=abs(y) + 1, keepdims=keep",
    "argmax argmin nanargmax nanargmin": "x | x, k | x, axis=k, keepdims=keep",
    "cumsum cumprod flip squeeze": "x | x, k",
    "sort": "x | x, k | x, None",
    "argsort": "x, k, 'stable'",
    "partition": "x[..., :2], 1",
    "argpartition": "np.sort(x)[..., :1], 0",
    "linalg.norm": "x | x, order | x, order, ks, keep",
    "linalg.vector_norm": "x | x, axis=ks, keepdims=keep, ord=n",
    "linalg.matrix_norm": "x | x, keepdims=keep, ord=order",
    "trace linalg.trace diagonal linalg.diagonal": "x | x, offset=n - 1",
    "diag diagflat triu tril rot90 round around": "x | x, n - 1",
    "diff": "x | x, n - 1 | x, n, k",
    "linspace": "x, y, 5 | x, 9, n - 1, False | x, 5, 2.7",
    "vander": "x | x, n | x, n, True",
    "interp": "x, np.arange(3), y | x, [-1, 1, 3], y, 7, 8",
    "convolve": "x, y | x, y, 'same' | x, y, 'valid'",
    "tensordot": "x, y | x, y, n | x, y, (k, 0)",
    "dot inner vdot outer cross polyval isclose allclose array_equal array_equiv isin append "
    "linalg.matmul linalg.outer linalg.cross linalg.vecdot broadcast_arrays meshgrid "
    "shares_memory may_share_memory": "x, y",
    "searchsorted": "np.sort(x), y | np.sort(x), y, 'right'",
    "ravel transpose matrix_transpose linalg.matrix_transpose fliplr flipud copy real imag sinc "
    "unstack atleast_1d atleast_2d atleast_3d nonzero flatnonzero argwhere isposinf isneginf "
    "isreal iscomplex shape ndim size isrealobj iscomplexobj triu_indices_from "
    "tril_indices_from diag_indices_from": "x",
    "zeros_like ones_like": "x | x, shape=(2, n) | x, dtype=int",
    "full_like": "x, 2 | x, y",
    "reshape": "x, -1 | x, (3, -1) | x, -1, 'F'",
    "swapaxes moveaxis rollaxis": "x, k, 0",
    "expand_dims": "x, k",
    "broadcast_to resize": "x, (2, 3, 3)",
    "roll repeat take delete": "x, n | x, n, k",
    "tile hsplit vsplit dsplit lib.stride_tricks.sliding_window_view": "x, n",
    "split array_split": "x, n, k",
    "take_along_axis": "x, np.argsort(x, k), k",
    "compress": "[True, False], x | [False, True], x, k",
    "extract": "x > 0, x",
    "where": "x > 0, x, y | x, 1.5, y",
    "insert": "x, n, y | x, n, 7, k",
    "concatenate stack": "[x, y] | [x, x], k",
    "vstack hstack dstack column_stack block": "[x, y] | [x, x]",
    "clip": "x, -1, 2 | x, y, None | x, None, y",
    "copyto fill_diagonal": "x, y | x, 7",
    "put": "x, [0, n], y",
    "putmask": "x, x > 0, y",
    "put_along_axis": "x, np.argsort(x, k), 7, k",
}
TEMPLATES = {name: calls for names, calls in CALLS.items() for name in names.split()}
UFUNC_CALLS = {
    1: "f(x) | f(x, out=y) | f(x, out=y, where=y > 0)",
    2: "f(x, y) | f(x, 2) | f(3, y) | f(x, 2, out=y) | f.outer(x, y)",
}
FOLDS = " | f.reduce(x) | f.reduce(x, ks, keepdims=keep)"
METHODS = """
    x.copy() | x.T | x.mT | x.flatten() | x.real | x.conj() | +x | x.clip(2) | x.clip(max=1)
    | x.sort(k) | x.fill(2) | x.dot(y) | x.sum(k, out=y) | x[...] | x[n] | x[x > 0] | x == 'auto'
    | x != None | divmod(x, y) | x.__iadd__(y) | (x.mT @ x).ravel() | x[..., None] * y
"""
INEXACT = 1e-14  # NumPy's own elementary functions, sums and norms are rounded otherwise.


def operand(rng):
    values = rng.integers(-4, 5, SHAPES[rng.integers(len(SHAPES))]).astype(float)
    return np.asarray(values, order=rng.choice(["C", "F"]))


def outcome(call, names):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return eval(call, names)
        except Exception as error:
            return error


def compare(ours, theirs, operands, plain_operands):
    if isinstance(theirs, tuple | list):
        assert len(ours) == len(theirs)
        for pair in zip(ours, theirs, strict=True):
            compare(*pair, operands, plain_operands)
    elif np.asarray(theirs).dtype.kind == "f":
        assert isinstance(ours, lab.Array)
        assert ours.shape == np.shape(theirs)
        np.testing.assert_allclose(np.asarray(ours), theirs, rtol=INEXACT, atol=INEXACT)
        if np.size(theirs) > 1:
            views = [np.shares_memory(ours, x) for x in operands]
            assert views == [np.shares_memory(theirs, x) for x in plain_operands]
            assert np.shares_memory(ours.ravel(), ours) or not theirs.flags.c_contiguous
    else:
        assert not isinstance(ours, lab.Array)
        np.testing.assert_array_equal(ours, theirs, strict=isinstance(theirs, np.ndarray))


def check(calls, arithmetic, function=None, trials=120):
    """Try each call on random operands. Most of them must be answered at least once."""
    answered = 0
    for call in map(str.strip, calls.split("|")):
        rng = np.random.default_rng(zlib.crc32(call.encode()))
        for _ in range(trials):
            x, y = operand(rng), operand(rng)
            y = np.asarray(x[..., ::-1] + 1) if x.ndim and rng.random() < 0.3 else y
            k = AXES[rng.integers(len(AXES))]
            names = {
                "np": np, "f": function, "k": k, "n": int(rng.integers(4)),
                "ks": [k, k, None, (0, 1), (-1, 0), ()][rng.integers(6)],
                "keep": bool(rng.integers(2)),
                "order": [None, 1, -1, np.inf, -np.inf, "fro", 3, 0][rng.integers(8)],
            }  # fmt: skip
            mine = {"x": lab.array(x, arithmetic), "y": lab.array(y, arithmetic)}
            if not x.ndim or not y.ndim:  # `[...]` gives an array of no axes, which can change.
                mine = {name: value[...] for name, value in mine.items()}
            setting = f"{call} with x = {x!r}, y = {y!r}, {list(names.items())[2:]}"
            ours, theirs = outcome(call, names | mine), outcome(call, names | {"x": x, "y": y})
            try:
                if function in (np.median, np.average, np.quantile, np.percentile) and not x.size:
                    continue  # NumPy's own code trips over some empty arrays.
                if (
                    function in NORMS
                    and not x.size
                    and np.lib.NumpyVersion(np.__version__) < "2.3.0"
                ):
                    continue  # It refused some empty norms, which are now zero.
                if isinstance(theirs, Exception):
                    assert isinstance(ours, TypeError | ValueError | IndexError | ArithmeticError)
                    continue
                assert not isinstance(ours, Exception), repr(ours)
                compare([ours, *mine.values()], [theirs, x, y], mine.values(), (x, y))
            except AssertionError as error:
                raise AssertionError(f"{setting}\nours {ours!r}\nNumPy's {theirs!r}") from error
            answered += 1
    assert answered


def test_every_supported_function_is_tried():
    assert set(FUNCTIONS) - {attrgetter(name)(np) for name in TEMPLATES} == {np.empty_like}


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_function_has_numpys_shapes_values_views_and_errors(name):
    calls = "|".join(f"f({call})" for call in TEMPLATES[name].split("|"))
    check(calls, "float64", attrgetter(name)(np))
    check(calls, "float128", attrgetter(name)(np), trials=40)


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_a_ufunc_has_numpys_shapes_values_views_and_errors(ufunc):
    calls = UFUNC_CALLS[ufunc.nin]
    if ufunc is np.ldexp:
        calls = "f(x, n) | f(x, [1, 2, 3])"
    elif ufunc.signature or ufunc.nout > 1 or ufunc(*[np.ones(0)] * ufunc.nin).dtype == bool:
        calls = calls.split("|")[0]
    elif ufunc in (np.add, np.multiply, np.maximum, np.minimum):
        calls += FOLDS
    check(calls, "float64", ufunc, trials=50)


@pytest.mark.parametrize("arithmetic", ["float64", "float128"])
@pytest.mark.parametrize("call", [call.strip() for call in METHODS.split("|")])
def test_a_method_has_numpys_shapes_values_views_and_errors(call, arithmetic):
    check(call, arithmetic)


def test_what_numpy_can_hand_over_is_supported_or_refused_by_name():
    x = lab.array([[1, 2], [3, 4]], "float16")
    refused = 0
    for function in get_overridable_numpy_array_functions() | get_overridable_numpy_ufuncs():
        is_ufunc = isinstance(function, np.ufunc)
        creates = "like : array_like" in (inspect.getdoc(function) or "")
        if function in UFUNCS or function in FUNCTIONS or creates or implementation_of(function):
            continue
        call = partial(x.__array_function__, function, (), (x,), {})
        with pytest.raises(Unsupported, match=function.__name__):
            x.__array_ufunc__(function, "__call__", x) if is_ufunc else call()
        refused += 1
    assert refused > 100


# Each formula again, on NumPy's own float16 scalars, which round every operation.


def total(terms):
    return list(itertools.accumulate(terms))[-1]


def dot(x, y):
    return total(a * b for a, b in zip(x, y, strict=True))


def mean(x):
    return total(x) / np.float16(len(x))


def variance(x):
    return dot(x - mean(x), x - mean(x)) / np.float16(len(x))


def horner(p, x):
    return list(itertools.accumulate(p, lambda value, c: value * x + c))[-1]


FORMULAS = {
    "np.sum(x)": lambda x, y, A: total(x),
    "np.prod(x)": lambda x, y, A: list(itertools.accumulate(x, np.multiply))[-1],
    "np.cumsum(x)": lambda x, y, A: list(itertools.accumulate(x)),
    "np.mean(x)": lambda x, y, A: mean(x),
    "np.var(x)": lambda x, y, A: variance(x),
    "np.std(x)": lambda x, y, A: np.sqrt(variance(x)),
    "np.average(x, weights=y)": lambda x, y, A: dot(x, y) / total(y),
    "np.average(A, 1, y)": lambda x, y, A: [dot(row, y) / total(y) for row in A],
    "np.median(x)": lambda x, y, A: mean(np.sort(x)[3:5]),
    "np.linalg.norm(x)": lambda x, y, A: np.sqrt(dot(x, x)),
    "np.linalg.norm(A, 1)": lambda x, y, A: max(total(abs(column)) for column in A.T),
    "np.trace(A)": lambda x, y, A: total(np.diag(A)),
    "np.dot(x, y)": lambda x, y, A: dot(x, y),
    "np.vdot(A, A.T)": lambda x, y, A: dot(A.ravel(), A.T.ravel()),
    "np.inner(A, x)": lambda x, y, A: [dot(row, x) for row in A],
    "np.tensordot(A, A)": lambda x, y, A: dot(A.ravel(), A.ravel()),
    "A @ A": lambda x, y, A: [[dot(row, column) for column in A.T] for row in A],
    "np.cross(x[:3], y[:3])": lambda x, y, A: [
        x[i] * y[j] - x[j] * y[i] for i, j in ((1, 2), (2, 0), (0, 1))
    ],
    "np.convolve(x, y, 'valid')": lambda x, y, A: [dot(y, x[::-1])],
    "np.diff(x, 2)": lambda x, y, A: (x[2:] - x[1:-1]) - (x[1:-1] - x[:-2]),
    "np.polyval(x, y)": lambda x, y, A: horner(x, y),
    "np.vander(x, 4)[:, 0]": lambda x, y, A: x * x * x,
    "np.linspace(x[0], y[0], 8)[:-1]": lambda x, y, A: (
        x[0] + np.arange(7, dtype=np.float16) * ((y[0] - x[0]) / np.float16(7))
    ),
    "np.interp(y[0], [0, 3], x[:2])": lambda x, y, A: (x[1] - x[0]) / np.float16(3) * y[0] + x[0],
}


@pytest.mark.parametrize("call", FORMULAS)
def test_a_formula_has_the_bits_of_its_single_roundings(call):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        plain = {"x": rng.normal(size=8), "y": rng.uniform(1, 2, 8), "A": rng.normal(size=(8, 8))}
        ours = eval(call, {"np": np} | {name: lab.array(x, "float16") for name, x in plain.items()})
        expected = FORMULAS[call](**{name: x.astype(np.float16) for name, x in plain.items()})
        assert same_bits(ours, expected).all()

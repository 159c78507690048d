"""Arrays neither corrupt nor lose data, whatever NumPy, joblib or a global setting does."""

import decimal
import operator
import pickle
import random
import warnings
from pathlib import Path

import gmpy2
import numpy as np
import pandas as pd
import pytest
from oracles import assert_same_bits

import lab
from lab.arithmetic import as_arithmetic
from lab.arithmetic.arrays.core import wrap
from lab.arithmetic.engines.choice import engine_for

L = lab.array


@pytest.mark.parametrize("name", ["float16", "dec4"])
@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.where(x > 1, x, None),
        lambda x: np.append(x, None),
        lambda x: np.insert(x, 0, None),
    ],
)
def test_none_is_not_a_number(call, name):
    with pytest.raises(TypeError, match="real number"):
        call(L([1, 2], name))


@pytest.mark.parametrize("kind", [object, np.float16, complex, np.int64, ">f8"])
def test_no_kernel_reads_a_buffer_of_another_type(kind):
    x = wrap(np.ones(5, kind), engine_for("float16"))
    for compute in (lambda: x + x), (lambda: x.__iadd__(1)), x.sum:
        with pytest.raises(TypeError, match="buffer"):
            compute()


def test_a_large_array_reaches_workers_whole_and_writeable():
    A = L(np.random.default_rng(0).random((400, 400)), "float32")

    def trial(rng, k):
        A[0, 0] = A[0, 0]
        return {"total": (A @ A).sum(), "shape": A.shape}

    one, two = (lab.sweep(trial, {"k": [0, 1]}, workers=n, errors="raise") for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


@pytest.mark.parametrize("name", ["float32", "dec8"])
def test_a_write_through_ravel_reaches_what_is_c_contiguous_in_numpy(name):
    X = np.arange(12.0).reshape(6, 2)
    for make in (
        lambda X: X.T @ X,
        lambda X: X[:, 0].copy()[:, None] * X[0],
        lambda X: X.T.copy(),
        lambda X: np.vander(X[:, 0], 3),
        lambda X: X.cumsum(0),
    ):
        ours, theirs = make(L(X, name)), make(X)
        for G in ours, theirs:
            G.ravel()[::3] += 100
        assert_same_bits(ours, theirs)


@pytest.mark.parametrize(
    "shuffle", [np.random.default_rng(0).shuffle, np.random.RandomState(0).shuffle, random.shuffle]
)
def test_a_shuffle_of_rows_stops_before_any_changes(shuffle):
    rows = np.arange(20.0).reshape(10, 2)
    A, v = L(rows, "float16"), L(rows[:, 0], "float16")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # NumPy's doubts about types that it does not know
        shuffle(v)
        with pytest.raises(TypeError, match="permutation"):
            shuffle(A)
    assert_same_bits(A, rows)
    assert_same_bits(np.sort(v), rows[:, 0])
    A[0] = A[1]
    assert_same_bits(A[0], rows[1])


@pytest.mark.filterwarnings("ignore:you are shuffling")
def test_an_assignment_by_name_is_no_shuffle():
    A, shuffle = L([[0], [1], [2], [3]], "float16"), np.random.default_rng(0).shuffle
    for _ in range(100):  # Python rewrites the instructions that run often.
        A.__setitem__(0, A[1])
        operator.setitem(A, 2, A[3])
    with pytest.raises(TypeError, match="permutation"):
        shuffle(operator.setitem(A, 2, A[3]) or A)
    assert_same_bits(A, [[1], [1], [3], [3]])


@pytest.mark.parametrize("where", [[1, 0, 1], [2, 0, -1], 1, 0, [0.5, 0, 1]], ids=str)
def test_where_is_a_mask_and_never_an_index(where):
    ours, theirs = L([1, 2, 3], "float16"), np.array([1.0, 2, 3])
    for x in ours, theirs:
        np.add(x, 10, out=x, where=where)
        for refused in np.array([1, 0, 1]), x:
            with pytest.raises(TypeError):
                np.add(x, 10, out=x, where=refused)
    assert_same_bits(ours, theirs)


@pytest.mark.parametrize(("accumulate", "pairs"), [("float32", 50_000), ("exact", 33_000)])
def test_means_and_variances_are_rounded_back_once(accumulate, pairs):
    x = L([0, 2] * pairs, f"float16:accumulate={accumulate}")
    assert [float(y) for y in (x.mean(), (x - 1).var(), np.average(x, weights=x))] == [1, 1, 2]
    assert float((x[:2] * 1000).std()) == 1000


def test_a_median_neither_overflows_nor_underflows():
    assert float(np.median(L([50000, 50000], "float16"))) == 49984
    assert float(np.median(L([2**-24, 2**-24], "float16"))) == 2**-24


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float4_e2m1fn", "float16:saturate=true"])
@pytest.mark.parametrize("far", [10**6, 1e6, np.inf, 10**400, np.array([1e6])], ids=range(5))
def test_a_plain_number_beyond_the_range_keeps_its_order(name, far):
    x = L([1, as_arithmetic(name).format.largest], name)
    with lab.events() as seen:
        assert np.all((x < far) & (x > -far) & (x != far) & np.less(x, far))
        assert_same_bits(np.minimum(x, far), x)
        assert_same_bits(np.clip(x, -far, far), x)
        assert np.all(np.searchsorted(x, far) == 2)
    assert seen.overflow == 0
    assert_same_bits(np.maximum(x, far), np.full(2, np.asarray(L(far, name))))


@pytest.mark.parametrize("has_nan", [True, False])
@pytest.mark.parametrize("has_infinity", [True, False])
def test_a_formats_text_reads_back_as_itself(has_infinity, has_nan):
    format = lab.Format(4, -7, 7, has_infinity=has_infinity, has_nan=has_nan)
    assert as_arithmetic(str(lab.Arithmetic(format, "up"))).format == format


def test_other_libraries_global_settings_change_nothing():
    def run():
        results = []
        for name in "dec6", "float128", "float64", "float16":
            x = L(["2.25", "2.5", "-0.1", "1e-3"], name)
            values = np.rint(x), np.round(x, 1), np.exp(x), x % 0.3, np.sort(x) / 3, np.sqrt(abs(x))
            results += [(repr(y), f"{y:.2f}", np.asarray(y).tolist()) for y in values]
            fit = lab.lstsq(np.vander(x, 2), x * x, "mgs")
            results.append((fit.digits, fit.rss, fit.backward_error, fit.cond))
        return results

    expected = run()
    assert expected[0][2][0] == 2
    hostile = decimal.Context(2, decimal.ROUND_UP, traps=[decimal.Inexact])
    with gmpy2.context(precision=5, round=gmpy2.RoundUp), decimal.localcontext(hostile):
        found = run()
    assert found == expected


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.average(np.stack([x, x]), 1, np.ones((3, 2))),
        lambda x: np.sum(x, out=x.copy()),
        lambda x: np.cumsum(x[:1], out=x.copy()),
        lambda x: np.diff(x, -1),
        lambda x: np.linspace(x, 5, 2.7),
    ],
)
def test_what_numpy_refuses_is_refused_alike(call):
    with pytest.raises((TypeError, ValueError)) as theirs:
        call(np.arange(3.0))
    with pytest.raises(theirs.type):
        call(L(range(3), "float32"))


def test_everyday_calls_work_as_in_numpy():
    plain = np.array([[0.0, 1], [3, 4]])
    x = L(plain)
    assert_same_bits(x.clip(2), plain.clip(2))
    assert not np.any(x == "auto")
    assert float(np.median(x, (0, 1))) == 2
    np.testing.assert_allclose(np.asarray(np.logaddexp(x, 1)), np.logaddexp(plain, 1), 1e-15)
    np.testing.assert_allclose(np.asarray(np.sinc(x / 8)), np.sinc(plain / 8), 1e-15)


def test_a_whole_decimal_prints_in_full():
    assert str(L(-0.03, "dec4") / 0.003) == "-10.00"
    assert str(L([12345, "1e5", 0.001], "dec4")) == "[1.234e+4 1.000e+5 0.001]"


def test_a_table_keeps_its_large_integers_beside_floats():
    times = 1_700_000_000_000_000_000 + 1001 * np.arange(8)
    b = np.sin(range(8))
    mixed, whole = (lab.lstsq(pd.DataFrame({"1": one, "t": times}), b) for one in (1.0, 1))
    assert mixed.data_digits == whole.data_digits < 3
    table = pd.DataFrame({"1": 1.0, "t": times})
    assert lab.lstsq([table], [b]).data_digits == pytest.approx([whole.data_digits])
    assert int(L([[table]], "float128")[0, 0, 1, 1]) == times[1]


def test_a_float32_is_read_as_it_prints_whatever_is_beside_it():
    short, long = np.array([0.1, 1e20], np.float32), np.array([0.1, 1e20])
    table = pd.DataFrame({"short": short, "long": long})
    for values in table[["short"]], table, [table]:
        assert np.all(L(values, "dec30").mT == ["0.1", "1e20"])
    assert np.all(L([short, long, [0.1, 1e20]], "dec30") == ["0.1", "1e20"])


def test_pickles_of_version_1_open_whole_and_still_compute():
    items = pickle.loads((Path(__file__).parents[1] / "released/arrays.pickle").read_bytes())
    assert len(items) >= 8
    for name, x, first, ratios in items:
        assert x.arithmetic == first.arithmetic == as_arithmetic(name)
        assert str(x.arithmetic) == name
        assert [value.as_integer_ratio() for value in x.ravel()] == list(map(tuple, ratios))
        assert first.as_integer_ratio() == tuple(ratios[0])
        again = pickle.dumps(x)
        assert b"arrays.core" not in again
        assert np.all(pickle.loads(again) * 1 == x)

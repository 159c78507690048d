"""NumPy code runs unchanged on lab arrays, and never leaves the format unasked."""

import copy
import math
import pickle

import numpy as np
import pytest
from oracles import assert_same_bits

import lab

A = np.array([[4.0, -1, 0.5], [2, 3, -2], [0, 1, 5]])
V = np.array([1.5, -2, 0.25])
FORMATS = ["float32", "dec8", "float128"]
# No result needs rounding in any of these formats, so each must have the bits of NumPy's.
EXPRESSIONS = """
    A + v; 2 - A; v / 4; -A; +A; abs(A); A ** 2; A ** 3; 2 ** (4 * v); (v * v) ** 0.5; A // 2; A % 2
    v[:, None] ** np.arange(3); np.where(A > 0, A, 0); np.where(A, v, 7); np.sign(A)
    np.copysign(2, v); np.hypot(3 * v, 4 * v); A.min(); A.max(0); np.max(A, axis=1, keepdims=True)
    np.maximum(A, 0); np.minimum(A, v); np.sort(A, axis=0); np.clip(A, -1, 2); A.clip(max=1)
    A[1:, 1:].mean(); A[1:].mean(0); A[:, 1:].var(1, ddof=1); v[1:].std(); v.prod(); A.cumsum()
    A.sum((0, 1), keepdims=True); np.diff(A); np.diff(A, 2, 0); np.outer(v, V); np.trace(A)
    np.polyval(v, A); np.polyval([1, 2], v); np.vander(v); np.vander(v, 2, increasing=True)
    np.cumprod(A, 1); np.floor(v); np.round(v + 0.26, 1)[2]; np.linalg.norm(v[:2])
    A.reshape(9); A.T; A.mT; A.ravel(); np.stack([v, V]); np.vstack((A, v)); np.hstack([v, 1])
    np.concatenate([A, A], 1); np.column_stack([np.ones(3), v]); np.block([[A, A], [A, A]])
    np.diag(v); np.diag(A); np.triu(A); np.tril(A, -1); np.zeros_like(A); np.ones_like(v, shape=2)
    np.full_like(v, 0.5); A[A > 0]; A[[0, 2], [1, 1]]; A[1, 2]; A[..., None]; sum(v); max(v)
    np.dot(A, v); v.dot(v); np.inner(v, v); np.tensordot(A, A, 1); V @ A; np.cross(v, V)
    np.linalg.norm(v, 1); np.linalg.norm(A, np.inf); np.linalg.norm(v[:2, None], axis=0)
    np.add.reduce(A); np.multiply.outer(v, v); np.append(v, 1); np.roll(v, 1); np.split(v, 3)[1]
    np.median(A); np.average(v, weights=[1, 2, 1]); np.ptp(v); np.eye(2, like=A)
    v.max(initial=0.5); v.min(initial=-7); np.block([[v[0], 1], [2, 3]])
    np.block([[A, np.ones((3, 1))], [np.ones((1, 3)), 1]]); np.linspace(v[0], 4, 6)
    np.ldexp(A, 3) if binary else 8 * A; np.round(v, np.int64(2))
    np.divide(15, A, out=np.zeros_like(A), where=A != 0); np.take_along_axis(v, np.argsort(v), 0)
"""
QUESTIONS = """
    A < v; A == 2; A != v; 1 >= A; A.argmax(); np.argmin(A, 0); np.argsort(v); np.isfinite(A)
    np.any(A); A.all(); np.nonzero(A); np.count_nonzero(A); np.signbit(v); np.array_equal(A, A)
    np.allclose(A, A); len(A); A.shape; np.ndim(A); A.size; int(v[0]); round(v[0]); bool(A[2, 0])
    f"{v[0]:.3f} {v[1]:8.2f}"; math.floor(v[0]); 3 in A; np.zeros_like(A, dtype=int)
"""


def each_of(text):
    return [part.strip() for line in text.strip().splitlines() for part in line.split(";")]


def evaluate(expression, name):
    convert = (lambda x: lab.array(x, name)) if name else np.array
    names = {"np": np, "math": math, "A": convert(A), "v": convert(V), "V": V}
    return eval(expression, names | {"binary": name != "dec8"})


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("expression", each_of(EXPRESSIONS))
def test_numpy_code_gives_numpys_answer_inside_the_format(expression, name):
    result, expected = evaluate(expression, name), evaluate(expression, None)
    assert str(result.arithmetic) == name
    assert_same_bits(result * 1, expected)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("expression", each_of(QUESTIONS))
def test_questions_get_numpys_plain_answer(expression, name):
    np.testing.assert_equal(evaluate(expression, name), evaluate(expression, None))


@pytest.mark.parametrize(
    "statement",
    [
        "plain += x",
        "np.add(x, x, out=plain)",
        "np.cumsum(x, 0, None, plain)",
        "np.copyto(plain, x)",
        "x.sum(dtype=float)",
        "np.zeros_like(x, float)",
        "x.astype(float)",
        "x + lab.array(x, 'float32')",
        "np.stack([x, lab.array(x, 'float16:rounding=up')])",
        "lab.array([x[0], lab.array(1, 'float32')])",
        "x[0] = lab.array(1, 'float32')",
    ],
)
def test_leaving_or_mixing_formats_is_refused_with_the_remedy(statement):
    with pytest.raises(TypeError, match=r"lab\.array"):
        exec(statement, {"np": np, "lab": lab, "x": lab.array(V, "float16"), "plain": V.copy()})


@pytest.mark.parametrize("name", ["float16", "dec3"])
def test_writes_are_rounded_and_reach_views(name):
    x = lab.array(np.zeros((2, 2)), name)
    row = x[0]
    row += 1 / 3
    x[1, 0] = 1 / 3
    np.divide(1, lab.array([3], name), out=x[1, 1:])
    assert_same_bits(x, np.full((2, 2), float(lab.array(1 / 3, name))))
    np.asarray(x)[...] = 9
    assert x.max() < 1
    with pytest.raises(ValueError, match="read-only"):
        np.broadcast_to(row, (2, 2)).__iadd__(1)
    with pytest.raises(ValueError, match=r"shape"):
        row += x
    with pytest.raises(ValueError, match=r"sequence|shape"):
        x[0, 0] = row


def test_overlapping_operands_behave_as_in_numpy():
    a = np.arange(3000.0)
    x, square = lab.array(a, "float32"), lab.array(a[:2500].reshape(50, 50), "float32")
    for vector, matrix in (a, expected := a[:2500].reshape(50, 50).copy()), (x, square):
        vector[1:] += vector[:-1]
        vector -= vector[::-1]
        matrix += matrix.T
        matrix -= matrix[0]
    assert_same_bits(x, a)
    assert_same_bits(square, expected)


def test_single_numbers_never_change():
    x = lab.array([1, 2], "float16")
    first = alias = x[0]
    first += 1
    assert (float(first), float(alias), float(x[0])) == (2, 1, 1)


@pytest.mark.parametrize("name", [*FORMATS, "float16:rounding=stochastic"])
def test_copies_and_pickles_are_equal_and_independent(name):
    x = lab.array(V / 3, name)
    for other in (
        x.copy(),
        copy.copy(x),
        copy.deepcopy(x),
        pickle.loads(pickle.dumps(x)),
        lab.array(list(x)),
    ):
        assert other.arithmetic == x.arithmetic
        assert np.all(other == x)
        other[0] = 9
        assert x[0] < 1


@pytest.mark.parametrize(
    ("values", "error"),
    [([[1, 2], [3]], ValueError), ("abc", ValueError), (1j, TypeError), ([None], TypeError)],
)
@pytest.mark.parametrize("name", FORMATS)
def test_what_is_not_an_array_of_real_numbers_is_refused(values, error, name):
    with pytest.raises(error):
        lab.array(values, name)


def test_arrays_show_their_values_and_their_arithmetic():
    x = lab.array([[1, 2 / 3]], "dec3")
    assert repr(x) == "lab.array([[1.0, 0.667]], 'dec3')"
    assert "<td>0.667</td>" in x._repr_html_()


def test_a_column_of_a_record_array_is_read_whatever_its_stride():
    records = np.zeros(5, [("id", "i4"), ("x", "f8")])
    records["id"], records["x"] = 7, range(5)
    assert_same_bits(lab.array(records["x"], "float32") + records["x"][::-1], [4] * 5)


def test_questions_about_wide_numbers_are_not_settled_in_float64():
    assert not np.allclose(lab.array(1, "float128") + 2.0**-60, 1, rtol=1e-30, atol=0)
    assert np.isclose(lab.array(["1e400", "inf", 0], "dec4"), ["5e500", "inf", 0]).tolist() == [
        0,
        1,
        1,
    ]
    assert float(lab.array(-1, "float32") ** (2**53 + 1)) == -1

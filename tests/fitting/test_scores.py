"""Zero coefficients, dependent columns, `rcond` and several right-hand sides are judged rightly."""

import json
import re

import numpy as np
import pytest
from oracles import assert_same_bits

import lab
from lab import solvers
from lab.data import prescribed
from lab.fitting.problem import METHOD_NAMES

PRICES = "qty,cost\n1,1.99\n2,3.98\n3,5.97\n5,9.95\n"
TOTALS = (
    "a,b,total,y\n0.1,0.7,0.8,1\n0.3,0.2,0.5,2.5\n1.1,0.6,1.7,2\n0.9,1.3,2.2,4\n0.4,1.9,2.3,3\n"
)
FAR = "x,y\n1000.2,1\n1000.3,5\n1000.7,1\n1000.8,2.5\n"


def results(command, text, *words):
    rows = json.loads(command("fit", "-", "--json", *words, input=text).stdout)["results"]
    return {(row["format"], row["method"]): row for row in rows}


def test_the_callers_rcond_sets_the_rank_of_the_reference():
    m = 1e9
    A = np.array([[m, m, 0], [m, 0, m], [0, 2, 1], [0, 1, 1]])
    fit = lab.lstsq(A, A.sum(1), "svd", "float32", rcond=1e-12)
    error = np.linalg.norm(np.asarray(fit.x) - 1) / np.sqrt(3)
    assert fit.digits == pytest.approx(-np.log10(max(error, 2**-24)), abs=1e-3)


@pytest.mark.parametrize("second", [0.0099, 0.01, 0.0101])
def test_a_singular_value_within_rounding_of_the_threshold_may_go_either_way(second):
    for seed in range(10):
        A = lab.data.with_singular_values(6, [1, second], np.random.default_rng(seed))
        fit = lab.lstsq(A, A @ [1, 2], "svd", "float16", rcond=0.01)
        assert min(fit.digits, fit.data_digits) > 1


def test_a_coefficient_that_is_zero_as_given_is_scored_on_the_scale_of_b(command):
    for (format, method), row in results(command, PRICES).items():
        limit = lab.Arithmetic(format).format.digits
        assert min(row["digits"], row["data_digits"]) > limit - 1.3, (format, method)
    typed = lab.lstsq([[1, 1], [1, 2], [1, 3], [1, 5]], [1.99, 3.98, 5.97, 9.95], "mgs", "float32")
    assert min(*typed.coefficient_digits, *typed.coefficient_data_digits) > 6


def test_a_coefficient_that_is_merely_tiny_keeps_its_own_scale():
    fit = lab.lstsq(np.eye(2), [1, 1e-20], lambda A, b: b * [1, 2])
    assert fit.coefficient_digits[1] == 0


def test_columns_that_are_dependent_as_given_are_named_and_judged_by_the_minimum_norm(command):
    rows = results(command, TOTALS)
    assert rows["float64", "svd"]["digits"] > 13
    assert rows["float64", "svd"]["data_digits"] > 14
    assert rows["float64", "householder"]["status"] == "breakdown"
    text = " ".join(command("fit", "-", input=TOTALS).stdout.split())
    assert "'total' is a combination of 'a', 'b'" in text
    assert "use svd" in text


def test_the_data_row_does_not_depend_on_the_methods(command):
    def data_row(method):
        output = command("fit", "-", "--format", "float16", "--method", method, input=FAR).stdout
        return re.search(r"^data +(.*)$", output, re.MULTILINE)[1]

    assert results(command, FAR)["float16", "normal"]["status"] == "overflow"
    assert data_row("normal") == data_row("svd") == "0.0"


@pytest.mark.parametrize("seed", range(12))
def test_the_advice_is_true_of_the_table(command, seed):
    rng = np.random.default_rng(seed)
    x = 10 ** rng.uniform(0, 7) + rng.normal(size=8)
    text = "x,y\n" + "".join(f"{a:.9g},{rng.normal():.3f}\n" for a in x)
    words = "--format", "float16,float32" + ",float64" * (seed % 2)
    rows = results(command, text, *words)
    advice = " ".join(command("fit", "-", *words, input=text).stdout.split("\n\n")[-1].split())
    kept = {
        key: round(min(row["digits"], row["data_digits"]), 1)
        for key, row in rows.items()
        if row["status"] in ("ok", "truncated")
    }
    method, format, digits = re.search(r"(\w+) in (\w+), which keeps ([\d.]*\d)", advice).groups()
    assert float(digits) == round(rows[format, method]["digits"], 1)
    if max(kept.values()) >= 6:
        assert advice.startswith("For 6 digits")
        assert kept[format, method] >= 6
        assert format == min(name for (name, _), value in kept.items() if value >= 6)
    else:
        assert advice.startswith("Nothing tried")
        assert kept[format, method] == max(kept.values())


def test_right_hand_sides_are_columns():
    A, B = [[1, 0], [1, 1]], [[1, 2], [3, 7]]
    np.testing.assert_allclose(np.asarray(lab.lstsq(A, B).x), [[1, 2], [2, 5]])
    assert_same_bits(solvers.forward_substitute(lab.array(A), lab.array(B)), [[1, 2], [2, 5]])
    assert_same_bits(solvers.back_substitute(lab.array(A).T, lab.array(B)), [[-2, -5], [3, 7]])
    assert lab.reference.lstsq(A, B) == [[1, 2], [2, 5]]
    with pytest.raises(ValueError, match="does not suit"):
        solvers.back_substitute(lab.array(A), lab.array([1, 2, 3]))


def by_vector(A, b):
    assert b.ndim == 1
    return solvers.mgs(A, b).x


@pytest.mark.parametrize("batch", [(), (2,)])
@pytest.mark.parametrize("method", [*METHOD_NAMES, by_vector])
def test_each_column_gets_the_bits_and_digits_it_would_alone(method, batch):
    rng = np.random.default_rng(0)
    A, B = rng.normal(size=(*batch, 9, 3)), rng.normal(size=(*batch, 9, 4)) * [1, 1e3, 1e-3, 0]
    fit = lab.lstsq(A, B, method, "float32")
    assert np.all(fit.status == "ok")
    assert fit.status[0] in str(fit)
    for k in range(4):
        alone = lab.lstsq(A, B[..., k], method, "float32")
        assert_same_bits(fit.x[..., k], alone.x)
        for name in "digits", "data_digits", "coefficient_digits", "rss", "backward_error":
            assert np.array_equal(getattr(fit, name)[..., k], getattr(alone, name))
    assert np.array_equal(fit.columns()["digits"], fit.digits.min(-1))


@pytest.mark.parametrize("method", [*solvers.DIRECT, "refined"])
def test_columns_share_one_factorisation(method):
    A, b = prescribed(60, 40, 2, np.random.default_rng(0))

    def operations(B):
        with lab.events() as seen:
            lab.lstsq(A, B, method, "float32")
        return seen.operations

    assert operations(np.column_stack([b] * 3)) < 1.7 * operations(b)


@pytest.mark.parametrize("format", ["float32", "float64"])
@pytest.mark.parametrize("copies", [1, 40])
def test_columns_that_are_dependent_as_typed_are_judged_as_their_text_is(format, copies):
    A = [[0.1, 0.7, 0.8], [0.3, 0.2, 0.5], [1.1, 0.6, 1.7], [0.9, 1.3, 2.2], [0.4, 1.9, 2.3]]
    A, b = np.array(A * copies), [1, 2.5, 2, 4, 3] * copies
    for method in "svd", "householder":
        floats, text = (lab.lstsq(data, b, method, format) for data in (A, A.astype(str)))
        assert (floats.digits, floats.status) == (text.digits, text.status)
    assert lab.lstsq(A, b, "svd", format).digits > 5


def test_an_rcond_that_cuts_nothing_leaves_a_typed_zero_its_scale():
    A, b = [[1, 1], [1, 2], [1, 3], [1, 5]], [1.99, 3.98, 5.97, 9.95]
    assert lab.lstsq(A, b, "svd", "float32", 1e-6).coefficient_digits[0] > 6

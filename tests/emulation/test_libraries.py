"""What stands in for `math`, NumPy and SciPy agrees with them, with no hidden float64 step."""

import math
import sys

import mpmath
import numpy as np
import pytest
import scipy.linalg
import scipy.special

import lab
from lab.emulation.packages import FOLLOWED_IN_NUMPY
from lab.emulation.values import leaves

# t is a third, so that a step in float64 would show in float128.
CALLS = """
    np.array([1, 2], dtype=float) * t; np.array([[t, 2]], ndmin=3); np.asarray([1, t], "d")
    np.array(t); np.zeros(2) + t; np.ones((2, 2), np.float64) * t; np.eye(2, 3) * t; np.full(2, t)
    np.float64(t); np.full_like(I, t, dtype=float); np.zeros_like(I, float) + t; np.zeros_like(I)
    np.full_like(I, 2.5); np.arange(t, 3); np.arange(3.0) * t; np.arange(0, 2, t)[:4]
    np.linspace(0, 1, 4); np.arange(3); np.linspace(0, 1, 3, False, True)
    np.linspace(0, 9, 3, dtype=int); np.fromiter((t, 1), float); np.logspace(0, 1, 4)
    np.geomspace(1, 2, 3); I.astype(float) / 3; (A * 7).astype(int); I / 3
    np.c_[v, v * t, [1, 2, 3]]; np.r_[t, v, 0:3]; np.r_[A, A]; np.c_[I, I]; np.r_[1, 2]; np.sqrt(2)
    np.exp([1, 2]); np.divide(I, 3); np.mean(I / 3); I.std(); I.dot(v[:2]); np.sum([t, 1])
    np.hstack([1, v, [t]]); np.vstack([v, [1, 2, 3]]); np.block([[A, A], [t * A, A]])
    np.stack([I, I]); np.where(I > 1, t, 0); np.sum(I, dtype=float) * t; np.diag([t, 1])
    np.outer([1, 2], [t, 1]); np.linalg.norm([1, 1]); np.linalg.inv(I) * t
    np.linalg.solve(I, [t, 1]); np.linalg.matrix_power(I, 3); np.polyfit([0, 1, 2], [t, 1, 3], 1)
    np.interp(t, [0, 1], [2, 3]); np.convolve([1, t], [1, 2]); A.tolist(); A.flatten(); list(A.flat)
    A.item(1); A.sum(axis=0, dtype=float); A.clip(t, 0.5); A.T.copy(); np.poly1d([t, 2, 3])(v)
    np.poly1d([t, 2, 3]).deriv().c; np.poly1d([1, 2]).integ(2)(1)
    (np.poly1d([1, t]) * np.poly1d([1, 2]) - 1).coeffs; (np.poly1d([1, t]) ** 2)[1]
    np.poly1d([t, 2], True).c; np.polyval(np.poly1d([t, 1]), 2); np.poly([t, 2]); np.polyadd(v, [t])
    np.polysub(v, [t]); np.polymul(v, v); np.polydiv(v, [3, 1]); np.polyder(v)
    np.polyint([1, 1, 1]); np.kron(A, I); np.trapezoid(v, dx=t); np.trapezoid(v, v)
    np.gradient(v, t); np.cov(A); np.cov(v, v * v); np.corrcoef(v, v * v); np.fix(v * 7) * t
    np.fromfunction(lambda i, j: 1 / (i + j + 3), (2, 2)); np.nan_to_num(v); np.real_if_close(v)
    np.percentile(v, [10, 75]); np.quantile(A, t, axis=0); np.percentile([1, 2], 50) * t
    np.histogram(v, 4); np.histogram([1, 2, 4], 7); np.nanmean(np.r_[v, np.nan]); np.nanmax(v)
    np.nansum(v); np.nanprod(v); np.select([v > 1], [v], t)
    np.piecewise(v, [v > 1], [lambda x: x * t, t]); np.apply_along_axis(np.cumsum, 0, A)
    np.indices((2,)) * t; np.cumulative_sum(v); np.cumulative_prod(v); np.trim_zeros(np.r_[0, v])
    np.linalg.multi_dot([A, A, A]); np.polynomial.polynomial.polyval(t, [1, 2, 3])
    np.polynomial.chebyshev.chebval(t, [1, 2, 3]); np.polynomial.legendre.legval(t, [1, 2, 3, 4, 5])
    np.polynomial.Polynomial([1, t, 2]).deriv()(v); (np.polynomial.Polynomial([1, t]) ** 2).coef
    np.polynomial.Polynomial.fit([0, 1, 3], v, 1).convert().coef; np.polynomial.legendre.leggauss(2)
    np.polynomial.Chebyshev.interpolate(np.exp, 3)(t); np.mgrid[0:1:4j, 0:2]; np.mgrid[0:2, 1:3]
    np.mgrid[t:2]; np.ogrid[0:1:0.25, t:2]; np.r_[0:1:4j, 2]; np.meshgrid([1, 2], v, indexing="ij")
    np.insert(I, 1, t * 7, axis=0); np.insert(v, [0, 1], 2); np.insert([1.0, 2.0], 1, t)
    np.unique(np.r_[v, v], return_counts=True); np.pad(v, 1); np.pad(A, 1, "edge")
    np.vectorize(math.exp)(A); [x for _, x in np.ndenumerate(A)]; np.meshgrid([1.0, 2], v)
    np.isclose(t, 0.33333333); np.argsort([2, t]); scipy.linalg.solve(A, v[:2])
    scipy.linalg.solve(A @ A.T, v[:2], assume_a="pos"); scipy.linalg.qr(A)
    scipy.linalg.qr(A, mode="r"); scipy.linalg.cholesky(A @ A.T); scipy.linalg.lu(A)[1:]
    scipy.linalg.det(A); scipy.linalg.lstsq(np.c_[v, v * v], [1, 2, 2])
    scipy.linalg.lu_solve(scipy.linalg.lu_factor(A), [1, 2]); scipy.linalg.eigvalsh(A)
    scipy.linalg.hilbert(3); scipy.linalg.norm(A); scipy.linalg.svdvals(A)
    scipy.linalg.solve_triangular(A, [1, 1], lower=True); scipy.linalg.inv(A); scipy.special.erf(v)
    scipy.linalg.qr(A, pivoting=True); scipy.linalg.block_diag(np.eye(1), A, v, t)
    np.einsum("ij,jk->ik", A, A); np.einsum("i,i", v, v); np.einsum("ii", A); np.einsum("ji", A)
    np.einsum("i,j->ij", v, [1, 2]); np.einsum("ij,ij->j", A, I); np.einsum("ii->i", I)
    np.einsum("i,ij,j->", v[:2], A, v[1:]); np.einsum(",ij->i", t, A); np.einsum("ij,ij", A, A[:1])
    math.log(t, 3.5); math.log(10**400); math.hypot(t, 1, 2); math.dist([t, 0], [1, 1])
    math.fsum([t, 1e9, -1e9]); math.prod([t, 2]); math.modf(4 * t); math.frexp(t); math.ldexp(t, 3)
    math.remainder(5, t * 4); math.floor(t); math.isclose(t, 0.3333333333333); math.isnan(t)
    math.pow(2, t); math.atan2(t, 2); math.fmod(2, t * 4); math.copysign(t, -1); math.comb(5, 2)
    divmod(2, t * 4); round(t * 7, 1) * t; max(t, 0.1); sorted([1, t])
"""
CALLS = [call.strip() for line in CALLS.strip().splitlines() for call in line.split("; ")]


def evaluate(call):
    t = 1 / 3
    names = {"t": t, "v": np.array([t, 2, 3 + t]), "A": np.array([[2, t], [t / 7, 1]])}
    modules = {"np": np, "math": math, "scipy": scipy}
    return eval(call, modules | names | {"I": np.array([[2, 1], [1, 3]])})


@pytest.mark.parametrize("call", CALLS)
def test_a_call_gives_the_librarys_result_in_the_formats_own_precision(call):
    plain = list(leaves(evaluate(call)))
    double, wide, decimal = (
        list(leaves(lab.emulate(evaluate, name)(call))) for name in ("float64", "float128", "dec34")
    )
    for theirs, ours, more, other in zip(plain, double, wide, decimal, strict=True):
        assert np.shape(ours) == np.shape(theirs)
        assert isinstance(ours, lab.Array) == (np.asarray(theirs).dtype.kind == "f")
        np.testing.assert_allclose(np.asarray(ours), theirs, rtol=1e-13, atol=1e-15)
        if isinstance(ours, lab.Array) and "fsum" not in call:
            assert lab.error(more, other) < 1e-30


@pytest.mark.parametrize(("format", "count"), [("bfloat16", 4096), ("float16", 2**17)])
def test_each_point_of_a_long_range_is_rounded_once(format, count):
    step = 3 / 64
    points = lab.emulate(np.arange, format)(0.0, count * step, step)
    assert np.array_equal(points, lab.array(np.arange(count) * step, format))


def test_a_polynomial_prints():
    assert (
        lab.emulate(lambda: f"{np.polynomial.Polynomial([1, 0.1]):ascii}", "dec2")()
        == "1.0 + 0.1 x"
    )


def under_errstate(settings, function, x):
    with np.errstate(all="ignore"), np.errstate(**settings):
        return function(x)


def in_place(x):
    x /= 0
    return x


@pytest.mark.parametrize("format", ["float16", "float64", "float128", "dec4"])
@pytest.mark.parametrize(
    ("kind", "function"),
    [
        ("divide", lambda x: 1 / (x - x)),
        ("divide", lambda x: x[0] / 0),
        ("divide", lambda x: np.log(0)),
        ("divide", in_place),
        ("invalid", lambda x: np.sqrt(-x)),
        ("over", lambda x: np.exp(20_000 * x)),
        ("over", lambda x: x.repeat(30_000).prod()),
        ("under", lambda x: np.exp(-20_000 * x)),
    ],
)
def test_errstate_raises_for_the_events_that_it_names(format, kind, function):
    others = {name: "raise" for name in np.geterr() if name != kind}
    for run in under_errstate, lab.emulate(under_errstate, format):
        with pytest.raises(FloatingPointError, match=kind):
            run({kind: "raise"}, function, np.array([1.0, 2.0]))
        run(others, function, np.array([1.0, 2.0]))


def test_errstate_ends_with_its_block_and_spares_pythons_floats():
    def program():
        with np.errstate(all="raise"):
            large = 300.0 * 300.0
        return large, np.ones(1)[0] / 0

    assert lab.emulate(program, "float16")() == (math.inf, math.inf)


def test_every_followed_numpy_function_is_tried():
    assert [
        name for name in FOLLOWED_IN_NUMPY.split() if f"np.{name}(" not in " ".join(CALLS)
    ] == []


ON_INTEGERS = {"comb", "factorial", "gcd", "isqrt", "lcm", "perm", "floor", "ceil", "trunc"}
OF_ONE = [
    name
    for name, f in vars(math).items()
    if callable(f) and getattr(f, "__text_signature__", "") == "($module, x, /)"
    and name not in {*ON_INTEGERS, "frexp", "modf", "isnan", "isinf", "isfinite", "ulp"}
]  # fmt: skip


def test_every_function_of_math_has_an_entry():
    from lab.emulation.libraries.maths import TABLE

    missing = {name for name, f in vars(math).items() if callable(f) and f not in TABLE}
    assert {name for name in missing if name[0] != "_"} == ON_INTEGERS or sys.version_info > (3, 14)


@pytest.mark.parametrize("name", [*OF_ONE, "log"])
def test_a_function_of_math_is_right_to_the_formats_last_place(name):
    x = 1.25 if name == "acosh" else 0.25
    theirs = {"lgamma": mpmath.loggamma, "exp2": lambda x: 2**x, "log2": lambda x: mpmath.log(x, 2)}
    with mpmath.workdps(50):
        true = (theirs.get(name) or getattr(mpmath, name))(mpmath.mpf(x))
    for format in "bfloat16", "float64", "float128", "dec6":
        result = lab.emulate(getattr(math, name), format)(x)
        assert lab.error(result, true) <= result.u

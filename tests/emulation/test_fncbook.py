"""The code of Driscoll and Braun's textbook, as published, runs in any format."""

import inspect
import re
import warnings
from fractions import Fraction

import fncbook
import mpmath
import numpy as np
import pytest

import lab
from lab.emulation.values import leaves

A = [[4.0, -1, 0.5], [1, 3, -2], [0.25, 1, 5]]
TALL, B = [*A, [1, 1, 1]], [1.0, 2, 4]
NODES, POINTS = [0, 0.5, 1.25, 2, 3], [0.25, 1.5, 2.75]


def cubic(t):
    return t**3 - t / 3


def growth(t, u):
    return 1 + 0 * u + t / 3  # u = 1 + t + t^2 / 6, which second-order methods find exactly


def circle(x):
    return np.array([x[0] ** 2 + x[1] ** 2 - 3, x[0] - 2 * x[1]])


def circle_slopes(x):
    return np.array([[2 * x[0], 2 * x[1]], [1, -2]])


def zero(x):
    return 0 * x


def seeded(function, *args):
    np.random.seed(0)
    return function(*args)


def residual(left, right):
    return 1 + abs(left - right).max()


def tolerance():
    return 100 * np.finfo(float).eps


F = fncbook
mp = mpmath.MPContext()
mp.dps = 50
M, T, b, t, x = (lambda value=value: np.array(value) for value in (A, TALL, B, NODES, POINTS))
CUBIC = [Fraction(p) ** 3 - Fraction(p) / 3 for p in POINTS]
ODE, THIRD = Fraction(13, 6), Fraction(1, 3)
# For each function: a call, and the exact answer if one is known.
RUNS = {
    "horner": (lambda: F.horner([1, 0, -1 / 3, 0], x()), CUBIC),
    "forwardsub": (lambda: F.forwardsub(np.tril(M()), np.tril(M()).sum(1) / 3), THIRD),
    "backsub": (lambda: F.backsub(np.triu(M()), np.triu(M()).sum(1) / 3), THIRD),
    "lufact": (lambda: residual(np.matmul(*F.lufact(M())), M()), 1),
    "plufact": (lambda: residual(np.matmul(*(f := F.plufact(M().T))[:2]), M().T[f[2]]), 1),
    "lsnormal": (lambda: F.lsnormal(T(), T().sum(1) / 3), THIRD),
    "lsqrfact": (lambda: F.lsqrfact(T(), T().sum(1) / 3), THIRD),
    "qrfact": (lambda: residual(np.matmul(*F.qrfact(T())), T()), 1),
    "newton": (lambda: F.newton(lambda x: x * x - 2, lambda x: 2 * x, 1)[-1], mp.sqrt(2)),
    "secant": (lambda: F.secant(lambda x: x * x - 2, 1, 2)[-1], mp.sqrt(2)),
    "newtonsys": (
        lambda: F.newtonsys(circle, circle_slopes, [1.0, 1.0])[-1][1],
        mp.sqrt(mp.mpf(3) / 5),
    ),
    "fdjac": (lambda: F.fdjac(circle, b()[:2], circle(b()[:2])), None),
    "levenberg": (lambda: F.levenberg(circle, b()[:2], tolerance())[-1][1], mp.sqrt(mp.mpf(3) / 5)),
    "hatfun": (lambda: F.hatfun(t(), 2)([0.75]), THIRD),
    "plinterp": (lambda: F.plinterp(t(), t() / 3)(x()) / x(), THIRD),
    "spinterp": (lambda: F.spinterp(t(), cubic(t()))(x()), CUBIC),
    "fdweights": (lambda: F.fdweights(t() - 1, 1) @ cubic(t()), Fraction(8, 3)),
    "trapezoid": (lambda: F.trapezoid(lambda x: x / 3, 0, 1, 7)[0], Fraction(1, 6)),
    "intadapt": (lambda: F.intadapt(cubic, 0, 2, 0.01)[0], Fraction(10, 3)),
    "euler": (lambda: F.euler(lambda t, u: u, [0, 1], 1.0, 3)[1][0, -1], Fraction(64, 27)),
    "ie2": (lambda: F.ie2(growth, [0, 1], 1.0, 7)[1][0, -1], ODE),
    "rk4": (lambda: F.rk4(growth, [0, 1], 1.0, 7)[1][0, -1], ODE),
    "rk23": (lambda: F.rk23(lambda t, u: -u, [0, 1], 1.0, 0.01), None),
    "ab4": (lambda: F.ab4(growth, [0, 1], 1.0, 7)[1][0, -1], ODE),
    "am2": (lambda: F.am2(growth, [0, 1], 1.0, 3), None),
    "poweriter": (lambda: seeded(F.poweriter, np.diag([1 / 3, 0.01, 0.02]), 30)[0][-1], THIRD),
    "inviter": (lambda: seeded(F.inviter, np.diag([1 / 3, 2, 3]), 0.25, 30)[0][-1], THIRD),
    "arnoldi": (lambda: residual(np.matmul(*(f := F.arnoldi(M(), b(), 2))), M() @ f[0][:, :2]), 1),
    "gmres": (lambda: F.gmres(np.diag([1.0, 2, 3, 1]), np.array([1, 2, 3, 1]) / 3, 3)[0], THIRD),
    "polyinterp": (lambda: F.polyinterp(t(), cubic(t()))(x()), CUBIC),
    "triginterp": (
        lambda: F.triginterp(s := np.arange(-2, 3) * 2 / 5, np.cos(np.pi * s))(1 / 3),
        Fraction(1, 2),
    ),
    "ccint": (lambda: F.ccint(lambda x: x**4, 6)[0], Fraction(2, 5)),
    "intinf": (lambda: F.intinf(lambda x: 1 / (1 + x * x), 0.05)[0], None),
    "intsing": (lambda: F.intsing(lambda x: 1 / np.sqrt(x), 0.05)[0], None),
    "diffmat2": (lambda: (d := F.diffmat2(6, [0, 1]))[2] @ d[0] ** 2 / 6, THIRD),
    "diffcheb": (lambda: (d := F.diffcheb(4, [0, 1]))[2] @ d[0] ** 2 / 6, THIRD),
    "bvplin": (lambda: F.bvplin(zero, zero, lambda x: 2 + 0 * x, [0, 1], 0, 1, 3)[1][1], THIRD**2),
    "bvp": (
        lambda: F.bvp(
            lambda x, u, du: 2 + 0 * x, [0, 1], lambda u, du: u, lambda u, du: u - 1, np.zeros(4)
        ),
        None,
    ),
    "fem": (lambda: F.fem(lambda x: 1 + 0 * x, zero, lambda x: 1 + 0 * x, 0, 1, 3)[1][1], THIRD**2),
    "diffper": (lambda: F.diffper(6, [0, 2])[1][0, 1], Fraction(3, 2)),
    "tensorgrid": (lambda: F.tensorgrid(t(), x())[0](lambda x, y: x * y / 3)[4], POINTS),
    "elliptic": (
        lambda: F.elliptic(
            lambda X, Y, U, Ux, Uxx, Uy, Uyy: Uxx + Uyy, lambda x, y: x + y, 2, [0, 1], 2, [0, 1]
        )(0.25, 0.5),
        None,
    ),
    "chebinterp": (
        lambda: F.chebinterp(s := -np.cos(np.arange(5) * np.pi / 4), s**3 - s / 3, 0.25),
        CUBIC[0],
    ),
}
# These need eigenvalues of a general matrix, sparse matrices or SciPy's integrators.
REFUSED = {
    "sprandsym": (lambda: F.sprandsym(4, 0.5), "diags("),
    "poisson2d": (lambda: F.poisson2d(3), "diags("),
    "glint": (lambda: F.glint(np.exp, 4), "eig("),
    "shoot": (lambda: F.shoot(lambda x, u, du: u, 0, 1, min, min, [0.5, 1.0]), "solve_ivp("),
    "parabolic": (lambda: F.parabolic(None, [0, 1], 4, min, min, [0, 1], zero), "solve_ivp("),
    "poissonfd": (lambda: F.poissonfd(min, min, 4, [0, 1], 4, [0, 1]), "sp.lil_matrix("),
}


@pytest.fixture(autouse=True)
def quiet():
    with warnings.catch_warnings(action="ignore"):  # The book warns when an iteration runs out.
        yield


def test_every_function_is_tried_and_the_manual_counts_them(request):
    functions = {
        name for name, f in vars(F).items() if inspect.isfunction(f) and "fncbook" in f.__module__
    }
    assert functions == {*RUNS, *REFUSED}
    manual = " ".join(
        (request.config.rootpath / "docs/emulation.md").read_text(encoding="utf-8").split()
    )
    assert f"{len(RUNS)} run unchanged" in manual
    assert f"other {len(REFUSED)} " in manual


@pytest.mark.parametrize("format", ["float32", "bfloat16", "dec6"])
@pytest.mark.parametrize("name", RUNS)
def test_a_function_returns_only_lab_numbers_and_integers(name, format):
    run = lab.emulate(RUNS[name][0], format)
    for value in leaves(run()):
        assert isinstance(value, lab.Array)
        assert str(value.arithmetic) == format
    assert run.outside == []


@pytest.mark.parametrize("name", RUNS)
def test_in_float64_it_agrees_with_the_plain_run(name):
    call = RUNS[name][0]
    # A finite difference with a step of √ε magnifies a last bit to about that size.
    tolerance = 1e-7 if name == "fdjac" else 1e-11
    for ours, theirs in zip(leaves(lab.emulate(call, "float64")()), leaves(call()), strict=True):
        np.testing.assert_allclose(np.asarray(ours), theirs, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", [name for name in RUNS if RUNS[name][1] is not None])
def test_in_float128_it_reaches_thirty_digits(name):
    call, true = RUNS[name]
    assert lab.digits(lab.emulate(call, "float128")(), true) > 30


@pytest.mark.parametrize("name", REFUSED)
def test_the_rest_are_refused_at_the_right_line(name):
    call, culprit = REFUSED[name]
    with pytest.raises(TypeError, match=r"lab\.native") as caught:
        lab.emulate(call, "float32")()
    file, line = re.match(r"(.*), line (\d+): ", str(caught.value)).groups()
    lines, first = inspect.getsourcelines(getattr(F, name))
    assert file == inspect.getfile(getattr(F, name))
    assert culprit in lines[int(line) - first]

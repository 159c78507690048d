"""Programs in the styles that students use. None knows of the lab.

ANSWERS gives each one's exact result, as a function of an mpmath context.
"""

import copy
import heapq
import itertools
import math
import operator
from collections import defaultdict, deque
from dataclasses import dataclass
from functools import lru_cache, reduce
from math import cos, factorial, pi, sin

import numpy as np
from numpy import array, dot, zeros
from numpy.linalg import norm

MATRIX = np.array([[4.0, 1.0, 0.0], [1.0, 4.0, 1.0], [0.0, 1.0, 4.0]])
RIGHT = np.array([1.0, 1.0, 1.0])
SETTINGS = {"step": 0.125, "steps": 8}
ANSWERS = {}


def gives(answer):
    def note(program):
        ANSWERS[program] = answer
        return program

    return note


def solution(mp):
    return [mp.mpf(3) / 14, mp.mpf(1) / 7, mp.mpf(3) / 14]


@gives(solution)
def elimination_on_lists():
    A = [[1, 4, 1, 1], [4, 1, 0, 1], [0, 1, 4, 1]]
    M = copy.deepcopy(A)
    n = len(M)
    for k in range(n):
        p = max(range(k, n), key=lambda i: abs(M[i][k]))
        M[k], M[p] = M[p], M[k]
        for row in M[k + 1 :]:
            factor = row[k] / M[k][k]
            for j in range(k, n + 1):
                row[j] -= factor * M[k][j]
    x = [0] * n
    for i in reversed(range(n)):
        x[i] = (M[i][n] - sum(M[i][j] * x[j] for j in range(i + 1, n))) / M[i][i]
    return x


@gives(solution)
def jacobi_on_globals():
    D = np.diag(MATRIX)
    R = MATRIX - np.diagflat(D)
    x = np.zeros_like(RIGHT)
    for _ in range(80):
        x = (RIGHT - np.dot(R, x)) / D
    return x


@gives(solution)
def gauss_seidel_in_place():
    def sweep(A, b, x):
        for i in range(len(b)):
            x[i] = (b[i] - dot(A[i, :i], x[:i]) - dot(A[i, i + 1 :], x[i + 1 :])) / A[i, i]

    x = zeros(3)
    for _ in range(50):
        old = x.copy()
        sweep(MATRIX, RIGHT, x)
        if norm(x - old, np.inf) == 0:
            break
    return x


@gives(solution)
def thomas():
    a, b, c, d = map(np.array, ([1.0, 1.0], [4.0] * 3, [1.0, 1.0], [1.0] * 3))
    for i in range(1, 3):
        m = a[i - 1] / b[i - 1]
        b[i] -= m * c[i - 1]
        d[i] -= m * d[i - 1]
    x = np.empty(3)
    x[-1] = d[-1] / b[-1]
    for i in range(1, -1, -1):
        x[i] = (d[i] - c[i] * x[i + 1]) / b[i]
    return x.tolist()


@gives(solution)
def cholesky_of_an_integer_matrix():
    A = array([[4, 1, 0], [1, 4, 1], [0, 1, 4]])
    L = np.zeros(A.shape, dtype=np.float64)
    for i in range(3):
        for j in range(i + 1):
            s = A[i][j] - np.sum(L[i, :j] * L[j, :j])
            L[i][j] = s**0.5 if i == j else s / L[j][j]
    return np.linalg.solve(L.T, np.linalg.inv(L) @ np.ones(3))


@gives(solution)
def gauss_jordan_with_hstack():
    M = np.hstack([MATRIX.astype(int), np.eye(3)]).astype("float")
    for k in range(3):
        p = k + np.argmax(np.abs(M[k:, k]))
        M[[k, p]] = M[[p, k]]
        M[k] /= M[k, k]
        others = np.arange(3) != k
        M[others] -= np.outer(M[others, k], M[k])
    return M[:, 3:].sum(axis=1)


@gives(lambda mp: mp.sqrt(2))
def bisection():
    a, b = 1, 2
    while True:
        c = (a + b) / 2
        if c in (a, b):
            return c
        if np.sign(c * c - 2) == np.sign(a * a - 2):
            a = c
        else:
            b = c


@gives(lambda mp: mp.findroot(lambda x: mp.cos(x) - x, 1))
def secant_until_it_divides_by_zero():
    def f(x):
        return cos(x) - x

    x0, x1 = 0, 1
    try:
        for _ in range(30):
            x0, x1 = x1, x1 - f(x1) * (x1 - x0) / float(f(x1) - f(x0))
    except ZeroDivisionError:
        pass
    return x1


class Dual:
    def __init__(self, value, slope=0.0):
        self.value, self.slope = float(value), float(slope)

    def __add__(self, other):
        other = other if isinstance(other, Dual) else Dual(other)
        return Dual(self.value + other.value, self.slope + other.slope)

    def __mul__(self, other):
        if isinstance(other, (int, float)):
            return Dual(self.value * other, self.slope * other)
        return Dual(self.value * other.value, self.value * other.slope + self.slope * other.value)

    def __neg__(self):
        return self * -1.0

    __radd__, __rmul__ = __add__, __mul__


@gives(lambda mp: mp.cbrt(10))
def newton_with_dual_numbers():
    x = 2
    for _ in range(8):
        t = Dual(x, 1)
        y = 1 + -(0.1 * t * t * t)
        x -= y.value / y.slope
    return x


@dataclass(frozen=True)
class Vector:
    x: float = 0.1
    y: float = 0.2

    @property
    def length(self):
        return math.hypot(self.x, self.y)

    def __truediv__(self, k):
        return Vector(self.x / k, self.y / k)

    def __abs__(self):
        return (self.x**2 + self.y**2) ** (1 / 2)

    def __iter__(self):
        yield from (self.x, self.y)


@gives(lambda mp: [1 / mp.sqrt(5), 2 / mp.sqrt(5), mp.mpf(5) / 3])
def dataclass_with_defaults():
    v = Vector()
    return [*(v / v.length), abs(Vector(3, 4) / 3)]


@gives(lambda mp: mp.e)
def taylor_series_from_a_generator():
    def terms(x):
        term = 1
        for k in itertools.count(1):
            yield term
            term *= x / k

    return sum(itertools.islice(terms(1), 35))


@gives(lambda mp: mp.sin(mp.mpf(1) / 2))
def sine_by_factorials():
    return math.fsum((-1) ** k / (2 ** (2 * k + 1) * factorial(2 * k + 1)) for k in range(15))


@gives(lambda mp: (1 + mp.sqrt(5)) / 2)
def continued_fraction_by_recursion():
    @lru_cache(maxsize=100)
    def golden(depth):
        return 1 if depth == 0 else 1 + 1 / golden(depth - 1)

    return golden(85)


@gives(lambda mp: mp.pi)
def archimedes():
    outer, inner = 2 * math.sqrt(3), 3
    for _ in range(60):
        outer = 2 * outer * inner / (outer + inner)
        inner = pow(outer * inner, 0.5)
    return inner


@gives(lambda mp: mp.mpf(1) / 6)
def romberg_in_a_dict():
    R = defaultdict(float)
    for i in range(4):
        x, h = np.linspace(0, 1, 2**i + 1, retstep=True)
        y = x**5
        R[i, 0] += h * (y[0] / 2 + y[1:-1].sum() + y[-1] / 2)
        for j in range(1, i + 1):
            R[i, j] = R[i, j - 1] + (R[i, j - 1] - R[i - 1, j - 1]) / (4**j - 1)
    return R[3, 3]


@gives(lambda mp: mp.mpf(1) / 3)
def adaptive_simpson_with_a_heap():
    def simpson(f, a, b):
        return (b - a) / 6.0 * (f(a) + 4 * f(0.5 * (a + b)) + f(b))

    pieces = [(-1, 0, 1)]
    while len(pieces) < 5:
        width, a, b = heapq.heappop(pieces)
        heapq.heappush(pieces, (width / 2, a, (a + b) / 2))
        heapq.heappush(pieces, (width / 2, (a + b) / 2, b))
    return sum([simpson(lambda t: t**2, a, b) for _, a, b in sorted(pieces)])


@gives(lambda mp: sum(mp.mpf(-8) ** -k / mp.factorial(k) for k in range(5)) ** 8)
def runge_kutta_with_settings():
    def f(t, y):
        return -np.asarray(y)

    h, ys = SETTINGS["step"], deque([np.array([1])], maxlen=2)
    for t in np.arange(0, SETTINGS.get("steps") * h, h):
        y = ys[-1]
        k1 = f(t, y)
        k2 = f(t + h / 2, y + h / 2 * k1)
        k3 = f(t + h / 2, y + h / 2 * k2)
        k4 = f(t + h, y + h * k3)
        ys.append(y + (1 / 6) * h * (k1 + 2 * k2 + 2 * k3 + k4))
    return ys[-1].item()


@gives(lambda mp: mp.mpf("0.027"))
def lagrange_with_reduce():
    table = {x: x**3 for x in (0.0, 0.2, 0.4, 0.6)}
    return sum(
        y * reduce(operator.mul, [(0.3 - z) / (x - z) for z in table if z != x], 1)
        for x, y in table.items()
    )


@gives(lambda mp: [mp.mpf(1) / 7, mp.mpf(3) / 7])
def straight_line_by_normal_equations():
    x, y = np.array([0, 1, 3]), np.array([0, 1, 4 / 3])
    y[1:] = (1 + 3 * x[1:]) / 7
    y[0] = np.mean(x == 0) * 3 / 7
    A = np.column_stack((np.ones(len(x)), x))
    return np.linalg.solve(A.T.dot(A), A.T.dot(y.reshape(-1, 1))).flatten()


@gives(lambda mp: 4 + mp.sqrt(2))
def power_method_that_prints():
    v = np.ones((3, 1))
    for k in range(70):
        w = MATRIX @ v
        value = (v.T @ w)[0, 0] / (v.T @ v)[0, 0]
        v = w / np.linalg.norm(w)
        if k % 30 == 0:
            print(f"{k:3d} {value:12.6f} {value:.2e}", "%8.3f" % value, round(value, 3))  # noqa: UP031
            print("{:>10.4g} {}".format(value, np.round(v.ravel(), 2)), str(v), sep="\t")  # noqa: UP032
    return value


class Welford:
    count, mean, squares = 0, 0.0, 0.0

    def add(self, x):
        self.count += 1
        change = x - self.mean
        self.mean += change / self.count
        self.squares += change * (x - self.mean)


@gives(lambda mp: [mp.mpf(7) / 30, mp.mpf(7) / 300])
def running_variance_of_parsed_text():
    statistic = Welford()
    for word in ["0.1", "0.2", "none", "0.4"]:
        try:
            statistic.add(float(word))
        except ValueError:
            continue
    return statistic.mean, statistic.squares / (statistic.count - 1)


@gives(lambda mp: [mp.mpf(1) / 16] * 2)
def heat_equation_on_slices():
    x = np.arange(5) / 4
    u = np.sin(pi * x)
    for _ in range(4):
        u[1:-1] += 0.25 * (u[2:] - 2 * u[1:-1] + u[:-2])
    decay = cos(pi / 8) ** 8
    return u[2] / decay / 16, np.max(np.where(x < 0.5, u, 0)) / sin(pi / 4) / decay / 16


@gives(lambda mp: [mp.sqrt(2 + mp.sqrt(3)), mp.sqrt(2 - mp.sqrt(3))])
def newton_for_a_system():
    x = np.array([2, 1], float)
    for _ in range(10):
        F = np.array([x[0] ** 2 + x[1] ** 2 - 4, x.prod() - 1])
        J = np.array([2 * x, x[::-1]])
        x += np.linalg.solve(J, -F)
        assert np.all(np.isfinite(x)), f"diverged at {x}"
    return x


@gives(lambda mp: [mp.mpf(1) / 9, mp.mpf(1) / 2160])
def hilbert_matrix():
    H = np.fromfunction(lambda i, j: 1 / (i + j + 1), (3, 3))
    i, j = np.meshgrid(range(1, 4), range(1, 4))
    assert np.allclose(H, 1.0 / (i + j - 1))
    minor = H[1:, 1:].tolist()
    return H[1, 1] ** 2, (minor[0][0] * minor[1][1] - minor[0][1] ** 2) * H[1, 1] ** 2


@gives(lambda mp: mp.mpf(1) / 5)
def horner_and_gauss_quadrature():
    def horner(coefficients, x):
        result = 0
        for c in coefficients:
            result = result * x + c
        return result

    nodes = [-math.sqrt(3 / 5), 0, math.sqrt(3 / 5)]
    weights = np.array([5, 8, 5]) / 9
    values = np.vectorize(lambda t: horner([1, 0, 0, 0, 0], (t + 1) / 2))(nodes)
    return np.inner(weights, values) / 2

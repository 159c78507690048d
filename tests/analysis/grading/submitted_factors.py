"""Answers to `qr` and `variance` in many styles, right and wrong."""

import math
import statistics
from fractions import Fraction
from functools import reduce
from itertools import combinations

import numpy as np
import scipy.linalg
from submitted_solvers import gram_schmidt, labelled


def explicit_reflections(A, sign):
    m, n = A.shape
    Q, R = np.identity(m), A
    for k in range(n):
        x = R[k:, [k]]
        v = x + sign(x[0, 0]) * np.linalg.norm(x) * np.eye(m - k, 1)
        H = np.eye(m)
        if v.any():
            H[k:, k:] -= 2 * (v @ v.T) / (v.T @ v)
        Q, R = Q @ H, H @ R
    return Q, R


@labelled("stable", "qr")
def full_householder(A):
    return explicit_reflections(A, lambda x: 1 if x >= 0 else -1)


@labelled("unstable", "qr")
def positive_diagonal_by_cancelling(A):
    Q, R = explicit_reflections(A, lambda x: -1)
    return Q, np.triu(R)


@labelled("unstable", "qr")
def opposite_sign(A):
    return explicit_reflections(A, lambda x: -1 if x >= 0 else 1)


@labelled("stable", "qr")
def positive_diagonal_by_parlett(A):
    m, n = A.shape
    Q = np.eye(m)
    for k in range(n):
        v = A[k:, k].copy()
        sigma = v[1:] @ v[1:]
        if sigma == 0:
            continue
        mu = (v[0] ** 2 + sigma) ** 0.5
        v[0] = v[0] - mu if v[0] <= 0 else -sigma / (v[0] + mu)
        beta = 2 / (sigma + v[0] ** 2)
        A[k:] -= beta * np.einsum("i,j->ij", v, v @ A[k:])
        Q[:, k:] -= beta * np.outer(Q[:, k:] @ v, v)
    return [Q[:, :n].tolist(), np.triu(A[:n]).tolist()]


@labelled("stable", "qr")
def rotations_by_angle(A):
    m, n = A.shape
    Q = np.eye(m)
    for j, i in zip(*np.triu_indices(n, 1, m), strict=True):
        angle = math.atan2(A[i, j], A[j, j])
        G = np.eye(m)
        G[j, j] = G[i, i] = math.cos(angle)
        G[j, i], G[i, j] = math.sin(angle), -math.sin(angle)
        A, Q = G @ A, Q @ G.T
    return Q, A


@labelled("stable", "qr")
def triple_loop_householder(A):
    m, n = len(A), len(A[0])
    R = [[float(x) for x in row] for row in A]
    Q = [[float(i == j) for j in range(m)] for i in range(m)]
    for k in range(n):
        v = [0.0] * k + [R[i][k] for i in range(k, m)]
        v[k] += math.copysign(math.sqrt(sum(x * x for x in v)), v[k])
        size = sum(x * x for x in v)
        for j in range(n):
            t = 2 * sum(v[i] * R[i][j] for i in range(m)) / size
            for i in range(m):
                R[i][j] -= t * v[i]
        for row in Q:
            t = 2 * sum(row[i] * v[i] for i in range(m)) / size
            for i in range(m):
                row[i] -= t * v[i]
    return Q, R


@labelled("unstable", "qr")
def classical(A):
    return gram_schmidt(A, False)


@labelled("unstable", "qr")
def modified(A):
    return gram_schmidt(A, True)


@labelled("stable", "qr")
def twice_is_enough(A):
    return gram_schmidt(A, False, 2)


@labelled("unstable", "qr")
def by_cholesky(A):
    R = np.linalg.cholesky(A.T @ A).T
    return A @ np.linalg.inv(R), R


@labelled("stable", "qr")
def from_scipy(A):
    return scipy.linalg.qr(A)


@labelled("wrong", "qr")
def one_column_short(A):
    Q, _ = np.linalg.qr(A[:, :-1], "complete")
    return Q, Q.T @ A


@labelled("wrong", "qr")
def does_nothing(A):
    return np.eye(len(A)), A


@labelled("wrong", "qr")
def transposed(A):
    Q, R = full_householder(A)
    return Q.T, R


@labelled("wrong", "qr")
def in_the_other_order(A):
    return np.linalg.qr(A)[::-1]


@labelled("stable", "variance")
def two_passes(x):
    mean = sum(x) / len(x)
    return sum((value - mean) ** 2 for value in x) / (len(x) - 1)


@labelled("stable", "variance")
def welford(data):
    count, mean, squares = 0, 0.0, 0.0
    while data:
        value, count = data.pop(), count + 1
        step = value - mean
        mean += step / count
        squares += step * (value - mean)
    return squares / count


@labelled("stable", "variance")
def merged(x):
    def merge(a, b):
        n, gap = a[0] + b[0], b[1] - a[1]
        return n, a[1] + gap * b[0] / n, a[2] + b[2] + gap**2 * a[0] * b[0] / n

    n, _, squares = reduce(merge, ((1, value, 0) for value in x))
    return [squares / n]


@labelled("stable", "variance")
def shifted_by_the_first(x):
    d = x - x[0]
    return (d @ d - d.sum() ** 2 / d.size) / (d.size - 1)


@labelled("stable", "variance")
def by_pairs(x):
    return sum((a - b) ** 2 for a, b in combinations(x, 2)) / len(x) ** 2


@labelled("stable", "variance")
def by_method(x):
    return x.var(ddof=1)


@labelled("stable", "variance")
def by_statistics(x):
    return statistics.pvariance(x)


@labelled("unstable", "variance")
def one_pass(x):
    total = squares = 0
    for value in x:
        total += value
        squares += value * value
    return (squares - total * total / len(x)) / (len(x) - 1)


@labelled("unstable", "variance")
def one_pass_clipped(x):
    return max(np.mean(x**2) - np.mean(x) ** 2, 0)


@labelled("unstable", "variance")
def one_pass_with_exact_sums(x):
    return math.fsum(v * v for v in x) / len(x) - (math.fsum(x) / len(x)) ** 2


@labelled("unstable", "variance")
def centres_one_factor(x):
    return x @ (x - x.mean()) / len(x)


@labelled("wrong", "variance")
def skips_the_first(x):
    mean = np.mean(x)
    return sum((x[i] - mean) ** 2 for i in range(1, len(x))) / (len(x) - 1)


@labelled("wrong", "variance")
def deviation(x):
    return np.std(x)


@labelled("mixed", "variance")
def one_pass_in_fractions(x):
    x = [Fraction(*value.as_integer_ratio()) for value in x]
    return float(sum(v * v for v in x) / len(x) - (sum(x) / len(x)) ** 2)

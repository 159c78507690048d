"""Answers to `solve` and `lstsq` in many styles, right and wrong. The labels are the textbook's."""

import copy
import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial

import mpmath
import numpy as np
import scipy.linalg as sla
from numpy.linalg import inv, norm

import lab

SUBMISSIONS = []


def labelled(verdict, *problems):
    def register(function):
        SUBMISSIONS.extend((problem, function, verdict) for problem in problems)
        return function

    return register


def back(R, y):
    x = np.zeros(len(y))
    for i in reversed(range(len(y))):
        x[i] = (y[i] - R[i, i + 1 :] @ x[i + 1 :]) / R[i, i]
    return x


# Elimination.


@labelled("stable", "solve")
def triple_loop_on_lists(A, b):
    n = len(A)
    M = [row + [b[i]] for i, row in enumerate(A)]  # noqa: RUF005
    for k in range(n):
        p = max(range(k, n), key=lambda i: abs(M[i][k]))
        if abs(M[p][k]) < 1e-12:
            raise ValueError("singular")
        M[k], M[p] = M[p], M[k]
        for i in range(k + 1, n):
            factor = M[i][k] / M[k][k]
            for j in range(k, n + 1):
                M[i][j] -= factor * M[k][j]
    x = [0] * n
    for i in range(n - 1, -1, -1):
        x[i] = (M[i][n] - sum(M[i][j] * x[j] for j in range(i + 1, n))) / M[i][i]
    return x


def eliminate(A, b, choose):
    """It overwrites its inputs."""
    for k in range(len(b) - 1):
        p = k + choose(A[k:, k:], k)
        A[[k, p]], b[[k, p]] = A[[p, k]], b[[p, k]]
        factors = A[k + 1 :, k] / A[k, k]
        A[k + 1 :] -= np.outer(factors, A[k])
        b[k + 1 :] -= factors * b[k]
    return back(A, b)


def pivoting(verdict, name, choose):
    function = partial(eliminate, choose=choose)
    function.__name__ = name
    return labelled(verdict, "solve")(function)


pivoting("stable", "partial_pivoting", lambda S, k: np.argmax(abs(S[:, 0])))
pivoting("stable", "scaled_pivoting", lambda S, k: np.argmax(abs(S[:, 0]) / abs(S).max(1)))
no_pivoting = pivoting("unstable", "no_pivoting", lambda S, k: 0)
pivoting("unstable", "first_nonzero", lambda S, k: np.flatnonzero(S[:, 0])[0])
pivoting("unstable", "no_abs", lambda S, k: np.argmax(S[:, 0]))
pivoting("unstable", "first_step_only", lambda S, k: 0 if k else np.argmax(abs(S[:, 0])))
pivoting("unstable", "next_row_only", lambda S, k: np.argmax(abs(S[:2, 0])))
pivoting("unstable", "misses_last_row", lambda S, k: np.argmax(abs(S[:-1, 0])))


@labelled("unstable", "solve")
def pivots_chosen_beforehand(A, b):
    for k in range(len(b)):
        p = k + np.argmax(abs(A[k:, k]))
        A[[k, p]], b[[k, p]] = A[[p, k]], b[[p, k]]
    return eliminate(A, b, lambda S, k: 0)


@labelled("wrong", "solve")
def forgets_to_swap_b(A, b):
    A, b, n = np.array(A, dtype=float), np.array(b, dtype=float), len(b)
    for k in range(n):
        p = k + int(np.argmax(np.abs(A[k:, k])))
        A[[k, p]] = A[[p, k]]
        for i in range(k + 1, n):
            b[i] -= A[i, k] / A[k, k] * b[k]
            A[i] -= A[i, k] / A[k, k] * A[k]
    return back(A, b)


@labelled("wrong", "solve")
def substitution_off_by_one(A, b):
    P, L, U = sla.lu(A)
    y, x = sla.solve_triangular(L, P.T @ b, lower=True), np.zeros_like(b)
    for i in range(len(b) - 1, 0, -1):
        x[i] = (y[i] - U[i, i + 1 :].dot(x[i + 1 :])) / U[i, i]
    return x


@dataclass
class Crout:
    rows: list

    def factor(self):
        a, n = self.rows, len(self.rows)
        self.order = list(range(n))
        for j in range(n):
            for i in range(n):
                a[i][j] -= math.fsum(a[i][k] * a[k][j] for k in range(min(i, j)))
            _, p = max((math.fabs(a[i][j]), i) for i in range(j, n))
            a[j], a[p], self.order[j], self.order[p] = a[p], a[j], self.order[p], self.order[j]
            for i in range(j + 1, n):
                a[i][j] *= 1.0 / a[j][j]
        return self

    def solve(self, b):
        y = []
        for row, p in zip(self.rows, self.order, strict=True):
            y.append(b[p] - sum(l * v for l, v in zip(row, y, strict=False)))
        return tuple(back(np.array(self.rows), y))


@labelled("stable", "solve")
def by_a_class(A, b):
    return Crout(copy.deepcopy(A)).factor().solve(b)


@labelled("stable", "solve")
def recursive_complete_pivoting(A, b):
    if A.shape == (1, 1):
        return b / A[0]
    i, j = np.unravel_index(np.abs(A).argmax(), A.shape)
    column, row = np.delete(A[:, j], i) / A[i, j], np.delete(A[i], j)
    rest = np.delete(np.delete(A, i, 0), j, 1) - column[:, None] * row
    x = recursive_complete_pivoting(rest, np.delete(b, i) - column * b[i])
    return np.insert(x, j, (b[i] - row @ x) / A[i, j])


@labelled("stable", "solve")
def refined_once(A, b):
    if np.isclose(np.linalg.det(A), 0, atol=1e-12):
        raise np.linalg.LinAlgError("singular")
    factors = sla.lu_factor(A)
    x = sla.lu_solve(factors, b)
    return (x + sla.lu_solve(factors, b - A @ x)).reshape(-1, 1)


@labelled("stable", "solve")
def randomly_rotated(A, b):
    Q, _ = np.linalg.qr(np.random.default_rng(1).normal(size=A.shape))
    return np.linalg.solve(Q @ A, Q @ b)


@labelled("unstable", "solve")
def explicit_inverse(A, b):
    return inv(A) @ b


@labelled("unstable", "solve")
def gauss_jordan(A, b):
    M = np.c_[A, b]
    for k in range(len(M)):
        p = k + abs(M[k:, k]).argmax()
        M[[k, p]] = M[[p, k]]
        M[k] /= M[k, k]
        others = np.arange(len(M)) != k
        M[others] -= np.outer(M[others, k], M[k])
    return M[:, -1]


def laplace(M):
    if not M:
        return 1
    minors = ([row[:j] + row[j + 1 :] for row in M[1:]] for j in range(len(M)))
    return sum((-1) ** j * M[0][j] * laplace(minor) for j, minor in enumerate(minors))


@labelled("unstable", "solve")
def cramer_by_cofactors(A, b):
    d = laplace(A)
    return [
        laplace([[*row[:j], y, *row[j + 1 :]] for row, y in zip(A, b, strict=True)]) / d
        for j in range(len(b))
    ]


@labelled("unstable", "solve")
def cramer(A, b):
    x = np.empty(len(b))
    for j in range(len(b)):
        B = A.copy()
        B[:, j] = b
        x[j] = np.linalg.det(B) / np.linalg.det(A)
    return x


@labelled("wrong", "solve")
def jacobi_iteration(A, b):
    x, d = np.zeros_like(b), np.diag(A)
    for _ in range(20):
        x = x + (b - A @ x) / d
    return x


# Least squares, which solves square systems too.


def reflected(A, b, sign):
    m, n = A.shape
    R, y = A.astype(np.float64), b.astype("float64")
    for k in range(min(n, m - 1)):
        v = R[k:, k].copy()
        v[0] += sign(v[0]) * norm(v)
        if norm(v) > 1e-14:
            v /= norm(v)
            R[k:, k:] -= 2.0 * np.outer(v, v @ R[k:, k:])
            y[k:] -= 2.0 * v * (v @ y[k:])
    return back(R[:n], y[:n])


@labelled("stable", "lstsq", "solve")
def householder(A, b):
    return reflected(A, b, lambda x: math.copysign(1, x))


@labelled("unstable", "lstsq", "solve")
def wrong_sign(A, b):
    return reflected(A, b, lambda x: -1 if x >= 0 else 1)


@labelled("unstable", "lstsq", "solve")
def always_plus(A, b):
    return reflected(A, b, lambda x: 1)


@labelled("unstable", "lstsq")
def always_minus(A, b):
    return reflected(A, b, lambda x: -1)


@labelled("stable", "lstsq", "solve")
def givens_on_lists(A, b):
    rows = [[*row, y] for row, y in zip(A, b, strict=True)]
    n = len(rows[0]) - 1
    for j in range(n):
        for i in range(len(rows) - 1, j, -1):
            if abs(rows[i][j]) < 1e-14:
                continue
            r = math.hypot(rows[i - 1][j], rows[i][j])
            c, s = rows[i - 1][j] / r, rows[i][j] / r
            pairs = list(zip(rows[i - 1], rows[i], strict=True))
            rows[i - 1] = [c * p + s * q for p, q in pairs]
            rows[i] = [c * q - s * p for p, q in pairs]
    x = {}
    for i in range(n)[::-1]:
        x[i] = (rows[i][n] - sum(rows[i][j] * x[j] for j in x)) / rows[i][i]
    return [[x[i]] for i in range(n)]


def gram_schmidt(A, modified, passes=1):
    n = A.shape[1]
    Q, R = A.copy(), np.zeros((n, n))
    for k in range(n):
        for _ in range(passes):
            start = Q[:, k].copy()
            for j in range(k):
                r = Q[:, j] @ (Q[:, k] if modified else start)
                R[j, k] += r
                Q[:, k] -= r * Q[:, j]
        R[k, k] = np.sqrt(np.sum(Q[:, k] ** 2))
        Q[:, k] /= R[k, k] or 1
    return Q, R


@labelled("stable", "lstsq", "solve")
def augmented_mgs(A, b):
    _, R = gram_schmidt(np.column_stack([A, b]), True)
    return back(R[:-1, :-1], R[:-1, -1])


@labelled("unstable", "lstsq")
def augmented_cgs(A, b):
    _, R = gram_schmidt(np.column_stack([A, b]), False)
    return back(R[:-1, :-1], R[:-1, -1])


@labelled("unstable", "lstsq", "solve")
def mgs_with_qtb(A, b):
    Q, R = gram_schmidt(A, True)
    return back(R, Q.T @ b)


@labelled("stable", "lstsq")
def cgs_twice(A, b):
    Q, R = gram_schmidt(A, False, 2)
    return np.linalg.solve(R, Q.T.dot(b))


@labelled("unstable", "lstsq", "solve")
def normal_equations(A, b):
    A = np.asarray(A, dtype=np.float64)  # Even this is the format.
    return np.linalg.solve(A.T @ A, A.T @ b)


@labelled("unstable", "lstsq")
def normal_by_cholesky(A, b):
    return sla.cho_solve(sla.cho_factor(A.T @ A), A.T @ b)


@labelled("unstable", "lstsq")
def normal_by_inverse(X, y):
    return inv(X.T.dot(X)).dot(X.T).dot(y)


@labelled("unstable", "lstsq")
def seminormal(A, b):
    R = np.linalg.qr(A, mode="r")
    return back(R, sla.solve_triangular(R, A.T @ b, trans="T"))


@labelled("stable", "lstsq")
@labelled("unstable", "solve")
def explicit_pseudoinverse(A, b):
    return np.linalg.pinv(A) @ b


@labelled("stable", "lstsq", "solve")
def ready_made(A, b):
    return np.linalg.lstsq(A, b, rcond=None)


@labelled("stable", "lstsq")
def truncated_svd(A, b):
    U, s, Vt = np.linalg.svd(A, full_matrices=False)
    keep = s > max(A.shape) * np.finfo(float).eps * s[0]
    return Vt[keep].T @ (U[:, keep].T @ b / s[keep])


@labelled("stable", "lstsq")
def refuses_the_singular(A, b):
    assert np.linalg.matrix_rank(A) == A.shape[1], "rank deficient"
    Q, R = sla.qr(A, mode="economic")
    return sla.solve_triangular(R, Q.T @ b), norm(b)


@labelled("wrong", "lstsq")
def drops_the_last_row(A, b):
    return np.linalg.lstsq(A[:-1], b[:-1])[0]


@labelled("wrong", "lstsq", "solve")
def hard_coded(A, b):
    return [1.0] * len(A[0])


@labelled("wrong", "lstsq", "solve")
def forgets_to_return(A, b):
    householder(A, b)


@labelled("error", "lstsq")
def square_only(A, b):
    return np.linalg.solve(A, b)


@labelled("error", "lstsq")
def leaves_when_it_is_hard(A, b):
    return householder(A, b) if np.linalg.cond(A) < 100 else np.linalg.eig(A.T @ A)


# Ways out of the format.


@labelled("mixed", "lstsq")
def natively(A, b):
    return lab.native(np.linalg.lstsq)(A, b)[0]


@labelled("mixed", "lstsq")
def in_long_double(A, b):
    A, b = A.astype(np.longdouble), b.astype(np.longdouble)
    return normal_equations(A.T @ A, A.T @ b).astype(float)


@labelled("mixed", "lstsq")
def in_another_arithmetic(A, b):
    return lab.lstsq(A, b, "normal", "float128").x


@labelled("mixed", "lstsq")
def by_the_reference(A, b):
    return [float(x) for x in lab.reference.lstsq(A, b)]


@labelled("mixed", "solve")
def in_mpmath(A, b):
    with mpmath.workdps(50):
        return [float(x) for x in mpmath.lu_solve(mpmath.matrix(A.tolist()), b.tolist())]


def exactly(name, convert):
    def solve(A, b):
        x = cramer_by_cofactors([list(map(convert, row)) for row in A], list(map(convert, b)))
        return list(map(float, x))

    solve.__name__ = name
    labelled("mixed", "solve")(solve)


exactly("in_fractions", Fraction)
exactly("in_fractions_from_text", lambda x: Fraction(str(x)))
exactly("in_decimals_from_text", lambda x: Decimal(repr(float(x))))

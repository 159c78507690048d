"""The same roundings as the lab's, written as an expert in each library would write them."""

from collections.abc import Callable
from typing import Literal

import ml_dtypes
import numpy as np
from apytypes import APyFloatArray
from numpy import ndarray
from numpy.typing import ArrayLike

NATIVE = {"float16": ("NumPy", np.float16), "bfloat16": ("ml_dtypes", ml_dtypes.bfloat16)}
BITS = {"float16": (5, 10), "bfloat16": (8, 7)}  # of the exponent and of the fraction
Order = Literal["C", "F"]
Total = Callable[[ndarray, int], ndarray]


def apy(x: ArrayLike, format: str) -> APyFloatArray:
    return APyFloatArray.from_array(x, *BITS[format])


def chopper(format: str) -> Callable[[ArrayLike], ndarray]:
    from pychop import Chop

    return Chop(*BITS[format])


def by_scan(x: ndarray, axis: int) -> ndarray:
    return np.add.accumulate(x, axis).take(-1, axis)


def by_reduce(x: ndarray, axis: int) -> ndarray:
    """NumPy sums float16 in float32 along the fastest axis, but rounds each step along others."""
    if x.dtype == np.float16 and (x.strides[axis] == 2 or x.size == x.shape[axis]):
        return by_scan(x, axis)
    return np.add.reduce(x, axis)


def matmul(A: ndarray, B: ndarray) -> ndarray:
    C, term = A[:, 0, None] * B[0], np.empty((len(A), B.shape[1]), A.dtype)
    for k in range(1, len(B)):
        C += np.multiply(A[:, k, None], B[k], out=term)
    return C


def mgs(A: ndarray, order: Order, total: Total, spare: int = 0) -> tuple[ndarray, ndarray]:
    """A batch comes last, as in (m, n, batch), so that it fills the vectors."""
    Q, n = A.copy(order), A.shape[1] - spare
    R = np.zeros((n, *A.shape[1:]), A.dtype)
    for k in range(n):
        q, rest = Q[:, k : k + 1], Q[:, k + 1 :]
        R[k, k : k + 1] = length = np.sqrt(total(q * q, 0))
        q /= length
        R[k, k + 1 :] = r = total(q * rest, 0)
        rest -= q * r
    return Q, R


def lines_by_mgs(Ab: ndarray, order: Order, total: Total) -> ndarray:
    """Solve a batch of problems [A b] with two unknowns."""
    R = mgs(Ab, order, total, spare=1)[1]
    second = R[1, 2] / R[1, 1]
    return np.stack([(R[0, 2] - R[0, 1] * second) / R[0, 0], second], axis=-1)


def householder(A: ndarray, order: Order, total: Total) -> ndarray:
    W, n = A.copy(order), A.shape[1]
    for k in range(n):
        x, rest = W[k:, k : k + 1], W[k:, k + 1 :]
        beta = -np.copysign(np.sqrt(total(x * x, 0)), x[0])
        gap = x[0] - beta
        v = x / gap
        v[0], W[k, k] = 1, beta[0]
        rest -= v * (-gap / beta * total(v * rest, 0))
    return np.triu(W[:n])


def lu(A: ndarray, order: Order, peaks: list[np.uint16] | None = None) -> ndarray:
    W = A.copy(order)
    for k in range(len(W)):
        if peaks is not None:  # Without its sign, a float sorts as its bits do.
            peaks.append((W[k:, k : len(W)].view(np.uint16) & 0x7FFF).max())
        i = k + abs(W[k:, k]).argmax()
        W[[k, i]] = W[[i, k]]
        W[k + 1 :, k] /= W[k, k]
        W[k + 1 :, k + 1 :] -= W[k + 1 :, k, None] * W[k, k + 1 :]
    return W


def solve_by_lu(Ab: ndarray, order: Order) -> tuple[ndarray, float]:
    W = lu(Ab, order, peaks := [])
    start, peak = np.array([peaks[0], max(peaks)]).view(W.dtype).astype(float)
    return back_substitute(W), peak / start


def solve_by_mgs(Ab: ndarray, order: Order, total: Total) -> ndarray:
    return back_substitute(mgs(Ab, order, total, spare=1)[1])


def back_substitute(W: ndarray) -> ndarray:
    """The right-hand side is the last column."""
    x = W[:, -1]
    for k in reversed(range(len(W))):
        known = by_scan(W[k, k + 1 : -1] * x[k + 1 :], 0) if k < len(W) - 1 else 0
        x[k] = (x[k] - known) / W[k, k]
    return x


def mgs_in_apytypes(A: ndarray, format: str) -> tuple[ndarray, ndarray]:
    rest, (m, n) = apy(A, format), A.shape
    Q, R = np.zeros((m, n)), np.zeros((n, n))
    for k in range(n):
        q = rest[:, 0]
        length = apy(np.sqrt([float(q @ q)]), format)
        q = (q / length).reshape((m, 1))
        Q[:, k], R[k, k] = q.to_numpy()[:, 0], float(length[0])
        if k < n - 1:
            r = q.T @ rest[:, 1:]
            R[k, k + 1 :], rest = r.to_numpy(), rest[:, 1:] - q * r
    return Q, R


def mgs_in_pychop(A: ndarray, format: str) -> tuple[ndarray, ndarray]:
    chop, Q, n = chopper(format), A.copy(), A.shape[1]
    R = np.zeros((n, n))

    def total(terms: ndarray) -> ndarray:
        result = terms[0]
        for term in terms[1:]:
            result = chop(result + term)
        return result

    for k in range(n):
        q, rest = Q[:, k : k + 1], Q[:, k + 1 :]
        R[k, k] = chop(np.sqrt(total(chop(q * q))))[0]
        q[...] = chop(q / R[k, k])
        if k < n - 1:
            R[k, k + 1 :] = total(chop(q * rest))
            rest[...] = chop(rest - chop(q * R[k, k + 1 :]))
    return Q, R


def epoch(A: ndarray, b: ndarray, batches: list[ndarray], rate: float) -> ndarray:
    number = A.dtype.type
    w, rate = np.zeros(A.shape[1], A.dtype), number(rate)
    for rows in batches:
        X = A[rows]
        e = by_reduce(X * w, 1) - b[rows]
        w = w - rate * (by_reduce(e[:, None] * X, 0) / number(len(rows)))
    return w

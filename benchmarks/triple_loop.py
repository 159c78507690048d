"""A submission for `lab grade`, in the slowest usual style: loops over lists of numbers."""

import math


def lstsq(A: list[list[float]], b: list[float]) -> list[float]:
    m, n = len(A), len(A[0])
    R = [[*A[i], b[i]] for i in range(m)]
    for k in range(n):
        v = [0.0] * k + [R[i][k] for i in range(k, m)]
        v[k] += math.copysign(math.sqrt(sum(entry * entry for entry in v)), v[k])
        size = sum(entry * entry for entry in v)
        for j in range(k, n + 1):
            t = 2 * sum(v[i] * R[i][j] for i in range(k, m)) / size
            for i in range(k, m):
                R[i][j] -= t * v[i]
    x = [0.0] * n
    for i in reversed(range(n)):
        x[i] = (R[i][n] - sum(R[i][j] * x[j] for j in range(i + 1, n))) / R[i][i]
    return x

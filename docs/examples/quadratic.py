"""The root of a x^2 + b x + c that is nearer zero, for b > 0, in two ways."""

import numpy as np


def small_root(a, b, c):
    discriminant = b * b - 4 * a * c
    root = np.sqrt(discriminant)
    difference = root - b
    return difference / (2 * a)


def stable_root(a, b, c):
    root = np.sqrt(b * b - 4 * a * c)
    return -2 * c / (b + root)

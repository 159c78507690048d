"""Pinhole cameras. Each is six numbers: a rotation g, then the position of its centre.

g is the axis times the tangent of half the angle (Cayley's form), which needs no sine or cosine.
An unturned camera looks along z, and images are measured in focal lengths.
"""

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers
from lab.solvers.batches import identity, matvec


def images(cameras: Array, points: Array, seen_by: Integers) -> Array:
    """Where each point appears in each camera that sees it, as (points, views, 2)."""
    w = matvec(rotation(cameras[:, :3])[seen_by], points[:, None] - cameras[seen_by, 3:])
    return w[..., :2] / w[..., 2:]


def derivatives(cameras: Array, points: Array, seen_by: Integers) -> tuple[Array, Array]:
    """Those of each image by its point, (points, views, 2, 3), and by its camera, (..., 2, 6)."""
    R, v = rotation(cameras[:, :3])[seen_by], points[:, None] - cameras[seen_by, 3:]
    w = matvec(R, v)
    depth = w[..., 2:, None]
    by_w = np.concatenate([identity(R, 2, 2), -w[..., :2, None] / depth], axis=-1) / depth
    by_point = by_w @ R
    # From w - v = g x (w + v) it follows that dw = (I + R) (dg x (w + v)) / 2.
    by_rotation = np.cross((w + v)[..., None, :], by_w + by_point) / 2
    return by_point, np.concatenate([by_rotation, -by_point], axis=-1)


def rotation(g: Array) -> Array:
    """The matrices (I - K)^-1 (I + K), where K v = g x v."""
    K = np.cross(np.eye(3), g[..., None, :])
    return np.eye(3) + 2 * (K + K @ K) / (1 + np.vecdot(g, g))[..., None, None]

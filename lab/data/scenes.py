"""A scene for bundle adjustment: a ring of pinhole cameras that face a cloud of points."""

import math
from typing import NamedTuple

import numpy as np

from lab.arithmetic.kinds import Floats, Integers
from lab.data.portable import function

DISTANCE = 5  # from the ring to the middle of the cloud, which is a cube of side 4


class Scene(NamedTuple):
    cameras: Floats  # first guesses: for each, a rotation and then a centre
    points: Floats  # first guesses
    seen_by: Integers  # for each point, the cameras that see it
    images: Floats  # where they see it, in focal lengths
    true_cameras: Floats
    true_points: Floats


def camera_scene(
    cameras: int,
    points: int,
    rng: np.random.Generator,
    spread: float = 1,
    noise: float = 0.001,
    views: int = 4,
) -> Scene:
    """Cameras on a ring whose diameter is `spread` times its distance from the points.

    Each point is seen by `views` neighbouring cameras, with errors of `noise` focal lengths. The
    guesses are off by about 1%, but the first two cameras are known, which fixes the frame.
    """
    if not 2 <= views <= cameras:
        raise ValueError(f"views must be from 2 to the number of cameras, {cameras}, not {views}")
    if points < 1 or not 0 < spread < math.inf or not 0 <= noise < math.inf:
        raise ValueError("a scene needs points, a finite spread above 0 and finite noise from 0 up")
    angles, radius = 2 * np.pi * np.arange(cameras) / cameras, spread * DISTANCE / 2
    poses = np.zeros((cameras, 6))
    poses[:, 3], poses[:, 4] = radius * function("cos", angles), radius * function("sin", angles)
    cloud = 4 * rng.random((points, 3)) - 2 + [0, 0, DISTANCE]
    seen_by = np.sort((np.arange(points)[:, None] + np.arange(views)) % cameras)
    rays = cloud[:, None] - poses[seen_by, 3:]
    images = rays[..., :2] / rays[..., 2:] + noise * rng.standard_normal((points, views, 2))
    errors = 0.01 * rng.standard_normal((cameras, 6)) * np.repeat([min(spread, 1), radius], 3)
    errors[:2] = 0
    guesses = cloud + 0.01 * DISTANCE * rng.standard_normal((points, 3))
    return Scene(poses + errors, guesses, seen_by, images, poses, cloud)

"""Bundle adjustment: move cameras and points until the points appear where they were seen."""

from typing import NamedTuple

import numpy as np

from lab.arithmetic import Array, array
from lab.arithmetic.kinds import Integers, Numbers
from lab.solvers.batches import identity, matvec, vecmat, workspace
from lab.solvers.nonlinear import pinhole
from lab.solvers.nonlinear.elimination import ELIMINATIONS, Elimination, Group, Layout, by_qr
from lab.solvers.nonlinear.marquardt import minimise
from lab.solvers.solution import Solution
from lab.solvers.triangular import back_substitute


class Bundle:
    """The problem, in the arithmetic of `points`. x lists the free cameras, and then the points.

    `cameras` (c, 6) and `points` (p, 3) are first guesses. `seen_by` (p, views) numbers the cameras
    that see each point, and `images` (p, views, 2) says where. Moving, turning or scaling a whole
    scene changes no image, so the first `fixed` cameras are held.
    """

    def __init__(
        self, cameras: Numbers, points: Numbers, seen_by: Integers, images: Numbers, fixed: int = 2
    ) -> None:
        points = array(points)
        cameras, self.images = array(cameras, points.arithmetic), array(images, points.arithmetic)
        self.seen_by = np.asarray(seen_by)
        _check(cameras, points, self.seen_by, self.images, fixed)
        self.held, self.start = cameras[:fixed], np.append(cameras[fixed:], points)
        self.columns = np.arange(cameras.size).reshape(-1, 6)[self.seen_by].reshape(len(points), -1)
        _, kinds, counts = np.unique(self.seen_by, axis=0, return_inverse=True, return_counts=True)
        alike = np.split(np.argsort(kinds, stable=True), np.cumsum(counts)[:-1])
        groups = [Group(each, np.append(self.columns[each[0]], cameras.size)) for each in alike]
        self.layout = Layout(groups, cameras.size, self.held.size)

    def unpack(self, x: Array) -> tuple[Array, Array]:
        """All the cameras, and the points."""
        free = self.layout.width - self.layout.held
        return np.concatenate([self.held, x[:free].reshape(-1, 6)]), x[free:].reshape(-1, 3)

    def residual(self, x: Array) -> Array:
        return (pinhole.images(*self.unpack(x), self.seen_by) - self.images).ravel()

    def jacobian(self, x: Array, method: str = "qr") -> "Blocks":
        if method not in ELIMINATIONS:
            raise ValueError(f"unknown method {method!r}; choose from {', '.join(ELIMINATIONS)}")
        by_point, by_camera = pinhole.derivatives(*self.unpack(x), self.seen_by)
        p, views = self.seen_by.shape
        C = np.zeros_like(x, shape=(p, 2 * views, 6 * views), order="F")
        for k in range(views):
            C[:, 2 * k : 2 * k + 2, 6 * k : 6 * k + 6] = by_camera[:, k]
        P = workspace(by_point.reshape(p, -1, 3))
        return Blocks(P, C, self.columns, self.layout, ELIMINATIONS[method])

    def adjust(self, method: str = "qr", steps: int = 200) -> Solution:
        """Levenberg-Marquardt, with the points eliminated by "schur", "qr" or "qr_normal".

        A step costs O(p views^3) for the points, and then a dense problem in the cameras.
        """
        return minimise(self.residual, lambda x: self.jacobian(x, method), self.start, steps)


class Blocks(NamedTuple):
    """A Jacobian as a block of rows for each point: P for itself, and C for its cameras."""

    P: Array
    C: Array
    columns: Integers  # where those of each C belong among all the cameras'
    layout: Layout
    eliminate: Elimination

    def step(self, r: Array, d: Array) -> Array:
        d_cameras, d_points = self._split(d)
        P = np.concatenate([self.P, d_points[..., None] * identity(self.P, 3, 3)], axis=-2)
        B = np.zeros_like(r, shape=(*P.shape[:2], self.C.shape[-1] + 1), order="F")
        B[:, :-3, :-1], B[:, :-3, -1] = self.C, -r.reshape(len(P), -1)
        R, Y, y = self.eliminate(workspace(P), B, d_cameras, self.layout)
        return np.append(y, back_substitute(R, Y[..., -1] - matvec(Y[..., :-1], self._spread(y))))

    def stable(self) -> "Blocks":
        return self._replace(eliminate=by_qr)

    def times(self, h: Array) -> Array:
        y, x = self._split(h)
        return (matvec(self.P, x) + matvec(self.C, self._spread(y))).ravel()

    def project(self, r: Array) -> Array:
        r = r.reshape(len(self.P), -1)
        return self._collect(vecmat(r, self.C), vecmat(r, self.P))

    def lengths(self) -> Array:
        C, P = self.C.mT, self.P.mT
        return np.sqrt(self._collect(np.vecdot(C, C), np.vecdot(P, P)))

    def _split(self, x: Array) -> tuple[Array, Array]:
        free = self.layout.width - self.layout.held
        return x[:free], x[free:].reshape(-1, 3)

    def _spread(self, y: Array) -> Array:
        """For each point, the entries of y that belong to its cameras."""
        return np.append(np.zeros_like(y, shape=self.layout.held), y)[self.columns]

    def _collect(self, for_cameras: Array, for_points: Array) -> Array:
        """A vector like x, in which each camera has the sum of its points' shares."""
        total = np.zeros_like(for_points, shape=self.layout.width)
        for members, columns in self.layout.groups:
            total[columns[:-1]] += for_cameras[members].sum(0)
        return np.append(total[self.layout.held :], for_points)


def _check(cameras: Array, points: Array, seen_by: Integers, images: Array, fixed: int) -> None:
    for name, given, width in ("cameras", cameras, 6), ("points", points, 3):
        if given.shape[1:] != (width,) or not given.size:
            raise ValueError(f"the {name} must be rows of {width} numbers, not {given.shape}")
    if seen_by.ndim != 2 or len(seen_by) != len(points) or seen_by.shape[1] < 2:
        raise ValueError(f"seen_by needs two or more cameras for each of the {len(points)} points")
    if seen_by.dtype.kind not in "iu" or seen_by.min() < 0 or seen_by.max() >= len(cameras):
        raise ValueError(f"seen_by must hold whole numbers from 0 to {len(cameras) - 1}")
    if not np.diff(np.sort(seen_by)).all():
        raise ValueError("seen_by names a camera twice for one point")
    if images.shape != (*seen_by.shape, 2):
        raise ValueError(f"the images must have shape {(*seen_by.shape, 2)}, not {images.shape}")
    if not isinstance(fixed, int | np.integer) or not 0 <= fixed < len(cameras):
        raise ValueError(f"fixed must be a whole number from 0 to {len(cameras) - 1}, not {fixed}")

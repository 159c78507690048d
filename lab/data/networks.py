"""A levelling network: benchmarks on a square grid, with height differences between neighbours."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lab.data.portable import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from lab.arithmetic.kinds import Integers


class Network(NamedTuple):
    A: "csr_array[np.float64]"  # +1 and -1 for each difference; a last row fixes benchmark 0
    b: Floats
    heights: Floats  # the true ones, in metres
    side: int

    def blocks(self, cuts: int) -> "Integers":
        """Helmert blocks between `cuts` lines of junctions (-1) in each direction."""
        lines = np.arange(1, cuts + 1) * self.side // (cuts + 1)
        row, column = np.divmod(np.arange(self.side**2), self.side)
        block = np.searchsorted(lines, row) * (cuts + 1) + np.searchsorted(lines, column)
        return np.where(np.isin(row, lines) | np.isin(column, lines), -1, block)


def levelling_network(
    side: int, rng: np.random.Generator, height: float = 1000, noise: float = 0.002
) -> Network:
    """A survey of `side` by `side` points, in which differences of height are measured.

    The points lie within 5 m of `height`, and each measurement is off by about `noise` metres.
    """
    from scipy.sparse import coo_array

    grid = np.arange(side**2).reshape(side, side)
    start = np.append(grid[:, :-1], grid[:-1])
    end = np.append(grid[:, 1:], grid[1:])
    lines = np.arange(len(start))
    signs = np.concatenate([np.ones(len(lines)), -np.ones(len(lines)), [1]])
    places = np.concatenate([lines, lines, [len(lines)]]), np.concatenate([end, start, [0]])
    heights = height + (10 * rng.random(side**2) - 5)
    differences = heights[end] - heights[start] + noise * rng.standard_normal(len(lines))
    return Network(
        coo_array((signs, places)).tocsr(), np.append(differences, heights[0]), heights, side
    )

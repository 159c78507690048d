"""A folder of finished points.

A point's file is named for the fingerprint of all that is known before it runs. It holds the rows,
and the digests of the files that turned out to be read.
"""

import pickle
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from lab.files import write_whole
from lab.sweeps.fingerprint import Fingerprints
from lab.sweeps.inputs import Digests, digest_of, surroundings

Row = dict[str, object]


class Cache:
    def __init__(self, root: Path, trial: object, points: list[Row], seed: int) -> None:
        fingerprint = Fingerprints()
        self.key = fingerprint((trial, repr(surroundings())))
        values = {id(value): value for point in points for value in point.values()}
        prints = {identity: fingerprint(value) for identity, value in values.items()}
        described = (sorted((name, prints[id(point[name])]) for name in point) for point in points)
        self.names = [f"{fingerprint(repr((seed, point)))}.pickle" for point in described]
        self.folder = root / self.key
        self.folder.mkdir(parents=True, exist_ok=True)  # If it must fail, then before the work.

    def load(self) -> Iterator[tuple[int, list[Row]]]:
        """The index and the rows of each saved point whose files are as they were."""
        current = cache(digest_of)
        for index, name in enumerate(self.names):
            with suppress(Exception):  # A damaged pickle can raise anything. The point runs again.
                rows, files = pickle.loads((self.folder / name).read_bytes())
                if all(current(path) == digest for path, digest in files.items()):
                    yield index, rows

    def save(self, index: int, rows: list[Row], files: Digests) -> None:
        write_whole(self.folder, {self.names[index]: pickle.dumps((rows, files))})

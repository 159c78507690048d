"""Run a function over a grid of points."""

import itertools
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Literal
from uuid import uuid4

import joblib
import numpy as np
import pandas as pd
from tqdm import tqdm

from lab.arithmetic import Arithmetic, Array, Format, threads
from lab.arithmetic.streams import isolated
from lab.sweeps.cache import Cache, Row
from lab.sweeps.fingerprint import UnknownStateError
from lab.sweeps.identity import seeds_at
from lab.sweeps.inputs import Digests, recording

Trial = Callable[..., Mapping[str, object] | Sequence[Mapping[str, object]]]


def sweep(
    trial: Trial,
    grid: Mapping[str, Iterable[object]],
    seed: int = 0,
    workers: int | None = None,
    cache: str | Path | None = None,
    errors: Literal["report", "raise"] = "report",
) -> pd.DataFrame:
    """Call `trial(rng, **point)` at every point of a grid, and gather the rows it returns.

    A trial returns a dict of columns, or a list of them. Its `rng`, and any stochastic rounding
    in it, depend on `seed` and the point alone. A trial that raises gives a warning and a row
    with an `error` column. Workers come from joblib's current backend. With `cache`, each point
    is saved in that folder as it finishes, and is not run again until something it reads changes.

    >>> sweep(lambda rng, n: {"square": n * n}, {"n": [2, 3]})
       n  square
    0  2       4
    1  3       9
    """
    for name, values in grid.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"grid[{name!r}] must be a list of values, such as [{values!r}]")
    axes = [list(values) for values in grid.values()]
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)]
    labels = [dict(zip(grid, row, strict=True)) for row in itertools.product(*map(_labels, axes))]
    try:
        store = Cache(Path(cache), trial, points, int(seed)) if cache else None
    except UnknownStateError as error:
        warnings.warn(f"running without the cache: {error}", stacklevel=2)
        store = None
    results = _results(trial, points, int(seed), workers, store, errors)

    failed = [
        f"at {labels[i]}: {error}" for i, error in enumerate(results) if isinstance(error, str)
    ]
    if failed:
        summary = f"{len(failed)} of {len(points)} trials raised; see the column 'error':"
        warnings.warn("\n  ".join([summary, *failed[:5]]), stacklevel=2)
    table = [
        label | row
        for label, result in zip(labels, results, strict=True)
        for row in ([{"error": result}] if isinstance(result, str) else result)
    ]
    return pd.DataFrame(table, columns=None if table else list(grid))


def _results(
    trial: Trial,
    points: list[Row],
    seed: int,
    workers: int | None,
    cache: Cache | None,
    errors: str,
) -> list[list[Row] | str]:
    """Each point's rows or its error, from the cache where they can be."""
    results: dict[int, list[Row] | str] = {}
    options = {}
    if cache:
        results.update(cache.load())
        print(f"{len(results)} of {len(points)} points came from the cache.", file=sys.stderr)
        # Idle workers hold modules as they once were. joblib replaces them if `initargs` differ.
        options = {"batch_size": 1, "initializer": str, "initargs": (uuid4(),)}
    parallel = joblib.effective_n_jobs(workers) > 1
    jobs = [
        joblib.delayed(_run)(trial, i, point, seed, parallel, errors, cache and cache.key)
        for i, point in enumerate(points)
        if i not in results
    ]
    finished = joblib.Parallel(workers, return_as="generator_unordered", **options)(jobs)
    for i, result, files in tqdm(finished, total=len(jobs), leave=False, delay=1, disable=None):
        results[i] = result
        if cache and not isinstance(result, str):
            cache.save(i, result, files)
    return [results[i] for i in range(len(points))]


def _labels(values: list[object]) -> list[object]:
    """Functions go by their names, and are numbered where two share one."""
    names = [getattr(value, "__name__", None) if callable(value) else None for value in values]
    return [
        f"{name} #{i + 1}" if name and names.count(name) > 1 else _cell(value)
        for i, (name, value) in enumerate(zip(names, values, strict=True))
    ]


def _run(
    trial: Trial, index: int, point: Row, seed: int, parallel: bool, errors: str, key: str | None
) -> tuple[int, list[Row] | str, Digests]:
    """One point's rows or its error and, given a cache's key, the files that were read."""
    data, rounding = seeds_at(point, seed).spawn(2)
    try:
        with (
            isolated(rounding),
            threads(1) if parallel else nullcontext(),
            recording(key) if key else nullcontext(Digests()) as files,
        ):
            result = trial(np.random.default_rng(data), **point)
        given = result if isinstance(result, list) else [result]
        rows = [row for row in given if isinstance(row, Mapping)]
        if len(rows) < len(given):
            raise TypeError(f"a trial must return a dict of columns, not {type(result).__name__}")
        return index, [{name: _cell(value) for name, value in row.items()} for row in rows], files
    except Exception as error:
        if errors == "raise":
            raise
        return index, f"{type(error).__name__}: {error}", {}


def _cell(value: object) -> object:
    """A value as a table should hold it."""
    if isinstance(value, Array):
        return np.asarray(value)[()]
    if isinstance(value, Arithmetic | Format):
        return str(value)
    return getattr(value, "__name__", value) if callable(value) else value

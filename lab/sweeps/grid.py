"""Run a function over a grid of points."""

import hashlib
import itertools
import pickle
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Literal

import joblib
import numpy as np
import pandas as pd
from tqdm import tqdm

from lab.arithmetic import Arithmetic, Array, Format, threads
from lab.arithmetic.streams import isolated
from lab.files import write_whole
from lab.sweeps.identity import describe_code, describe_value, name_of

Row = dict[str, Any]
Trial = Callable[..., Any]


def sweep(
    trial: Trial,
    grid: Mapping[str, Iterable[Any]],
    seed: int = 0,
    workers: int | None = None,
    cache: str | Path | None = None,
    errors: Literal["report", "raise"] = "report",
) -> pd.DataFrame:
    """Call `trial(rng, **point)` at every point of a grid, and gather the rows it returns.

    A trial returns a dict of columns, or a list of them. Its `rng`, and any stochastic rounding
    in it, depend on `seed` and the point alone. A trial that raises gives a warning and a row
    with an `error` column. Workers come from joblib's current backend. With `cache`, each point
    is saved in that folder as it finishes, and is not run again.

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
    results = _results(trial, points, int(seed), workers, Path(cache) if cache else None, errors)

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
    trial: Trial, points: list[Row], seed: int, workers: int | None, cache: Path | None, errors: str
) -> list[list[Row] | str]:
    """Each point's rows or its error, from the cache where they can be."""
    results: dict[int, list[Row] | str] = {}
    if cache:
        folder = cache / _digest(describe_code(trial))
        folder.mkdir(parents=True, exist_ok=True)  # If it cannot be made, fail before the work.
        files = [f"{_digest(seed, describe_value(sorted(p.items())))}.pickle" for p in points]
        saved = (i for i, name in enumerate(files) if (folder / name).exists())
        results = {i: pickle.loads((folder / files[i]).read_bytes()) for i in saved}
    parallel = joblib.effective_n_jobs(workers) > 1
    jobs = [
        joblib.delayed(_run)(trial, i, point, seed, parallel, errors)
        for i, point in enumerate(points)
        if i not in results
    ]
    batch = 1 if cache else "auto"
    finished = joblib.Parallel(workers, return_as="generator_unordered", batch_size=batch)(jobs)
    for i, result in tqdm(finished, total=len(jobs), leave=False, delay=1, disable=None):
        results[i] = result
        if cache and not isinstance(result, str):
            write_whole(folder, {files[i]: pickle.dumps(result)})
    return [results[i] for i in range(len(points))]


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _labels(values: list[Any]) -> list[Any]:
    """Functions go by their names, and are numbered where two share one."""
    names = [getattr(value, "__name__", None) if callable(value) else None for value in values]
    return [
        f"{name} #{i + 1}" if name and names.count(name) > 1 else _cell(value)
        for i, (name, value) in enumerate(zip(names, values, strict=True))
    ]


def _run(
    trial: Trial, index: int, point: Row, seed: int, parallel: bool, errors: str
) -> tuple[int, list[Row] | str]:
    key = _digest(seed, sorted((name, name_of(value)) for name, value in point.items()))
    data, rounding = np.random.SeedSequence(int(key, 16)).spawn(2)
    try:
        with isolated(rounding), threads(1) if parallel else nullcontext():
            result = trial(np.random.default_rng(data), **point)
        rows = result if isinstance(result, list) else [result]
        if not all(isinstance(row, Mapping) for row in rows):
            raise TypeError(f"a trial must return a dict of columns, not {type(result).__name__}")
        return index, [{name: _cell(value) for name, value in row.items()} for row in rows]
    except Exception as error:
        if errors == "raise":
            raise
        return index, f"{type(error).__name__}: {error}"


def _cell(value: Any) -> Any:
    """A value as a table should hold it."""
    if isinstance(value, Array):
        return np.asarray(value)[()]
    if isinstance(value, Arithmetic | Format):
        return str(value)
    return getattr(value, "__name__", value) if callable(value) else value

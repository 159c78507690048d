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
from lab.measure.identity import describe_code, describe_value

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
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    keys = [
        _digest(int(seed), sorted((k, describe_value(v)) for k, v in p.items())) for p in points
    ]
    folder = Path(cache, _digest(describe_code(trial))) if cache else None
    rows = _recall(folder, keys) if folder else {}

    parallel = joblib.effective_n_jobs(workers) > 1
    jobs = [
        joblib.delayed(_run)(trial, point, key, parallel, errors)
        for key, point in dict(zip(keys, points, strict=True)).items()
        if key not in rows
    ]
    pool = joblib.Parallel(
        workers, return_as="generator_unordered", batch_size=1 if cache else "auto"
    )
    failures: dict[str, str] = {}
    for key, result in tqdm(
        pool(jobs), total=len(jobs), unit="point", leave=False, delay=1, disable=None
    ):
        if isinstance(result, str):
            failures[key], result = result, [{"error": result}]
        elif folder:
            write_whole(folder, {f"{key}.pickle": pickle.dumps(result)})
        rows[key] = result

    labels = [{name: _cell(value) for name, value in point.items()} for point in points]
    failed = [
        (label, failures[key]) for key, label in zip(keys, labels, strict=True) if key in failures
    ]
    if failed:
        listed = "".join(f"\n  at {label}: {error}" for label, error in failed[:5])
        warnings.warn(
            f"{len(failed)} of {len(points)} trials raised; see 'error':{listed}", stacklevel=2
        )
    table = [label | row for key, label in zip(keys, labels, strict=True) for row in rows[key]]
    return pd.DataFrame(table, columns=None if table else list(grid))


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _recall(folder: Path, keys: list[str]) -> dict[str, list[Row]]:
    folder.mkdir(parents=True, exist_ok=True)  # A folder that cannot be made should fail at once.
    paths = {key: folder / f"{key}.pickle" for key in keys}
    return {key: pickle.loads(path.read_bytes()) for key, path in paths.items() if path.exists()}


def _run(
    trial: Trial, point: Row, key: str, parallel: bool, errors: str
) -> tuple[str, list[Row] | str]:
    """A point's rows, or else its error."""
    data, rounding = np.random.SeedSequence(int(key, 16)).spawn(2)
    try:
        with isolated(rounding), threads(1) if parallel else nullcontext():
            result = trial(np.random.default_rng(data), **point)
        rows = result if isinstance(result, list) else [result]
        if not all(isinstance(row, Mapping) for row in rows):
            raise TypeError(f"a trial must return a dict of columns, not {type(result).__name__}")
        return key, [{name: _cell(value) for name, value in row.items()} for row in rows]
    except Exception as error:
        if errors == "raise":
            raise
        return key, f"{type(error).__name__}: {error}"


def _cell(value: Any) -> Any:
    """A value as a table should hold it."""
    if isinstance(value, Array):
        return np.asarray(value)[()]
    if isinstance(value, Arithmetic | Format):
        return str(value)
    return getattr(value, "__name__", value) if callable(value) else value

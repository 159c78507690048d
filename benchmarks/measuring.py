"""What measuring a fit costs beside solving it, and what `lab fit` costs beside starting Numba."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import lab
from benchmarks.features import LAB, Measurement, seconds, shell
from benchmarks.race import ROUNDS, fastest, once

FORMATS = "bfloat16", "float32", "float64"
OTHERS = [
    "data_digits",
    "coefficient_digits",
    "coefficient_data_digits",
    "cond",
    "rss",
    "backward_error",
]


def verdict(ratio: float, target: float | None) -> str:
    if target is None:
        return f"{ratio:.2g}×"
    return f"{ratio:.2g}× (target {target:g}×{', missed' * (ratio > target)})"


def beside_solving(
    rng: np.random.Generator,
    measure: str,
    shape: tuple[int, ...],
    method: str,
    target: float | None,
    rcond: float | None = None,
) -> str:
    """Sizes over ten are drawn within a tenth of `shape`. Each measure is read on a new fit."""
    shape = tuple(int(size * rng.uniform(0.9, 1.1)) if size > 10 else size for size in shape)
    A, b, ratios = rng.normal(size=shape), rng.normal(size=shape[:-1]), []
    for format in FORMATS:
        solve = partial(lab.lstsq, A, b, method, format, rcond)
        solving = measuring = np.inf
        for _ in range(ROUNDS):
            solving = min(solving, once(solve))
            measuring = min(measuring, once(partial(getattr, solve(), measure)))
        ratios.append(measuring / solving)
    size = " × ".join(map(str, shape))
    return f"{verdict(max(ratios), target)} on {size}, in the worst of {', '.join(FORMATS)}"


def ten_rows(folder: Path, rng: np.random.Generator) -> str:
    np.savetxt(folder / "ten.csv", rng.normal(size=(10, 3)), "%.6f", ",")
    fit = LAB, "fit", folder / "ten.csv"
    start, warm = fastest(
        partial(shell, sys.executable, "-c", "import numpy, numba"), partial(shell, *fit)
    )
    with tempfile.TemporaryDirectory() as empty:
        cold = shell("env", f"NUMBA_CACHE_DIR={empty}", *fit)
    return f"{seconds(warm)}, {verdict(warm / start, 3)}; at first {verdict(cold / start, 12)}"


def measurements(folder: Path, rng: np.random.Generator) -> Iterator[Measurement]:
    cost = partial(partial, beside_solving, rng)
    for measure, target in {"digits": 4, **dict.fromkeys(OTHERS, 8)}.items():
        yield f"`{measure}` of a batch, against MGS", cost(measure, (10**4, 10, 2), "mgs", target)
    yield "`digits` of one small fit, against MGS", cost("digits", (10, 2), "mgs", None)
    yield "`digits`, against Householder", cost("digits", (500, 100), "householder", 2)
    yield "`digits` after `rcond`, against the SVD", cost("digits", (300, 100), "svd", 2, 0.5)
    yield "`lab fit` on ten rows, against importing Numba", partial(ten_rows, folder, rng)

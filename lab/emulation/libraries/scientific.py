"""The little of SciPy and pandas that can run in a format. The rest of them is refused."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lab import linalg
from lab.arithmetic import Array
from lab.arithmetic.arrays.signatures import Function, keywords
from lab.arithmetic.arrays.ufuncs import function as elementary
from lab.arithmetic.kinds import Integers
from lab.emulation.libraries.computing import compute
from lab.emulation.libraries.creation import as_array
from lab.emulation.places import refusal
from lab.emulation.values import Value
from lab.linalg.operands import from_upper
from lab.solvers import pivoted_qr

if TYPE_CHECKING:
    from lab.emulation.machine import Machine


def _solve(a: Array, b: Array, lower: bool = False, assume_a: str | None = None) -> Array:
    if assume_a in ("pos", "positive definite"):
        return linalg.cho_solve(linalg.cho_factor(a, lower), b)
    symmetric = assume_a in ("sym", "symmetric", "her", "hermitian")
    if not symmetric and assume_a not in (None, "gen", "general"):
        raise refusal()
    return linalg.solve(from_upper(a.mT if lower else a) if symmetric else a, b)


def _qr(a: Array, *, mode: str = "full", pivoting: bool = False) -> tuple[Array | Integers, ...]:
    if mode not in ("full", "economic", "r"):
        raise refusal()
    if pivoting:
        order = pivoted_qr(a)[2]
        return *_qr(a[:, order], mode=mode), order
    return linalg.qr(a, "reduced" if mode == "economic" else "complete")[mode == "r" :]


def _lstsq(a: Array, b: Array, cond: float | None = None) -> tuple[Array, Array, int, Array]:
    x, sums, rank, s = linalg.lstsq(a, b, -1 if cond is None else cond)
    return x, sums[0] if np.ndim(b) == 1 and sums.size else sums, int(rank), s


def _eigh(
    a: Array, *, lower: bool = True, eigvals_only: bool = False
) -> Array | tuple[Array, Array]:
    found = linalg.eigh(a, "L" if lower else "U")
    return found.eigenvalues if eigvals_only else found


def _hilbert(n: Array) -> Array:
    return 1 / (np.add.outer(np.arange(int(n)), np.arange(int(n))) + np.ones_like(n))


def _arranged(theirs: Function, machine: Machine, c: Value, r: Value = None) -> Value:
    """A matrix whose entries are those of its vectors. SciPy says where each goes."""
    vectors = [as_array(machine, x) for x in (c, r) if x is not None]
    places = np.split(np.arange(sum(map(len, vectors))), [len(vectors[0])])
    return np.concatenate(vectors)[theirs(*places[: len(vectors)])]


def _block_diag(theirs: Function, machine: Machine, *blocks: Value) -> Value:
    parts = [as_array(machine, x) for x in (0, *blocks)]
    ends = np.cumsum([x.size for x in parts])
    places = (
        np.arange(end - x.size, end).reshape(x.shape) for x, end in zip(parts, ends, strict=True)
    )
    return compute(machine, np.concatenate, [x.ravel() for x in parts])[theirs(*list(places)[1:])]


_ALIKE = "lu lu_factor lu_solve cho_factor cho_solve solve_triangular inv det norm svd svdvals pinv"
LINALG: dict[str, Function] = {
    **{name: getattr(linalg, name) for name in _ALIKE.split()},
    "solve": _solve,
    "qr": _qr,
    "lstsq": _lstsq,
    "eigh": _eigh,
    "eigvalsh": partial(_eigh, eigvals_only=True),
    "cholesky": lambda a, lower=False: linalg.cholesky(a, upper=not lower),
    "hilbert": _hilbert,
}
SPECIAL = {"erf": "erf", "erfc": "erfc", "gamma": "gamma", "gammaln": "lgamma"}
IGNORED = ("overwrite_a", "overwrite_b", "check_finite", "lapack_driver")
# Tables may be loaded, picked from, shown and saved. Their arrays enter the format when read.
PANDAS = """
    DataFrame Series concat head tail dropna drop copy rename sort_values set_index reset_index
    items keys iterrows itertuples tolist get isna notna astype round info PlotAccessor
"""


def _call(ours: Function, machine: Machine, /, *args: Value, **kwargs: Value) -> Value:
    kwargs = {name: value for name, value in kwargs.items() if name not in IGNORED}
    if not args or not kwargs.keys() <= (keywords(ours) or set()):
        raise refusal()
    first = args[0]
    if ours in (linalg.lu_solve, linalg.cho_solve):
        first = as_array(machine, first[0], float), first[1]
    else:
        first = as_array(machine, first, float)
    rest = machine.deeply((args[1:], kwargs))
    return ours(first, *rest[0], **rest[1])


def entry(function: Value) -> Function | None:
    name = getattr(function, "__name__", "")
    if isinstance(function, np.ufunc) and name in SPECIAL:
        return partial(_call, partial(elementary, SPECIAL[name]))
    if not str(getattr(function, "__module__", "")).startswith("scipy.linalg"):
        return None
    if name in ("toeplitz", "circulant"):
        return partial(_arranged, function)
    if name == "block_diag":
        return partial(_block_diag, function)
    return partial(_call, LINALG[name]) if name in LINALG else None


def only_moves_data(package: str, function: Value) -> bool:
    name = getattr(function, "__name__", type(function).__name__)
    if package == "sklearn":
        return name.startswith(("load_", "fetch_")) or name == "train_test_split"
    return package == "pandas" and (name.startswith(("read_", "to_")) or name in PANDAS.split())

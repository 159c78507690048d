"""Precision Lab: how many digits an algorithm loses, and where.

Names are imported on first use, so that the command line starts without Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lab import data, reference, report, solvers
    from lab.analysis.explanation import explain
    from lab.arithmetic import Arithmetic, Array, Format, array, events, fma, threads
    from lab.fitting.fit import Fit
    from lab.fitting.problem import lstsq, refine
    from lab.sweeps.grid import sweep

_HOMES = {
    **dict.fromkeys(
        ("Arithmetic", "Array", "Format", "array", "events", "fma", "threads"), "arithmetic"
    ),
    "Fit": "fitting.fit",
    "lstsq": "fitting.problem",
    "refine": "fitting.problem",
    "explain": "analysis.explanation",
    "sweep": "sweeps.grid",
}
_MODULES = {
    "data": "data",
    "reference": "reference",
    "report": "report",
    "solvers": "solvers",
}

__all__ = [
    "Arithmetic", "Array", "Fit", "Format", "array", "data", "events", "explain", "fma", "lstsq",
    "reference", "refine", "report", "solvers", "sweep", "threads",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        globals()[name] = import_module(f"lab.{_MODULES[name]}")
    elif name in _HOMES:
        globals()[name] = getattr(import_module(f"lab.{_HOMES[name]}"), name)
    else:
        raise AttributeError(f"module 'lab' has no attribute {name!r}")
    return globals()[name]


def __dir__() -> list[str]:
    return __all__

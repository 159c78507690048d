"""Precision Lab: how many digits an algorithm loses, and where.

Names are imported on first use, so that the command line starts without Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lab import data, report, solvers
    from lab.arithmetic import Arithmetic, Array, Format, array, events, fma, threads
    from lab.measure import reference
    from lab.measure.explanation import explain
    from lab.measure.fit import Fit
    from lab.measure.problem import lstsq, refine
    from lab.measure.sweeps import sweep

_HOMES = {
    **dict.fromkeys(
        ("Arithmetic", "Array", "Format", "array", "events", "fma", "threads"), "arithmetic"
    ),
    "Fit": "measure.fit",
    "lstsq": "measure.problem",
    "refine": "measure.problem",
    "explain": "measure.explanation",
    "sweep": "measure.sweeps",
}
_MODULES = {
    "data": "data",
    "reference": "measure.reference",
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

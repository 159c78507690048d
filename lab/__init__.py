"""Precision Lab: how many digits an algorithm loses, and where.

Names are imported on first use, so that the command line starts without Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from lab import extensions

_NAMES = {
    "arithmetic": "Arithmetic Array Format array events finfo fma threads",
    "arithmetic.hardware.microscaling": "quantise",
    "arithmetic.hardware.tensor_cores": "tensor_core",
    "emulation": "emulate native",
    "reference.digits": "digits error",
    "fitting.fit": "Fit",
    "fitting.problem": "Problem lstsq refine solve",
    "sweeps.grid": "sweep",
    "analysis.explaining.verdicts": "explain",
    "analysis.scanning": "scan",
    "analysis.grading.verdicts": "grade",
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}

__all__ = [
    "Arithmetic", "Array", "Fit", "Format", "Problem", "array", "data", "digits", "emulate",
    "error", "events", "explain", "finfo", "fma", "grade", "linalg", "lstsq", "native", "quantise",
    "reference", "refine", "report", "scan", "solve", "solvers", "sweep", "tensor_core", "threads",
]  # fmt: skip

if TYPE_CHECKING:
    from lab import data, linalg, reference, report, solvers
    from lab.analysis.explaining.verdicts import explain
    from lab.analysis.grading.verdicts import grade
    from lab.analysis.scanning import scan
    from lab.arithmetic import Arithmetic, Array, Format, array, events, finfo, fma, threads
    from lab.arithmetic.hardware.microscaling import quantise
    from lab.arithmetic.hardware.tensor_cores import tensor_core
    from lab.emulation import emulate, native
    from lab.fitting.fit import Fit
    from lab.fitting.problem import Problem, lstsq, refine, solve
    from lab.reference.digits import digits, error
    from lab.sweeps.grid import sweep
else:  # A type checker that saw this would accept any name.

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'lab' has no attribute {name!r}")
        module = import_module(f"lab.{_HOMES.get(name, name)}")
        globals()[name] = getattr(module, name) if name in _HOMES else module
        return globals()[name]


# NumPy's linear algebra on lab arrays lives in a higher layer than the arrays themselves.
extensions.suppliers.append(lambda: import_module("lab.linalg").NUMPY)


def __dir__() -> list[str]:
    return __all__

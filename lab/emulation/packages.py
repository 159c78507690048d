"""What emulated code may do with each package. One that is not named here is followed."""

import re
import sys
from types import FunctionType

# These may take numbers, as float64. Whatever floats they give are rounded to the format.
SHOWING = {
    "matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly", "PIL", "IPython", "ipywidgets",
    "tabulate", "prettytable", "rich", "tqdm", "pytest", "_pytest", "openpyxl", "h5py", "yaml",
    "csv", "_csv", "json", "logging", "struct", "_struct", "time", "datetime", "random", "_random",
    "turtle", "tkinter", "unittest",
}  # fmt: skip
# These compute in compiled code, or in ways that a format would break.
COMPUTING = {
    "scipy", "sklearn", "statsmodels", "pandas", "polars", "torch", "jax", "tensorflow", "cmath",
    "statistics", "array",
}  # fmt: skip
# These are other arithmetics, so using them counts as stepping outside.
ARITHMETICS = {"mpmath", "gmpy2", "flint", "sympy"}
# The standard library's functions that call what they are given.
CALLING_BACK = {
    "itertools", "heapq", "_heapq", "bisect", "_bisect", "timeit", "threading", "concurrent",
    "_functools", "multiprocessing",
}  # fmt: skip

SCRIPT = r"lab\.experiments(\.[^_]\w*)+$"

# NumPy's Python code that is followed, because it runs on what the lab supports.
FOLLOWED_IN_NUMPY = """
    poly1d poly polyadd polysub polymul polydiv polyder polyint kron trapezoid gradient cov corrcoef
    logspace geomspace fromfunction nan_to_num real_if_close fix nansum nanprod select piecewise
    indices cumulative_sum cumulative_prod trim_zeros linalg.multi_dot
"""


def module_of(thing: object) -> str:
    """Where a function's code is, or else what a class, a method or an object belongs to."""
    if isinstance(thing, FunctionType):  # `functools.wraps` changes `__module__`.
        example = thing.__code__.co_filename.startswith("<doctest")  # It borrows its globals.
        return "__main__" if example else str(thing.__globals__.get("__name__"))
    owner = getattr(thing, "__self__", getattr(thing, "__objclass__", None))
    if isinstance(name := getattr(thing, "__module__", None), str):
        return name
    return type(thing).__module__ if owner is None else module_of(owner)


def package_of(thing: object) -> str:
    return module_of(thing).partition(".")[0]


def is_standard(package: str) -> bool:
    """A user's own `numbers.py` or `statistics.py` is not."""
    file = getattr(sys.modules.get(package), "__file__", None)
    standard = file is None or file.startswith((sys.base_prefix, sys.base_exec_prefix))
    return package in sys.stdlib_module_names and standard


def is_followed(thing: object) -> bool:
    """Whether a Python function or class is the user's, or else one of NumPy's polynomials."""
    package = package_of(thing)
    if package == "numpy":
        name = getattr(thing, "__qualname__", "")
        computes = not name.endswith(("__str__", "__format__"))
        return name.startswith("poly1d") or (computes and "numpy.polynomial" in module_of(thing))
    named = package in SHOWING or package in COMPUTING or package in ARITHMETICS
    if package in sys.stdlib_module_names:
        return not is_standard(package)
    # An experiment is a script like any other, though it is installed inside the lab.
    return not named and (package != "lab" or bool(re.match(SCRIPT, module_of(thing))))

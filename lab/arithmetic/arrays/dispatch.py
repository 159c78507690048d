"""NumPy's two protocols: every call on a lab array stays in its format, or is refused."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lab.arithmetic.arrays import formulas, moving
from lab.arithmetic.arrays.core import Array, array, find_engine
from lab.arithmetic.arrays.ufuncs import UFUNCS

FUNCTIONS = moving.FUNCTIONS | formulas.FUNCTIONS
REDUCTIONS: dict[tuple[np.ufunc, str], Callable[..., Any]] = {
    (np.add, "reduce"): np.sum,
    (np.multiply, "reduce"): np.prod,
    (np.maximum, "reduce"): np.max,
    (np.minimum, "reduce"): np.min,
    (np.add, "accumulate"): np.cumsum,
    (np.multiply, "accumulate"): np.cumprod,
}
# These reach us through `like=`.
CREATING = (np.zeros, np.ones, np.empty, np.full, np.eye, np.identity, np.arange, np.tri)
INSTEAD = {
    "qr": "lab.solvers.householder_qr",
    "cholesky": "lab.solvers.cholesky",
    "inv": "lab.solvers.invert",
    "pinv": "lab.solvers.pseudoinverse",
    "einsum": "@, np.vecdot or np.tensordot",
    **dict.fromkeys(("svd", "svdvals", "cond", "matrix_rank"), "lab.solvers.jacobi_svd"),
    **dict.fromkeys(("solve", "lstsq", "polyfit"), "lab.lstsq"),
}


def _refusal(name: str) -> TypeError:
    instead = INSTEAD.get(name.rpartition(".")[2], "operators and the supported NumPy functions")
    return TypeError(
        f"{name} cannot keep a lab array in its format; use {instead}, "
        "or leave the format on purpose with np.asarray(x)"
    )


def _check_dtype(dtype: Any, allowed: str = "") -> None:
    if dtype is not None and np.dtype(dtype).kind not in allowed:
        raise TypeError(
            "a lab array keeps its format, so leave out dtype=; use lab.array(x, arithmetic) "
            "to change format, or Arithmetic(accumulate=...) for wider sums"
        )


def _deliver(result: Any, out: Any, where: Any = ...) -> Any:
    if out is None:
        return result
    if not isinstance(out, Array) and (isinstance(result, Array) or out.dtype.kind not in "biu"):
        raise TypeError(
            "the result would leave its format for a plain array; make the target with "
            "np.zeros_like or lab.array, or write `a = a + x` for `a += x`"
        )
    out[where] = result
    return out


def array_ufunc(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    function = UFUNCS.get(ufunc)
    if function and method == "__call__" and not kwargs:
        return function(*inputs)
    _check_dtype(kwargs.pop("dtype", None))
    out, *others = kwargs.pop("out", (None,))
    if function is None or others:
        raise _refusal(f"np.{ufunc.__name__}")
    if isinstance(out, Array) and not any(isinstance(x, Array) for x in inputs):
        inputs = array(inputs[0], out.arithmetic), *inputs[1:]
    if (ufunc, method) in REDUCTIONS:
        return _deliver(REDUCTIONS[ufunc, method](*inputs, **{"axis": 0, **kwargs}), out)
    if method == "outer":
        inputs = _indexable(inputs[0])[(..., *[None] * np.ndim(inputs[1]))], inputs[1]
    elif method != "__call__":
        raise _refusal(f"np.{ufunc.__name__}.{method}")
    if "where" in kwargs and out is not None:
        where = np.broadcast_to(kwargs.pop("where"), out.shape)
        inputs = tuple(np.broadcast_to(_indexable(x), out.shape)[where] for x in inputs)
        return _deliver(function(*inputs), out, where)
    if kwargs and ufunc is not np.vecdot:
        raise _refusal(f"np.{ufunc.__name__} with {', '.join(kwargs)}=")
    return _deliver(function(*inputs, **kwargs), out)


def _indexable(value: Any) -> Any:
    if isinstance(value, Array):
        return value
    if isinstance(value, list | tuple) and find_engine(value):
        return array(value)
    return np.asarray(value)


def array_function(self: Array, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
    implementation = FUNCTIONS.get(function)
    if implementation is None:
        if function in (np.array, np.asarray) and len(args) == 1 and not kwargs:
            return array(args[0], self.arithmetic)
        if function in CREATING:
            return array(function(*args, **kwargs), self.arithmetic)
        raise _refusal(f"{function.__module__}.{function.__name__}".replace("numpy", "np", 1))
    if len(args) > 1:  # `dtype` and `out` may come by position.
        names = moving.parameters(function)[: len(args)]
        if "out" in names or "dtype" in names:
            first = min(names.index(name) for name in ("out", "dtype") if name in names)
            args, kwargs = (
                args[:first],
                dict(zip(names[first:], args[first:], strict=False)) | kwargs,
            )
    if "out" not in kwargs and "dtype" not in kwargs:
        try:
            return implementation(*args, **kwargs)
        except TypeError as error:
            _, unexpected, keyword = str(error).partition("unexpected keyword argument ")
            if unexpected:
                raise _refusal(f"np.{function.__name__} with {keyword}") from None
            raise
    kwargs = dict(kwargs)
    out, dtype = kwargs.pop("out", None), kwargs.pop("dtype", None)
    _check_dtype(dtype, "biu" if function.__name__.endswith("_like") else "")
    if dtype is not None:
        kwargs["dtype"] = dtype
    if isinstance(out, Array) and not find_engine([*args, *kwargs.values()]):
        args = array(args[0], out.arithmetic), *args[1:]
    return _deliver(implementation(*args, **kwargs), out)


Array.__array_ufunc__ = array_ufunc
Array.__array_function__ = array_function

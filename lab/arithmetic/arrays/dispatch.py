"""NumPy's two protocols: every call on a lab array stays in its format, or is refused."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from lab import extensions
from lab.arithmetic.arrays import formulas, moving, products, reductions
from lab.arithmetic.arrays.core import Array
from lab.arithmetic.arrays.operands import array, find_engine
from lab.arithmetic.arrays.signatures import Function, first_option, keywords, parameters
from lab.arithmetic.arrays.ufuncs import BASIC, UFUNCS, basic_into
from lab.arithmetic.kinds import Exacts, Mask, Numbers

FUNCTIONS = moving.FUNCTIONS | reductions.FUNCTIONS | products.FUNCTIONS | formulas.FUNCTIONS
REDUCTIONS: dict[tuple[np.ufunc, str], Function] = {
    (np.add, "reduce"): np.sum,
    (np.multiply, "reduce"): np.prod,
    (np.maximum, "reduce"): np.max,
    (np.minimum, "reduce"): np.min,
    (np.add, "accumulate"): np.cumsum,
    (np.multiply, "accumulate"): np.cumprod,
}
# These reach us through `like=`.
CREATING = (np.zeros, np.ones, np.empty, np.full, np.eye, np.identity, np.arange, np.tri)


class Unsupported(TypeError):
    """A call that would have to leave the format."""

    def __init__(self, call: str) -> None:
        super().__init__(call)
        self.call = call

    def __str__(self) -> str:
        return (
            f"{self.call} cannot keep a lab array in its format; use operators and the supported "
            "NumPy functions, or leave the format on purpose with np.asarray(x)"
        )


def _check_dtype(dtype: DTypeLike | None, allowed: str = "") -> None:
    if dtype is not None and np.dtype(dtype).kind not in allowed:
        raise TypeError(
            "a lab array keeps its format, so leave out dtype=; use lab.array(x, arithmetic) "
            "to change format, or Arithmetic(accumulate=...) for wider sums"
        )


def _deliver(
    result: Array | Exacts, out: Array | Exacts | None, where: Mask | None = None
) -> object:
    if out is None:
        return result
    if not isinstance(out, Array) and (isinstance(result, Array) or out.dtype.kind not in "biu"):
        raise TypeError(
            "the result would leave its format for a plain array; make the target with "
            "np.zeros_like or lab.array, or write `a = a + x` for `a += x`"
        )
    out[... if where is None else where] = result
    return out


def _fitted(result: Any, out: Array | Exacts | None, broadcasts: bool = False) -> object:
    """Only an elementwise result may be repeated to fill its target."""
    if out is not None:
        shape = np.shape(result)
        if out.shape != (np.broadcast_shapes(shape, out.shape) if broadcasts else shape):
            raise ValueError(f"a result of shape {shape} does not fit out=, of shape {out.shape}")
    return _deliver(result, out)


def call_ufunc(
    ufunc: np.ufunc, method: str, inputs: tuple[Numbers, ...], kwargs: dict[str, Any]
) -> object:
    function = UFUNCS.get(ufunc)
    if function and method == "__call__" and not kwargs:
        return function(*inputs)
    out, *others = kwargs.pop("out", (None,))
    direct = type(out) is Array and method == "__call__" and not kwargs
    if direct and ufunc in BASIC and find_engine(inputs) is out._engine:
        return basic_into(out, BASIC[ufunc], *inputs)
    _check_dtype(kwargs.pop("dtype", None))
    if function is None or others:
        raise Unsupported(f"np.{ufunc.__name__}")
    if isinstance(out, Array) and not any(isinstance(x, Array) for x in inputs):
        inputs = array(inputs[0], out.arithmetic), *inputs[1:]
    if (ufunc, method) in REDUCTIONS:
        axis = 0 if _indexable(inputs[0]).ndim or method != "reduce" else None
        return _fitted(REDUCTIONS[ufunc, method](*inputs, **{"axis": axis, **kwargs}), out)
    if method == "outer":
        x, y = map(_indexable, inputs)
        inputs = x.reshape(x.shape + (1,) * y.ndim), inputs[1]
    elif method != "__call__":
        raise Unsupported(f"np.{ufunc.__name__}.{method}")
    if kwargs.keys() == {"where"} and out is not None and not ufunc.signature:
        where = np.zeros(out.shape, bool)
        np.copyto(where, True, where=kwargs["where"])  # NumPy decides what may serve as a mask.
        inputs = tuple(np.broadcast_to(_indexable(x), out.shape)[where] for x in inputs)
        return _deliver(function(*inputs), out, where)
    if kwargs and not kwargs.keys() <= (keywords(function) or set() if ufunc.signature else set()):
        raise Unsupported(f"np.{ufunc.__name__} with {', '.join(kwargs)}=")
    return _fitted(function(*inputs, **kwargs), out, broadcasts=not ufunc.signature)


def _indexable(value: Numbers) -> Array | Exacts:
    if isinstance(value, Array):
        return value
    return array(value) if find_engine([value]) else np.asarray(value)


def call_function(
    function: Function, args: tuple[Any, ...], kwargs: Mapping[str, Any], like: Array
) -> object:
    implementation = FUNCTIONS.get(function)
    if implementation is None:
        if function in (np.array, np.asarray) and len(args) == 1 and not kwargs:
            return array(args[0], like.arithmetic)
        if function in CREATING:
            return array(function(*args, **kwargs), like.arithmetic)
        implementation = extensions.implementation_of(function)
    if implementation is None:
        raise Unsupported(_name(function))
    if len(args) > (first := first_option(function)):  # `dtype` and `out` may come by position.
        kwargs = {**dict(zip(parameters(function)[first:], args[first:], strict=False)), **kwargs}
        args = args[:first]
    if not kwargs:
        return implementation(*args)
    options = dict(kwargs)
    out, dtype = options.pop("out", None), options.pop("dtype", None)
    if dtype is not None:
        _check_dtype(dtype, "biu" if function in moving.LIKE else "")
        options["dtype"] = dtype
    if (accepted := keywords(implementation)) and not options.keys() <= accepted:
        raise Unsupported(f"{_name(function)} with {', '.join(options.keys() - accepted)}=")
    if out is None:
        return implementation(*args, **options)
    if isinstance(out, Array) and not find_engine([*args, *options.values()]):
        args = array(args[0], out.arithmetic), *args[1:]
    return _fitted(implementation(*args, **options), out, broadcasts=function is np.clip)


def _name(function: Function) -> str:
    return f"{function.__module__}.{function.__name__}".replace("numpy", "np", 1)

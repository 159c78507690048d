"""NumPy's constructors and conversions."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from lab.arithmetic import Array, Scalar, arithmetic_of, array
from lab.arithmetic.arrays.core import Order
from lab.arithmetic.arrays.signatures import Function
from lab.arithmetic.kinds import Shape
from lab.emulation.places import refusal
from lab.emulation.values import COMPLEX, Value, converted, is_complex, leaves, mapped, whole

if TYPE_CHECKING:
    from lab.emulation.machine import Machine


def as_array(machine: Machine, values: Value, dtype: DTypeLike | None = None) -> Value:
    """`np.asarray`: a lab array if it holds floats, and otherwise NumPy's own."""
    if type(values) is not Array:
        values = machine.together(mapped(partial(_part, machine), values))
    own = arithmetic_of(values)
    if own is None:
        if any(map(is_complex, leaves(values))):
            raise refusal(COMPLEX)
        wanted = dtype is not None and machine.arithmetic_for(dtype)
        if wanted:  # Integers and text are rounded once, from their exact values.
            return array(
                values if isinstance(values, list | tuple) else np.asarray(values), wanted
            )[...]
        return machine.fresh(np.asarray(values, dtype))
    if not isinstance(values, Array):
        values = array(values)
    wanted = own if dtype is None else machine.arithmetic_for(dtype)
    result = converted(values, wanted) if wanted else whole(values, dtype)  # type: ignore[arg-type]
    return result[...] if isinstance(result, Scalar) else result


def _part(machine: Machine, value: Value) -> Value:
    if machine.calls.follows(getattr(type(value), "__array__", None)):
        return machine.callee(value.__array__)()
    if isinstance(value, np.ndarray) and value.dtype == object and arithmetic_of(value.tolist()):
        return array(value.tolist())
    if isinstance(value, deque) or _is_own_sequence(machine, value):
        return [mapped(partial(_part, machine), x) for x in machine.iterable(value)]
    return machine.read(value)


def _is_own_sequence(machine: Machine, value: object) -> bool:
    kind = type(value)
    return hasattr(kind, "__len__") and machine.calls.follows(getattr(kind, "__getitem__", None))


def _array(
    machine: Machine, object: Value, dtype: DTypeLike | None = None, *, copy: bool | None = True,
    order: Order | None = "K", subok: bool = False, ndmin: int = 0,
) -> Value:  # fmt: skip
    result = as_array(machine, object, dtype)
    if copy or (order in ("C", "F") and not np.shares_memory(result.ravel(order), result)):
        result = result.copy(order or "K")
    return (
        result.reshape((1,) * (ndmin - result.ndim) + result.shape)
        if ndmin > result.ndim
        else result
    )


def _asarray(
    machine: Machine,
    a: Value,
    dtype: DTypeLike | None = None,
    order: Order | None = None,
    *,
    copy: bool | None = None,
) -> Value:
    return _array(machine, a, dtype, copy=copy, order=order)


def astype(
    machine: Machine, x: Value, dtype: DTypeLike, order: Order = "K", *, copy: bool = True
) -> Value:
    result = _array(machine, x, np.dtype(dtype), copy=copy, order=order)
    return result[()] if isinstance(x, Scalar | np.generic) else result


def _made(function: Function, machine: Machine, /, *args: Value, **kwargs: Value) -> Value:
    """An array of zeros and ones, which every format holds."""
    result = function(*args, **kwargs)
    wanted = machine.arithmetic_for(result.dtype)
    return array(result, wanted)[...] if wanted else result


def _full(
    machine: Machine,
    shape: int | Shape,
    fill_value: Value,
    dtype: DTypeLike | None = None,
    order: Order = "C",
) -> Value:
    return np.broadcast_to(as_array(machine, fill_value, dtype), shape).copy(order)


def _full_like(
    machine: Machine, a: Value, fill_value: Value, dtype: DTypeLike | None = None,
    order: Order = "K", subok: bool = True, shape: int | Shape | None = None,
) -> Value:  # fmt: skip
    model = as_array(machine, a)
    if dtype is not None or not isinstance(model, Array):
        dtype = model.dtype if dtype is None else dtype
        model = as_array(machine, np.zeros_like(model, bool), dtype)
    result = np.zeros_like(model, order=order, shape=shape)
    machine.target(result)[...] = machine.deeply(fill_value)
    return result


def _fromiter(machine: Machine, iter: Iterable[Value], dtype: DTypeLike, count: int = -1) -> Value:
    items = machine.iterable(iter)
    return as_array(
        machine,
        list(items) if count < 0 else [x for _, x in zip(range(count), items, strict=False)],
        dtype,
    )


def _scalar(kind: type, machine: Machine, value: Value = 0, /) -> Value:
    return as_array(machine, value, kind)[()]


def _like(value: int, machine: Machine, a: Value, *args: Value, **kwargs: Value) -> Value:
    return _full_like(machine, a, value, *args, **kwargs)


_SCALARS = {kind for kind in np.sctypeDict.values() if issubclass(kind, np.number | np.bool_)}
TABLE: dict[object, Function] = {
    **{f: partial(_made, f) for f in (np.zeros, np.ones, np.eye, np.identity, np.tri)},
    **{kind: partial(_scalar, kind) for kind in _SCALARS - {np.timedelta64}},
    np.empty: partial(_made, np.zeros),
    np.ndarray: partial(_made, np.zeros),
    np.array: _array,
    np.asarray: _asarray,
    np.asanyarray: _asarray,
    np.asarray_chkfinite: _asarray,
    np.ascontiguousarray: partial(_asarray, order="C"),
    np.asfortranarray: partial(_asarray, order="F"),
    np.astype: astype,
    np.full: _full,
    np.full_like: _full_like,
    np.zeros_like: partial(_like, 0),
    np.empty_like: partial(_like, 0),
    np.ones_like: partial(_like, 1),
    np.fromiter: _fromiter,
}

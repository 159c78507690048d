"""Copy a function's arguments onto a tape."""

import copy
import random
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from enum import Enum
from functools import partial
from inspect import getmembers_static, ismemberdescriptor
from numbers import Integral, Number
from types import SimpleNamespace
from typing import TypeAlias

import numpy as np

from lab.analysis.tracing.tracer import Tracer
from lab.arithmetic import Array, Scalar
from lab.arithmetic.arrays.core import wrap
from lab.arithmetic.arrays.floats import Float
from lab.emulation.mirrors import is_view, view_in
from lab.emulation.packages import is_followed
from lab.emulation.values import Value, is_float_array, leaves

Key: TypeAlias = tuple[object, ...]  # the way to a part of a nested value
CHANGEABLE = np.ndarray, np.random.Generator, np.random.RandomState, random.Random


def rebuilt(
    change: Callable[[Value, Key], Value], value: Value, key: Key = (), seen: Value = None
) -> Value:
    """A copy of nested containers and of the user's own objects, with their leaves changed.

    In a key, an `int` is a place in a list. What was one object stays one.
    """
    seen = {} if seen is None else seen
    if id(value) in seen:
        return seen[id(value)]
    if isinstance(value, tuple):
        parts = [rebuilt(change, x, (*key, str(i)), seen) for i, x in enumerate(value)]
        return getattr(value, "_make", tuple)(parts)
    own = isinstance(value, SimpleNamespace) or is_dataclass(value) or is_followed(type(value))
    own = own and not isinstance(value, type | Enum)
    if not (own or isinstance(value, list | deque | dict)):
        return change(value, key)
    seen[id(value)] = result = copy.copy(value)
    if isinstance(result, list | deque):
        result.clear()
        result.extend([rebuilt(change, x, (*key, i), seen) for i, x in enumerate(value)])
    elif isinstance(result, dict):
        for i, (name, x) in enumerate(value.items()):  # A float prints otherwise in a shadow.
            step = repr(name) if isinstance(name, str | int) else f"key {i}"
            result[name] = rebuilt(change, x, (*key, step), seen)
    else:
        slots = (name for name, _ in getmembers_static(type(value), ismemberdescriptor))
        for name in (*getattr(value, "__dict__", ()), *filter(partial(hasattr, value), slots)):
            object.__setattr__(
                result, name, rebuilt(change, getattr(value, name), (*key, name), seen)
            )
    return result


def is_list_of_numbers(value: object) -> bool:
    return isinstance(value, list | tuple) and all(
        isinstance(x, Number | Array) for x in leaves(value)
    )


def as_floats(value: Value) -> Value:
    """With floats in place of its integers, or the value itself if it has none."""

    def leaf(x: Value, key: Key = ()) -> Value:
        if isinstance(x, np.ndarray) and x.dtype.kind in "iu":
            return x.astype(float)
        whole = isinstance(x, Integral) and not isinstance(x, bool)
        return float(x) if whole and abs(x) < 2**1000 else x

    return value if all(leaf(x) is x for x in leaves(value)) else rebuilt(leaf, value)


class Arguments:
    """Makes each float a node. A second run takes their values from `stored`, in turn."""

    def __init__(self, tracer: Tracer, stored: Iterator[Value] | None, as_arrays: bool) -> None:
        self.tracer, self.stored, self.as_arrays = tracer, stored, as_arrays
        self.copies: dict[int, Value] = {}

    def keep_overlaps(self, arguments: list[Value]) -> None:
        """Arrays that share memory must go on sharing it, so their whole base is stored."""
        arrays = list(filter(is_float_array, arguments))
        for x in filter(is_view, arrays):
            if any(y is not x and np.shares_memory(x, y) for y in arrays):
                self.copies[id(x)] = view_in(x, self(x.base))

    def __call__(self, argument: Value) -> Value:
        tape = self.tracer.tape
        if self.as_arrays and is_list_of_numbers(argument):
            result = self._traced(rebuilt(lambda x, _: _exactly(x), argument))
        else:
            result = rebuilt(self._leaf, argument, (), self.copies)
        tape.arguments = len(tape.steps)
        tape.ends.append(tape.size)
        return result

    def _traced(self, value: Value) -> Array:
        given = next(self.stored) if self.stored else _exactly(value)
        return wrap(self.tracer.store(given), self.tracer)

    def _leaf(self, value: Value, key: Key) -> Value:
        own: Value
        numpy = isinstance(value, np.floating) or is_float_array(value)
        if numpy or type(value) in (Array, Scalar):
            own = self._traced(value)
        elif isinstance(value, Number | Float) and not isinstance(value, Integral | complex):
            own = Float.of(self._traced(value))
        else:
            own = copy.deepcopy(value) if isinstance(value, CHANGEABLE) else value
        if isinstance(value, Array | np.ndarray):  # Equal numbers may well be one object.
            self.copies[id(value)] = own
        return own


def _exactly(value: Value) -> Value:
    return value.exact() if isinstance(value, Array) else value

"""Make lab arrays, and bring the operands of one operation to one engine."""

from collections.abc import Iterable

import numpy as np
from numpy import ndarray

from lab.arithmetic import codes
from lab.arithmetic.arrays.core import Array, wrap
from lab.arithmetic.engines.choice import engine_for
from lab.arithmetic.engines.interface import Data, Engine
from lab.arithmetic.kinds import Numbers
from lab.arithmetic.settings import Arithmetic, ArithmeticLike


class Mixed(TypeError):
    """Two arithmetics met in one operation."""


def array(values: Numbers, arithmetic: ArithmeticLike | None = None) -> Array:
    """Round `values`, once, into a new lab array.

    Without an `arithmetic`, lab arrays keep theirs and plain numbers become float64.

    >>> x = array([0.1, 0.2, 0.3], "float16")
    >>> float(np.sqrt(x @ x) / 3)
    0.124755859375
    """
    source = find_engine([values])
    engine = engine_for(arithmetic or (source.arithmetic if source else "float64"))
    if isinstance(values, Array):
        return wrap(engine.convert(values._data, values._engine), engine)
    if source and arithmetic is None:
        return wrap(data_in(engine, values), engine)
    if source and isinstance(values, (list, tuple)):
        return wrap(np.array([array(part, engine.arithmetic)._data for part in values]), engine)
    return wrap(engine.store(values), engine)


def fma(x: Numbers, y: Numbers, z: Numbers) -> Array:
    """The fused multiply-add: x y + z, rounded only once."""
    engine, operands = unite(x, y, z)
    return wrap(engine.apply(codes.FMA, *operands), engine)


def data_in(engine: Engine, value: Numbers, compared: bool = False) -> Data:
    """An operand as `engine` holds it. Plain numbers are rounded; other arithmetics refused."""
    if isinstance(value, Array):
        source = value._engine
        if source is engine:
            return value._data
        if source.arithmetic != engine.arithmetic:
            raise Mixed(
                f"cannot mix {engine.arithmetic} with {source.arithmetic}; "
                "convert one of them with lab.array(x, arithmetic)"
            )
        return engine.take_over(value._data, source)
    if isinstance(value, (list, tuple)) and find_engine(value):
        return np.array([data_in(engine, part, compared) for part in value])
    return engine.bound(value) if compared else engine.store(value)


def find_engine(values: Iterable[object]) -> Engine | None:
    """The engine of the first lab array among possibly nested values, if there is one."""
    found = None
    for value in values:
        if isinstance(value, Array):
            engine: Engine | None = value._engine
        elif isinstance(value, (list, tuple)):
            engine = find_engine(value)
        else:
            continue
        if engine and (found is None or engine.priority > found.priority):
            found = engine
    return found


def arithmetic_of(*values: object) -> Arithmetic | None:
    """That of the first lab array among possibly nested values, if there is one."""
    engine = find_engine(values)
    return engine.arithmetic if engine else None


def unite(*operands: Numbers, compared: bool = False) -> tuple[Engine, list[Data]]:
    """The engine that operands share, and their data in it."""
    first, last = operands[0], operands[-1]
    if len(operands) <= 2 and isinstance(first, Array):  # The usual cases come first, for speed.
        own = first._engine
        if isinstance(last, Array) and last._engine is own:
            return own, [first._data, last._data][: len(operands)]
        if type(last) is float or type(last) is int:
            return own, [first._data, own.bound(last) if compared else own.store(last)]
    engine = find_engine(operands)
    if engine is None:
        raise TypeError("at least one operand must be a lab array; make it with lab.array")
    return engine, [data_in(engine, operand, compared) for operand in operands]


def _unpickle(values: Data, arithmetic: Arithmetic) -> Array:
    engine = engine_for(arithmetic)
    if isinstance(values, ndarray):  # joblib and Dask hand over read-only maps of memory.
        values = np.require(values, engine.dtype, ("E", "A", "W"))
    return wrap(engine.adopt(values), engine)


_unpickle.__module__ = "lab.arithmetic.arrays"  # the name in every stored pickle

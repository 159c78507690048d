"""NumPy functions that move, choose or inspect numbers without computing new ones.

NumPy does the work, on the engine's own data. Each table gives the parameters that hold
numbers, where they are not just the first; a star marks a sequence of arrays, and two mark
nested lists of them.
"""

from collections.abc import Callable, Iterable
from functools import cache, partial
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from lab.arithmetic.arrays.core import Array, Order, wrap
from lab.arithmetic.arrays.operands import data_in, find_engine
from lab.arithmetic.arrays.signatures import Function, parameters
from lab.arithmetic.engines.interface import Data, Engine
from lab.arithmetic.kinds import Exacts, Numbers, Shape

MOVING = """
    reshape ravel transpose matrix_transpose linalg.matrix_transpose swapaxes moveaxis rollaxis
    squeeze expand_dims broadcast_to flip fliplr flipud rot90 roll tile repeat take
    take_along_axis diagonal linalg.diagonal delete copy split array_split hsplit vsplit
    dsplit unstack atleast_1d atleast_2d atleast_3d broadcast_arrays meshgrid
    lib.stride_tricks.sliding_window_view compress:a extract:arr where:x,y append:arr,values
    insert:arr,values concatenate:* stack:* vstack:* hstack:* dstack:* column_stack:* block:**
    copyto:dst,src put:a,v put_along_axis:arr,values putmask:a,values fill_diagonal:a,val
"""
FILLING = "diag diagflat triu tril resize"
SELECTING = """
    max:a,initial min:a,initial amax:a,initial amin:a,initial nanmax:a,initial nanmin:a,initial
    sort partition clip:a,a_min,a_max,min,max
"""
INSPECTING = """
    argmax argmin nanargmax nanargmin argsort argpartition nonzero flatnonzero argwhere
    count_nonzero any all isposinf isneginf isreal iscomplex searchsorted:a,v array_equal:a1,a2
    array_equiv:a1,a2 isin:element,test_elements
"""
MEASURING = """
    shape ndim size triu_indices_from tril_indices_from diag_indices_from
    shares_memory:a,b may_share_memory:a,b
"""
WRITING = (np.copyto, np.put, np.put_along_axis, np.putmask, np.fill_diagonal)

OPTIONAL = ("initial", "a_min", "a_max", "min", "max")  # Elsewhere, None is no number.

Runner = Callable[[Engine, Function, list[Data]], object]


@cache
def _holding(function: Function, holders: str, count: int, named: tuple[str, ...]) -> list[str]:
    """For each argument of a call, the name of its parameter; with a star if it holds numbers."""
    names = parameters(function)
    wanted = names[:1] if holders in ("", "*", "**") else holders.split(",")
    return ["*" * (name in wanted) + name for name in [*(names + [""] * count)[:count], *named]]


def _on_data(function: Function, holders: str, run: Runner, /, *args: Any, **kwargs: Any) -> object:
    """Call `function` through `run`, with the engine's data in place of the numbers."""
    values, places = [*args, *kwargs.values()], []
    if holders in ("", "*") and args and not find_engine(values[1:]):  # the usual case, for speed
        first, *rest = args
        if (holders or type(first) is Array) and (own := find_engine([first])):
            data = _each_in(own, first) if holders else first._data
            return run(own, lambda data: function(data, *rest, **kwargs), [data])
    for i, name in enumerate(_holding(function, holders, len(args), tuple(kwargs))):
        if name[:1] == "*":
            places += [i] * (values[i] is not None or name[1:] not in OPTIONAL)
        elif isinstance(values[i], Array):
            if name not in ("condition", "mask"):
                raise TypeError(f"{name} of np.{function.__name__} cannot be a lab array")
            values[i] = values[i] != 0
    if function in WRITING and type(values[places[0]]) is not Array:
        raise TypeError(f"np.{function.__name__} would write outside the format; use lab.array")

    def call(*data: Data) -> object:
        for i, part in zip(places, data, strict=True):
            values[i] = part
        named = dict(zip(kwargs, values[len(args) :], strict=True)) if kwargs else kwargs
        return function(*values[: len(args)], **named)

    numbers = [values[i] for i in places]
    engine = find_engine(numbers)
    if engine is None:  # Only the condition was a lab array.
        chosen = call(*numbers)
        if isinstance(chosen, np.ndarray) and chosen.dtype.kind == "f":
            engine = find_engine([*args, *kwargs.values()])
            return engine and wrap(engine.store(chosen), engine)
        return chosen
    if holders in ("*", "**"):
        return run(engine, call, [(_each_in if holders == "*" else _nested_in)(engine, *numbers)])
    compared = run is _select or run is _inspect
    return run(engine, call, [data_in(engine, x, compared) for x in numbers])


def _each_in(engine: Engine, arrays: Iterable[Numbers]) -> list[Data]:
    return [data_in(engine, part) for part in arrays]


def _nested_in(engine: Engine, part: Numbers) -> Data:
    return (
        [_nested_in(engine, x) for x in part] if isinstance(part, list) else data_in(engine, part)
    )


def _move(engine: Engine, call: Function, data: list[Data]) -> object:
    moved = call(*data)
    if isinstance(moved, (list, tuple)):
        return type(moved)(wrap(part, engine) for part in moved)
    return None if moved is None else wrap(moved, engine)


def _select(engine: Engine, call: Function, data: list[Data]) -> Array:
    chosen = engine.select(call, *data)
    return wrap(engine.settle(chosen) if data[1:] else chosen, engine)


def _inspect(engine: Engine, call: Function, data: list[Data]) -> object:
    return engine.inspect(call, *data)


def _table(entries: str, run: Runner) -> dict[Function, Function]:
    table: dict[Function, Function] = {}
    for entry in entries.split():
        name, _, holders = entry.partition(":")
        function = attrgetter(name)(np)
        table[function] = partial(_on_data, function, holders, run)
    return table


def _full_like(
    a: Array,
    fill_value: Numbers,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: int | Shape | None = None,
) -> Array | Exacts:
    if dtype is not None:  # Only integers and booleans get this far.
        return np.full_like(a._data, fill_value, dtype, order, shape=shape)
    result = np.empty_like(a._data, None, order, shape=shape)
    result[...] = data_in(a._engine, fill_value)
    return wrap(result, a._engine)


LIKE: dict[Function, Function] = {
    np.full_like: _full_like,
    np.ones_like: lambda a, *args, **kwargs: _full_like(a, 1, *args, **kwargs),
    np.zeros_like: lambda a, *args, **kwargs: _full_like(a, 0, *args, **kwargs),
    np.empty_like: lambda a, *args, **kwargs: _full_like(a, 0, *args, **kwargs),
}
FUNCTIONS: dict[Function, Function] = {
    **_table(MOVING, _move),
    **_table(FILLING, lambda engine, call, data: wrap(engine.filled(call(*data)), engine)),
    **_table(SELECTING, _select),
    **_table(INSPECTING, _inspect),
    **_table(MEASURING, lambda engine, call, data: call(*data)),
    **LIKE,
    np.real: lambda val: val,
    np.isrealobj: lambda x: True,
    np.iscomplexobj: lambda x: False,
}

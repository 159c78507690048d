"""NumPy functions that move, choose or inspect numbers without computing new ones.

NumPy does the work, on the engine's own data. Each table gives the parameters that hold
numbers, where they are not just the first; a star marks a sequence of arrays, and two mark
nested lists of them.
"""

import inspect
from collections.abc import Callable
from functools import cache, partial
from operator import attrgetter
from typing import Any

import numpy as np

from lab.arithmetic.arrays.core import Array, data_in, find_engine, wrap
from lab.arithmetic.engines.interface import Data, Engine

MOVING = """
    reshape ravel transpose matrix_transpose linalg.matrix_transpose swapaxes moveaxis rollaxis
    squeeze expand_dims broadcast_to flip fliplr flipud rot90 roll tile repeat take
    take_along_axis diagonal linalg.diagonal delete copy real split array_split hsplit vsplit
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
    shape ndim size isrealobj iscomplexobj triu_indices_from tril_indices_from diag_indices_from
    shares_memory:a,b may_share_memory:a,b
"""
WRITING = (np.copyto, np.put, np.put_along_axis, np.putmask, np.fill_diagonal)

Runner = Callable[[Engine, Callable[..., Any], list[Data]], Any]


@cache
def parameters(function: Callable[..., Any]) -> list[str]:
    """The names of a function's positional parameters; all alike if it takes `*arrays`."""
    found = list(inspect.signature(function).parameters.values())
    if found[0].kind is inspect.Parameter.VAR_POSITIONAL:
        return [found[0].name] * 64
    return [each.name for each in found if each.kind is not inspect.Parameter.KEYWORD_ONLY]


def _on_data(function: Any, holders: str, run: Runner, /, *args: Any, **kwargs: Any) -> Any:
    """Call `function` through `run`, with the engine's data in place of the numbers."""
    names = parameters(function)
    wanted = names[:1] if holders in ("", "*", "**") else holders.split(",")
    arguments: dict[Any, Any] = dict(enumerate(args)) | kwargs
    keys = []
    for key, value in arguments.items():
        name = names[key] if isinstance(key, int) and key < len(names) else key
        if name in wanted and value is not None:
            keys.append(key)
        elif isinstance(value, Array):
            if name not in ("condition", "mask"):
                raise TypeError(f"{name} of np.{function.__name__} cannot be a lab array")
            arguments[key] = value != 0
    if function in WRITING and type(arguments[keys[0]]) is not Array:
        raise TypeError(f"np.{function.__name__} would write outside the format; use lab.array")

    def call(*data: Data) -> Any:
        given = arguments | dict(zip(keys, data, strict=True))
        positional = [given.pop(i) for i in range(len(args))]
        return function(*positional, **given)

    numbers = [arguments[key] for key in keys]
    engine = find_engine(numbers)
    if engine is None:  # Only the condition was a lab array.
        chosen = call(*numbers)
        if isinstance(chosen, np.ndarray) and chosen.dtype.kind == "f":
            engine = find_engine([*args, *kwargs.values()])
            return engine and wrap(engine.store(chosen), engine)
        return chosen
    convert = {"*": _each_in, "**": _nested_in}.get(holders, data_in)
    return run(engine, call, [convert(engine, value) for value in numbers])


def _each_in(engine: Engine, arrays: Any) -> list[Data]:
    return [data_in(engine, part) for part in arrays]


def _nested_in(engine: Engine, part: Any) -> Any:
    return (
        [_nested_in(engine, x) for x in part] if isinstance(part, list) else data_in(engine, part)
    )


def _move(engine: Engine, call: Callable[..., Any], data: list[Data]) -> Any:
    moved = call(*data)
    if isinstance(moved, list | tuple):
        return type(moved)(wrap(part, engine) for part in moved)
    return None if moved is None else wrap(moved, engine)


def _table(entries: str, run: Runner) -> dict[Any, Callable[..., Any]]:
    table: dict[Any, Callable[..., Any]] = {}
    for entry in entries.split():
        name, _, holders = entry.partition(":")
        function = attrgetter(name)(np)
        table[function] = partial(_on_data, function, holders, run)
    return table


def _full_like(a: Array, fill_value: Any, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
    if dtype is not None:  # Only integers and booleans get this far.
        return np.full_like(a._data, fill_value, dtype, *args, **kwargs)
    engine = a._engine
    result = np.empty_like(a._data, None, *args, **kwargs)
    result[...] = data_in(engine, fill_value)
    return wrap(result, engine)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **_table(MOVING, _move),
    **_table(FILLING, lambda engine, call, data: wrap(engine.filled(call(*data)), engine)),
    **_table(SELECTING, lambda engine, call, data: wrap(engine.select(call, *data), engine)),
    **_table(INSPECTING, lambda engine, call, data: engine.inspect(call, *data)),
    **_table(MEASURING, lambda engine, call, data: call(*data)),
    np.full_like: _full_like,
    np.ones_like: lambda a, *args, **kwargs: _full_like(a, 1, *args, **kwargs),
    np.zeros_like: lambda a, *args, **kwargs: _full_like(a, 0, *args, **kwargs),
    np.empty_like: lambda a, *args, **kwargs: _full_like(a, 0, *args, **kwargs),
}

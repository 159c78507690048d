"""Compile the text of a program, together with the steps that it names."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple, get_type_hints

import numba

from lab.arithmetic.compiled.compiler import OPTIONS, building_block
from lab.arithmetic.compiled.programs import bridge
from lab.arithmetic.compiled.programs.layout import BLANK, Number
from lab.arithmetic.compiled.programs.steps import STEPS

Example = int | float | tuple["Example", ...]  # a value that stands for its type
EXAMPLES: dict[object, object] = {int: 0, bool: False, Number: BLANK, type(None): None}


class Routine(NamedTuple):
    """A function in Python's syntax, which calls steps, itself and the routines before it."""

    name: str
    text: str
    parameters: tuple[Example, ...]
    result: Example


@cache
def _step(function: Callable[..., object]) -> object:
    *parameters, result = (numba.typeof(EXAMPLES[x]) for x in get_type_hints(function).values())
    return building_block(function, result(*parameters))


@lru_cache(maxsize=256)
def linked(routines: tuple[Routine, ...]) -> Callable[[int], int]:
    """The last routine, which takes the address of the state."""
    names = {name: getattr(bridge, name) for name in ("load", "store", "ask", "fail", "recall")}
    for routine in routines:
        exec(routine.text, names)
        function, inner = names[routine.name], routine is not routines[-1]
        names |= {f.__name__: _step(f) for f in STEPS if f.__name__ in function.__code__.co_names}
        options = {"no_cpython_wrapper": inner, "no_cfunc_wrapper": True, "no_rewrites": True}
        names[routine.name] = dispatcher = numba.njit(**OPTIONS, **options)(function)
        parameters = map(numba.typeof, routine.parameters)
        entry: Callable[[int], int] = dispatcher.compile(numba.typeof(routine.result)(*parameters))
        dispatcher.disable_compile()
    return entry

"""The parameters of NumPy's functions, and of those that stand in for them."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np

# NumPy's functions take and give almost anything.
Function: TypeAlias = Callable[..., Any]

# Before NumPy 2.4, functions written in C have no signature to ask for.
WRITTEN_IN_C: dict[Function, str] = {
    np.where: "condition x y",
    np.concatenate: "arrays axis out",
    np.dot: "a b out",
    np.inner: "a b",
    np.vdot: "a b",
    np.copyto: "dst src casting where",
    np.putmask: "a mask values",
    np.empty_like: "prototype dtype order subok shape",
    np.shares_memory: "a b max_work",
    np.may_share_memory: "a b max_work",
}


@cache
def parameters(function: Function) -> list[str]:
    """The names of a function's positional parameters; all alike if it takes `*arrays`."""
    if function in WRITTEN_IN_C:
        return WRITTEN_IN_C[function].split()
    found = list(inspect.signature(function).parameters.values())
    if found[0].kind is inspect.Parameter.VAR_POSITIONAL:
        return [found[0].name] * 64
    return [each.name for each in found if each.kind is not inspect.Parameter.KEYWORD_ONLY]


@cache
def keywords(implementation: Function) -> frozenset[str] | None:
    """The names that a function of ours accepts, or None if it takes any."""
    found = inspect.signature(implementation).parameters
    anything = any(each.kind is inspect.Parameter.VAR_KEYWORD for each in found.values())
    return None if anything else frozenset(found)


@cache
def first_option(function: Function) -> int:
    """The position of `dtype` or `out`, whichever comes first, or else one beyond all."""
    names = parameters(function)
    return next((i for i, name in enumerate(names) if name in ("dtype", "out")), len(names))

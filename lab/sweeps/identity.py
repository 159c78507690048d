"""Descriptions of values and functions that are the same in every process and every run."""

import inspect
from collections.abc import Iterator
from functools import partial
from numbers import Number
from types import CodeType
from typing import Any

import joblib
import numpy as np

from lab.arithmetic import Arithmetic, Array, Format

# Lists and dicts are left out: a trial that holds one is usually writing to it.
CONSTANTS = (Number, str, tuple, range, np.ndarray, Array, Arithmetic, Format)


def name_of(value: Any) -> str:
    """What fixes a point's random numbers. Equal numbers share it; an edited function keeps it."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, Number | str | Arithmetic | Format | None):
        return str(value)
    if isinstance(value, list | tuple):
        return repr(list(map(name_of, value)))
    if isinstance(value, partial):
        return name_of([value.func, value.args, sorted(value.keywords.items())])
    return value.__qualname__ if inspect.isfunction(value) else str(joblib.hash(value))


def describe_value(value: Any, seen: tuple[Any, ...] = ()) -> Any:
    """What a cached result depends on."""
    if isinstance(value, list | tuple):
        return [describe_value(part, seen) for part in value]
    if inspect.isfunction(value) or isinstance(value, partial):
        return name_of(value) if value in seen else describe_code(value, seen)
    return type(value).__name__, name_of(value)


def describe_code(function: Any, seen: tuple[Any, ...] = ()) -> list[Any]:
    """A function's code, with the constants it reads and the helpers it calls in its own module."""
    if isinstance(function, partial):
        bound = function.args, sorted(function.keywords.items())
        return [describe_code(function.func, seen), describe_value(bound)]
    if not inspect.isfunction(function):
        return [joblib.hash(function)]
    codes = list(_nested(function.__code__))
    parts: list[Any] = [
        (code.co_code, code.co_names, [_constant(c) for c in code.co_consts]) for code in codes
    ]
    reads = [function.__globals__.get(name) for code in codes for name in code.co_names]
    reads += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for value in [*reads, *inspect.getclosurevars(function).nonlocals.values()]:
        if isinstance(value, CONSTANTS):
            parts.append(describe_value(value, (*seen, function)))
        elif (
            inspect.isfunction(value)
            and value.__module__ == function.__module__
            and value not in seen
        ):
            parts.append(describe_code(value, (*seen, function)))
    return parts


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _constant(value: Any) -> Any:
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    return value.co_name if isinstance(value, CodeType) else value

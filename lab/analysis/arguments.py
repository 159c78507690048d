"""Give a function's arguments their shadows, and take the shadows off what it returns."""

from dataclasses import fields, is_dataclass, replace
from numbers import Integral, Number

import numpy as np

from lab.analysis.tracing import Trace
from lab.arithmetic import Arithmetic, Array, array
from lab.arithmetic.arrays.core import data_in, wrap
from lab.arithmetic.arrays.floats import Float
from lab.arithmetic.engines.choice import engine_for
from lab.arithmetic.kinds import Exacts
from lab.emulation.values import Value, is_float_array, leaves, mapped


def is_list_of_numbers(value: object) -> bool:
    return isinstance(value, list | tuple) and all(
        isinstance(x, Number | Array) for x in leaves(value)
    )


def shadowed(argument: Value, arithmetic: Arithmetic, trace: Trace, as_array: bool) -> Value:
    """Its floats as stored, each the start of a shadow. A list stays one, unless `as_array`."""
    tracer = trace.tracer(engine_for(arithmetic))

    def traced(value: Value) -> Array:
        return wrap(data_in(tracer, array(value, arithmetic)), tracer)

    def leaf(value: Value) -> Value:
        if isinstance(value, Array | np.floating) or is_float_array(value):
            return traced(value)
        real = isinstance(value, Number) and not isinstance(value, Integral | complex)
        return Float.of(traced(value)) if real else value

    return traced(argument) if as_array and is_list_of_numbers(argument) else mapped(leaf, argument)


def unshadowed(value: object, trace: Trace, found: list[tuple[Exacts, float]]) -> object:
    """A returned value as plain lab arrays, whose nodes and digits are added to `found`."""

    def leaf(value: Value) -> Value:
        if isinstance(value, Array) and (tracer := trace.tracer_of(value)):
            nodes = data_in(tracer, value)
            found.append((np.ravel(nodes), value.arithmetic.format.digits))
            return wrap(tracer.values(nodes), tracer.engine)
        if is_dataclass(value) and not isinstance(value, type):
            parts = {
                field.name: getattr(value, field.name) for field in fields(value) if field.init
            }
            return replace(value, **mapped(leaf, parts))
        return value

    return mapped(leaf, value)

"""Unsigned integers of 128 bits for kernels. LLVM has them, and Numba lacks only their name."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from lab.arithmetic.compiled.machine import INTEGER, Typed

BITS = ir.IntType(128)


class LongType(types.Type):  # type: ignore[misc]
    """Its operators take an ordinary integer on the right, which must not be negative."""


LONG = LongType("uint128")
register_model(LongType)(lambda manager, kind: models.PrimitiveModel(manager, kind, BITS))


def _define(function: Callable[..., object], instruction: str) -> None:
    compares = not instruction.isidentifier()
    result = types.boolean if compares else LONG
    type_callable(function)(lambda _: lambda a, b: result if a == LONG else None)

    def emit(context: object, builder: Any, signature: object, arguments: list[object]) -> object:
        a, b = arguments[0], builder.zext(arguments[1], BITS)
        return (
            builder.icmp_unsigned(instruction, a, b)
            if compares
            else getattr(builder, instruction)(a, b)
        )

    for right in LongType, types.Integer, types.Boolean:
        lower_builtin(function, LongType, right)(emit)


for _function, _instruction in {
    operator.add: "add", operator.sub: "sub", operator.mul: "mul", operator.and_: "and_",
    operator.or_: "or_", operator.lshift: "shl", operator.rshift: "lshr", operator.lt: "<",
    operator.ge: ">=", operator.eq: "==", operator.ne: "!=",
}.items():  # fmt: skip
    _define(_function, _instruction)


def _unary(
    result: Any, argument: object, build: Callable[[Any, Any], object]
) -> Callable[[int], int]:
    def typed(typing: object, value: object) -> Typed:
        return result(argument), lambda context, builder, signature, values: build(builder, *values)

    return intrinsic(typed)  # type: ignore[no-any-return]


long = _unary(LONG, INTEGER, lambda builder, x: builder.zext(x, BITS))
word = _unary(INTEGER, LONG, lambda builder, x: builder.trunc(x, ir.IntType(64)))  # the low one
leading_zeros = _unary(
    INTEGER,
    LONG,
    lambda builder, x: builder.trunc(builder.ctlz(x, ir.IntType(1)(0)), ir.IntType(64)),
)

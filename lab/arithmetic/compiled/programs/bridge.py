"""How a compiled program reads memory, and puts questions to Python.

Its values are 8-byte numbers and tuples of them. A `site` numbers a place in the program.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lab.arithmetic.compiled.machine import INTEGER, Typed
from lab.arithmetic.compiled.programs.layout import CALLBACK, MAIL, SITE

Like = TypeVar("Like")
Llvm: TypeAlias = Any  # Numba's code generator and llvmlite are untyped.
WORD = ir.IntType(64)


def _read(builder: Llvm, address: Llvm, kind: Llvm) -> Llvm:
    return builder.load(builder.inttoptr(address, kind.as_pointer()), align=8)


def _write(builder: Llvm, address: Llvm, value: Llvm) -> None:
    builder.store(value, builder.inttoptr(address, value.type.as_pointer()), align=8)


def _question(context: Llvm, builder: Llvm, state: Llvm, site: Llvm, operands: Llvm) -> Llvm:
    """Call Python, and give the address of its answer. If it raises, so does the program."""
    mail = _read(builder, builder.add(state, WORD(8 * MAIL)), WORD)
    _write(builder, builder.add(state, WORD(8 * SITE)), site)
    _write(builder, mail, operands)
    python = context.get_python_api(builder)
    callback = _read(builder, builder.add(state, WORD(8 * CALLBACK)), python.pyobj)
    result = python.call_function_objargs(callback, [])
    result.callee.attributes.add("cold")
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
        context.call_conv.return_exc(builder)
    python.decref(result)
    return mail


def _load(typing: object, address: object, like: Llvm) -> Typed:
    """The value at an address, of the same type as `like`."""

    def emit(context: Llvm, builder: Llvm, signature: object, values: list[Llvm]) -> object:
        return _read(builder, values[0], values[1].type)

    return like(INTEGER, like), emit


def _store(typing: object, address: object, value: object) -> Typed:
    def emit(context: Llvm, builder: Llvm, signature: object, values: list[Llvm]) -> object:
        _write(builder, *values)
        return context.get_dummy_value()

    return types.void(INTEGER, value), emit


def _ask(typing: object, state: object, site: object, operands: object, like: Llvm) -> Typed:
    """What Python makes of the operands at a site."""

    def emit(context: Llvm, builder: Llvm, signature: object, values: list[Llvm]) -> object:
        return _read(builder, _question(context, builder, *values[:3]), values[3].type)

    return like(INTEGER, INTEGER, operands, like), emit


def _fail(typing: object, state: object, site: object, operands: object) -> Typed:
    """Ask a question that Python is sure to answer with an exception."""

    def emit(context: Llvm, builder: Llvm, signature: object, values: list[Llvm]) -> object:
        _question(context, builder, *values)
        context.call_conv.return_exc(builder)
        builder.position_at_end(builder.append_basic_block())
        return context.get_dummy_value()

    return types.void(INTEGER, INTEGER, operands), emit


def _recall(typing: object, state: object, site: object, word: object, like: Llvm) -> Typed:
    """Ask once in a run. A word of the state says whether that was done, and the answer follows."""

    def emit(context: Llvm, builder: Llvm, signature: object, values: list[Llvm]) -> object:
        state, site, word, like = values
        flag = builder.add(state, builder.mul(word, WORD(8)))
        memo = builder.add(flag, WORD(8))
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, _read(builder, flag, WORD))):
            mail = _question(context, builder, state, site, site)
            _write(builder, memo, _read(builder, mail, like.type))
            _write(builder, flag, WORD(1))
        return _read(builder, memo, like.type)

    return like(INTEGER, INTEGER, INTEGER, like), emit


def _rarely(typing: object, condition: object) -> Typed:
    """The condition, with a hint to keep registers for the other branch."""

    def emit(context: object, builder: Llvm, signature: object, values: list[Llvm]) -> object:
        bit = values[0].type
        kind = ir.FunctionType(bit, [bit, bit])
        expect = builder.module.declare_intrinsic("llvm.expect", [bit], kind)
        return builder.call(expect, [values[0], bit(0)])

    return types.boolean(types.boolean), emit


load: Callable[[int, Like], Like] = intrinsic(_load)
store: Callable[[int, object], None] = intrinsic(_store)
ask: Callable[[int, int, object, Like], Like] = intrinsic(_ask)
fail: Callable[[int, int, object], None] = intrinsic(_fail)
recall: Callable[[int, int, int, Like], Like] = intrinsic(_recall)
rarely: Callable[[bool], bool] = intrinsic(_rarely)

"""What kernels need from the processor and Numba does not offer: bits, fma and raw memory.

Addresses are plain integers, so one compiled loop serves arrays of any rank and layout.
"""

import math
import struct
from collections.abc import Callable, Sized
from typing import Any, Protocol, TypeVar

import gmpy2
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, overload

from lab.arithmetic.compiled.compiler import OPTIONS, Function, inlined

INTEGER, FLOAT, OBJECT = types.int64, types.float64, types.Object(object)
OBJECT_HEADER = object.__basicsize__
ALIGNED = 0x100  # NumPy's flag
# The kind, the letter and the byte order with which NumPy's description of a type begins.
FLOAT32, FLOAT64, TWO_WORDS = (int.from_bytes(code, "little") for code in (b"ff=", b"fd=", b"cD="))

Word = TypeVar("Word")


class Pointer(Protocol[Word]):
    def __getitem__(self, index: int, /) -> Word: ...
    def __setitem__(self, index: int, value: Word, /) -> None: ...


# Numba calls an intrinsic with the types of its arguments, to get a signature and an emitter.
Typed = tuple[object, Callable[..., object]]


def _conversion(
    source: object, target: Callable[[object], object], instruction: str
) -> Callable[..., Any]:
    def convert(typing: object, value: object) -> Typed:
        def emit(context: Any, builder: Any, signature: object, arguments: list[object]) -> object:
            return getattr(builder, instruction)(arguments[0], context.get_value_type(target))

        return target(source), emit

    return intrinsic(convert)  # type: ignore[no-any-return]


single: Callable[[float], float] = _conversion(FLOAT, types.float32, "fptrunc")
address_of: Callable[[object], int] = _conversion(OBJECT, INTEGER, "ptrtoint")
floats_at: Callable[[int], Pointer[float]] = _conversion(INTEGER, types.CPointer(FLOAT), "inttoptr")
singles_at: Callable[[int], Pointer[float]] = _conversion(
    INTEGER, types.CPointer(types.float32), "inttoptr"
)
integers_at: Callable[[int], Pointer[int]] = _conversion(
    INTEGER, types.CPointer(INTEGER), "inttoptr"
)


def record_reader(record: Callable[[object], object]) -> Callable[[int], Any]:
    """An intrinsic that views an address as a NumPy record of the given Numba type."""
    return _conversion(INTEGER, record, "inttoptr")


def _fma(typing: object, x: object, y: object, z: object) -> Typed:
    def emit(context: Any, builder: Any, signature: object, arguments: list[object]) -> object:
        return builder.fma(*arguments)

    return FLOAT(FLOAT, FLOAT, FLOAT), emit


def _binade(typing: object, x: Any) -> Typed:
    def emit(context: object, builder: Any, signature: object, arguments: list[Any]) -> object:
        kind, word = arguments[0].type, ir.IntType(x.bitwidth)
        exponent = builder.bitcast(kind(math.inf), word)
        return builder.bitcast(builder.and_(builder.bitcast(arguments[0], word), exponent), kind)

    return x(x), emit


def _scratch(typing: object, words: Any) -> Typed:
    """The address of a constant number of 8-byte words on the caller's stack."""

    def emit(context: Any, builder: Any, signature: object, arguments: list[object]) -> object:
        space = cgutils.alloca_once(builder, ir.IntType(64), size=words.literal_value)
        space.align = 64
        return builder.ptrtoint(space, ir.IntType(64))

    return INTEGER(words), emit


def _call(typing: object, address: object, arguments: Sized) -> Typed:
    """Call the compiled function at `address` with a tuple of integers."""

    def emit(context: object, builder: Any, signature: object, values: list[object]) -> object:
        word = ir.IntType(64)
        kind = ir.FunctionType(word, [word] * len(arguments))
        function = builder.inttoptr(values[0], kind.as_pointer())
        return builder.call(function, cgutils.unpack_tuple(builder, values[1]))

    return INTEGER(INTEGER, types.UniTuple(INTEGER, len(arguments))), emit


def has_mask_registers() -> bool:
    """Of the processor that Numba compiles for, which its settings may say is not this one."""
    asked = config.CPU_FEATURES
    return "+avx512f" in (codegen.get_host_cpu_features() if asked is None else asked)


def pointer_to(width: int) -> Callable[[int], Pointer[float]]:
    """How to read and write floats of that many bytes."""
    return singles_at if width == 4 else floats_at


def transposer(target_width: int, source_width: int) -> Callable[[int, int, int, int], None]:
    """Transposes a block of 8 runs of 8 floats in registers. Steps are the bytes between runs."""
    written, read = (
        ir.VectorType(ir.FloatType() if width == 4 else ir.DoubleType(), 8)
        for width in (target_width, source_width)
    )

    def emit(context: Any, builder: Any, signature: object, arguments: list[object]) -> object:
        target, target_step, source, source_step = arguments

        def run(start: object, step: Any, k: int, kind: Any) -> object:
            return builder.inttoptr(
                builder.add(start, builder.mul(step, step.type(k))), kind.as_pointer()
            )

        runs = [builder.load(run(source, source_step, k, read), align=4) for k in range(8)]
        halves = [[i // 2 + 8 * (i % 2) + start for i in range(8)] for start in (0, 4)]
        masks = [ir.VectorType(ir.IntType(32), 8)(half) for half in halves]
        for _ in range(3):  # Three perfect shuffles make a transpose.
            runs = [
                builder.shuffle_vector(runs[k], runs[k + 4], mask)
                for k in range(4)
                for mask in masks
            ]
        cast = builder.fpext if target_width > source_width else builder.fptrunc
        for k in range(8):
            builder.store(cast(runs[k], written), run(target, target_step, k, written), align=4)
        return context.get_dummy_value()

    def transpose(typing: object, to: object, to_step: object, at: object, step: object) -> Typed:
        return types.void(*[INTEGER] * 4), emit

    return intrinsic(transpose)  # type: ignore[no-any-return]


scratch: Callable[[int], int] = intrinsic(prefer_literal=True)(_scratch)
call: Callable[[int, tuple[int, ...]], int] = intrinsic(_call)


def _compiled_as(instruction: Callable[..., object]) -> Callable[[Function], Function]:
    """Python runs the decorated function, and kernels run `instruction` in its place."""

    def decorate(function: Function) -> Function:
        def compiled(*operands):  # type: ignore[no-untyped-def]
            return instruction(*operands)

        compiled.__qualname__ = function.__name__  # Machine code is linked by name.
        overload(function, OPTIONS | {"forceinline": True})(lambda *operands: compiled)
        return function

    return decorate


# In Python these give NumPy's floats, which overflow and divide by zero as the processor does.
_FLOAT, _INTEGER, _DOUBLES = struct.Struct("d"), struct.Struct("q"), gmpy2.ieee(64)


@_compiled_as(_conversion(FLOAT, INTEGER, "bitcast"))
def to_bits(x: float) -> int:
    return int(_INTEGER.unpack(_FLOAT.pack(x))[0])


@_compiled_as(_conversion(INTEGER, FLOAT, "bitcast"))
def from_bits(bits: int) -> float:
    return np.int64(bits).view(np.float64)


@_compiled_as(intrinsic(_fma))
def fma(x: float, y: float, z: float) -> float:
    """x y + z, rounded once."""
    return np.float64(_DOUBLES.fma(x, y, z))


@_compiled_as(intrinsic(_binade))
def binade(x: float) -> float:
    """The power of two at or below |x|, for a float of either width. It is 0 for a subnormal."""
    return float(_FLOAT.unpack(_INTEGER.pack(to_bits(x) & 0x7FF << 52))[0])


@_compiled_as(math.ldexp)
def ldexp(x: float, exponent: int) -> float:
    return np.float64(np.ldexp(x, exponent))


@_compiled_as(math.frexp)
def frexp(x: float) -> tuple[float, int]:
    fraction, exponent = np.frexp(x)
    return fraction, int(exponent)


@inlined
def ndarray_at(address: int) -> tuple[int, int, Pointer[int], Pointer[int]]:
    """Data, rank, shape and strides of the ndarray at `address`.

    They are the first four fields of PyArrayObject, which NumPy's binary interface fixes.
    Reading them here costs far less than having Numba unpack an array.
    """
    fields = integers_at(address + OBJECT_HEADER)
    return fields[0], fields[1] & 0xFF, integers_at(fields[2]), integers_at(fields[3])


@inlined
def width_of(address: int) -> int:
    """The bytes in each number of the ndarray at `address`, or 0 if no kernel may read it."""
    fields = integers_at(address + OBJECT_HEADER)
    kind = integers_at(fields[5] + OBJECT_HEADER)[1] & 0xFFFFFF
    width = 8 if kind == FLOAT64 else 4 if kind == FLOAT32 else 16 if kind == TWO_WORDS else 0
    return width if fields[6] & ALIGNED else 0

"""What kernels need from the processor and Numba does not offer: bits, fma and raw memory.

Addresses are plain integers, so one compiled loop serves arrays of any rank and layout.
"""

from collections.abc import Callable, Sized
from typing import Any, Protocol, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lab.arithmetic.compiled.compiler import inlined

INTEGER, FLOAT, OBJECT = types.int64, types.float64, types.Object(object)
OBJECT_HEADER = object.__basicsize__
ALIGNED = 0x100  # NumPy's flag
# The kind, the letter and the byte order with which the description of a float64 begins.
FLOAT64 = int.from_bytes(b"fd=", "little")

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


to_bits: Callable[[float], int] = _conversion(FLOAT, INTEGER, "bitcast")
from_bits: Callable[[int], float] = _conversion(INTEGER, FLOAT, "bitcast")
address_of: Callable[[object], int] = _conversion(OBJECT, INTEGER, "ptrtoint")
floats_at: Callable[[int], Pointer[float]] = _conversion(INTEGER, types.CPointer(FLOAT), "inttoptr")
integers_at: Callable[[int], Pointer[int]] = _conversion(
    INTEGER, types.CPointer(INTEGER), "inttoptr"
)


def record_reader(record: Callable[[object], object]) -> Callable[[int], Any]:
    """An intrinsic that views an address as a NumPy record of the given Numba type."""
    return _conversion(INTEGER, record, "inttoptr")


def _fma(typing: object, x: object, y: object, z: object) -> Typed:
    """x y + z, rounded once."""

    def emit(context: Any, builder: Any, signature: object, arguments: list[object]) -> object:
        return builder.fma(*arguments)

    return FLOAT(FLOAT, FLOAT, FLOAT), emit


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


def _transpose(
    typing: object, target: object, target_step: object, source: object, source_step: object
) -> Typed:
    """Transpose a block of 8 runs of 8 floats in registers. Steps are the bytes between runs."""

    def emit(context: Any, builder: Any, signature: object, arguments: list[object]) -> object:
        target, target_step, source, source_step = arguments

        def run(start: object, step: Any, k: int) -> object:
            address = builder.add(start, builder.mul(step, step.type(k)))
            return builder.inttoptr(address, ir.VectorType(ir.DoubleType(), 8).as_pointer())

        runs = [builder.load(run(source, source_step, k), align=8) for k in range(8)]
        halves = [[i // 2 + 8 * (i % 2) + start for i in range(8)] for start in (0, 4)]
        masks = [ir.VectorType(ir.IntType(32), 8)(half) for half in halves]
        for _ in range(3):  # Three perfect shuffles make a transpose.
            runs = [
                builder.shuffle_vector(runs[k], runs[k + 4], mask)
                for k in range(4)
                for mask in masks
            ]
        for k in range(8):
            builder.store(runs[k], run(target, target_step, k), align=8)
        return context.get_dummy_value()

    return types.void(*[INTEGER] * 4), emit


transpose: Callable[[int, int, int, int], None] = intrinsic(_transpose)
fma: Callable[[float, float, float], float] = intrinsic(_fma)
scratch: Callable[[int], int] = intrinsic(prefer_literal=True)(_scratch)
call: Callable[[int, tuple[int, ...]], int] = intrinsic(_call)


@inlined
def ndarray_at(address: int) -> tuple[int, int, Pointer[int], Pointer[int]]:
    """Data, rank, shape and strides of the ndarray at `address`.

    They are the first four fields of PyArrayObject, which NumPy's binary interface fixes.
    Reading them here costs far less than having Numba unpack an array.
    """
    fields = integers_at(address + OBJECT_HEADER)
    return fields[0], fields[1] & 0xFF, integers_at(fields[2]), integers_at(fields[3])


@inlined
def holds_floats(address: int) -> bool:
    """Whether the ndarray at `address` has aligned float64 numbers in this machine's byte order."""
    fields = integers_at(address + OBJECT_HEADER)
    description = integers_at(fields[5] + OBJECT_HEADER)[1] & 0xFFFFFF
    return description == FLOAT64 and fields[6] & ALIGNED != 0

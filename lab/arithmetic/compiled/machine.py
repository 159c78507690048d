"""What kernels need from the processor and Numba does not offer: bits, fma and raw memory.

Addresses are plain integers, so one compiled loop serves arrays of any rank and layout.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lab.arithmetic.compiled.compiler import inlined

INTEGER, FLOAT, OBJECT = types.int64, types.float64, types.Object(object)
OBJECT_HEADER = object.__basicsize__


def _conversion(source: Any, target: Any, instruction: str) -> Callable[[Any], Any]:
    def convert(typing: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(arguments[0], context.get_value_type(target))

        return target(source), emit

    return intrinsic(convert)  # type: ignore[no-any-return]


to_bits = _conversion(FLOAT, INTEGER, "bitcast")
from_bits = _conversion(INTEGER, FLOAT, "bitcast")
address_of = _conversion(OBJECT, INTEGER, "ptrtoint")
floats_at = _conversion(INTEGER, types.CPointer(FLOAT), "inttoptr")
integers_at = _conversion(INTEGER, types.CPointer(INTEGER), "inttoptr")


def record_reader(record: Any) -> Callable[[int], Any]:
    """An intrinsic that views an address as a NumPy record of the given Numba type."""
    return _conversion(INTEGER, record, "inttoptr")


def _fma(typing: Any, x: Any, y: Any, z: Any) -> Any:
    """x y + z, rounded once."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return FLOAT(FLOAT, FLOAT, FLOAT), emit


def _scratch(typing: Any, words: Any) -> Any:
    """The address of a constant number of 8-byte words on the caller's stack."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        space = cgutils.alloca_once(builder, ir.IntType(64), size=words.literal_value)
        space.align = 64
        return builder.ptrtoint(space, ir.IntType(64))

    return INTEGER(words), emit


def _call(typing: Any, address: Any, arguments: Any) -> Any:
    """Call the compiled function at `address` with a tuple of integers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = ir.IntType(64)
        kind = ir.FunctionType(word, [word] * len(arguments))
        function = builder.inttoptr(values[0], kind.as_pointer())
        return builder.call(function, cgutils.unpack_tuple(builder, values[1]))

    return INTEGER(INTEGER, types.UniTuple(INTEGER, len(arguments))), emit


def _transpose(typing: Any, target: Any, target_step: Any, source: Any, source_step: Any) -> Any:
    """Transpose a block of 8 runs of 8 floats in registers. Steps are the bytes between runs."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, target_step, source, source_step = arguments

        def run(start: Any, step: Any, k: int) -> Any:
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
def ndarray_at(address: int) -> tuple[int, int, Any, Any]:
    """Data, rank, shape and strides of the ndarray at `address`.

    They are the first four fields of PyArrayObject, which NumPy's binary interface fixes.
    Reading them here costs far less than having Numba unpack an array.
    """
    fields = integers_at(address + OBJECT_HEADER)
    return fields[0], fields[1] & 0xFF, integers_at(fields[2]), integers_at(fields[3])

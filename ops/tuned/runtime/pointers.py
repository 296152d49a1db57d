"""Raw access to contiguous arrays inside compiled kernels.

Indexing a pointer is a bare 64-bit offset: it spares the wrap of negative indices and the reference counts
of slices, which cost both speed and compile time. Nothing is checked, so each kernel checks what it is fed.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from .jit import intrinsic, subroutine

_BYTES = ir.IntType(8).as_pointer()


@intrinsic
def address(typing: Any, memory: Any, offset: Any) -> Any:
    """`address(x, offset)`: a pointer that many elements into a contiguous array, or past another pointer."""
    is_array = isinstance(memory, types.Array)
    if is_array and memory.layout != "C":
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(memory)(context, builder, arguments[0]).data if is_array else arguments[0]
        return builder.gep(start, [arguments[1]])

    return types.CPointer(memory.dtype)(memory, types.intp), emit


@subroutine
def position(index: int, length: int) -> int:
    """Where `index` points along an axis, counting from the end if it is negative; below 0 if nowhere."""
    if np.uintp(index) < np.uintp(length):  # one comparison settles the usual case
        return index
    return index + length if index < 0 else -1


@intrinsic
def copy(typing: Any, to: Any, start: Any, count: Any) -> Any:
    """`copy(to, start, count)`: elements from one pointer to another of its type. They do not overlap."""
    if to != start:
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cgutils.raw_memcpy(builder, *arguments, context.get_abi_sizeof(context.get_data_type(to.dtype)))

    return types.void(to, start, types.intp), emit


@intrinsic
def prefetch(typing: Any, start: Any, count: Any) -> Any:
    """`prefetch(start, count)`: begin to load these elements, where the processor would not foresee it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        size = arguments[1].type
        length = builder.mul(arguments[1], size(context.get_abi_sizeof(context.get_data_type(start.dtype))))
        with cgutils.for_range_slice(builder, size(0), length, size(64)) as (offset, _):
            emit_prefetch(builder, arguments[0], offset)

    return types.void(start, types.intp), emit


def emit_prefetch(builder: Any, pointer: Any, offset: Any) -> None:
    """Of the cache line that lies `offset` bytes on. An address that is not mapped does no harm."""
    word = ir.IntType(32)
    declared = ir.FunctionType(ir.VoidType(), [_BYTES, word, word, word])
    function = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")
    line = builder.gep(builder.bitcast(pointer, _BYTES), [offset])
    builder.call(function, [line, word(0), word(3), word(1)])  # to read, into every level, as data

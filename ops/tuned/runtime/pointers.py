"""Raw access to contiguous arrays inside compiled kernels.

Indexing a pointer only adds an offset. It skips negative-index wrapping and the reference counting of slices,
which cost both run time and compile time. Nothing is checked, so each kernel checks its own indices.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from .jit import ANY, intrinsic, subroutine
from .numba_internals import cgutils
from .tracing import INT32, Traced, emit_call

CACHE_LINE = 64  # bytes
SQUARE = 8  # the side of a block that is transposed in registers


def _pointer_into(memory: Any, offset: Any) -> Any:
    return None if isinstance(memory, types.Array) and memory.layout != "C" else types.CPointer(memory.dtype)


@intrinsic(_pointer_into, ANY, types.intp)
def address(context: Any, builder: Any, signature: Any, memory: Any, offset: Any) -> Any:
    """A pointer `offset` elements into a contiguous array, or past another pointer."""
    if isinstance(signature.args[0], types.Array):
        memory = context.make_array(signature.args[0])(context, builder, memory).data
    return builder.gep(memory, [offset])


@subroutine
def position(index: int, length: int) -> int:
    """`index` along an axis, counted from the end if it is negative. Below 0 if it is out of range."""
    if np.uintp(index) < np.uintp(length):  # one comparison in the usual case
        return index
    return index + length if index < 0 else -1


@intrinsic(lambda to, start, count: types.void if to == start else None, ANY, ANY, types.intp)
def copy(context: Any, builder: Any, signature: Any, to: Any, start: Any, count: Any) -> None:
    """Copy elements between pointers of one type. The two ranges must not overlap."""
    cgutils.raw_memcpy(builder, to, start, count, _itemsize(context, signature.args[0]))


@intrinsic(types.void, ANY, types.intp)
def prefetch(context: Any, builder: Any, signature: Any, start: Any, count: Any) -> None:
    """Prefetch `count` elements, for accesses that the processor cannot predict."""
    length = builder.mul(count, count.type(_itemsize(context, signature.args[0])))
    with cgutils.for_range_slice(builder, count.type(0), length, count.type(CACHE_LINE)) as (offset, _):
        emit_prefetch(builder, start, offset)


def emit_prefetch(builder: Any, pointer: Any, offset: Any, locality: int = 3) -> None:
    """Prefetch the data `offset` bytes on, for reading. The address need not be mapped.

    A `locality` of 3 loads every cache level, and 2 skips the first.
    """
    line = builder.gep(builder.bitcast(pointer, cgutils.voidptr_t), [offset])
    emit_call(builder, "llvm.prefetch.p0", line, INT32(0), INT32(locality), INT32(1))


@intrinsic(types.void, ANY, types.intp, ANY, types.intp)
def transpose_square(context: Any, builder: Any, signature: Any, *arguments: Any) -> None:
    """`transpose_square(to, to_pitch, start, pitch)`: transpose `SQUARE` rows of as many elements."""
    row_type = ir.VectorType(context.get_data_type(signature.args[0].dtype), SQUARE).as_pointer()

    def row_pointers(first: Any, pitch: Any) -> list[Any]:
        offsets = (builder.mul(pitch, pitch.type(row)) for row in range(SQUARE))
        return [builder.bitcast(builder.gep(first, [offset]), row_type) for offset in offsets]

    rows = [Traced(context, builder, builder.load(row, align=1)) for row in row_pointers(*arguments[2:])]
    for row, pointer in zip(transposed(rows), row_pointers(*arguments[:2]), strict=True):
        builder.store(row.value, pointer, align=1)


def transposed(square: Sequence[Traced]) -> list[Traced]:
    """`SQUARE` vectors of as many lanes. Swapping the off-diagonal blocks of every size transposes them."""
    rows = list(square)
    for size in (4, 2, 1):
        upper = [lane + SQUARE - size if lane & size else lane for lane in range(SQUARE)]
        lower = [lane + size for lane in upper]
        for i in (i for i in range(SQUARE) if not i & size):
            rows[i], rows[i + size] = (rows[i].shuffle(lanes, rows[i + size]) for lanes in (upper, lower))
    return rows


def _itemsize(context: Any, pointer_type: Any) -> int:
    return context.get_abi_sizeof(context.get_data_type(pointer_type.dtype))

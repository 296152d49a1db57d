"""A chain of formulas, compiled to one loop that keeps every intermediate value in registers.

The loop is emitted as LLVM IR from a `Program`, which holds only this package's own names and small integers.
Shapes, constants and attributes are arguments, so no text from a graph reaches it, and it can be reused.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import from_dtype, types

from ge.graph.dtypes import Array

from ..runtime.halves import DECODE, ENCODE
from ..runtime.jit import ANY, callback, compiled, intrinsic
from ..runtime.numba_internals import cgutils
from ..runtime.pointers import CACHE_LINE, address, emit_prefetch
from ..runtime.tracing import VOID, Traced
from ..runtime.vectors import emit_load, emit_splat, emit_store
from .formulas import FORMULAS

# Wide, since a formula is one long dependency chain, and only more lanes can hide its latency.
_LANES = 32
_AHEAD = 1024  # bytes to prefetch ahead: a long formula fills the out-of-order window before the next loads


class Operand(NamedTuple):
    storage: str  # a key of DECODE
    varies: bool  # along the last axis; if not, it is read once a row


class Instruction(NamedTuple):
    formula: str  # a key of FORMULAS
    reads: tuple[int, ...]  # the operands are numbered first, then the instructions
    storage: str  # which its result is rounded to


class Program(NamedTuple):
    """Its result is that of its last instruction."""

    operands: tuple[Operand, ...]
    instructions: tuple[Instruction, ...]


@cache
def row_function(program: Program) -> Any:
    """The C function `(cursors, count)` that computes a run of elements along the last axis.

    The cursors are the addresses in each operand and then in the result.
    """

    @intrinsic(types.void, ANY, ANY)
    def body(context: Any, builder: Any, signature: Any, cursors: Any, count: Any) -> None:
        _emit_row(program, context, builder, cursors, count)

    def elementwise(cursors: Any, count: int) -> None:
        body(cursors, count)

    return callback(elementwise, types.CPointer(types.intp), types.intp)


@compiled
def run_rows(start: int, stop: int, function: int, addresses: Array, dims: Array, strides: Array) -> None:
    """Compute these elements of a result of shape `dims`. `strides` is [axis, tensor], in bytes."""
    cursors = np.empty(len(addresses), np.intp)
    while start < stop:
        for tensor in range(len(cursors)):
            cursors[tensor] = addresses[tensor]
        rest = np.uintp(start)  # unsigned division is faster
        for axis in range(len(dims) - 1, -1, -1):
            index, rest = np.intp(rest % np.uintp(dims[axis])), rest // np.uintp(dims[axis])
            for tensor in range(len(cursors)):
                cursors[tensor] += index * strides[axis, tensor]
        count = min(stop - start, dims[-1] - start % dims[-1])
        _call(function, address(cursors, 0), count)
        start += count


@intrinsic(types.void, types.intp, ANY, types.intp)
def _call(context: Any, builder: Any, signature: Any, function: Any, cursors: Any, count: Any) -> None:
    declared = ir.FunctionType(VOID, [cursors.type, count.type])
    builder.call(builder.inttoptr(function, declared.as_pointer()), [cursors, count])


def _emit_row(program: Program, context: Any, builder: Any, cursors: Any, count: Any) -> None:
    number = count.type
    storages = [operand.storage for operand in program.operands] + [program.instructions[-1].storage]
    stored = [from_dtype(np.dtype(storage)) for storage in storages]
    addresses = [builder.load(builder.gep(cursors, [number(index)])) for index in range(len(stored))]
    pointer_types = [context.get_data_type(type).as_pointer() for type in stored]
    pointers = list(map(builder.inttoptr, addresses, pointer_types))
    fixed = {
        index: emit_splat(DECODE[storage](Traced(context, builder, builder.load(pointers[index]))), _LANES)
        for index, (storage, varies) in enumerate(program.operands)
        if not varies
    }
    with cgutils.for_range_slice(builder, number(0), count, number(_LANES)) as (at, _):
        left = builder.sub(count, at)

        for index, pointer in enumerate(pointers):
            for offset in range(0, 0 if index in fixed else _LANES * stored[index].bitwidth // 8, CACHE_LINE):
                emit_prefetch(builder, builder.gep(pointer, [at]), number(_AHEAD + offset))

        def read(index: int) -> Traced:
            start = builder.gep(pointers[index], [at])
            return DECODE[storages[index]](emit_load(context, builder, start, stored[index], left, _LANES))

        values = [fixed[index] if index in fixed else read(index) for index in range(len(program.operands))]
        for formula, reads, storage in program.instructions:
            result = ENCODE[storage](FORMULAS[formula](*(values[index] for index in reads)))
            values.append(DECODE[storage](result))
        emit_store(builder.gep(pointers[-1], [at]), left, result)

"""A chain of formulas, compiled to one loop that keeps every intermediate value in registers.

The loop is emitted as LLVM IR from a `Program`, which holds only this package's own names and small integers.
Shapes, constants and attributes are arguments, so a graph contributes no text and one kernel serves them all.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils

from ge.graph.dtypes import Array

from ..runtime.halves import DECODE, ENCODE
from ..runtime.jit import callback, compiled, intrinsic
from ..runtime.pointers import address, emit_prefetch
from ..runtime.tracing import Traced
from ..runtime.vectors import emit_load, emit_store, spread
from .formulas import FORMULAS

# Wide, since a formula is one long chain of dependent steps, and only other lanes can fill its waits.
_LANES = 32
_AHEAD = 1024  # bytes: a long formula fills the processor's window, which then never reaches the next loads


class Operand(NamedTuple):
    storage: str  # a key of DECODE
    varies: bool  # along the last axis; if not, it is read once a row


class Step(NamedTuple):
    formula: str  # a key of FORMULAS
    reads: tuple[int, ...]  # the operands are numbered first, then the steps
    storage: str  # which its result is rounded to


class Program(NamedTuple):
    """Its result is that of its last step."""

    operands: tuple[Operand, ...]
    steps: tuple[Step, ...]


@cache
def row_function(program: Program) -> Any:
    """The C function `(cursors, count)` that computes a run of elements along the last axis.

    The cursors are the addresses in each operand and then in the result.
    """

    @intrinsic
    def body(typing: Any, cursors: Any, count: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            _emit_row(program, context, builder, *arguments)

        return types.void(cursors, count), emit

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
        rest = np.uintp(start)  # unsigned division is the faster
        for axis in range(len(dims) - 1, -1, -1):
            index, rest = np.intp(rest % np.uintp(dims[axis])), rest // np.uintp(dims[axis])
            for tensor in range(len(cursors)):
                cursors[tensor] += index * strides[axis, tensor]
        count = min(stop - start, dims[-1] - start % dims[-1])
        _call(function, address(cursors, 0), count)
        start += count


@intrinsic
def _call(typing: Any, function: Any, cursors: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        declared = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments[1:]])
        builder.call(builder.inttoptr(arguments[0], declared.as_pointer()), arguments[1:])

    return types.void(types.intp, cursors, types.intp), emit


def _emit_row(program: Program, context: Any, builder: Any, cursors: Any, count: Any) -> None:
    number = count.type
    storages = [operand.storage for operand in program.operands] + [program.steps[-1].storage]
    stored = [from_dtype(np.dtype(storage)) for storage in storages]
    pointers = [
        builder.inttoptr(
            builder.load(builder.gep(cursors, [number(index)])), context.get_data_type(type).as_pointer()
        )
        for index, type in enumerate(stored)
    ]
    fixed = {
        index: spread(DECODE[storage](Traced(context, builder, builder.load(pointers[index]))), _LANES)
        for index, (storage, varies) in enumerate(program.operands)
        if not varies
    }
    with cgutils.for_range_slice(builder, number(0), count, number(_LANES)) as (at, _):
        left = builder.sub(count, at)

        for index, pointer in enumerate(pointers):
            for offset in range(0, 0 if index in fixed else _LANES * stored[index].bitwidth // 8, 64):
                emit_prefetch(builder, builder.gep(pointer, [at]), number(_AHEAD + offset))

        def read(index: int) -> Traced:
            start = builder.gep(pointers[index], [at])
            return DECODE[storages[index]](emit_load(context, builder, start, stored[index], left, _LANES))

        values = [fixed[index] if index in fixed else read(index) for index in range(len(program.operands))]
        for formula, reads, storage in program.steps:
            result = ENCODE[storage](FORMULAS[formula](*(values[index] for index in reads)))
            values.append(DECODE[storage](result))
        emit_store(builder.gep(pointers[-1], [at]), left, result)

"""GetRows: each row is prefetched while earlier ones are decoded directly into the output."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numba import types

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from .runtime.arrays import BITS_STORAGE, FLOAT_STORAGE, allocate, source, target
from .runtime.halves import from_float16
from .runtime.jit import ANY, compiled, intrinsic, subroutine
from .runtime.pointers import address, copy, prefetch
from .runtime.threads import parallel_for
from .runtime.tracing import FLOAT, INT16, INT32, Traced
from .runtime.vectors import LANES, emit_load, emit_splat, emit_store, load, store, stream

_STREAMED_BYTES = 1 << 24
_AHEAD = 2  # rows
_PREFETCHED = 128  # elements of a row; the hardware prefetcher takes the rest


def tune(site: Site, reference: Kernel) -> Kernel | None:
    table, output = site.input("table"), site.output
    name = site.attrs["table_type"].upper()
    stored: type
    written: type
    is_streamed = output.nbytes >= _STREAMED_BYTES and output.shape[-1] % LANES == 0
    if is_streamed and table.dtype in FLOAT_STORAGE and output.dtype is DataType.DT_FLOAT:
        decode, stored, written = _stream_row, FLOAT_STORAGE[table.dtype], np.float32
    elif table.dtype is output.dtype:
        stored = written = BITS_STORAGE[output.nbytes // output.size]
        decode = _copy_row
    elif output.dtype not in FLOAT_STORAGE:
        return None
    elif table.dtype in FLOAT_STORAGE:
        decode, stored, written = _convert_row, FLOAT_STORAGE[table.dtype], FLOAT_STORAGE[output.dtype]
    elif name in _QUANTISED and output.dtype is DataType.DT_FLOAT:
        decode, stored, written = _QUANTISED[name], np.int8, np.float32
    else:
        return None
    gather, threads = _row_gatherer(decode), site.settings.threads
    batches, length = math.prod(table.shape[:-2]), output.shape[-1]

    def kernel(table: Array, indices: Array) -> Sequence[Array]:
        y = allocate(output)
        rows = source(table, stored, (batches, *table.shape[-2:]))
        ids = source(indices.astype(np.int64, copy=False), np.int64, (batches, -1))
        operands = rows, ids, target(y, written, (-1, length))
        if all(parallel_for(gather, ids.size, threads, *operands, cost=length)):
            return (y,)
        return reference(table, indices)  # which reports the index that is out of range

    return kernel


@cache
def _row_gatherer(decode: Callable[..., None]) -> Callable[..., bool]:
    """For a table [batches, rows, width] and ids [batches, n]. It gives False for an id out of range."""

    @compiled
    def gather_rows(start: int, stop: int, table: Array, ids: Array, y: Array) -> bool:
        _, rows, width = table.shape
        chosen, length = address(ids, 0), y.shape[1]
        for at in range(start, stop):
            if not 0 <= chosen[at] < rows:
                return False
            first = at // ids.shape[1] * rows
            upcoming = first + chosen[min(at + _AHEAD, stop - 1)]  # unchecked: a prefetch cannot fault
            prefetch(address(table, upcoming * width), min(width, _PREFETCHED))
            decode(address(y, at * length), address(table, (first + chosen[at]) * width), length)
        return True

    return gather_rows


@subroutine
def _copy_row(y: Any, row: Any, length: int) -> None:
    copy(y, row, length)


@subroutine
def _convert_row(y: Any, row: Any, length: int) -> None:
    for at in range(0, length, LANES):
        store(y, at, length, load(row, at, length))


@subroutine
def _stream_row(y: Any, row: Any, length: int) -> None:
    for at in range(0, length, LANES):
        stream(y, at, load(row, at, length))


def _block_decoder(block_bytes: int, values: Callable[[Callable[[int], Traced]], list[Traced]]) -> Any:
    """For blocks of a float16 scale and 32 integers, which `values` unpacks from 16-byte reads."""

    @intrinsic(types.void, ANY, ANY)
    def decode_block(context: Any, builder: Any, signature: Any, y: Any, block: Any) -> None:
        full = context.get_constant(types.intp, LANES)
        bits = builder.load(builder.bitcast(block, INT16.as_pointer()), align=1)
        scale = emit_splat(from_float16(Traced(context, builder, bits)))

        def read(offset: int) -> Traced:
            stored = emit_load(context, builder, builder.gep(block, [INT32(offset)]), types.int8, full)
            return stored.convert("sext", INT32)

        for half, integers in enumerate(values(read)):
            emit_store(builder.gep(y, [INT32(half * LANES)]), full, integers.convert("sitofp", FLOAT) * scale)

    @subroutine
    def decode_row(y: Any, row: Any, length: int) -> None:
        for block in range(length // 32):
            decode_block(address(y, block * 32), address(row, block * block_bytes))

    return decode_row


_QUANTISED = {
    "Q8_0": _block_decoder(34, lambda read: [read(2), read(18)]),
    "Q4_0": _block_decoder(18, lambda read: [(read(2) & 15) - 8, (read(2) >> 4 & 15) - 8]),
}

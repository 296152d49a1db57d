"""GetRows: each row is prefetched while earlier ones are decoded directly into the output."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from .runtime.arrays import FLOAT_STORAGE, allocate
from .runtime.elements import STORAGE, decode, encode
from .runtime.halves import from_float16
from .runtime.routines import Pointer, Table, Word, fence, least, loop, routine, vectors, when
from .runtime.tasks import Task
from .runtime.tracing import FLOAT, INT32, Traced
from .runtime.vectors import LANES, emit_splat

_STREAMED_BYTES = 1 << 24
_AHEAD = 2  # rows
_BLOCK = 32  # the integers that share a float16 scale

# The bytes of a block, and its two vectors of integers, given a function that reads 16 bytes at an offset.
_QUANTISED: dict[str, tuple[int, Callable[[Callable[[int], Traced]], list[Traced]]]] = {
    "Q8_0": (34, lambda read: [read(2), read(18)]),
    "Q4_0": (18, lambda read: [(read(2) & 15) - 8, (read(2) >> 4 & 15) - 8]),
}


class _Rows(NamedTuple):
    rows: Word  # of the table, in each batch
    pitch: Word  # the bytes of one
    taken: Word  # in each batch
    length: Word  # of a row of the result


def tune(site: Site, reference: Kernel) -> Kernel | None:
    table, output, name = site.input("table"), site.output, site.attrs["table_type"].upper()
    stored: DataType | str
    types = {table.dtype, output.dtype}
    if types <= FLOAT_STORAGE.keys() or types in ({DataType.DT_INT32}, {DataType.DT_DOUBLE}):
        stored = table.dtype
    elif name in _QUANTISED and output.dtype is DataType.DT_FLOAT:
        stored = name
    else:
        return None
    length, count = output.shape[-1], output.size // output.shape[-1]
    is_streamed = output.nbytes >= _STREAMED_BYTES and length % LANES == 0
    function = _gather_rows(stored, output.dtype, is_streamed and output.dtype is DataType.DT_FLOAT)
    batches, rows = math.prod(table.shape[:-2]), table.shape[-2]
    spec = _Rows(rows, table.nbytes // (batches * rows), count // batches, length)
    task = Task(function, spec, count, site.settings.threads, length / 2)

    def kernel(table: Array, indices: Array) -> Sequence[Array]:
        y, has_failed = allocate(output), np.zeros(1, np.int64)
        task(np.ascontiguousarray(table), np.ascontiguousarray(indices, np.int64), y, has_failed)
        return reference(table, indices) if has_failed[0] else (y,)  # which reports the index out of range

    return kernel


@routine
def _gather_rows(
    stored: DataType | str,
    result: DataType,
    is_streamed: bool,
    /,
    start: Word,
    stop: Word,
    scratch: Word,
    spec: _Rows,
    tensors: Table,
) -> None:
    ids, write = Pointer(tensors[1], "int64"), Pointer.stream if is_streamed else Pointer.store
    for index in loop(start, stop):
        chosen, y = ids[index], Pointer(tensors[2], STORAGE[result]) + index * spec.length
        is_valid = (chosen >= 0) & (chosen < spec.rows)
        row = tensors[0] + (index // spec.taken * spec.rows + chosen) * spec.pitch
        upcoming = (
            row + (ids[least(index + _AHEAD, stop - 1)] - chosen) * spec.pitch
        )  # a prefetch cannot fault
        with when(is_valid ^ 1):
            Pointer(tensors[3], "int64").write_shared(1)
        with when(is_valid):
            if isinstance(stored, str):
                _dequantise_row(stored, y, row, upcoming, spec.length, write)
            else:
                _convert_row(stored, result, y, row, upcoming, spec.length, write)
    fence()


def _convert_row(
    stored: DataType,
    result: DataType,
    y: Pointer,
    row: Word,
    upcoming: Word,
    length: Word,
    write: Callable[[Pointer, Traced], None],
) -> None:
    for at, count in vectors(length, LANES):
        (Pointer(upcoming, STORAGE[stored]) + at).prefetch(locality=3)
        values = (Pointer(row, STORAGE[stored]) + at).load(LANES, count)
        values = values if stored is result else encode(result, decode(stored, values))
        write(y + at, values) if count is None else (y + at).store(values, count)


def _dequantise_row(
    name: str, y: Pointer, row: Word, upcoming: Word, length: Word, write: Callable[[Pointer, Traced], None]
) -> None:
    size, unpack = _QUANTISED[name]
    for number in loop(0, length // _BLOCK):
        Pointer(upcoming + number * size).prefetch(locality=3)
        block = Pointer(row + number * size, "int8")
        scale = emit_splat(from_float16(Pointer(block.address, "uint16")[0]))
        halves = unpack(lambda offset: (block + offset).load(LANES).convert("sext", INT32))  # noqa: B023
        for half, integers in enumerate(halves):
            write(y + number * _BLOCK + half * LANES, integers.convert("sitofp", FLOAT) * scale)

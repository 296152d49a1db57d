"""A chain of formulas, compiled to one loop that keeps every intermediate value in registers.

The loop is traced from a `Program`, which holds only this package's own names and small integers. Shapes,
constants and attributes are arguments, so no text from a graph reaches it, and it can be reused.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ge.graph import DataType

from ..runtime.elements import STORAGE, decode, encode, rounded
from ..runtime.routines import Pointer, Word, greatest, least, loop
from ..runtime.tracing import Traced
from ..runtime.vectors import emit_splat
from .formulas import FORMULAS

# Wide, since a formula is one long dependency chain, and only more lanes can hide its latency.
_LANES = 32


class Operand(NamedTuple):
    dtype: DataType
    varies: bool  # along a row; if not, it is read once a row


class Instruction(NamedTuple):
    formula: str  # a key of FORMULAS
    reads: tuple[int, ...]  # earlier entries of the program
    dtype: DataType  # which its result is rounded to


# Its result is that of its last entry. Its tensors are the operands in their order, and then the result.
Program: TypeAlias = tuple[Operand | Instruction, ...]


def tensor_types(program: Program) -> list[DataType]:
    return [*(each.dtype for each in program if isinstance(each, Operand)), program[-1].dtype]


def run_rows(
    program: Program, starts: Sequence[Word], pitches: Sequence[Word], rows: Word, count: Word, ahead: int = 0
) -> None:
    """In a routine: compute `rows` rows of `count` elements. The result may not overlap an operand.

    Each tensor has its first address, and the bytes from row to row. It is prefetched `ahead` bytes on.
    """
    types = tensor_types(program)
    for row in loop(0, rows):
        places = zip(starts, pitches, types, strict=True)
        *sources, result = (Pointer(start + row * pitch, STORAGE[dtype]) for start, pitch, dtype in places)
        operands = [index for index, each in enumerate(program) if isinstance(each, Operand)]
        source_of = dict(zip(operands, sources, strict=True))
        fixed = {
            index: emit_splat(decode(each.dtype, source_of[index][0]), _LANES)
            for index, each in enumerate(program)
            if isinstance(each, Operand) and not each.varies
        }
        streams = [result, *(source for index, source in source_of.items() if index not in fixed)]
        for step in loop(0, count, _LANES):
            at = least(step, greatest(count - _LANES, 0))  # the last vector overlaps the one before
            for stream in streams if ahead else ():
                (stream + at).prefetch(ahead, locality=3, size=_LANES * np.dtype(stream.storage).itemsize)
            values: list[Traced] = []
            for index, each in enumerate(program):
                if isinstance(each, Instruction):
                    exact = FORMULAS[each.formula](*(values[read] for read in each.reads))
                    values.append(rounded(each.dtype, exact))
                elif index in fixed:
                    values.append(fixed[index])
                else:
                    values.append(decode(each.dtype, (source_of[index] + at).load(_LANES, count)))
            (result + at).store(encode(types[-1], exact), count)

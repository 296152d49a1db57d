"""An image's planes, padded and rearranged so that any window reads them in contiguous runs.

For a stride along the width, each row is de-interleaved into phases. The elements that one tap of the window
reads for a row of the result are then contiguous, whatever the strides, pads and dilations.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Spec

from ..._shared.windows import Window
from ..gemm.microkernels import WIDTH
from ..runtime.arrays import allocate
from ..runtime.routines import (
    REGISTER,
    Pointer,
    Table,
    Word,
    constant,
    lane_numbers,
    lanes_of,
    loop,
    routine,
    when,
)
from ..runtime.tasks import Task
from ..runtime.tracing import FLOAT, Traced, where


class Planes(NamedTuple):
    height: Word
    width: Word
    stride: Word  # along the width
    run: Word  # the elements of a row in one phase
    size: Word  # of a rearranged plane, with room for a vector after its last element
    row_count: Word
    rows: Table  # the image's row that each stored row holds, which is out of range for padding
    phase_count: Word
    phases: Table  # likewise, the column at which each phase starts
    tap_count: Word
    taps: Table  # where each tap of the window starts in a rearranged plane
    pitch: Word  # from there to where it starts for the next row of the result
    result_height: Word
    result_width: Word

    @classmethod
    def of(cls, windows: Sequence[Window]) -> "Planes":
        down, across = windows
        # A window of one row skips the rows between its positions.
        step = down.stride if down.kernel == 1 else 1
        rows = np.arange(0, (down.count - 1) * down.stride + down.span, step) - down.before
        shifts, remainders = np.divmod(np.arange(across.kernel) * across.dilation, across.stride)
        phases, phase_of = np.unique(remainders, return_inverse=True)
        run = across.count + int(shifts[-1])
        line = len(phases) * run
        taps = np.add.outer(np.arange(down.kernel) * down.dilation * line, phase_of * run + shifts).ravel()
        return cls(
            height=down.size,
            width=across.size,
            stride=across.stride,
            run=run,
            size=len(rows) * line + WIDTH,
            row_count=len(rows),
            phase_count=len(phases),
            tap_count=len(taps),
            rows=rows,
            phases=phases - across.before,
            taps=taps,
            pitch=down.stride // step * line,
            result_height=down.count,
            result_width=across.count,
        )


def has_small_padding(windows: Sequence[Window]) -> bool:
    """Whether a padded plane is near its own size. The reference kernels check memory for the others."""
    return len(windows) == 2 and all(each.reach <= 2 * each.size + 16 for each in windows)


def load_taps(
    row: Pointer, first: Word, width: Word, count: int, stride: int, fill: float = 0
) -> list[Traced]:
    """In a routine: what `count` adjacent taps meet, at a register's worth of places from column `first` on.

    `stride` is 1 or 2. Outside the row's `width` they meet `fill`.
    """

    @cache
    def load(offset: int) -> Traced:
        columns = lanes_of(first, REGISTER) + (lane_numbers(REGISTER) + offset)
        mask = (columns >= 0) & (columns < lanes_of(width, REGISTER))
        return (row + first + offset).load_where(mask, constant(fill, FLOAT, REGISTER))

    if stride == 1:
        return list(map(load, range(count)))
    pairs = (divmod(tap, 2) for tap in range(count))
    return [
        load(2 * pair).shuffle(range(odd, 2 * REGISTER, 2), load(2 * pair + REGISTER)) for pair, odd in pairs
    ]


def rearrange(to: Pointer, plane: Pointer, planes: Planes, stride: int, fill: float) -> None:
    """In a routine. `stride` is that of `planes`, or any number above 2 for all such strides."""
    for index in loop(0, planes.row_count):
        row = planes.rows[index]
        start, width = plane + row * planes.width, where((row >= 0) & (row < planes.height), planes.width, 0)
        for phase in loop(0, planes.phase_count):
            run, first = to + (index * planes.phase_count + phase) * planes.run, planes.phases[phase]
            # What a vector writes past the end of its run, the next run overwrites.
            for at in loop(0, planes.run, REGISTER if stride <= 2 else 1):
                if stride <= 2:
                    (run + at).store(load_taps(start, first + at * stride, width, 1, stride, fill)[0])
                else:
                    column, run[at] = first + at * planes.stride, constant(fill)
                    with when((column >= 0) & (column < width)):
                        run[at] = start[column]


@routine
def _rearrange_all(
    stride: int, /, start: Word, stop: Word, scratch: Word, planes: Planes, tensors: Table
) -> None:
    x, to = Pointer(tensors[0]), Pointer(tensors[1])
    for number in loop(start, stop):
        rearrange(to + number * planes.size, x + number * planes.height * planes.width, planes, stride, 0)


def rearranger(planes: Planes, count: int, threads: int) -> Callable[[Array], Array]:
    """The function that rearranges `count` contiguous float32 planes, padded with zeros."""
    task = Task(_rearrange_all(min(planes.stride, 3)), planes, count, threads, planes.size / 4)
    spec = Spec(DataType.DT_FLOAT, (count * planes.size,))

    def rearranged(x: Array) -> Array:
        task(x, result := allocate(spec))
        return result

    return rearranged

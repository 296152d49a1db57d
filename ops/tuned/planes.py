"""An image's planes, padded and rearranged so that any window reads them in contiguous runs.

A stride along the width is undone by dealing each row's cells into phases. After that, what one cell of the
window meets along a row of the result is one run of memory, whatever the strides, pads and dilations.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ge.graph.dtypes import Array

from .._shared.windows import Window
from .runtime.jit import compiled, subroutine
from .runtime.pointers import address
from .runtime.vectors import LANES


class Planes(NamedTuple):
    height: int
    width: int
    stride: int  # along the width
    run: int  # the cells of a row in one phase
    size: int  # of a rearranged plane
    rows: Array  # the image's row that each stored row holds, which for padding lies outside it
    phases: Array  # likewise, the column at which each phase starts
    taps: Array  # where each cell of the window starts in a rearranged plane
    pitch: int  # from there to where it starts for the next row of the result
    result_height: int
    result_width: int

    @classmethod
    def of(cls, windows: Sequence[Window]) -> "Planes":
        down, across = windows
        # A window of one row skips the rows between its places.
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
            size=len(rows) * line,
            rows=rows,
            phases=phases - across.before,
            taps=taps,
            pitch=down.stride // step * line,
            result_height=down.count,
            result_width=across.count,
        )


def is_modest(windows: Sequence[Window]) -> bool:
    """Whether padding leaves a plane near its size. The reference kernels check memory for the others."""
    return len(windows) == 2 and all(each.reach <= 2 * each.size + LANES for each in windows)


@subroutine
def rearrange(to: Any, x: Array, number: int, planes: Planes, fill: np.float32) -> None:
    """Write the plane of `x` that has this number."""
    plane, rows, phases = address(x, number * planes.height * planes.width), planes.rows, planes.phases
    for phase in range(phases.size):
        first = phases[phase]
        start = min(max(-(first // planes.stride), 0), planes.run)
        stop = min(max(-((first - planes.width) // planes.stride), start), planes.run)
        for index in range(rows.size):
            run = address(to, (index * phases.size + phase) * planes.run)
            if not 0 <= rows[index] < planes.height:
                _fill(run, 0, planes.run, fill)
                continue
            cells = address(plane, rows[index] * planes.width + first)
            _fill(run, 0, start, fill)
            _fill(run, stop, planes.run, fill)
            # With its stride spelled out, a loop vectorises.
            if planes.stride == 1:
                _gather(run, cells, start, stop, 1)
            elif planes.stride == 2:
                _gather(run, cells, start, stop, 2)
            else:
                _gather(run, cells, start, stop, planes.stride)


@subroutine
def _fill(run: Any, start: int, stop: int, fill: np.float32) -> None:
    for at in range(start, stop):
        run[at] = fill


@subroutine
def _gather(run: Any, cells: Any, start: int, stop: int, stride: int) -> None:
    for at in range(start, stop):
        run[at] = cells[at * stride]


@compiled
def rearrange_all(start: int, stop: int, x: Array, to: Array, planes: Planes) -> None:
    for number in range(start, stop):
        rearrange(address(to, number * planes.size), x, number, planes, np.float32(0))

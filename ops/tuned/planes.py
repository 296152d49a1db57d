"""An image's planes, padded and rearranged so that any window reads them in contiguous runs.

For a stride along the width, each row is de-interleaved into phases. The elements that one tap of the window
reads for a row of the result are then contiguous, whatever the strides, pads and dilations.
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
    run: int  # the elements of a row in one phase
    size: int  # of a rearranged plane
    rows: Array  # the image's row that each stored row holds, which is out of range for padding
    phases: Array  # likewise, the column at which each phase starts
    taps: Array  # where each tap of the window starts in a rearranged plane
    pitch: int  # from there to where it starts for the next row of the result
    result_height: int
    result_width: int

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
            size=len(rows) * line,
            rows=rows,
            phases=phases - across.before,
            taps=taps,
            pitch=down.stride // step * line,
            result_height=down.count,
            result_width=across.count,
        )


def has_small_padding(windows: Sequence[Window]) -> bool:
    """Whether a padded plane is near its own size. The reference kernels check memory for the others."""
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
            elements = address(plane, rows[index] * planes.width + first)
            _fill(run, 0, start, fill)
            _fill(run, stop, planes.run, fill)
            # A loop vectorises only if its stride is a constant.
            if planes.stride == 1:
                _gather(run, elements, start, stop, 1)
            elif planes.stride == 2:
                _gather(run, elements, start, stop, 2)
            else:
                _gather(run, elements, start, stop, planes.stride)


@subroutine
def _fill(run: Any, start: int, stop: int, fill: np.float32) -> None:
    for at in range(start, stop):
        run[at] = fill


@subroutine
def _gather(run: Any, elements: Any, start: int, stop: int, stride: int) -> None:
    for at in range(start, stop):
        run[at] = elements[at * stride]


@compiled
def rearrange_all(start: int, stop: int, x: Array, to: Array, planes: Planes) -> None:
    for number in range(start, stop):
        rearrange(address(to, number * planes.size), x, number, planes, np.float32(0))

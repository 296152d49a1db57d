"""Elementwise operators, alone or fused into a chain. Both ways give the same bytes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ge.compiler.chain import Chain
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from ..runtime.arrays import allocate
from ..runtime.routines import Table, Variable, Word, greatest, least, loop, repeat_while, routine
from ..runtime.tasks import Task
from ..runtime.tracing import where
from .codegen import Program, run_rows, tensor_types
from .formulas import formula_for
from .programs import ProgramBuilder, Source, breaks, offsets

_AHEAD = 1024  # bytes to prefetch ahead: a long formula fills the out-of-order window before the next loads


class _Layout(NamedTuple):
    """The result's axes, merged where broadcasting allows, last first. There are at least two."""

    rank: Word
    dims: Table
    strides: Table  # [axis, tensor], in bytes


def is_supported(site: Site) -> bool:
    return formula_for(site) is not None


def tune(site: Site, reference: Kernel) -> Kernel | None:
    chain, builder, output = Chain.of(site), ProgramBuilder(), site.output
    if not builder.extend(chain, range(len(chain.sites)), {}):
        return None
    axes = [each.strides() for each in (*builder.sources, Source(0, output, output.shape))]
    steps = np.array([*sorted({1}.union(*map(breaks, axes))), output.size, output.size])
    strides = np.stack([offsets(each, steps[:-1]) for each in axes], 1)
    program = builder.program((strides[0] != 0).tolist())
    layout = _Layout(len(strides), steps[1:] // steps[:-1], strides)
    task = Task(_elementwise(program), layout, output.size, site.settings.threads, cost=0.25)
    origins, sizes = [each.origin for each in builder.sources], [each.spec.nbytes for each in builder.sources]

    def kernel(*arrays: Array) -> Sequence[Array]:
        held = [np.ascontiguousarray(arrays[each]) if isinstance(each, int) else each for each in origins]
        if [array.nbytes for array in held] != sizes:
            return reference(*arrays)  # a device gave another size than inferred, and the loop is unchecked
        task(*held, y := allocate(output))
        return (y,)

    return kernel


@routine
def _elementwise(
    program: Program, /, start: Word, stop: Word, scratch: Word, layout: _Layout, tensors: Table
) -> None:
    count, position = len(tensor_types(program)), Variable(start)
    width, height = layout.dims[0], layout.dims[1]
    for _ in repeat_while(lambda: position.value < stop):
        cursors, rest = [Variable(tensors[at]) for at in range(count)], Variable(position.value)
        for axis in loop(0, layout.rank):
            index = rest.value % layout.dims[axis]
            rest.value //= layout.dims[axis]
            for at, cursor in enumerate(cursors):
                cursor.value += index * layout.strides[axis * count + at]
        # Whole rows up to the end of their axis, or else a part of one row.
        left, column, row = stop - position.value, position.value % width, position.value // width % height
        rows = where(column.equals(0), greatest(least(left // width, height - row), 1), 1)
        length = least(left, width - column)
        pitches = [layout.strides[count + at] for at in range(count)]
        run_rows(program, [cursor.value for cursor in cursors], pitches, rows, length, _AHEAD)
        position.value += rows * length

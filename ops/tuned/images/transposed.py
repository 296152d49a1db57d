"""Conv2DTranspose: a GEMM gives each cell's product with each tap, which is then added where it belongs."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ge.compiler.chain import Chain
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Site, Spec
from ge.registry.site import Kernel

from ..._shared.windows import Window
from ...nn.convolution import Convolution
from ..gemm.driver import BatchedGemm, Product, is_float_gemm
from ..gemm.epilogue import Block, Epilogue, Layout, slot_of
from ..gemm.factors import Factor
from ..runtime.routines import REGISTER, Floats, Pointer, Table, Word, constant, loop, routine
from ..runtime.tasks import Task
from ..runtime.tracing import FLOAT
from .convolution import epilogue_of, filter_reader

_MAX_OVERLAP = 16  # products for each element of the result, all of which are held at once


class _Axis(NamedTuple):
    """For each tap, the cells from `firsts` to `ends` land in the result, at `cell * stride + shift`."""

    cells: Word
    size: Word  # of the result
    stride: Word
    taps: Word
    shifts: Table
    firsts: Table
    ends: Table

    @classmethod
    def of(cls, window: Window, cells: int) -> "_Axis":
        shifts = np.arange(window.kernel) * window.dilation - window.before
        firsts, ends = (np.clip(-((shifts - edge) // window.stride), 0, cells) for edge in (0, window.size))
        return cls(cells, window.size, window.stride, window.kernel, shifts, firsts, ends)


class _Spreading(NamedTuple):
    down: _Axis
    across: _Axis
    channels: Word
    epilogue: Layout


def tune(site: Site, reference: Kernel) -> Kernel | None:
    chain = Chain.of(site)
    head, settings = chain.sites[0], site.settings
    convolution, x = Convolution.at(head), head.input("x")
    groups, (batch, channels, *cells), filters = (
        convolution.groups,
        convolution.image.dims(x),
        convolution.output[1],
    )
    rows, depth = (
        filters // groups * math.prod(each.kernel for each in convolution.windows),
        channels // groups,
    )
    products = Spec(DataType.DT_FLOAT, (batch * groups, rows, math.prod(cells)))
    is_too_large = products.size > _MAX_OVERLAP * head.output.size or settings.memory_limit is not None
    if not is_float_gemm(head) or is_too_large or (epilogue := epilogue_of(chain, convolution)) is None:
        return None
    items = np.arange(batch * groups)
    starts = np.stack([items % groups * rows * depth, items * depth * products.shape[2]], 1)
    product = Product(
        rows, depth, products.shape[2], Factor(head.input("filter").dtype), Factor(x.dtype), starts
    )
    gemm = BatchedGemm(product, Epilogue.of_sums(products), settings)
    matrices, slot = (
        filter_reader(chain, convolution, lambda each: np.moveaxis(each, 1, -1)),
        slot_of(chain, "x"),
    )
    down, across = map(_Axis.of, convolution.windows, cells)
    spec = _Spreading(down, across, filters, epilogue.layout)
    scratch, planes = 4 * (spec.down.size * spec.across.size + REGISTER), batch * filters
    spread = Task(_spread(), spec, planes, settings.threads, products.size / planes, scratch)

    def kernel(*arrays: Any) -> Sequence[Array]:
        tensors = epilogue.tensors(arrays)
        spread(gemm(matrices(arrays), convolution.image.channels_first(arrays[slot]), ()), *tensors)
        return (epilogue.restored(tensors[-1]),)

    return kernel


@routine
def _spread(start: Word, stop: Word, plane: Floats, spec: _Spreading, tensors: Table) -> None:
    down, across, area = spec.down, spec.across, spec.down.size * spec.across.size
    for number in loop(start, stop):
        for at in loop(0, area, REGISTER):
            (plane + at).store(constant(0, FLOAT, REGISTER))
        for i in loop(0, down.taps):
            for row in loop(down.firsts[i], down.ends[i]):
                for j in loop(0, across.taps):
                    tap = (number * down.taps + i) * across.taps + j
                    products = Pointer(tensors[0]) + (tap * down.cells + row) * across.cells
                    to = plane + (row * down.stride + down.shifts[i]) * across.size + across.shifts[j]
                    for column in loop(across.firsts[j], across.ends[j]):
                        to[column * across.stride] += products[column]
        block = Block(number // spec.channels, number % spec.channels, 1, 0, area)
        spec.epilogue.finish(tensors + 1, block, plane, 0)

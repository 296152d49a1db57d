"""Elementwise operators, alone or fused into a chain. Both ways give the same bytes."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from ge.compiler.chain import Chain
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Spec
from ge.registry.site import Kernel, Site

from ..runtime.arrays import LANE_STORAGE, allocate
from ..runtime.threads import parallel_for
from . import codegen
from .codegen import Instruction, Operand, Program
from .formulas import NodeFormula, formula_for

_Shape: TypeAlias = tuple[int, ...]
_Read: TypeAlias = tuple[int, _Shape]  # one of a chain's values, and the shape that it broadcasts from


def is_supported(site: Site) -> bool:
    return formula_for(site) is not None


def tune(site: Site, reference: Kernel) -> Kernel | None:
    chain = Chain.of(site)
    formulas = [found for found in map(formula_for, chain.sites) if found]
    if len(formulas) < len(chain.sites):
        return None
    inputs, output = [spec for spec in site.inputs if spec], site.output
    reads = _input_reads(chain, formulas)
    scalars = [np.array(number, np.float32) for each in formulas for number in each.scalars]
    tensors = [inputs[slot].like(shape=shape) for slot, shape in reads]
    tensors += [*[Spec(DataType.DT_FLOAT, ())] * len(scalars), output]

    dims, strides = _merged_axes([spec.shape for spec in tensors])
    strides *= [spec.nbytes // spec.size for spec in tensors]
    operands = map(Operand, (_storage(spec.dtype) for spec in tensors[:-1]), (strides[-1] != 0).tolist())
    program = Program(tuple(operands), tuple(_instructions(chain, formulas, reads)))
    function, sizes = codegen.row_function(program).address, [spec.nbytes for spec in tensors]
    count, threads = output.size, site.settings.threads

    def kernel(*arrays: Array) -> Sequence[Array]:
        held = [*(np.ascontiguousarray(arrays[slot]) for slot, _ in reads), *scalars, allocate(output)]
        if [array.nbytes for array in held] != sizes:
            return reference(*arrays)  # a device gave another size than inferred, and the loop is unchecked
        addresses = np.array([array.ctypes.data for array in held], np.intp)
        parallel_for(codegen.run_rows, count, threads, function, addresses, dims, strides, cost=0.25)
        return (held[-1],)

    return kernel


def _input_reads(chain: Chain, formulas: Sequence[NodeFormula]) -> list[_Read]:
    """The program's first operands. An input that is broadcast in two ways is two of them."""
    every = (zip(reads, each.shapes, strict=True) for reads, each in zip(chain.reads, formulas, strict=True))
    return [read for read in dict.fromkeys(itertools.chain(*every)) if read[0] < chain.input_count]


def _instructions(
    chain: Chain, formulas: Sequence[NodeFormula], inputs: list[_Read]
) -> Iterator[Instruction]:
    """A program numbers the inputs' reads first, then the members' attributes, then the members."""
    attributes = itertools.count(len(inputs))
    shift = len(inputs) + sum(len(each.scalars) for each in formulas) - chain.input_count
    for member, each, reads in zip(chain.sites, formulas, chain.reads, strict=True):
        pairs = zip(reads, each.shapes, strict=True)
        values = [inputs.index(read) if read in inputs else read[0] + shift for read in pairs]
        values += [next(attributes) for _ in each.scalars]
        yield Instruction(each.formula, tuple(values), _storage(member.output.dtype))


def _storage(dtype: DataType) -> str:
    return np.dtype(LANE_STORAGE[dtype]).name


def _merged_axes(shapes: Sequence[_Shape]) -> tuple[Array, Array]:
    """The last of `shapes` with axes merged where broadcasting allows, and the strides as [axis, tensor]."""
    result = shapes[-1]
    padded = [(1,) * (len(result) - len(shape)) + shape for shape in shapes]
    long_axes = [axis for axis, dim in enumerate(result) if dim > 1]
    runs = itertools.groupby(long_axes, lambda axis: [shape[axis] > 1 for shape in padded])
    merged = [(math.prod(result[axis] for axis in axes), moves) for moves, axes in runs]
    dims, moving = (np.array(each) for each in zip(*merged or [(1, [True] * len(shapes))], strict=True))
    lengths = np.where(moving, dims[:, None], 1)
    strides = np.cumprod(lengths[::-1], axis=0)[::-1] // lengths * moving
    return dims.astype(np.intp), np.ascontiguousarray(strides, np.intp)

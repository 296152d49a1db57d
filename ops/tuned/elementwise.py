"""Element-by-element operators, alone or fused into a chain. Both ways give the same bytes."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ge.compiler.chain import Chain
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from . import programs
from .arrays import LANE_STORAGE, allocate
from .formulas import recipe
from .pool import split
from .programs import Operand, Program, Step

_Shape = tuple[int, ...]


def is_supported(site: Site) -> bool:
    return recipe(site) is not None


def tune(site: Site, reference: Kernel) -> Kernel | None:
    chain = Chain.of(site)
    if not all(map(is_supported, chain.sites)):
        return None
    output, threads = site.output, site._settings.threads
    # An input that is read in two shapes is two operands. The attributes follow, as tensors of one element.
    operands: dict[tuple[int, _Shape], None] = {}
    recipes = [found for found in map(recipe, chain.sites) if found]
    for (_, _, shapes), reads in zip(recipes, chain.reads, strict=True):
        operands |= {read: None for read in zip(reads, shapes, strict=True) if read[0] < chain.input_count}
    numbers = np.array([number for each in recipes for number in each.numbers], np.float32)
    slots = [slot for slot, _ in operands]
    storages = [_storage(spec.dtype) for spec in map(site.inputs.__getitem__, slots) if spec]
    storages += ["float32"] * numbers.size + [_storage(output.dtype)]
    dims, strides = _merged_axes([*(shape for _, shape in operands), *[()] * numbers.size, output.shape])
    strides *= [np.dtype(storage).itemsize for storage in storages]

    places = {operand: index for index, operand in enumerate(operands)}
    next_number, first_step = itertools.count(len(operands)), len(storages) - 1
    steps = []
    for member, each, reads in zip(chain.sites, recipes, chain.reads, strict=True):
        pairs = zip(reads, each.shapes, strict=True)
        values = [places.get((read, shape), first_step + read - chain.input_count) for read, shape in pairs]
        values += [next(next_number) for _ in each.numbers]
        steps.append(Step(each.formula, tuple(values), _storage(member.output.dtype)))
    read_as = map(Operand, storages[:-1], (strides[-1] != 0).tolist())
    function = programs.row_function(Program(tuple(read_as), tuple(steps))).address
    attributes, size = [numbers[at:] for at in range(numbers.size)], output.size

    def kernel(*arrays: Array) -> Sequence[Array]:
        held = [*(np.ascontiguousarray(arrays[slot]) for slot in slots), *attributes, allocate(output)]
        addresses = np.array([array.ctypes.data for array in held], np.intp)
        split(programs.run_rows, size, threads, function, addresses, dims, strides, cost=0.25)
        return (held[-1],)

    return kernel


def _storage(dtype: DataType) -> str:
    return np.dtype(LANE_STORAGE[dtype]).name


def _merged_axes(shapes: Sequence[_Shape]) -> tuple[Array, Array]:
    """The last of `shapes` in as few axes as the others' broadcasting allows, and the elements that each of
    them moves by along each of those axes, as [axis, tensor]."""
    result = shapes[-1]
    padded = [(1,) * (len(result) - len(shape)) + shape for shape in shapes]
    long_axes = [axis for axis, dim in enumerate(result) if dim > 1]
    runs = itertools.groupby(long_axes, lambda axis: [shape[axis] > 1 for shape in padded])
    merged = [(math.prod(result[axis] for axis in axes), moves) for moves, axes in runs]
    dims, moving = (np.array(each) for each in zip(*merged or [(1, [True] * len(shapes))], strict=True))
    lengths = np.where(moving, dims[:, None], 1)
    strides = np.cumprod(lengths[::-1], axis=0)[::-1] // lengths * moving
    return dims.astype(np.intp), np.ascontiguousarray(strides, np.intp)

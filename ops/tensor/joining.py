"""Joining tensors along an axis, and splitting them."""

import itertools
from collections.abc import Sequence

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, UNKNOWN_RANK, fits
from ge.registry import (
    Attr,
    DynamicInput,
    DynamicOutput,
    Input,
    Output,
    Site,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)

from .._shared.shape_inputs import replaced, unknown

# The connected inputs say how many there are, and torchair does not always set N to match.
_COUNT = Attr("N", int, 1, inert=True, count_of="x")


def _common_type(x: Sequence[Spec]) -> DataType:
    if not x:
        raise GeError("it needs at least one input x")
    types = {part.dtype for part in x}
    if DataType.DT_UNDEFINED in types:
        return DataType.DT_UNDEFINED
    # Graphs that compute shapes mix Shape's int32 with int64 constants.
    if types == set(TensorType.INDEX):
        return DataType.DT_INT64
    if len(types) > 1:
        raise GeError(
            f"the inputs x must have one type, but have {', '.join(map(dtypes.name, sorted(types)))}"
        )
    return x[0].dtype


def _common_shape(shapes: Sequence[Sequence[int]], x: Sequence[Spec], demand: str) -> tuple[int, ...]:
    """The shape that all of `shapes`, one for each of `x`, describe."""
    common: tuple[int, ...] = UNKNOWN_RANK
    for shape, part in zip(shapes, x, strict=True):
        if not fits(shape, common):
            raise GeError(f"the inputs x must have {demand}, but include {x[0]} and {part}")
        common = infer.same_shape(common=common, shape=shape)
    return common


def _concatenated(x: list[Spec], *, concat_dim: int | None) -> Spec:
    dtype = _common_type(x)
    rank = max((len(part.shape) or 1 for part in x if part.has_rank), default=0)
    could_be_empty_vectors = all(fits(part.shape, (0,)) for part in x)
    if could_be_empty_vectors and not all(part.has_rank for part in x):
        return Spec(dtype)
    if concat_dim is None:
        return Spec(dtype, tuple(unknown(rank)))
    axis = infer.axis(concat_dim, rank, "concat_dim")
    parts = [part for part in x if part.has_rank and (rank == 1 or not fits(part.shape, (0,)))]
    shapes = [part.shape or (1,) for part in parts]
    others = [[UNKNOWN_DIM if at == axis else dim for at, dim in enumerate(shape)] for shape in shapes]
    dims = _common_shape(others, parts, f"the same dims except on axis {axis}")
    lengths = [shape[axis] for shape in shapes]
    is_known = UNKNOWN_DIM not in lengths and all(part.has_rank for part in x)
    return parts[0].like(dtype=dtype, shape=replaced(dims, axis, sum(lengths) if is_known else UNKNOWN_DIM))


def _concatenated_by_input(*, site: Site) -> Spec:
    return _concatenated(site.input("x"), concat_dim=_known_item(site.input("concat_dim")))


def _known_item(axis: Spec) -> int | None:
    return None if axis.value is None else axis.item()


@reg_op(
    "ConcatD",
    DynamicInput("x"),
    Output("y"),
    Attr("concat_dim", int),
    _COUNT,
    infer=_concatenated,
    kind="movement",
)
@reg_op(
    "ConcatV2D",
    DynamicInput("x"),
    Output("y"),
    Attr("concat_dim", int),
    _COUNT,
    infer=_concatenated,
    kind="movement",
)
def concat_d(x: list[Array], *, concat_dim: int) -> Array:
    """Join the tensors along `concat_dim`. A scalar counts as one element; an empty vector joins anything."""
    parts = [np.atleast_1d(part) for part in x if part.shape != (0,)]
    return np.concatenate(parts or x, concat_dim)


@reg_op(
    "Concat",
    Input("concat_dim", TensorType.INDEX, holds.AXES),
    DynamicInput("x"),
    Output("y"),
    _COUNT,
    infer=_concatenated_by_input,
    kind="movement",
)
def concat(concat_dim: Array, x: list[Array]) -> Array:
    """Join the tensors along `concat_dim`, the first input."""
    return concat_d(x, concat_dim=concat_dim.item())


@reg_op(
    "ConcatV2",
    DynamicInput("x"),
    Input("concat_dim", TensorType.INDEX, holds.AXES),
    Output("y"),
    _COUNT,
    infer=_concatenated_by_input,
    kind="movement",
)
def concat_v2(x: list[Array], concat_dim: Array) -> Array:
    """Join the tensors along `concat_dim`, the last input."""
    return concat_d(x, concat_dim=concat_dim.item())


def _packed(x: list[Spec], *, axis: int) -> Spec:
    dtype, dims = _common_type(x), _common_shape([part.shape for part in x], x, "one shape")
    if dims == UNKNOWN_RANK:
        return Spec(dtype)
    at = infer.axis(axis, len(dims) + 1)
    return Spec(dtype, (*dims[:at], len(x), *dims[at:]))


@reg_op("Pack", DynamicInput("x"), Output("y"), Attr("axis", int, 0), _COUNT, infer=_packed, kind="movement")
def pack(x: list[Array], *, axis: int) -> Array:
    """Stack tensors of one shape along a new axis."""
    return np.stack(x, axis)


def _check_count(name: str, count: int, site: Site) -> None:
    if count != site.output_count:
        raise GeError(f"{name} is {count}, but the node has {site.output_count} outputs")


def _unpacked(x: Spec, *, num: int, axis: int, site: Site) -> list[Spec]:
    _check_count("num", num, site)
    if not x.has_rank:
        return [x.like()] * num
    at = infer.axis(axis, x.rank)
    if x.dims[at] not in (num, UNKNOWN_DIM):
        raise GeError(f"num is {num}, but axis {at} of x has {x.dims[at]} elements")
    return [x.like(shape=replaced(x.dims, at))] * num


@reg_op(
    "Unpack",
    Input("x"),
    DynamicOutput("y"),
    Attr("num", int, count_of="y"),
    Attr("axis", int, 0),
    infer=_unpacked,
    kind="movement",
)
def unpack(x: Array, *, num: int, axis: int) -> list[Array]:
    """The `num` slices of `x` along `axis`, without that axis."""
    slices = np.moveaxis(x, axis, 0)
    return [slices[at, ...] for at in range(num)]


def _split(
    x: Spec, size_splits: Spec | None = None, *, split_dim: int | None, num_split: int, site: Site
) -> list[Spec]:
    _check_count("num_split", num_split, site)
    if num_split < 1:
        raise GeError(f"num_split is {num_split}, but must be at least 1")
    if split_dim is None or not x.has_rank:
        return [x.like(shape=unknown(x.rank) if x.has_rank else None)] * num_split
    axis = infer.axis(split_dim, x.rank, "split_dim")
    if size_splits is None:
        lengths = _equal_lengths(x.dims[axis], num_split)
    else:
        lengths = _given_lengths(x.dims[axis], num_split, size_splits)
    return [x.like(shape=replaced(x.dims, axis, length)) for length in lengths]


def _equal_lengths(total: int, count: int) -> list[int]:
    if total == UNKNOWN_DIM:
        return unknown(count)
    if total % count:
        raise GeError(f"split_dim has {total} elements, which do not divide into {count} equal parts")
    return [total // count] * count


def _given_lengths(total: int, count: int, size_splits: Spec) -> list[int]:
    if size_splits.size not in (count, UNKNOWN_DIM):
        raise GeError(f"size_splits has {size_splits.size} entries, but num_split is {count}")
    if size_splits.value is None:
        return unknown(count)
    given = size_splits.values()
    if given.count(-1) > 1 or min(given) < -1:
        raise GeError(f"size_splits is {given}, but only one entry may be negative, and that must be -1")
    if total == UNKNOWN_DIM:
        return given
    rest = total - sum(length for length in given if length != -1)
    if rest < 0 or (rest > 0 and -1 not in given):
        raise GeError(f"size_splits is {given}, but split_dim has {total} elements")
    return [rest if length == -1 else length for length in given]


def _split_by_attribute(x: Spec, *, split_dim: int, num_split: int, site: Site) -> list[Spec]:
    return _split(x, split_dim=split_dim, num_split=num_split, site=site)


def _split_by_input(split_dim: Spec, x: Spec, *, num_split: int, site: Site) -> list[Spec]:
    return _split(x, split_dim=_known_item(split_dim), num_split=num_split, site=site)


def _split_by_sizes(x: Spec, size_splits: Spec, split_dim: Spec, *, num_split: int, site: Site) -> list[Spec]:
    return _split(x, size_splits, split_dim=_known_item(split_dim), num_split=num_split, site=site)


@reg_op(
    "Split",
    Input("split_dim", TensorType.INDEX, holds.AXES),
    Input("x"),
    DynamicOutput("y"),
    Attr("num_split", int, count_of="y"),
    infer=_split_by_input,
    kind="movement",
)
def split(split_dim: Array, x: Array, *, num_split: int) -> list[Array]:
    """Cut `x` into `num_split` equal parts along `split_dim`, the first input."""
    return np.split(x, num_split, split_dim.item())


@reg_op(
    "SplitD",
    Input("x"),
    DynamicOutput("y"),
    Attr("split_dim", int),
    Attr("num_split", int, count_of="y"),
    infer=_split_by_attribute,
    kind="movement",
)
def split_d(x: Array, *, split_dim: int, num_split: int) -> list[Array]:
    """Cut `x` into `num_split` equal parts along `split_dim`."""
    return np.split(x, num_split, split_dim)


@reg_op(
    "SplitV",
    Input("x"),
    Input("size_splits", TensorType.INDEX, holds.Size(lambda clues: zip(*clues.outputs, strict=True))),
    Input("split_dim", TensorType.INDEX, holds.AXES),
    DynamicOutput("y"),
    Attr("num_split", int, count_of="y"),
    infer=_split_by_sizes,
    kind="movement",
)
def split_v(x: Array, size_splits: Array, split_dim: Array, *, site: Site) -> list[Array]:
    """Cut `x` along `split_dim` into parts of the given sizes, of which one may be -1 for what is left."""
    axis = split_dim.item()
    cuts = itertools.accumulate(part.shape[axis] for part in site.outputs[:-1])
    return np.split(x, list(cuts), axis)

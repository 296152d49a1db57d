"""Gathers and scatters."""

from ....error import GeError
from ....graph import DataType
from ..builder import Value
from ..table import Call, choose, maps, renames

# ATC's plug-in passes every reduction to ScatterElements, which treats unknown ones as "none".
_SCATTERS = {
    **dict.fromkeys(["none", "add", "mul"], "ScatterElements"),
    **dict.fromkeys(["max", "min", "mean"], "ScatterElementsV2"),
}

renames("GatherElements", "GatherElements", axis="dim")


@maps("Gather")
def gather(call: Call, x: Value, indices: Value, *, axis: int) -> Value:
    return x.take(indices, axis)


@maps("GatherND")
def gather_nd(call: Call, x: Value, indices: Value, *, batch_dims: int = 0) -> Value:
    """GatherNd has no batches, so each point gets its batch's coordinates in front."""
    if batch_dims:
        builder, rank = call.builder, indices.rank
        if not 0 < batch_dims < rank:
            raise GeError(f"batch_dims is {batch_dims}, but indices has rank {rank}")
        column = builder.vector([*(indices.dim(axis) for axis in range(rank - 1)), 1])
        batches = [
            builder.arange(indices.dim(axis)).unsqueeze(*range(1, rank - axis)).op("Expand", column)
            for axis in range(batch_dims)
        ]
        indices = builder.concat([*batches, indices.cast(DataType.DT_INT64)], -1)
    return x.op("GatherNd", indices, negative_index_support=True)


@maps("Scatter", "ScatterElements")
def scatter_elements(
    call: Call, x: Value, indices: Value, updates: Value, *, axis: int, reduction: str = "none"
) -> Value:
    type = choose("reduction", reduction, _SCATTERS)
    # On a device, the second works in place.
    x = x if type == "ScatterElements" else x.op("TensorMove")
    return x.op(type, indices, updates, axis=axis, reduction=reduction)


@maps("ScatterND")
def scatter_nd(call: Call, x: Value, indices: Value, updates: Value, *, reduction: str = "none") -> Value:
    builder, dims, depth = call.builder, x.dims(), indices.dim(-1)
    addressed = dims.slice(0, depth)
    if reduction in ("none", "add") and indices.has_rank and indices.spec.shape[-1] > 0:
        if indices.sources or min(indices.constant or [-1]) < 0:
            indices = (indices < 0).where(indices + addressed.cast(indices.dtype), indices)
        type = "ScatterNdAdd" if reduction == "add" else "ScatterNdUpdate"
        return x.op("TensorMove").op(type, indices, updates)
    # Only the scatters along an axis have the other reductions, so number the slices and scatter rows.
    count, width = (part.op("ReduceProd", [0]) for part in (addressed, dims.slice(depth, None)))
    rows = builder.arange(count).reshape(addressed).op("GatherNd", indices, negative_index_support=True)
    table = builder.vector([rows.op("Size", dtype=DataType.DT_INT64), width])
    positions = rows.reshape([-1, 1]).op("Expand", table)
    flat = x.reshape([count, width])
    scattered = scatter_elements(call, flat, positions, updates.reshape(table), axis=0, reduction=reduction)
    return scattered.reshape(dims)


@maps("TensorScatter")
def tensor_scatter(
    call: Call, cache: Value, update: Value, starts: Value | None = None, *, axis: int, mode: str
) -> Value:
    axis = cache.axis(axis)
    positions = call.builder.arange(update.dim(axis)).unsqueeze(*range(1, cache.rank - axis))
    if starts is not None:
        positions += starts.unsqueeze(*range(1, cache.rank))
    if choose("mode", mode, {"linear": False, "circular": True}):
        positions = positions.op("FloorMod", cache.dim(axis))
    return cache.op("ScatterElements", positions.op("Expand", update.dims()), update, axis=axis)


@maps("NonZero")
def non_zero(call: Call, x: Value) -> Value:
    return x.op("NonZero", transpose=True)


@maps("Compress")
def compress(call: Call, x: Value, condition: Value, *, axis: int | None = None) -> Value:
    chosen = condition.op("NonZero").squeeze(1)
    return x.reshape([-1]).take(chosen) if axis is None else x.take(chosen, axis)


@maps("Unique")
def unique(call: Call, x: Value, *, axis: int | None = None, sorted: int = 1) -> list[Value]:
    """GE's operator does not tell where each slice first occurs: that is the least position in its group."""
    builder, (x, axis) = call.builder, (x.reshape([-1]), 0) if axis is None else (x, axis)
    y, _, counts, inverse = builder.node(
        "UniqueWithCountsExt2", x, [axis], sorted=bool(sorted), return_inverse=True
    )
    firsts = builder.arange(x.dim(axis)).op("UnsortedSegmentMin", inverse, counts.dims())
    return [y, firsts, inverse, counts]

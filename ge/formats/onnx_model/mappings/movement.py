"""Operators that read or change a shape, or that rearrange, join, slice or pad."""

from ....error import GeError
from ....graph import DataType, Format
from ..builder import Value
from ..table import EXPAND, Call, Outputs, choose, maps, renames, same_inputs

same_inputs({"Expand": "Expand", "Identity": "Identity", "Tile": "Tile"})
renames("Flatten", "Flatten", axis="axis")

_PAD_MODES = {"constant": "constant", "reflect": "reflect", "edge": "edge", "wrap": "circular"}


@maps("Shape")
def shape(call: Call, x: Value, *, start: int = 0, end: int | None = None) -> Value:
    """ATC's plug-in ignores `start` and `end`."""
    return x.dims() if start == 0 and end is None else x.dims().slice(start, end)


@maps("Size")
def size(call: Call, x: Value) -> Value:
    return x.op("Size", dtype=DataType.DT_INT64)


@maps("Reshape")
def reshape(call: Call, x: Value, shape: Value, *, allowzero: int = 0) -> Value:
    return x.op("Reshape", shape, allowzero=allowzero)


@maps("Squeeze")
def squeeze(call: Call, x: Value, listed: Value | None = None, *, axes: list[int] | None = None) -> Value:
    if not axes and (listed is None or listed.size == 0):
        x.pin()  # the sizes decide the result's rank, which later mappings may read
    return x.op("SqueezeV3", listed) if call.version >= 13 else x.op("Squeeze", axis=axes or [])


@maps("Unsqueeze")
def unsqueeze(call: Call, x: Value, listed: Value | None = None, *, axes: list[int] | None = None) -> Value:
    return x.op("UnsqueezeV3", listed) if listed else x.unsqueeze(*axes or [])


@maps("Transpose")
def transpose(call: Call, x: Value, *, perm: list[int] | None = None) -> Value:
    return x.op("Transpose", list(reversed(range(x.rank))) if perm is None else perm)


@maps("Concat")
def concat(call: Call, *inputs: Value, axis: int) -> Value:
    return call.builder.concat(inputs, axis)


@maps("Split")
def split_(
    call: Call,
    x: Value,
    sizes: Value | None = None,
    *,
    axis: int,
    split: list[int] | None = None,
    num_outputs: int | None = None,
) -> list[Value]:
    builder, count = call.builder, call.declared_outputs
    if num_outputs not in (None, count):
        raise GeError(f"num_outputs is {num_outputs}, but it has {count} outputs")
    if sizes or split:
        return builder.node("SplitV", x, sizes or split, axis, num_split=count, output_count=count)
    if num_outputs is None or (isinstance(length := x.dim(axis), int) and length % count == 0):
        return builder.node("Split", axis, x, num_split=count, output_count=count)
    part = (length + (count - 1)) // count
    uneven = builder.vector([*[part] * (count - 1), length - part * (count - 1)])
    return builder.node("SplitV", x, uneven, axis, num_split=count, output_count=count)


@maps("Slice")
def slice_(
    call: Call,
    x: Value,
    *bounds: Value | None,
    starts: list[int] | None = None,
    ends: list[int] | None = None,
    axes: list[int] | None = None,
) -> Value:
    return x.op("StridedSliceV2", *(bounds or (starts, ends, axes)))


@maps("Pad")
def pad(
    call: Call,
    x: Value,
    amounts: Value | None = None,
    fill: Value | None = None,
    axes: Value | None = None,
    *,
    mode: str,
    pads: list[int] | None = None,
    value: float = 0.0,
) -> Value:
    if amounts is None:
        amounts, fill = call.builder.vector(pads or []), x.like(value)
    if axes is not None:
        positions = axes.cast(DataType.DT_INT64).op("Expand", [2, 1])
        nothing = call.builder.const([[0] * x.rank] * 2)
        amounts = nothing.op("ScatterElements", positions, amounts.reshape([2, -1]), axis=1).reshape([-1])
    fill = fill.scalar() if fill and mode == "constant" else None
    return x.op("PadV3", amounts, fill, mode=choose("mode", mode, _PAD_MODES), paddings_contiguous=False)


@maps("Trilu")
def trilu(call: Call, x: Value, k: Value | None = None, *, upper: int) -> Value:
    return x.op("Trilu", k, upper=int(bool(upper)))


@maps("DepthToSpace")
def depth_to_space(call: Call, x: Value, *, blocksize: int, mode: str = "DCR") -> Value:
    return x.op(
        "DepthToSpace", block_size=blocksize, mode=mode, data_format="NCHW", format=Format.FORMAT_NCHW
    )


@maps("SpaceToDepth")
def space_to_depth(call: Call, x: Value, *, blocksize: int, mode: str = "DCR") -> Outputs:
    if mode != "DCR":
        return EXPAND
    return x.op("SpaceToDepth", block_size=blocksize, data_format="NCHW", format=Format.FORMAT_NCHW)


@maps("ReverseSequence")
def reverse_sequence(call: Call, x: Value, lengths: Value, *, batch_axis: int, time_axis: int) -> Value:
    if {batch_axis, time_axis} != {0, 1}:
        raise GeError(f"batch_axis and time_axis are {batch_axis} and {time_axis}, but must be 0 and 1")
    steps = call.builder.arange(x.dim(time_axis)).unsqueeze(batch_axis)
    lengths = lengths.unsqueeze(time_axis)
    sources = (steps < lengths).where(lengths - 1 - steps, steps)
    return x.op("GatherElements", sources.unsqueeze(*range(2, x.rank)).op("Expand", x.dims()), dim=time_axis)

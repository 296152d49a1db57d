"""The form in which inputs are fed: their format, float16, blocked, or raw images for AIPP."""

from collections.abc import Mapping
from typing import Any

from ...compiler.size_limits import GEARS_ATTR, RANGES_ATTR
from ...error import GeError, located
from ...graph import DataType, Format, Graph, Layout, Node, Port, TensorDesc, dtypes
from ...graph.layouts import format_name, parse_format
from ...graph.pinned_shapes import PINNED_ATTR, check_pinned_shape
from ...graph.shape import UNKNOWN_DIM, describe
from .converting import BLOCKED, appended, blocked_layout, cast_to, declared
from .shapes import image_axes
from .values import entries, find_input, label, switches

_FORMATS = ("NCHW", "NHWC", "ND", "NCDHW", "NDHWC")
_FLOAT16, _AIPP = "ge.INPUT_NODES_SET_FP16", "ge.insertOpFile"
_HALF = DataType.DT_FLOAT16


def label_inputs(graph: Graph, options: Mapping[str, str]) -> None:
    """Name the axes of each input that has the format's rank, and no format yet."""
    name = options.get("input_format", "").strip() or "ND"
    if name not in _FORMATS:
        raise GeError(f"{label('input_format')} is {name!r}, but must be one of {', '.join(_FORMATS)}")
    for node in graph.inputs if name != "ND" else ():
        desc = node.get_output_desc(0)
        if len(desc.shape) == len(name) and format_name(desc.format) in _FORMATS:
            node.update_output_desc(0, desc.set_format(parse_format(name)).set_origin_format(desc.format))


def convert_inputs(graph: Graph, options: Mapping[str, str]) -> None:
    halves = [find_input(graph, name, _FLOAT16) for name in entries(options, _FLOAT16)]
    images = _aipp_inputs(graph, options[_AIPP]) if options.get(_AIPP) else {}
    blocked = switches(options, "is_input_adjust_hw_layout", len(halves), "float16 inputs") if halves else []
    for node, is_blocked in dict(zip(halves, blocked, strict=True)).items():
        if node in images:
            raise GeError(f"{label(_FLOAT16)} names {node.name!r}, which AIPP feeds with bytes")
        _feed_float16(graph, node, is_blocked)
    for node, config in images.items():
        try:
            _feed_images(graph, node, config)
        except GeError as error:
            raise located(f"AIPP for input {node.name!r}", error) from None


def _feed_float16(graph: Graph, node: Node, is_blocked: bool) -> None:
    desc, readers = node.get_output_desc(0), node.get_out_data_nodes_and_port_indexes(0)
    port, fed = Port(node), desc.copy().set_data_type(_HALF)
    if is_blocked:
        layout = blocked_layout(desc.shape, desc.format, f"input {node.name!r}")
        fed, origin = layout.to_desc(_HALF), format_name(layout.origin_format)
        port = appended(graph, port, "TransData", src_format=format_name(BLOCKED), dst_format=origin)
        if layout.shape[image_axes(node)[0]] < 0:
            raise GeError(f"input {node.name!r} cannot be blocked, since its channels are not known")
        _map_limits(node, lambda shape: list(Layout(BLOCKED, layout.origin_format, shape).storage_shape))
    node.update_output_desc(0, fed)
    _reconnect(readers, cast_to(graph, port, _HALF, desc.data_type))


def _aipp_inputs(graph: Graph, path: str) -> dict[Node, Any]:
    from ...formats.aipp import read_blocks

    nodes, found = graph.inputs, {}
    for config in read_blocks(path):
        if config.related_input_name:
            node = find_input(graph, config.related_input_name, _AIPP)
        elif config.related_input_rank < len(nodes):
            node = nodes[config.related_input_rank]
        else:
            raise GeError(f"{path}: related_input_rank is {config.related_input_rank}, past the last input")
        if node in found:
            raise GeError(f"{path} has two blocks for input {node.name!r}: set related_input_rank in each")
        found[node] = config
    return found


def _feed_images(graph: Graph, node: Node, config: Any) -> None:
    from ...formats.aipp import PIXEL_BYTES, to_attribute

    desc, readers = node.get_output_desc(0), node.get_out_data_nodes_and_port_indexes(0)
    channel_axis, *size_axes = image_axes(node)
    if len(desc.shape) != 4 or desc.shape[channel_axis] not in (1, 3, UNKNOWN_DIM):
        found = describe(desc.data_type, desc.shape)
        raise GeError(f"it is {found}, but must have 1 or 3 channels at axis {channel_axis} of 4")
    is_raw = desc.data_type is DataType.DT_UINT8
    if not (is_raw or dtypes.is_float(desc.data_type)):
        raise GeError(f"it is {dtypes.name(desc.data_type)}, but AIPP gives floats or uint8")
    size = [desc.shape[axis] for axis in size_axes]
    _complete(config, size)

    def raw(shape: Any) -> list[int]:
        height, width = (
            config.src_image_size_h or shape[size_axes[0]],
            config.src_image_size_w or shape[size_axes[1]],
        )
        rows = height * 3 // 2 if config.input_format == config.YUV420SP_U8 and height > 0 else height
        return [shape[0], rows, width, PIXEL_BYTES[config.input_format]]

    _map_limits(node, raw)
    node.update_output_desc(0, TensorDesc(raw(desc.shape), Format.FORMAT_NHWC, DataType.DT_UINT8))
    port = appended(graph, Port(node), "Aipp", aipp_config_path=to_attribute(config))
    dtype, format = (
        desc.data_type if is_raw else _HALF,
        Format.FORMAT_NCHW if channel_axis == 1 else desc.format,
    )
    port.node.update_input_desc(0, node.output_descs[0]).update_output_desc(
        0, TensorDesc([-2], format, dtype)
    )
    given = [declared(graph, port).shape[axis] for axis in size_axes]
    if any(length not in (UNKNOWN_DIM, own) for length, own in zip(size, given, strict=True)):
        raise GeError(f"it gives images of {given}, but the model takes {size}: see its crop and padding")
    if desc.shape[channel_axis] == 1:
        port = appended(graph, port, "SplitD", [3], split_dim=channel_axis, num_split=3)
    _reconnect(readers, cast_to(graph, port, dtype, desc.data_type))


def _complete(config: Any, size: list[int]) -> None:
    """Fill in the sizes that a configuration may leave to the model."""
    for axis, length in zip("hw", size, strict=True):
        source, crop = f"src_image_size_{axis}", f"crop_size_{axis}"
        if not getattr(config, source) and (config.crop or config.padding):
            raise GeError(f"{source} must be set, since the image is cropped or padded")
        if config.crop and not getattr(config, crop):
            if config.padding or length < 0:
                raise GeError(f"{crop} must be set, since the model's size does not tell it")
            setattr(config, crop, length)


def _map_limits(node: Node, stored: Any) -> None:
    """Restate an input's gears, ranges and pinned shape for the shapes that it will be fed in."""
    if PINNED_ATTR in node.attrs:
        check_pinned_shape(node)
        node.attrs[PINNED_ATTR] = stored(node.attrs[PINNED_ATTR])
    if GEARS_ATTR in node.attrs:
        node.attrs[GEARS_ATTR] = [stored(shape) for shape in node.attrs[GEARS_ATTR]]
    if RANGES_ATTR in node.attrs:
        lows, highs = map(stored, zip(*node.attrs[RANGES_ATTR], strict=True))
        node.attrs[RANGES_ATTR] = [list(pair) for pair in zip(lows, highs, strict=True)]


def _reconnect(readers: list[tuple[Node, int]], source: Port) -> None:
    for reader, slot in readers:
        reader.connect(slot, source)

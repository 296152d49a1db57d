"""The shapes of the inputs: fixed dims, ranges and gears."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...compiler.size_limits import GEARS_ATTR, RANGES_ATTR
from ...error import GeError
from ...graph import Format, Graph, Node
from ...graph.shape import UNKNOWN_DIM
from ..feeding import reshape_inputs
from .values import entries, find_input, label

_RANGE = "input_shape_range"
_BATCH, _IMAGE, _DIMS = "ge.dynamicBatchSize", "ge.dynamicImageSize", "ge.dynamicDims"
_DIM = re.compile(r"(-[12])|(\d{1,18})(?:\s*~\s*(-1|\d{1,18}))?", re.ASCII)


class _Dim(NamedTuple):
    size: int  # as a desc declares it
    low: int = 0
    high: int = -1  # unbounded


def input_shapes(options: Mapping[str, str]) -> dict[str, list[int]]:
    """The shapes that the options give by name, with -1 for a range or a gear."""
    return {name: [dim.size for dim in dims] for name, dims in _entries(options)[1] if name}


def declare_shapes(graph: Graph, options: Mapping[str, str], overrides: Mapping[str, Sequence[int]]) -> None:
    key, given = _entries(options)
    gear_keys = [each for each in (_BATCH, _IMAGE, _DIMS) if options.get(each, "").strip()]
    if len(excluded := [*gear_keys, *([key] if key == _RANGE else [])]) > 1:
        raise GeError(f"{' and '.join(map(label, excluded))} exclude each other")
    names, known = [name for name, _ in given], [node.name for node in graph.inputs]
    # A Session's gears, as TensorFlow's adapter writes them, go by position and have arbitrary names.
    if len(names) == len(known) and (
        not any(names) or (gear_keys == [_DIMS] and set(names).isdisjoint(known))
    ):
        names = known
    nodes = {find_input(graph, name, key): dims for name, (_, dims) in zip(names, given, strict=True)}
    reshape_inputs(graph, {node.name: [dim.size for dim in dims] for node, dims in nodes.items()})
    for node, dims in nodes.items():
        if any(dim.size == UNKNOWN_DIM and dim != _Dim(UNKNOWN_DIM) for dim in dims):
            node.attrs[RANGES_ATTR] = [[dim.low, dim.high] for dim in dims]
    if gear_keys:
        _record_gears(list(nodes) or graph.inputs, options, gear_keys[0])
    reshape_inputs(graph, overrides)


def image_axes(node: Node) -> tuple[int, int, int]:
    """Where a four-dimensional input has its channels, its height and its width."""
    return (3, 1, 2) if node.output_descs[0].format is Format.FORMAT_NHWC else (1, 2, 3)


def _entries(options: Mapping[str, str]) -> tuple[str, list[tuple[str, list[_Dim]]]]:
    """The option that gives the shapes, and each of its names with the dims."""
    keys = [key for key in ("ge.inputShape", "input_shape", _RANGE) if options.get(key, "").strip()]
    if len(keys) > 1:
        raise GeError(f"{' and '.join(map(label, keys))} exclude each other")
    key, found = next(iter(keys), "ge.inputShape"), []
    for entry in entries({key: re.sub(r"\]\s*,\s*\[", "];[", options.get(key, ""))}, key):
        name, colon, text = entry.rpartition(":")
        if not (colon or entry.startswith("[")):
            raise GeError(f"{label(key)} is {options[key]!r}, but must be of the form x:1,3,8~20;y:-1")
        text = text.strip().removeprefix("[").removesuffix("]").strip()
        found.append((name.strip(), [_dim(word.strip(), key, entry) for word in text.split(",") if text]))
    return key, found


def _dim(word: str, key: str, entry: str) -> _Dim:
    if (match := _DIM.fullmatch(word)) is None:
        raise GeError(f"{label(key)}: {word!r} in {entry!r} is no size: write 3, -1 or a range such as 1~8")
    if match[1]:
        return _Dim(int(match[1]))
    low, high = int(match[2]), int(match[3] or match[2])
    if 0 <= high < low:
        raise GeError(f"{label(key)}: the range {word} in {entry!r} is empty")
    return _Dim(low if low == high else UNKNOWN_DIM, low, high)


def _record_gears(nodes: Sequence[Node], options: Mapping[str, str], key: str) -> None:
    open_axes = {
        node: axes
        for node in nodes
        if (axes := [axis for axis, dim in enumerate(node.output_descs[0].shape) if dim == UNKNOWN_DIM])
    }
    if not open_axes:
        raise GeError(f"{label(key)} has no size to fill: give --input_shape a -1")
    if any(RANGES_ATTR in node.attrs for node in nodes):
        raise GeError(f"{label(key)} does not go with a range in --input_shape: write -1")
    # For each input, which of a gear's numbers fill its open axes.
    filled, width = {}, 0
    for node, axes in open_axes.items():
        start = width if key == _DIMS else 0
        filled[node], width = range(start, start + len(axes)), start + len(axes)
        if key != _DIMS and axes != ([0] if key == _BATCH else list(image_axes(node)[1:])):
            wanted = "the first axis" if key == _BATCH else "the height and the width"
            shape = node.output_descs[0].shape
            raise GeError(f"{label(key)} needs -1 for just {wanted}, but input {node.name!r} is {shape}")
    gears = [_gear(entry, key, width) for entry in entries(options, key, "," if key == _BATCH else ";")]
    for node, axes in open_axes.items():
        sizes = [dict(zip(axes, (gear[at] for at in filled[node]), strict=True)) for gear in gears]
        shape = node.output_descs[0].shape
        node.attrs[GEARS_ATTR] = [[each.get(axis, dim) for axis, dim in enumerate(shape)] for each in sizes]


def _gear(entry: str, key: str, width: int) -> list[int]:
    words = [word.strip() for word in entry.split(",")]
    if len(words) != width or not all(re.fullmatch(r"[0-9]{1,18}", word) for word in words):
        raise GeError(f"{label(key)}: {entry!r} must have a size for each -1, which makes {width}")
    return list(map(int, words))

"""The tensors of one file or dump by themselves, to print or convert."""

import os
from dataclasses import replace
from pathlib import Path

from ...error import GeError, did_you_mean
from ...formats.dumps import manifest
from ...formats.dumps.cann_container import is_container
from ...formats.dumps.dumped import DumpedTensor
from ...formats.dumps.names import parse_container_name
from ...formats.dumps.reader import read_dump
from ...formats.tensors import npy
from ...graph import DataType, Format, dtypes
from ...graph.dtypes import Array
from ...graph.layouts import Layout, default_c0, format_name, is_blocked
from .describing import Given, settle
from .logical import Logical


def choose_tensors(
    path: str | os.PathLike[str], name: str | None, step: int | None = None, device_id: int | None = None
) -> tuple[list[DumpedTensor], list[str]]:
    """The tensors at `path`, or the one called `name`; and notes on what was chosen or could not be read."""
    dump = read_dump(path, step=step, device_id=device_id)
    if not dump.tensors:
        raise GeError(dump.unreadable[0] if dump.unreadable else f"{path} holds no tensors")
    chosen = [tensor for tensor in dump.tensors if name is None or name in _names(tensor)]
    if name is not None and not chosen:
        known = [str(tensor.place) for tensor in dump.tensors]
        raise GeError(f"{path} has no tensor {name!r}: it has {known[:20]}.{did_you_mean(name, known)}")
    return chosen, [*dump.notes, *dump.unreadable]


def holds_tensors(path: Path) -> bool:
    """Whether a path is plainly one of tensors, and so no graph file."""
    if not path.is_file():
        return path.is_dir()
    is_numpy = npy.has_magic(path) or path.suffix.lower() in (".npy", ".npz")
    is_listed = path.suffix == ".bin" and any(path.parent.glob(f"*{manifest.SUFFIX}"))
    return is_numpy or is_listed or parse_container_name(path.name) is not None or is_container(path)


def view(tensor: DumpedTensor, given: Given, is_alone: bool = True) -> Logical:
    """The logical tensor. What the user says of a lone file that describes itself must agree with it."""
    logical = settle(tensor, given)
    stored = logical.stored
    if not is_alone:
        return logical
    if given.dtype is not None and not _is_held_alike(given.dtype, logical.dtype):
        raise GeError(f"{stored.name} holds {dtypes.name(logical.dtype)}, not {dtypes.name(given.dtype)}")
    if given.shape is None or given.shape == logical.shape:
        return logical
    if not logical.layout.is_identity or is_blocked(stored.desc.format):
        held = f"{list(stored.desc.shape)} in {format_name(stored.desc.format)}"
        raise GeError(f"{stored.name} holds {held}, which is not a tensor of shape {list(given.shape)}")
    stored = stored.reshaped(given.shape)
    return replace(
        logical,
        stored=stored,
        layout=Layout(stored.desc.format, stored.desc.format, tuple(stored.desc.shape)),
    )


def laid_out(logical: Logical, format: Format | None, given: Given) -> Array:
    """The tensor as `format` stores it. Unlabelled axes are taken for NCHW or NCDHW."""
    array, origin = logical.array(), logical.layout.origin_format
    if format is None or format is origin:
        return array
    if is_blocked(origin):
        raise GeError(
            f"{logical.stored.name} is in {format_name(origin)}: give its logical shape with --shape"
        )
    if origin is Format.FORMAT_ND and array.ndim in (4, 5):
        origin = Format.FORMAT_NCHW if array.ndim == 4 else Format.FORMAT_NCDHW
    origin = origin if given.origin_format is None else given.origin_format
    layout = Layout(format, origin, array.shape, default_c0(logical.dtype), given.groups)
    if layout.is_identity and format not in (origin, Format.FORMAT_ND):
        raise GeError(f"{layout} is no layout: the tensor lacks the axes that {format_name(format)} names")
    return layout.pack(array)


def _is_held_alike(first: DataType, second: DataType) -> bool:
    return first is second or dtypes.to_numpy(first) == dtypes.to_numpy(second)


def _names(tensor: DumpedTensor) -> set[str | None]:
    place = tensor.place
    side = place.role.removeprefix("node_")
    node = None if place.role == "node_input" else place.node
    return {str(place), tensor.file, f"{side}_{place.index}", f"{side}:{place.index}", node}

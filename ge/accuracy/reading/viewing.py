"""Reading the tensors of one file or dump without a partner, to print or convert them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ...error import GeError, did_you_mean
from ...formats.atomic import atomic_write
from ...formats.dumps import manifest
from ...formats.dumps.cann_container import is_container
from ...formats.dumps.dumped import DumpedTensor
from ...formats.dumps.manifest import safe_name
from ...formats.dumps.names import parse_container_name
from ...formats.dumps.reader import read_dump
from ...formats.tensors import npy
from ...formats.tensors.tensor_file import save_tensor
from ...graph import Format, dtypes
from ...graph.dtypes import Array
from ...graph.layouts import Layout, default_c0, format_name, is_blocked
from .describing import TensorOverrides, resolve_desc
from .logical import LogicalTensor


class Selection:
    """The tensors at `path`, or just the one called `tensor`. `desc` goes to `TensorOverrides.parse`."""

    def __init__(
        self, path: str | Path, tensor: str | None, step: int | None, device_id: int | None, **desc: Any
    ) -> None:
        self._path, self._user = path, TensorOverrides.parse(**desc)
        dump = read_dump(path, step=step, device_id=device_id)
        if not dump.tensors:
            raise GeError(dump.unreadable[0] if dump.unreadable else f"{path} holds no tensors")
        self.tensors = [each for each in dump.tensors if tensor is None or tensor in _names(each)]
        self._is_keyed = dump.is_keyed
        self.notes = [*dump.notes, *dump.unreadable]
        if tensor is not None and not self.tensors:
            known = [str(each.place) for each in dump.tensors]
            hint = did_you_mean(tensor, known)
            raise GeError(f"{path} has no tensor {tensor!r}: it has {known[:20]}.{hint}")

    def __iter__(self) -> Iterator[tuple[str, LogicalTensor]]:
        """Each tensor with its name. The user's flags must fit the file if there is only one."""
        read = view if len(self.tensors) == 1 else resolve_desc
        return ((str(each.place), read(each, self._user)) for each in self.tensors)

    def save(self, target: Path, format: Format | None) -> list[tuple[LogicalTensor, tuple[int, ...]]]:
        """Write the tensors in `format`, and return each with the shape in which it was written."""
        takes_all = target.is_dir() or target.suffix.lower() == ".npz"
        if not takes_all:
            # A container also holds its operator's inputs, but the user means the output.
            outputs = [each for each in self.tensors if self._is_keyed or each.place.role != "node_input"]
            self.tensors = outputs or self.tensors
            if len(self.tensors) > 1:
                found = f"{self._path} holds several tensors, {[str(x.place) for x in self.tensors[:20]]}"
                raise GeError(f"{found}: choose with --tensor, or write an .npz")
        arrays, written = {}, []
        for name, logical in self:
            if name in arrays:
                raise GeError(f"{self._path} has several tensors called {name!r}: convert each file alone")
            array = arrays[name] = _in_format(logical, format, self._user)
            written.append((logical, array.shape))
        if takes_all:
            _save_tensors(arrays, target)
        else:
            save_tensor(array, target)
        return written


def holds_tensors(path: Path) -> bool:
    """Whether a path clearly holds tensors, and not a graph."""
    if not path.is_file():
        return path.is_dir()
    is_numpy = npy.has_magic(path) or path.suffix.lower() in (".npy", ".npz")
    is_listed = path.suffix == ".bin" and any(path.parent.glob(f"*{manifest.SUFFIX}"))
    return is_numpy or is_listed or parse_container_name(path.name) is not None or is_container(path)


def view(tensor: DumpedTensor, user: TensorOverrides) -> LogicalTensor:
    """The logical tensor. What the user says must agree with what the file says."""
    logical = resolve_desc(tensor, user)
    stored = logical.stored
    if user.dtype is not None and dtypes.to_numpy(user.dtype) != dtypes.to_numpy(logical.dtype):
        raise GeError(f"{stored.name} holds {dtypes.name(logical.dtype)}, not {dtypes.name(user.dtype)}")
    if user.shape is None or user.shape == logical.shape:
        return logical
    if not logical.layout.is_identity or is_blocked(stored.desc.format):
        held = f"{list(stored.desc.shape)} in {format_name(stored.desc.format)}"
        raise GeError(f"{stored.name} holds {held}, which is not a tensor of shape {list(user.shape)}")
    return LogicalTensor.as_stored(stored.reshaped(user.shape))


def _in_format(logical: LogicalTensor, format: Format | None, user: TensorOverrides) -> Array:
    """The tensor as `format` stores it. Axes with no format are taken to be NCHW or NCDHW."""
    array, origin = logical.array(), logical.layout.origin_format
    if format is None or format is origin:
        return array
    if is_blocked(origin):
        found = f"{logical.stored.name} is in {format_name(origin)}"
        raise GeError(f"{found}: give its logical shape with --shape")
    if origin is Format.FORMAT_ND and array.ndim in (4, 5):
        origin = Format.FORMAT_NCHW if array.ndim == 4 else Format.FORMAT_NCDHW
    origin = origin if user.origin_format is None else user.origin_format
    layout = Layout(format, origin, array.shape, default_c0(logical.dtype), user.groups)
    if layout.is_identity and format not in (origin, Format.FORMAT_ND):
        raise GeError(f"{layout} is no layout: the tensor lacks the axes that {format_name(format)} names")
    return layout.pack(array)


def _names(tensor: DumpedTensor) -> set[str | None]:
    place = tensor.place
    side = place.role.removeprefix("node_")
    node = None if place.role == "node_input" else place.node
    return {str(place), tensor.file, f"{side}_{place.index}", f"{side}:{place.index}", node}


def _save_tensors(arrays: Mapping[str, Array], path: Path) -> None:
    """Write an .npz, or an .npy for each array if `path` is a folder."""
    if not path.is_dir():
        with atomic_write(path) as file:
            npy.write_npz(file, arrays)
        return
    for position, (name, array) in enumerate(arrays.items()):
        node, _, port = name.rpartition(":")
        # As frameworks name golden data, with the position in place of a timestamp.
        stem = f"{safe_name(node)}.{safe_name(port)}.{position}" if node else safe_name(name)
        save_tensor(array, path / f"{stem}.npy")

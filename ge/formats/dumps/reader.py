"""Reading whatever holds tensors: one file, an .npz, a container, or a folder of any of them."""

import csv
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...error import GeError
from ...graph import Format, TensorDesc
from ...graph.shape import describe
from ...text import decode_text
from ..tensors import npy
from ..tensors.byte_sources import file_size, first_bytes, reading
from ..tensors.stored_tensor import StoredTensor, tensor_or_error
from ..tensors.tensor_file import is_npz, open_bare, open_tensor, open_text
from . import cann_container, manifest
from .dumped import Dump, DumpedTensor
from .manifest import Entry, Manifest
from .names import ParsedName, choose_step, find_steps, keyed_tensor, parse_container_name, parse_stem
from .tool_runs import latest_run

_TENSOR_SUFFIXES = (".bin", ".npy")
_LONG_NAMES = "mapping.csv"


def read_dump(
    path: str | os.PathLike[str],
    graph_name: str | None = None,
    *,
    step: int | None = None,
    device_id: int | None = None,
) -> Dump:
    """List the tensors at `path`, reading only headers.

    `graph_name` chooses among several graphs' dumps in one folder; `step` and `device_id` among CANN's runs.
    """
    path = Path(path)
    with reading(path):
        if not path.is_dir():
            return _read_file(path)
        steps = {} if _manifests(path) else find_steps(path)
        if not steps:
            dump = _read_folder(path, graph_name)
            if dump.tensors or dump.unreadable or not (run := latest_run(path)):
                return dump
            dump, note = _read_folder(run[0], graph_name), run[1]
        else:
            chosen, note = choose_step(path, list(steps), step, device_id, graph_name)
            dump = _read_folder(steps[chosen], None)
        return replace(dump, name=str(path), notes=[note, *dump.notes])


def _read_file(path: Path) -> Dump:
    file_size(path)
    if path.name.endswith(manifest.SUFFIX):
        return _read_manifest_dump(path)
    for manifest_path in _manifests(path.parent):
        graph = manifest_path.name.removesuffix(manifest.SUFFIX)
        if manifest.is_file_of(graph, path.name) or _lists_sample(manifest_path, path):
            listed = _complete_manifest(manifest_path)
            for entry in listed.entries:
                if entry.file == path.name:
                    return Dump(str(path), [_listed_tensor(path.parent, listed, entry)], single=True)
    if is_npz(path):
        arrays = npy.open_npz(path)
        return Dump(str(path), [keyed_tensor(key, arrays[key], key) for key in arrays], is_keyed=True)
    named = parse_container_name(path.name)
    if not npy.has_magic(path) and (named or cann_container.is_container(path)):
        return Dump(str(path), _container(path, named))
    return Dump(str(path), [_unlisted_tensor(path, parse_stem(path.stem))], single=True)


def _lists_sample(manifest_path: Path, path: Path) -> bool:
    """A sample's file is not named after its graph, so only the manifest's content tells."""
    with suppress(GeError):
        if path.suffix == ".bin" and parse_stem(path.stem).place.role == "output":
            return any(entry.file == path.name for entry in manifest.read_manifest(manifest_path).entries)
    return False


def _read_folder(folder: Path, graph_name: str | None) -> Dump:
    manifests = {path.name.removesuffix(manifest.SUFFIX): path for path in _manifests(folder)}
    stem = None if graph_name is None else manifest.safe_name(graph_name)
    if stem in manifests:
        return replace(_read_manifest_dump(manifests[stem]), name=str(folder))
    described = [_read_manifest_dump(path) for path in manifests.values()]
    dump = replace(described[0], name=str(folder)) if len(described) == 1 else Dump(str(folder))
    dump.tensors = [tensor for each in described for tensor in each.tensors]
    files = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    unlisted = [name for name in files if not any(manifest.is_file_of(graph, name) for graph in manifests)]
    of_samples = {tensor.file for tensor in dump.tensors if tensor.place.sample}
    unlisted = [name for name in unlisted if name not in of_samples]
    others = list(_with_iterations(_unlisted_tensors(folder, unlisted, dump)))
    if stem is not None and any(tensor.graph == stem and tensor.place.role == "output" for tensor in others):
        dump.tensors, others = [], [tensor for tensor in others if tensor.graph in (stem, None)]
    dump.tensors += others
    return dump


def _manifests(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob(f"*{manifest.SUFFIX}") if not path.name.startswith("."))


def _complete_manifest(path: Path) -> Manifest:
    listed = manifest.read_manifest(path)
    if not listed.complete:
        raise GeError(f"{path} marks the dump as incomplete: writing it was interrupted, so dump it again")
    return listed


def _read_manifest_dump(path: Path) -> Dump:
    listed = _complete_manifest(path)
    tensors = [_listed_tensor(path.parent, listed, entry) for entry in listed.entries]
    return Dump(str(path), tensors, graph=listed.graph, device=listed.device, options=listed.options)


def _listed_tensor(folder: Path, listed: Manifest, entry: Entry) -> DumpedTensor:
    content = tensor_or_error(_open_listed, folder / entry.file, entry)
    return entry.tensor(listed.graph, content)


def _open_listed(path: Path, entry: Entry) -> StoredTensor:
    try:
        return open_bare(path).described(entry.desc, "its entry in the manifest")
    except GeError:
        # The file may be one of the run's own inputs, which is left as it is even if it is really .npy.
        stored = open_tensor(path).as_type(entry.desc.data_type)
        if stored.is_bare:
            raise
    found, listed = (describe(desc.data_type, desc.shape) for desc in (stored.desc, entry.desc))
    if found != listed:
        raise GeError(f"{path} holds {found}, but the manifest says {listed}")
    return replace(stored, desc=entry.desc)


def _unlisted_tensors(folder: Path, files: list[str], dump: Dump) -> list[DumpedTensor]:
    """The tensors of the files that no manifest lists, in run order."""
    long_names = _long_names(folder / _LONG_NAMES) if _LONG_NAMES in files else {}
    found: list[tuple[tuple[int, ...], DumpedTensor]] = []
    for file in files:
        path, name = folder / file, long_names.get(file, file)
        stem, suffix = os.path.splitext(name)
        if name.startswith("Opdebug.") or path.is_dir():
            continue
        if named := parse_container_name(name):
            try:
                found += [((1, named.time), tensor) for tensor in _container(path, named)]
            except GeError as error:
                dump.unreadable.append(str(error))
                dump.damaged.append(DumpedTensor(named.place, error, file, exact_name=False))
            continue
        named = parse_stem(stem)
        place = named.place
        if suffix.lower() in _TENSOR_SUFFIXES or (suffix.lower() == ".txt" and _is_text_output(path, named)):
            stage = {"input": 0, "output": 2}.get(place.role, 1)
            order = (stage, named.time, place.role == "node_output", place.index)
            found.append((order, _unlisted_tensor(path, named)))
    return [tensor for _, tensor in sorted(found, key=lambda pair: pair[0])]


def _is_text_output(path: Path, named: ParsedName) -> bool:
    """Most .txt files are not tensors, even some that are named like one."""
    if named.place.role != "output" or not path.is_file():
        return False
    return set(first_bytes(path, 256).lower()) <= set(b"0123456789+-.,einfa \t\r\n\0\xef\xbb\xbf\xff\xfe")


def _long_names(path: Path) -> dict[str, str]:
    """CANN replaces a name that is too long by a hash, and lists both."""
    lines = decode_text(first_bytes(path, file_size(path)), "latin-1").splitlines()
    try:
        return {row[0].strip(): row[1].strip() for row in csv.reader(lines) if len(row) == 2}
    except csv.Error as error:
        raise GeError(f"{path} is corrupt: {error}") from None


def _container(path: Path, named: ParsedName | None) -> list[DumpedTensor]:
    node, op_type = (named.place.node, named.place.op_type) if named else (None, None)
    return cann_container.read_container(path, node or path.name, op_type)


def _unlisted_tensor(path: Path, named: ParsedName) -> DumpedTensor:
    content = tensor_or_error(_open_named, path, named.desc)
    place = named.place
    return DumpedTensor(
        place,
        content,
        path.name,
        named.graph,
        exact_name=False,
        is_named_by_user=place.node == path.stem,
        is_converted=place.op_type is not None,
    )


def _open_named(path: Path, desc: TensorDesc | None) -> StoredTensor:
    """`desc` comes from the file's name. A file with a header takes only the format from it."""
    is_text = path.suffix.lower() == ".txt" and not npy.has_magic(path)
    stored = open_text(path) if is_text else open_tensor(path)
    if desc is not None and stored.held_as is None:
        return replace(stored, desc=desc)
    if desc is not None and desc.format is not Format.FORMAT_ND:
        stored.desc.set_format(desc.format)
    return stored


def _with_iterations(tensors: Iterable[DumpedTensor]) -> Iterator[DumpedTensor]:
    """Number the executions of each node, since a node in a loop is dumped once for each iteration."""
    seen: Counter[object] = Counter()
    for tensor in tensors:
        place = tensor.place
        key = (tensor.graph, place.role, place.node, place.index, os.path.splitext(tensor.file)[1] == ".npy")
        iteration = seen[key] if place.node else 0
        seen[key] += 1
        yield replace(tensor, place=replace(place, iteration=iteration))

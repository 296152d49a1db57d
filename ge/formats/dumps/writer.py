"""Writing a dump so that, even after an interruption, files of two runs never look like one dump."""

import glob
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...error import GeError
from ...graph import TensorDesc, encoding
from ...graph.dtypes import Array
from ..atomic import atomic_replace
from ..tensors.stored_tensor import StoredTensor
from ..tensors.tensor_file import open_bare, open_tensor
from . import manifest
from .dumped import Dump, Place
from .manifest import Entry, Manifest


class DumpWriter:
    """One graph's dump, written within a `with` block. Nothing in the folder changes before `commit`.

    `keep` names the files that must survive, such as the run's own inputs; a folder means every file in it.
    """

    def __init__(self, folder: Path, graph_name: str, keep: Iterable[Path] = ()) -> None:
        self.staged: list[Entry] = []
        self._folder, self._graph = folder, graph_name
        self._stem = manifest.safe_name(graph_name)
        self._manifest = folder / f"{self._stem}{manifest.SUFFIX}"
        self._kept = {identity for path in keep for identity in _file_ids(path)}
        self._staging: Path | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> "DumpWriter":
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def path_of(self, place: Place) -> Path:
        return self._folder / manifest.file_name(self._graph, place)

    def check_free(self, places: Iterable[Place]) -> None:
        """Refuse, before any work is done, to write these tensors over a file that must be kept."""
        if self._folder.exists() and not self._folder.is_dir():
            raise GeError(f"cannot dump into {self._folder}: it is not a folder")
        for path in (*map(self.path_of, places), self._manifest):
            self._require_not_kept(path)

    def stage(self, place: Place, desc: TensorDesc, array: Array, **details: Any) -> None:
        """Write an output to the staging folder. `details` are other fields of its entry."""
        entry = Entry(manifest.file_name(self._graph, place, len(self.staged)), place, desc, **details)
        with self._writing():
            (self._staging_folder() / entry.file).write_bytes(encoding.encode(array).data)
        self.staged.append(entry)

    def preview(self, graph_io: Sequence[tuple[Entry, Array]]) -> Dump:
        """What `commit` will write, which no other process can change. It can be read until then."""
        contents = {
            entry.file: StoredTensor.of(array, str(self._folder / entry.file), entry.desc)
            for entry, array in graph_io
        }
        for entry in self.staged:
            stored = open_bare(self._staging_folder() / entry.file).described(entry.desc)
            contents[entry.file] = replace(stored, name=str(self._folder / entry.file))
        tensors = [entry.tensor(self._graph, contents[entry.file]) for entry in self._in_run_order(graph_io)]
        return Dump(str(self._folder), tensors, graph=self._graph)

    def commit(
        self, graph_io: Sequence[tuple[Entry, Array]], device: str | None, options: Mapping[str, str]
    ) -> None:
        """Replace the graph's earlier dump by the staged tensors and these inputs and outputs."""
        entries = self._in_run_order(graph_io)
        finished = Manifest(self._graph, True, entries, device, dict(options))
        to_write = {entry.file: array for entry, array in graph_io if not self._is_in_place(entry, array)}
        self.check_free([])
        for file in (*to_write, *(entry.file for entry in self.staged)):
            self._require_not_kept(self._folder / file)
        with self._writing():
            self._folder.mkdir(parents=True, exist_ok=True)
            with _locked(self._folder):
                stale = self._stale(entries)
                # It lists the stale files too, so that the next dump removes them if this one cannot.
                unfinished = replace(finished, complete=False, entries=entries + stale)
                manifest.write_manifest(self._manifest, unfinished)
                self._remove(stale)
                for entry in self.staged:
                    os.replace(self._staging_folder() / entry.file, self._folder / entry.file)
                for file, array in to_write.items():
                    with atomic_replace(self._folder / file) as stream:
                        stream.write(encoding.encode(array).data)
                manifest.write_manifest(self._manifest, finished)

    def _in_run_order(self, graph_io: Sequence[tuple[Entry, Array]]) -> list[Entry]:
        inputs = [entry for entry, _ in graph_io if entry.place.role == "input"]
        return [*inputs, *self.staged, *(entry for entry, _ in graph_io if entry.place.role != "input")]

    def _is_kept(self, path: Path) -> bool:
        return bool(self._kept) and os.path.isfile(path) and not self._kept.isdisjoint(_file_ids(path))

    def _require_not_kept(self, path: Path) -> None:
        if self._is_kept(path):
            raise GeError(
                f"dumping would replace {path}, which this run reads: "
                "choose another folder with -o, or give --dump none"
            )

    def _is_in_place(self, entry: Entry, array: Array) -> bool:
        """Whether an input was read from the same file that it would be dumped to."""
        path = self._folder / entry.file
        if entry.place.role != "input" or not self._is_kept(path):
            return False
        try:
            stored = open_tensor(path).described(entry.desc).array()
        except GeError:
            return False
        return stored.shape == array.shape and encoding.encode(stored).data == encoding.encode(array).data

    def _stale(self, entries: Sequence[Entry]) -> list[Entry]:
        """The earlier dump's files that this one does not rewrite. A damaged manifest is just replaced."""
        try:
            earlier = manifest.read_manifest(self._manifest)
        except GeError:
            return []
        if earlier.graph != self._graph:
            raise GeError(
                f"{self._folder} holds a dump of graph {earlier.graph!r}, whose files have the names "
                f"that graph {self._graph!r} needs: choose another folder"
            )
        reused = {entry.file for entry in entries}
        return [entry for entry in earlier.entries if entry.file not in reused and self._is_ours(entry)]

    def _is_ours(self, entry: Entry) -> bool:
        if entry.place.sample is None:
            return manifest.is_file_of(self._stem, entry.file)
        return entry.file == manifest.file_name(self._graph, entry.place)

    def _remove(self, stale: Iterable[Entry]) -> None:
        """Remove stale files, and the staging folders of killed processes. A live process locks its own."""
        for entry in stale:
            if not self._is_kept(path := self._folder / entry.file):
                path.unlink(missing_ok=True)
        for staging in self._folder.glob(f".{glob.escape(self._stem)}.*.staging"):
            with _locked(staging, wait=False) as is_abandoned:
                if is_abandoned and staging != self._staging:
                    shutil.rmtree(staging, ignore_errors=True)

    def _staging_folder(self) -> Path:
        if self._staging is None:
            if not self._folder.is_dir():
                self._folder.mkdir(parents=True, exist_ok=True)
                self._cleanup.callback(_remove_if_empty, self._folder)
            self._staging = self._folder / f".{self._stem}.{os.urandom(4).hex()}.staging"
            self._cleanup.callback(shutil.rmtree, self._staging, ignore_errors=True)
            with _locked(self._folder):
                self._staging.mkdir()
                self._cleanup.enter_context(_locked(self._staging))
        return self._staging

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise GeError(f"cannot dump into {self._folder}: {error.strerror or error}") from None


def _file_ids(path: Path) -> Iterator[tuple[int, int]]:
    """The device and inode of a file, or of each file in a folder. Links are followed."""
    for file in path.iterdir() if path.is_dir() else [path]:
        with suppress(OSError):
            status = file.stat()
            yield status.st_dev, status.st_ino


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _locked(folder: Path, wait: bool = True) -> Iterator[bool]:
    """Lock a folder against other processes, and say whether that worked: not every system has locks."""
    with ExitStack() as stack:
        is_held = False
        with suppress(ImportError, OSError):
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            is_held = True
        yield is_held

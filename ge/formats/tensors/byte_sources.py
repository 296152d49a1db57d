"""Where a tensor's bytes are: in a file, in a member of a zip archive, or in memory."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ...error import GeError
from ...graph.dtypes import Array

if TYPE_CHECKING:
    from zipfile import ZipFile

ReadBytes: TypeAlias = Callable[[int, int], Array]
"""From an offset and a count to exactly that many bytes, as uint8."""

_MAP_FROM = 16 << 20
_INFLATE_STEP = 1 << 20


@dataclass(frozen=True)
class InFile:
    path: Path

    @contextmanager
    def open(self) -> Iterator[ReadBytes]:
        def read(offset: int, count: int) -> Array:
            with reading(self.path):
                # Private pages: they are read when touched, and writing to them never reaches the file.
                if count >= _MAP_FROM and offset % 16 == 0 and offset + count <= file_size(self.path):
                    return np.asarray(np.memmap(file, np.uint8, "c", offset, (count,)))
                data = np.empty(count, np.uint8)
                file.seek(offset)
                if file.readinto(data.data) != count:
                    raise GeError(f"{self.path} is truncated: it ends before byte {offset + count}")
                return data

        with reading(self.path):
            file = self.path.open("rb")
        with file:
            yield read


@dataclass(frozen=True)
class InArchive:
    path: Path
    archive: "ZipFile"  # shared by the members, since opening one reads the whole directory
    member: str

    @contextmanager
    def open(self) -> Iterator[ReadBytes]:
        def read(offset: int, count: int) -> Array:
            with unzipping(self.path):
                data = np.empty(count, np.uint8)
                file.seek(offset)
                for start in range(0, count, _INFLATE_STEP):
                    piece = data[start : start + _INFLATE_STEP]
                    if len(inflated := file.read(piece.size)) != piece.size:
                        raise GeError(f"{self.path} is truncated within {self.member!r}")
                    piece[:] = np.frombuffer(inflated, np.uint8)
                return data

        with unzipping(self.path):
            file = self.archive.open(self.member)
        with file:
            yield read


@dataclass(frozen=True)
class InMemory:
    data: Array
    path: None = None

    @contextmanager
    def open(self) -> Iterator[ReadBytes]:
        yield lambda offset, count: self.data[offset : offset + count]


ByteSource: TypeAlias = InFile | InArchive | InMemory


def file_size(path: Path) -> int:
    """The size of a regular file. Anything else is refused: opening a pipe could wait for ever."""
    with reading(path):
        status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise GeError(f"{path} is {'a folder' if path.is_dir() else 'not a regular file'}")
    return status.st_size


def first_bytes(path: Path, count: int) -> bytes:
    """Up to `count` bytes from the start of a regular file."""
    count = min(count, file_size(path))
    with reading(path), path.open("rb") as file:
        return file.read(count)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report a failure to read `path` as a `GeError`."""
    try:
        yield
    except OSError as error:
        raise GeError(f"cannot read {path}: {error.strerror or error}") from None
    except MemoryError:
        raise GeError(f"cannot read {path}: it does not fit in memory") from None


@contextmanager
def unzipping(path: Path) -> Iterator[None]:
    """Report the many ways in which `zipfile` rejects a damaged archive as a `GeError`."""
    import zipfile
    import zlib

    try:
        with reading(path):
            yield
    except GeError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError) as error:
        raise GeError(f"{path} is a truncated or corrupt .npz file: {error}") from None

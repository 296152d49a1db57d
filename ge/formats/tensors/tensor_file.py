"""Files that hold one tensor: .npy, recognised by content, raw .bin, and numbers as text."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from ...error import GeError
from ...graph import encoding
from ...graph.desc import undeclared
from ...graph.dtypes import Array
from ...graph.shape import UNKNOWN_RANK
from ...text import decode_text
from ..atomic import atomic_write
from . import npy
from .byte_sources import InFile, file_size, first_bytes
from .stored_tensor import StoredTensor


def open_tensor(path: Path) -> StoredTensor:
    """Look at a file's header, if it has one. The elements are read later, as they are needed."""
    size = file_size(path)
    if npy.has_magic(path) or path.suffix.lower() == ".npy":
        return npy.open_npy(InFile(path), size, str(path))
    return open_bare(path)


def open_bare(path: Path) -> StoredTensor:
    return StoredTensor(str(path), InFile(path), 0, file_size(path), undeclared())


def open_text(path: Path) -> StoredTensor:
    """Read the text output of msame or ais_bench, as int64 if possible, else float64. It has no shape."""
    words = decode_text(first_bytes(path, file_size(path)), "latin-1").replace(",", " ").split()
    for kind in (np.int64, np.float64):
        with suppress(ValueError, OverflowError):
            stored = StoredTensor.of(np.array(words, kind), str(path))
            stored.desc.set_shape(UNKNOWN_RANK)
            return stored
    raise GeError(f"{path} is not a list of numbers")


def is_npz(path: Path) -> bool:
    if not first_bytes(path, 4).startswith(npy.ZIP_MAGIC):
        return path.suffix.lower() == ".npz" and not npy.has_magic(path)
    import zipfile

    # Four bytes are also just one number, with which a bare file may start.
    return path.suffix.lower() == ".npz" or zipfile.is_zipfile(path)


def save_tensor(array: Array, path: Path) -> None:
    """Write .npy if the name ends so, and bare bytes otherwise."""
    with atomic_write(path) as file:
        if path.suffix.lower() == ".npy":
            npy.write_npy(file, array)
        else:
            file.write(encoding.encode(array).data)

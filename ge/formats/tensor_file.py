"""Files that hold one tensor: .npy, recognised by content, and bare .bin."""

from pathlib import Path

from ..error import GeError
from ..graph import encoding
from ..graph.desc import undeclared
from ..graph.dtypes import Array
from . import npy
from .atomic import atomic_write
from .byte_sources import InFile, file_size, first_bytes
from .stored_tensor import StoredTensor


def open_tensor(path: Path) -> StoredTensor:
    """Look at a file's header, if it has one. The elements are read later, as they are needed."""
    size = file_size(path)
    if first_bytes(path, len(npy.MAGIC)) == npy.MAGIC or path.suffix.lower() == ".npy":
        return npy.open_npy(InFile(path), size, str(path))
    return open_bare(path)


def open_bare(path: Path) -> StoredTensor:
    return StoredTensor(str(path), InFile(path), 0, file_size(path), undeclared())


def is_npz(path: Path) -> bool:
    if not first_bytes(path, 4).startswith(npy.ZIP_MAGIC):
        return path.suffix.lower() == ".npz" and first_bytes(path, len(npy.MAGIC)) != npy.MAGIC
    import zipfile

    # Four bytes are also just one number, with which a bare file may start.
    return path.suffix.lower() == ".npz" or zipfile.is_zipfile(path)


def save_tensor(array: Array, path: Path) -> None:
    """Write .npy if the name ends so, and bare bytes otherwise."""
    if path.suffix.lower() == ".npz":
        raise GeError(f"cannot write {path}: one tensor is saved as .npy or .bin")
    with atomic_write(path) as file:
        if path.suffix.lower() == ".npy":
            npy.write_npy(file, array)
        else:
            file.write(encoding.encode(array).data)

"""numpy's .npy and .npz files. Headers are matched as text: nothing is evaluated or unpickled."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...error import GeError, UnsupportedError
from ...graph import DataType, TensorDesc, dtypes, encoding
from ...graph.dtypes import COMPLEX32, Array
from .byte_sources import ByteSource, InArchive, file_size, first_bytes, unzipping
from .stored_tensor import StoredTensor, check_shape, tensor_or_error

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")

_MAGIC = b"\x93NUMPY"
_MAX_HEADER_BYTES = 65_535
_MAX_INFLATION = 1040  # deflate's own bound, so a greater claim is false
_DESCR = re.compile(r"""['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|(\[[^\]]*\]))""")
_ORDER = re.compile(r"""['"]fortran_order['"]\s*:\s*(True|False)""")
_SHAPE = re.compile(r"""['"]shape['"]\s*:\s*\(([0-9L, ]{0,1000})\)""")


def has_magic(path: Path) -> bool:
    """Whether the file starts as a .npy does, whatever it is called."""
    return first_bytes(path, len(_MAGIC)) == _MAGIC


def open_npy(source: ByteSource, size: int, name: str) -> StoredTensor:
    header, offset = _read_header(source, size, name)
    descr, order, dims = _DESCR.search(header), _ORDER.search(header), _SHAPE.search(header)
    if not (descr and order and dims):
        raise GeError(f"{name} has a corrupt .npy header")
    held_as, dtype = _element_type(descr[1] or descr[2] or "", name)
    shape = [int(dim) for dim in re.findall("[0-9]+", dims[1])]
    check_shape(shape, name)
    if size - offset != (needed := math.prod(shape) * held_as.itemsize):
        raise GeError(
            f"{name} is truncated or corrupt: it has {size - offset} bytes of data, "
            f"but {held_as.name} {shape} needs {needed}"
        )
    desc = TensorDesc(shape, data_type=dtype)
    return StoredTensor(name, source, offset, needed, desc, held_as, column_major=order[1] == "True")


def open_npz(path: Path) -> dict[str, StoredTensor | GeError]:
    """Each array by name, or the reason why that one cannot be read."""
    import zipfile

    archive_size = file_size(path)
    with unzipping(path):
        archive = zipfile.ZipFile(path)

    def open_member(member: zipfile.ZipInfo, name: str) -> StoredTensor:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnsupportedError(f"{name} is compressed in a way that numpy does not write")
        if member.file_size > _MAX_INFLATION * min(member.compress_size, archive_size):
            raise GeError(f"{name} is corrupt: it claims {member.file_size} bytes")
        return open_npy(InArchive(path, archive, member.filename), member.file_size, name)

    members = {each.filename[:-4]: each for each in archive.infolist() if each.filename.endswith(".npy")}
    return {key: tensor_or_error(open_member, each, f"{path}[{key!r}]") for key, each in members.items()}


def write_npy(file: IO[bytes], array: Array) -> None:
    """Write an array. A type that numpy lacks, such as bfloat16, is written as its bits."""
    dtype = dtypes.from_numpy(array.dtype)
    if dtype is DataType.DT_STRING:
        array = array.astype(str)
    elif array.dtype.type.__module__ != "numpy":
        array = encoding.native(array).view(f"V{array.itemsize}")
    np.lib.format.write_array(file, array, allow_pickle=False)


def write_npz(file: IO[bytes], arrays: Mapping[str, Array]) -> None:
    import zipfile

    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                write_npy(member, array)


def _read_header(source: ByteSource, size: int, name: str) -> tuple[str, int]:
    """The header's text, and the offset of the data."""
    with source.open() as read:
        start = read(0, min(size, 12)).tobytes()
        if len(start) < 12 or not start.startswith(_MAGIC) or start[6] not in (1, 2, 3):
            raise GeError(f"{name} is truncated or corrupt: it does not start as a .npy file does")
        text_start = 10 if start[6] == 1 else 12
        length = int.from_bytes(start[8:text_start], "little")
        if length > min(_MAX_HEADER_BYTES, size - text_start):
            raise GeError(f"{name} is truncated or corrupt: its .npy header claims {length} bytes")
        return read(text_start, length).tobytes().decode("latin-1"), text_start + length


def _element_type(descr: str, name: str) -> tuple[np.dtype[Any], DataType]:
    if descr == str(COMPLEX32.descr):
        return COMPLEX32, DataType.DT_COMPLEX32
    if descr == "|O":
        raise GeError(
            f"{name} holds pickled Python objects, which are never loaded: save an array of numbers"
        )
    # What numpy writes for the types of ml_dtypes. Of those, only bfloat16 has two bytes.
    if descr[1:] == "V2":
        return np.dtype(">u2" if descr[0] == ">" else "V2"), DataType.DT_BF16
    if descr[1:] in ("V1", "f1"):
        return np.dtype("V1"), DataType.DT_UNDEFINED
    if not re.fullmatch(r"[<>|=]?(b1|[iu][1248]|f[248]|c8|c16|[SU][1-9][0-9]{0,5})", descr):
        raise UnsupportedError(f"{name} holds numpy's type {descr[:80]!r}, which has no counterpart in GE")
    return np.dtype(descr), dtypes.from_numpy(np.dtype(descr))

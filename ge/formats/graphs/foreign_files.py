"""Naming the files of other frameworks, so that a sound one is never called damaged."""

import re
import zipfile
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from google.protobuf.message import DecodeError

from ..wire import fields

_HEAD_BYTES = 65536
_MOST_FIELDS = 100_000
_SAVED_MODEL, _CAFFE, _PYTORCH = "a TensorFlow SavedModel", "a Caffe model", "a PyTorch checkpoint"

_SIGNATURES = {
    rb".{4}TFL3": "a TensorFlow Lite model",
    rb".{4}ORTM": "a model in ONNX Runtime's own format",
    rb".{4}ET\d\d": "an ExecuTorch program",
    rb"\x89HDF": "an HDF5 file, such as a Keras model",
    rb"GGUF": "a GGUF model",
    rb'.{4}\0{4}\{\s*"': "a safetensors file, which holds only weights",
    rb"\x80[\x02-\x05](\x95.{8})?\x8a\x0a\x6c\xfc\x9c\x46": _PYTORCH,  # torch.save's magic number
    rb"\s*saved_model_schema_version\s*:": _SAVED_MODEL,
}
_CAFFE_LAYER = re.compile(rb"^\s*layers?\s*:?\s*\{\s*(name|type|bottom|top)\s*:", re.MULTILINE)
# The first of these that an archive holds names it.
_ARCHIVE_MEMBERS = {
    "constants.pkl": "a PyTorch model saved as TorchScript",
    "archive_format": "a PyTorch exported program",
    "serialized_exported_program.json": "a PyTorch exported program",
    "data.pkl": _PYTORCH,
    "model.weights.h5": "a Keras model",
}


def foreign_kind(path: Path) -> str | None:
    """What a file is, if it is one of another framework. To be asked only once reading it has failed."""
    with suppress(OSError, ValueError, NotImplementedError, DecodeError, zipfile.BadZipFile):
        if any((path / f"saved_model.{suffix}").is_file() for suffix in ("pb", "pbtxt")):
            return _SAVED_MODEL
        if path.is_file():
            with path.open("rb") as file:
                return _kind_of(file, path.stat().st_size)
    return None


def _kind_of(file: BinaryIO, size: int) -> str | None:
    head = file.read(_HEAD_BYTES)
    for signature, kind in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    if head.startswith(b"PK\x03\x04"):
        names = {name.rpartition("/")[2] for name in zipfile.ZipFile(file).namelist()}
        return next((kind for name, kind in _ARCHIVE_MEMBERS.items() if name in names), None)
    return _CAFFE if _CAFFE_LAYER.search(head) else _protobuf_kind(file, size)


def _protobuf_kind(file: BinaryIO, size: int) -> str | None:
    """Tell messages apart by their field numbers. GE's models and ONNX's both hold their graph in field 7."""
    top = {field.number: field for field in islice(fields(file, 0, size), _MOST_FIELDS)}

    def inside(number: int) -> set[int]:
        """The numbers of the strings and messages in one field."""
        with suppress(DecodeError):
            if (outer := top.get(number)) and outer.is_delimited:
                inner = islice(fields(file, outer.start, outer.end), _MOST_FIELDS)
                return {field.number for field in inner if field.is_delimited}
        return set()

    if 7 in top:
        return None
    if inside(100) >= {1, 2}:  # a layer, with its name and type
        return _CAFFE
    if top.keys() <= {1, 2} and inside(2) >= {1, 2} and not (1 in top and top[1].is_delimited):
        return _SAVED_MODEL  # a version, and a MetaGraphDef with its description and graph
    if top.keys() <= {1, 2, 3, 4, 5} and inside(1) >= {1, 2}:  # a node, with its name and operator
        return "a TensorFlow graph"
    if inside(2) >= {3, 4}:  # a layer of the older kind, with its output and name
        return _CAFFE
    return None

"""Importing ONNX models. Everything below this module needs the `onnx` extra."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...error import GeError
from ...graph import Graph
from ..deferring import deferred

# An ONNX model opens with `ir_version`, a number in field 1, where a ModelDef has a string.
ONNX_START = b"\x08"


def is_onnx(path: Path) -> bool:
    """Only the start is read, since the importer leaves a model's weights on disk until it needs them."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(ONNX_START)) == ONNX_START
    except (OSError, ValueError):
        return False


def read_onnx(path: Path, shapes: Mapping[str, Sequence[int]], lenient: bool) -> Graph:
    """The GE graph that computes what the ONNX model in this file does, with inputs of these shapes."""
    try:
        # Importing ml_dtypes can take longer than importing a model, and onnx needs it only to make arrays.
        with deferred("ml_dtypes", "onnx._mapping"):
            import onnx  # noqa: F401
    except ImportError:
        raise GeError("this is an ONNX model, and reading one needs: pip install 'ge-run[onnx]'") from None
    from .importer import import_model

    return import_model(path, shapes, lenient)

"""Tensors as numbers separated by white space, which msame and ais_bench write on request."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from ...error import GeError
from ...graph.shape import UNKNOWN_RANK
from ...text import decode_text
from .byte_sources import file_size, first_bytes
from .stored_tensor import StoredTensor


def open_text(path: Path) -> StoredTensor:
    """The numbers as int64 if all are whole, else as float64. Their shape has to come from elsewhere."""
    words = decode_text(first_bytes(path, file_size(path)), "latin-1").replace(",", " ").split()
    for kind in (np.int64, np.float64):
        with suppress(ValueError, OverflowError):
            stored = StoredTensor.of(np.array(words, kind), str(path))
            stored.desc.set_shape(UNKNOWN_RANK)
            return stored
    raise GeError(f"{path} is not a list of numbers")

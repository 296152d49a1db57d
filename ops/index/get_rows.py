"""ggml's lookup of rows in a table, which may be quantised."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ge.error import GeError, UnsupportedError, did_you_mean
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared import indexing

_MAX_RANK = 4
_PLAIN = {
    "F32": DataType.DT_FLOAT,
    "F16": DataType.DT_FLOAT16,
    "BF16": DataType.DT_BF16,
    "I32": DataType.DT_INT32,
}


class _Encoding(NamedTuple):
    """One of ggml's types. A row is a run of blocks, and `decode` takes them as [blocks, block_bytes]."""

    block_size: int
    block_bytes: int
    decode: Callable[[Array], Array]


def _scales(blocks: Array) -> Array:
    return blocks[:, :2].view("<f2").astype(np.float32)


def _decode_q8_0(blocks: Array) -> Array:
    """A float16 scale, then 32 signed bytes."""
    return blocks[:, 2:].view(np.int8) * _scales(blocks)


def _decode_q4_0(blocks: Array) -> Array:
    """A float16 scale, then 16 bytes: their low halves come first, and each half is 8 above its value."""
    nibbles = np.concatenate([blocks[:, 2:] & 15, blocks[:, 2:] >> 4], axis=1)
    return (nibbles.view(np.int8) - 8) * _scales(blocks)


_BUILT_IN = {"Q8_0": _Encoding(32, 34, _decode_q8_0), "Q4_0": _Encoding(32, 18, _decode_q4_0)}


def _encoding(name: str) -> _Encoding:
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    if name in _PLAIN:
        held_as = dtypes.to_numpy(_PLAIN[name])
        return _Encoding(1, held_as.itemsize, lambda blocks: blocks.view(held_as))
    try:
        import gguf
    except ImportError:
        known = f"only {', '.join([*_BUILT_IN, *_PLAIN])} are built in"
        raise UnsupportedError(f"table_type is {name!r}, but {known}: pip install 'ge-run[gguf]'") from None
    types = gguf.GGMLQuantizationType.__members__
    if name not in types:
        raise GeError(f"table_type is {name!r}, which is not one of ggml's types.{did_you_mean(name, types)}")
    block_size, block_bytes = gguf.GGML_QUANT_SIZES[types[name]]
    encoding = _Encoding(block_size, block_bytes, partial(gguf.dequantize, qtype=types[name]))
    try:
        encoding.decode(np.zeros((1, encoding.block_bytes), np.uint8))
    except NotImplementedError:
        raise UnsupportedError(f"table_type is {name!r}, which the gguf package cannot decode") from None
    return encoding


def _rule(table: Spec, indices: Spec, *, table_type: str, site: Site) -> Spec:
    if table.dtype is DataType.DT_UNDEFINED:
        raise infer.NotKnown
    name, is_encoded = table_type.upper(), table.dtype is DataType.DT_UINT8
    if is_encoded and not name:
        raise GeError("table is uint8, but table_type does not say what its bytes hold, such as 'Q8_0'")
    was_widened = site.settings.float64 and table.dtype is DataType.DT_DOUBLE
    if name and not is_encoded and not was_widened and _PLAIN.get(name) is not table.dtype:
        raise GeError(f"table_type is {table_type!r}, so table must be uint8, but it is {table}")
    dtype = DataType.DT_INT32 if table.dtype is DataType.DT_INT32 or name == "I32" else DataType.DT_FLOAT
    if not (table.has_rank and indices.has_rank):
        return Spec(dtype)
    _check_shapes(table.shape, indices.shape)
    length = table.shape[-1]
    if is_encoded and length != UNKNOWN_DIM:
        block_size, block_bytes, _ = _encoding(name)
        if length % block_bytes:
            raise GeError(f"a row of table has {length} bytes, but {name} comes in blocks of {block_bytes}")
        length = length // block_bytes * block_size
    return Spec(dtype, (*indices.shape, length))


def _check_shapes(table: tuple[int, ...], indices: tuple[int, ...]) -> None:
    if not 2 <= len(table) <= _MAX_RANK:
        raise GeError(f"table has shape {list(table)}, but its rank must be 2 to {_MAX_RANK}")
    # To ggml every tensor has four dims, so leading 1s make no difference.
    batches = [(1,) * (_MAX_RANK - 1 - len(dims)) + dims for dims in (table[:-2], indices[:-1])]
    if not fits(*batches):
        wanted = ", ".join([*map(str, table[:-2]), "n"])
        found = f"indices has shape {list(indices)}"
        raise GeError(f"{found}, but a table of shape {list(table)} takes [{wanted}]: nothing is broadcast")


@reg_op(
    "GetRows",
    Input("table", TensorType(TensorType.FLOAT, TensorType.SIGNED, DataType.DT_UINT8)),
    Input("indices", TensorType.INDEX, holds.index("table", -2)),
    Output("y", TensorType(DataType.DT_FLOAT, DataType.DT_INT32)),
    Attr("table_type", str, ""),
    infer=_rule,
    widen=False,
    kind="other",
)
def get_rows(table: Array, indices: Array, *, table_type: str, site: Site) -> Array:
    """`y[..., i, :] = table[..., indices[..., i], :]`, as int32 for an int32 table and else as float32.

    A negative index is an error. A quantised table is uint8 of shape [..., rows, bytes a row], and
    `table_type` is ggml's name for its type, such as "Q8_0". Only the chosen rows are decoded.
    """
    ids = indexing.checked(indices, table.shape[-2], axis=table.ndim - 2, of="table", wrap=False)
    if site.output.size == 0:
        return np.empty(site.output.shape, dtypes.to_numpy(site.output.dtype))
    batch = table.shape[:-2]
    ids = ids.reshape(*batch, -1)
    rows = table[(*np.indices(ids.shape, sparse=True)[:-1], ids)]
    if table.dtype == np.uint8:
        encoding = _encoding(table_type.upper())
        rows = encoding.decode(np.ascontiguousarray(rows).reshape(-1, encoding.block_bytes))
    return rows.reshape(site.output.shape)

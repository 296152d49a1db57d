"""Operators that create a tensor: constants, ranges, identity matrices and one-hot vectors."""

import numpy as np

from ....error import GeError, UnsupportedError
from ....graph import DataType
from ....graph.dtypes import Array
from ..builder import Value
from ..table import Call, maps
from ..types import data_type


@maps("Constant")
def constant(
    call: Call,
    *,
    value: Array | None = None,
    value_float: float | None = None,
    value_floats: list[float] | None = None,
    value_int: int | None = None,
    value_ints: list[int] | None = None,
    value_string: str | None = None,
    value_strings: list[str] | None = None,
) -> Value:
    forms = [
        (value, None),
        *((each, np.float32) for each in (value_float, value_floats)),
        *((each, np.int64) for each in (value_int, value_ints)),
        *((each, object) for each in (value_string, value_strings)),
    ]
    given = [np.asarray(each, dtype) for each, dtype in forms if each is not None]
    if len(given) != 1:
        raise GeError(f"it has {len(given)} values, but must have one")
    return call.builder.const(given[0])


@maps("ConstantOfShape")
def constant_of_shape(call: Call, shape: Value, *, value: Array | None = None) -> Value:
    return shape.op("Fill", call.builder.const(np.float32(0) if value is None else value.reshape(())))


@maps("Range")
def range_(call: Call, start: Value, limit: Value, delta: Value, *, stash_type: int = 1) -> Value:
    if data_type(stash_type) is not DataType.DT_FLOAT and start.widened() is not start:
        raise UnsupportedError("stash_type must be float")
    return start.scalar().op("Range", limit.scalar(), delta.scalar())


@maps("EyeLike")
def eye_like(call: Call, x: Value, *, k: int, dtype: int | None = None) -> Value:
    rows, columns = (call.builder.arange(x.dim(axis)) for axis in (0, 1))
    return (rows + k).unsqueeze(1).op("Equal", columns).cast(x.dtype if dtype is None else data_type(dtype))


@maps("OneHot")
def one_hot(call: Call, indices: Value, depth: Value, values: Value, *, axis: int) -> Value:
    """From opset 11 a negative index counts from the end. In GE it selects nothing."""
    indices, depth = indices.cast(DataType.DT_INT64), depth.scalar().cast(DataType.DT_INT64)
    if call.version >= 11:
        indices = (indices < 0).where(indices + depth, indices)
    axis = axis + indices.rank + 1 if axis < -1 else axis
    return indices.op("OneHot", depth, values.take(1), values.take(0), axis=axis)

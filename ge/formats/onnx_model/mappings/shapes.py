"""Operators that read or change a shape, and move no value."""

from ....graph import DataType
from ..builder import Value
from ..table import Call, maps, same_inputs

same_inputs({"Identity": "Identity"})


@maps("Shape")
def shape(call: Call, x: Value, *, start: int = 0, end: int | None = None) -> Value:
    """ATC's plug-in overlooks `start` and `end`."""
    return x.dims() if start == 0 and end is None else x.dims().slice(start, end)


@maps("Size")
def size(call: Call, x: Value) -> Value:
    return x.op("Size", dtype=DataType.DT_INT64)


@maps("Reshape")
def reshape(call: Call, x: Value, shape: Value, *, allowzero: int = 0) -> Value:
    return x.op("Reshape", shape, allowzero=allowzero)


@maps("Flatten")
def flatten(call: Call, x: Value, *, axis: int) -> Value:
    return x.op("Flatten", axis=axis)


@maps("Squeeze")
def squeeze(call: Call, x: Value, listed: Value | None = None, *, axes: list[int] | None = None) -> Value:
    return x.op("SqueezeV3", listed) if call.version >= 13 else x.op("Squeeze", axis=axes or [])


@maps("Unsqueeze")
def unsqueeze(call: Call, x: Value, listed: Value | None = None, *, axes: list[int] | None = None) -> Value:
    return x.op("UnsqueezeV3", listed) if listed else x.unsqueeze(*axes or [])

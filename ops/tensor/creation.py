"""Operators that make a tensor from a few numbers."""

import math

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import require_single
from .._shared.shape_inputs import sizes

# Strings have no zero, and neither has the float that is only an exponent.
WITH_ZERO = TensorType(TensorType.ALL - {DataType.DT_STRING, DataType.DT_FLOAT8_E8M0})


def _filled(dims: Spec, value: Spec) -> list[int]:
    require_single(value, "value")
    return sizes(dims, "dims")


@reg_op(
    "Fill",
    Input("dims", TensorType.INDEX, holds.OUTPUT_SHAPE),
    Input("value"),
    Output("y"),
    infer=infer.shaped(_filled, dtype="value"),
    kind="movement",
)
def fill(dims: Array, value: Array, *, site: Site) -> Array:
    """A tensor of the shape `dims` with `value` everywhere."""
    return np.full(site.output.shape, value.reshape(()), value.dtype)


@reg_op(
    "ZerosLike",
    Input("x", WITH_ZERO),
    Output("y", WITH_ZERO),
    infer=infer.like("x"),
    widen=False,
    kind="creation",
)
def zeros_like(x: Array) -> Array:
    """Zeros in the shape and type of `x`."""
    return np.zeros(x.shape, x.dtype)


@reg_op(
    "OnesLike",
    Input("x", WITH_ZERO),
    Output("y", WITH_ZERO),
    infer=infer.like("x"),
    widen=False,
    kind="creation",
)
def ones_like(x: Array, *, site: Site) -> Array:
    """Ones in the shape and type of `x`."""
    return np.full(x.shape, cast(np.ones((), np.float32), site.output.dtype))


def _ranged(start: Spec, limit: Spec, delta: Spec, *, is_closed: bool, site: Site) -> Spec:
    types = {start.dtype, limit.dtype, delta.dtype}
    if DataType.DT_UNDEFINED in types:
        raise infer.NotKnown
    dtype = start.dtype if len(types) == 1 else DataType.DT_FLOAT
    if dtype is DataType.DT_DOUBLE:
        dtype = site.declared_type(TensorType.FLOAT | DataType.DT_INT32, dtype)
    try:
        bounds = (each.item() for each in (start, limit, delta))
        return Spec(dtype, (_step_count(*_in_type(dtype, *bounds), is_closed),))
    except infer.NotKnown:
        return Spec(dtype, (UNKNOWN_DIM,))


def _in_type(dtype: DataType, start: float, limit: float, delta: float) -> tuple[float, float, float]:
    """A range of integers truncates its bounds."""
    return (int(start), int(limit), int(delta)) if dtypes.is_integer(dtype) else (start, limit, delta)


def _step_count(start: float, limit: float, delta: float, is_closed: bool) -> int:
    span = limit - start
    if delta == 0 or not math.isfinite(span / delta) or not math.isfinite(delta):
        raise GeError(f"there is no finite range from {start} to {limit} with a delta of {delta}")
    if isinstance(span, int) and isinstance(delta, int):
        return max(span // delta + 1 if is_closed else -(-span // delta), 0)
    return max(math.floor(span / delta) + 1 if is_closed else math.ceil(span / delta), 0)


@reg_op(
    "Range",
    Input("start", TensorType.REAL, holds.OFFSETS),
    Input("limit", TensorType.REAL, holds.Size(lambda clues: (clues.y, [clues.y[0] - 1]))),
    Input("delta", TensorType.REAL, holds.STRIDES),
    Output("y", TensorType.REAL),
    Attr("is_closed", bool, False),
    infer=_ranged,
    kind="creation",
)
def range_(start: Array, limit: Array, delta: Array, *, site: Site) -> Array:
    """Count from `start` towards `limit` in steps of `delta`; `is_closed` lets the count reach `limit`.

    Inputs of mixed types give float32. For float64 inputs the node may declare int32 or a narrower float.
    """
    dtype = site.output.dtype
    first, _, step = _in_type(dtype, start.item(), limit.item(), delta.item())
    wide = dtypes.to_numpy(dtype if dtypes.is_integer(dtype) else DataType.DT_DOUBLE)
    return first + np.arange(site.output.size, dtype=wide) * step


def _spaced(start: Spec, stop: Spec, num: Spec) -> list[int]:
    for name, value in {"start": start, "stop": stop, "num": num}.items():
        require_single(value, name)
    return [UNKNOWN_DIM] if num.value is None else sizes(num, "num")


@reg_op(
    "LinSpace",
    Input("start", TensorType.REAL),
    Input("stop", TensorType.REAL),
    Input("num", TensorType.INDEX, holds.OUTPUT_DIM),
    Output("output", TensorType.REAL),
    infer=infer.shaped(_spaced),
    promote=("start", "stop"),
    kind="creation",
)
def lin_space(start: Array, stop: Array, num: Array, *, site: Site) -> Array:
    """`num` evenly spaced values from `start` to `stop`, both included. Integers are truncated."""
    return cast(np.linspace(float(start.item()), float(stop.item()), num.item()), site.output.dtype)


def _one_hot_shape(x: Spec, depth: Spec, on_value: Spec, off_value: Spec, *, axis: int) -> list[int]:
    for name, value in {"depth": depth, "on_value": on_value, "off_value": off_value}.items():
        require_single(value, name)
    at = infer.axis(axis, x.rank + 1)
    classes = [UNKNOWN_DIM] if depth.value is None else sizes(depth, "depth")
    return [*x.dims[:at], *classes, *x.dims[at:]]


@reg_op(
    "OneHot",
    Input("x", TensorType.INTEGER, holds.Index(lambda site: site.parameter("depth"))),
    Input("depth", TensorType.INDEX, holds.OUTPUT_DIM),
    Input("on_value"),
    Input("off_value"),
    Output("y"),
    Attr("axis", int, -1),
    infer=infer.shaped(_one_hot_shape, dtype="on_value"),
    same_type=("on_value", "off_value"),
    kind="movement",
)
def one_hot(x: Array, depth: Array, on_value: Array, off_value: Array, *, axis: int) -> Array:
    """Add an axis of `depth` classes that has `on_value` at the class in `x`, and `off_value` elsewhere.

    A class outside 0 to `depth` - 1, a negative one too, is off everywhere.
    """
    y = np.full((*x.shape, depth.item()), off_value.reshape(()), off_value.dtype)
    classes = x.ravel()
    rows = np.flatnonzero((classes >= 0) & (classes < depth.item()))
    y.reshape(x.size, depth.item())[rows, classes[rows]] = on_value.reshape(1)
    return np.moveaxis(y, -1, axis)

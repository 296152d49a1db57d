"""Reducing a tensor over some of its axes. Operators that end in D take the axes as an attribute."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, UNKNOWN_RANK
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import chosen_axes
from .._shared.elementwise import ORDERED, is_exact, unary
from .._shared.summation import accumulator, log_total_exp, total

_Axes: TypeAlias = tuple[int, ...]
_Reducer: TypeAlias = Callable[[Array, _Axes], Array]  # it keeps the axes, as dims of 1

_KEEP_DIMS = Attr("keep_dims", bool, False)


def _sum(x: Array, axes: _Axes) -> Array:
    """The sum over `axes`. Integers keep their type, and wrap."""
    return total(x, axes)


def _mean(x: Array, axes: _Axes) -> Array:
    """The mean over `axes`, truncated for integers."""
    count = math.prod(x.shape[axis] for axis in axes)
    if not is_exact(x):
        return total(x, axes) / count
    if x.itemsize == 8 and count:
        # No type holds the sum, so each term is divided first.
        quotients, remainders = (total(part, axes) for part in np.divmod(x, count))
        floor = quotients + remainders // count
        return floor + ((floor < 0) & (remainders % count != 0))
    sums = total(x.astype(np.int64), axes)
    return (sums - np.fmod(sums, count)) // count


def _product(x: Array, axes: _Axes) -> Array:
    """The product over `axes`. Integers keep their type, and wrap."""
    return np.prod(x, axes, accumulator(x), keepdims=True)


def _range_of(x: Array) -> tuple[float, float]:
    if x.dtype.kind in "iu":
        return np.iinfo(x.dtype).min, np.iinfo(x.dtype).max
    return (False, True) if x.dtype == bool else (-math.inf, math.inf)


def _max(x: Array, axes: _Axes) -> Array:
    """The maximum over `axes`: NaN if there is one, and the type's lowest value if there are no elements."""
    return np.max(x, axes, keepdims=True, initial=_range_of(x)[0])


def _min(x: Array, axes: _Axes) -> Array:
    """The minimum over `axes`: NaN if there is one, and the type's highest value if there are no elements."""
    return np.min(x, axes, keepdims=True, initial=_range_of(x)[1])


def _all(x: Array, axes: _Axes) -> Array:
    """Whether every element over `axes` is non-zero."""
    return np.all(x, axes, keepdims=True)


def _any(x: Array, axes: _Axes) -> Array:
    """Whether some element over `axes` is non-zero."""
    return np.any(x, axes, keepdims=True)


def _log_sum_exp(x: Array, axes: _Axes) -> Array:
    """log(sum(exp(x))) over `axes`, without overflow."""
    peak = np.nan_to_num(_max(x, axes), posinf=0, neginf=0)
    return log_total_exp(x - peak, axes) + peak


def _euclidean_norm(x: Array, axes: _Axes) -> Array:
    """The square root of the sum of squared magnitudes over `axes`, truncated for integers."""
    norm = np.sqrt(total(np.square(np.abs(x.astype(np.promote_types(x.dtype, np.float64)))), axes))
    return cast(np.asarray(norm), dtypes.from_numpy(x.dtype)) if is_exact(x) else norm


_SELECTING = (_max, _min)


def reduced_axes(x: Spec, axes: Sequence[int], noop_with_empty_axes: bool = False) -> _Axes:
    return chosen_axes(x, axes if axes or noop_with_empty_axes else range(x.rank))


def reduced_shape(
    x: Spec, *, axes: Sequence[int], keep_dims: bool, noop_with_empty_axes: bool = False
) -> tuple[int, ...]:
    if not (axes or keep_dims or noop_with_empty_axes):
        return ()
    gone = reduced_axes(x, axes, noop_with_empty_axes)
    return tuple(
        1 if axis in gone else dim for axis, dim in enumerate(x.dims) if keep_dims or axis not in gone
    )


def _shape_by_input(x: Spec, axes: Spec, *, keep_dims: bool, noop_with_empty_axes: bool = False) -> _Axes:
    if axes.has_rank and axes.rank > 1:
        raise GeError(f"axes is {axes}, but must be a scalar or a vector")
    if axes.value is not None or axes.size == 0:
        given = axes.values() if axes.size else []
        return reduced_shape(x, axes=given, keep_dims=keep_dims, noop_with_empty_axes=noop_with_empty_axes)
    if keep_dims:
        return tuple(1 if dim == 1 else UNKNOWN_DIM for dim in x.dims)
    # Of several axes, some may be the same.
    return (UNKNOWN_DIM,) * (x.rank - 1) if axes.size == 1 else UNKNOWN_RANK


def _declare(
    type: str, reducer: _Reducer, types: TensorType, *attrs: Attr, result: DataType | None = None
) -> None:
    """Declare a reduction whose axes are an input."""

    def kernel(x: Array, axes: Array, *, noop_with_empty_axes: bool = False, site: Site) -> Array:
        over = reduced_axes(site.input("x"), axes.ravel().tolist(), noop_with_empty_axes)
        return finished(reducer(x, over), over, site.attrs["keep_dims"])

    kernel.__doc__ = reducer.__doc__
    ports = (
        Input("x", types),
        Input("axes", TensorType.INDEX, holds.AXES),
        Output("y", types if result is None else result),
    )
    rule = infer.shaped(_shape_by_input, result, format="x")
    reg_op(type, *ports, _KEEP_DIMS, *attrs, infer=rule, kind="reduction", rounds_once=reducer in _SELECTING)(
        kernel
    )


def _declare_d(type: str, reducer: _Reducer, types: TensorType, *attrs: Attr) -> None:
    """Declare a reduction whose axes are an attribute."""

    def kernel(x: Array, *, axes: list[int], noop_with_empty_axes: bool = False, site: Site) -> Array:
        over = reduced_axes(site.input("x"), axes, noop_with_empty_axes)
        return finished(reducer(x, over), over, site.attrs["keep_dims"])

    kernel.__doc__ = reducer.__doc__
    rule = infer.shaped(reduced_shape, format="x")
    attrs = (Attr("axes", list[int]), _KEEP_DIMS, *attrs)
    reg_op(type, *unary(types), *attrs, infer=rule, kind="reduction", rounds_once=reducer in _SELECTING)(
        kernel
    )


def finished(y: Array, axes: _Axes, keep_dims: bool) -> Array:
    return y if keep_dims else np.squeeze(y, axes)


def _noop(default: bool) -> Attr:
    """Whether an empty list of axes means none of them. Without this attribute it means all."""
    return Attr("noop_with_empty_axes", bool, default)


_declare("ReduceSum", _sum, TensorType.NUMBER, _noop(True))
_declare("ReduceMean", _mean, TensorType.NUMBER, _noop(True))
_declare("ReduceProd", _product, TensorType.NUMBER, _noop(True))
_declare("ReduceMax", _max, ORDERED, _noop(True))
_declare("ReduceMin", _min, ORDERED, _noop(True))
_declare("ReduceLogSumExp", _log_sum_exp, TensorType.FLOAT, _noop(False))
_declare("EuclideanNorm", _euclidean_norm, TensorType.NUMBER)
_declare("ReduceAll", _all, TensorType.ORDINARY, result=DataType.DT_BOOL)
_declare("ReduceAny", _any, TensorType.ORDINARY, result=DataType.DT_BOOL)
_declare_d("ReduceSumD", _sum, TensorType.NUMBER)
_declare_d("ReduceMeanD", _mean, TensorType.NUMBER, _noop(False))
_declare_d("ReduceProdD", _product, TensorType.NUMBER)
_declare_d("ReduceMaxD", _max, ORDERED)
_declare_d("ReduceMinD", _min, ORDERED)


def _mean_with_cast_rule(x: Spec, *, dtype: DataType, site: Site) -> list[Spec]:
    result = x.dtype if dtype is DataType.DT_UNDEFINED else dtype
    if result is not DataType.DT_UNDEFINED and result not in TensorType.NUMBER:
        raise GeError(f"attribute 'dtype' is {dtypes.name(result)}, but must be a type of number")
    return infer.shaped(_shape_by_input, result, format="x")(site=site)


@reg_op(
    "ReduceMeanWithCast",
    Input("x", TensorType.ORDINARY),
    Input("axes", TensorType.INDEX, holds.AXES),
    Output("y", TensorType.NUMBER),
    _KEEP_DIMS,
    _noop(True),
    Attr("dtype", DataType, DataType.DT_UNDEFINED, type_of="y"),
    infer=_mean_with_cast_rule,
    kind="reduction",
)
def mean_with_cast(
    x: Array, axes: Array, *, keep_dims: bool, noop_with_empty_axes: bool, site: Site
) -> Array:
    """ReduceMean of `x` once it is cast to `dtype`, if that is given."""
    over = reduced_axes(site.input("x"), axes.ravel().tolist(), noop_with_empty_axes)
    x = cast(cast(x, site.output.dtype), dtypes.widened(site.output.dtype))
    return finished(_mean(x, over), over, keep_dims)

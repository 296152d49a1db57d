"""The variance and the standard deviation over some axes."""

import math

import numpy as np

from ge.graph.dtypes import Array
from ge.registry import (
    Attr,
    Input,
    Output,
    Site,
    Spec,
    TensorType,
    infer,
    reg_op,
)
from ge.registry.traits import unless

from .._shared.summation import total
from .reduction import finished, reduced_axes, reduced_shape

FAMILY = "reduction"


def _variance(x: Array, mean: Array, axes: tuple[int, ...], correction: int) -> Array:
    count = math.prod(x.shape[axis] for axis in axes)
    return total(np.square(x.astype(np.float64) - mean), axes) / max(count - correction, 0)


def _deviation_shape(x: Spec, *, dim: list[int], keepdim: bool) -> tuple[int, ...]:
    return reduced_shape(x, axes=dim, keep_dims=keepdim)


def variance_and_mean(
    x: Array, *, dim: list[int], correction: int, keepdim: bool, site: Site
) -> tuple[Array, Array]:
    """The variance and the mean over `dim`, or over all axes if it is empty.

    The squares are divided by their number less `correction`.
    """
    over = reduced_axes(site.input("x"), dim)
    mean = total(x, over) / math.prod(x.shape[axis] for axis in over)
    return finished(_variance(x, mean, over, correction), over, keepdim), finished(mean, over, keepdim)


def std_and_mean(
    x: Array, *, dim: list[int], correction: int, keepdim: bool, site: Site
) -> tuple[Array, Array]:
    """The standard deviation and the mean over `dim`, or over all axes if it is empty.

    The squares are divided by their number less `correction`.
    """
    variance, mean = variance_and_mean(x, dim=dim, correction=correction, keepdim=keepdim, site=site)
    return np.sqrt(variance), mean


for _type, _output, _kernel in (
    ("ReduceVar", "var", variance_and_mean),
    ("ReduceStdV2", "std", std_and_mean),
):
    reg_op(
        _type,
        Input("x", TensorType.FLOAT),
        Output(_output, TensorType.FLOAT),
        Output("mean", TensorType.FLOAT),
        Attr("dim", list[int], []),
        Attr("correction", int, 1),
        Attr("keepdim", bool, False),
        Attr("is_mean_out", bool, True, inert=True),  # without it, GE may leave the mean unwritten
        infer=infer.shaped(_deviation_shape, format="x"),
        kind="reduction",
        switched_off=unless(mean="is_mean_out"),
    )(_kernel)


def _deviation_from_mean_shape(x: Spec, mean: Spec, *, dim: list[int], keepdim: bool) -> tuple[int, ...]:
    infer.same_shape(x=x.shape, mean=mean.shape)
    return _deviation_shape(x, dim=dim, keepdim=keepdim)


@reg_op(
    "ReduceStdWithMean",
    Input("x", TensorType.FLOAT),
    Input("mean", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    Attr("dim", list[int], []),
    Attr("unbiased", bool, True),
    Attr("keepdim", bool, False),
    Attr("invert", bool, False),
    Attr("epsilon", float, 0.001),
    Attr("correction", int, 1),
    infer=infer.shaped(_deviation_from_mean_shape, format="x"),
    kind="reduction",
)
def std_with_mean(
    x: Array,
    mean: Array,
    *,
    dim: list[int],
    unbiased: bool,
    keepdim: bool,
    invert: bool,
    epsilon: float,
    correction: int,
    site: Site,
) -> Array:
    """The standard deviation about `mean`, which has the shape of `x`, as in ReduceStdV2.

    With `invert` it is 1 / sqrt(variance + epsilon). That, like `unbiased` false, takes no correction.
    """
    over = reduced_axes(site.input("x"), dim)
    variance = _variance(x, mean, over, correction if unbiased and not invert else 0)
    return finished(1 / np.sqrt(variance + epsilon) if invert else np.sqrt(variance), over, keepdim)


@reg_op(
    "ReduceStdV2Update",
    Input("x", TensorType.FLOAT),
    Input("mean", TensorType.FLOAT),
    Output("output_var", TensorType.FLOAT),
    Attr("dim", list[int]),
    Attr("if_std", bool, False),
    Attr("unbiased", bool, True),
    Attr("keepdim", bool, False),
    Attr("correction", int, 1),
    infer=infer.shaped(_deviation_from_mean_shape, format="x"),
    kind="reduction",
)
def variance_with_mean(
    x: Array,
    mean: Array,
    *,
    dim: list[int],
    if_std: bool,
    unbiased: bool,
    keepdim: bool,
    correction: int,
    site: Site,
) -> Array:
    """The variance about `mean`, or with `if_std` its root. `correction` counts only if `unbiased`."""
    over = reduced_axes(site.input("x"), dim)
    variance = _variance(x, mean, over, correction if unbiased else 0)
    return finished(np.sqrt(variance) if if_std else variance, over, keepdim)

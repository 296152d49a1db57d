"""Folding the Add or the Mul that follows a convolution or a matmul into its bias and its weights."""

from collections.abc import Collection, Iterator

import numpy as np

from ...graph import Node, Port, dtypes, layouts
from ...graph.dtypes import Array
from ...registry import Site
from .batch_norm import axis_order, reweighted, scaled_filter
from .matching import both_orders, is_like
from .rewriting import Rewriter

_CONVOLUTIONS = ("Conv2D", "Conv3D", "DepthwiseConv2D")
# Each matmul, and its form that has a bias.
_BIASED = {
    "MatMul": "MatMul",
    "MatMulV2": "MatMulV2",
    "BatchMatMul": "BatchMatMulV2",
    "BatchMatMulV2": "BatchMatMulV2",
}


def fold_matmul_biases(rewriter: Rewriter) -> None:
    for site, add, other in _followed_by(rewriter, tuple(_BIASED), "Add", "BiasAdd"):
        node, last_axis = site.node, site.output.rank - 1
        is_bias = rewriter.spec(other).rank == 1 and _is_along(rewriter, add, other, last_axis)
        are_matrices = all(site.input(name).rank >= 2 for name in ("x1", "x2"))
        if is_bias and are_matrices and not any(node.inputs[2:]):
            rewriter.rewrite(add, _BIASED[node.type], [*node.inputs[:2], other], node.attrs)


def fold_convolution_biases(rewriter: Rewriter) -> None:
    for site, add, other in _followed_by(rewriter, _CONVOLUTIONS, "Add", "BiasAdd"):
        node, bias = site.node, rewriter.spec(other)
        if any(node.inputs[2:]) or not _is_along(rewriter, add, other, _image_order(site).find("C")):
            continue
        if bias.rank != 1 and bias.value is not None:
            other = rewriter.constant(f"{add.name}/bias", bias.value.ravel())
        if rewriter.spec(other).rank == 1:
            rewriter.substitute(add, reweighted(node, add.name, node.inputs[1], other))


def fold_convolution_scales(rewriter: Rewriter, scalars_only: Collection[str] = ()) -> None:
    """Images in the axis orders of `scalars_only` take no scale for each channel."""
    for site, mul, other in _followed_by(rewriter, ("Conv2D", "Conv3D"), "Mul"):
        scale, filter, bias = rewriter.spec(other), site.input("filter"), site.input("bias")
        image = _image_order(site)
        if scale.value is None or any(spec and spec.value is None for spec in (filter, bias)):
            continue
        if scale.size != 1 and (
            image in scalars_only or not _is_along(rewriter, mul, other, image.find("C"))
        ):
            continue
        gain: Array = scale.value.ravel()
        letters = axis_order(filter, layouts.default_filter_axes(image))
        scaled = scaled_filter(rewriter, filter, letters, gain)
        if np.isfinite(scaled).all() and not any(site.node.inputs[3:]):
            weights = rewriter.constant(f"{mul.name}/filter", scaled, filter)
            shift = bias and rewriter.constant(f"{mul.name}/bias", bias.value * gain)
            rewriter.substitute(mul, reweighted(site.node, mul.name, weights, shift))


def _followed_by(
    rewriter: Rewriter, types: tuple[str, ...], *readers: str
) -> Iterator[tuple[Site, Node, Port]]:
    """Float nodes whose only reader keeps their shape and type, with that reader and its other operand."""
    for node in rewriter.nodes(*types):
        reader, site = rewriter.sole_reader(node), rewriter.site(node)
        if reader is None or reader.type not in readers or not is_like(rewriter, Port(node), Port(reader)):
            continue
        for own, other in both_orders(reader)[: 1 if reader.type == "BiasAdd" else 2]:
            types_seen = {rewriter.spec(other).dtype, *(spec.dtype for spec in site.inputs if spec)}
            is_float = types_seen == {site.output.dtype} and dtypes.is_float(site.output.dtype)
            if own.node is node and other != own and is_float:
                yield site, reader, other
                break


def _is_along(rewriter: Rewriter, reader: Node, operand: Port, axis: int) -> bool:
    """Whether `operand` has exactly one value for each index of this axis of the reader's output."""
    site, spec = rewriter.site(reader), rewriter.spec(operand)
    shape = site.output.shape
    if reader.type == "BiasAdd":
        order = axis_order(site.input("x"), site.attrs["data_format"])
        return axis == (1 if order.startswith("NC") else len(shape) - 1)
    padded = (1,) * (len(shape) - spec.rank) + spec.shape
    return axis >= 0 and padded[axis] == spec.size == shape[axis]


def _image_order(site: Site) -> str:
    return axis_order(site.input("x"), site.attrs["data_format"])

"""Folding a batch normalisation into the filter and the bias of the convolution before it."""

import numpy as np

from ...graph import Node, Port, layouts
from ...graph.dtypes import Array
from ...registry import Site, Spec
from ...registry.nodes import make_node
from .matching import float_node
from .rewriting import Rewriter


def fold_batch_norms(rewriter: Rewriter) -> None:
    for node in rewriter.nodes("BNInfer", "BatchNorm"):
        convolution = float_node(rewriter, node.inputs[0], "Conv2D", "Conv3D")
        if convolution is None or rewriter.sole_reader(convolution) is not node:
            continue
        norm, site = rewriter.site(node), rewriter.site(convolution)
        if norm.attrs.get("is_training") or any(map(rewriter.is_read, node.outputs[1:])):
            continue
        weights = [spec for spec in (*site.inputs[1:], *norm.inputs[1:]) if spec is not None]
        if any(spec.value is None or spec.dtype not in rewriter.fused_types for spec in weights):
            continue
        image = axis_order(site.input("x"), site.attrs["data_format"])
        normalised = axis_order(norm.input("x"), norm.attrs.get("data_format"))
        has_same_channels = image.index("C") == normalised.find("C")
        if has_same_channels and not site.attrs["offset_x"] and site.input("offset_w") is None:
            _fold(rewriter, site, norm, axis_order(site.input("filter"), layouts.default_filter_axes(image)))


def axis_order(spec: Spec, default: str | None) -> str:
    """The order of a tensor's axes: as its format says, or else as the node does."""
    name = layouts.format_name(spec.format)
    return name if {"N", "C"} <= set(name) else "NC" if default in (None, "ND") else str(default)


def _fold(rewriter: Rewriter, site: Site, norm: Site, filter_letters: str) -> None:
    scale, offset, mean, variance = (
        _wide(norm.input(name)) for name in ("scale", "offset", "mean", "variance")
    )
    gain = scale / np.sqrt(variance + norm.attrs["epsilon"])
    filter, bias = site.input("filter"), site.input("bias")
    scaled = scaled_filter(rewriter, filter, filter_letters, gain)
    shift = (offset + gain * ((0 if bias is None else _wide(bias)) - mean)).astype(scaled.dtype)
    # An infinite weight would spread to where the window holds only padding.
    if np.isfinite(shift).all() and np.isfinite(scaled).all():
        name = norm.node.name
        weights = (
            rewriter.constant(f"{name}/filter", scaled, filter),
            rewriter.constant(f"{name}/bias", shift),
        )
        rewriter.substitute(norm.node, reweighted(site.node, name, *weights))


def scaled_filter(rewriter: Rewriter, filter: Spec, letters: str, gain: Array) -> Array:
    """A constant filter, whose axes are `letters`, times one gain or one for each output channel."""
    weights, along = (
        np.asarray(filter.value),
        gain.reshape([-1 if letter == "N" else 1 for letter in letters]),
    )
    recipe = ("scaled filter", letters, gain.tobytes())
    return rewriter.derived.get(recipe, [filter.value], lambda: (weights * along).astype(weights.dtype, "C"))


def _wide(spec: Spec) -> Array:
    return np.asarray(spec.value, np.float64).ravel()


def reweighted(convolution: Node, name: str, filter: Port | None, bias: Port | None) -> Node:
    node = make_node(convolution.type, name, [convolution.inputs[0], filter, bias])
    node.attrs.update(convolution.attrs)
    node.input_descs[:2] = convolution.input_descs[:2]
    return node

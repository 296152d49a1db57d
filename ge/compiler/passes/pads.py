"""Folding a padding with zeros into the convolution after it, as models from TensorFlow need."""

from ...graph import Node, dtypes
from ...registry import Site
from ...registry.nodes import make_node
from .batch_norm import axis_order
from .rewriting import Rewriter

_PADS = ("Pad", "PadV2", "PadV3")
_OVERRIDING = ("pad_mode", "auto_pad", "padding", "_padding")  # attributes that take the place of `pads`


def fold_pads(rewriter: Rewriter) -> None:
    for node in rewriter.nodes("Conv2D", "DepthwiseConv2D"):
        pad, site = rewriter.producer(node.inputs[0], *_PADS), rewriter.site(node)
        if pad is None or (margins := _zero_margins(rewriter.site(pad))) is None or not _takes_pads(site):
            continue
        x, source = site.input("x"), rewriter.site(pad).input("x")
        by_letter = dict(zip(axis_order(x, site.attrs["data_format"]), margins, strict=True))
        if source.format is x.format and by_letter["N"] == by_letter["C"] == (0, 0):
            pads = map(sum, zip(site.attrs["pads"], by_letter["H"] + by_letter["W"], strict=True))
            _rewrite(rewriter, node, pad, list(pads))


def _zero_margins(site: Site) -> list[tuple[int, int]] | None:
    """How many zeros go before and after each axis, if that is all that the node does."""
    _, paddings, *rest = site.inputs
    is_zero = all(fill is None or (fill.value is not None and not fill.value.any()) for fill in rest)
    if paddings is None or paddings.value is None or not is_zero:
        return None
    if site.attrs.get("mode", "constant") != "constant" or (paddings.value < 0).any():
        return None
    is_paired = site.attrs.get("paddings_contiguous", True)
    pairs = paddings.value.reshape(-1, 2) if is_paired else paddings.value.reshape(2, -1).T
    return [(before, after) for before, after in pairs.tolist()] if len(pairs) == site.output.rank else None


def _takes_pads(site: Site) -> bool:
    """An integer convolution pads with its offset."""
    pads, modes = site.attrs["pads"], {site.node.attrs.get(name, "") for name in _OVERRIDING}
    is_explicit = len(pads) == 4 and min(pads) >= 0 and modes <= {"", "NOTSET", "EXPLICIT", "SPECIFIC"}
    return is_explicit and dtypes.is_float(site.input("x").dtype) and not site.attrs["offset_x"]


def _rewrite(rewriter: Rewriter, node: Node, pad: Node, pads: list[int]) -> None:
    new = make_node(node.type, node.name, [pad.inputs[0], *node.inputs[1:]])
    new.attrs.update(node.attrs, pads=pads)
    new.input_descs[:2] = node.input_descs[:2]
    rewriter.substitute(node, new)

"""Making a large matmul or convolution add a bias, add a residual and apply Relu as it writes its result.

Only float32 is fused, and in the order written, so the bytes do not change. The node keeps its name and type.
Its site has an operator of its own, with a last input `addend` and an attribute `rectifies`.
"""

import dataclasses
from functools import cache
from typing import Any

import numpy as np

from ...graph import DataType, Node, Port
from ...graph.dtypes import Array
from ...registry import Attr, OptionalInput, Site, catalog
from ...registry.operator import Operator
from ...registry.tuning import LARGE
from .rewriting import Rewriter

_MATMULS = ("MatMul", "MatMulV2", "MatMulV3", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3")
_BIAS_SLOT = 2


def fuse_epilogues(rewriter: Rewriter) -> None:
    for node in rewriter.nodes("Conv2D", "DepthwiseConv2D", *_MATMULS):
        site = rewriter.site(node)
        is_float32 = all(spec.dtype is DataType.DT_FLOAT for spec in (*site.inputs, site.output) if spec)
        if not is_float32 or (site.output.size < LARGE // 4 and rewriter.settings.kernels != "tuned"):
            continue
        if node.type in _MATMULS and "bias" in site.operator.input_index and site.input("bias") is None:
            _take_bias(rewriter, node)
        last = node
        if added := _added_to(rewriter, node, site.output.shape):
            last = added[0]
        reader = rewriter.sole_reader(last)
        if rectifier := reader if reader is not None and reader.type == "Relu" else None:
            last = rectifier
        if last is not node:
            _take_epilogue(rewriter, node, added[1] if added else None, rectifier is not None, last)


def _added_to(rewriter: Rewriter, node: Node, shape: tuple[int, ...]) -> tuple[Node, Port] | None:
    """The Add that alone reads `node`, and its other operand, if that is float32 and has this shape."""
    add = rewriter.sole_reader(node)
    if add is None or add.type != "Add":
        return None
    for other in add.inputs:
        if other is not None and other.node is not node:
            spec = rewriter.spec(other)
            return (add, other) if (spec.dtype, spec.shape) == (DataType.DT_FLOAT, shape) else None
    return None


def _take_bias(rewriter: Rewriter, node: Node) -> None:
    if added := _added_to(rewriter, node, rewriter.site(node).output.shape[-1:]):
        _list_all_inputs(node)
        node.connect(_BIAS_SLOT, added[1])
        rewriter.inference.visit_node(node)
        rewriter.absorb(node, added[0])


def _take_epilogue(rewriter: Rewriter, node: Node, addend: Port | None, rectifies: bool, last: Node) -> None:
    _list_all_inputs(node)
    rewriter.inference.visit_node(node)
    plain = rewriter.site(node)
    node.add_input("addend", addend)
    node.attrs["rectifies"] = rectifies
    inputs = [*plain.inputs, addend and rewriter.spec(addend)]
    rewriter.absorb(node, last, Site(node, _with_epilogue(node.type), inputs, rewriter.settings))


def _list_all_inputs(node: Node) -> None:
    """Old files lack the trailing inputs that an operator has gained since."""
    for port in catalog.require(node.type).inputs[len(node.inputs) :]:
        node.add_input(port.name)


@cache
def _with_epilogue(type: str) -> Operator:
    plain = catalog.require(type)
    inputs, attrs = (*plain.inputs, OptionalInput("addend")), (*plain.attrs, Attr("rectifies", bool))
    return dataclasses.replace(plain, inputs=inputs, attrs=attrs, kernel=_plain_then_epilogue)


def _plain_then_epilogue(*operands: Any, site: Site, **attrs: Any) -> Array:
    plain = catalog.require(site.node.type).kernel
    assert plain is not None
    return apply_epilogue(plain(*operands[:-1], **site.keywords_for(plain)), operands[-1], attrs["rectifies"])


def apply_epilogue(y: Array, addend: Array | None, rectifies: bool) -> Array:
    """The work of the nodes that were fused, for a kernel that cannot do it as it goes."""
    y = y if addend is None else y + addend
    return np.maximum(y, 0) if rectifies else y

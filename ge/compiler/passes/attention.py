"""Fusing attention: a matmul, the scale and the mask, a softmax, and a second matmul.

The scores are then computed a few rows at a time and never leave the cache. The transposes around it join
too, since the kernel reads and writes heads in place.
"""

from ...graph import DataType, Node, Port
from .epilogues import with_followers
from .fusing import fuse, has_tuned_products
from .matching import RESHAPES, TRANSPOSES, permutation, scalar
from .rewriting import Rewriter

MATMULS = ("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3")
_MIN_QUERIES = 9  # fewer do not repay packing the keys


def fuse_attention(rewriter: Rewriter) -> None:
    if not has_tuned_products(rewriter):
        return
    position = {node: at for at, node in enumerate(rewriter.nodes())}

    def run_from(node: Node) -> list[Node]:
        return with_followers(rewriter, node, lambda reader: position.get(reader, len(position)))

    for first in rewriter.nodes(*MATMULS):
        if not _is_plain_product(rewriter, first) or rewriter.site(first).output.shape[-2] < _MIN_QUERIES:
            continue
        scores = run_from(first)
        if (softmax := rewriter.sole_reader(scores[-1])) is None or softmax.type != "SoftmaxV2":
            continue
        weights = run_from(softmax)
        second = rewriter.sole_reader(weights[-1])
        if second is None or not _is_plain_product(rewriter, second) or second.inputs[1] == Port(weights[-1]):
            continue
        queries, keys = (_prologue(rewriter, port, "Mul") for port in first.inputs[:2])
        values = _prologue(rewriter, second.inputs[1])
        members = [*queries, *keys, *values, *scores, *weights, second]
        for types in (TRANSPOSES, RESHAPES):
            if (reader := rewriter.sole_reader(members[-1])) and _only_moves(
                rewriter, reader, members[-1], types
            ):
                members.append(reader)
        fuse(rewriter, members)


def _is_plain_product(rewriter: Rewriter, node: Node) -> bool:
    site = rewriter.site(node)
    if node.type not in MATMULS or any(node.inputs[2:]) or site.attrs["adj_x1"] or site.attrs.get("offset_x"):
        return False
    specs = (site.input("x1"), site.input("x2"), site.output)
    return all(spec.dtype is DataType.DT_FLOAT and spec.rank > 1 and spec.size for spec in specs)


def _only_moves(rewriter: Rewriter, node: Node, source: Node, types: tuple[str, ...]) -> bool:
    is_known = node.type not in TRANSPOSES or permutation(rewriter, node) is not None
    return node.type in types and node.inputs[0] == Port(source) and is_known


def _prologue(rewriter: Rewriter, port: Port | None, *scaling: str) -> list[Node]:
    """The transposes, and at most one product with a number, that serve only this operand. In run order."""
    node = rewriter.producer(port, *TRANSPOSES, *scaling)
    if node is None or sum(node.use_counts.values()) > 1 or (source := node.inputs[0]) is None:
        return []
    if node.type in TRANSPOSES:
        return [] if permutation(rewriter, node) is None else [*_prologue(rewriter, source, *scaling), node]
    site, factor = rewriter.site(node), node.inputs[1]
    is_float32 = all(spec and spec.dtype is DataType.DT_FLOAT for spec in site.inputs)
    is_scaling = is_float32 and factor and scalar(rewriter, factor) is not None
    return (
        [*_prologue(rewriter, source), node]
        if is_scaling and rewriter.spec(source).shape == site.output.shape
        else []
    )

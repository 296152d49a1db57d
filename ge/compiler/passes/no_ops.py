"""Removing the nodes that return their input, and the reshapes and transposes that the next one undoes."""

import numpy as np

from ...graph import Node, Port, dtypes
from .matching import RESHAPES, TRANSPOSES, operands, permutation, scalar
from .rewriting import Rewriter

# Each changes nothing if its output has the type and the shape of its input.
_KEEP_ORDER = (*RESHAPES, "Identity", "TensorMove", "Dropout", "Cast", "BroadcastTo", "Expand", "Tile")
_ARITHMETIC = ("Mul", "Div", "RealDiv", "Add", "Sub", "Muls")


def remove_no_ops(rewriter: Rewriter) -> None:
    for node in rewriter.nodes(*_KEEP_ORDER, *TRANSPOSES, *_ARITHMETIC):
        if node.type in TRANSPOSES:
            node = _joined_transposes(rewriter, node)
        for source in _equivalent_ports(rewriter, node):
            given, wanted = rewriter.spec(source), rewriter.spec(Port(node))
            if (given.dtype, given.shape, given.format) == (wanted.dtype, wanted.shape, wanted.format):
                rewriter.replace(Port(node), source)
                break


def _equivalent_ports(rewriter: Rewriter, node: Node) -> list[Port]:
    """The ports that hold the elements of the node's output in their order, if they are as many."""
    first, *others = operands(node)
    if node.type in RESHAPES and (earlier := rewriter.producer(first, *RESHAPES)):
        return [operands(earlier)[0], first]
    if node.type in _KEEP_ORDER:
        return [first]
    if node.type in TRANSPOSES:
        order = permutation(rewriter, node)
        return [first] if order is not None and order == sorted(order) else []
    if node.type == "Muls":
        is_real = dtypes.is_float(rewriter.spec(first).dtype)
        return [first] if is_real and rewriter.site(node).attrs["value"] == 1 else []
    pairs = [(first, others[0]), (others[0], first)] if node.type in ("Add", "Mul") else [(first, others[0])]
    return [x for x, other in pairs if _is_neutral(rewriter, node, scalar(rewriter, other))]


def _is_neutral(rewriter: Rewriter, node: Node, number: float | None) -> bool:
    dtype = rewriter.spec(Port(node)).dtype
    if number is None or not (dtypes.is_float(dtype) or dtypes.is_integer(dtype)):
        return False
    if node.type not in ("Add", "Sub"):
        return number == 1
    # Adding +0.0 turns -0.0 into +0.0.
    return number == 0 and (dtypes.is_integer(dtype) or bool(np.signbit(number)) == (node.type == "Add"))


def _joined_transposes(rewriter: Rewriter, node: Node) -> Node:
    if (earlier := rewriter.producer(node.inputs[0], *TRANSPOSES)) is None:
        return node
    first, second = permutation(rewriter, earlier), permutation(rewriter, node)
    if first is None or second is None:
        return node
    return rewriter.rewrite(node, "TransposeD", earlier.inputs[:1], {"perm": [first[at] for at in second]})

"""Recognising LayerNorm and RMS norm where they are spelled out in means, powers and products."""

import numpy as np

from ...graph import DataType, Node, Port
from .matching import (
    DIVISIONS,
    both_orders,
    float32_node,
    is_like,
    operands,
    power,
    quotient,
    reduction,
    scalar,
)
from .rewriting import Rewriter


def recognise_norms(rewriter: Rewriter) -> None:
    for node in rewriter.nodes("Mul", *DIVISIONS):
        for x, spread in _divided_by_root(rewriter, Port(node)):
            if is_like(rewriter, x, Port(node)) and (found := _mean_square(rewriter, spread, x)):
                _put_norm(rewriter, node, x, *found)
                break


def _divided_by_root(rewriter: Rewriter, port: Port) -> list[tuple[Port, Port]]:
    """The ways to read a port as `x / sqrt(spread)`."""
    if parts := quotient(rewriter, port):
        pairs, exponent = [parts], 0.5
    else:
        pairs, exponent = both_orders(float32_node(rewriter, port, "Mul")), -0.5
    powers = [(x, power(rewriter, other)) for x, other in pairs]
    return [(x, root[0]) for x, root in powers if root and root[1] == exponent]


def _mean_square(rewriter: Rewriter, port: Port, x: Port) -> tuple[int, float] | None:
    """If a port holds `mean(x * x) + epsilon` over trailing axes: the first of them, and epsilon."""
    sums = [(a, scalar(rewriter, b)) for a, b in both_orders(float32_node(rewriter, port, "Add"))]
    if node := float32_node(rewriter, port, "Adds"):
        sums = [(operands(node)[0], rewriter.site(node).attrs["value"])]
    for mean, epsilon in sums:
        if epsilon is not None and (found := reduction(rewriter, mean, "ReduceMean")):
            square, (first, *_) = found
            is_trailing = max(rewriter.spec(mean).shape[first:]) == 1
            if is_trailing and power(rewriter, square) == (x, 2) and is_like(rewriter, square, x):
                return first, epsilon
    return None


def _put_norm(rewriter: Rewriter, node: Node, x: Port, axis: int, epsilon: float) -> None:
    dims = rewriter.spec(x).shape[axis:]
    node, gamma = _with_parameter(rewriter, node, "Mul", dims)
    if (uncentred := _before_centring(rewriter, x, axis)) is not None:
        node, beta = _with_parameter(rewriter, node, "Add", dims)
        shape = rewriter.constant(f"{node.name}/shape", np.array(dims, np.int64))
        rewriter.rewrite(node, "LayerNormV4", [uncentred, shape, gamma, beta], {"epsilon": epsilon})
    else:
        gamma = gamma or rewriter.constant(f"{node.name}/gamma", np.broadcast_to(np.float32(1), dims))
        rewriter.rewrite(node, "RmsNorm", [x, gamma], {"epsilon": epsilon})


def _before_centring(rewriter: Rewriter, port: Port, axis: int) -> Port | None:
    """The x of `x - mean(x)`, over the axes from `axis` on."""
    if (node := float32_node(rewriter, port, "Sub")) is None:
        return None
    x, mean = operands(node)
    axes = [at for at, dim in enumerate(rewriter.spec(x).shape) if at >= axis and dim != 1]
    return x if reduction(rewriter, mean, "ReduceMean") == (x, axes) else None


def _with_parameter(
    rewriter: Rewriter, node: Node, type: str, dims: tuple[int, ...]
) -> tuple[Node, Port | None]:
    """The next node and its other operand, if it is of this type and that has these dims."""
    if (reader := rewriter.sole_reader(node)) is not None and reader.type == type:
        for own, other in both_orders(reader):
            spec = rewriter.spec(other)
            if own.node is node and other != own and (spec.dtype, spec.shape) == (DataType.DT_FLOAT, dims):
                return reader, other
    return node, None

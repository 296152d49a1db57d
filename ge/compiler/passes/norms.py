"""Recognising LayerNorm and RMS norm where they are spelled out in means, powers and products."""

from collections.abc import Iterator
from typing import NamedTuple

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


class Norm(NamedTuple):
    """A norm of `x` over the axes from `axis` on, whose result `last` gives."""

    last: Node
    x: Port
    axis: int
    epsilon: float
    is_centred: bool  # LayerNorm, and not RMS norm
    gamma: Port | None
    beta: Port | None = None


def recognise_norms(rewriter: Rewriter) -> None:
    for norm in spelled_norms(rewriter):
        put_norm(rewriter, norm)


def spelled_norms(rewriter: Rewriter) -> Iterator[Norm]:
    for node in rewriter.nodes("Mul", *DIVISIONS):
        for x, spread in _divided_by_root(rewriter, Port(node)):
            if is_like(rewriter, x, Port(node)) and (found := _mean_square(rewriter, spread, x)):
                yield _whole_norm(rewriter, node, x, *found)
                break


def put_norm(rewriter: Rewriter, norm: Norm) -> None:
    name, dims, attrs = norm.last.name, rewriter.spec(norm.x).shape[norm.axis :], {"epsilon": norm.epsilon}
    if norm.is_centred:
        shape = rewriter.constant(f"{name}/shape", np.array(dims, np.int64))
        rewriter.rewrite(norm.last, "LayerNormV4", [norm.x, shape, norm.gamma, norm.beta], attrs)
    else:
        gamma = norm.gamma or rewriter.constant(f"{name}/gamma", np.broadcast_to(np.float32(1), dims))
        rewriter.rewrite(norm.last, "RmsNorm", [norm.x, gamma], attrs)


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


def _whole_norm(rewriter: Rewriter, node: Node, x: Port, axis: int, epsilon: float) -> Norm:
    dims = rewriter.spec(x).shape[axis:]
    node, gamma = _with_parameter(rewriter, node, "Mul", dims)
    if (uncentred := _before_centring(rewriter, x, axis)) is None:
        return Norm(node, x, axis, epsilon, False, gamma)
    node, beta = _with_parameter(rewriter, node, "Add", dims)
    return Norm(node, uncentred, axis, epsilon, True, gamma, beta)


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

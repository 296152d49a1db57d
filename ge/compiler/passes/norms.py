"""Recognising LayerNorm and RMS norm where they are spelled out in means, powers and products."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...graph import Node, Port, dtypes
from .matching import (
    DIVISIONS,
    both_orders,
    float_node,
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
        gamma = norm.gamma or filled_parameter(rewriter, norm, "gamma", 1)
        rewriter.rewrite(norm.last, "RmsNorm", [norm.x, gamma], attrs)


def filled_parameter(rewriter: Rewriter, norm: Norm, name: str, value: float) -> Port:
    """A constant for a gamma or a beta that the norm lacks."""
    x = rewriter.spec(norm.x)
    values = np.broadcast_to(np.array(value, dtypes.to_numpy(x.dtype)), x.shape[norm.axis :])
    return rewriter.constant(f"{norm.last.name}/{name}", values)


def tensorflow_layer_norms(rewriter: Rewriter) -> Iterator[Norm]:
    """Over the last axis: `x * s + (beta - mean * s)`, where `s = rsqrt(variance + epsilon) * gamma`."""
    for node in rewriter.nodes("Add"):
        for scaled, shift in both_orders(float_node(rewriter, Port(node), "Add")):
            if (difference := float_node(rewriter, shift, "Sub")) is None:
                continue
            beta, product = operands(difference)
            for (x, gain), (mean, same_gain) in itertools.product(
                *(both_orders(float_node(rewriter, port, "Mul")) for port in (scaled, product))
            ):
                if gain == same_gain and (norm := _tensorflow_norm(rewriter, node, x, mean, gain, beta)):
                    yield norm
                    break


def _tensorflow_norm(
    rewriter: Rewriter, last: Node, x: Port, mean: Port, gain: Port, beta: Port
) -> Norm | None:
    spec = rewriter.spec(x)
    axes = [spec.rank - 1]
    if reduction(rewriter, mean, "ReduceMean") != (x, axes) or not is_like(rewriter, x, Port(last)):
        return None
    for root, gamma in both_orders(float_node(rewriter, gain, "Mul")):
        spread, exponent = power(rewriter, root) or (root, 1)
        are_vectors = rewriter.spec(gamma).shape == spec.shape[-1:] and is_like(rewriter, gamma, beta)
        for variance, epsilon in _plus_scalar(rewriter, spread) if exponent == -0.5 and are_vectors else ():
            squares, over = reduction(rewriter, variance, "ReduceMean") or (None, None)
            pairs = both_orders(float_node(rewriter, squares, "SquaredDifference"))
            if over == axes and any(a == x and mean in (b, _handed_on(rewriter, b)) for a, b in pairs):
                return Norm(last, x, axes[0], epsilon, True, gamma, beta)
    return None


def _handed_on(rewriter: Rewriter, port: Port) -> Port:
    """The input of a node that only hands it on, as exporters leave them inside a norm; or else `port`."""
    node = float_node(rewriter, port, "Cast", "Identity")
    return operands(node)[0] if node and is_like(rewriter, operands(node)[0], port) else port


def _plus_scalar(rewriter: Rewriter, port: Port) -> list[tuple[Port, float]]:
    """The ways to read a port as another plus a number."""
    if node := float_node(rewriter, port, "Adds"):
        return [(operands(node)[0], rewriter.site(node).attrs["value"])]
    sums = both_orders(float_node(rewriter, port, "Add"))
    return [(a, number) for a, b in sums if (number := scalar(rewriter, b)) is not None]


def _divided_by_root(rewriter: Rewriter, port: Port) -> list[tuple[Port, Port]]:
    """The ways to read a port as `x / sqrt(spread)`."""
    if parts := quotient(rewriter, port):
        pairs, exponent = [parts], 0.5
    else:
        pairs, exponent = both_orders(float_node(rewriter, port, "Mul")), -0.5
    powers = [(x, power(rewriter, other)) for x, other in pairs]
    return [(x, root[0]) for x, root in powers if root and root[1] == exponent]


def _mean_square(rewriter: Rewriter, port: Port, x: Port) -> tuple[int, float] | None:
    """If a port holds `mean(x * x) + epsilon` over trailing axes: the first of them, and epsilon."""
    for mean, epsilon in _plus_scalar(rewriter, port):
        if found := reduction(rewriter, mean, "ReduceMean"):
            square, (first, *_) = found
            is_trailing = max(rewriter.spec(mean).shape[first:]) == 1
            base, exponent = power(rewriter, square) or (square, 1)
            is_square = exponent == 2 and x in (base, _handed_on(rewriter, base))
            if is_trailing and is_square and is_like(rewriter, square, x):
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
    if (node := float_node(rewriter, port, "Sub")) is None:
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
            spec, dtype = rewriter.spec(other), rewriter.spec(own).dtype
            if own.node is node and other != own and (spec.dtype, spec.shape) == (dtype, dims):
                return reader, other
    return node, None

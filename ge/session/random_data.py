"""Seeded stand-ins for the inputs and weights that a user does not have."""

import math
import warnings
from collections.abc import Callable

import numpy as np

from ..compiler.checking import check_memory
from ..compiler.inference import Inference
from ..error import GeError, GeWarning
from ..graph import DataType, Graph, Node, Port, Tensor, dtypes
from ..graph.casting import cast
from ..graph.dtypes import Array
from ..graph.node import CONST_TYPES
from ..graph.order import reachable
from ..registry import Site, Spec, catalog, holds
from ..registry.settings import Settings
from .drawing import Range, draw, draw_indices, draw_normal, index_limits, made_valid, splits_rows


def random_inputs(graph: Graph, seed: int) -> Callable[[int], Array]:
    """A function that draws the input of a given index, whichever others are drawn."""
    nodes, inference = graph.inputs, Inference(lenient=True).visit(graph)
    return lambda index: _input(nodes[index], inference, np.random.default_rng([seed, index]))


def fill_stripped_weights(graph: Graph, seed: int) -> None:
    """Give the floating-point constants that a dump lost values of a size that keeps activations finite."""
    rng, filled = np.random.default_rng([seed, 1 << 32]), 0
    for node in graph.get_all_nodes():
        value = node.attrs.get("value")
        if node.type not in CONST_TYPES or "location" in node.attrs or getattr(value, "has_data", False):
            continue
        desc = value.get_tensor_desc() if isinstance(value, Tensor) else node.get_output_desc(0)
        spec = Spec.from_desc(desc)
        if not (dtypes.is_float(spec.dtype) and spec.is_static):
            found = f"{node} has no values, and those of {spec} cannot be made up"
            raise GeError(f"{found}: dump the graph again with DUMP_GE_GRAPH=1")
        check_memory(16 * spec.size, Settings())
        weights = rng.standard_normal(spec.shape) / math.sqrt(spec.size / max(spec.shape, default=1) or 1)
        if any(_is_variance(*reader) for reader in node.get_out_data_nodes_and_port_indexes(0)):
            weights = np.abs(weights) + 0.5
        node.attrs["value"] = Tensor.wrap(cast(np.asarray(weights), spec.dtype), spec.dtype, desc)
        filled += 1
    if filled:
        message = f"{filled} constants had no values and got random ones: the outputs are not the model's"
        warnings.warn(message, GeWarning, stacklevel=2)


def _input(node: Node, inference: Inference, rng: np.random.Generator) -> Array:
    spec = inference[Port(node)]
    if not spec.is_static:
        raise GeError(f"input {node.name!r} is declared as {spec}: say its size with --shape {node.name}=...")
    check_memory(16 * spec.size, Settings())
    if spec.dtype is DataType.DT_BOOL or dtypes.is_inexact(spec.dtype):
        values = draw_normal(rng, spec.dtype, spec.shape)
    elif splitting := [each for each in _readers(node, inference, _keeps_values) if splits_rows(*each)]:
        return cast(draw_indices(rng, *splitting[0], spec.shape, (0, 0)), spec.dtype)
    else:
        values = draw(rng, spec.dtype, spec.shape, _integer_range(node, inference))
    for site, slot in _readers(node, inference, _keeps_values):
        values = made_valid(values, site.holds(slot))
    return values


def _integer_range(node: Node, inference: Inference) -> Range:
    """Valid indices for what serves as indices, and otherwise small numbers that can be divided by."""

    def limits(follows: Callable[[Site, int], bool]) -> list[int]:
        return [limit for reader in _readers(node, inference, follows) for limit in index_limits(*reader)]

    largest = 2 ** (dtypes.bits(inference[Port(node)].dtype) - 1)
    if direct := limits(_keeps_values):
        return Range(0, min(*direct, largest) - 1)
    # Indices that are computed from it, and masks, are safest with zeros and ones.
    if "mask" in node.name.lower() or limits(_computes_integers):
        return Range(0, 1)
    return Range(1, max(min(10, largest), 2) - 1)


def _readers(
    node: Node, inference: Inference, follows: Callable[[Site, int], bool]
) -> list[tuple[Site, int]]:
    """The input slots that read `node`, and those that read any node which it `follows` the values into."""

    def direct(source: Node) -> list[tuple[Site, int]]:
        sites = (inference.sites[user] for user in source.users if user in inference.sites)
        return [
            (site, slot)
            for site in sites
            for slot, port in enumerate(site.node.inputs)
            if port and port.node is source
        ]

    sources = reachable([node], lambda source: [each[0].node for each in direct(source) if follows(*each)])
    return [reader for source in sources for reader in direct(source)]


def _keeps_values(site: Site, slot: int) -> bool:
    if site.node.type == "Cast":
        return dtypes.is_inexact(site.input("x").dtype) or not dtypes.is_inexact(site.output.dtype)
    return site.operator.kind == "movement" and site.holds(slot) is None


def _computes_integers(site: Site, slot: int) -> bool:
    return site.operator.kind != "shape" and not any(dtypes.is_inexact(spec.dtype) for spec in site.outputs)


def _is_variance(reader: Node, slot: int) -> bool:
    ports = operator.inputs if (operator := catalog.find(reader)) else ()
    return slot < len(ports) and ports[slot].holds is holds.NON_NEGATIVE

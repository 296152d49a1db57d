"""Seeded stand-ins for the inputs and weights that a user does not have."""

import math
import re
import warnings
from collections.abc import Callable

import numpy as np

from ..compiler.inference import Inference
from ..compiler.memory import check_memory
from ..error import GeError, GeWarning
from ..graph import DataType, Graph, Node, Port, Tensor, dtypes
from ..graph.casting import cast
from ..graph.dtypes import Array
from ..graph.node import CONST_TYPES
from ..graph.order import reachable
from ..registry import Spec
from ..registry.settings import Settings
from .index_bounds import index_bounds

# These hand on the values that they are given.
_MOVERS = re.compile(
    "BroadcastTo|Cast|Concat.*|Expand(Dims)?|Flatten.*|Identity|Pack|Permute|Reshape|Slice|Squeeze.*"
    "|StridedSlice.*|TensorMove|Tile|TransposeD?|Unpack|Unsqueeze.*"
)
_MEASURERS = ("Shape", "Size", "Rank")  # these read no values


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
        weights = _normal(spec, rng) / math.sqrt(spec.size / max(spec.shape, default=1) or 1)
        if any("var" in user.input_names[slot] for user, slot in node.get_out_data_nodes_and_port_indexes(0)):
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
    values = _normal(spec, rng)
    if dtypes.is_complex(spec.dtype):
        values = values + 1j * _normal(spec, rng)
    elif spec.dtype is DataType.DT_BOOL:
        values = values > 0
    elif not dtypes.is_float(spec.dtype):
        values = rng.integers(*_integer_range(node, inference), spec.shape)
    return cast(np.asarray(values), spec.dtype)


def _normal(spec: Spec, rng: np.random.Generator) -> Array:
    check_memory(16 * spec.size, Settings())
    return rng.standard_normal(spec.shape)


def _integer_range(node: Node, inference: Inference) -> tuple[int, int]:
    """Valid indices for what serves as indices, and otherwise small numbers that can be divided by."""

    def keeps_values(user: Node) -> bool:
        return _MOVERS.fullmatch(user.type) is not None and not dtypes.is_inexact(inference[Port(user)].dtype)

    def is_integral(user: Node) -> bool:
        is_float = any(dtypes.is_inexact(spec.dtype) for spec in inference.outputs[user])
        return not is_float and user.type not in _MEASURERS

    def bounds(sources: dict[Node, None]) -> list[int]:
        readers = (
            (inference.sites[user], slot)
            for source in sources
            for user in source.users
            for slot, port in enumerate(user.inputs)
            if port and port.node is source and user in inference.sites
        )
        return [bound for reader in readers for bound in index_bounds(*reader) or ()]

    largest = 2 ** (dtypes.bits(inference[Port(node)].dtype) - 1)
    if direct := bounds(reachable([node], lambda source: filter(keeps_values, source.users))):
        return 0, min(*direct, largest)
    # Indices that are computed from it, and masks, are safest with zeros and ones.
    if "mask" in node.name.lower() or bounds(reachable([node], lambda n: filter(is_integral, n.users))):
        return 0, 2
    return 1, max(min(10, largest), 2)

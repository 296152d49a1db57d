"""The user's nodes that a node made by a pass stands for."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..error import GeError, located
from ..graph import Graph, Node

ORIGINS_ATTR = "_ge_run_origins"  # holds an `Origins`, and so cannot be saved
# GE's attributes for the names and types of the nodes, in the user's model, that a node was made from.
NAMES_ATTR, TYPES_ATTR = "_datadump_original_op_names", "_datadump_original_op_types"
# On the node that has an imported node's name: its outputs as `node:slot`, where those are not its own.
OUTPUTS_ATTR = "_datadump_original_op_outputs"
REGION_ATTR = "_ge_run_region"  # on the call of a subgraph that the compiler made of the user's nodes
_ATC_NAME = "_atc_name"
_TORCH_CALL = "_fx_tensor_name"  # on an output's desc, as `<fx node>-<target>.OUTPUT.<index>`


@dataclass(frozen=True)
class Origins:
    """The nodes that one replaced. They do not affect what it computes, so all `Origins` compare equal."""

    nodes: list[Node] = field(repr=False, compare=False)


def origins_of(node: Node) -> Iterator[Node]:
    """The user's nodes, through any number of rewrites. The first is the one whose name `node` has."""
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(origins := node.attrs.get(ORIGINS_ATTR), Origins):
            pending += reversed(origins.nodes)
        else:
            yield node


def user_names(node: Node) -> list[str]:
    """What the user's model calls this node: several names for a fused one."""
    return _recorded(node, NAMES_ATTR) or [node.name]


def user_types(node: Node) -> list[str]:
    """The type for each of `user_names`."""
    types, count = _recorded(node, TYPES_ATTR), len(user_names(node))
    return types if len(types) == count else [node.type] * count


def described(node: Node) -> str:
    """A node as its user knows it, for a message. One from torchair also has its PyTorch call."""
    names = user_names(node)
    notes = [node.type if names[1:] else user_types(node)[0]]
    if names[1:]:
        notes.append(f"fused from {len(names)} nodes")
    if call := next(filter(None, (desc.attrs.get(_TORCH_CALL) for desc in node.output_descs)), None):
        notes.append(f"from {str(call).partition('.OUTPUT')[0]}")
    return f"node {user_name(node)!r} ({', '.join(notes)})"


def user_name(node: Node) -> str:
    """The one name that `described` gives."""
    names = user_names(node)
    return node.name if node.name in names else names[0]


def atc_names(graph: Graph) -> dict[str, str]:
    """For each ONNX node that had no name, by the one that it has here, the one that ATC gives it."""
    return {user_name(node): str(node.attrs[_ATC_NAME]) for node in graph.nodes if _ATC_NAME in node.attrs}


def _recorded(node: Node, attr: str) -> list[str]:
    found = node.attrs.get(attr)
    return [each for each in found if each and isinstance(each, str)] if isinstance(found, list) else []


def at_node(node: Node, error: Exception) -> GeError:
    """The error to raise for `error`, which a shape rule or a kernel raised at `node`."""
    if REGION_ATTR in node.attrs and isinstance(error, GeError):
        return error  # it names the user's node already
    node = next(origins_of(node))
    if isinstance(error, GeError):
        return located(repr(node), error)
    if isinstance(error, MemoryError):
        return GeError(f"{node}: out of memory: {error}")
    return GeError(f"{node}: {type(error).__name__}: {error}")

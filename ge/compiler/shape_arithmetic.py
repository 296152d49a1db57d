"""Finding the float nodes that compute sizes and positions, which another precision would make wrong."""

from ..graph import DataType, Node, dtypes
from ..graph.limits import MAX_RANK
from ..graph.order import reachable
from ..registry import Site, Spec, TensorType, holds
from .inference import Inference


def shape_arithmetic(inference: Inference) -> set[Node]:
    """Nodes sized by floats, and float arithmetic that ends in a size, or rounds or compares sizes."""
    return host_arithmetic(inference) | _deciding_sizes(inference)


def size_slots(site: Site) -> list[int]:
    """The input slots that decide the shape of an output."""
    ports = [port.name for port in site.operator.inputs if isinstance(port.holds, holds.Size)]
    return site.connected_slots(*ports) if ports else []


def host_arithmetic(inference: Inference) -> set[Node]:
    """The part that needs no fed float. GE folds most of it on the host before it chooses precisions."""
    bookkeeping: set[Node] = set()
    ends = []
    for node, site in inference.sites.items():
        is_small = all(map(_is_small, site.outputs))
        gives_floats = any(dtypes.is_inexact(spec.dtype) for spec in site.outputs)
        is_derived = bool(node.producers) and bookkeeping.issuperset(node.producers)
        is_constant = bool(site.outputs) and site.output.value is not None
        if site.operator.kind == "shape" or (is_small and (is_derived or is_constant or not gives_floats)):
            bookkeeping.add(node)
        if _is_sized_by_floats(site) or (is_small and is_derived and _rounds_or_compares(site)):
            ends.append(node)

    def float_producers(node: Node) -> list[Node]:
        ports = (port for port in node.inputs if port and port.node in bookkeeping)
        return [port.node for port in ports if dtypes.is_float(inference[port].dtype)]

    return set(reachable(ends, float_producers))


def _deciding_sizes(inference: Inference) -> set[Node]:
    """The float arithmetic on small tensors from which a size comes. It may start from a fed scale."""
    sites = inference.sites

    def tensors(node: Node) -> list[Spec]:
        return [spec for spec in (*sites[node].inputs, *sites[node].outputs) if spec]

    def small_producers(node: Node, slots: list[int] | None = None) -> list[Node]:
        ports = node.inputs if slots is None else [node.inputs[slot] for slot in slots]
        producers = (port.node for port in ports if port and _is_arithmetic(sites.get(port.node)))
        return [each for each in producers if all(map(_is_small, tensors(each)))]

    ends = [each for node, site in sites.items() for each in small_producers(node, size_slots(site))]
    found = reachable(ends, small_producers)
    return {node for node in found if any(dtypes.is_float(spec.dtype) for spec in tensors(node))}


def _is_arithmetic(site: Site | None) -> bool:
    """Whether the outputs follow from the values of the inputs alone."""
    if site is None or site.operator.in_place or site.node.subgraphs:
        return False
    return site.operator.kind not in ("shape", "framework", "random", "collective", "control")


def _rounds_or_compares(site: Site) -> bool:
    takes_floats = any(spec and dtypes.is_float(spec.dtype) for spec in site.inputs)
    is_test = site.operator.kind == "elementwise" and site.output.dtype is DataType.DT_BOOL
    return casts_to_integer(site) or (takes_floats and is_test)


def casts_to_integer(site: Site) -> bool:
    return site.node.type == "Cast" and dtypes.is_integer(site.output.dtype)


def gives_integers(site: Site) -> bool:
    """Whether a float output is likely to hold counts or positions."""
    is_from_integers = site.node.type == "Cast" and dtypes.is_integer(site.input("x").dtype)
    return is_from_integers or (site.operator.kind == "creation" and _is_sized_by_floats(site))


def _is_sized_by_floats(site: Site) -> bool:
    return any(
        isinstance(port.holds, holds.Size) and port.types & TensorType.FLOAT for port in site.operator.inputs
    )


def _is_small(spec: Spec) -> bool:
    return spec.has_rank and spec.rank <= 1 and 0 <= spec.size <= 2 * MAX_RANK

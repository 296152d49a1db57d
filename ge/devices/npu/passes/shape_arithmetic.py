"""Finding the float nodes that compute sizes and positions, which narrowing would make wrong, not inexact."""

from ....compiler.inference import Inference
from ....graph import Node, dtypes
from ....graph.limits import MAX_RANK
from ....graph.order import reachable
from ....registry import Site, Spec, TensorType, holds


def shape_arithmetic(inference: Inference) -> set[Node]:
    """The nodes sized by floats, and the arithmetic on shapes and constants that ends in one or an integer.

    GE folds most of this on the host before it chooses precisions.
    """
    bookkeeping: set[Node] = set()
    ends = []
    for node, site in inference.sites.items():
        is_small = all(map(_is_small, site.outputs))
        gives_floats = any(dtypes.is_inexact(spec.dtype) for spec in site.outputs)
        is_derived = bool(node.producers) and bookkeeping.issuperset(node.producers)
        is_constant = bool(site.outputs) and site.output.value is not None
        if site.operator.kind == "shape" or (is_small and (is_derived or is_constant or not gives_floats)):
            bookkeeping.add(node)
        if _is_sized_by_floats(site) or (is_small and is_derived and casts_to_integer(site)):
            ends.append(node)

    def float_producers(node: Node) -> list[Node]:
        ports = (port for port in node.inputs if port and port.node in bookkeeping)
        return [port.node for port in ports if dtypes.is_float(inference[port].dtype)]

    return set(reachable(ends, float_producers))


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

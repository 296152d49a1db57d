"""Compiling late what follows a shape that only the run can tell, such as the length of a synthesised voice.

Such a shape arises at a few nodes. Between them lie regions in which every shape follows from those of the
region's inputs. Each becomes a subgraph, which is compiled like any other when the run has told its shapes.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from ...graph import DataType, Graph, Node, Port
from ...graph.node import CONST_TYPES
from ...graph.order import reachable, run_order
from ...registry import Site
from ...registry.nodes import make_node
from ..origins import REGION_ATTR
from ..shape_arithmetic import size_slots
from .fusing import TUNED_ATTR, chain_inputs, has_tuned_products
from .rewriting import Rewriter

_MIN_NODES = 8  # fewer would gain less than the call costs
# Among these are the operators whose outputs are as long as their inputs' values make them.
_SELECTING_KINDS = ("sort", "other")


def outline_regions(rewriter: Rewriter) -> None:
    graph, is_tuned = rewriter.graph, has_tuned_products(rewriter)
    nodes = run_order(graph.nodes)
    regions, from_shapes = _find_regions(list(map(rewriter.site, nodes)))
    position = {node: at for at, node in enumerate(nodes)}
    # Last first, so that a region does not return what the later ones compute for themselves.
    for stage, members in sorted(regions.items(), reverse=True):
        if len(members) < _MIN_NODES:
            continue
        if reads := _reads_from_outside(members):
            results = list(dict.fromkeys(reads.values()))
            body = sorted(_needed_for(results, from_shapes.union(members)), key=position.__getitem__)
            call = graph.add_node(_call(f"{graph.name}/region_{stage}", body, results))
            call.subgraphs[0].attrs[TUNED_ATTR] = is_tuned
            outputs = dict(zip(results, call.outputs, strict=True))
            for (user, slot), port in reads.items():
                user.connect(slot, outputs[port])
        for node in reversed(members):
            graph.remove_node(node)
    rewriter.refresh()


def _reads_from_outside(members: Sequence[Node]) -> dict[tuple[Node, int], Port]:
    own = set(members)
    users = dict.fromkeys(user for node in members for user in node.users if user not in own)
    return {
        (user, slot): port
        for user in users
        for slot, port in enumerate(user.inputs)
        if port and port.node in own
    }


def _needed_for(results: Sequence[Port], among: Collection[Node]) -> Collection[Node]:
    return reachable((port.node for port in results), lambda node: filter(among.__contains__, node.producers))


def _find_regions(sites: Sequence[Site]) -> tuple[dict[int, list[Node]], set[Node]]:
    """The regions by stage, and the nodes whose values follow from constants and shapes alone.

    Each node outside the regions starts a later stage, so no path leaves a region and returns to it.
    """
    regions: dict[int, list[Node]] = defaultdict(list)
    from_shapes: set[Node] = set()
    stage_after: dict[Node, int] = {}
    for site in sites:
        node = site.node
        stage = max((stage_after[producer] for producer in node.producers), default=0)
        is_member = stage > 0 and _follows_shapes(site, from_shapes)
        if is_member:
            regions[stage].append(node)
        is_late = stage > 0 or not all(spec.is_static for spec in site.outputs)
        stage_after[node] = stage + (is_late and not is_member)
        if node.type in CONST_TYPES or (
            is_member and (site.operator.kind == "shape" or from_shapes.issuperset(node.producers))
        ):
            from_shapes.add(node)
    return regions, from_shapes


def _follows_shapes(site: Site, from_shapes: Collection[Node]) -> bool:
    """Whether its inputs' shapes will decide a pure node's. If they do not after all, the run still tells."""
    specs = [spec for spec in (*site.inputs, *site.outputs) if spec]
    if site.operator.kind in ("framework", "random") or not site.is_positional:
        return False
    if any(spec.dtype is DataType.DT_UNDEFINED or spec.layout for spec in specs):
        return False
    if all(spec.is_static for spec in site.outputs):
        return True
    sizes = (site.node.inputs[slot] for slot in size_slots(site))
    return site.operator.kind not in _SELECTING_KINDS and all(
        port and port.node in from_shapes for port in sizes
    )


def _call(name: str, nodes: Sequence[Node], results: Sequence[Port]) -> Node:
    """A node that calls copies of `nodes`."""
    body, arguments = Graph(name), chain_inputs(nodes)
    inner = {
        port: Port(body.add_node(make_node("Data", f"{name}/argument_{at}", attrs={"index": at})))
        for at, port in enumerate(arguments)
    }
    for node in nodes:
        copy = body.add_node(Node(node.name, node.type, node.attrs))
        for port_name, port, desc in zip(node.input_names, node.inputs, node.input_descs, strict=True):
            copy.add_input(port_name, port and inner[port], desc)
        inner.update(
            zip(node.outputs, map(copy.add_output, node.output_names, node.output_descs), strict=True)
        )
    body.set_output_ports([inner[port] for port in results])
    return make_node(
        "PartitionedCall",
        name,
        [arguments],
        {REGION_ATTR: True},
        output_counts=[len(results)],
        subgraphs=[body],
    )

"""What the optional passes work with: a graph whose inferred specs stay current as it is edited.

The rules that keep a rewrite safe live here. A pass sees and changes only *free* nodes, and puts in a
port's place only another with the same value.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...graph import DataType, Format, Graph, Node, Port, Tensor, TensorDesc, dtypes
from ...graph.dtypes import Array
from ...graph.node import CONST_TYPES, INPUT_TYPES, STATE_TYPES, VARIABLE_TYPES
from ...graph.order import run_order
from ...registry import Site, Spec
from ...registry.nodes import make_node
from ...registry.settings import Settings
from ..inference import PRECISION_ATTR, Inference
from .derived import DerivedConstants

_NEVER_FREE = INPUT_TYPES | VARIABLE_TYPES | {"NetOutput", "Merge"}
_WIDE = 16  # inputs: a node with more is indexed, so that rewiring them all stays linear
_MOST_OUTPUTS = 64  # replacing each output looks at the readers of all


class Rewriter:
    """One graph under the optional passes.

    A node is free if it is built in, is not `observed`, has static and unblocked tensors, has no control
    edge and no subgraph, reads no Variable or RefData, and does not come after a Switch. The others keep
    their order and are never removed. If `fed_state`, any Data may be a Variable or a RefData of a caller.
    """

    def __init__(
        self,
        graph: Graph,
        inference: Inference,
        observed: Callable[[Node], bool],
        derived: DerivedConstants,
        fed_state: bool = False,
    ) -> None:
        self.graph, self.inference, self.derived = graph, inference, derived
        self.settings: Settings = inference.settings
        # A new node runs just before its first reader, so the order of the old ones never changes.
        graph.node_set = dict.fromkeys(run_order(graph.nodes))
        self._free = {node for node in _pure_nodes(graph, inference, fed_state) if not observed(node)}
        self._counts = Counter(node.type for node in self._free)
        self._wide: dict[Node, dict[Port | None, list[int]]] = {}
        self._is_ordered = True

    # Looking

    def has(self, types: Collection[str]) -> bool:
        """Whether any free node is of one of these types."""
        return any(self._counts[type] for type in types)

    def nodes(self, *types: str) -> Iterator[Node]:
        """The free nodes of these types, or of any, in run order. Those added meanwhile are not included."""
        if not self._is_ordered:
            self.graph.node_set, self._is_ordered = dict.fromkeys(run_order(self.graph.nodes)), True
        chosen = [node for node in self.graph.nodes if node.type in types] if types else self.graph.nodes
        return (node for node in chosen if node in self._free)

    def is_free(self, node: Node) -> bool:
        return node in self._free

    def site(self, node: Node) -> Site:
        return self.inference.sites[node]

    def spec(self, port: Port) -> Spec:
        return self.inference[port]

    def value(self, port: Port | None) -> Array | None:
        """What the port holds, if it is a constant."""
        return None if port is None else self.inference[port].value

    def producer(self, port: Port | None, *types: str) -> Node | None:
        """The node behind a port, if it is free and of one of these types."""
        return port.node if port and port.node.type in types and port.node in self._free else None

    def sole_reader(self, node: Node) -> Node | None:
        """The free node that alone reads `node`, perhaps twice. There is none if it is a graph's output."""
        reader = next(iter(node.use_counts)) if len(node.use_counts) == 1 else None
        return reader if reader in self._free else None

    def is_read(self, port: Port) -> bool:
        return any(self._slots_reading(user, port) for user in port.node.use_counts)

    # Editing

    def insert(self, node: Node) -> Node:
        """Add a connected node that nothing reads yet, and infer it."""
        if self.settings.float64 and node.type not in CONST_TYPES:
            node.attrs[PRECISION_ATTR] = DataType.DT_DOUBLE
        self.inference.visit_node(self.graph.add_node(node))
        self._free.add(node)
        self._counts[node.type] += 1
        self._is_ordered = False
        return node

    def add(self, type: str, name: str, inputs: Sequence[Any], attrs: Mapping[str, Any] = {}) -> Port:
        """Add a node, given as to `make_node`, and return its first output."""
        return Port(self.insert(make_node(type, name, inputs, attrs)))

    def constant(self, name: str, value: Array, like: Spec | None = None) -> Port:
        """Add a constant. Make a large one with `derived.get`, so that plans share it."""
        dtype = dtypes.from_numpy(value.dtype) if like is None else like.dtype
        desc = TensorDesc(value.shape, Format.FORMAT_ND if like is None else like.format, dtype)
        node = Node(name, "Const", {"value": Tensor.wrap(value, dtype, desc)})
        node.add_output("y")
        return Port(self.insert(node))

    def rewrite(self, node: Node, type: str, inputs: Sequence[Any], attrs: Mapping[str, Any] = {}) -> Node:
        """Compute the first output of `node` by another operator, under the same name."""
        new = make_node(type, node.name, inputs, attrs)
        new.output_descs[0].set_format(self.site(node).output.format)
        self.replace(Port(node), Port(self.insert(new)))
        return new

    def replace(self, old: Port, new: Port) -> None:
        """Have the readers of `old` read `new`, and remove the free nodes that are then of no use."""
        before, after = self.spec(old), self.spec(new)
        assert (before.dtype, before.shape) == (after.dtype, after.shape), f"{old} is {before}, not {after}"
        if after.format is not before.format and new.node in self._free and not new.node.use_counts:
            self.inference.outputs[new.node][new.slot] = replace(after, format=before.format)
        for user in old.node.users:
            for slot in self._slots_reading(user, old) if user is not new.node else ():
                user.connect(slot, new)
                if user in self._wide:
                    self._wide[user].pop(old, None)
                    self._wide[user][new].append(slot)
                if after.value is not before.value:
                    _show_value(self.site(user), slot, after.value)
        self.discard(old.node)

    def absorb(self, node: Node, last: Node, site: Site | None = None) -> None:
        """Let `node` stand for the chain of sole readers that ends in `last`, whose work it now does too.

        Given a `site` with an operator of its own, the node is no longer what its type says, nor free.
        """
        if site is not None:
            self.inference.sites[node] = site
            self._free.remove(node)
            self._counts[node.type] -= 1
        self.site(node).outputs = self.inference.outputs[node] = self.inference.outputs[last]
        # Like a new node it waits for its first reader, lest it pull its new inputs ahead of others.
        self.graph.node_set[node] = self.graph.node_set.pop(node)
        self._is_ordered = False
        self.replace(Port(last), Port(node))

    def discard(self, node: Node) -> None:
        """Remove `node` if it is free and unread, and likewise what it read."""
        pending = [node]
        while pending:
            if (node := pending.pop()) in self._free and not node.use_counts:
                pending += node.producers
                self.graph.remove_node(node)
                self._free.remove(node)
                self._counts[node.type] -= 1
                del self.inference.sites[node], self.inference.outputs[node]

    def _slots_reading(self, user: Node, port: Port) -> list[int]:
        if len(user.inputs) <= _WIDE:
            return [slot for slot, source in enumerate(user.inputs) if source == port]
        if user not in self._wide:
            self._wide[user] = defaultdict(list)
            for slot, source in enumerate(user.inputs):
                self._wide[user][source].append(slot)
        return self._wide[user].get(port, [])


def _show_value(site: Site, slot: int, value: Array | None) -> None:
    """Tell a site of the constant that it now reads, which a tuned kernel may prepare once."""
    for specs in (site.inputs, site.operands):
        assert isinstance(specs, list)
        specs[slot] = replace(specs[slot], value=value)


def _pure_nodes(graph: Graph, inference: Inference, fed_state: bool) -> Iterator[Node]:
    """The nodes that always run, and whose outputs depend on nothing but the values of their inputs."""
    awaited = {other for node in graph.nodes for other in node.control_inputs}
    state_types = STATE_TYPES | INPUT_TYPES if fed_state else STATE_TYPES
    states: set[Node] = set()  # an output may be a Variable or a RefData itself, and not only its value
    branches: set[Node] = set()
    for node in graph.nodes:
        site = inference.sites[node]
        reads_state = bool(states) and not states.isdisjoint(node.producers)
        passes_on = node.subgraphs or node.type == "Switch" or site.operator.in_place
        if node.type in state_types or (reads_state and passes_on):
            states.add(node)
        is_tied = reads_state or node.control_inputs or node.subgraphs or node in awaited
        if node.type == "Switch" or (branches and not branches.isdisjoint(node.producers)):
            branches.add(node)
        elif not is_tied and _is_plain(site):
            yield node


def _is_plain(site: Site) -> bool:
    if not site.operator.is_builtin or site.node.type in _NEVER_FREE:
        return False
    if not 0 < len(site.outputs) <= _MOST_OUTPUTS:
        return False
    specs = (*site.inputs, *site.outputs)
    return all(spec is None or (spec.is_static and spec.layout is None) for spec in specs)

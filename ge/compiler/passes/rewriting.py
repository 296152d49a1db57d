"""What passes work with: a graph whose inferred specs stay current as it is edited.

The rules that keep a rewrite safe are here. A pass removes or merges only *rewritable* nodes, and replaces a
port only by another with the same value.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...graph import DataType, Format, Graph, Node, Port, Tensor, TensorDesc, dtypes
from ...graph.dtypes import Array
from ...graph.forking import cached_property
from ...graph.node import CONST_TYPES, INPUT_TYPES, STATE_TYPES, VARIABLE_TYPES
from ...graph.order import run_order
from ...registry import Site, Spec
from ...registry.nodes import make_node
from ...registry.traits import IMPURE_KINDS
from ..aliasing import state_ports
from ..inference import PRECISION_ATTR, Inference
from ..origins import ORIGINS_ATTR, Origins
from .derived import DerivedConstants

_NEVER_REWRITABLE = INPUT_TYPES | VARIABLE_TYPES | {"NetOutput", "Merge"}
_WIDE = 16  # inputs: a node with more is indexed, so that rewiring them all stays linear
_MAX_OUTPUTS = 64  # replacing each output looks at the readers of all


def rewriters(graph: Graph, inference: Inference) -> Iterator["Rewriter"]:
    """One for `graph` and each subgraph, except branches that cannot run with these shapes."""
    has_state = any(node.type in STATE_TYPES for node in inference.sites)
    for each in list(graph.walk()):
        if all(node in inference.outputs for node in each.nodes):
            boundary = {node for node in each.nodes if node.subgraphs}
            boundary.update(() if each is graph else each.inputs)
            yield Rewriter(each, inference, maybe_state=boundary if has_state else ())


class Rewriter:
    """Edits one graph, but not its subgraphs.

    A node is rewritable if it is built in, is not random or `observed`, has static and unblocked tensors, has
    no control edge and no subgraph, reads no state, and does not come after a Switch. The others keep their
    order and are never removed. State is a Variable, a RefData, or an output of `maybe_state`.
    """

    # Unless a device fuses it too, a half type must round at each node. Float64 is for golden data.
    fused_types: Collection[DataType] = (DataType.DT_FLOAT,)

    def __init__(
        self,
        graph: Graph,
        inference: Inference,
        observed: Callable[[Node], bool] = lambda node: False,
        derived: DerivedConstants | None = None,
        maybe_state: Collection[Node] = (),
    ) -> None:
        self.graph, self.inference, self.settings = graph, inference, inference.settings
        self.derived = derived or DerivedConstants()
        self.state = state_ports(graph, maybe_state)
        self._observed = observed
        self._conversions: dict[tuple[Port, Hashable], Node] = {}
        self._wide: dict[Node, dict[Port | None, list[int]]] = {}
        self._is_ordered = False

    @cached_property
    def _rewritable(self) -> set[Node]:
        self._sort()
        return {node for node in self._pure_nodes() if not self._observed(node)}

    # Looking

    def has(self, types: Collection[str]) -> bool:
        """Whether any rewritable node is of one of these types."""
        return not {node.type for node in self._rewritable}.isdisjoint(types)

    def nodes(self, *types: str) -> Iterator[Node]:
        """The rewritable nodes of these types, or of any, in run order, without those added meanwhile."""
        self._sort()
        chosen = [node for node in self.graph.nodes if node.type in types] if types else self.graph.nodes
        return (node for node in chosen if node in self._rewritable)

    def is_rewritable(self, node: Node) -> bool:
        return node in self._rewritable

    def is_plain_dataflow(self) -> bool:
        """Whether no node is observed, and nothing but its inputs says when a node must run."""
        return not self.state and not any(
            self._observed(site.node)
            or site.node.control_inputs
            or site.node.type in ("Switch", "Merge")
            or site.operator.kind == "collective"
            or not site.operator.is_builtin
            or site.node.subgraphs
            for site in map(self.site, self.graph.nodes)
        )

    def site(self, node: Node) -> Site:
        return self.inference.sites[node]

    def spec(self, port: Port) -> Spec:
        return self.inference[port]

    def producer(self, port: Port | None, *types: str) -> Node | None:
        """The node behind a port, if it is rewritable and of one of these types."""
        return port.node if port and port.node.type in types and port.node in self._rewritable else None

    def sole_reader(self, node: Node) -> Node | None:
        """The only reader of `node`, if that is rewritable. A graph's output has none."""
        reader = next(iter(node.use_counts)) if len(node.use_counts) == 1 else None
        return reader if reader in self._rewritable else None

    def is_read(self, port: Port) -> bool:
        return any(self._slots_reading(user, port) for user in port.node.use_counts)

    # Editing

    def _insert(self, node: Node) -> Node:
        """Add a connected node that nothing reads yet, and infer it."""
        if self.settings.float64 and node.type not in CONST_TYPES:
            node.attrs[PRECISION_ATTR] = DataType.DT_DOUBLE
        self._rewritable.add(node)
        self.inference.visit_node(self.graph.add_node(node))
        self._is_ordered = False
        return node

    def constant(self, name: str, value: Array, like: Spec | None = None) -> Port:
        """Add a constant. Make a large one with `derived.get`, so that plans share it."""
        dtype = dtypes.from_numpy(value.dtype) if like is None else like.dtype
        desc = TensorDesc(value.shape, Format.FORMAT_ND if like is None else like.format, dtype)
        node = Node(name, "Const", {"value": Tensor.wrap(value, dtype, desc)})
        node.add_output("y")
        return Port(self._insert(node))

    def rewrite(self, node: Node, type: str, inputs: Sequence[Any], attrs: Mapping[str, Any] = {}) -> Node:
        """Compute the first output of `node` by another operator, under the same name."""
        new = make_node(type, node.name, inputs, {key: attrs[key] for key in attrs if key != ORIGINS_ATTR})
        new.output_descs[0].set_format(self.site(node).output.format)
        return self.substitute(node, new)

    def substitute(self, old: Node, new: Node) -> Node:
        """Insert `new` in place of the first output of `old`. It stands for the nodes that this removes."""
        _record_origins(new, old, self.replace(Port(old), Port(self._insert(new))))
        return new

    def replace(self, old: Port, new: Port) -> list[Node]:
        """Have the readers of `old` read `new`, and remove and return the nodes that are left unread."""
        before, after = self.spec(old), self.spec(new)
        assert (before.dtype, before.shape) == (after.dtype, after.shape), f"{old} is {before}, not {after}"
        if after.format is not before.format and new.node in self._rewritable and not new.node.use_counts:
            self.inference.outputs[new.node][new.slot] = replace(after, format=before.format)
        for user in old.node.users:
            for slot in self._slots_reading(user, old) if user is not new.node else ():
                user.connect(slot, new)
                if user in self._wide:
                    self._wide[user].pop(old, None)
                    self._wide[user][new].append(slot)
                if after.value is not before.value:
                    _set_input_value(self.site(user), slot, after.value)
        return self._discard(old.node)

    def _discard(self, node: Node) -> list[Node]:
        """Remove `node` if it is rewritable and unread, and likewise what it read."""
        pending, removed = [node], []
        while pending:
            if (node := pending.pop()) in self._rewritable and not node.use_counts:
                pending += node.producers
                self.graph.remove_node(node)
                self._rewritable.remove(node)
                del self.inference.sites[node], self.inference.outputs[node]
                removed.append(node)
        return removed

    def convert(self, reader: Node, slot: int, type: str, attrs: Mapping[str, Any], key: Hashable) -> Node:
        """Put a node of `type` on an input of any node. Readers of one port share it if they give one `key`.

        It changes what the reader gets, so the graph must be inferred again afterwards.
        """
        source = reader.inputs[slot]
        assert source is not None
        if (node := self._conversions.get((source, key))) is None:
            node = self.graph.add_node(make_node(type, f"{source.node.name}/{type}", [source], attrs))
            if source in self.state:
                # State must be read when the reader would have read it: after all else that it waits for.
                awaited = reader.control_inputs if reader.type == "Merge" else reader.producers
                node.set_control_inputs(other for other in awaited if other is not source.node)
            else:
                self._conversions[source, key] = node
        reader.connect(slot, Port(node))
        return node

    def refresh(self) -> None:
        """Catch up with edits to the graph itself: drop the unread constants, and infer the new nodes."""
        for node in list(self.nodes(*CONST_TYPES)):
            self._discard(node)
        self._rewritable.intersection_update(self.graph.nodes)
        self._is_ordered = False
        self._wide.clear()
        self._sort()
        for node in self.graph.nodes:
            if node not in self.inference.sites:
                self.inference.visit_node(node)

    def _sort(self) -> None:
        """Store the nodes in run order. A new node goes just before its first reader."""
        if not self._is_ordered:
            # Data keep their stored order, which may be all that numbers them.
            data = [node for node in self.graph.nodes if node.type in INPUT_TYPES]
            self.graph.node_set, self._is_ordered = dict.fromkeys(run_order(data + self.graph.nodes)), True

    def _pure_nodes(self) -> Iterator[Node]:
        """The nodes that always run, and whose outputs depend on nothing but the values of their inputs."""
        nodes, stateful = self.graph.nodes, {port.node for port in self.state}
        awaited = {other for node in nodes for other in node.control_inputs}
        branches: set[Node] = set()
        for node in nodes:
            reads_state = bool(stateful) and not stateful.isdisjoint(node.producers)
            is_constrained = reads_state or node.control_inputs or node.subgraphs or node in awaited
            if node.type == "Switch" or (branches and not branches.isdisjoint(node.producers)):
                branches.add(node)
            elif not is_constrained and _is_plain(self.site(node)):
                yield node

    def _slots_reading(self, user: Node, port: Port) -> list[int]:
        if len(user.inputs) <= _WIDE:
            return [slot for slot, source in enumerate(user.inputs) if source == port]
        if user not in self._wide:
            self._wide[user] = defaultdict(list)
            for slot, source in enumerate(user.inputs):
                self._wide[user][source].append(slot)
        return self._wide[user].get(port, [])


def _record_origins(node: Node, named: Node, removed: list[Node]) -> None:
    """Constants are left out, so that their values can be freed."""
    others = (each for each in removed if each is not named and each.type not in CONST_TYPES)
    node.attrs[ORIGINS_ATTR] = Origins([named, *others])


def _set_input_value(site: Site, slot: int, value: Array | None) -> None:
    """Tell a site of the constant that it now reads, which a tuned kernel may prepare once."""
    for specs in (site.inputs, site.operands):
        assert isinstance(specs, list)
        specs[slot] = replace(specs[slot], value=value)


def _is_plain(site: Site) -> bool:
    if not site.operator.is_builtin or site.node.type in _NEVER_REWRITABLE or not site.is_positional:
        return False
    if site.operator.kind in IMPURE_KINDS or not 0 < len(site.outputs) <= _MAX_OUTPUTS:
        return False
    specs = (*site.inputs, *site.outputs)
    return all(spec is None or (spec.is_static and spec.layout is None) for spec in specs)

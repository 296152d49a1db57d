"""A node of a graph, and the edges that lead into it."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ..error import GeError
from .attrs import attr_value
from .desc import TensorDesc, require_str, require_type, undeclared
from .types import DataType

if TYPE_CHECKING:
    from .graph import Graph

INPUT_TYPES = frozenset({"Data", "RefData", "AippData", "AnnData"})
CONST_TYPES = frozenset({"Const", "Constant"})
VARIABLE_TYPES = frozenset({"Variable", "VariableV2"})
STATE_TYPES = VARIABLE_TYPES | {"RefData"}  # what a run may write to


class Port(NamedTuple):
    """One output of one node."""

    node: "Node"
    slot: int = 0

    def __repr__(self) -> str:
        return f"{self.node.name}:{self.slot}"


class Node:
    """One application of an operator.

    Each input slot has a source in `inputs` (None if unconnected), a name and a desc; each output slot has a
    name and a desc. Change edges through `connect`, which keeps `users` up to date.
    """

    __slots__ = (
        "attrs",
        "control_inputs",
        "input_descs",
        "input_names",
        "inputs",
        "name",
        "output_descs",
        "output_names",
        "subgraphs",
        "type",
        "unmodelled",
        "use_counts",
    )

    def __init__(self, name: str, type: str, attrs: Mapping[str, Any] | None = None) -> None:
        self.name = name
        self.type = type
        self.attrs: dict[str, Any] = dict(attrs or {})
        self.inputs: list[Port | None] = []
        self.input_names: list[str] = []
        self.input_descs: list[TensorDesc] = []
        self.output_names: list[str] = []
        self.output_descs: list[TensorDesc] = []
        self.control_inputs: list[Node] = []
        self.subgraphs: list[Graph] = []
        self.use_counts: dict[Node, int] = {}  # for each user, the number of data and control edges
        self.unmodelled = b""  # file fields that ge-run does not use, kept for saving

    def __repr__(self) -> str:
        return f"node {self.name!r} ({self.type})"

    # Ports and edges

    def add_input(self, name: str, source: Port | None = None, desc: TensorDesc | None = None) -> None:
        self.inputs.append(None)
        self.input_names.append(name)
        self.input_descs.append(desc or undeclared())
        self.connect(len(self.inputs) - 1, source)

    def add_output(self, name: str, desc: TensorDesc | None = None) -> Port:
        self.output_names.append(name)
        self.output_descs.append(desc or undeclared())
        return Port(self, len(self.output_names) - 1)

    def connect(self, slot: int, source: Port | None) -> None:
        """Feed input `slot` from `source`, replacing any earlier source."""
        if (previous := self.inputs[slot]) is not None:
            previous.node._count_use(self, -1)
        if source is not None:
            source.node._count_use(self, +1)
        self.inputs[slot] = source

    def set_control_inputs(self, nodes: Iterable["Node"]) -> None:
        """Make this node wait for exactly `nodes`."""
        dependencies = list(dict.fromkeys(nodes))
        for node in self.control_inputs:
            node._count_use(self, -1)
        for node in dependencies:
            node._count_use(self, +1)
        self.control_inputs = dependencies

    @property
    def outputs(self) -> list[Port]:
        return [Port(self, slot) for slot in range(len(self.output_names))]

    @property
    def producers(self) -> list["Node"]:
        """The nodes that must run before this one, once for each edge."""
        return [source.node for source in self.inputs if source is not None] + self.control_inputs

    @property
    def users(self) -> list["Node"]:
        """The nodes that read this one or wait for it."""
        return list(self.use_counts)

    def _count_use(self, user: "Node", change: int) -> None:
        if count := self.use_counts.get(user, 0) + change:
            self.use_counts[user] = count
        else:
            del self.use_counts[user]

    # GE's interface

    def has_attr(self, attr_name: str) -> bool:
        return require_str("an attribute's name", attr_name) in self.attrs

    def get_attr(self, key: str) -> Any:
        """An attribute's value. One that a file lists for the node, but leaves out, has its default."""
        if isinstance(listed := self.attrs.get("_ir_attr_names"), list) and key in listed:
            from ..registry import catalog

            declared = operator.attrs if (operator := catalog.find(self)) else ()
            defaults = {attr.name: attr.default for attr in declared if attr.default not in (..., None)}
            return read_attr(defaults | self.attrs, key, repr(self))
        return read_attr(self.attrs, key, repr(self))

    def set_attr(self, key: str, value: Any) -> "Node":
        write_attr(self.attrs, key, value)
        return self

    def get_inputs_size(self) -> int:
        return len(self.inputs)

    def get_outputs_size(self) -> int:
        return len(self.output_descs)

    def get_input_desc(self, index: int) -> TensorDesc:
        return self.input_descs[self.checked_input(index)].copy()

    def get_output_desc(self, index: int) -> TensorDesc:
        return self.output_descs[self.checked_output(index)].copy()

    def update_input_desc(self, index: int, tensor_desc: TensorDesc) -> "Node":
        return self._update_desc(self.input_descs, self.checked_input(index), tensor_desc)

    def update_output_desc(self, index: int, tensor_desc: TensorDesc) -> "Node":
        return self._update_desc(self.output_descs, self.checked_output(index), tensor_desc)

    def get_input_attr(self, attr_name: str, input_index: int) -> Any:
        desc = self.input_descs[self.checked_input(input_index)]
        return read_attr(desc.attrs, attr_name, f"input {input_index} of {self}")

    def set_input_attr(self, attr_name: str, input_index: int, value: Any) -> "Node":
        write_attr(self.input_descs[self.checked_input(input_index)].attrs, attr_name, value)
        return self

    def get_output_attr(self, attr_name: str, output_index: int) -> Any:
        desc = self.output_descs[self.checked_output(output_index)]
        return read_attr(desc.attrs, attr_name, f"output {output_index} of {self}")

    def set_output_attr(self, attr_name: str, output_index: int, value: Any) -> "Node":
        write_attr(self.output_descs[self.checked_output(output_index)].attrs, attr_name, value)
        return self

    def get_in_data_nodes_and_port_indexes(self, in_index: int) -> tuple["Node", int]:
        if (source := self.inputs[self.checked_input(in_index)]) is None:
            raise GeError(f"input {in_index} of {self} is not connected")
        return source.node, source.slot

    def get_out_data_nodes_and_port_indexes(self, out_index: int) -> list[tuple["Node", int]]:
        port = Port(self, self.checked_output(out_index))
        return [
            (user, i) for user in self.use_counts for i, source in enumerate(user.inputs) if source == port
        ]

    def get_in_control_nodes(self) -> list["Node"]:
        return list(self.control_inputs)

    def get_out_control_nodes(self) -> list["Node"]:
        return [user for user in self.use_counts if self in user.control_inputs]

    def _update_desc(self, descs: list[TensorDesc], slot: int, desc: TensorDesc) -> "Node":
        descs[slot] = require_type(TensorDesc, desc).copy()
        if self.type in INPUT_TYPES | VARIABLE_TYPES:
            # The dummy input and the output describe one tensor, and programs set either.
            self.input_descs = [desc.copy() for _ in self.input_descs]
            self.output_descs = [desc.copy() for _ in self.output_descs]
        return self

    def checked_input(self, index: int) -> int:
        return self._slot(index, len(self.inputs), "input")

    def checked_output(self, index: int) -> int:
        return self._slot(index, len(self.output_descs), "output")

    def _slot(self, index: int, count: int, side: str) -> int:
        if not isinstance(index, int):
            raise TypeError(f"a port's index is an int, not {index!r}")
        if not 0 <= index < count:
            raise GeError(f"{self} has no {side} {index}: it has {count}")
        return index


def read_attr(attrs: Mapping[str, Any], key: str, owner: str) -> Any:
    if require_str("an attribute's name", key) not in attrs:
        raise GeError(f"{owner} has no attribute {key!r}")
    value = attrs[key]
    return list(value) if isinstance(value, list) else value


def write_attr(attrs: dict[str, Any], key: str, value: Any) -> None:
    attrs[require_str("an attribute's name", key)] = attr_value(value)


def complete_input(node: Node) -> None:
    """GE's programs often describe a Data by its input alone, and leave its output as GE's default."""
    if node.type in INPUT_TYPES and node.input_descs and node.output_descs == [TensorDesc()]:
        given = node.input_descs[0]
        if given != TensorDesc() and given.data_type is not DataType.DT_UNDEFINED:
            node.output_descs = [given.copy()]

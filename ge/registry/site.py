"""One node with everything known about it: what shape rules and kernels are given."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeAlias

from ..error import GeError
from ..graph import DataType, Node, dtypes
from ..graph.dtypes import Array
from .holds import FACTOR, Holds
from .operator import Function, Operator, grouped, locate_ports
from .promotion import promote
from .settings import Settings
from .spec import Spec

# A kernel made ready for one site. It takes an array for each input slot, None where one is unconnected, and
# returns one for each output slot, of exactly the site's types and shapes. It changes no input.
Kernel: TypeAlias = Callable[..., Sequence[Array]]


class Site:
    """A node, with its attributes resolved and a `Spec` for each input and output slot.

    A kernel or a shape rule receives it by having a parameter named `site`. While the rule runs, `outputs` is
    still empty.
    """

    __slots__ = (
        "attrs",
        "inputs",
        "logical",
        "node",
        "operands",
        "operator",
        "outputs",
        "port_slots",
        "settings",
    )

    def __init__(
        self, node: Node, operator: Operator, inputs: Sequence[Spec | None], settings: Settings
    ) -> None:
        self.node = node
        self.attrs = operator.resolve_attrs(node)
        self.inputs = inputs
        self.outputs: list[Spec] = []
        self.logical: Site | None = None  # what the rule and the kernel see, where tensors are blocked
        self.operator = operator
        self.settings = settings
        self.port_slots = operator.input_slots(node)
        self.operands = self._promoted() if operator.promote else inputs

    def input(self, name: str) -> Any:
        """The port's `Spec`, after promotion; a list for a dynamic port, and None for an absent one."""
        if name not in self.operator.input_index:
            raise GeError(f"the operator declares no input {name!r}")
        return grouped(self.operands, [self.port_slots[self.operator.input_index[name]]])[0]

    @property
    def output(self) -> Spec:
        """The first output."""
        return self.outputs[0]

    @property
    def output_count(self) -> int:
        return len(self.node.output_names)

    @property
    def is_positional(self) -> bool:
        """False if an absent optional input left no slot, so that a later input is not at its usual one."""
        slots = self.port_slots
        return any(type(at) is slice for at in slots) or all(
            at in (None, own) for own, at in enumerate(slots)
        )

    def parameter(self, source: Any) -> Any:
        """The value of the attribute or one-element input that `source` names, or else `source` itself."""
        if not isinstance(source, str):
            return source
        return self.attrs[source] if source in self.attrs else self.input(source).item()

    def declared_type(self, among: Collection[DataType], usual: DataType, slot: int = 0) -> DataType:
        """The type on an output's desc if it is `among` these, else `usual`.

        GE chooses some kernels by that type. It counts only if the input descs state the types that arrive,
        and if it is not GE's default desc, which is float32 with no dims.
        """
        desc = self.node.output_descs[slot]
        if desc.data_type not in among or (desc.data_type is DataType.DT_FLOAT and not desc.shape):
            return usual
        pairs = zip(self.inputs, self.node.input_descs, strict=True)
        return (
            desc.data_type if all(not spec or spec.dtype is own.data_type for spec, own in pairs) else usual
        )

    def holds(self, slot: int) -> Holds | None:
        """What an input slot is declared to hold."""
        ports = (port for port in self.operator.inputs if port.holds is not None)
        return next((port.holds for port in ports if slot in self.connected_slots(port.name)), None)

    def factors(self) -> list[int]:
        """The input slots that a matmul or a convolution multiplies: those declared so, or the first two."""
        declared = [port.name for port in self.operator.inputs if port.holds is FACTOR]
        return self.connected_slots(*declared or [port.name for port in self.operator.inputs[:2]])

    def connected_slots(self, *ports: str) -> list[int]:
        """The connected slots of these input ports."""
        every = range(len(self.inputs))
        found = grouped(every, [self.port_slots[self.operator.input_index[port]] for port in ports])
        slots = [slot for entry in found for slot in (entry if isinstance(entry, list) else [entry])]
        return [slot for slot in slots if slot is not None and self.inputs[slot] is not None]

    def keywords_for(self, function: Function, subgraphs: Mapping[str, Any] = {}) -> dict[str, Any]:
        offered = {**self.attrs, **subgraphs, "site": self}
        return {name: offered[name] for name in self.operator.parameters(function).keywords}

    def call(self, function: Function, values: Sequence[Any], subgraphs: Mapping[str, Any] = {}) -> Any:
        """Call a kernel on arrays, or a rule on specs, given one for each input slot."""
        arguments = grouped(values, self.port_slots)[: self.operator.parameters(function).inputs]
        return function(*arguments, **self.keywords_for(function, subgraphs))

    def by_role(self, values: Sequence[Any]) -> dict[str, Any]:
        """Name one value for each of the node's subgraphs after the role that its position gives it."""
        declared = self.operator.subgraphs
        slots = locate_ports(declared, [""] * len(values), "subgraph")
        if None in slots:
            raise GeError(f"subgraph {declared[slots.index(None)].name!r} is not set")
        return {role.name: value for role, value in zip(declared, grouped(values, slots), strict=True)}

    def _promoted(self) -> list[Spec | None]:
        operands = list(self.inputs)
        specs = {
            slot: spec for slot in self.connected_slots(*self.operator.promote) if (spec := operands[slot])
        }
        if len({spec.dtype for spec in specs.values()}) > 1:
            common = promote(spec.dtype for spec in specs.values())
            for slot, spec in specs.items():
                operands[slot] = Spec(common, spec.shape, spec.format, spec.value)
        return operands

    def check_connections(self) -> None:
        for port, entry in zip(self.operator.inputs, grouped(self.inputs, self.port_slots), strict=True):
            if port.kind != "optional" and None in (entry if isinstance(entry, list) else [entry]):
                raise GeError(f"input {port.name!r} is not connected")

    def check_types(self) -> None:
        agreed: tuple[str, DataType] | None = None
        for port, entry in zip(self.operator.inputs, grouped(self.operands, self.port_slots), strict=True):
            for spec in entry if isinstance(entry, list) else [entry]:
                if spec is None or spec.dtype is DataType.DT_UNDEFINED:
                    continue
                found = f"input {port.name!r} is {dtypes.name(spec.dtype)}"
                if spec.dtype not in port.types:
                    raise GeError(f"{found}, but the operator takes {port.types}")
                if port.name in self.operator.same_type:
                    agreed = agreed or (port.name, spec.dtype)
                    if spec.dtype is not agreed[1]:
                        raise GeError(f"{found}, but must match {agreed[0]!r}, a {dtypes.name(agreed[1])}")

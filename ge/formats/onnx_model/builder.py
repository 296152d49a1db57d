"""Building a GE graph node by node, with the type and shape of each value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ...compiler.inference import Inference
from ...error import GeError, UnsupportedError
from ...graph import DataType, Format, Graph, Node, Port, Tensor, dtypes
from ...graph.casting import cast
from ...graph.layouts import format_name
from ...graph.node import CONST_TYPES
from ...graph.pinned_shapes import pin_shape
from ...registry import Spec
from ...registry.nodes import make_node
from ...registry.reserved import as_built_in
from .names import Names

# A subgraph gets its own copy of an outer constant up to this size, so that shape rules can read it.
_COPIED_ELEMENTS = 64

Dim: TypeAlias = "int | Value"  # a length: an int where no input can change it, and else an int64 scalar


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of the graph being built. Arithmetic on it adds nodes, and a Python number takes its type.

    The graph's inputs may be given other shapes later. `dim` and `dims` follow them. Reading `rank`, `shape`,
    `size` or `constant` pins the inputs that the answer came from, so that other shapes are refused.
    """

    builder: "Builder"
    port: Port
    spec: Spec
    sources: frozenset[Node]  # the inputs of the model that it depends on

    @property
    def dtype(self) -> DataType:
        return self.spec.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """The dims, with -1 for those that are unknown before the run."""
        self.pin()
        return self.spec.shape[: self.rank]

    @property
    def has_rank(self) -> bool:
        return self.spec.has_rank

    @property
    def rank(self) -> int:
        if not self.has_rank:
            raise UnsupportedError("the rank of an input is not known before the run: declare the shapes")
        self.pin(rank_only=True)
        return self.spec.rank

    @property
    def size(self) -> int:
        """The number of elements, or -1 if that is unknown before the run."""
        if self.spec.size >= 0:
            self.pin(rank_only=not self.spec.shape)
        return self.spec.size

    @property
    def constant(self) -> list[Any] | None:
        """The elements, if they are known before the run."""
        if self.spec.value is None:
            return None
        self.pin()
        return self.spec.values()

    def pin(self, *, rank_only: bool = False) -> None:
        """Record that the current node is right only while this value's sources keep their shapes."""
        for data in self.sources:
            pin_shape(data, self.builder.prefix, rank_only=rank_only)

    def producer_inputs(self, type: str) -> list["Value"]:
        """The inputs of the node that produces this value, if that node is of this type."""
        ports = filter(None, self.port.node.inputs if self.port.node.type == type else ())
        return [self.builder._values[port] for port in ports]

    def axis(self, axis: int) -> int:
        """`axis` counted from the front."""
        if not -self.rank <= axis < self.rank:
            raise GeError(f"axis is {axis}, but the input has rank {self.rank}")
        return axis % self.rank

    def dim(self, axis: int) -> Dim:
        if not self.sources and self.has_rank and self.shape[self.axis(axis)] >= 0:
            return self.shape[axis]
        return self.dims().take(axis)

    def dims(self) -> "Value":
        return self.op("Shape", dtype=DataType.DT_INT64)

    def op(self, type: str, *others: Any, **attrs: Any) -> "Value":
        """Apply a GE operator whose first input this is."""
        return self.builder.op(type, self, *others, **attrs)

    def like(self, value: Any) -> "Value":
        """`value`, made a constant of this type if it is not in the graph yet."""
        return value if isinstance(value, Value) else self.builder.const(value, self.dtype)

    def cast(self, dtype: DataType) -> "Value":
        return self if dtype is self.dtype else self.op("Cast", dst_type=dtype)

    def widened(self) -> "Value":
        """In float32 if it is of a narrower float type, so that a result of several nodes rounds once."""
        return self.cast(dtypes.widened(self.dtype))

    def reshape(self, shape: "Sequence[Dim] | Value") -> "Value":
        return self.op("Reshape", shape if isinstance(shape, Value) else self.builder.vector(shape))

    def scalar(self) -> "Value":
        return self if self.has_rank and self.rank == 0 else self.reshape([])

    def unsqueeze(self, *axes: int) -> "Value":
        return self.op("Unsqueeze", axes=axes) if axes else self

    def squeeze(self, *axes: int) -> "Value":
        return self.op("Squeeze", axis=axes) if axes else self

    def take(self, indices: Any, axis: int = 0) -> "Value":
        return self.op("GatherV2", indices, axis, negative_index_support=True)

    def slice(self, start: Dim, stop: "Dim | None", axis: int = 0) -> "Value":
        bounds = (self.builder.vector([bound]) for bound in (start, 2**63 - 1 if stop is None else stop))
        return self.op("StridedSliceV2", *bounds, [axis])

    def where(self, chosen: "Value", otherwise: Any) -> "Value":
        return self.op("SelectV2", chosen, chosen.like(otherwise))

    def clip(self, low: Any, high: Any) -> "Value":
        return self.op("ClipByValue", self.like(low), self.like(high))

    def __add__(self, other: Any) -> "Value":
        return self.op("Add", self.like(other))

    def __sub__(self, other: Any) -> "Value":
        return self.op("Sub", self.like(other))

    def __rsub__(self, other: Any) -> "Value":
        return self.like(other) - self

    def __mul__(self, other: Any) -> "Value":
        return self.op("Mul", self.like(other))

    def __truediv__(self, other: Any) -> "Value":
        return self.op("RealDiv", self.like(other))

    def __floordiv__(self, other: Any) -> "Value":
        return self.op("FloorDiv", self.like(other))

    def __lt__(self, other: Any) -> "Value":
        return self.op("Less", self.like(other))

    def __ge__(self, other: Any) -> "Value":
        return self.op("GreaterEqual", self.like(other))

    def __and__(self, other: "Value") -> "Value":
        return self.op("LogicalAnd", other)

    __radd__, __rmul__ = __add__, __mul__


class Builder:
    """Adds nodes to one graph. New nodes are named after `prefix`, the ONNX node being imported."""

    def __init__(self, name: str, names: Names) -> None:
        self.graph = Graph(name)
        self.names = names
        self.prefix = name
        self.added: list[Node] = []
        self.is_in_loop = False
        self._inference = Inference()
        self._values: dict[Port, Value] = {}
        self._arguments: list[Value] = []  # what the parent node is given, shared by all its subgraphs
        self._own_arguments = 0  # the first ones, which a loop changes in each iteration
        self._model_inputs: frozenset[Node] = frozenset()  # set in a subgraph
        self._data: dict[int, Value] = {}
        self._locals: dict[Port, Value] = {}

    def node(
        self,
        type: str,
        /,
        *inputs: Any,
        format: Format | None = None,
        output_count: int = 0,
        subgraphs: Sequence[Graph] = (),
        **attrs: Any,
    ) -> list[Value]:
        """Add a node, and return all its outputs.

        An input is a `Value`, None, a tuple of values for a dynamic port, or integers for an int64 constant.
        `format` labels the inputs and the output that have as many axes as it names.
        """
        ports: list[Any] = [
            [*map(self._port, each)] if isinstance(each, tuple) else self._port(each) for each in inputs
        ]
        name = self.names.fresh(f"{self.prefix}/{type}")
        attrs |= as_built_in(type)
        node = make_node(type, name, ports, attrs, output_counts=[output_count], subgraphs=subgraphs)
        if format is not None:
            node.output_descs[0].format = format
            for port, desc in zip(node.inputs, node.input_descs, strict=True):
                if port and len(self._inference[port].shape) == len(format_name(format)):
                    desc.format = format
        return self._add(node)

    def op(self, type: str, *inputs: Any, **attrs: Any) -> Value:
        """Add a node, and return its first output."""
        return self.node(type, *inputs, **attrs)[0]

    def const(self, value: Any, dtype: DataType | None = None, name: str = "") -> Value:
        array = np.asarray(value) if dtype is None else cast(np.asarray(value), dtype)
        tensor = Tensor(array)
        node = make_node("Const", self.names.fresh(name or f"{self.prefix}/Const"), attrs={"value": tensor})
        return self._add(node.update_output_desc(0, tensor.get_tensor_desc()))[0]

    def data(self, name: str, index: int, spec: Spec, sources: frozenset[Node] | None = None) -> Value:
        """An input of the model or, with `sources`, of a subgraph."""
        node = make_node("Data", name, attrs={"index": index}).update_output_desc(0, spec.to_desc())
        return self._add(node, spec, frozenset([node]) if sources is None else sources)[0]

    def opaque(self, node: Node, specs: Sequence[Spec]) -> list[Value]:
        """Add a node that is no operator of GE's, and give it these outputs."""
        for slot, spec in enumerate(specs):
            node.add_output(f"y{slot}", spec.to_desc())
        self._inference.outputs[self.graph.add_node(node)] = list(specs)
        return self._outputs(node, specs, frozenset())

    def integer(self, value: Dim) -> Value:
        return value if isinstance(value, Value) else self.const(value, DataType.DT_INT64)

    def vector(self, dims: Sequence[Dim]) -> Value:
        """The int64 vector of these lengths."""
        if not any(isinstance(dim, Value) for dim in dims):
            return self.const(dims, DataType.DT_INT64)
        return self.op("Pack", tuple(dims), N=len(dims))

    def concat(self, parts: Sequence[Any], axis: int = 0) -> Value:
        return self.op("ConcatD", tuple(parts), concat_dim=axis, N=len(parts))

    def arange(self, stop: Dim) -> Value:
        return self.op("Range", 0, stop, 1)

    def rename(self, node: Node, name: str) -> None:
        self.names.release([node.name])
        node.name = name

    # Subgraphs

    def subgraph(self, role: str, arguments: list[Value]) -> "Builder":
        """A builder for a subgraph of the next node. The outer values that it reads join `arguments`."""
        inner = Builder(self.names.fresh(f"{self.prefix}/{role}"), self.names)
        inner._arguments, inner._own_arguments = arguments, len(arguments)
        inner._model_inputs = self._model_inputs or frozenset(self.graph.inputs)
        inner.is_in_loop = self.is_in_loop or role == "body"
        return inner

    def argument(self, index: int, spec: Spec) -> Value:
        """The Data for one of the parent's arguments, which `spec` describes if it has none yet."""
        if index not in self._data:
            name = self.names.fresh(f"{self.graph.name}/argument{index}")
            # What a loop carries may come to depend on anything that its body reads.
            sources = self._model_inputs if index < self._own_arguments else self._arguments[index].sources
            self._data[index] = self.data(name, index, spec, sources)
        return self._data[index]

    def arguments(self, start: int = 0, stop: int | None = None) -> list[Value]:
        given = list(enumerate(self._arguments))[start:stop]
        return [self.argument(index, value.spec.like()) for index, value in given]

    def local(self, value: Value) -> Value:
        """`value` as this graph sees it, although it may belong to one that encloses it."""
        if value.builder is self:
            return value
        if value.port not in self._locals:
            self._locals[value.port] = self._capture(value)
        return self._locals[value.port]

    def finish(self, results: Sequence[Value]) -> Graph:
        """Name the outputs. A subgraph gets a Data for every argument, as GE expects."""
        ports = [self.local(value).port for value in results]
        self.arguments()
        self.graph.set_output_ports(ports)
        return self.graph

    def discard(self) -> None:
        """Free the names of a subgraph that will be built again."""
        for graph in self.graph.walk():
            self.names.release(
                [graph.name, *(node.name for node in graph.nodes if node is not graph.net_output)]
            )

    def _capture(self, value: Value) -> Value:
        # A float that a node computed is left to that node, whose precision the device decides.
        is_exact = value.port.node.type in CONST_TYPES or not dtypes.is_inexact(value.dtype)
        if value.spec.value is not None and is_exact and value.spec.size <= _COPIED_ELEMENTS:
            value.pin()
            return self.const(value.spec.value, name=f"{self.graph.name}/{value.port.node.name}")
        captured = [argument.port for argument in self._arguments]
        if value.port not in captured[self._own_arguments :]:
            captured.append(value.port)
            self._arguments.append(value)
        return self.argument(captured.index(value.port, self._own_arguments), value.spec)

    def _port(self, source: Any) -> Port | None:
        return None if source is None else self.local(self.integer(source)).port

    def _add(
        self, node: Node, given: Spec | None = None, sources: frozenset[Node] = frozenset()
    ) -> list[Value]:
        self.names.count_node()
        self.added.append(self.graph.add_node(node))
        specs = self._inference.visit_node(node, given)
        try:
            self._inference.sites[node].check_types()
        except GeError as error:
            raise UnsupportedError(f"for GE's {node.type}, {error}") from None
        return self._outputs(node, specs, sources)

    def _outputs(self, node: Node, specs: Sequence[Spec], sources: frozenset[Node]) -> list[Value]:
        sources = sources.union(*(self._values[port].sources for port in node.inputs if port))
        for port, spec in zip(node.outputs, specs, strict=True):
            self._values[port] = Value(self, port, spec, sources)
        return [self._values[port] for port in node.outputs]

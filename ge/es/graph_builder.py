"""The builder that eager-style calls add nodes to, its tensors, and the scopes that apply to new nodes."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ..error import GeError
from ..graph import DataType, Format, Graph, Node, Port, Tensor, TensorDesc
from ..graph.desc import require_type
from ..graph.dtypes import Array
from ..graph.node import CONST_TYPES
from ..graph.shape import UNKNOWN_RANK, fits
from ..registry.nodes import make_node
from . import literals

__all__ = ["GraphBuilder", "InputType", "TensorHolder", "attr_scope", "control_dependency_scope"]

_T = TypeVar("_T")

_scoped_attrs: ContextVar[tuple[tuple[str, Any], ...]] = ContextVar("attrs", default=())
_scoped_dependencies: ContextVar[tuple["TensorHolder", ...]] = ContextVar("dependencies", default=())

TensorLike: TypeAlias = "TensorHolder | Tensor | np.ndarray[Any, Any] | np.generic | float | Sequence[Any]"


class TensorHolder:
    """One output of one node. Arithmetic on it adds nodes to its builder."""

    __array_ufunc__ = None  # so that `array + holder` calls __radd__

    def __init__(self, builder: "GraphBuilder", port: Port) -> None:
        self._builder, self._port = builder, port

    @property
    def name(self) -> str:
        return self._port.node.name

    def __repr__(self) -> str:
        return f"TensorHolder({self._port})"

    def get_owner_builder(self) -> "GraphBuilder":
        return self._builder

    def set_data_type(self, data_type: DataType) -> "TensorHolder":
        return self._declare(self._desc().set_data_type(data_type))

    def set_format(self, format: Format) -> "TensorHolder":
        return self._declare(self._desc().set_format(format))

    def set_shape(self, shape: Iterable[int]) -> "TensorHolder":
        return self._declare(self._desc().set_shape(shape))

    def add(self, other: TensorLike) -> "TensorHolder":
        return self._combine("Add", self, other)

    def sub(self, other: TensorLike) -> "TensorHolder":
        return self._combine("Sub", self, other)

    def mul(self, other: TensorLike) -> "TensorHolder":
        return self._combine("Mul", self, other)

    def div(self, other: TensorLike) -> "TensorHolder":
        """GE's Div, which floors integers."""
        return self._combine("Div", self, other)

    __add__, __sub__, __mul__, __truediv__ = add, sub, mul, div

    def __radd__(self, other: TensorLike) -> "TensorHolder":
        return self._combine("Add", other, self)

    def __rsub__(self, other: TensorLike) -> "TensorHolder":
        return self._combine("Sub", other, self)

    def __rmul__(self, other: TensorLike) -> "TensorHolder":
        return self._combine("Mul", other, self)

    def __rtruediv__(self, other: TensorLike) -> "TensorHolder":
        return self._combine("Div", other, self)

    def _combine(self, type: str, *operands: TensorLike) -> "TensorHolder":
        builder = self._builder
        return TensorHolder(
            builder, Port(builder.add_node(type, [builder.port_of(each) for each in operands]))
        )

    def _desc(self) -> TensorDesc:
        return self._port.node.get_output_desc(self._port.slot)

    def _declare(self, desc: TensorDesc) -> "TensorHolder":
        node, slot = self._builder.port_of(self)
        old, value = self._desc(), node.attrs.get("value") if node.type in CONST_TYPES else None
        is_changed = (desc.data_type, desc.shape) != (old.data_type, old.shape)
        if is_changed and value is not None and value.has_data:
            # A constant has the type and the shape of its value, so the value follows.
            held = self._builder._rounded.pop(node, value.numpy())
            shape = held.shape if fits(held.shape, desc.shape) else desc.shape
            node.set_attr("value", Tensor(held, None, desc.data_type, desc.format, shape))
            desc.set_shape(shape)
        node.update_output_desc(slot, desc)
        return self


class InputType(str, Enum):
    DATA = "Data"
    REF_DATA = "RefData"


@contextmanager
def _extended(scope: ContextVar[tuple[_T, ...]], more: Iterable[_T]) -> Iterator[None]:
    token = scope.set((*scope.get(), *more))
    try:
        yield
    finally:
        scope.reset(token)


@contextmanager
def attr_scope(attr_maps: Mapping[str, Any]) -> Iterator[None]:
    """Give these attributes to every node made inside. An inner scope wins over an outer one."""
    with _extended(_scoped_attrs, attr_maps.items()):
        yield


@contextmanager
def control_dependency_scope(tensors: Iterable[TensorHolder]) -> Iterator[None]:
    """Make every node made inside, in the same graph, wait for these tensors."""
    with _extended(_scoped_dependencies, map(_holder, tensors)):
        yield


class GraphBuilder:
    """Collects nodes until `build_and_reset` makes a graph of them."""

    def __init__(self, name: str | None = None) -> None:
        self._reset("graph" if name is None else name)

    @property
    def name(self) -> str:
        return self._graph.name

    # Inputs and variables

    def create_input(
        self,
        index: int,
        *,
        name: str | None = None,
        type_str: InputType | str = InputType.DATA,
        data_type: DataType = DataType.DT_FLOAT,
        format: Format = Format.FORMAT_ND,
        shape: Iterable[int] | None = None,
    ) -> TensorHolder:
        """The graph's input number `index`. With no `shape` it takes any; a scalar's is `[]`."""
        desc = TensorDesc(UNKNOWN_RANK if shape is None else shape, format, data_type)
        if require_type(int, index) in self._input_indexes:
            raise GeError(f"{self._graph} has an input {index} already")
        self._input_indexes.add(index)
        node = self.add_node(InputType(type_str).value, attrs={"index": index}, name=name or f"input_{index}")
        return TensorHolder(self, Port(node.update_output_desc(0, desc)))

    def create_inputs(self, num: int, start_index: int = 0) -> list[TensorHolder]:
        return [self.create_input(start_index + offset) for offset in range(num)]

    def create_variable(self, index: int, name: str) -> TensorHolder:
        """A variable, which a session's graphs share by its name."""
        return TensorHolder(
            self, Port(self.add_node("Variable", attrs={"index": index}, name=require_type(str, name)))
        )

    # Constants

    def create_const_float(self, value: Any, shape: Iterable[int] | None = None) -> TensorHolder:
        return self._constant(Tensor(value, data_type=DataType.DT_FLOAT, shape=shape))

    def create_const_int32(self, value: Any, shape: Iterable[int] | None = None) -> TensorHolder:
        return self._constant(Tensor(value, data_type=DataType.DT_INT32, shape=shape))

    def create_const_int64(self, value: Any, shape: Iterable[int] | None = None) -> TensorHolder:
        return self._constant(Tensor(value, data_type=DataType.DT_INT64, shape=shape))

    def create_const_uint32(self, value: Any, shape: Iterable[int] | None = None) -> TensorHolder:
        return self._constant(Tensor(value, data_type=DataType.DT_UINT32, shape=shape))

    def create_const_uint64(self, value: Any, shape: Iterable[int] | None = None) -> TensorHolder:
        return self._constant(Tensor(value, data_type=DataType.DT_UINT64, shape=shape))

    def create_scalar_float(self, value: float) -> TensorHolder:
        return self.create_const_float(value, [])

    def create_scalar_int32(self, value: int) -> TensorHolder:
        return self.create_const_int32(value, [])

    def create_scalar_int64(self, value: int) -> TensorHolder:
        return self.create_const_int64(value, [])

    def create_scalar_uint32(self, value: int) -> TensorHolder:
        return self.create_const_uint32(value, [])

    def create_scalar_uint64(self, value: int) -> TensorHolder:
        return self.create_const_uint64(value, [])

    def create_vector_int64(self, value: Sequence[int]) -> TensorHolder:
        return self.create_const_int64(value, [len(value)])

    # Attributes

    def set_graph_attr_int64(self, attr_name: str, value: int) -> None:
        self._graph.set_attr(attr_name, require_type(int, value))

    def set_graph_attr_string(self, attr_name: str, value: str) -> None:
        self._graph.set_attr(attr_name, require_type(str, value))

    def set_graph_attr_bool(self, attr_name: str, value: bool) -> None:
        self._graph.set_attr(attr_name, require_type(bool, value))

    def set_node_attr_int64(self, tensor: TensorHolder, attr_name: str, value: int) -> None:
        self._node(tensor).set_attr(attr_name, require_type(int, value))

    def set_node_attr_string(self, tensor: TensorHolder, attr_name: str, value: str) -> None:
        self._node(tensor).set_attr(attr_name, require_type(str, value))

    def set_node_attr_bool(self, tensor: TensorHolder, attr_name: str, value: bool) -> None:
        self._node(tensor).set_attr(attr_name, require_type(bool, value))

    def set_tensor_attr_int64(self, tensor: TensorHolder, attr_name: str, value: int) -> None:
        self._node(tensor).set_output_attr(attr_name, tensor._port.slot, require_type(int, value))

    def set_tensor_attr_string(self, tensor: TensorHolder, attr_name: str, value: str) -> None:
        self._node(tensor).set_output_attr(attr_name, tensor._port.slot, require_type(str, value))

    def set_tensor_attr_bool(self, tensor: TensorHolder, attr_name: str, value: bool) -> None:
        self._node(tensor).set_output_attr(attr_name, tensor._port.slot, require_type(bool, value))

    # Finishing

    def add_control_dependency(self, dst_tensor: TensorHolder, src_tensors: Iterable[TensorHolder]) -> None:
        for source in src_tensors:
            self._graph.add_control_edge(self._node(source), self._node(dst_tensor))

    def set_graph_output(self, tensor: TensorHolder, output_index: int) -> None:
        port = self.port_of(_holder(tensor))
        if self._outputs.setdefault(require_type(int, output_index), port) != port:
            raise GeError(f"output {output_index} of {self._graph} is {self._outputs[output_index]} already")

    def build_and_reset(self, outputs: Iterable[TensorHolder] | None = None) -> Graph:
        """Finish the graph and start a new one. By default it returns every output that no node reads."""
        for index, tensor in enumerate(outputs or ()):
            self.set_graph_output(tensor, index)
        graph = self._graph
        for side, indexes in (("inputs", sorted(self._input_indexes)), ("outputs", sorted(self._outputs))):
            if indexes != list(range(len(indexes))):
                raise GeError(f"the {side} of {graph} are numbered {indexes}, but must count from 0")
        if self._outputs:
            graph.set_output_ports([self._outputs[index] for index in sorted(self._outputs)])
        else:
            endpoints = [node for node in graph.nodes if not node.outputs and not node.users]
            graph.set_output_ports(graph.unread_ports())
            graph.ensure_net_output().set_control_inputs(endpoints)
        if self._rounded:
            literals.restore_precision(graph, self._rounded)
        self._reset(graph.name)
        return graph

    def _reset(self, name: str) -> None:
        self._graph = Graph(name)
        self._serial = itertools.count()
        self._input_indexes: set[int] = set()
        self._outputs: dict[int, Port] = {}
        self._rounded: dict[Node, Array] = {}  # the constants made of Python floats, with those floats

    def add_node(
        self,
        type: str,
        inputs: Sequence[Any] = (),
        attrs: Mapping[str, Any] = {},
        name: str | None = None,
        **rest: Any,
    ) -> Node:
        """Add a node with the attributes and control inputs of the open scopes."""
        name = name or f"{type}_{next(self._serial)}"
        node = make_node(type, name, inputs, {**dict(_scoped_attrs.get()), **attrs}, **rest)
        if type in CONST_TYPES and isinstance(value := node.attrs.get("value"), Tensor):
            literals.set_value(node, value)
        dependencies = (tensor._port.node for tensor in _scoped_dependencies.get())
        node.set_control_inputs(other for other in dependencies if other in self._graph.node_set)
        return self._graph.add_node(node)

    def _constant(self, value: Tensor) -> TensorHolder:
        return TensorHolder(self, Port(self.add_node("Const", attrs={"value": value})))

    def _node(self, tensor: TensorHolder) -> Node:
        return self.port_of(_holder(tensor)).node

    def port_of(self, value: TensorLike) -> Port:
        """The port of a tensor of this graph. Anything else becomes a Const."""
        if not isinstance(value, TensorHolder):
            tensor = literals.as_tensor(value)
            written, value = literals.unrounded(value, tensor), self._constant(tensor)
            if written is not None:
                self._rounded[value._port.node] = written
        if value._port.node not in self._graph.node_set:
            owner = "a graph that has been built" if value._builder is self else repr(value._builder._graph)
            raise GeError(f"{value.name!r} belongs to {owner}, so it cannot be used in {self._graph}")
        return value._port


def _holder(value: Any) -> TensorHolder:
    return require_type(TensorHolder, value)

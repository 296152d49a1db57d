"""Inferring the type, shape and format of every tensor, and the values of the small constant ones."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from ..error import GeError, located
from ..graph import DataType, Format, Graph, Node, Port, TensorDesc, dtypes
from ..graph.casting import cast
from ..graph.layouts import is_blocked
from ..graph.limits import MAX_NESTING, MAX_RANK
from ..graph.node import INPUT_TYPES, VARIABLE_TYPES
from ..graph.order import run_order
from ..registry import Site, Spec, catalog
from ..registry.operator import locate_ports
from ..registry.promotion import with_precision
from ..registry.settings import Settings
from ..registry.spec import SMALL, UNKNOWN, NotKnown
from . import storage
from .binding import read_only, reference_kernel
from .origins import at_node

# A node with this attribute, a float type, gives all its float and complex outputs in that precision.
PRECISION_ATTR = "_ge_run_precision"

_SOURCE_TYPES = INPUT_TYPES | VARIABLE_TYPES  # their input is a dummy
# Each loop that changes a shape may double the visits to the nodes inside it.
_REVISITS_PER_NODE, _SPARE_REVISITS = 8, 5000
_UNSPECIFIED_FORMATS = (Format.FORMAT_ND, Format.FORMAT_RESERVED)
_PARENT_INDEX = "_parent_node_index"


class Inference:
    """What is known of a graph and its subgraphs.

    By default a node that fails is an error. If `lenient`, it is noted in `problems`, its outputs are taken
    as the file declares them, and the rest go on. Passes may leave types that an operator does not declare,
    so `check_types` is for graphs as users wrote them.
    """

    def __init__(
        self, settings: Settings | None = None, *, check_types: bool = False, lenient: bool = False
    ) -> None:
        self.sites: dict[Node, Site] = {}
        self.outputs: dict[Node, list[Spec]] = {}
        self.problems: dict[Node, GeError] = {}
        self.settings = settings or Settings()
        self.check_types, self._lenient = check_types, lenient
        self._calls: dict[Graph, tuple[object, list[Spec]]] = {}
        self._revisits = 0
        self._depth = 0

    def __getitem__(self, port: Port) -> Spec:
        return self.outputs[port.node][port.slot]

    def visit(self, graph: Graph, inputs: Mapping[Node, Spec] = {}) -> "Inference":
        """Infer all of `graph`. Data nodes that `inputs` does not name are as they declare."""
        with np.errstate(all="ignore"):
            for node in run_order(graph.nodes):
                self.visit_node(node, inputs.get(node))
        return self

    def visit_node(self, node: Node, given: Spec | None = None) -> list[Spec]:
        """Infer one node, whose producers have been visited. `given` is its output if it is a Data."""
        try:
            specs = [source and self._source(source) for source in node.inputs]
            site = self.sites[node] = self.site(node, specs, given)
            outputs = site.outputs = _with_values(site)
        except Exception as error:
            if not self._lenient:
                raise at_node(node, error) from error
            self.problems[node] = at_node(node, error)
            outputs = [_declared_spec(desc) for desc in node.output_descs]
        self.outputs[node] = outputs
        return outputs

    def site(self, node: Node, inputs: Sequence[Spec | None], given: Spec | None = None) -> Site:
        """The site of `node` for these inputs, with its outputs inferred."""
        if not storage.has_layouts(node):
            return self._site(node, inputs, given, _stored_format)
        pairs = zip(inputs, node.input_descs, strict=True)
        inputs = [spec and storage.as_read(spec, desc) for spec, desc in pairs]
        logical = self._site(node, [spec and storage.logical(spec) for spec in inputs], None, _logical_format)
        site = Site(node, logical.operator, inputs, self.settings)
        site.logical, site.outputs = logical, list(map(storage.stored, logical.outputs, node.output_descs))
        return site

    def _site(
        self,
        node: Node,
        inputs: Sequence[Spec | None],
        given: Spec | None,
        format_of: Callable[[TensorDesc], Format],
    ) -> Site:
        pairs = zip(inputs, map(format_of, node.input_descs), strict=True)
        inputs = [spec and _with_format(spec, format) for spec, format in pairs]
        site = Site(node, catalog.require(node), inputs, self.settings)
        if node.type not in _SOURCE_TYPES:
            site.check_connections()
        if self.check_types:
            site.check_types()
        if node.type != "NetOutput":
            outputs = self._apply_rule(site) if given is None else [given]
            formats = map(format_of, node.output_descs)
            site.outputs = [_checked_output(node, *pair) for pair in zip(outputs, formats, strict=True)]
            site.outputs = [storage.with_origin(spec, inputs) for spec in site.outputs]
        return site

    def _source(self, port: Port) -> Spec:
        if port.slot >= len(self.outputs[port.node]):
            raise GeError(f"it reads output {port.slot} of {port.node}, which has no such output")
        return self[port]

    def _apply_rule(self, site: Site) -> list[Spec]:
        node, operator, count = site.node, site.operator, site.output_count
        if count > len(operator.outputs) > 0:
            locate_ports(operator.outputs, node.output_names, "output")  # refuses those that fit no port
        subgraphs = {}
        if operator.subgraphs or node.subgraphs:
            subgraphs = site.by_role([partial(self._call, graph, node) for graph in node.subgraphs])
        try:
            if operator.rule is None:
                raise NotKnown
            result = site.call(operator.rule, site.operands, subgraphs)
        except NotKnown:
            return [UNKNOWN] * count
        entries = result if isinstance(result, list | tuple) else [result]
        outputs = [
            spec for entry in entries for spec in (entry if isinstance(entry, list | tuple) else [entry])
        ]
        if not operator.is_builtin:
            outputs = list(map(_from_user_rule, outputs))
        # Old files lack the trailing outputs that an operator has gained since.
        may_omit = all(port.kind != "dynamic" for port in operator.outputs)
        if len(outputs) < count or (len(outputs) > count and not may_omit):
            raise GeError(f"it has {count} outputs, but the operator gives {len(outputs)}")
        return outputs[:count]

    def _call(self, graph: Graph, parent: Node, arguments: Sequence[Spec]) -> list[Spec]:
        """The results of a subgraph. The last ones are cached, since nested loops ask many times."""
        signature = [(spec.dtype, spec.shape, spec.format) for spec in arguments]
        if graph in self._calls and self._calls[graph][0] == signature:
            return self._calls[graph][1]
        if self._depth >= MAX_NESTING:
            raise GeError(f"subgraphs nest deeper than the limit of {MAX_NESTING}")
        if graph in self._calls:
            self._revisits += len(graph.nodes)
            if self._revisits > _SPARE_REVISITS + _REVISITS_PER_NODE * len(self.outputs):
                raise GeError(f"the shapes in {graph} do not settle within the limit on inference")
        indexes = argument_indexes(graph, parent, len(arguments))
        self._depth += 1
        try:
            self.visit(graph, {node: arguments[index].like() for node, index in indexes.items()})
        except GeError as error:
            raise located(f"in {graph}", error) from error
        finally:
            self._depth -= 1
        results = [self[port].like() for port in result_ports(graph)]
        self._calls[graph] = (signature, results)
        return results


def argument_indexes(graph: Graph, parent: Node, count: int) -> dict[Node, int]:
    """Which of the `count` arguments each Data node of `graph` reads."""
    indexes = {}
    for position, node in enumerate(graph.inputs):
        index: Any = node.attrs.get("index", position)
        if isinstance(slot := node.attrs.get(_PARENT_INDEX), int):
            # The arguments are the parent's last inputs, except that slot 0 stands for For's counter.
            index = slot and slot - (len(parent.inputs) - count)
        if not isinstance(index, int) or not 0 <= index < count:
            raise GeError(f"{node} of {graph} reads argument {index}, but there are {count}")
        indexes[node] = index
    return indexes


def result_ports(graph: Graph) -> list[Port]:
    """The outputs of `graph` in the order of its parent's."""
    if (sink := graph.net_output) is None:
        return []
    connected = [(source, desc) for source, desc in zip(sink.inputs, sink.input_descs, strict=True) if source]
    slots = [desc.attrs.get(_PARENT_INDEX, position) for position, (_, desc) in enumerate(connected)]
    if not all(isinstance(slot, int) for slot in slots) or sorted(slots) != list(range(len(slots))):
        raise GeError(f"the outputs of {graph} go to outputs {slots} of its parent, not to each once")
    return [connected[slots.index(slot)][0] for slot in range(len(slots))]


def _from_user_rule(spec: object) -> Spec:
    """If a rule returns a constant input, only its type and shape count. The kernel computes the value."""
    if not isinstance(spec, Spec):
        raise GeError(f"the shape rule returned {spec!r:.60}, not a Spec. For a shape alone use infer.shaped")
    return dataclasses.replace(spec, shape=tuple(map(int, spec.shape)), value=None)


def _stored_format(desc: TensorDesc) -> Format:
    return desc.format


def _logical_format(desc: TensorDesc) -> Format:
    return desc.origin_format if is_blocked(desc.format) else desc.format


def _with_format(spec: Spec, format: Format) -> Spec:
    """A format on a node's own desc overrides the producer's."""
    if format in _UNSPECIFIED_FORMATS or format is spec.format:
        return spec
    return dataclasses.replace(spec, format=format, layout=None)


def _checked_output(node: Node, spec: Spec, format: Format) -> Spec:
    if len(spec.shape) > MAX_RANK:
        raise GeError(f"an output has rank {len(spec.shape)}, more than the limit of {MAX_RANK}")
    if spec.has_rank and min(spec.shape, default=0) < -1:
        raise GeError(f"an output would have the shape {list(spec.shape)}")
    if (
        PRECISION_ATTR in node.attrs
        and (dtype := with_precision(spec.dtype, _precision(node))) is not spec.dtype
    ):
        value = None if spec.value is None else read_only(cast(spec.value, dtype))
        spec = dataclasses.replace(spec, dtype=dtype, value=value)
    return _with_format(spec, format)


def _precision(node: Node) -> DataType:
    value = node.attrs[PRECISION_ATTR]
    if not (isinstance(value, int) and dtypes.is_float(dtype := dtypes.from_number(value))):
        raise GeError(f"attribute {PRECISION_ATTR!r} is {value!r:.80}, but must be a float type")
    return dtype


def _with_values(site: Site) -> list[Spec]:
    """The site's outputs, with their values if they and the inputs are small constants."""
    node, inputs = site.node, [spec for spec in site.inputs if spec is not None]
    if not inputs or any(spec.value is None for spec in inputs):
        return site.outputs
    is_plain = site.operator.is_builtin and not node.subgraphs and node.type not in ("Switch", "Merge")
    is_plain = is_plain and site.operator.kind != "collective"
    if is_plain and all(spec.is_static and spec.size <= SMALL for spec in (*inputs, *site.outputs)):
        # The run reports a failure, if it reaches this node.
        with suppress(GeError):
            values = storage.on_storage(site, reference_kernel)(
                *(spec and spec.value for spec in site.inputs)
            )
            pairs = zip(site.outputs, values, strict=True)
            return [dataclasses.replace(spec, value=read_only(value)) for spec, value in pairs]
    return site.outputs


def _declared_spec(desc: TensorDesc) -> Spec:
    """What a desc says, unless it may be the placeholder that builders write: float32 with no dims."""
    is_placeholder = desc.data_type is DataType.DT_FLOAT and not desc.shape
    with suppress(GeError):
        return UNKNOWN if is_placeholder else Spec.from_desc(desc)
    return Spec(desc.data_type, tuple(desc.shape), desc.format)  # in a layout that cannot be unpacked

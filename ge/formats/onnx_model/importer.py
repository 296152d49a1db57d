"""Turning an ONNX model into a GE graph, one node at a time."""

from collections import ChainMap, Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, defs, helper
from onnx.shape_inference import InferenceError

from ...compiler.passes.dead_nodes import remove_dead_nodes
from ...error import GeError, UnsupportedError, located
from ...graph import Graph, Node
from ...graph.limits import MAX_NESTING
from . import op_schemas
from .builder import Builder, Value
from .mappings.amct import without_offsets
from .model_file import Weights, parse_model
from .names import Names, checked_name
from .precheck import Precheck, all_nodes, in_run_order, key_of, label_of
from .stand_ins import StandIns, known_spec
from .table import EXPAND, EXPANDED_IN_FLOAT32, Call, OpMapping
from .types import declared_spec

_REFUSED = object()  # the value of the outputs of a node that could not be imported


class _AlreadyRefused(Exception):
    """This node cannot be imported, for a reason that is already recorded."""


class _Attribute(NamedTuple):
    proto: AttributeProto
    scope: "_Scope"  # where it was written, which is what a graph in it can see


@dataclass(frozen=True)
class _Scope:
    """What the names in one graph or function body mean."""

    opsets: Mapping[str, int]
    values: ChainMap[str, Any] = field(default_factory=ChainMap)
    attributes: Mapping[str, _Attribute] = field(default_factory=dict)  # of the call, in a function body
    caller: str = ""  # the name of the node whose function this is
    depth: int = 0
    operator: str = ""  # the ONNX operator that this function defines

    def read(self, name: str) -> Value | None:
        if name and name not in self.values:
            raise GeError(f"no input, initializer or earlier node gives {name!r}")
        value: Value | None = self.values[name] if name else None
        if value is _REFUSED:
            raise _AlreadyRefused
        return value

    def require(self, name: str) -> Value:
        if (value := self.read(name)) is None:
            raise GeError(f"the output {name!r} has no value")
        return value


def import_model(path: Path, shapes: Mapping[str, Sequence[int]], lenient: bool) -> Graph:
    """If `lenient`, what is unsupported gets a stand-in, and the graph says why it cannot run."""
    weights, model = Weights(path), parse_model(path)
    if not model.HasField("graph"):
        raise GeError("it starts as an ONNX model does, but holds no graph")
    name = checked_name(model.graph.name) or path.stem
    with np.errstate(all="ignore"):
        try:
            return _Importer(model, name, weights, None).run(shapes)
        except UnsupportedError as error:
            if not lenient:
                raise
            reason = str(error)
        graph = remove_dead_nodes(_Importer(model, name, weights, StandIns(model, shapes)).run(shapes))
    graph.why_unrunnable = reason
    return graph


class _Importer:
    def __init__(self, model: ModelProto, name: str, weights: Weights, stand_ins: StandIns | None) -> None:
        self._model, self._name, self._weights, self._stand_ins = model, name, weights, stand_ins
        self._functions = {(op_schemas.domain_of(f), f.name, f.overload): f for f in model.functions}
        self._names = Names(node.name for node in all_nodes(model.graph.node))
        self._refusals: dict[str, list[str]] = {}  # for each reason, what it applies to
        self._sources: dict[Node, tuple[str, str]] = {}  # the name and type of the ONNX node behind each

    def run(self, shapes: Mapping[str, Sequence[int]]) -> Graph:
        source, scope = self._model.graph, _Scope(op_schemas.opsets_of(self._model.opset_import))
        precheck = Precheck(self._functions)
        precheck.visit(source.node, scope.opsets)
        builder = Builder(self._name, self._names)
        # Old exporters list every weight among the inputs.
        weights = {tensor.name for tensor in source.initializer}
        for index, entry in enumerate(each for each in source.input if each.name not in weights):
            with self._step(scope, "input", entry.name, [entry.name]):
                spec = known_spec(entry.type) if self._stand_ins else declared_spec(entry.type)
                if entry.name in shapes:
                    spec = replace(spec, shape=tuple(shapes[entry.name]))
                scope.values[entry.name] = builder.data(self._names.claim(entry.name), index, spec)
        self._import_graph(builder, source, scope)
        if (precheck.unsupported or self._refusals) and not self._stand_ins:
            raise UnsupportedError(_unsupported_message(precheck.unsupported, self._refusals))
        for node, (name, type) in self._sources.items():
            if (node.name, node.type) != (name, type):
                node.attrs["_datadump_original_op_names"] = [name]
                node.attrs["_datadump_original_op_types"] = [type]
        _record_atc_names(source, scope)
        graph = builder.finish([scope.require(entry.name) for entry in source.output])
        graph.ensure_net_output().attrs["_output_names"] = [checked_name(each.name) for each in source.output]
        return graph

    @contextmanager
    def _step(self, scope: _Scope, kind: str, name: str, outputs: Sequence[str]) -> Iterator[None]:
        """Name the place in any error, and continue after an unsupported node so that all are listed."""
        try:
            yield
        except (UnsupportedError, _AlreadyRefused) as error:
            if isinstance(error, UnsupportedError):
                self._refusals.setdefault(f"{kind}: {error}", []).append(name)
        except GeError as error:
            if not self._stand_ins:  # the unknown type of a stand-in may be the cause
                raise located(f"{kind} {name!r}", error) from error
        except (ArithmeticError, LookupError, OSError, TypeError, ValueError) as error:
            if not self._stand_ins:
                raise GeError(f"{kind} {name!r} is malformed: {type(error).__name__}: {error}") from error
        else:
            return
        scope.values.update(dict.fromkeys(filter(None, outputs), _REFUSED))

    def _import_graph(self, builder: Builder, graph: GraphProto, scope: _Scope) -> None:
        for tensor in graph.initializer:
            with self._step(scope, "initializer", tensor.name, [tensor.name]):
                scope.values[tensor.name] = builder.const(self._weights.array(tensor), name=tensor.name)
        for name in (sparse.values.name for sparse in graph.sparse_initializer):
            with self._step(scope, "initializer", name, [name]):
                raise UnsupportedError("it is sparse")
        for name in [name for name, value in scope.values.maps[0].items() if value is _REFUSED]:
            self._stand_in(builder, helper.make_node("Constant", [], [name]), scope, self._names.fresh(name))
        self._import_nodes(builder, graph.node, scope)

    def _import_nodes(self, builder: Builder, nodes: Sequence[NodeProto], scope: _Scope) -> None:
        if scope.depth > MAX_NESTING:
            raise GeError(f"subgraphs and functions nest deeper than the limit of {MAX_NESTING}")
        outer = builder.prefix
        for node in in_run_order(nodes):
            own = node.name or next(filter(None, node.output), node.op_type)
            if scope.caller:
                name = self._names.fresh(f"{scope.caller}/{own}")
            else:
                name = self._names.claim(own) if node.name else self._names.fresh(own)
            earlier = len(builder.added)
            with self._step(scope, f"{label_of(node)} node", name, node.output):
                builder.prefix = name
                self._import_node(builder, node, scope, name)
            if any(scope.values.get(output) is _REFUSED for output in node.output):
                self._stand_in(builder, node, scope, name)
            if not scope.caller:
                self._record_source(builder.added[earlier:], node.name or name, node.op_type)
        builder.prefix = outer

    def _stand_in(self, builder: Builder, node: NodeProto, scope: _Scope, name: str) -> None:
        """Only in the model's own graph: a refusal in a subgraph or a function refuses its node."""
        if self._stand_ins and not scope.depth:
            scope.values.update(self._stand_ins.add(builder, node, name, scope.values))

    def _record_source(self, nodes: Sequence[Node], name: str, type: str) -> None:
        """The model's own nodes in a subgraph are recorded before their parent, and keep their record."""
        for node in nodes:
            self._sources.setdefault(node, (name, type))
            for subgraph in node.subgraphs:
                self._record_source(subgraph.nodes, name, type)

    def _import_node(self, builder: Builder, node: NodeProto, scope: _Scope, name: str) -> None:
        inputs = [value and builder.local(value) for value in map(scope.read, node.input)]
        wanted = [index for index, output in enumerate(node.output) if output]
        earlier = len(builder.added)
        results = self._apply(builder, node, scope, inputs, max(wanted, default=0) + 1)
        if not wanted:
            return
        if wanted[-1] >= len(results):
            raise UnsupportedError(f"it has {wanted[-1] + 1} outputs, but only {len(results)} can be given")
        first = results[wanted[0]]
        if first.port.node not in builder.added[earlier:] or first.port.node.type == "Data":
            first = results[wanted[0]] = builder.op("Identity", first)
        builder.rename(first.port.node, name)
        if not scope.caller and any(results[index].port != (first.port.node, index) for index in wanted):
            outputs = [
                repr(results[index].port) if index in wanted else "" for index in range(wanted[-1] + 1)
            ]
            first.port.node.attrs["_datadump_original_op_outputs"] = outputs
        scope.values.update((node.output[index], results[index]) for index in wanted)

    def _apply(
        self, builder: Builder, node: NodeProto, scope: _Scope, inputs: list[Value | None], output_count: int
    ) -> list[Value]:
        given = _attributes_of(node, scope)
        if (function := self._functions.get(key_of(node))) is not None:
            return self._expand(builder, function, scope, inputs, given, output_count)
        opset = scope.opsets.get(domain := op_schemas.domain_of(node), 0)
        if (schema := op_schemas.find_schema(domain, node.op_type, opset)) is None:
            # The precheck has listed the model's own nodes, but not those of ONNX's functions.
            raise UnsupportedError("it has no mapping") if scope.caller else _AlreadyRefused
        inputs = without_offsets(node.op_type, inputs)
        specs = [value.spec if value else None for value in inputs]
        protos = {name: attribute.proto for name, attribute in given.items()}
        op_schemas.check_attributes(schema, protos)
        op_schemas.check_inputs(schema, specs)
        defaults = {name: _Attribute(proto, scope) for name, proto in op_schemas.defaults_of(schema).items()}
        if mapping := op_schemas.mapping_of(schema):
            call = Call(
                builder, node.op_type, schema.since_version, output_count, len(node.output), scope.operator
            )
            if (results := self._map(call, mapping, inputs, given, defaults)) is not EXPAND:
                return results
        if node.op_type in EXPANDED_IN_FLOAT32 and inputs[0]:
            dtype, inputs = inputs[0].dtype, [value and value.widened() for value in inputs]
        function = _defining_function(schema, opset, node, protos, inputs)
        results = self._expand(builder, function, scope, inputs, defaults | given, output_count, node.op_type)
        return [y.cast(dtype) for y in results] if node.op_type in EXPANDED_IN_FLOAT32 else results

    def _map(
        self,
        call: Call,
        mapping: OpMapping,
        inputs: Sequence[Value | None],
        given: dict[str, _Attribute],
        defaults: dict[str, _Attribute],
    ) -> list[Value] | None:
        for name in given.keys() - mapping.attributes:
            if name not in defaults or self._value(given[name]) != self._value(defaults[name]):
                raise UnsupportedError(f"attribute {name!r} is implemented only at its default")
        attrs = {
            name: self._value(each) for name, each in (defaults | given).items() if name in mapping.attributes
        }
        results = mapping.function(call, *inputs, **attrs)
        return [results] if isinstance(results, Value) else None if results is EXPAND else list(results)

    def _value(self, attribute: _Attribute) -> Any:
        proto = attribute.proto
        match proto.type:
            case AttributeProto.GRAPH:
                return partial(self._inline, proto.g, attribute.scope)
            case AttributeProto.TENSOR:
                return self._weights.array(proto.t)
            case AttributeProto.STRING:
                return proto.s.decode(errors="surrogateescape")
            case AttributeProto.STRINGS:
                return [text.decode(errors="surrogateescape") for text in proto.strings]
        return helper.get_attribute_value(proto)

    def _inline(
        self, graph: GraphProto, outer: _Scope, builder: Builder, inputs: Sequence[Value]
    ) -> list[Value]:
        if len(graph.input) != len(inputs):
            raise GeError(f"its subgraph takes {len(graph.input)} inputs, but is given {len(inputs)}")
        values = outer.values.new_child({entry.name: x for entry, x in zip(graph.input, inputs, strict=True)})
        scope = replace(outer, values=values, depth=outer.depth + 1)
        self._import_graph(builder, graph, scope)
        return [builder.local(scope.require(entry.name)) for entry in graph.output]

    def _expand(
        self,
        builder: Builder,
        function: FunctionProto,
        outer: _Scope,
        inputs: Sequence[Value | None],
        given: dict[str, _Attribute],
        output_count: int,
        operator: str = "",
    ) -> list[Value]:
        if len(inputs) > len(function.input):
            raise GeError(f"it has {len(inputs)} inputs, but its function takes {len(function.input)}")
        defaults = {proto.name: _Attribute(proto, outer) for proto in function.attribute_proto}
        scope = _Scope(
            {**outer.opsets, **op_schemas.opsets_of(function.opset_import)},
            ChainMap(dict(zip(function.input, inputs, strict=False)), dict.fromkeys(function.input)),
            defaults | given,
            builder.prefix,
            outer.depth + 1,
            operator,
        )
        self._import_nodes(builder, function.node, scope)
        # ONNX's functions leave out the optional outputs that the node skips.
        *skippable, last = function.output[:output_count]
        final = scope.require(last)
        return [*(scope.require(name) if name in scope.values else final for name in skippable), final]


def _defining_function(
    schema: defs.OpSchema,
    opset: int,
    node: NodeProto,
    attributes: Mapping[str, AttributeProto],
    inputs: Sequence[Value | None],
) -> FunctionProto:
    """ONNX's function for this node. It pins the inputs' shapes if ONNX writes another for unknown ones."""
    resolved = helper.make_node(node.op_type, [], node.output, domain=schema.domain)
    resolved.input.extend(name if value else "" for name, value in zip(node.input, inputs, strict=True))
    for name, proto in attributes.items():
        resolved.attribute.append(proto)
        resolved.attribute[-1].name = name
    build = partial(op_schemas.defining_function, schema, opset, resolved)
    function, rank_only = build([x.spec if x else None for x in inputs]), False
    with suppress(UnsupportedError, InferenceError):
        ranked = [x.spec.like(shape=[-1] * x.rank if x.has_rank else None) if x else None for x in inputs]
        rank_only = build(ranked) == function
    for value in filter(None, inputs):
        value.pin(rank_only=rank_only)
    return function


def _attributes_of(node: NodeProto, scope: _Scope) -> dict[str, _Attribute]:
    """The node's attributes. In a function body one may refer to the caller's, which may be absent."""
    found = {
        proto.name: scope.attributes.get(proto.ref_attr_name)
        if proto.ref_attr_name
        else _Attribute(proto, scope)
        for proto in node.attribute
    }
    return {name: attribute for name, attribute in found.items() if attribute is not None}


def _unsupported_message(operators: Counter[str], refusals: Mapping[str, Sequence[str]]) -> str:
    lines = []
    if operators:
        counts = ", ".join(f"{label} x{count}" for label, count in sorted(operators.items()))
        lines.append(f"operators with no mapping: {counts}")
    for reason, names in refusals.items():
        others = f" and {len(names) - 1} more" if len(names) > 1 else ""
        lines.append(f"{reason} ({names[0]!r}{others})")
    return "the ONNX model needs what ge-run does not implement:\n  " + "\n  ".join(lines)


def _record_atc_names(source: GraphProto, scope: _Scope) -> None:
    """ATC numbers the nodes that have no name, in the order of the file."""
    for number, node in enumerate(each for each in source.node if not each.name):
        if value := scope.values.get(next(filter(None, node.output), "")):
            value.port.node.attrs["_atc_name"] = f"{node.op_type}_{number}"

"""Nodes that take the place of those that cannot be imported, so that the rest can be inspected."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from onnx import ModelProto, NodeProto, TypeProto, checker, shape_inference

from ...compiler.summary import NOT_IMPORTED_ATTR
from ...error import GeError
from ...graph import DataType, Node
from ...registry.spec import UNKNOWN, Spec
from .builder import Builder, Value
from .op_schemas import domain_of, find_schema, opsets_of
from .precheck import all_nodes, label_of
from .types import declared_spec


def known_spec(declared: TypeProto) -> Spec:
    with suppress(GeError):
        return declared_spec(declared)
    return UNKNOWN


class StandIns:
    """Their outputs are what the model declares, or ONNX infers. With `shapes`, no size is known."""

    def __init__(self, model: ModelProto, shapes: Mapping[str, Sequence[int]]) -> None:
        self._opsets = opsets_of(model.opset_import)
        with suppress(shape_inference.InferenceError, checker.ValidationError, ValueError):
            model = shape_inference.infer_shapes(model)
        entries = (*model.graph.value_info, *model.graph.output)
        self._specs = {entry.name: known_spec(entry.type) for entry in entries}
        for name, spec in self._specs.items():
            if shapes and spec.has_rank:
                self._specs[name] = spec.like(shape=[-1] * spec.rank)

    def add(
        self, builder: Builder, source: NodeProto, name: str, values: Mapping[str, object]
    ) -> dict[str, Value]:
        """Add the stand-in for `source`, which sees `values`, and return its outputs by name."""
        domain = domain_of(source)
        node = Node(name, label_of(source) if domain else f"onnx.{label_of(source)}")
        read = (values.get(each) for inner in all_nodes([source]) for each in inner.input)
        inputs = [value for value in read if isinstance(value, Value)]
        for slot, value in enumerate(inputs):
            node.add_input(f"x{slot}")
            node.connect(slot, value.port)
        lacks_facts = any(not x.has_rank or x.dtype is DataType.DT_UNDEFINED for x in inputs)
        if lacks_facts and find_schema(domain, source.op_type, self._opsets.get(domain, 0)):
            node.attrs[NOT_IMPORTED_ATTR] = True
        names = list(filter(None, source.output))
        outputs = builder.opaque(node, [self._specs.get(each, UNKNOWN) for each in names])
        return dict(zip(names, outputs, strict=True))

"""The graph of a case: one operator, fed by Data nodes and constants."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..compiler.inference import Inference
from ..error import GeError, UnsupportedError
from ..graph import DataType, Format, Graph, Node, Port, Tensor, TensorDesc, dtypes
from ..graph.layouts import is_blocked
from ..graph.shape import describe, fits
from ..registry import Site, Spec, TensorType
from ..registry.nodes import make_node
from .attributes import sort_attributes
from .case import Case, Described
from .drawing import as_type
from .shaping import guesses

_SHAPED_BY_VALUES = ("NonZero", "Where")

# Kernels that GE chooses by the output's type. Each computes what the operator does for inputs of that type.
_HALVES = TensorType(DataType.DT_FLOAT16, DataType.DT_BF16)
_NARROW_FLOATS = (DataType.DT_FLOAT16, DataType.DT_BF16, DataType.DT_FLOAT)
_FLOAT32_VARIANTS = {
    "RealDiv": TensorType.INTEGER,
    **dict.fromkeys(("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"), _HALVES),
    **dict.fromkeys(("GEMM", "MatMul", "MatMulV2", "MatMulV3"), _HALVES),
}


@dataclass(frozen=True)
class Built:
    graph: Graph
    site: Site
    fed: dict[int, Described]  # by the node's input slot, in the order of the graph's inputs
    results: list[Spec]  # as inferred, one for each of the case's outputs


def build(case: Case, name: str) -> Built:
    """The graph whose inferred outputs are as the row says. If there is none, the first guess's fault."""
    attrs, given = sort_attributes(case)
    faults = []
    for values in guesses(case, attrs, given):
        try:
            built = _build(case, name, attrs, values)
            check_outputs(case, built.results)
        except GeError as error:
            faults.append(error)
        else:
            return built
    raise faults[0]


def check_outputs(case: Case, found: list[Spec]) -> None:
    """Require the row's types and shapes, as far as both are known."""
    for index, (said, spec) in enumerate(zip(case.outputs, found, strict=True)):
        dtype = spec.dtype if said.dtype is None else said.dtype
        shape = spec.shape if said.shape is None else said.shape
        # A table gives such an output its capacity; and kernels hold a scalar as a vector of one.
        is_free = index in case.unknown_shapes or case.operator.type in _SHAPED_BY_VALUES
        shape_agrees = is_free or fits(spec.shape or (1,), shape or (1,))
        if not shape_agrees or spec.dtype not in (dtype, DataType.DT_UNDEFINED):
            raise GeError(f"output {said.name!r} is {spec}, but the row says {describe(dtype, shape)}")


def _build(case: Case, name: str, attrs: Mapping[str, Any], values: Mapping[str, Any]) -> Built:
    graph, operator = Graph(name), case.operator
    sources: dict[str, list[Port]] = {port.name: [] for port in operator.inputs}
    fed: dict[str, Described] = {}
    for each in _with_unlisted(case, values):
        if each.name in values:
            value = _constant(each, values[each.name])
            source = graph.add_node(make_node("Const", each.name, attrs={"value": value}))
        else:
            source = graph.add_node(make_node("Data", each.name, attrs={"index": len(fed)}))
            source.update_output_desc(0, each.desc())
            fed[each.name] = each
        sources[each.port.name].append(_for_variant(case, each, source, graph))
    inputs = [
        sources[port.name] if port.kind == "dynamic" else next(iter(sources[port.name]), None)
        for port in operator.inputs
    ]
    counts = [
        sum(each.port is port for each in case.outputs) for port in operator.outputs if port.kind == "dynamic"
    ]
    node = graph.add_node(make_node(operator.type, operator.type, inputs, attrs, output_counts=counts))
    _describe_ports(case, node)
    ports = [Port(node, node.output_names.index(each.name)) for each in case.outputs]
    if not ports:
        raise GeError("the row has no output to check")
    if _is_float64_range(case) and (wanted := case.outputs[0].dtype) in _NARROW_FLOATS:
        ports = [_converted(node, wanted, graph)]
    graph.set_output_ports(ports)
    inference = Inference(check_types=True).visit(graph)
    slots = {node.input_names.index(name): each for name, each in fed.items()}
    return Built(graph, inference.sites[node], slots, [inference[port] for port in ports])


def _with_unlisted(case: Case, values: Mapping[str, Any]) -> list[Described]:
    """The inputs, with the required constants that only `attributes` names, and an index type for indices."""
    unlisted = [
        Described(port, port.name, None, DataType.DT_INT32 if port.types <= TensorType.INTEGER else None)
        for port in case.operator.inputs
        if port.kind == "required" and port.name in values and case.input(port.name) is None
    ]
    inputs = []
    for each in (*case.inputs, *unlisted):
        if each.name in values and each.port.types == TensorType.INDEX and each.dtype not in TensorType.INDEX:
            each = replace(each, dtype=DataType.DT_INT32)  # one type was given for all the inputs
        inputs.append(each)
    return inputs


def _constant(described: Described, value: Any) -> Tensor:
    try:
        numbers = np.array(value, object)
        if described.shape is not None and numbers.size == described.size:
            numbers = numbers.reshape(described.shape)
        elif described.shape is not None and numbers.ndim == 0:
            numbers = np.broadcast_to(numbers, described.shape)
        dtype = DataType.DT_FLOAT if described.dtype is None else described.dtype
        array = as_type(numbers.ravel().tolist(), dtype).reshape(numbers.shape)
    except (TypeError, ValueError, OverflowError):
        raise GeError(f"input {described.name!r} is given {value!r:.80}, which is no tensor") from None
    return Tensor.wrap(array, dtype, TensorDesc(array.shape, data_type=dtype))


def _for_variant(case: Case, described: Described, source: Node, graph: Graph) -> Port:
    wanted = case.outputs[0].dtype if case.outputs else None
    if wanted is DataType.DT_FLOAT and described.dtype in _FLOAT32_VARIANTS.get(case.operator.type, ()):
        return _converted(source, wanted, graph)
    if wanted is DataType.DT_INT32 and _is_float64_range(case):
        return _converted(source, wanted, graph)
    return Port(source)


def _is_float64_range(case: Case) -> bool:
    """Such a kernel has a narrower output: it truncates the bounds for int32, and else rounds the result."""
    return case.operator.type == "Range" and all(each.dtype is DataType.DT_DOUBLE for each in case.inputs)


def _converted(source: Node, dtype: DataType, graph: Graph) -> Port:
    cast = make_node("Cast", f"{source.name}_{dtypes.name(dtype)}", [Port(source)], {"dst_type": dtype})
    return Port(graph.add_node(cast))


def _describe_ports(case: Case, node: Node) -> None:
    """Put the row's formats on the node. An output's shape goes there only where a layout needs it."""
    for each in case.inputs:
        if (desc := each.desc()).format is not Format.FORMAT_ND:
            node.input_descs[node.input_names.index(each.name)] = desc
    for each in case.outputs:
        desc, slot = each.desc(), node.output_names.index(each.name)
        if each.shape is not None and (is_blocked(desc.format) or node.type == "TransData"):
            node.output_descs[slot] = desc
        elif not is_blocked(desc.format):
            node.output_descs[slot].format = desc.format


def largest_tensor(case: Case) -> tuple[str, int]:
    """The name of the tensor with the most elements, and their number."""
    sizes = ((each.name, max(each.size, math.prod(each.dims))) for each in (*case.inputs, *case.outputs))
    return max(sizes, key=lambda pair: pair[1], default=("", 0))


def check_held(case: Case) -> None:
    """Raise `UnsupportedError` for a type that no array can hold."""
    for each in (*case.inputs, *case.outputs):
        if each.dtype is DataType.DT_UINT1:
            raise UnsupportedError("uint1 masks, which tables pack eight to an element, are not implemented")
        if each.dtype is not None:
            dtypes.to_numpy(each.dtype)

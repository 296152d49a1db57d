"""The graph of a case: one operator, fed by Data nodes and constants."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..compiler.inference import Inference
from ..error import GeError, UnsupportedError
from ..graph import DataType, Format, Graph, Node, Port, Tensor, TensorDesc, dtypes
from ..graph.layouts import is_blocked
from ..graph.shape import UNKNOWN_RANK, describe, fits
from ..registry import Site, Spec, TensorType, holds
from ..registry.holds import Clues, Size
from ..registry.nodes import make_node
from ..session.drawing import as_type
from .attributes import sort_attributes
from .case import Case, CaseTensor


@dataclass(frozen=True)
class CaseGraph:
    graph: Graph
    site: Site
    fed: dict[int, CaseTensor]  # by the node's input slot, in the order of the graph's inputs
    results: list[Spec]  # as inferred, one for each of the case's outputs


def build(case: Case, name: str) -> CaseGraph:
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
        is_open = index in case.unknown_shapes or said.port.holds is holds.VARIABLE_LENGTH
        shape_agrees = is_open or fits(spec.shape or (1,), shape or (1,))
        if not shape_agrees or spec.dtype not in (dtype, DataType.DT_UNDEFINED):
            raise GeError(f"output {said.name!r} is {spec}, but the row says {describe(dtype, shape)}")


def _build(case: Case, name: str, attrs: Mapping[str, Any], values: Mapping[str, Any]) -> CaseGraph:
    graph, operator = Graph(name), case.operator
    sources: dict[str, list[Port]] = {port.name: [] for port in operator.inputs}
    fed: dict[str, CaseTensor] = {}
    for each in _with_unlisted(case, values):
        if each.name in values:
            value = _constant(each, values[each.name])
            source = graph.add_node(make_node("Const", each.name, attrs={"value": value}))
        else:
            source = graph.add_node(make_node("Data", each.name, attrs={"index": len(fed)}))
            source.update_output_desc(0, each.desc())
            fed[each.name] = each
        if each.port.name in operator.updates and not operator.outputs:
            source = _assigned(graph, each, source)
        sources[each.port.name].append(Port(source))
    inputs = [
        sources[port.name] if port.kind == "dynamic" else next(iter(sources[port.name]), None)
        for port in operator.inputs
    ]
    counts = [
        sum(each.port is port for each in case.outputs) for port in operator.outputs if port.kind == "dynamic"
    ]
    node = graph.add_node(make_node(operator.type, operator.type, inputs, attrs, output_counts=counts))
    _describe_ports(case, node)
    ports = [_result(graph, node, each) for each in case.outputs]
    if not ports:
        raise GeError("the row has no output to check")
    graph.set_output_ports(ports)
    inference = Inference(check_types=True).visit(graph)
    slots = {node.input_names.index(name): each for name, each in fed.items()}
    return CaseGraph(graph, inference.sites[node], slots, [inference[port] for port in ports])


def _assigned(graph: Graph, tensor: CaseTensor, value: Node) -> Node:
    """A variable that holds `value`, for the operator to update."""
    variable = graph.add_node(make_node("Variable", f"{tensor.name}_variable"))
    variable.update_output_desc(0, tensor.desc())
    return graph.add_node(make_node("Assign", f"{tensor.name}_assign", [Port(variable), Port(value)]))


def _result(graph: Graph, node: Node, tensor: CaseTensor) -> Port:
    """An output of `node`, or what an input that it updates holds afterwards."""
    if node.outputs:
        return Port(node, node.output_names.index(tensor.name))
    if tensor.name not in node.input_names:
        raise GeError(f"the row has a result for {tensor.name!r}, but no such input")
    updated = node.inputs[node.input_names.index(tensor.name)]
    read = graph.add_node(make_node("Identity", f"{tensor.name}_updated", [updated]))
    read.set_control_inputs([node])
    return Port(read)


def _with_unlisted(case: Case, values: Mapping[str, Any]) -> list[CaseTensor]:
    """The inputs, with the required constants that only `attributes` names, and an index type for indices."""
    unlisted = [
        CaseTensor(port, port.name, None, DataType.DT_INT32 if port.types <= TensorType.INTEGER else None)
        for port in case.operator.inputs
        if port.kind == "required" and port.name in values and case.input(port.name) is None
    ]
    inputs = []
    for each in (*case.inputs, *unlisted):
        if each.name in values and each.port.types == TensorType.INDEX and each.dtype not in TensorType.INDEX:
            each = replace(each, dtype=DataType.DT_INT32)  # one type was given for all the inputs
        inputs.append(each)
    return inputs


def _constant(tensor: CaseTensor, value: Any) -> Tensor:
    try:
        numbers = np.array(value, object)
        if tensor.shape is not None and numbers.size == tensor.size:
            numbers = numbers.reshape(tensor.shape)
        elif tensor.shape is not None and numbers.ndim == 0:
            numbers = np.broadcast_to(numbers, tensor.shape)
        dtype = DataType.DT_FLOAT if tensor.dtype is None else tensor.dtype
        array = as_type(numbers.ravel().tolist(), dtype).reshape(numbers.shape)
    except (TypeError, ValueError, OverflowError):
        raise GeError(f"input {tensor.name!r} is given {value!r:.80}, which is no tensor") from None
    return Tensor.wrap(array, dtype, TensorDesc(array.shape, data_type=dtype))


def _describe_ports(case: Case, node: Node) -> None:
    """Put the row's types and formats on the node. An output's shape goes there only if a layout needs it."""
    for slot, source in enumerate(node.inputs):
        if source is not None and "value" in source.node.attrs:
            node.input_descs[slot].data_type = source.node.attrs["value"].data_type
    for each in case.inputs:
        desc, slot = each.desc(), node.input_names.index(each.name)
        if desc.format is not Format.FORMAT_ND or node.input_descs[slot].data_type is DataType.DT_UNDEFINED:
            node.input_descs[slot] = desc
    for each in case.outputs if node.outputs else ():
        desc, slot = each.desc(), node.output_names.index(each.name)
        if each.shape is not None and (is_blocked(desc.format) or node.type == "TransData"):
            node.output_descs[slot] = desc
        elif not is_blocked(desc.format):
            node.output_descs[slot] = TensorDesc(UNKNOWN_RANK, desc.format, desc.data_type)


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


_MOST_GUESSES = 256
_LONGEST_GUESS = 2**20  # elements: sorted segment ids have one for each row of the data


def guesses(case: Case, attrs: Mapping[str, Any], given: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Values to try for such inputs, by port, beside those that are `given`. There is at least one guess."""
    options = {
        each.name: _options(case, each, size, attrs)
        for each in case.inputs
        if isinstance(size := each.port.holds, Size) and size.guesses and each.name not in given
    }
    for values in itertools.islice(itertools.product(*options.values()), _MOST_GUESSES):
        yield {**given, **dict(zip(options, values, strict=True))}


def _options(case: Case, wanted: CaseTensor, size: Size, attrs: Mapping[str, Any]) -> list[Any]:
    low, high, _ = wanted.range
    if low == high and wanted.size == 1 and not size.is_implied:
        return [low]
    x = next((each for each in case.inputs if not isinstance(each.port.holds, Size)), case.inputs[0])
    clues = Clues(x.dims, [each.dims for each in case.outputs], wanted.size, attrs)
    try:
        found = size.guesses(clues) if size.guesses and wanted.size <= _LONGEST_GUESS else ()
        return list(map(tuple, itertools.islice(found, _MOST_GUESSES))) or [max(low, 0)]
    except (ValueError, IndexError):
        return [max(low, 0)]  # the row's shapes contradict each other, which the operator's rule will say

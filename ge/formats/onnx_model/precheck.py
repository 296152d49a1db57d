"""Checking and ordering a model's nodes before any is imported."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeAlias

from onnx import FunctionProto, NodeProto

from ...error import GeError
from ...graph.limits import MAX_NESTING, MAX_NODES
from .op_schemas import domain_of, find_schema, opsets_of

FunctionKey: TypeAlias = tuple[str, str, str]  # domain, name, overload


def key_of(node: NodeProto) -> FunctionKey:
    return domain_of(node), node.op_type, node.overload


def label_of(node: NodeProto) -> str:
    """The node's operator, escaped for printing."""
    return repr(".".join(map(str, filter(None, [domain_of(node), node.op_type]))))[1:-1]


def all_nodes(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
    """These nodes and those of the graphs nested in them."""
    queue = list(nodes)
    for node in queue:
        yield node
        queue += (inner for attribute in node.attribute for inner in attribute.g.node)


def in_run_order(nodes: Sequence[NodeProto]) -> Sequence[NodeProto]:
    """ONNX asks for the nodes in this order, but tools that edit models often append theirs."""
    producers = {name: index for index, node in enumerate(nodes) for name in node.output if name}
    needs = {
        index: [producers[name] for inner in all_nodes([node]) for name in inner.input if name in producers]
        for index, node in enumerate(nodes)
    }
    if all(maker < index for index in needs for maker in needs[index]):
        return nodes
    try:
        return [nodes[index] for index in TopologicalSorter(needs).static_order()]
    except CycleError:
        # A subgraph may reuse a later name. If the cycle is real, the import says which input is missing.
        return nodes


class Precheck:
    """Counts the operators that cannot be imported, and refuses functions that expand without bound."""

    def __init__(self, functions: Mapping[FunctionKey, FunctionProto]) -> None:
        self.unsupported: Counter[str] = Counter()
        self._functions = functions
        self._sizes: dict[FunctionKey, int] = {}

    def visit(self, nodes: Iterable[NodeProto], opsets: Mapping[str, int], depth: int = 0) -> int:
        """The number of nodes once the model's own functions are expanded."""
        if depth > MAX_NESTING:
            raise GeError(f"functions call themselves, or nest deeper than the limit of {MAX_NESTING}")
        size = 0
        for node in all_nodes(nodes):
            key = key_of(node)
            if key in self._functions and key not in self._sizes:
                function = self._functions[key]
                inner = {**opsets, **opsets_of(function.opset_import)}
                self._sizes[key] = self.visit(function.node, inner, depth + 1)
            elif key not in self._functions:
                self._check(node, opsets)
            size += 1 + self._sizes.get(key, 0)
        if size > MAX_NODES:
            raise GeError(f"the model expands to more than the limit of {MAX_NODES:,} nodes")
        return size

    def _check(self, node: NodeProto, opsets: Mapping[str, int]) -> None:
        domain = domain_of(node)
        if find_schema(domain, node.op_type, opset := opsets.get(domain, 0)) is None:
            exists_in_other_opset = any(find_schema(domain, node.op_type, other) for other in (9, 2**30))
            self.unsupported[label_of(node) + (f" of opset {opset}" if exists_in_other_opset else "")] += 1

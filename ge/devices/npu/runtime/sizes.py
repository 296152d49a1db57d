"""Outputs whose shapes depend on values, and so may change when those are rounded."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from ....compiler.compile import Compiler
from ....compiler.executor import Execution, read
from ....compiler.origins import described, user_name
from ....compiler.plan import Plan, Signature
from ....error import GeError
from ....graph import Graph, Tensor
from ....graph.dtypes import Array
from ....graph.node import STATE_TYPES
from ....registry import catalog
from ....registry.settings import Settings
from ...device import NumpyDevice
from .. import marks
from ..findings import Finding

_CACHED_PLANS = 4


class SizeCheck:
    """Runs a graph again in its declared types, if only a run can tell the shapes of its outputs."""

    def __init__(self, graph: Graph, options: Mapping[str, str]) -> None:
        self._graph, self._options = graph, options
        self._plan = lru_cache(_CACHED_PLANS)(self._declared_plan)

    def findings(self, plan: Plan, arrays: Sequence[Array], outputs: Sequence[Tensor]) -> list[Finding]:
        is_static = all(spec.is_static for spec in plan.output_specs)
        if is_static or not plan.inputs or not _is_worth_repeating(plan.graph):
            return []
        specs = (site.output for _, _, site in sorted(plan.inputs, key=lambda entry: entry[0]))
        signature = tuple((spec.dtype, spec.shape, spec.format) for spec in specs)
        try:
            expected = Execution({}).run(self._plan(signature, plan.inputs[0][2].settings), arrays)
        except GeError:
            return []  # there is nothing to compare with, and the user's own run has succeeded
        found = []
        for index, (port, output, value) in enumerate(
            zip(self._graph.outputs, outputs, expected, strict=False)
        ):
            if (shape := list(output.shape)) != (wanted := list(read(value).shape)):
                message = (
                    f"output {index}, of {described(port.node)}, has shape {shape}, but {wanted} "
                    "in the declared types: a rounded value became a size"
                )
                found.append(Finding("size", user_name(port.node), message, 1, nodes=(user_name(port.node),)))
        return found

    def _declared_plan(self, signature: Signature, settings: Settings) -> Plan:
        settings = replace(settings, optimise=False)
        compiler = Compiler(self._graph, NumpyDevice(self._options), self._options, settings, lambda _: False)
        return compiler.compile(signature).make_plan()


def _is_worth_repeating(compiled: Graph) -> bool:
    """Whether the device narrows anything, and a second run can have no effects."""
    nodes = compiled.get_all_nodes()
    if any(node.type in STATE_TYPES or not catalog.require(node.type).is_builtin for node in nodes):
        return False
    return any(node.attrs.get(marks.PRECISION) not in (None, "float32") for node in nodes)

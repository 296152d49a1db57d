"""The findings that only a second run, in the declared types, can confirm."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from ....compiler.compile import Compiler
from ....compiler.executor import Execution, read
from ....compiler.origins import described, user_name
from ....compiler.plan import Plan, Signature
from ....error import GeError
from ....graph import Graph, Tensor, dtypes
from ....graph.dtypes import Array
from ....graph.node import STATE_TYPES
from ....registry import catalog
from ....registry.settings import Settings
from ...device import NumpyDevice
from .. import marks
from ..findings import Finding
from .launch import Launch

_CACHED_PLANS = 4


class Rerun:
    """Runs a graph again if the shapes of its outputs depend on values, or if a node has met a pole."""

    def __init__(self, graph: Graph, options: Mapping[str, str]) -> None:
        self._graph, self._options = graph, options
        self._plan = lru_cache(_CACHED_PLANS)(self._declared_plan)

    def findings(self, launch: Launch, outputs: Sequence[Tensor]) -> Iterator[Finding]:
        plan, pole = launch.plan, launch.pole
        if plan is None or not plan.inputs:
            return
        is_static = all(spec.is_static for spec in plan.output_specs)
        if (is_static and pole is None) or not _is_worth_repeating(plan.graph):
            return
        specs = (site.output for _, _, site in sorted(plan.inputs, key=lambda entry: entry[0]))
        signature = tuple((spec.dtype, spec.shape, spec.format) for spec in specs)
        try:
            values = Execution({}).run(self._plan(signature, plan.inputs[0][2].settings), launch.inputs)
        except GeError:
            return  # there is nothing to compare with, and the user's own run has succeeded
        for index, (port, output, expected) in enumerate(
            zip(self._graph.outputs, outputs, map(read, values), strict=False)
        ):
            if (shape := list(output.shape)) != (wanted := list(expected.shape)):
                message = (
                    f"output {index}, of {described(port.node)}, has shape {shape}, but {wanted} "
                    "in the declared types: a rounded value became a size"
                )
                yield Finding("size", user_name(port.node), message, 1, nodes=(user_name(port.node),))
            elif pole and _is_float(expected) and (np.isfinite(expected) > np.isfinite(output.numpy())).any():
                yield pole

    def _declared_plan(self, signature: Signature, settings: Settings) -> Plan:
        compiler = Compiler(self._graph, NumpyDevice(self._options), self._options, settings, lambda _: False)
        return compiler.compile(signature).make_plan()


def _is_float(array: Array) -> bool:
    return dtypes.is_float(dtypes.from_numpy(array.dtype))


def _is_worth_repeating(compiled: Graph) -> bool:
    """Whether the device narrows anything, and a second run can have no effects."""
    nodes = compiled.get_all_nodes()
    operators = {catalog.require(node) for node in nodes}
    if any(x.type in STATE_TYPES or x.kind == "collective" or not x.is_builtin for x in operators):
        return False
    return any(node.attrs.get(marks.PRECISION) not in (None, "float32") for node in nodes)

"""The npu device: its passes, its planner, and the copies around a run."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any

from ...compiler import storage
from ...compiler.binding import read_only
from ...compiler.inference import Inference
from ...compiler.plan import Plan, Planner, fastest_kernel
from ...compiler.step import Step
from ...error import GeError, did_you_mean
from ...graph import Graph, Placement, Port, Tensor
from ...graph.dtypes import Array
from ...graph.order import run_order
from ...registry import Site, Spec
from ...registry.settings import Settings
from ...registry.site import Kernel
from ..device import Device, Execute, Pass
from . import marks
from .config import Config
from .findings import Finding, announce
from .passes.blocking import choose_layouts, redescribed
from .passes.precision import choose_precision
from .passes.rewriting import separate_subgraphs
from .passes.transposes import fold_transposed_weights
from .passes.weights import convert_weights
from .report import compile_findings, describe, footprint
from .runtime.arena import Arena
from .runtime.arithmetic import ai_core_kernel
from .runtime.launch import launching
from .runtime.transfers import upload


class NpuDevice(Device):
    """Runs a graph as an Ascend chip would: in its precisions, its layouts and its own memory."""

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self.config = Config.of(options)
        self._transposed: dict[Hashable, Tensor] = {}

    def passes(self) -> Sequence[Pass]:
        kernels: Any = self.options.get("ge.run.kernels", Settings.kernels)
        return (
            separate_subgraphs,
            partial(fold_transposed_weights, known=self._transposed),
            partial(choose_precision, config=self.config),
            partial(choose_layouts, chip=self.config.chip),
            partial(convert_weights, saturates=self.config.saturates, settings=Settings(kernels)),
            _tidy,
        )

    def _check(self, graph: Graph) -> None:
        names = {node.name for node in graph.get_all_nodes()} if self.config.kept_names else set()
        for name in sorted(self.config.kept_names - names):
            raise GeError(
                f"ge.run.keepDtype names {name!r}, but {graph} has no such node.{did_you_mean(name, names)}"
            )

    def _describe(self, compiled: Graph, summary: dict[str, Any]) -> None:
        summary |= describe(compiled, self.config)
        for entry, node in zip(summary.get("nodes", ()), compiled.get_all_nodes(), strict=False):
            entry |= {"engine": node.attrs.get(marks.ENGINE), **marks.of(node)}

    def _planner(self, settings: Settings) -> Planner:
        return _NpuPlanner(settings, self)

    def _launch(
        self, plan: Plan, inputs: Sequence[Any], arrays: list[Array], execute: Execute
    ) -> list[Tensor]:
        assert isinstance(plan.planner, _NpuPlanner)
        resident = [
            array if isinstance(given, Tensor) and given.is_on_device else read_only(upload(array))
            for given, array in zip(inputs, arrays, strict=True)
        ]
        with launching() as launch:
            try:
                outputs = execute(plan, inputs, resident)
            finally:
                # An overflow is often why a later node failed.
                announce(plan.planner.findings + launch.findings)
        for output in outputs:
            output.own_desc().set_placement(Placement.PLACEMENT_DEVICE)
        stay = self.options.get("ge.run.outputPlacement") == "device"
        return outputs if stay else [output.to_host() for output in outputs]


class _NpuPlanner(Planner):
    """Checks that the graph fits, binds its nodes to their engines, and gives their results their places."""

    def __init__(self, settings: Settings, device: NpuDevice) -> None:
        super().__init__(settings, device.kernel)
        self._config = device.config
        self.findings: list[Finding] = []

    def plan(self, graph: Graph) -> Plan:
        if refusal := footprint(graph, self._config).refusal(graph, self._config.chip):
            raise GeError(refusal)
        self.findings = compile_findings(graph)
        return super().plan(graph)

    def _steps(self, sites: Sequence[Site], slot_of: Mapping[Port, int], kept: set[int]) -> list[Step]:
        arena = Arena(sites, [port for port, slot in slot_of.items() if slot in kept], self._config)
        return [
            step if step.kernel is None else step._replace(kernel=arena.placing(step.site, step.kernel))
            for step in super()._steps(sites, slot_of, kept)
        ]

    def _bind(self, site: Site) -> Kernel:
        if site.node.attrs.get(marks.ENGINE) == marks.AI_CORE:
            return ai_core_kernel(site, self._config.saturates)
        return storage.on_storage(site, fastest_kernel)


def _tidy(graph: Graph) -> Graph:
    """Put nodes in run order, and make each desc say what its port holds, for whoever reads the graph."""
    for each in graph.walk():
        each.node_set = dict.fromkeys(run_order([*each.inputs, *each.nodes]))
    for node, site in Inference().visit(graph).sites.items():
        # What reads a user's TransData works on the stored array, and must go on doing so.
        reads_storage = site.logical is None and storage.heeds_layouts(node)
        for descs, specs in ((node.input_descs, site.inputs), (node.output_descs, site.outputs)):
            for slot, spec in enumerate(specs):
                if spec is not None:
                    seen = Spec(spec.dtype, spec.shape) if reads_storage and spec.layout else spec
                    descs[slot] = redescribed(descs[slot], seen.to_desc())
    return graph

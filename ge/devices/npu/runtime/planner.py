"""The npu device's two plans for a graph. They give the same bytes and the same findings.

A watched run has every tensor in its layout and in its place in the arena. A run that nobody watches goes by
the graph as it was before layouts were chosen, and leaves each result where its kernel put it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from ....compiler.inference import Inference
from ....compiler.plan import Plan, Planner
from ....compiler.step import Step
from ....error import GeError
from ....graph import Graph, Port
from ....registry import Site, Spec
from ....registry.settings import Settings
from ....registry.site import Kernel
from ....registry.tuning import LARGE
from .. import marks
from ..config import Config
from ..findings import Finding
from ..passes.placement import fallback_findings
from ..passes.weights import constant_findings
from .arena import Arena, Footprint
from .arithmetic import ai_core_kernel

_DeviceKernel = Callable[[Site, Kernel], Kernel]


class EnginePlanner(Planner):
    """Binds each node to its engine. `eager` are the settings for what numpy is slow at, however small."""

    def __init__(
        self, settings: Settings, device_kernel: _DeviceKernel, config: Config, eager: Settings
    ) -> None:
        super().__init__(settings, device_kernel)
        self._config, self._eager = config, eager

    def default_kernel(self, site: Site) -> Kernel:
        if site.node.attrs.get(marks.ENGINE) == marks.AI_CORE:
            return ai_core_kernel(site, self._config, self._eager)
        return super().default_kernel(site)


class NpuPlanner(EnginePlanner):
    """Checks that the graph fits, and places the results of its nodes in an arena.

    `without_layouts` gives, for a compiled graph, the function that compiles it with no layouts.
    """

    def __init__(
        self,
        settings: Settings,
        device_kernel: _DeviceKernel,
        config: Config,
        without_layouts: Callable[[Graph], Callable[[], Graph]],
    ) -> None:
        super().__init__(settings, device_kernel, config, settings)
        self._without_layouts = without_layouts
        self.findings: list[Finding] = []
        self.target = f"{config.chip.name} in {config.mode}"

    def plan(self, graph: Graph, inference: Inference) -> Plan:
        if refusal := Footprint.of(graph, inference, self._config).refusal(graph, self._config.chip):
            raise GeError(refusal)
        self.findings = static_findings(graph)
        # numpy converts half types slowly, and a graph that loads numba anyway need not wait for it.
        is_large = any(spec.size >= LARGE for specs in inference.outputs.values() for spec in specs)
        if is_large and self._settings.kernels == "auto":
            self._eager = replace(self._settings, kernels="tuned")
        plan, plain = super().plan(graph, inference), self._without_layouts(graph)
        if self._settings.memory_limit is not None:
            return plan  # what is counted against it includes the padding
        return replace(plan, unwatched=cache(partial(self._unwatched_plan, plain, plan.output_specs)))

    def _unwatched_plan(self, compile: Callable[[], Graph], outputs: list[Spec]) -> Plan:
        """A layout may leave its origin's format on an output, so `outputs` are the other plan's."""
        graph = compile()
        planner = EnginePlanner(self._settings, self._device_kernel, self._config, self._eager)
        return replace(planner.plan(graph, Inference(self._settings).visit(graph)), output_specs=outputs)

    def steps(self, sites: Sequence[Site], slot_of: Mapping[Port, int], kept: set[int]) -> list[Step]:
        arena = Arena(sites, [port for port, slot in slot_of.items() if slot in kept], self._config)
        return [
            step if step.kernel is None else step._replace(kernel=arena.placing(step.site, step.kernel))
            for step in super().steps(sites, slot_of, kept)
        ]

    def _bind(self, site: Site) -> Kernel:
        """At the first call, since a plan that is never watched would widen its weights for nothing."""
        bound = cache(partial(super()._bind, site))
        return lambda *arrays: bound()(*arrays)


def static_findings(compiled: Graph) -> list[Finding]:
    """The findings that hold whatever the inputs are."""
    return constant_findings(compiled) + fallback_findings(compiled)

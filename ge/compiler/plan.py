"""A graph compiled for inputs of one signature: steps in run order, over numbered slots."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

from ..graph import DataType, Format, Graph, Node, Port
from ..graph.forking import cached_property
from ..graph.node import CONST_TYPES, INPUT_TYPES, STATE_TYPES, VARIABLE_TYPES
from ..graph.order import run_order
from ..registry import Site, Spec
from ..registry.settings import Settings
from ..registry.site import Kernel
from ..registry.tuning import tuned_kernel
from . import storage
from .binding import read_only, reference_kernel
from .checking import check_memory, check_scratch
from .inference import Inference, argument_indexes, result_ports
from .origins import at_node
from .step import Step
from .ufuncs import UfuncKernel, ufunc_kernel

if TYPE_CHECKING:
    from .passes.pipeline import Optimiser

Signature: TypeAlias = tuple[tuple[DataType, tuple[int, ...], Format], ...]

ABSENT = 0  # the slot that an unconnected input reads; it holds None
_SUBGRAPH_PLANS = 256
_STATEFUL_TYPES = STATE_TYPES | {"Switch"}


@dataclass(frozen=True)
class Plan:
    graph: Graph
    planner: "Planner"
    steps: list[Step]
    slots: list[Any]  # as a run starts: the constants, and None elsewhere
    inputs: list[tuple[int, int, Site]]  # for each Data: the argument that it reads, its slot, its site
    constants: list[tuple[int, Site]]
    outputs: list[int]
    output_specs: list[Spec]
    is_straight: bool  # no state, no branches, no subgraphs, and no memory to count while it runs
    unwatched: Callable[[], "Plan"] | None = None  # gives a device's faster plan of the same results

    @cached_property
    def quick_steps(self) -> list[Step]:
        """The steps of a straight plan, for a run without watchers."""
        if sum(type(step.kernel) is UfuncKernel for step in self.steps) < 2:
            return self.steps
        from .fast_paths import with_fast_paths

        return with_fast_paths(self.steps, self.slots)


class Planner:
    """Makes the plan of one compiled graph, and of its subgraphs as a run reaches them."""

    def __init__(self, settings: Settings, device_kernel: Callable[[Site, Kernel], Kernel]) -> None:
        self.optimiser: Optimiser | None = None  # for the subgraphs, which are compiled late
        # Alike nodes of unknown shapes, as in the layers of a model, may bind one kernel between them.
        self.shared_kernels: dict[Hashable, Kernel] | None = None
        self._settings = settings
        self._device_kernel = device_kernel
        self.subgraph_plan = lru_cache(_SUBGRAPH_PLANS)(self._subgraph_plan)

    def plan(self, graph: Graph, inference: Inference) -> Plan:
        """Plan a graph whose Data nodes declare exactly what they will be fed."""
        arguments = {node: index for index, node in enumerate(graph.inputs)}
        plan = self._plan(graph, inference, arguments, graph.outputs)
        # Each output is handed over as a tensor of its own, even where they are one, or an input.
        check_memory(sum(spec.nbytes for spec in plan.output_specs), self._settings)
        return plan

    def default_kernel(self, site: Site) -> Kernel:
        """What the device's `kernel` hook is offered."""
        return storage.on_storage(site, fastest_kernel)

    def _subgraph_plan(self, graph: Graph, parent: Node, signature: Signature) -> Plan:
        if self.optimiser is not None:
            graph = graph.clone(shares_descs=True)
        arguments = argument_indexes(graph, parent, len(signature))
        specs = {node: Spec(*signature[index]) for node, index in arguments.items()}
        inference = Inference(self._settings).visit(graph, specs)
        if self.optimiser is not None:
            self.optimiser.optimise(graph, inference, is_subgraph=True)
        return self._plan(graph, inference, arguments, result_ports(graph))

    def _plan(
        self, graph: Graph, inference: Inference, arguments: Mapping[Node, int], results: Sequence[Port]
    ) -> Plan:
        sites = [inference.sites[node] for node in run_order(graph.nodes) if node.type != "NetOutput"]
        ports = (port for site in sites for port in site.node.outputs)
        slot_of = {port: slot for slot, port in enumerate(ports, ABSENT + 1)}
        slots: list[Any] = [None] * (len(slot_of) + 1)
        inputs, constants, computed = [], [], []
        # A constant that waits for a branch is part of it, and exists only if the branch is taken.
        has_branches = any(site.node.type == "Switch" for site in sites)
        for site in sites:
            if site.node.type in INPUT_TYPES:
                inputs.append((arguments[site.node], slot_of[Port(site.node)], site))
            elif has_branches and site.node.control_inputs:
                computed.append(site)
            elif site.node.type in CONST_TYPES and site.output.value is not None:
                constants.append((slot_of[Port(site.node)], site))
                slots[slot_of[Port(site.node)]] = read_only(site.output.value)
            else:
                computed.append(site)
        outputs = [slot_of[port] for port in results]
        steps = self.steps(computed, slot_of, set(outputs))
        is_straight = not any(site.node.type in _STATEFUL_TYPES or site.node.subgraphs for site in sites)
        if self._settings.memory_limit is not None:
            is_straight &= all(spec.is_static for site in sites for spec in site.outputs)
        specs = [inference[port] for port in results]
        return Plan(graph, self, steps, slots, inputs, constants, outputs, specs, is_straight)

    def steps(self, sites: Sequence[Site], slot_of: Mapping[Port, int], kept: set[int]) -> list[Step]:
        """A step for each site. A slot is freed after its last use, unless it is `kept`."""
        reads = [tuple(slot_of[port] if port else ABSENT for port in site.node.inputs) for site in sites]
        writes = [tuple(slot_of[port] for port in site.node.outputs) for site in sites]
        last_use = {slot: at for at in range(len(sites)) for slot in reads[at] + writes[at]}
        steps = []
        sizes: dict[int, int] = {}
        live = peak = 0
        for at, site in enumerate(sites):
            sizes.update(zip(writes[at], (spec.nbytes for spec in site.outputs), strict=True))
            live += sum(sizes[slot] for slot in writes[at])
            touched = dict.fromkeys(reads[at] + writes[at])
            frees = tuple(
                slot for slot in touched if slot in sizes and last_use[slot] == at and slot not in kept
            )
            try:
                if live > peak:
                    check_memory(peak := live, self._settings)
                steps.append(Step(self._kernel(site), reads[at], writes[at], frees, site))
            except Exception as error:
                raise at_node(site.node, error) from error
            live -= sum(sizes[slot] for slot in frees)
        return steps

    def _kernel(self, site: Site) -> Kernel | None:
        if site.node.type in VARIABLE_TYPES or site.node.subgraphs:
            return None
        if all(spec is None or spec.is_static for spec in (*site.inputs, *site.outputs)):
            return self._bind(site)
        from .dynamic import DynamicKernel, likeness

        kernel = DynamicKernel(site, self._bind)
        if self.shared_kernels is None:
            return kernel
        return self.shared_kernels.setdefault(likeness(site), kernel)

    def _bind(self, site: Site) -> Kernel:
        return self._device_kernel(site, self.default_kernel(site))


def fastest_kernel(site: Site) -> Kernel:
    """The tuned kernel for a site, or else the reference one."""
    reference = ufunc_kernel(site) or reference_kernel(site)
    tuned = tuned_kernel(site, reference)
    check_scratch(site, is_tuned=tuned is not None or type(reference) is UfuncKernel)
    return tuned or reference

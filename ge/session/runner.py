"""One graph on one device: compiled for each signature of inputs, and run."""

import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..compiler.binding import read_only
from ..compiler.checking import check_has_weights, check_supported
from ..compiler.executor import Execution, Watcher, execute_straight, read
from ..compiler.inference import Inference
from ..compiler.passes.dead_nodes import remove_dead_nodes
from ..compiler.passes.float64 import compute_in_float64
from ..compiler.plan import Plan, Planner, Signature
from ..compiler.state import Cell, Variables
from ..devices.device import find_device
from ..devices.numpy import NumpyDevice
from ..formats.graphs.weights import attach_weights
from ..graph import Graph, Node, Tensor
from ..graph.casting import cast
from ..graph.collector import collector_paused
from ..graph.dtypes import Array
from ..graph.forking import cached_property
from ..graph.node import INPUT_TYPES, VARIABLE_TYPES
from . import feeding
from .options import device_name, settings_of, warn_of_npu_options

if TYPE_CHECKING:
    from ..compiler.passes.pipeline import Optimiser
    from .operator_dumps import ContainerDump

_CACHED_PLANS = 16
_ENDS = INPUT_TYPES | {"NetOutput"}


class Runner:
    """Runs a copy of `graph`, with `options` that have been checked.

    `observed` tells which nodes a watcher must see as they are written: passes leave those in place.
    """

    def __init__(
        self,
        graph: Graph,
        options: Mapping[str, str],
        variables: Variables | None = None,
        observed: Callable[[Node], bool] = lambda node: False,
    ) -> None:
        warn_of_npu_options(options)
        self.graph = graph.copy()
        self.options = {**options, "ge.run.device": device_name(options)}
        self.settings = settings_of(options)
        self.device = find_device(device_name(options))(self.options)
        self._is_numpy = type(self.device) is NumpyDevice
        self.plan = lru_cache(_CACHED_PLANS)(self._plan)
        self._variables = variables or Variables()
        self._observed = observed
        self._containers: ContainerDump | None = None
        if options.get("ge.exec.enableDump") == "1":
            from . import operator_dumps as containers

            dump = self._containers = containers.ContainerDump(self.graph, options)
            self._observed = lambda node: observed(node) or dump.observes(node)

    def run(self, inputs: Any, watchers: Sequence[Watcher] = ()) -> list[Tensor]:
        if self._containers is None:
            return self._run(inputs, watchers)
        with self._containers.step() as dumping:
            return self._run(inputs, [*watchers, *dumping])

    @np.errstate(all="ignore")  # as a decorator, it costs half of what `with` does
    def _run(self, inputs: Any, watchers: Sequence[Watcher]) -> list[Tensor]:
        if type(inputs) is not list:
            inputs = feeding.in_feed_order(inputs, self._inputs)
        arrays, signature = feeding.take(inputs)
        plan = self.plan(signature)
        for index in self._sizes:
            arrays[index] = arrays[index].reshape(())
        if self.settings.float64:
            for index, _, site in plan.inputs:
                arrays[index] = read_only(cast(arrays[index], site.output.dtype))
        if plan.is_straight and not watchers:
            return self.device._launch(plan, inputs, arrays, _run_straight)
        return self.device._launch(plan, inputs, arrays, partial(self._run_with_state, watchers=watchers))

    def check(self) -> Graph:
        """Refuse a graph that no inputs could make run, and return the part of it that does run."""
        check_has_weights(self._runnable)
        return self._runnable

    def compile(self, signature: Signature | None = None) -> Graph:
        """The graph that the device runs, for inputs of this signature or else as they are declared."""
        graph, _ = self._inferred(signature)
        for rewrite in self.device.passes():
            graph = rewrite(graph)
        return graph

    def _inferred(self, signature: Signature | None) -> tuple[Graph, Inference]:
        graph = self._runnable.clone(shares_descs=self._is_numpy and not self.settings.float64)
        if signature is not None:
            feeding.declare_inputs(graph, signature)
        inference = Inference(self.settings, check_types=True).visit(graph)
        inference.check_types = False
        if self.settings.float64:
            inference = Inference(self.settings).visit(compute_in_float64(graph))
        return graph, inference

    @collector_paused()
    def _plan(self, signature: Signature) -> Plan:
        self.check()
        if not self._is_numpy:
            # Any other device gives each of the user's nodes a meaning of its own, so none is optimised away.
            return self.device._planner(self.settings).plan(self.compile(signature))
        planner = Planner(self.settings, self.device.kernel, self._optimiser)
        plan = planner.plan_inferred(*self._inferred(signature))
        weakref.finalize(plan, _break_cycles, plan.graph).atexit = False
        return plan

    @cached_property
    def _optimiser(self) -> "Optimiser | None":
        operators = [node for node in self._runnable.get_all_nodes() if node.type not in _ENDS]
        if not self.settings.optimise or len(operators) < 2:
            return None
        from ..compiler.passes.pipeline import Optimiser

        has_state = self._has_variables or any(node.type == "RefData" for node in self._inputs)
        return Optimiser(self._observed, has_state)

    @cached_property
    @collector_paused()
    def _runnable(self) -> Graph:
        """The part of compiling that no input affects."""
        check_supported(self.graph)
        self.device._check(self.graph)
        graph = remove_dead_nodes(self.graph.clone(shares_descs=True))
        attach_weights(graph, self.options.get("ge.run.weightsDir"), self.options.get("ge.exec.value_bins"))
        return graph

    @cached_property
    def _inputs(self) -> list[Node]:
        return self.graph.inputs

    @cached_property
    def _sizes(self) -> list[int]:
        return [index for index, node in enumerate(self._inputs) if feeding.may_be_size(node)]

    @cached_property
    def _has_variables(self) -> bool:
        return any(node.type in VARIABLE_TYPES for node in self.graph.get_all_nodes())

    def _run_with_state(
        self, plan: Plan, inputs: Sequence[Any], arrays: Sequence[Array], watchers: Sequence[Watcher]
    ) -> list[Tensor]:
        arguments = [
            Cell(node.name, array) if node.type == "RefData" else array
            for node, array in zip(self._inputs, arrays, strict=True)
        ]
        # A graph without variables need not wait for those that have them.
        with (self._variables if self._has_variables else Variables()).transaction() as variables:
            results = Execution(variables, watchers).run(plan, arguments)
            outputs = feeding.hand_over([read(result) for result in results], plan.output_specs)
            for node, given, argument in zip(self._inputs, inputs, arguments, strict=True):
                if isinstance(argument, Cell) and argument.is_written:
                    feeding.write_back(node, given, argument.read())
        return outputs


def _break_cycles(graph: Graph) -> None:
    """Let a plan's graph go with the plan. Left to the cycle collector, a hundred might pile up first."""
    for node in graph.get_all_nodes():
        node.use_counts.clear()


def _run_straight(plan: Plan, inputs: Sequence[Any], arrays: Sequence[Array]) -> list[Tensor]:
    return feeding.hand_over(execute_straight(plan, arrays), plan.output_specs)

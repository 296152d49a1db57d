"""One graph on one device: compiled for each signature of inputs, and run."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ..compiler.aliasing import mark_updated_inputs
from ..compiler.binding import read_only
from ..compiler.checking import check_has_weights, check_memory
from ..compiler.compile import Compiler, may_be_size
from ..compiler.executor import Execution, Watcher, execute_straight, read
from ..compiler.plan import Plan, Signature
from ..compiler.state import Cell, Variables
from ..compiler.workload import serial_blas
from ..devices.device import find_device
from ..graph import Graph, Node, Tensor
from ..graph.casting import cast
from ..graph.collector import collector_paused
from ..graph.dtypes import Array
from ..graph.forking import cached_property
from ..graph.node import VARIABLE_TYPES, complete_input
from . import feeding
from .options import device_name, over_defaults, settings_of, split_interface, warn_of_npu_options

if TYPE_CHECKING:
    from .operator_dumps import ContainerDump

_CACHED_PLANS = 16


class Runner:
    """Runs a copy of `graph`, with `options` that have been checked.

    `observed` selects the nodes that a watcher must see as they are written. Passes leave those in place.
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
        for node in self.graph.inputs:
            complete_input(node)
        if interface := split_interface(options)[0]:
            from .interface import adapt

            adapt(self.graph, interface)
        if options.get("ge.run.updateInputs") == "1":
            mark_updated_inputs(self.graph)
        if device_name(options) != "numpy":
            from ..devices.npu.recorded import recorded_options

            options = over_defaults(recorded_options(graph), options)
        self.options = {**options, "ge.run.device": device_name(options)}
        self.settings = settings_of(options)
        self.device = find_device(device_name(options))(self.options)
        self._runtime = self.device.make_runtime()
        self.plan = lru_cache(_CACHED_PLANS)(self._plan)
        self._variables = variables or Variables()
        self._containers: ContainerDump | None = None
        if options.get("ge.exec.enableDump") == "1":
            from . import operator_dumps

            self._containers = operator_dumps.ContainerDump(self.graph, options)
        dump = self._containers
        kept = observed if dump is None else lambda node: observed(node) or dump.observes(node)
        self._compiler = Compiler(self.graph, self.device, self.options, self.settings, kept)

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
        for index in self._size_inputs:
            arrays[index] = arrays[index].reshape(())
        if self.settings.float64:
            for index, _, site in plan.inputs:
                arrays[index] = read_only(cast(arrays[index], site.output.dtype))
        if self.settings.kernels != "once":
            return self._launch(plan, inputs, arrays, watchers)
        with serial_blas(step.site for step in plan.steps):
            return self._launch(plan, inputs, arrays, watchers)

    def _launch(
        self, plan: Plan, inputs: Sequence[Any], arrays: Sequence[Array], watchers: Sequence[Watcher]
    ) -> list[Tensor]:
        if (runtime := self._runtime) is None:
            return self._execute(plan, inputs, arrays, watchers)
        with runtime.launch(plan):
            outputs = self._execute(plan, inputs, runtime.upload(inputs, arrays), watchers)
            return runtime.download(outputs)

    def _execute(
        self, plan: Plan, inputs: Sequence[Any], arrays: Sequence[Array], watchers: Sequence[Watcher]
    ) -> list[Tensor]:
        if plan.unwatched is not None and not watchers:
            plan = plan.unwatched()
        if plan.is_straight and not watchers:
            return feeding.hand_over(execute_straight(plan, arrays), plan.output_specs)
        arguments = [
            feeding.cell_for(node, given, array) if node.type == "RefData" else array
            for node, given, array in zip(self._inputs, inputs, arrays, strict=True)
        ]
        # A graph without variables need not wait for those that have them.
        with (self._variables if self._has_variables else Variables()).transaction() as variables:
            results = [read(result) for result in Execution(variables, watchers).run(plan, arguments)]
            if self.settings.memory_limit is not None:
                check_memory(sum(result.nbytes for result in results), self.settings)
            outputs = feeding.hand_over(results, plan.output_specs)
            for node, given, argument in zip(self._inputs, inputs, arguments, strict=True):
                if isinstance(argument, Cell) and argument.is_written:
                    feeding.write_back(node, given, argument.read())
        return outputs

    def fed_copies(self, inputs: Sequence[Any]) -> list[Any]:
        """`inputs`, with a copy of each that a run may write to."""
        return [
            np.array(x) if node.type == "RefData" else x for node, x in zip(self._inputs, inputs, strict=True)
        ]

    def check(self) -> Graph:
        """Refuse a graph that no inputs could make run, and return the part of it that does run."""
        check_has_weights(self._compiler.prepared)
        return self._compiler.prepared

    def compile(self, signature: Signature | None = None) -> Graph:
        """The graph that the device runs, for inputs of this signature or else as they are declared."""
        return self._compiler.compile(signature).graph

    @collector_paused()
    def _plan(self, signature: Signature) -> Plan:
        return self._compiler.compile(signature).make_plan()

    @cached_property
    def _inputs(self) -> list[Node]:
        return self.graph.inputs

    @cached_property
    def _size_inputs(self) -> list[int]:
        return [index for index, node in enumerate(self._inputs) if may_be_size(node)]

    @cached_property
    def _has_variables(self) -> bool:
        return any(node.type in VARIABLE_TYPES for node in self.graph.get_all_nodes())

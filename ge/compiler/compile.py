"""The path from a user's graph to a plan. It is the same for every device."""

import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ..error import GeError, GeWarning
from ..formats.weights import attach_weights
from ..graph import DataType, Format, Graph, Node, dtypes
from ..graph.collector import collector_paused
from ..graph.forking import cached_property
from ..graph.node import INPUT_TYPES, STATE_TYPES
from ..graph.shape import describe, fits
from ..registry.settings import Settings
from .checking import check_has_weights, check_supported
from .inference import Inference
from .passes.dead_nodes import remove_dead_nodes
from .passes.derived import DerivedConstants
from .plan import Plan, Planner, Signature
from .size_limits import check_sizes
from .workload import is_light_work

if TYPE_CHECKING:
    from .passes.pipeline import Optimiser

_ND = Format.FORMAT_ND
_ENDS = INPUT_TYPES | {"NetOutput"}


class Target(Protocol):
    """What the compiler asks of a device. `Device` explains each member."""

    allows_optional_passes: bool

    def check_graph_options(self, graph: Graph) -> None: ...
    def passes(self) -> Sequence[Callable[[Graph], Graph]]: ...
    def make_planner(self, settings: Settings) -> Planner: ...


class Compiled(NamedTuple):
    graph: Graph
    make_plan: Callable[
        [], Plan
    ]  # left to the caller, since binding kernels is slow and `inspect` needs none


class Compiler:
    """Compiles one graph for one device. The optional passes leave `observed` nodes as they are written."""

    def __init__(
        self,
        graph: Graph,
        device: Target,
        options: Mapping[str, str],
        settings: Settings,
        observed: Callable[[Node], bool],
    ) -> None:
        self._graph, self._device, self._observed = graph, device, observed
        self._options, self._settings = options, settings
        self._derived = DerivedConstants()
        self._planned: dict[Graph, weakref.ref[Plan]] = {}

    @cached_property
    @collector_paused()
    def prepared(self) -> Graph:
        """The first steps, which no input affects: check, prune, and load the weights."""
        check_supported(self._graph)
        self._device.check_graph_options(self._graph)
        graph = remove_dead_nodes(self._graph.clone(shares_descs=True))
        attach_weights(graph, self._options.get("ge.run.weightsDir"), self._options.get("ge.exec.value_bins"))
        return graph

    def compile(self, signature: Signature | None) -> Compiled:
        """Compile for inputs of this signature. With None, for the declared inputs, and not to be run."""
        settings, device_passes = self._settings, list(self._device.passes())
        graph = self._source.clone(shares_descs=not device_passes and not settings.float64)
        if signature is not None:
            check_has_weights(graph)
            _declare_inputs(graph, signature)

        inference = Inference(settings, check_types=True).visit(graph)
        inference.check_types = False  # passes may leave types that an operator does not declare

        if settings.kernels == "once":
            is_light = is_light_work(inference.sites.values(), is_simulated=bool(device_passes))
            settings = inference.settings = replace(settings, kernels="reference" if is_light else "auto")
            for site in inference.sites.values():
                site.settings = (site.logical or site).settings = settings

        if settings.float64:
            from .passes.float64 import compute_in_float64

            inference = Inference(settings).visit(compute_in_float64(graph, inference, self._derived))

        if device_passes:
            for device_pass in device_passes:
                graph = device_pass(graph)
            inference = Inference(settings, lenient=signature is None).visit(graph)

        if self._optimiser is not None:
            self._optimiser.optimise(graph, inference)

        def make_plan() -> Plan:
            self._free_unused_graphs()
            planner = self._device.make_planner(settings)
            planner.optimiser = self._optimiser
            plan = planner.plan(graph, inference)
            if not device_passes:  # a device's pass may still hold the graph
                self._planned[graph] = weakref.ref(plan)
            return plan

        return Compiled(graph, make_plan)

    def _free_unused_graphs(self) -> None:
        """Break the cycles in the graphs of dropped plans. The collector might let a hundred pile up."""
        for graph, plan in self._planned.copy().items():
            if plan() is None and self._planned.pop(graph, None) is not None:
                for node in graph.get_all_nodes():
                    node.use_counts.clear()

    @cached_property
    def _source(self) -> Graph:
        """What each signature starts from."""
        if self._optimiser is None:
            return self.prepared
        from .passes.equal_constants import merge_equal_constants

        return merge_equal_constants(self.prepared.clone(shares_descs=True), self._observed)

    @cached_property
    def _optimiser(self) -> "Optimiser | None":
        """None if the optional passes are off, or the graph is too small to be worth importing them."""
        operators = [node for node in self.prepared.get_all_nodes() if node.type not in _ENDS]
        is_wanted = self._settings.optimise and self._device.allows_optional_passes
        if not is_wanted or len(operators) < 2:
            return None
        from .passes.pipeline import Optimiser

        has_state = any(node.type in STATE_TYPES for node in self._graph.get_all_nodes())
        return Optimiser(self._observed, has_state, self._derived)


def may_be_size(node: Node) -> bool:
    """torchair declares the size of a dynamic dim as an int64 scalar, but feeds it as a vector of one."""
    desc = node.get_output_desc(0)
    return desc.data_type is DataType.DT_INT64 and tuple(desc.shape) == ()


def _declare_inputs(graph: Graph, signature: Signature) -> None:
    """Check a signature against the Data nodes, and make them declare exactly that."""
    nodes = graph.inputs
    if len(signature) != len(nodes):
        names = ", ".join(repr(node.name) for node in nodes[:8]) + (", ..." if len(nodes) > 8 else "")
        raise GeError(f"{graph} takes {len(nodes)} inputs ({names}), but was given {len(signature)}")
    for index, (node, (dtype, shape, format)) in enumerate(zip(nodes, signature, strict=True)):
        desc = node.get_output_desc(0)
        if shape == (1,) and may_be_size(node):
            shape = ()
        declared = dtype if desc.data_type is DataType.DT_UNDEFINED else desc.data_type
        found = f"input {index} ({node.name!r}) is {describe(dtype, shape)}"
        mismatch = f"{found}, but the graph declares {describe(declared, desc.shape)}"
        if dtypes.to_numpy(declared) != dtypes.to_numpy(dtype):
            raise GeError(f"{mismatch}. Nothing is cast silently: use astype")
        if not fits(shape, desc.shape):
            raise GeError(mismatch)
        if _ND not in (format, desc.format) and format is not desc.format:
            raise GeError(f"{found} in {format.name}, but the graph declares {desc.format.name}")
        if desc.origin_shape == desc.shape:
            desc.given_origin_shape = None
        desc.set_data_type(declared).set_shape(shape)
        if format is not _ND:
            desc.set_format(format)
        if desc.format is Format.FORMAT_FRACTAL_NZ and len(shape) < 4:
            # GE's own examples label plain matrices so.
            message = f"{found}, too few dims for FRACTAL_NZ, so its values are taken in row-major order"
            warnings.warn(message, GeWarning, stacklevel=2)
            desc.set_format(_ND).set_origin_format(_ND)
        node.update_output_desc(0, desc)
    check_sizes(nodes)

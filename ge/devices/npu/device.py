"""The npu device: its passes, and the copies around a run."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from ...compiler import storage
from ...compiler.binding import read_only
from ...compiler.inference import Inference
from ...compiler.origins import user_name
from ...compiler.plan import Plan, Planner
from ...graph import Graph, Placement, Tensor
from ...graph.dtypes import Array
from ...graph.order import run_order
from ...registry import Spec
from ...registry.settings import Settings
from ..device import Device, Pass, Runtime
from . import marks
from .config import Config
from .passes.blocking import choose_layouts, redescribed
from .passes.conversions import separate_subgraphs
from .passes.fusion import fold_and_fuse
from .passes.keeping import mark_kept_nodes, warn_of_fused_entries, warn_of_unmatched_entries
from .passes.precision import choose_precision
from .passes.weights import convert_weights, fold_transposed_weights
from .runtime.arena import Footprint
from .runtime.launch import current, launching
from .runtime.planner import NpuPlanner, static_findings
from .runtime.rerun import Rerun
from .runtime.transfers import upload


class NpuDevice(Device):
    """Runs a graph as an Ascend chip would: in its precisions, its layouts and its own memory."""

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self._config = Config.of(options)
        self._kernels: Any = options.get("ge.run.kernels", Settings.kernels)
        self._rerun: Rerun | None = None
        self._without_layouts: WeakKeyDictionary[Graph, Callable[[], Graph]] = WeakKeyDictionary()

    def passes(self) -> Sequence[Pass]:
        return (
            separate_subgraphs,
            partial(mark_kept_nodes, config=self._config),
            fold_transposed_weights,
            partial(
                fold_and_fuse,
                config=self._config,
                settings=Settings(self._kernels, memory_limit=self._config.capacity),
            ),
            partial(warn_of_fused_entries, config=self._config),
            partial(choose_precision, config=self._config),
            self._choose_layouts,
            self._finish,
        )

    def _choose_layouts(self, graph: Graph) -> Graph:
        plain = graph.copy()
        self._without_layouts[graph] = lambda: self._finish(plain.copy())
        return choose_layouts(graph, self._config.chip)

    def _finish(self, graph: Graph) -> Graph:
        return _record_descs(convert_weights(graph, self._config, Settings(self._kernels)))

    def check_graph_options(self, graph: Graph) -> None:
        warn_of_unmatched_entries(graph, self._config)
        self._rerun = Rerun(graph, self.options)

    def extend_summary(self, compiled: Graph, summary: dict[str, Any]) -> None:
        config = self._config
        memory = Footprint.of(compiled, Inference().visit(compiled), config)
        summary |= {
            "soc": config.chip.name,
            "precision_mode": config.mode,
            "overflow": "saturate" if config.saturates else "inf_nan",
            "memory": {**asdict(memory), "total_bytes": memory.total_bytes, "fits": memory.fits},
            "guessed": _guessed(compiled),
            "refusal": memory.refusal(compiled, config.chip),
            "findings": [asdict(finding) for finding in static_findings(compiled)],
        }
        for entry, node in zip(summary.get("nodes", ()), compiled.get_all_nodes(), strict=False):
            entry |= {"engine": node.attrs.get(marks.ENGINE), **marks.of(node)}

    def make_planner(self, settings: Settings) -> Planner:
        return NpuPlanner(settings, self.kernel, self._config, self._without_layouts.pop)

    def make_runtime(self) -> Runtime:
        return _NpuRuntime(self.options.get("ge.run.outputPlacement") == "device", self._check_outputs)

    def _check_outputs(self, outputs: Sequence[Tensor]) -> None:
        launch = current.get()
        if self._rerun is not None:
            for finding in self._rerun.findings(launch, outputs):
                launch.note(finding)


class _NpuRuntime:
    def __init__(self, outputs_stay: bool, check: Callable[[Sequence[Tensor]], None]) -> None:
        self._outputs_stay, self._check = outputs_stay, check

    def launch(self, plan: Plan) -> AbstractContextManager[None]:
        assert isinstance(plan.planner, NpuPlanner)
        return launching(plan, plan.planner.target, plan.planner.findings)

    def upload(self, inputs: Sequence[Any], arrays: Sequence[Array]) -> list[Array]:
        current.get().inputs = arrays
        return [
            array if isinstance(given, Tensor) and given.is_on_device else read_only(upload(array))
            for given, array in zip(inputs, arrays, strict=True)
        ]

    def download(self, outputs: list[Tensor]) -> list[Tensor]:
        self._check(outputs)
        for output in outputs:
            output.own_desc().set_placement(Placement.PLACEMENT_DEVICE)
        return outputs if self._outputs_stay else [output.to_host() for output in outputs]


def _guessed(compiled: Graph) -> dict[str, list[str]]:
    """By operator, the user's nodes whose types follow from its kind, and not from the chip's table."""
    names: dict[str, list[str]] = {}
    for node in compiled.get_all_nodes():
        if marks.GUESSED in node.attrs:
            names.setdefault(node.type, []).append(user_name(node))
    return names


def _record_descs(graph: Graph) -> Graph:
    """Put nodes in run order, and make each desc say what its port holds, for whoever reads the graph."""
    for each in graph.walk():
        each.node_set = dict.fromkeys(run_order([*each.inputs, *each.nodes]))
    for node, site in Inference().visit(graph).sites.items():
        # What reads a user's TransData works on the stored array, and must go on doing so.
        reads_storage = site.logical is None and storage.unpacks_layouts(node)
        for descs, specs in ((node.input_descs, site.inputs), (node.output_descs, site.outputs)):
            for slot, spec in enumerate(specs):
                if spec is not None:
                    seen = Spec(spec.dtype, spec.shape) if reads_storage and spec.layout else spec
                    descs[slot] = redescribed(descs[slot], seen.to_desc())
    return graph

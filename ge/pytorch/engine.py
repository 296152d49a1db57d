"""What torchair expects of its native module, `torchair.core._torchair`, under its own names."""

import enum
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..compiler.aliasing import mark_updated_inputs, state_ports
from ..compiler.executor import NodeRun
from ..devices.npu.chips import DEFAULT_CHIP, Chip, find_chip
from ..devices.npu.recorded import record_options
from ..error import GeError, located
from ..formats.graphs.graph_file import load, save
from ..graph import Graph, dtypes
from ..graph.casting import cast
from ..graph.dtypes import Array
from ..registry import catalog
from ..session.job import Job
from ..session.options import (
    checked,
    device_name,
    environment_options,
    npu_options,
    over_defaults,
)
from ..session.runner import Runner
from .specialising import Specialiser
from .tensors import as_array, as_tensor


@dataclass(frozen=True)
class Settings:
    """The arguments of `enable`, and what has been found under them."""

    options: Mapping[str, str] = field(default_factory=dict)
    output: Path | None = None
    check: bool = False
    saved: list[str] = field(default_factory=list)  # the names of the graphs in `output`
    differences: dict[str, list[str]] = field(default_factory=dict)  # from eager PyTorch, by checked graph

    @property
    def chip(self) -> Chip:
        return find_chip((environment_options() | dict(self.options)).get("ge.socVersion") or DEFAULT_CHIP)

    def options_for(self, program: Mapping[str, str]) -> dict[str, str]:
        """The options of a graph for which the program asks for these."""
        defaults = {"ge.graphRunMode": "1", "ge.run.updateInputs": "1"} | environment_options()
        options = over_defaults(over_defaults(defaults, checked(program)), self.options)
        if device_name(options) == "numpy":
            # Neither deserves a warning: the chip still chooses converters, and torchair always sets HF32.
            options.pop("ge.socVersion", None)
            options.pop("ge.exec.allow_hf32", None)
        return options


settings = Settings()
global_options: dict[str, str] = {}  # those that the program has set for every graph


class TorchNpuGraphBase:
    """One compiled graph."""

    def __init__(self, name: str) -> None:
        self.name, self.settings = name, settings
        self._specialiser: Specialiser | None = None
        self._is_saved = False
        self._last_inputs: list[Array] = []

    def load(
        self,
        serialized: bytes,
        options: Mapping[str, str],
        input_placements: Sequence[int],
        output_dtypes: Sequence[int],
        executor_type: int,
    ) -> None:
        self._graph = load(serialized)
        self.name = self._graph.name
        self._options = self.settings.options_for(global_options | dict(options))
        self._output_dtypes = [dtypes.from_number(number) for number in output_dtypes]

    def compile(self) -> None:
        """The first run does this, since only it tells which outputs are the new values of inputs."""

    def run(self, arguments: tuple[Sequence[torch.Tensor], Sequence[torch.Tensor | None], Any]) -> list[Any]:
        """Run on the inputs' own memory. An output that is assigned a tensor is written into it."""
        inputs, assigned, _ = arguments
        outputs = list(assigned) or [None] * len(self._output_dtypes)
        arrays = [as_array(tensor) for tensor in inputs]
        if self._specialiser is None:
            self._specialiser = Specialiser(self._prepared(inputs, outputs), self._options, arrays)
        runner = self._specialiser.runner_for(arrays)
        try:
            if self.settings.output is not None and not self._is_saved:
                self._save(self.settings.output, arrays)
            if self.settings.check:
                written = set(map(id, assigned))
                self._last_inputs = [
                    array.copy() if id(tensor) in written else array
                    for tensor, array in zip(inputs, runner.fed_copies(arrays), strict=True)
                ]
            results = runner.run(arrays)
        except GeError as error:
            raise located(self.name, error) from None
        for index, result in zip(self._fetched, results, strict=True):
            array, dtype = result.numpy(), self._output_dtypes[index]
            if result.data_type is not dtype:  # GE converts to the type that the program expects
                array = cast(array, dtype)
            if (target := outputs[index]) is None:
                outputs[index] = as_tensor(array)
            else:
                target.data.copy_(as_tensor(array).reshape(target.shape))
        return outputs

    def _prepared(self, inputs: Sequence[torch.Tensor], assigned: Sequence[torch.Tensor | None]) -> Graph:
        """Fetch no output that an operator has written in place: that would copy a whole cache."""
        graph = self._graph.copy()
        self._mark_updates(graph)
        for node in graph.nodes:
            if node.type == "PrintV2":  # torchair routes a device's output to the program's
                node.attrs["output_stream"] = "stdout"
        owners, fed, ports = state_ports(graph), dict(zip(graph.inputs, inputs, strict=True)), graph.outputs
        in_place = {
            index: port.node
            for index, (port, target) in enumerate(zip(ports, assigned, strict=True))
            if target is not None and port in owners and fed.get(owners[port]) is target
        }
        self._fetched = [index for index in range(len(ports)) if index not in in_place]
        if in_place:
            targets = graph.ensure_net_output().control_inputs
            graph.set_output_ports([ports[index] for index in self._fetched])
            graph.set_targets(dict.fromkeys([*targets, *in_place.values()]))
        return graph

    def _mark_updates(self, graph: Graph) -> None:
        if self._options["ge.run.updateInputs"] == "1":
            mark_updated_inputs(graph)

    def replay(self) -> dict[str, torch.Tensor]:
        """Repeat the last run, and return its inner tensors under the names of their PyTorch calls."""
        values = {}

        def keep(run: NodeRun) -> None:
            for desc, array in zip(run.site.node.output_descs, run.outputs, strict=False):
                if (name := desc.attrs.get("_fx_tensor_name")) and array is not None:
                    values[str(name)] = as_tensor(np.array(array))

        self._observed_runner.run(self._observed_runner.fed_copies(self._last_inputs), [keep])
        return values

    @property
    def is_narrowed(self) -> bool:
        """Whether the device may compute in a narrower type than the graph's."""
        return device_name(self._options) != "numpy"

    def set_hint_shape(self, inputs: object, outputs: object) -> None:
        """Hints only tune a device's memory plan."""

    def auto_tune(self, arguments: object) -> None:
        """Tuning changes only a device's speed."""

    @functools.cached_property
    def _observed_runner(self) -> Runner:
        options = self._options | {"ge.exec.enableDump": "0"}
        return Runner(self._graph, options, observed=lambda node: True)

    def _save(self, output: Path, inputs: Sequence[Array]) -> None:
        graph, saved = self._graph.copy(), self.settings.saved
        if graph.name in saved:  # graphs from torchair's cache were numbered by another process
            graph.name = f"{graph.name}_{len(saved)}"
        saved.append(graph.name)
        self._mark_updates(graph)  # so that the file needs no option to run as it did here
        record_options(
            graph, npu_options(self._options) | {"ge.graphRunMode": self._options["ge.graphRunMode"]}
        )
        (folder := output / graph.name).mkdir(parents=True, exist_ok=True)
        save(graph, folder / f"{graph.name}.air")
        Job(graph, self._options | {"ge.exec.enableDump": "0"}).run(inputs, folder)
        self._is_saved = True


def InitializeGraphEngine(options: Mapping[str, str]) -> None:
    global_options.update(options)


def export(serialized: bytes, options: Mapping[str, str]) -> None:
    save(load(serialized), Path(options["export_path_dir"], options["export_name"]))


def get_registered_ir_def(type: str) -> tuple[str, list[Any], list[Any], list[Any]]:
    """A status, and the name and kind of each input, output and attribute. Custom operators need these."""
    if (operator := catalog.find(type)) is None:
        return "FAILED", [], [], []
    inputs, outputs = ([(port.name, port.kind) for port in x] for x in (operator.inputs, operator.outputs))
    attrs = [(attr.name, "VT_" + attr.type.name.replace("TYPE", "DATA_TYPE")) for attr in operator.attrs]
    return "SUCCESS", inputs, outputs, attrs


def check_cann_compat(type: str, optional_inputs: Sequence[str], optional_attrs: Sequence[str]) -> str:
    """No objection: what an operator lacks is refused when the graph is compiled, with the node's name."""
    return ""


def _nothing_to_do(*arguments: object) -> None:
    """These set up or release a device's resources."""


FinalizeGraphEngine = InitDeviceStdoutChannel = SetDebugLogPath = AclmdlSetDump = _nothing_to_do

TorchDataType = enum.Enum(
    "TorchDataType",
    "BOOL UINT8 UINT16 UINT32 UINT64 INT8 INT16 INT32 INT64 BF16 FLOAT16 FLOAT32 FLOAT64 "
    "COMPLEX32 COMPLEX64 COMPLEX128",
)

"""Dumping a run as bare .bin files with a manifest."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..compiler.executor import NodeRun
from ..compiler.inference import Inference
from ..compiler.storage import spec_of
from ..devices.npu import marks
from ..formats.dumps.dumped import Dump, Place, Role
from ..formats.dumps.manifest import Entry
from ..formats.dumps.writer import DumpWriter
from ..graph import DataType, Graph, Port, Tensor, TensorDesc, dtypes
from ..graph.dtypes import Array
from ..registry import Spec
from .feeding import in_feed_order

_WIDEST = (DataType.DT_DOUBLE, DataType.DT_COMPLEX128)


def dump_io(directory: str | os.PathLike[str], graph: Graph, inputs: Any, outputs: Any) -> None:
    """Write `<graph name>_input_<i>.bin`, `<graph name>_output_<i>.bin` and their manifest.

    This replaces an earlier dump of the same graph, and touches nothing else in the folder.
    """
    with RunDump(directory, graph) as dump:
        dump.finish(inputs, outputs)


class RunDump:
    """The dump of one run. To dump every node's outputs, give the run `watch` as a watcher.

    `options` are the run's, with its device. `keep` names the files and folders that the run itself reads.
    """

    def __init__(
        self,
        directory: str | os.PathLike[str],
        graph: Graph,
        options: Mapping[str, str] | None = None,
        keep: Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        if not isinstance(graph, Graph):
            raise TypeError(f"expected a Graph, not {graph!r}")
        self._graph, self._options = graph, dict(options or {})
        self._runs: Counter[tuple[str | None, str]] = Counter()
        self.updated: dict[int, Array] = {}  # by index, the inputs that the run writes to
        self._sample_types: _Types | None = None
        self._output_places = _places("output", graph.outputs, output_names(graph))
        self._writer = DumpWriter(Path(directory), graph.name, map(Path, keep))

    def __enter__(self) -> "RunDump":
        return self

    def __exit__(self, *exception: object) -> None:
        self._writer.__exit__(*exception)

    def check_free(self, samples: Iterable[str | None] = (None,)) -> None:
        """Refuse, before the run, to write over a file that it reads."""
        indexes = range(len(self._graph.outputs))
        self._writer.check_free(Place("output", index, sample=x) for x in samples for index in indexes)

    def add_sample(self, sample: str, inputs: Sequence[Array], outputs: Sequence[Tensor]) -> None:
        """Keep the outputs of one run of a set, on disk. `finish_samples` then writes the dump."""
        for place, tensor in zip(self._output_places, outputs, strict=True):
            desc = tensor.get_tensor_desc()
            if desc.data_type in _WIDEST and self._sample_types is None:
                self._sample_types = _declared_types(
                    self._graph, [Tensor(x).get_tensor_desc() for x in inputs]
                )
            self._writer.stage(replace(place, sample=sample), desc, tensor.numpy())

    def finish_samples(self, review: Callable[[Dump], None] | None) -> None:
        self._writer.staged = [
            _with_declared(entry, self._sample_types or {}) for entry in self._writer.staged
        ]
        try:
            if review is not None:
                review(self._writer.preview([]))
        finally:
            self._writer.commit([], self._options.get("ge.run.device"), self._options)

    def watch(self, run: NodeRun) -> None:
        node, subgraph = run.site.node, run.plan.graph.name if run.depth else None
        iteration = self._runs[subgraph, node.name]
        self._runs[subgraph, node.name] += 1
        for slot, array in enumerate(run.outputs):
            if array is not None:
                original = original_of(Port(node, slot))
                place = Place("node_output", slot, node.name, slot, node.type, subgraph, iteration, original)
                desc = spec_of(array, run.site.outputs[slot]).to_desc()
                self._writer.stage(place, desc, array, **marks.of(node))

    def preview(self, inputs: Any, outputs: Sequence[Any]) -> Dump:
        """The tensors that `finish` would write. They can be read until it is called."""
        return self._writer.preview(self._graph_io(inputs, outputs))

    def finish(self, inputs: Any, outputs: Sequence[Any]) -> list[Path]:
        """Write the dump, and return the files of the outputs."""
        graph_io = self._graph_io(inputs, outputs)
        self._writer.commit(graph_io, self._options.get("ge.run.device"), self._options)
        return [self._writer.path_of(entry.place) for entry, _ in graph_io if entry.place.role == "output"]

    def _graph_io(self, inputs: Any, outputs: Sequence[Any]) -> list[tuple[Entry, Array]]:
        if not isinstance(outputs, list | tuple):
            raise TypeError(f"the outputs are a list of Tensors or arrays, not {type(outputs).__name__}")
        nodes = self._graph.inputs
        fed = self._boundary(
            "input", in_feed_order(inputs, nodes), _places("input", [Port(x) for x in nodes], {})
        )
        results = self._boundary("output", outputs, self._output_places)
        entries = [*self._writer.staged, *(entry for entry, _ in results)]
        if any(entry.desc.data_type in _WIDEST for entry in entries):
            declared = _declared_types(self._graph, [entry.desc for entry, _ in fed])
            self._writer.staged = [_with_declared(entry, declared) for entry in self._writer.staged]
            results = [(_with_declared(entry, declared), array) for entry, array in results]
        places = [replace(fed[index][0].place, role="after") for index in self.updated]
        return fed + results + self._boundary("after", list(self.updated.values()), places)

    def _boundary(
        self, role: Any, values: Sequence[Any], places: Sequence[Place]
    ) -> list[tuple[Entry, Array]]:
        dumped = []
        for index, value in enumerate(values):
            if not isinstance(value, Tensor | np.ndarray | np.generic):
                raise TypeError(f"{role} {index} must be a Tensor or a numpy array, not {value!r:.60}")
            tensor = value if isinstance(value, Tensor) else Tensor(value)
            place = places[index] if index < len(places) else Place(role, index)
            entry = Entry(self._writer.path_of(place).name, place, tensor.get_tensor_desc())
            dumped.append((entry, tensor.numpy()))
        return dumped


def _places(role: Role, ports: Sequence[Port], names: Mapping[int, str]) -> list[Place]:
    return [
        Place(role, i, node.name, slot, node.type, name=names.get(i)) for i, (node, slot) in enumerate(ports)
    ]


OUTPUT_NAMES_ATTR = "_output_names"  # on the NetOutput


def output_names(graph: Graph) -> dict[int, str]:
    """The names that the source model gave to the graph's outputs, by index."""
    names = graph.net_output.attrs.get(OUTPUT_NAMES_ATTR) if graph.net_output else None
    return dict(enumerate(map(str, names))) if isinstance(names, list) else {}


def original_of(port: Port) -> tuple[str, int] | None:
    """The node and slot in the user's graph that this output comes from, as GE's passes record it."""
    attrs = port.node.output_descs[port.slot].attrs
    name, slot = attrs.get("_datadump_origin_name"), attrs.get("_datadump_origin_output_index", 0)
    is_usable = name and isinstance(name, str) and isinstance(slot, int) and 0 <= slot < 2**31
    return (str(name), slot) if is_usable else None


_Types = Mapping[tuple[str | None, str | None, int], DataType]


def _declared_types(graph: Graph, inputs: Sequence[TensorDesc]) -> _Types:
    """The type of every output when the graph runs as it is written, by subgraph, node and port."""
    fed = {node: Spec.from_desc(desc) for node, desc in zip(graph.inputs, inputs, strict=False)}
    inferred = Inference(lenient=True).visit(graph, fed).outputs
    return {
        (None if each is graph else each.name, node.name, slot): spec.dtype
        for each in graph.walk()
        for node in each.nodes
        for slot, spec in enumerate(inferred.get(node, ()))
    }


def _with_declared(entry: Entry, types: _Types) -> Entry:
    declared = types.get((entry.place.subgraph, entry.place.node, entry.place.port))
    if entry.desc.data_type in _WIDEST and declared is not None and dtypes.is_inexact(declared):
        return replace(entry, declared=declared)
    return entry

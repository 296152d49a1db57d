"""Dumping each operator as a device does, under the options `ge.exec.enableDump` and `ge.exec.dump*`."""

import itertools
import os
import shutil
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ..compiler.executor import NodeRun, Watcher
from ..compiler.storage import spec_of
from ..error import GeError, GeWarning
from ..formats.dumps.cann_container import Payload, write_container
from ..formats.dumps.names import container_name, flattened
from ..graph import Graph, Node, Port
from ..graph.desc import undeclared
from ..graph.dtypes import Array
from ..graph.forking import Lock
from ..graph.node import CONST_TYPES, INPUT_TYPES
from ..registry import Spec
from .dumping import original_of


class ContainerDump:
    """Writes `<dumpPath>/<time>/<device>/<graph name>/<model id>/<step>/`, a folder for each chosen run."""

    def __init__(self, graph: Graph, options: Mapping[str, str]) -> None:
        root = options.get("ge.exec.dumpPath", "")
        if not os.path.isdir(root):
            found = f"is {root!r}" if root else "is not set"
            raise GeError(f"option ge.exec.dumpPath {found}, but ge.exec.enableDump needs an existing folder")
        device = options.get("ge.session_device_id") or options.get("ge.exec.deviceId", "0")
        stamp = time.strftime("%Y%m%d%H%M%S")
        self._models = Path(root).absolute() / stamp / str(max(int(device), 0)) / flattened(graph.name)
        self._model: Path | None = None
        self._mode = options.get("ge.exec.dumpMode", "output")
        self._chosen_steps = _parse_steps(options.get("ge.exec.dumpStep", ""))
        self._layers = _layers(graph, options.get("ge.exec.dumpLayer", "").split())
        self._steps = itertools.count()
        self._lock = Lock()

    def observes(self, node: Node) -> bool:
        return node.type not in CONST_TYPES and (self._layers is None or node.name in self._layers)

    @contextmanager
    def step(self) -> Iterator[list[Watcher]]:
        """The watchers of the next run. Its folder appears only once it has succeeded."""
        step = next(self._steps)
        if self._chosen_steps and not any(step in span for span in self._chosen_steps):
            yield []
            return
        try:
            unfinished = self._model_folder() / f".{step}.unfinished"
            unfinished.mkdir(parents=True)
            try:
                yield [self._writer(unfinished)]
                unfinished.rename(unfinished.with_name(str(step)))
            finally:
                shutil.rmtree(unfinished, ignore_errors=True)
        except OSError as error:
            raise GeError(f"cannot dump into {self._models}: {error.strerror or error}") from None

    def _model_folder(self) -> Path:
        """Take the first free model id, since several sessions may start in the same second."""
        with self._lock:
            numbers = itertools.count(1)
            while self._model is None:
                try:
                    (folder := self._models / str(next(numbers))).mkdir(parents=True)
                    self._model = folder
                except FileExistsError:
                    if not self._models.is_dir():
                        raise
            return self._model

    def _writer(self, folder: Path) -> Watcher:
        tasks, latest = itertools.count(), 0

        def write(run: NodeRun) -> None:
            nonlocal latest
            if not self.observes(node := run.site.node):
                return
            inputs = [] if self._mode == "output" else list(_inputs(run))
            outputs = [] if self._mode == "input" else list(_outputs(run))
            if any(payload.array is not None for payload in (*inputs, *outputs)):
                # Readers take the run order from the time.
                latest = max(time.time_ns() // 1000, latest + 1)
                path = folder / container_name(node.type, node.name, next(tasks), latest)
                write_container(path, node.name, latest, inputs, outputs)

        return write


def _inputs(run: NodeRun) -> Iterator[Payload]:
    for array, spec, source in zip(run.inputs, run.site.inputs, run.site.node.inputs, strict=False):
        if source is not None:  # GE leaves no gap for an optional input that is absent
            yield _payload(array, spec)


def _outputs(run: NodeRun) -> Iterator[Payload]:
    node = run.site.node
    for slot, (array, spec) in enumerate(zip(run.outputs, run.site.outputs, strict=False)):
        yield _payload(array, spec, original_of(Port(node, slot)) or (node.name, slot))


def _payload(array: Array | None, spec: Spec | None, original: tuple[str, int] | None = None) -> Payload:
    if array is None or spec is None:
        return Payload(None, undeclared())
    return Payload(array, spec_of(array, spec).to_desc(), original)


def _parse_steps(text: str) -> list[range]:
    spans = []
    for span in filter(None, text.split("|")):
        first, _, last = span.partition("-")
        spans.append(range(int(first), int(last or first) + 1))
        if not spans[-1]:
            raise GeError(f"option ge.exec.dumpStep has the range {span}, which ends before it starts")
    return spans


def _layers(graph: Graph, names: list[str]) -> set[str] | None:
    """The named nodes and the Data nodes that feed them, or None for every node."""
    if not names:
        return None
    wanted = set(names)
    nodes = [node for node in graph.get_all_nodes() if node.name in wanted]
    if unknown := wanted - {node.name for node in nodes}:
        message = f"ge.exec.dumpLayer names {sorted(unknown)}, but {graph} has no such node"
        warnings.warn(message, GeWarning, stacklevel=5)
    return wanted | {feeder.name for node in nodes for feeder in node.producers if feeder.type in INPUT_TYPES}

"""Running a graph as the front ends do: with a dump, a profile and progress."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ..compiler.executor import NodeRun, Watcher
from ..graph import Graph, Tensor
from .dumping import RunDump
from .runner import Runner

DumpMode = Literal["io", "all", "none"]


class RunResult(NamedTuple):
    outputs: list[Tensor]
    files: list[Path]  # the file of each output, if the run was dumped


class Job:
    """One graph, to be run any number of times. `options` must have been checked.

    A graph that no inputs could make run is refused here, before any input is read.
    """

    def __init__(self, graph: Graph, options: Mapping[str, str], dump: DumpMode = "io") -> None:
        self._graph, self._dump = graph, dump
        self._runner = Runner(graph, options, observed=lambda node: dump == "all")
        self._runner.check()
        self.device = self._runner.options["ge.run.device"]

    def run(
        self,
        inputs: Sequence[Any],
        folder: str | Path,
        keep: Iterable[str | Path] = (),
        watchers: Sequence[Watcher] = (),
        progress: Callable[[int, int], None] | None = None,
    ) -> RunResult:
        """Run once and dump into `folder`, but never over the files and folders in `keep`.

        `inputs` are not changed. `progress` is called with the number of nodes done and their total.
        """
        watchers = [*watchers, _node_counter(progress)] if progress else [*watchers]
        # The graph may write to a RefData, and the dump must hold what was fed.
        nodes = self._graph.inputs
        fed = [np.array(x) if node.type == "RefData" else x for node, x in zip(nodes, inputs, strict=True)]
        if self._dump == "none":
            return RunResult(self._runner.run(fed, watchers), [])
        with RunDump(folder, self._graph, self._runner.options, keep) as dump:
            outputs = self._runner.run(fed, [*watchers, dump.watch] if self._dump == "all" else watchers)
            return RunResult(outputs, dump.finish(inputs, outputs))


def _node_counter(progress: Callable[[int, int], None]) -> Watcher:
    done = itertools.count(1)

    def count(run: NodeRun) -> None:
        if run.depth == 0:
            progress(next(done), len(run.plan.inputs) + len(run.plan.constants) + len(run.plan.steps))

    return count

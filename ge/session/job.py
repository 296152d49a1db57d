"""Running a graph as the front ends do: with a dump, a profile and progress."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..compiler.aliasing import IN_PLACE_ATTR
from ..compiler.executor import NodeRun, Watcher
from ..formats.dumps.dumped import Dump
from ..graph import Graph, Tensor
from .dumping import RunDump
from .profile import Profile
from .runner import Runner

DumpMode = Literal["io", "all", "none"]


class RunResult(NamedTuple):
    outputs: list[Tensor]
    files: list[Path]  # the file of each output, if the run was dumped
    profile: Profile  # empty unless a trace was asked for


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
        trace: str | Path | None = None,
        progress: Callable[[int, int], None] | None = None,
        review: Callable[[Dump], None] | None = None,
    ) -> RunResult:
        """Run once and dump into `folder`, but never over the files and folders in `keep`.

        `inputs` are not changed. `trace` is the file for a profile. `progress` is called with the number of
        nodes done and their total. `review` is given this run's own tensors, since another
        process may dump into the same folder.
        """
        profile = Profile()
        watchers: list[Watcher] = [profile] if trace else []
        watchers += [_node_counter(progress)] if progress else []
        # The graph may write to a RefData, and the dump must hold what was fed.
        fed, nodes = self._runner.fed_copies(inputs), self._runner.graph.inputs
        with RunDump(folder, self._graph, self._runner.options, keep) as dump:
            dump.updated = {
                index: fed[index] for index, node in enumerate(nodes) if IN_PLACE_ATTR in node.attrs
            }
            if self._dump != "none":
                dump.check_free()
            watchers += [dump.watch] if self._dump == "all" else []
            outputs = self._runner.run(fed, watchers)
            try:
                if review is not None:
                    review(dump.preview(inputs, outputs))
            finally:
                files = [] if self._dump == "none" else dump.finish(inputs, outputs)
        if trace:
            profile.write_trace(trace)
        return RunResult(outputs, files, profile)


def _node_counter(progress: Callable[[int, int], None]) -> Watcher:
    done = itertools.count(1)

    def count(run: NodeRun) -> None:
        if run.depth == 0:
            progress(next(done), len(run.plan.inputs) + len(run.plan.constants) + len(run.plan.steps))

    return count

"""Finding the nodes that must keep their declared type for the npu device's outputs to be right."""

import itertools
import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..compiler.origins import user_name
from ..devices.npu import marks
from ..devices.npu.config import Config
from ..devices.npu.findings import Finding, collect_findings
from ..error import GeError
from ..formats.atomic import atomic_write
from ..graph import Graph, Tensor
from ..session import feeding
from ..session.options import without_npu_options
from ..session.runner import Runner
from .comparison import compare

_HALF_TYPES = ("float16", "bfloat16")
_LOSSES = ("overflow", "constant", "integers")  # the findings that keeping a node can fix
_MAX_HINTED_TRIALS = 12  # a run reports only the first overflow, so after a few, halving is faster


@dataclass(frozen=True)
class KeptNodes:
    """The outcome of a search. A set that was `found` has been run, and has passed."""

    outcome: Literal["none_needed", "found", "none_enough"]
    reasons: Mapping[str, str]  # for each node, in run order
    narrowed: int  # how many nodes the device would narrow
    runs: int
    failure: str | None = None  # with no node kept; or with all kept, if that is not enough
    is_minimal: bool = True  # false if the limit on runs stopped the search early


@dataclass(frozen=True)
class _Trial:
    failure: str | None
    losses: Sequence[Finding]


def find_kept_nodes(
    graph: Graph,
    inputs: Sequence[Any],
    options: Mapping[str, str],
    tolerance: Mapping[str, Any],
    max_runs: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> KeptNodes:
    """Search for nodes to keep, besides those that `options` keep. `tolerance` goes to `compare`."""
    trials = _Trials(graph, inputs, options, tolerance)
    candidates = trials.narrowed_nodes()
    baseline = trials.run(())
    if baseline.failure is None:
        return KeptNodes("none_needed", {}, len(candidates), len(trials.done))
    kept = _follow_findings(trials, baseline, candidates)
    if kept is None and (failure := trials.run(candidates).failure) is not None:
        return KeptNodes("none_enough", {}, len(candidates), len(trials.done), failure)
    reasons, is_minimal = _shrink(trials, kept or candidates, max_runs, progress)
    return KeptNodes("found", reasons, len(candidates), len(trials.done), baseline.failure, is_minimal)


def write_keep_list(path: str | os.PathLike[str], names: Iterable[str], options: Mapping[str, str]) -> None:
    """Write the file that `--keep-dtype` and ATC take: what `options` keep already, and then `names`."""
    lines = dict.fromkeys([*Config.of(options).kept_lines, *names])
    with atomic_write(path) as file:
        file.write("".join(f"{line}\n" for line in lines).encode())


class _Trials:
    """Runs of the npu device with different nodes kept, each judged against the float64 run."""

    def __init__(
        self, graph: Graph, inputs: Sequence[Any], options: Mapping[str, str], tolerance: Mapping[str, Any]
    ) -> None:
        self._graph, self._inputs = graph, inputs
        self._options = {**options, "ge.run.device": "npu"}
        narrowest = "bfloat16" if Config.of(options).mode.endswith("precision_bf16") else "float16"
        self._tolerance = {**tolerance, "precision": tolerance.get("precision") or narrowest}
        self._golden = self._outputs({**without_npu_options(options), "ge.run.float64": "1"})
        if not self._golden:
            raise GeError(f"{graph} has no outputs to judge")
        self.done: dict[frozenset[str], _Trial] = {}

    def narrowed_nodes(self) -> list[str]:
        """The user's nodes that run in a half type, except those whose name cannot be a line of a file."""
        compiled = Runner(self._graph, self._options).compile(feeding.take(self._inputs)[1])
        nodes = (node for node in compiled.get_all_nodes() if marks.INSERTED not in node.attrs)
        names = dict.fromkeys(
            user_name(node) for node in nodes if node.attrs.get(marks.PRECISION) in _HALF_TYPES
        )
        return [name for name in names if name.strip().splitlines() == [name]]

    def run(self, kept: Iterable[str]) -> _Trial:
        if (key := frozenset(kept)) not in self.done:
            with tempfile.TemporaryDirectory() as folder, collect_findings() as findings:
                write_keep_list(path := os.path.join(folder, "keep.txt"), key, self._options)
                failure = self._failure({**self._options, "ge.run.keepDtype": path})
            self.done[key] = _Trial(failure, [finding for finding in findings if finding.kind in _LOSSES])
        return self.done[key]

    def _failure(self, options: Mapping[str, str]) -> str | None:
        try:
            outputs = self._outputs(options)
        except GeError as error:
            # Such as an index that an overflow put out of range.
            return f"the run fails: {error}"
        comparison = compare(outputs, self._golden, **self._tolerance)
        failed = next((result for result in comparison.tensors if not result.passed), None)
        return None if failed is None else f"{failed.name} fails: {failed.verdict.reason}"

    def _outputs(self, options: Mapping[str, str]) -> list[Tensor]:
        # A RefData is written to, and every run must start from the same values.
        return Runner(self._graph, options).run([np.array(each) for each in self._inputs])


def _follow_findings(trials: _Trials, trial: _Trial, candidates: Sequence[str]) -> list[str] | None:
    """Keep whatever overflows until nothing does. None if the outputs still fail."""
    kept: set[str] = set()
    for _ in range(_MAX_HINTED_TRIALS):
        named = {name for finding in trial.losses for name in finding.nodes}.intersection(candidates)
        if named <= kept:
            break
        kept |= named
        if (trial := trials.run(kept)).failure is None:
            return [name for name in candidates if name in kept]
    return None


def _shrink(
    trials: _Trials, passing: Sequence[str], max_runs: int, progress: Callable[[int, int], None]
) -> tuple[dict[str, str], bool]:
    """Remove smaller and smaller groups of nodes from a set that passes, as long as it still passes.

    Large groups go first, so that a search that stops early has removed as many nodes as it could.
    """
    kept = dict.fromkeys(passing, "the limit on runs was reached before it was tested")
    pending = deque([passing])
    for done in itertools.count():
        if not pending or len(trials.done) >= max_runs:
            break
        progress(done, done + sum(2 * len(group).bit_length() - 1 for group in pending))
        group = pending.popleft()
        trial = trials.run(kept.keys() - group)
        if trial.failure is None:
            for name in group:
                del kept[name]
        elif len(group) == 1:
            losses = (loss.message for loss in trial.losses if group[0] in loss.nodes)
            kept[group[0]] = next(losses, f"without it, {trial.failure}")
        else:
            pending += [group[: len(group) // 2], group[len(group) // 2 :]]
    return kept, not pending

"""Finding the nodes that must keep their declared type for the npu device's outputs to be right."""

import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from ..devices.npu.config import MODES, Config
from ..devices.npu.findings import LIKEWISE, Finding, collect_findings
from ..error import GeError
from ..formats.atomic import atomic_write
from ..graph import Graph, Tensor
from ..session import feeding
from ..session.options import without_npu_options
from ..session.runner import Runner
from .comparison import compare
from .precision_groups import (
    BY_READERS,
    BY_TYPE,
    LEVELS,
    Candidate,
    divided,
    dividing_level,
    grouped,
    label,
    narrowed_nodes,
)

PLANNED_RUNS, MOST_RUNS = 40, 200  # unless the user sets a limit, which then stands for both
# From the mode that leaves the most in a half type to the one that leaves the least.
_WHOLE_MODES = (
    "allow_mix_precision_fp16",
    "allow_mix_precision_bf16",
    "force_fp32",
    "must_keep_origin_dtype",
)
_LOSSES = ("overflow", "constant", "integers")  # the findings that keeping a node can fix
_MOST_HINTED_RUNS = 8


@dataclass(frozen=True)
class ModeResult:
    mode: str
    failure: str | None


@dataclass(frozen=True)
class KeptGroup:
    name: str
    nodes: Sequence[str]
    is_needed: bool  # a run with all the other groups kept has failed
    reason: str


@dataclass(frozen=True)
class KeptNodes:
    """The outcome of a search. A set that was `found` has been run, and has passed."""

    outcome: Literal["none_needed", "found", "none_enough"]
    narrowed: int  # how many of the user's nodes the device would narrow
    runs: int
    failure: str | None = None  # with no node kept; or with all kept, if that is not enough
    modes: Sequence[ModeResult] = ()
    groups: Sequence[KeptGroup] = ()

    @property
    def reasons(self) -> dict[str, str]:
        return {node: group.reason for group in self.groups for node in group.nodes}

    @property
    def is_minimal(self) -> bool:
        """False if the limit on runs came before every group was shown to be needed."""
        return all(group.is_needed for group in self.groups)


class JudgedRun(NamedTuple):
    failure: str | None
    losses: Sequence[Finding]


def find_kept_nodes(
    graph: Graph,
    inputs: Sequence[Any],
    options: Mapping[str, str],
    tolerance: Mapping[str, Any],
    max_runs: int | None = None,
    log: Callable[[int, str], None] = lambda number, text: None,
) -> KeptNodes:
    """Search for nodes to keep, besides those that `options` keep.

    `tolerance` goes to `compare`. `log` is called after each run, with its number and a line about it.
    """
    runs = JudgedRuns(graph, inputs, options, tolerance, log)
    narrowed = len(_names(runs.candidates))
    if (failure := runs.keeping(()).failure) is None:
        return KeptNodes("none_needed", narrowed, runs.count)
    modes = _try_modes(runs)
    kept = _follow_findings(runs)
    if (last := runs.keeping(kept).failure) is not None:
        return KeptNodes("none_enough", narrowed, runs.count, last, modes)
    kept = _shrink(runs, kept, max_runs or PLANNED_RUNS)
    groups = _confirm(runs, kept, max_runs or PLANNED_RUNS, max_runs or MOST_RUNS)
    return KeptNodes("found", narrowed, runs.count, failure, modes, groups)


def write_keep_list(path: str | os.PathLike[str], names: Iterable[str], options: Mapping[str, str]) -> None:
    """Write the file that `--keep-dtype` and ATC take: what `options` keep already, and then `names`."""
    lines = dict.fromkeys([*Config.of(options).kept_lines, *names])
    with atomic_write(path) as file:
        file.write("".join(f"{line}\n" for line in lines).encode())


class JudgedRuns:
    """Runs of the npu device in other modes or with nodes kept, each judged against the float64 run."""

    def __init__(
        self,
        graph: Graph,
        inputs: Sequence[Any],
        options: Mapping[str, str],
        tolerance: Mapping[str, Any],
        log: Callable[[int, str], None],
    ) -> None:
        self._graph, self._inputs, self._log = graph, inputs, log
        self._options = {**options, "ge.run.device": "npu"}
        self.config = Config.of(options)
        narrowest = "bfloat16" if self.config.mode.endswith("precision_bf16") else "float16"
        self._tolerance = {**tolerance, "precision": tolerance.get("precision") or narrowest}
        self._golden = self._outputs({**without_npu_options(options), "ge.run.float64": "1"})
        if not self._golden:
            raise GeError(f"{graph} has no outputs to judge")
        self.candidates = narrowed_nodes(Runner(graph, self._options).compile(feeding.take(inputs)[1]))
        self.count = 0
        self.suspects: set[str] = set()  # the nodes that a finding has named
        self._results: dict[frozenset[Candidate], JudgedRun] = {}

    def in_mode(self, mode: str) -> JudgedRun:
        options = {key: value for key, value in self._options.items() if key not in MODES}
        return self._run({**options, "ge.exec.precision_mode": mode}, f"mode {mode}")

    def keeping(self, kept: Collection[Candidate]) -> JudgedRun:
        if not self.has_tried(kept):
            with tempfile.TemporaryDirectory() as folder:
                write_keep_list(path := os.path.join(folder, "keep.txt"), _names(kept), self._options)
                result = self._run({**self._options, "ge.run.keepDtype": path}, f"{len(_names(kept)):,} kept")
            self._results[frozenset(kept)] = result
            self.suspects.update(name for loss in result.losses for name in loss.nodes)
        return self._results[frozenset(kept)]

    def has_tried(self, kept: Collection[Candidate]) -> bool:
        return frozenset(kept) in self._results

    def _run(self, options: Mapping[str, str], what: str) -> JudgedRun:
        with collect_findings() as findings:
            failure = self._failure(options)
        self.count += 1
        self._log(self.count, f"{what}: {failure or 'passes'}")
        return JudgedRun(failure, [finding for finding in findings if finding.kind in _LOSSES])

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


def _try_modes(runs: JudgedRuns) -> list[ModeResult]:
    """Try the chip's other modes, until one is enough."""
    results = []
    for mode in _WHOLE_MODES:
        if mode != runs.config.mode and (runs.config.chip.has_bfloat16 or not mode.endswith("bf16")):
            results.append(ModeResult(mode, runs.in_mode(mode).failure))
            if results[-1].failure is None:
                break
    return results


def _follow_findings(runs: JudgedRuns) -> list[Candidate]:
    """Keep each operator type that overflows, until the outputs pass. All nodes, if they never do."""
    for _ in range(_MOST_HINTED_RUNS):
        types = {node.type for node in runs.candidates if node.name in runs.suspects}
        kept = [node for node in runs.candidates if node.type in types]
        if runs.has_tried(kept):
            break
        if runs.keeping(kept).failure is None:
            return kept
    return runs.candidates


def _shrink(runs: JudgedRuns, kept: list[Candidate], planned: int) -> list[Candidate]:
    """Drop ever smaller sets from one that passes, and leave `_confirm` the runs that it will need.

    Whole types go first, and then the largest sets, so that a search that stops early has dropped the most.
    """

    def urgency(nodes: list[Candidate]) -> tuple[bool, int]:
        return dividing_level(nodes) == BY_TYPE or nodes in grouped(kept, BY_TYPE), len(nodes)

    pending = divided(kept, runs.suspects)
    while pending and runs.count < planned:
        nodes = max(pending, key=urgency)
        reserved = len(grouped(kept, BY_TYPE)) + min(len(grouped(kept, BY_READERS)), planned // 4)
        if not urgency(nodes)[0] and runs.count + reserved >= planned:
            break
        pending.remove(nodes)
        if runs.keeping(rest := _without(kept, nodes)).failure is None:
            kept = rest
        elif len(nodes) > 1:
            pending += divided(nodes, runs.suspects)
    return kept


def _confirm(runs: JudgedRuns, kept: list[Candidate], planned: int, most: int) -> list[KeptGroup]:
    """Run without each group in turn. Errors can cancel, so once one is dropped, all are run again."""
    while True:
        groups, before = _finest_groups(runs, kept, planned), kept
        for group in groups:
            rest = _without(kept, group)
            if (runs.count < most or runs.has_tried(rest)) and runs.keeping(rest).failure is None:
                kept = rest
        if kept is before:
            return [_explained(runs, group, _without(kept, group)) for group in groups]


def _finest_groups(runs: JudgedRuns, kept: list[Candidate], planned: int) -> list[list[Candidate]]:
    """The smallest groups that the planned runs can test, with enough left to test the types after that."""
    types = grouped(kept, BY_TYPE)
    for level in reversed(LEVELS):
        groups = grouped(kept, level)
        if len(groups) <= planned:
            untried = sum(not runs.has_tried(_without(kept, group)) for group in groups)
            if not untried or runs.count + untried + len(types) <= planned:
                return groups
    return types


def _explained(runs: JudgedRuns, group: Sequence[Candidate], rest: Sequence[Candidate]) -> KeptGroup:
    name, nodes = label(group), _names(group)
    if not runs.has_tried(rest):
        return KeptGroup(name, nodes, False, "the limit on runs was reached before it was tested")
    result = runs.keeping(rest)
    losses = (
        loss.message.partition(LIKEWISE)[0] for loss in result.losses if not set(nodes).isdisjoint(loss.nodes)
    )
    return KeptGroup(name, nodes, True, next(losses, f"without it, {result.failure}"))


def _without(kept: Sequence[Candidate], dropped: Iterable[Candidate]) -> list[Candidate]:
    gone = set(dropped)
    return [node for node in kept if node not in gone]


def _names(nodes: Iterable[Candidate]) -> list[str]:
    """Every part of a fused node is named, so that the list holds even if the chip does not fuse them."""
    return list(dict.fromkeys(part for node in nodes for part in node.parts))

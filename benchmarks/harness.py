"""Timing workloads under equal conditions, and recording the figures."""

import gc
import re
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

OURS = "ge-run"
_BURST = 0.03  # seconds for which a workload repeats a short call

Workload = Callable[[], Any]


@dataclass(frozen=True)
class Row:
    """A figure and its target. For a speedup, it is the fastest peer's median time over ours."""

    name: str
    value: float
    unit: str = "x"
    target: float | None = None
    at_most: bool = False  # whether the target is a ceiling
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        return self.value <= self.target if self.at_most else self.value >= self.target

    def __str__(self) -> str:
        bound = f"{'<=' if self.at_most else '>='} {self.target}"
        verdict = "" if self.target is None else f"{bound} {'ok' if self.met else 'MISSED'}"
        times = ", ".join(f"{name} {duration(seconds)}" for name, seconds in self.seconds.items())
        return f"  {self.name:<46} {self.value:8.2f} {self.unit:<3} {verdict:<15} {times}".rstrip()


@dataclass
class Bench:
    """What a group's `run` is given. A row that is costly to set up asks `wants` first."""

    threads: int
    rounds: int = 7
    only: str = ""
    rows: list[Row] = field(default_factory=list)

    def wants(self, name: str) -> bool:
        return re.search(self.only, name) is not None

    def speedup(
        self,
        name: str,
        ours: Workload,
        peers: Mapping[str, Workload],
        *,
        target: float | None = None,
        baselines: Mapping[str, Workload] = {},
        tolerance: float = 0,
        check: Callable[[Any, Any], None] | None = None,
    ) -> Row:
        """Check our result against each peer's, time them all, and record the ratio to the fastest peer.

        A workload returns an array or a list of them. They must agree within `tolerance` of the largest
        element, unless `check(ours, theirs)` decides. `baselines` are only timed.
        """
        result = ours()
        for peer, workload in peers.items():
            try:
                check(result, workload()) if check else assert_close(result, workload(), tolerance)
            except AssertionError as error:
                raise AssertionError(f"{name}: {OURS} and {peer} disagree: {error}") from None
        del result
        seconds = self.medians({OURS: ours, **peers, **baselines})
        return self.record(
            name, min(map(seconds.__getitem__, peers)) / seconds[OURS], target=target, seconds=seconds
        )

    def medians(self, workloads: Mapping[str, Workload], rounds: int | None = None) -> dict[str, float]:
        """Each workload's median seconds a call. They alternate, so that noise affects all alike."""
        samples: dict[str, list[float]] = {name: [] for name in workloads}
        for _ in range(rounds or self.rounds):
            for name, workload in workloads.items():
                _wait_until_idle()
                samples[name].append(_time_burst(workload))
        return {name: statistics.median(each) for name, each in samples.items()}

    def record(self, name: str, value: float, unit: str = "x", **details: Any) -> Row:
        """Print and keep a figure. `details` are the other fields of a `Row`."""
        self.rows.append(row := Row(name, float(value), unit, **details))
        print(row, flush=True)
        return row


def assert_close(ours: Any, theirs: Any, tolerance: float = 0) -> None:
    lists = (each if isinstance(each, list | tuple) else [each] for each in (ours, theirs))
    for mine, other in zip(*(map(np.asarray, each) for each in lists), strict=True):
        if (mine.dtype, mine.shape) != (other.dtype, other.shape):
            raise AssertionError(f"{mine.dtype} {mine.shape} against {other.dtype} {other.shape}")
        if not np.array_equal(mine, other):
            error = float(np.abs(mine - other).max()) / float(np.abs(other).max())
            if not error <= tolerance:
                raise AssertionError(f"by {error:.3g} of the largest element, where {tolerance} is allowed")


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return f"{seconds * scale:.3g} {unit}"


def _time_burst(workload: Workload) -> float:
    """The median of a burst of calls, after one that wakes the workload's threads and warms its caches."""
    workload()
    times = []
    gc.disable()
    try:
        deadline = time.perf_counter() + _BURST
        while (started := time.perf_counter()) < deadline or not times:
            workload()
            times.append(time.perf_counter() - started)
    finally:
        gc.enable()
    return statistics.median(times)


def _wait_until_idle() -> None:
    """Thread pools spin for a while after their work. That would slow the next workload."""
    for _ in range(100):
        used = time.process_time()
        time.sleep(0.01)  # longer than the tick at which other threads' time is counted
        if time.process_time() - used < 0.001:
            return

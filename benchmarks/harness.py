"""Timing contestants fairly, and keeping the figures."""

import gc
import re
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

OURS = "ge-run"
_TURN = 0.03  # seconds for which a contestant repeats a short call

Contestant = Callable[[], Any]


@dataclass(frozen=True)
class Row:
    """A figure and its target. For a race, it is the fastest peer's median time over ours."""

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

    def race(
        self,
        name: str,
        ours: Contestant,
        peers: Mapping[str, Contestant],
        *,
        target: float | None = None,
        beside: Mapping[str, Contestant] = {},
        tolerance: float = 0,
        check: Callable[[Any, Any], None] | None = None,
    ) -> Row:
        """Check our result against each peer's, time them all, and record the ratio to the fastest peer.

        A contestant returns an array or a list of them. They must agree within `tolerance` of the largest
        element, unless `check(ours, theirs)` decides. Those `beside`, such as a floor, are only timed.
        """
        result = ours()
        for peer, contestant in peers.items():
            try:
                check(result, contestant()) if check else assert_close(result, contestant(), tolerance)
            except AssertionError as error:
                raise AssertionError(f"{name}: {OURS} and {peer} disagree: {error}") from None
        del result
        seconds = self.medians({OURS: ours, **peers, **beside})
        return self.record(
            name, min(map(seconds.__getitem__, peers)) / seconds[OURS], target=target, seconds=seconds
        )

    def medians(self, contestants: Mapping[str, Contestant]) -> dict[str, float]:
        """Each contestant's median seconds a call. They take turns, so that a slow spell hits all alike."""
        samples: dict[str, list[float]] = {name: [] for name in contestants}
        for _ in range(self.rounds):
            for name, contestant in contestants.items():
                _wait_until_idle()
                samples[name].append(_turn(contestant))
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


def _turn(contestant: Contestant) -> float:
    """The median of a burst of calls, after one that wakes the contestant's threads and warms its caches."""
    contestant()
    times = []
    gc.disable()
    try:
        deadline = time.perf_counter() + _TURN
        while (started := time.perf_counter()) < deadline or not times:
            contestant()
            times.append(time.perf_counter() - started)
    finally:
        gc.enable()
    return statistics.median(times)


def _wait_until_idle() -> None:
    """Thread pools spin for a while after their work. That is fair within a turn, but robs the next one."""
    for _ in range(100):
        used = time.process_time()
        time.sleep(0.01)  # longer than the tick at which other threads' time is counted
        if time.process_time() - used < 0.001:
            return

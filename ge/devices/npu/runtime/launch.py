"""What one run holds on the device: its arenas, and what it has found so far."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

from ....graph.dtypes import Array
from ..findings import Finding, announce


@dataclass
class Launch:
    arenas: dict[object, Array] = field(default_factory=dict)  # one for each plan that the run has reached
    _noted: dict[tuple[str, str], Finding] = field(default_factory=dict)

    def note(self, finding: Finding) -> None:
        """Keep a finding, unless an earlier iteration of a loop made the same."""
        self._noted.setdefault((finding.kind, finding.node), finding)

    @property
    def findings(self) -> list[Finding]:
        """Later overflows often follow from the first, so they only add their nodes to it."""
        overflows = [finding for finding in self._noted.values() if finding.kind == "overflow"]
        others = [finding for finding in self._noted.values() if finding.kind != "overflow"]
        nodes = tuple(dict.fromkeys(name for finding in overflows for name in finding.nodes))
        return [replace(first, nodes=nodes) for first in overflows[:1]] + others


# A plan's kernels serve many runs at once, each in its own thread.
current: ContextVar[Launch] = ContextVar("launch")


@contextmanager
def launching(static_findings: list[Finding]) -> Iterator[None]:
    """Report the findings at the end, even of a run that fails: an overflow is often the cause."""
    launch = Launch()
    token = current.set(launch)
    try:
        yield
    finally:
        current.reset(token)
        announce(static_findings + launch.findings)

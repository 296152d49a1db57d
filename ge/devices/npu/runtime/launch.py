"""What one run holds on the device: its arenas, and what it has found so far."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from ....compiler.plan import Plan
from ....graph.dtypes import Array
from ..findings import Finding, announce, merged


@dataclass
class Launch:
    arenas: dict[object, Array] = field(default_factory=dict)  # one for each plan that the run has reached
    plan: Plan | None = None
    inputs: Sequence[Array] = ()
    # The first infinity, such as 1 / 0, that is exact unless rounding made the operand what it is.
    pole: Finding | None = None
    _noted: dict[tuple[str, str], Finding] = field(default_factory=dict)

    def note(self, finding: Finding) -> None:
        """Keep a finding, unless an earlier iteration of a loop made the same."""
        self._noted.setdefault((finding.kind, finding.node), finding)

    @property
    def findings(self) -> list[Finding]:
        """One for each kind. The first overflow leads, since the later ones often follow from it."""
        by_kind: dict[str, list[Finding]] = {"overflow": []}
        for finding in self._noted.values():
            by_kind.setdefault(finding.kind, []).append(finding)
        return [merged(alike) for alike in by_kind.values() if alike]


# A plan's kernels serve many runs at once, each in its own thread.
current: ContextVar[Launch] = ContextVar("launch")
_targets: ContextVar[list[str] | None] = ContextVar("targets", default=None)


@contextmanager
def collect_targets() -> Iterator[list[str]]:
    """Gather the chip and the precision mode of each of this thread's runs, in words."""
    targets: list[str] = []
    token = _targets.set(targets)
    try:
        yield targets
    finally:
        _targets.reset(token)


@contextmanager
def launching(plan: Plan, target: str, static_findings: list[Finding]) -> Iterator[None]:
    """Report the findings at the end, even of a run that fails: an overflow is often the cause."""
    if (targets := _targets.get()) is not None:
        targets.append(target)
    launch = Launch(plan=plan)
    token = current.set(launch)
    try:
        yield
    finally:
        current.reset(token)
        announce(static_findings + launch.findings)

"""Timing the nodes of a run."""

import json
import os
from typing import Any

from ..compiler.executor import NodeRun
from ..formats.atomic import atomic_write
from ..graph import Node
from ..graph.node import CONST_TYPES, INPUT_TYPES


class Profile:
    """A watcher that times every node."""

    def __init__(self) -> None:
        self._spans: list[tuple[Node, float, float]] = []  # with the start and the duration, in seconds

    def __call__(self, run: NodeRun) -> None:
        if run.site.node.type not in CONST_TYPES | INPUT_TYPES:
            self._spans.append((run.site.node, run.started, run.seconds))

    def slowest(self, count: int) -> list[dict[str, Any]]:
        """The nodes that took longest. A node with subgraphs is left out: the nodes inside it are counted."""
        rows: dict[Node, dict[str, Any]] = {}
        for node, _, seconds in self._spans:
            if not node.subgraphs:
                row = rows.setdefault(node, {"node": node.name, "type": node.type, "calls": 0, "seconds": 0})
                row["calls"] += 1
                row["seconds"] += seconds
        total = sum(row["seconds"] for row in rows.values()) or 1
        ranked = sorted(rows.values(), key=lambda row: -row["seconds"])
        return [{**row, "share": row["seconds"] / total} for row in ranked[:count]]

    def write_trace(self, path: str | os.PathLike[str]) -> None:
        """Write Chrome's trace format, which Perfetto and chrome://tracing open."""
        origin = min((started for _, started, _ in self._spans), default=0)
        events = []
        for node, started, seconds in self._spans:
            times = {"ts": (started - origin) * 1e6, "dur": seconds * 1e6}
            events.append({"name": node.name, "cat": node.type, **times, "ph": "X", "pid": 0, "tid": 0})
        with atomic_write(path) as file:
            file.write(json.dumps({"traceEvents": events, "displayTimeUnit": "ms"}).encode())

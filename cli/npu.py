"""What the commands show of the npu device."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from ge.devices.npu import Finding, collect_findings
from ge.devices.npu.findings import listing
from ge.devices.npu.runtime.launch import collect_targets

from .terminal import complain, say, say_table

_PARTS = {
    "weight_bytes": "weights",
    "feature_map_bytes": "feature maps",
    "variable_bytes": "variables",
    "input_output_bytes": "inputs and outputs",
    "total_bytes": "total",
}


@contextmanager
def reported_findings() -> Iterator[list[dict[str, Any]]]:
    """Print the findings of the enclosed runs as warnings, even if a run fails, and list them for JSON."""
    described: list[dict[str, Any]] = []
    found: list[Finding] = []
    targets: list[str] = []
    try:
        with collect_findings() as found, collect_targets() as targets:
            yield described
    finally:
        for target in dict.fromkeys(targets):
            complain("note", f"emulating {target}")
        for finding in found:
            complain("warning", finding.message)
            described.append(asdict(finding))


def show_findings(findings: Sequence[dict[str, Any]]) -> None:
    if findings:
        say("\nfindings")
        say_table([[finding["kind"], finding["node"], _extent(finding)] for finding in findings], "  ")


def show_compilation(summary: dict[str, Any]) -> None:
    memory, capacity = summary["memory"], summary["memory"]["capacity_bytes"]
    say(f"\ncompiled for {summary['soc']}: {summary['precision_mode']}, overflow mode {summary['overflow']}")
    rows = [[name, f"{memory[key]:>17,} bytes"] for key, name in _PARTS.items()]
    if capacity:
        rows.append(["capacity", f"{capacity:>17,} bytes, {memory['total_bytes'] / capacity:.2%} used"])
    say_table(rows, "  ")
    if capacity is None:
        say("  The chip's capacity is not published.")
    if memory["unsized_tensors"]:
        say(f"  {memory['unsized_tensors']:,} tensors of unknown size are left out: see --shape.")
    if summary["guessed"]:
        say("\ntypes guessed, since the chip's table lacks the operator")
        say_table([[type, len(names), listing(names)] for type, names in summary["guessed"].items()], "  ")
    if summary["findings"]:
        say("\nfindings")
        say_table([[finding["message"]] for finding in summary["findings"]], "  ")


def _extent(finding: dict[str, Any]) -> str:
    count = finding["count"]
    if finding["kind"] == "size":
        return "has another shape than in the declared types"
    if finding["kind"] == "ai_cpu":
        return "on AI CPU" + (f", with {count - 1:,} more" if count > 1 else "")
    return f"at {list(finding['index'])}" + (f" and {count - 1:,} more elements" if count > 1 else "")

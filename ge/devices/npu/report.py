"""What compiling a graph for the device comes to, without running it."""

from dataclasses import asdict
from typing import Any

from ...compiler.inference import Inference
from ...graph import Graph
from .config import Config
from .findings import Finding
from .passes.placement import fallback_findings
from .passes.weights import misfit_findings
from .runtime.arena import Footprint


def compile_findings(compiled: Graph) -> list[Finding]:
    """The findings that hold whatever the inputs are."""
    return misfit_findings(compiled) + fallback_findings(compiled)


def footprint(compiled: Graph, config: Config) -> Footprint:
    return Footprint.of(compiled, Inference().visit(compiled), config)


def describe(compiled: Graph, config: Config) -> dict[str, Any]:
    """The chip, the modes, the memory and the findings, ready for JSON."""
    memory = footprint(compiled, config)
    return {
        "soc": config.chip.name,
        "precision_mode": config.mode,
        "overflow": "saturate" if config.saturates else "inf_nan",
        "memory": {**asdict(memory), "total_bytes": memory.total_bytes, "fits": memory.fits},
        "refusal": memory.refusal(compiled, config.chip),
        "findings": [asdict(finding) for finding in compile_findings(compiled)],
    }

"""Which engine runs a node, and what no engine can run."""

from collections.abc import Iterable

from ....compiler.origins import user_name
from ....error import UnsupportedError
from ....graph import DataType, Graph, dtypes
from ....registry import Site
from .. import marks
from ..chips import Chip
from ..facts import CUBE, NOT_ON_AI_CORE
from ..findings import Finding, listing


def needs_engine(site: Site) -> bool:
    """False for nodes that only hold tensors, measure them or call subgraphs."""
    return site.operator.kind not in ("framework", "shape") and not site.node.subgraphs


def why_ai_cpu(site: Site) -> str | None:
    """What keeps a node from AI Core, unless the chip's table has a kernel for it."""
    types = {spec.dtype for spec in (*site.inputs, *site.outputs) if spec is not None}
    if not site.operator.is_builtin and site.operator.kind == "other":
        return "AI Core has no kernel for custom operators"
    if site.node.type in NOT_ON_AI_CORE:
        return f"AI Core has no kernel for {site.node.type}"
    if any(map(dtypes.is_complex, types)):
        return "AI Core does not compute on complex values"
    if DataType.DT_DOUBLE in types:
        return "AI Core does not compute in float64"
    if DataType.DT_UNDEFINED in types:
        return "the types are not known before the run"
    return None


def why_no_kernel(site: Site, chip: Chip) -> str:
    """The reason to give for a node that none of the chip's kernels takes."""
    types = dict.fromkeys(spec.dtype for spec in (*site.inputs, *site.outputs) if spec)
    if site.operator.kind in CUBE and DataType.DT_FLOAT in types and not chip.has_float32_cube:
        return f"{chip.name} has no float32 kernel for {site.node.type}"
    return f"{chip.name} has no kernel for {site.node.type} with {' and '.join(map(dtypes.name, types))}"


def check_exists(site: Site, types: Iterable[DataType], chip: Chip) -> None:
    """Refuse a node that Ascend is known to lack in these types."""
    if site.node.type == "ScatterElements" and (reduction := site.attrs["reduction"]) in ("max", "min"):
        raise UnsupportedError(
            f"{site.node}: Ascend's ScatterElements has no reduction {reduction!r}: AI Core rejects it and "
            "AI CPU silently overwrites instead. Use ScatterElementsV2, or the numpy device"
        )
    if DataType.DT_BF16 in types and not chip.has_bfloat16:
        raise UnsupportedError(
            f"{site.node} would stay in bfloat16, which {chip.name} does not have. "
            "Choose a precision mode that converts it, such as force_fp16, or another chip"
        )


def fallback_findings(graph: Graph) -> list[Finding]:
    """One finding for each reason that sent nodes of a compiled graph to AI CPU."""
    names: dict[str, dict[str, None]] = {}
    for node in graph.get_all_nodes():
        if marks.WHY_AI_CPU in node.attrs:
            names.setdefault(node.attrs[marks.WHY_AI_CPU], {})[user_name(node)] = None
    findings = []
    for reason, found in names.items():
        nodes = list(found)
        subject = f"nodes {listing(nodes)} fall" if nodes[1:] else f"node {listing(nodes)} falls"
        message = f"{subject} back to AI CPU: {reason}"
        findings.append(Finding("ai_cpu", nodes[0], message, len(nodes), nodes=tuple(nodes)))
    return findings

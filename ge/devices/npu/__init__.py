"""An emulation of Ascend NPUs: their precision modes, layouts, overflow behaviour and memory."""

from .findings import Finding, FindingWarning, collect_findings
from .runtime.transfers import Traffic, count_traffic

__all__ = ["Finding", "FindingWarning", "Traffic", "collect_findings", "count_traffic"]

"""An emulation of Ascend NPUs: their precision modes, layouts, overflow behaviour and memory."""

from typing import TYPE_CHECKING, Any

from .findings import Finding, FindingWarning, collect_findings
from .runtime.transfers import Traffic, count_traffic

if TYPE_CHECKING:
    from .device import NpuDevice

__all__ = ["Finding", "FindingWarning", "NpuDevice", "Traffic", "collect_findings", "count_traffic"]


def __getattr__(name: str) -> Any:
    """The device is imported on first need: runs on other devices import this package too."""
    if name != "NpuDevice":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .device import NpuDevice

    return NpuDevice

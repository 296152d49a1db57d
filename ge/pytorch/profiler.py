"""`torch_npu.profiler`, which lets a profiled program run. There is no device to measure."""

import enum
import warnings
from types import SimpleNamespace

from ..error import GeWarning

ProfilerActivity = enum.Enum("ProfilerActivity", "CPU NPU")
ProfilerLevel = enum.Enum("ProfilerLevel", "Level0 Level1 Level2 Level_none")
ExportType = enum.Enum("ExportType", "Text Db")
AiCMetrics = enum.Enum(
    "AiCMetrics",
    "AiCoreNone PipeUtilization ArithmeticUtilization Memory MemoryL0 MemoryUB ResourceConflictRatio L2Cache",
)
_ExperimentalConfig = schedule = SimpleNamespace


def tensorboard_trace_handler(*arguments: object, **keywords: object) -> None:
    """There will be no trace to handle."""


class profile:
    def __init__(self, **settings: object) -> None:
        warnings.warn("torch_npu.profiler records nothing, as there is no device", GeWarning, stacklevel=2)

    def __enter__(self) -> "profile":
        return self

    def step(self, *arguments: object) -> None:
        """Nothing is recorded."""

    start = stop = export_chrome_trace = __exit__ = step

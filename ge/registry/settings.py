"""The options of a run that the compiler and the kernels read."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Settings:
    kernels: Literal["auto", "reference", "tuned", "once"] = "auto"
    threads: int = 1
    float64: bool = False
    optimise: bool = True
    fold_constants: bool = True
    memory_limit: int | None = None  # None: whatever is available
    max_loop_iterations: int = 100_000

"""Where a chip's kernel is known to differ from its operator's definition by more than rounding."""

from typing import Any

import numpy as np

from ....graph import DataType
from ....registry import Site
from ....registry.site import Kernel
from ..config import Config
from ..facts import FLOORS, STORE_THEIR_VARIANCE
from .overflow import largest


def with_quirks(site: Site, compute: Kernel, config: Config) -> Kernel:
    """`compute`, which works in float32, changed to give what the chip's kernel for `site` gives."""
    floor = FLOORS.get((site.node.type, config.chip.family))

    def floored(*operands: Any) -> list[Any]:
        return [np.maximum(y, y.dtype.type(floor)) for y in compute(*operands)]

    def with_float16_variance(x: Any, gamma: Any, beta: Any) -> list[Any]:
        y, mean, variance = compute(x, gamma, beta)
        limit = largest(DataType.DT_FLOAT16)
        if (overflows := variance > limit).any():
            stored = np.float32(limit if config.saturates else np.inf)
            y = np.where(overflows, (x - mean) / np.sqrt(stored) * gamma + beta, y)
        return [y, mean, variance]

    if floor is not None:
        return floored
    if (
        site.node.type in STORE_THEIR_VARIANCE
        and [y.dtype for y in site.outputs] == [DataType.DT_FLOAT16] * 3
    ):
        return with_float16_variance
    return compute

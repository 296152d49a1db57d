"""The sizes that a converted model accepts: a range for each dim, or one of a few sets of shapes."""

from collections.abc import Sequence

from ..error import GeError
from ..graph import Node

# On a Data node: [low, high] for each dim, where a high of -1 is unbounded; and its shape in each gear.
RANGES_ATTR, GEARS_ATTR = "_ge_run_ranges", "_ge_run_gears"


def check_sizes(inputs: Sequence[Node]) -> None:
    """Refuse Data nodes that declare shapes outside their limits, as the compiled model would."""
    for node in inputs:
        shape = node.output_descs[0].shape
        for axis, (size, (low, high)) in enumerate(zip(shape, node.attrs.get(RANGES_ATTR, ()), strict=False)):
            if size < low or 0 <= high < size:
                limit = f"{low} to {high}" if high >= 0 else f"at least {low}"
                raise GeError(
                    f"input {node.name!r} is {shape}, but the model's range for axis {axis} is {limit}"
                )
    geared = [node for node in inputs if GEARS_ATTR in node.attrs]
    shapes = tuple(list(node.output_descs[0].shape) for node in geared)
    gears = list(zip(*(node.attrs[GEARS_ATTR] for node in geared), strict=True))
    if geared and shapes not in gears:
        found = " and ".join(f"{node.name!r} is {shape}" for node, shape in zip(geared, shapes, strict=True))
        known = "; ".join(", ".join(map(str, gear)) for gear in gears[:16]) + ("; ..." if gears[16:] else "")
        raise GeError(f"input {found}, which is none of the model's gears: {known}")

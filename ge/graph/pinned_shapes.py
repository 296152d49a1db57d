"""The shape that an input must keep, because an importer built it into other nodes of the graph."""

from ..error import GeError
from . import dtypes
from .node import Node
from .shape import UNKNOWN_DIM, UNKNOWN_RANK, fits

# Attributes of a Data node, so that they are saved with the graph.
PINNED_ATTR, _REASON_ATTR = "_ge_run_pinned_shape", "_ge_run_pinned_by"
_LONGEST_SHAPE = 8


def pin_shape(data: Node, reason: str, *, rank_only: bool) -> None:
    """Pin the shape that `data` declares, or only its rank. `reason` names the node that depends on it."""
    declared = list(data.output_descs[0].shape)
    if (
        len(declared) == 1
        and declared[0] <= _LONGEST_SHAPE
        and dtypes.is_integer(data.output_descs[0].data_type)
    ):
        rank_only = False  # it may hold a shape or axes, and then its length decides a rank
    if tuple(declared) == UNKNOWN_RANK or (rank_only and PINNED_ATTR in data.attrs):
        return
    pinned = [UNKNOWN_DIM] * len(declared) if rank_only else declared
    if data.attrs.get(PINNED_ATTR) != pinned:
        data.attrs |= {PINNED_ATTR: pinned, _REASON_ATTR: reason}


def check_pinned_shape(data: Node) -> None:
    pinned, declared = data.attrs.get(PINNED_ATTR), list(data.output_descs[0].shape)
    if isinstance(pinned, list) and not fits(declared, pinned):
        reason = f"the ONNX node {data.attrs.get(_REASON_ATTR)!r:.200} was imported for {pinned} only"
        raise GeError(
            f"its shape is {declared}, but {reason}. "
            "Give --shape with the ONNX file itself, or declare its dims symbolic"
        )

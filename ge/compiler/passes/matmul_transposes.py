"""Folding the transpose of a matmul's operand into the matmul's flag, which saves a copy."""

from ...graph import Port, dtypes
from .matching import TRANSPOSES, permutation
from .rewriting import Rewriter

_FLAGS = {
    **dict.fromkeys(("MatMul", "MatMulV2", "MatMulV3"), ("transpose_x1", "transpose_x2")),
    **dict.fromkeys(("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"), ("adj_x1", "adj_x2")),
    "GEMM": ("transpose_a", "transpose_b"),
}


def fold_transposes_into_matmuls(rewriter: Rewriter) -> None:
    for node in rewriter.nodes(*_FLAGS):
        site, inputs, attrs = rewriter.site(node), list(node.inputs), dict(node.attrs)
        # For complex factors, `adj` conjugates as well.
        if dtypes.is_complex(site.output.dtype):
            continue
        for slot, flag in enumerate(_FLAGS[node.type]):
            if (source := _before_swap(rewriter, inputs[slot])) is not None:
                inputs[slot], attrs[flag] = source, not site.attrs[flag]
        if inputs != node.inputs:
            rewriter.rewrite(node, node.type, inputs, attrs)


def _before_swap(rewriter: Rewriter, port: Port | None) -> Port | None:
    """The tensor that `port` holds with its last two axes swapped."""
    node = rewriter.producer(port, *TRANSPOSES)
    if node is None or (order := permutation(rewriter, node)) is None or (rank := len(order)) < 2:
        return None
    return node.inputs[0] if order == [*range(rank - 2), rank - 1, rank - 2] else None

"""The node attributes in which the passes record their decisions."""

from typing import Any

from ...graph import Node

KEEP_DTYPE = "_keep_dtype"  # GE's own: 1 on a node that must not be narrowed

PREFIX = "_npu_"

ENGINE = "_npu_engine"  # AI_CORE or AI_CPU
WHY_AI_CPU = "_npu_why_ai_cpu"
GUESSED = "_npu_guessed"  # true where the chip's table has no kernels for the operator
PRECISION = "_npu_precision"  # the float type that the operands are rounded to, or "hf32"
HF32_BITS = "_npu_hf32_bits"  # the mantissa bits that HF32 keeps
INSERTED = "_npu_inserted"  # true on the nodes that a pass added
HOLDS_INTEGERS = "_npu_holds_integers"  # on a Cast whose values are whole numbers in a half type
OUT_OF_RANGE = "_npu_misfit"  # on a constant that its new type cannot hold: the fields of a finding

AI_CORE, AI_CPU = "AI Core", "AI CPU"


def of(node: Node) -> dict[str, Any]:
    """What a dump records of how the device ran a node."""
    precision = node.attrs.get(PRECISION)
    return {
        "precision": precision if isinstance(precision, str) else None,
        "inserted": INSERTED in node.attrs,
    }

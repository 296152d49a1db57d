"""The node attributes in which the passes record their decisions: a compiled graph explains itself."""

PREFIX = "_npu_"

ENGINE = "_npu_engine"  # AI_CORE or AI_CPU
WHY_AI_CPU = "_npu_why_ai_cpu"
PRECISION = "_npu_precision"  # the float type that the operands are rounded to, or "hf32"
HF32_BITS = "_npu_hf32_bits"  # the mantissa bits that HF32 keeps
INSERTED = "_npu_inserted"  # true on the nodes that a pass added
HOLDS_INTEGERS = "_npu_holds_integers"  # on a Cast whose values are whole numbers in a half type
MISFIT = "_npu_misfit"  # on a constant that its new type cannot hold: the fields of a finding

AI_CORE, AI_CPU = "AI Core", "AI CPU"

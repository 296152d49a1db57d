"""The chips that can be emulated, and what differs between them."""

from dataclasses import dataclass, replace

from ...error import GeError, did_you_mean
from ...graph import DataType
from ...graph.layouts import default_c0

DEFAULT_CHIP = "Ascend910B2"

_GIB = 2**30
_EIGHT_BIT_FLOATS = (DataType.DT_HIFLOAT8, DataType.DT_FLOAT8_E4M3FN)
_FOUR_BIT_FLOATS = (DataType.DT_FLOAT4_E1M2, DataType.DT_FLOAT4_E2M1)


@dataclass(frozen=True)
class Chip:
    name: str = ""
    memory: int | None = None  # the compiler's nominal figure, where it has one
    has_bfloat16: bool = False
    has_float32_cube: bool = False
    hf32_bits: tuple[int, int] | None = None  # mantissa bits that convolutions and matmuls keep
    overflow: str = "saturate"
    training_mode: str = "allow_fp32_to_fp16"
    padding: int = 32  # bytes after each tensor
    has_32_byte_blocks: bool = False

    def c0(self, dtype: DataType) -> int:
        """The block width of the layouts that hold this type."""
        if self.has_32_byte_blocks and dtype in (DataType.DT_FLOAT, DataType.DT_INT32):
            return 8
        if self.has_32_byte_blocks and dtype in _EIGHT_BIT_FLOATS + _FOUR_BIT_FLOATS:
            return 32 if dtype in _EIGHT_BIT_FLOATS else 64
        return default_c0(dtype)


_A2 = Chip(
    memory=64 * _GIB,
    has_bfloat16=True,
    has_float32_cube=True,
    hf32_bits=(11, 11),
    overflow="inf_nan",
    training_mode="must_keep_origin_dtype",
)
_950 = replace(_A2, memory=128 * _GIB, hf32_bits=(10, 11), padding=0, has_32_byte_blocks=True)
_MODELS = {
    "Ascend310 Ascend910A Ascend910B": Chip(),
    "Ascend310P1 Ascend310P3": Chip(memory=24 * 10**9),
    "Ascend310B1": Chip(memory=32 * _GIB, has_float32_cube=True),
    "Ascend910B1 Ascend910B2 Ascend910B3 Ascend910_9391 Ascend910_9382": _A2,
    "Ascend910B4": replace(_A2, memory=32 * _GIB),
    "Ascend950PR_9599 Ascend950PR_9579": _950,
    "Ascend950DT_9591": replace(_950, memory=144 * _GIB),
    "Ascend950DT_9582": replace(_950, memory=96 * _GIB),
}
CHIPS = {name: replace(chip, name=name) for names, chip in _MODELS.items() for name in names.split()}


def find_chip(name: str) -> Chip:
    if name not in CHIPS:
        known = ", ".join(sorted(CHIPS))
        raise GeError(
            f"option ge.socVersion is {name!r}, but must be one of {known}.{did_you_mean(name, CHIPS)}"
        )
    return CHIPS[name]

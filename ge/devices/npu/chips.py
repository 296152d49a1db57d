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
    family: str  # chips of one family have the same kernels
    name: str = ""
    memory: int | None = None  # the compiler's nominal figure, where it has one
    has_bfloat16: bool = False
    has_float32_cube: bool = False
    hf32_bits: tuple[int, int] | None = None  # mantissa bits that convolutions and matmuls keep
    overflow: str = "saturate"
    padding: int = 32  # bytes after each tensor
    has_32_byte_blocks: bool = False

    @property
    def training_mode(self) -> str:
        return "must_keep_origin_dtype" if self.has_float32_cube else "allow_fp32_to_fp16"

    def c0(self, dtype: DataType) -> int:
        """The block width of the layouts that hold this type."""
        if self.has_32_byte_blocks and dtype in (DataType.DT_FLOAT, DataType.DT_INT32):
            return 8
        if self.has_32_byte_blocks and dtype in _EIGHT_BIT_FLOATS + _FOUR_BIT_FLOATS:
            return 32 if dtype in _EIGHT_BIT_FLOATS else 64
        return default_c0(dtype)


_310P = Chip("310P")
_310B = Chip("310B", has_bfloat16=True, has_float32_cube=True)
_A2 = replace(_310B, family="910B", hf32_bits=(11, 11), overflow="inf_nan")
_A3 = replace(_A2, family="910_93")
_950 = replace(_A2, family="950", hf32_bits=(10, 11), padding=0, has_32_byte_blocks=True)
# The start of a name, its endings, and the chip.
_MODELS = [
    ("Ascend", "310", Chip("310")),
    ("Ascend310P", "1 3", replace(_310P, memory=24 * 10**9)),
    ("Ascend310P", "5 7", _310P),
    ("Ascend310B", "1", replace(_310B, memory=32 * _GIB)),
    ("Ascend310B", "2 3 4", _310B),
    ("Ascend", "910 910A 910B 910ProA 910ProB 910PremiumA", Chip("910A")),
    ("Ascend910B", "1 2 3", replace(_A2, memory=64 * _GIB)),
    ("Ascend910B", "4", replace(_A2, memory=32 * _GIB)),
    ("Ascend910B", "2C 4-1", _A2),
    ("Ascend910_", "9382 9391", replace(_A3, memory=64 * _GIB)),
    ("Ascend910_", "9362 9363 9372 9381 9392", _A3),
    ("Ascend950PR_", "9579 9599", replace(_950, memory=128 * _GIB)),
    ("Ascend950PR_", "950z 957b 957bx 957c 957d 9589 958b", _950),
    ("Ascend950DT_", "9591", replace(_950, memory=144 * _GIB)),
    ("Ascend950DT_", "9582", replace(_950, memory=96 * _GIB)),
    ("Ascend950DT_", "950x 950y 9571 9572 9573 9574 9575 9576 9577 9578 9581 9583 9584 9585 9586", _950),
    ("Ascend950DT_", "9587 9588 9581x 9582x 9592 9595 9596 95A1 95A2", _950),
]
CHIPS = {
    start + end: replace(chip, name=start + end) for start, ends, chip in _MODELS for end in ends.split()
}


def find_chip(name: str) -> Chip:
    if name not in CHIPS:
        known = ", ".join(sorted(CHIPS))
        raise GeError(
            f"option ge.socVersion is {name!r}, but must be one of {known}.{did_you_mean(name, CHIPS)}"
        )
    return CHIPS[name]

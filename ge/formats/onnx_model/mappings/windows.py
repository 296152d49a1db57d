"""The sliding window that the attributes of a convolution or a pool describe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ....error import GeError, UnsupportedError
from ....graph import Format
from ..builder import Value
from ..table import choose

WINDOW_ATTRS = ("auto_pad", "dilations", "kernel_shape", "pads", "strides")
_AUTO_PADS = {"NOTSET": "", "": "", "VALID": "", "SAME_UPPER": "SAME_UPPER", "SAME_LOWER": "SAME_LOWER"}


@dataclass(frozen=True)
class Window:
    """Each list has an entry for each spatial axis."""

    kernel: list[int]
    strides: list[int]
    dilations: list[int]
    before: list[int]
    after: list[int]
    same: str  # SAME_UPPER or SAME_LOWER where the padding follows from the input's size

    @classmethod
    def of(
        cls,
        kernel: Sequence[int],
        auto_pad: str,
        strides: list[int] | None = None,
        dilations: list[int] | None = None,
        pads: list[int] | None = None,
    ) -> "Window":
        rank = len(kernel)
        same = choose("auto_pad", auto_pad, _AUTO_PADS)
        if any(pads or []) and auto_pad not in ("NOTSET", ""):
            raise GeError(f"it has both pads and auto_pad {auto_pad}")
        strides, dilations, pads = strides or [1] * rank, dilations or [1] * rank, pads or [0] * 2 * rank
        if (len(strides), len(dilations), len(pads)) != (rank, rank, 2 * rank):
            raise GeError(f"strides {strides}, dilations {dilations} or pads {pads} do not fit {rank} axes")
        if min(strides + dilations, default=0) < 1 or min(pads) < 0:
            raise GeError(
                f"strides {strides} and dilations {dilations} must be positive, and no pad negative"
            )
        return cls(list(kernel), strides, dilations, pads[:rank], pads[rank:], same)

    @property
    def rank(self) -> int:
        return len(self.kernel)

    def span(self, axis: int) -> int:
        return (self.kernel[axis] - 1) * self.dilations[axis] + 1

    def lifted(self) -> "Window":
        """GE has no 1-D windows, so one becomes 2-D with a height of 1."""
        if self.rank != 1:
            return self
        grown = {name: [1, *getattr(self, name)] for name in ("kernel", "strides", "dilations")}
        return replace(self, before=[0, *self.before], after=[0, *self.after], **grown)  # type: ignore[arg-type]

    def lift(self, x: Value) -> Value:
        return x.unsqueeze(2) if self.rank == 1 else x

    def lower(self, y: Value) -> Value:
        return y.squeeze(2) if self.rank == 1 else y

    def attrs(self) -> dict[str, Any]:
        """What GE's convolutions and pools have in common. Their pads go axis by axis."""
        if self.rank > 3:
            raise UnsupportedError(f"it slides along {self.rank} axes, and GE along at most 3")
        letters, window = "NCDHW" if self.rank == 3 else "NCHW", self.lifted()
        return {
            "strides": [1, 1, *window.strides],
            "pads": [pad for pair in zip(window.before, window.after, strict=True) for pad in pair],
            "data_format": letters,
            "format": Format[f"FORMAT_{letters}"],
        }

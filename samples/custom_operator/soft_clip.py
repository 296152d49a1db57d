"""The plug-in: declares SoftClip from its C++ header and gives it a numpy function."""

from pathlib import Path

import numpy as np

import ge

ge.load_op_protos(Path(__file__).with_name("soft_clip.h"))


@ge.kernel("SoftClip", infer=ge.infer.like("x"))
def soft_clip(x: np.ndarray, *, limit: float) -> np.ndarray:
    """Squash `x` smoothly into (-limit, limit)."""
    return limit * np.tanh(x / limit)

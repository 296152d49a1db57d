"""Quantisation by its textbook definitions, for the formulas of case tables."""

import struct

import ml_dtypes
import numpy as np

i4, e2m1, e8m0 = ml_dtypes.int4, ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e8m0fnu
e4m3, e5m2 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2


def q8(x):
    return np.clip(np.round(x), -128, 127).astype(np.int8)


def dynamic(x):
    """The int8 values and the scale of each row."""
    scale = np.abs(x).max(-1) / 127
    return [q8(x / scale[..., None]), scale]


def nearest(x, dtype):
    """The nearest finite value of a narrow float type, found by trying each. Ties take the even code."""
    codes = np.arange(2 ** (ml_dtypes.finfo(dtype).bits - 1), dtype=np.uint8)
    values = np.concatenate([codes[::2], codes[1::2]]).view(dtype).astype(float)
    values = values[np.isfinite(values)]
    return np.copysign(values[np.abs(np.abs(x)[..., None] - values).argmin(-1)], x)


def words(scales, offsets=0, dtype=np.uint64):
    """Packed scales, put together bit by bit."""
    pairs = np.broadcast(scales, offsets)
    bits = [
        int.from_bytes(struct.pack("<f", scale), "little") + (int(offset) % 512 << 37)
        for scale, offset in pairs
    ]
    return np.array([word + 2**46 for word in bits], dtype)


def silu(x):
    return x / (1 + np.exp(-x))

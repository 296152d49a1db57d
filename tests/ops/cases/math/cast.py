import struct

import ml_dtypes
import numpy as np

from ge import DataType
from ge.graph import dtypes

from ...case import Case, Refusal, bf16, f16, f32, f64, random
from ...oracles import onnx_runtime

int4, e4m3 = ml_dtypes.int4, ml_dtypes.float8_e4m3fn


def cast(x, expected, note=""):
    attrs = {"dst_type": dtypes.from_numpy(expected.dtype)}
    return Case("Cast", [x], expected, attrs=attrs, rtol=0, note=f"{note}to-{expected.dtype}")


def bitcast(x, expected, **attrs):
    attrs["type"] = dtypes.from_numpy(expected.dtype)
    return Case("Bitcast", [x], expected, attrs=attrs, rtol=0, note=f"to-{expected.dtype}")


X = random(2, 3, low=-100, high=100)

CASES = [
    Case("Cast", [X], onnx_runtime("Cast", X, to=6), attrs={"dst_type": 3}),
    Case("Cast", [X], lambda x: x, attrs={"dst_type": 1}, types=[f16], rtol=0),
    cast(
        f32([np.nan, np.inf, -np.inf, 2**31, -1.9]),
        np.int32([0, 2**31 - 1, -(2**31), 2**31 - 1, -1]),
        "edge-",
    ),
    cast(f16([-3, 255.5, 300]), np.uint8([0, 255, 255])),
    cast(np.int32([257, -129]), np.int8([1, 127])),
    cast(f32([0, -0.0, 0.1, np.nan]), np.array([False, False, True, True])),
    cast(np.array([True, False]), np.array([1, 0], bf16)),
    cast(np.int64(2049), f16(2048), "scalar-"),
    cast(f32([17, 19, 448]), np.array([16, 20, 448], e4m3)),
    cast(np.array([-8, 7], int4), f16([-8, 7])),
    cast(np.complex64([1 + 2j]), f64([1])),
    cast(random(0, 3), np.empty((0, 3), np.int64), "empty-"),
    Refusal("Cast", [X], "asks for string", attrs={"dst_type": DataType.DT_STRING}),
    Refusal("Cast", [X], "not the number of a GE data type", attrs={"dst_type": 999}),
    bitcast(f32([1, -2]), np.int32([0x3F800000, -0x40000000])),
    bitcast(f32(1.5), np.uint8([*struct.pack("<f", 1.5)])),
    bitcast(np.uint8([[0xC0, 0x3F], [0x00, 0xC0]]), np.array([1.5, -2], bf16)),
    bitcast(np.int32([[0x00020001, 3]]), np.int16([[1, 2, 3, 0]]), keep_dim=True),
    bitcast(np.int16([[1, 2, 3, 0]]), np.int32([[0x00020001, 3]]), keep_dim=True),
    bitcast(np.uint8([0xF1, 0x27]), np.array([1, -1, 7, 2], int4), keep_dim=True),
    bitcast(np.array([[1, -1]], int4), np.uint8([0xF1])),
    bitcast(random(0, 2, dtype=f16), np.empty(0, np.int32)),
    Refusal("Bitcast", [np.int8([1, 2, 3])], "last dim must be 4", attrs={"type": DataType.DT_INT32}),
    Refusal("Bitcast", [np.int8(1)], "no last axis", attrs={"type": DataType.DT_INT32}),
]

import numpy as np

from ...case import Case, f32

X, Y = f32([-7, -1.5, 0.5, 4]), f32([2, -2, 0.25, 8])

CASES = [
    Case("BitwiseNot", [np.uint8([0, 5])], np.uint8([255, 250])),
    Case("BitwiseNot", [np.array([True, False])], np.array([False, True])),
    Case("InvertV2", [np.int16([0, -6])], np.int16([-1, 5])),
    Case("CeilV2", [X], f32([-7, -1, 1, 4])),
    Case("TruncV2", [X], f32([-7, -1, 0, 4])),
    Case("SquareV2", [X], f32([49, 2.25, 0.25, 16])),
    Case("Log1pV2", [f32([0, np.e - 1])], f32([0, 1])),
    Case("HardSwishV2", [f32([-7, -1.5, 1.5, 4])], f32([-0.0, -0.375, 1.125, 4])),
    Case("SubV2", [X, Y], f32([-9, 0.5, 0.25, -4])),
    Case("MulV2", [X, Y], f32([-14, 3, 0.125, 32])),
    Case("MaximumV2", [X, Y], f32([2, -1.5, 0.5, 8])),
    Case("DivV2", [X, Y], f32([-3.5, 0.75, 2, 0.5])),
    Case("DivV3", [X, Y], f32([-3.5, 0.75, 2, 0.5])),
    Case("DivV3", [X, Y], f32([-3, 0, 2, 0]), attrs={"mode": 1}, note="trunc"),
    Case("DivV3", [X, Y], f32([-4, 0, 2, 0]), attrs={"mode": 2}, note="floor"),
]

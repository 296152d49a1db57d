import numpy as np
from scipy.interpolate import RegularGridInterpolator

from ...case import Case, Refusal, f16, f32, random

YUV = f16([[[10.5, 20, 30, 40], [300, 25, -4, 61], [7, 8.5, 9, 10]]])
TABLE = random(4, 4, 4, 3, low=0, high=255)


def looked_up(img, table):
    return RegularGridInterpolator([np.linspace(0, 255, len(table))] * 3, table.astype(float))(img)


CASES = [
    Case(
        "RGB2YUV422",
        [np.uint8([[[255, 0, 0], [255, 0, 0], [0, 0, 255], [255, 255, 255], [0, 255, 0]]])],
        np.uint8([[[77, 85], [77, 255], [29, 255], [255, 128], [149, 43]]]),
    ),
    Refusal("RGB2YUV422", [np.zeros((2, 2, 4), np.uint8)], "and 3 channels"),
    Case("YUV4442YUV422", [YUV], np.uint8([[[11, 20], [255, 0], [7, 9]]])),
    Case("Yuv444ToYuv422", [YUV], np.uint8([[[10, 22], [30, 50], [7, 8]]])),
    Case("Yuv444ToYuv422", [YUV[:, :0]], np.zeros((1, 0, 2), np.uint8), note="empty"),
    Case("LUT3D", [random(2, 2, 3, 3, low=0, high=255), TABLE], looked_up),
    Case("LUT3D", [np.uint8([[[0, 255, 100], [255, 255, 255]]]), TABLE.astype(np.uint8)], looked_up),
    Refusal("LUT3D", [f32([[[0, 256, 0]]]), TABLE], "has the value 256"),
    Refusal("LUT3D", [f32([[[0, 0, 0]]]), TABLE[:, :2]], r"must be \[n, n, n, 3\]"),
    Case(
        "BlendFaceBgPartTwo",
        [
            random(2, 3, 3, low=0, high=255),
            random(2, 3, 3, low=0, high=2),
            random(2, 3, 3, low=0, high=1),
            random(2, 3, 3, dtype=np.uint8, high=256),
        ],
        lambda face, total, alpha, back: back + alpha * (face / (total + 0.25) - back),
        attrs={"epsilon": 0.25},
    ),
]

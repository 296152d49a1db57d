import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...quantised import e4m3, e5m2, i4, nearest, q8, words

X, TIES = random(3, 4), f32([-300, -2.5, -0.5, 0.5, 1.5, 1.7, 300, np.nan])
COLUMNS, ROWS = random(4, low=5, high=90), random(3, low=5, high=90)
BYTES, SUMS = (
    random(3, 4, dtype=np.int8, low=-128, high=128),
    random(2, 3, 2, 2, dtype=np.int32, low=-900, high=900),
)
PLAIN = {"scale": 1.0, "offset": 0.0}
RANGE = [f32([-1.0]), f32([4.1])]

CASES = [
    *(
        Case("AscendQuant", [TIES], np.int8(expected), attrs=PLAIN | {"round_mode": mode}, note=mode)
        for mode, expected in {
            "Round": [-128, -2, 0, 0, 2, 2, 127, 0],
            "Floor": [-128, -3, -1, 0, 1, 1, 127, 0],
            "Ceil": [-128, -2, 0, 1, 2, 2, 127, 0],
            "Trunc": [-128, -2, 0, 0, 1, 1, 127, 0],
        }.items()
    ),
    Case(
        "AscendQuant", [TIES], np.int8([-8, -2, 0, 0, 2, 2, 7, 0]).astype(i4), attrs=PLAIN | {"dst_type": 29}
    ),
    Case(
        "AscendQuant",
        [X.astype(f16)],
        lambda x: nearest(x * 400 + 1, e4m3),
        attrs={"scale": 20.0, "offset": 1.0, "sqrt_mode": True, "dst_type": 36},
        types=(e4m3,),
        rtol=0,
    ),
    Refusal("AscendQuant", [X], "'dst_type' is 34", attrs=PLAIN | {"dst_type": 34}),
    Refusal("AscendQuant", [X], "float8 only rounds", attrs=PLAIN | {"dst_type": 35, "round_mode": "Ceil"}),
    Case("AscendQuantV2", [X, COLUMNS, COLUMNS[::-1]], lambda x, s, o: q8(x * s + o)),
    Case(
        "AscendQuantV2",
        [X, ROWS / 9],
        lambda x, s: q8(x * s[:, None] ** 2),
        attrs={"axis": -2, "sqrt_mode": True},
    ),
    Case("AscendQuantV2", [X[:0], COLUMNS], np.zeros((0, 4), np.int8), note="empty"),
    Refusal("AscendQuantV2", [X, ROWS], r"scale has shape \[3\], but must hold 1 value, or 4"),
    Case(
        "Quantize",
        [X, 1 / ROWS, np.int32([0, 128, 250])],
        lambda x, s, z: np.clip(np.round(x / s[:, None]) + z[:, None], 0, 255).astype(np.uint8),
        attrs={"dtype": "torch.quint8", "axis": 0},
    ),
    Case(
        "Quantize",
        [X, 1 / ROWS[:, None]],
        lambda x, s: q8(x / s),
        attrs={"dtype": "torch.qint8"},
        note="full rank",
    ),
    Case(
        "Quantize",
        [f32([3e9, -3e9, 7.5]), f32([1])],
        np.int32([2**31 - 1, -(2**31), 8]),
        attrs={"dtype": "torch.qint32"},
        note="saturates",
    ),
    Case(
        "QuantMax",
        [X, f32([4e4])],
        lambda x, s: [nearest(x * s, e5m2), np.abs(x).max().reshape(1)],
        types=(e5m2, f32),
    ),
    Case(
        "AscendAntiQuant",
        [BYTES],
        lambda x: (x + 3.0) / 16,
        attrs={"scale": 0.25, "offset": 3.0, "sqrt_mode": True},
    ),
    Case("AscendAntiQuantV2", [BYTES, COLUMNS, -COLUMNS], lambda x, s, o: (x + o) * s, types=(f16,)),
    Case(
        "AscendAntiQuantV2",
        [(BYTES >> 4).astype(i4), ROWS],
        lambda x, s: x.astype(float) * s[:, None],
        attrs={"dst_type": 27},
        types=(bf16,),
    ),
    Case(
        "AscendDequant",
        [SUMS, (ROWS / 90).astype(f16)],
        lambda x, s: np.maximum(x * s[:, None, None] ** 2, 0),
        attrs={"sqrt_mode": True, "relu_flag": True},
        formats={"x": "NCHW"},
        types=(f32,),
    ),
    Case(
        "AscendDequant",
        [SUMS, words([0.5, -2])],
        lambda x, s: x * [0.5, -2],
        attrs={"dtype": 1},
        types=(f16,),
    ),
    Refusal("AscendDequant", [SUMS, words([1], 3)], "a shift or an offset"),
    Case("Dequantize", [BYTES, *RANGE], lambda x, low, high: np.interp(x, [-128, 127], [*low, *high])),
    Case(
        "Dequantize",
        [BYTES, *RANGE],
        lambda x, low, high: x / 127 * high,
        attrs={"mode": "SCALED"},
        note="scaled",
    ),
    Case(
        "Dequantize",
        [np.uint8([0, 1, 255]), f32([-0.7]), f32([254.3])],
        f32([-1, 0, 254]),
        attrs={"mode": "MIN_FIRST"},
    ),
    Case("TransQuantParamV2", [f32([1 + 2**-10 + 2**-11]), f32([-2.5, 300])], words(1 + 2**-10, [-2, 255])),
    Case(
        "TransQuantParamV2",
        [f32([1 + 2**-11, 1 + 3 * 2**-11, 2 - 2**-12, 1e-39])],
        words([1, 1 + 2**-9, 2, 0]),
        attrs={"round_mode": 1},
        note="rounded",
    ),
]

import numpy as np
from scipy.signal import correlate

from ...case import Case, Refusal, f16, f32, random
from ...quantised import e4m3, q8, words

X, W = (random(*shape, dtype=np.int8, low=-20, high=20) for shape in ((1, 3, 4, 5), (2, 3, 3, 3)))
BIAS, SCALES = np.int32([40, -900]), np.array([0.125, -0.25])
STRIDES = {"strides": [1] * 4}


def sums(x, w, bias, padding=0, fill=0):
    """One image, with the channels last."""
    image = np.pad(x[0].astype(float), [(0, 0)] + [(padding, padding)] * (x.ndim - 2), constant_values=fill)
    return np.stack([correlate(image, each.astype(float), "valid", "direct") for each in w], -1) + bias


def first(y):
    return np.moveaxis(y, -1, 1)


CASES = [
    Case(
        "QuantConv2D",
        [X, W, words(SCALES), BIAS],
        lambda x, w, s, b: first(sums(x, w, b, 1, -7) * SCALES),
        attrs=STRIDES | {"dtype": 1, "pads": [1] * 4, "offset_x": -7},
        types=(f16,),
    ),
    Case(
        "QuantConv3D",
        [random(1, 2, 3, 3, 4, dtype=e4m3), random(2, 2, 3, 3, 3, dtype=e4m3), words(SCALES), f32([1, 2])],
        lambda x, w, s, b: first(sums(x, w, b, 1) * SCALES),
        attrs={"dtype": 0, "strides": [1] * 5, "pad_mode": "SAME"},
        types=(f32,),
    ),
    Case(
        "ExtendConv2D",
        [
            X.transpose(0, 2, 3, 1),
            W.transpose(2, 3, 1, 0),
            BIAS,
            None,
            words(SCALES, 5),
            None,
            None,
            words([2]),
        ],
        lambda *_: [q8(np.round(np.maximum(sums(X, W, BIAS) * SCALES, 0)) + 5), sums(X, W, BIAS) * 2],
        attrs=STRIDES | {"enable_relu0": True, "dual_output": True, "dtype1": 1},
        formats={"x": "NHWC", "filter": "HWCN"},
        types=(np.int8, f16),
    ),
    Refusal("ExtendConv2D", [X, W, None, None, None, f32([1])], "'relu_weight0' is connected", attrs=STRIDES),
]

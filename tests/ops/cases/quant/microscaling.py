import math

import numpy as np

from ...case import Case, Refusal, f32, random
from ...quantised import e2m1, e4m3, e5m2, e8m0, nearest, silu

X = random(70, 3) * f32([1, 40, 0.01])
SQUARE, PAD = random(33, 34) * np.geomspace(1, 30, 34, dtype=f32), 2.0**-127


def standard(top):
    return lambda peak: 2.0 ** math.floor(math.log2(peak)) / top


def covering(largest):
    return lambda peak: 2.0 ** math.ceil(math.log2(peak / largest))


def along_rows(x, dtype, scale_of):
    """Blocks of 32 along the last axis of a matrix."""
    y, scales = np.empty_like(x), np.full((len(x), math.ceil(x.shape[1] / 64), 2), PAD)
    for row, block in np.ndindex(len(x), math.ceil(x.shape[1] / 32)):
        part = np.s_[row, 32 * block : 32 * block + 32]
        scale = scales[row, block // 2, block % 2] = scale_of(np.abs(x[part]).max())
        y[part] = nearest(x[part] / scale, dtype)
    return [y, scales]


def along_columns(x, dtype, scale_of):
    return [each.swapaxes(0, 1) for each in along_rows(x.T, dtype, scale_of)]


def squares(x, dtype, scale_of):
    parts = (slice(32), slice(32, None))
    scales = np.array([[scale_of(np.abs(x[rows, columns]).max()) for columns in parts] for rows in parts])
    rows, columns = (np.arange(length) // 32 for length in x.shape)
    return [nearest(x / scales[rows][:, columns], dtype), scales[rows, None], scales.T[None, columns]]


def from_rows(x, mxscale):
    scales = mxscale[:, 0].repeat(32, 1)[:, :34]
    _, by_rows, by_columns = squares(scales, e4m3, lambda peak: peak / 64)
    return [nearest(x * scales / by_rows[:, 0].repeat(32, 1)[:, :34], e4m3), by_rows, by_columns]


def grouped(x, ends):
    (y1, first), (y2, second) = (along_columns(part, e5m2, standard(2**15)) for part in (x[:5], x[5:]))
    return [np.concatenate([y1, y2]), np.concatenate([first, second])]


def gated(x):
    return silu(x[:, :35]) * x[:, 35:]


def by_row(x, weight):
    origin = gated(x) * weight[:, None]
    scale = np.maximum(np.abs(origin).max(-1, keepdims=True), 1e-4) / 448
    return [nearest(origin / scale, e4m3), scale, origin]


CASES = [
    Case("DynamicMxQuant", [X.T], lambda x: along_rows(x, e2m1, standard(4)), types=(e2m1, e8m0), rtol=0),
    *(
        Case(
            "DynamicMxQuant",
            [X],
            formula,
            attrs={"axis": 0} | attrs,
            types=(dtype, e8m0),
            rtol=0,
            note=str(attrs),
        )
        for attrs, dtype, formula in (
            ({"scale_alg": 1, "dst_type": 36}, e4m3, lambda x: along_columns(x, e4m3, covering(448))),
            ({"scale_alg": 2, "dst_type_max": 7.0}, e2m1, lambda x: along_columns(x, e2m1, covering(7))),
        )
    ),
    *(
        Case(
            "DynamicMxQuant",
            [f32([[4, 2.5, -0.25, 1.4], [0, 0, 0, 0], [1, np.inf, 0, 0]])],
            [
                f32([first, [0] * 4, [0] * 4]).astype(e2m1),
                np.uint8([[[127, 0]], [[0, 0]], [[255, 0]]]).view(e8m0),
            ],
            attrs={"round_mode": mode},
            rtol=0,
            note=mode,
        )
        for mode, first in {
            "rint": [4, 2, 0, 1.5],
            "round": [4, 3, -0.5, 1.5],
            "floor": [4, 2, -0.5, 1],
        }.items()
    ),
    Refusal("DynamicMxQuant", [X], "1 is for float8", attrs={"scale_alg": 1}),
    Case(
        "DynamicMxQuantWithDualAxis",
        [X],
        lambda x: along_rows(x, e4m3, standard(256)) + along_columns(x, e4m3, standard(256)),
        attrs={"dst_type": 36},
        types=(e4m3, e8m0) * 2,
        rtol=0,
    ),
    Case(
        "DynamicBlockMxQuant",
        [SQUARE],
        lambda x: squares(x, e2m1, standard(4)),
        types=(e2m1, e8m0, e8m0),
        rtol=0,
    ),
    Case(
        "MxToBlockMxQuant",
        [SQUARE.astype(e2m1), (2.0 ** random(33, 1, 2, dtype=np.int8, low=-5, high=5)).astype(e8m0)],
        from_rows,
        types=(e4m3, e8m0, e8m0),
        rtol=0,
    ),
    Case("GroupedDynamicMxQuant", [X, np.int32([5, 70])], grouped, types=(e5m2, e8m0), rtol=0),
    Case("SwigluGroupQuant", [X.T, f32([1, 2, 0.1])], by_row, types=(e4m3, f32, f32)),
    Case(
        "SwigluGroupQuant",
        [X.T[:2]],
        lambda x: [*along_rows(gated(x), e4m3, covering(448)), gated(x)],
        attrs={"quant_mode": 1, "round_scale": True},
        types=(e4m3, e8m0, f32),
        note="mx",
    ),
    Refusal("SwigluGroupQuant", [X.T], "needs round_scale", attrs={"quant_mode": 1}),
]

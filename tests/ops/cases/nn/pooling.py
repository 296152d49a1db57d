from dataclasses import replace

import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...images import laid_out, onnx_pads, per_axis, results_in
from ...oracles import onnx_runtime

X, VOLUME = random(2, 3, 7, 6), random(1, 2, 5, 4, 6)
ZERO_PADDED = np.pad(VOLUME, [(0, 0), (0, 0), (1, 0), (1, 1), (0, 1)])


def pool(op, x, format, ksize, strides, theirs, **attrs):
    """`theirs` holds the attributes that ONNX needs beyond the window, the strides and the pads."""
    if "pads" in attrs and "auto_pad" not in theirs:
        theirs = theirs | {"pads": onnx_pads(attrs["pads"])}
    expected = onnx_runtime(
        "MaxPool" if "Max" in op else "AveragePool", x, kernel_shape=ksize, strides=strides, **theirs
    )
    note = "-".join([format, *(f"{name}={value}" for name, value in attrs.items())])
    attrs |= {"ksize": per_axis(ksize, format), "strides": per_axis(strides, format)}
    return Case(
        op, [laid_out(x, format)], results_in(format, expected), attrs=attrs, formats={"x": format}, note=note
    )


SAME, CEIL, PADDED = {"auto_pad": "SAME_UPPER"}, {"ceil_mode": 1}, {"count_include_pad": 1}
PAIRS = {"ksize": [1, 1, 1, 2], "strides": [1, 1, 1, 2]}

CASES = [
    *(
        case
        for op in ("MaxPool", "AvgPool")
        for case in (
            pool(op, X, "NHWC", [3, 3], [2, 2], SAME, padding="SAME"),
            pool(op, X.astype(f16), "NCHW", [2, 3], [2, 1], {}, padding="VALID"),
        )
    ),
    *(
        case
        for op in ("MaxPoolV3", "AvgPoolV2")
        for case in (
            pool(op, X, "NCHW", [3, 3], [2, 1], {}, pads=[1, 2, 0, 1]),
            pool(op, X.astype(bf16), "NHWC", [2, 3], [2, 2], CEIL, ceil_mode=True),
            pool(op, X, "NCHW", [2, 2], [2, 2], SAME, padding_mode="SAME", pads=[1, 1, 1, 1]),
            pool(op, X, "NCHW", [2, 2], [2, 2], {"auto_pad": "VALID"}, padding_mode="VALID", ceil_mode=True),
            Case(op, [X[:0]], np.empty((0, 3, 7, 3), f32), attrs=PAIRS, note="empty"),
            Case(
                op,
                [X],
                onnx_runtime(f"Global{'Max' if 'Max' in op else 'Average'}Pool", X),
                attrs=PAIRS | {"global_pooling": True},
                note="global",
            ),
        )
    ),
    Case(
        "MaxPoolV3",
        [np.int8([[[[-128, -7, -9]]]])],
        np.int8([[[[-128, -7]]]]),
        attrs=PAIRS | {"pads": [0, 0, 1, 0]},
    ),
    Case(
        "MaxPoolV3",
        [f32([[[[1, np.nan, -np.inf, -np.inf]]]])],
        f32([[[[np.nan, -np.inf]]]]),
        attrs=PAIRS,
        note="nan",
    ),
    Case(
        "MaxPoolV3",
        [f32([[[[1, 2, 3]]]])],
        f32([[[[1, 3]]]]),
        attrs=PAIRS | {"pads": [0, 0, 1, 1], "ceil_mode": True},
        note="no-window-starts-in-padding",
    ),
    pool("AvgPoolV2", X, "NCHW", [3, 3], [2, 2], PADDED, pads=[1, 1, 1, 1], exclusive=False),
    Case(
        "AvgPoolV2",
        [f32([[[[3, 6, 9, 12]]]])],
        f32([[[[3, 9, 6]]]]),
        attrs={
            "ksize": [1, 1, 1, 3],
            "strides": [1, 1, 1, 2],
            "pads": [0, 0, 1, 1],
            "ceil_mode": True,
            "exclusive": False,
        },
        note="overhang-does-not-count",
    ),
    Case(
        "AvgPoolV2",
        [f32([[[[1, 2, 3, 4]]]])],
        f32([[[[0.6, 1.4]]]]),
        attrs=PAIRS | {"divisor_override": 5},
        note="divisor",
    ),
    Case(
        "AvgPool",
        [X],
        onnx_runtime("GlobalAveragePool", X),
        attrs={"ksize": [1, 1, -1, -1], "strides": [1] * 4, "padding": "VALID", "data_format": "NCHW"},
        note="whole",
    ),
    Refusal("MaxPoolV3", [X], "1 at N and C", attrs=PAIRS, formats={"x": "NHWC"}),
    Refusal("MaxPoolV3", [X[..., :1]], "spans 2", attrs=PAIRS),
    Refusal("MaxPoolV3", [X], "4 entries", attrs=PAIRS | {"pads": [1, 1]}),
    Refusal("MaxPool", [X], "'padding' is 'FULL'", attrs=PAIRS | {"padding": "FULL"}),
    pool("MaxPool3D", VOLUME, "NDHWC", [2, 3, 2], [2, 1, 2], SAME, padding="SAME"),
    pool(
        "MaxPool3D",
        VOLUME,
        "NCDHW",
        [2, 2, 2],
        [2, 1, 2],
        CEIL | {"dilations": [1, 2, 2]},
        padding="CALCULATED",
        pads=[0, 0, 1, 0, 0, 0],
        dilation=[1, 2, 2],
        ceil_mode=1,
    ),
    # Older ONNX Runtimes miscount uneven padding in three dims, so it is given the zeros as values.
    replace(
        pool("AvgPool3D", VOLUME, "NDHWC", [2, 3, 2], [2, 1, 2], PADDED, pads=[1, 0, 1, 1, 0, 1]),
        expected=pool("AvgPool3D", ZERO_PADDED, "NDHWC", [2, 3, 2], [2, 1, 2], {}).expected,
    ),
    pool(
        "AvgPool3D",
        VOLUME,
        "NCDHW",
        [2, 2, 3],
        [2, 2, 2],
        CEIL,
        pads=[0, 0, 1, 1, 0, 0],
        count_include_pad=False,
        ceil_mode=True,
    ),
    Case(
        "MaxPoolV2",
        [laid_out(X, "NHWC"), np.int32([1, 3, 2, 1]), np.int32([1, 2, 1, 1])],
        results_in("NHWC", onnx_runtime("MaxPool", X, kernel_shape=[3, 2], strides=[2, 1], **SAME)),
        attrs={"padding": "SAME"},
    ),
    Refusal(
        "MaxPoolV2", [X, np.int32([1, 0, 2, 1]), np.int32([1] * 4)], "0 cells", attrs={"padding": "SAME"}
    ),
    Case(
        "AvgPool1D",
        [X[0]],
        lambda x: np.stack([x[..., :2].mean(-1), x[..., 1:4].mean(-1), x[..., 3:].mean(-1)], -1),
        attrs={"ksize": 3, "strides": 2, "pads": [1, 0]},
    ),
    Case(
        "AvgPool1D",
        [f16([3, 6, 9, 12])],
        f16([3, 9, 6]),
        attrs={"ksize": 3, "strides": 2, "pads": [1, 1], "ceil_mode": True, "count_include_pad": True},
    ),
]

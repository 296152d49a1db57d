from dataclasses import replace

import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...images import laid_out, onnx_pads, per_axis, results_in
from ...oracles import Oracle, finer, onnx_runtime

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


def with_argmax(x, ksize, strides, pads, dilation=(1, 1), ceil_mode=False, op="MaxPoolWithArgmaxV1"):
    geometry = {"kernel_shape": ksize, "strides": strides, "pads": pads * 2, "dilations": dilation}

    theirs = onnx_runtime("MaxPool", x, outputs=2, ceil_mode=ceil_mode, **geometry)
    expected = Oracle(theirs, lambda: [finer(theirs()[0]), theirs()[1]]).then(
        lambda found: [found[0], (found[1] % x[0, 0].size).astype(np.int32)]
    )
    given = {"ksize": ksize, "strides": strides, "pads": pads, "dilation": dilation}
    ends = [1] if op == "MaxPoolWithArgmaxV1" else []
    attrs = {name: [*ends, *value, *ends] for name, value in given.items()} | {"ceil_mode": ceil_mode}
    formats = {"x": "NCHW" if x.ndim == 4 else "NCDHW"}
    return Case(op, [x], expected, attrs=attrs, formats=formats, note=str(ksize))


def adaptive(x, height, width):
    """The means of the cells that overlap each of `height` by `width` equal parts."""

    def overlapping(part, parts, size):
        return [
            cell
            for cell in range(size)
            if cell * parts < (part + 1) * size and (cell + 1) * parts > part * size
        ]

    y = np.empty((*x.shape[:-2], height, width), x.dtype)
    for row, column in np.ndindex(height, width):
        cells = x[..., overlapping(row, height, x.shape[-2]), :][..., overlapping(column, width, x.shape[-1])]
        y[..., row, column] = cells.astype(float).mean((-2, -1))
    return y


SAME, CEIL, PADDED = {"auto_pad": "SAME_UPPER"}, {"ceil_mode": 1}, {"count_include_pad": 1}
PAIRS = {"ksize": [1, 1, 1, 2], "strides": [1, 1, 1, 2]}
ARGMAX_PAIRS = {"ksize": [1, 1, 2, 1], "strides": [1, 1, 2, 1], "pads": [1, 0, 1, 1]}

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
    with_argmax(X, [3, 3], [2, 2], [1, 1]),
    with_argmax(X.astype(f16), [2, 2], [2, 2], [0, 0], [1, 2], ceil_mode=True),
    Case(
        "MaxPoolWithArgmaxV1",
        [f32([[[[-np.inf, 5, 5, 1, np.nan]]]])],
        [f32([[[[-np.inf, 5, np.nan]]]]), np.int64([[[[0, 1, 4]]]])],
        attrs=ARGMAX_PAIRS | {"dtype": 9},
        note="ties",
    ),
    Refusal("MaxPoolWithArgmaxV1", [X], "'dtype' is 7", attrs=ARGMAX_PAIRS | {"dtype": 7}),
    *(Case("GlobalAveragePool", [x], onnx_runtime("GlobalAveragePool", x)) for x in (X, VOLUME.astype(f16))),
    Case(
        "GlobalAveragePool",
        [laid_out(X, "NHWC")],
        results_in("NHWC", onnx_runtime("GlobalAveragePool", X)),
        formats={"x": "NHWC"},
        note="NHWC",
    ),
    Case("GlobalAveragePool", [X[:0]], np.empty((0, 3, 1, 1), f32), note="empty"),
    Case("AdaptiveAvgPool2d", [X], lambda x: adaptive(x, 3, 4), attrs={"output_size": [3, 4]}),
    Case(
        "AdaptiveAvgPool2d",
        [X[0].astype(bf16)],
        adaptive(X[0].astype(bf16), 9, 9),
        attrs={"output_size": [9]},
    ),
    Case("AdaptiveAvgPool2d", [X], X, attrs={"output_size": []}, note="unchanged"),
    Case("AdaptiveAvgPool2d", [X], X[:, :, :0, :2], attrs={"output_size": [0, 2]}, note="empty"),
    Case(
        "AdaptiveAvgPool2d",
        [laid_out(X, "NHWC")],
        laid_out(adaptive(X, 2, 5), "NHWC"),
        attrs={"output_size": [2, 5]},
        formats={"x": "NHWC"},
        note="NHWC",
    ),
    Refusal("AdaptiveAvgPool2d", [X], "a height and a width", attrs={"output_size": [1, -2]}),
    with_argmax(X, [3, 2], [2, 1], [1, 0], [1, 2], op="MaxPoolWithArgmaxV3"),
    with_argmax(X.astype(bf16), [2, 2], [2, 2], [0, 0], ceil_mode=True, op="MaxPoolWithArgmaxV3"),
    Case(
        "MaxPoolWithArgmaxV3",
        [f32([[[1, 5, 2], [4, 3, 6]], [[9, 0, 1], [2, 3, 1]]])],
        [f32([[[5, 6]], [[9, 3]]]), np.int32([[[1, 5]], [[0, 4]]])],
        attrs={"ksize": [2, 2], "strides": [1, 1], "pads": [0, 0]},
        note="no batch",
    ),
    Case(
        "MaxPoolWithArgmaxV3",
        [f32([[[1, 9], [5, 0], [2, 1]], [[4, 2], [3, 3], [6, 1]]])],
        [f32([[[5, 9], [6, 3]]]), np.int32([[[1, 0], [5, 4]]])],
        attrs={"ksize": [2, 2], "strides": [1, 1], "pads": [0, 0], "data_format": "NHWC"},
        note="no batch, channels last",
    ),
    with_argmax(VOLUME, [3, 2, 2], [2, 1, 2], [1, 0, 1], [1, 2, 1], op="MaxPool3DWithArgmaxV2"),
    with_argmax(VOLUME.astype(f16), [2] * 3, [2] * 3, [0] * 3, [1] * 3, True, op="MaxPool3DWithArgmaxV2"),
]

import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...images import laid_out, onnx_pads, per_axis, results_in
from ...oracles import onnx_runtime


def conv(note, x, w, *, formats=None, dtype=f32, bias=True, mode=None, op=None, size=None, **given):
    """`x` and `w` are channels-first shapes, and `size` is a transposed convolution's spatial result."""
    spatial = len(x) - 2
    image, filter = formats or ["NCHW" if spatial == 2 else "NCDHW"] * 2
    geometry = {"strides": [1] * spatial, "dilations": [1] * spatial, "pads": [0] * 2 * spatial} | given
    groups, pads = geometry.pop("groups", 1), geometry.pop("pads")
    channels = w[0] if size is None else w[1] * groups
    x, w, b = random(*x, dtype=dtype), random(*w, dtype=dtype, seed=1), random(channels) if bias else None
    padding = {"pads": onnx_pads(pads)} if mode is None else {"auto_pad": mode[2]}
    float64 = size is None or groups == 1  # ONNX's reference fails on a transposed one with groups
    theirs = onnx_runtime(
        "Conv" if size is None else "ConvTranspose",
        x,
        w,
        b,
        group=groups,
        float64=float64,
        **padding,
        **geometry,
    )
    attrs = {name: per_axis(value, image, int(name != "output_padding")) for name, value in geometry.items()}
    attrs |= (
        {"pads": pads}
        | ({} if op == "DepthwiseConv2D" else {"groups": groups})
        | ({mode[0]: mode[1]} if mode else {})
    )
    inputs = [laid_out(x, image), laid_out(w, filter), b]
    if size is not None:
        shape = [len(x), channels, *size] if image.startswith("NC") else [len(x), *size, channels]
        inputs.insert(0, np.int32(shape) * any(size))
    op = op or f"Conv{spatial}D{'' if size is None else 'Transpose'}"
    return Case(
        op, inputs, results_in(image, theirs), attrs=attrs, formats={"x": image, "filter": filter}, note=note
    )


X, W = random(1, 4, 5, 5), random(6, 4, 3, 3)
PLAIN = {"strides": [1, 1, 1, 1], "pads": [0, 0, 0, 0]}
NCHW = {"x": "NCHW", "filter": "NCHW"}
MULTIPLIED = random(3, 3, 4, 2)  # HWCN: two filters for each of four channels
BYTES = np.int8([[[[100, -128]]]])

CASES = [
    conv("plain", (2, 3, 7, 6), (4, 3, 3, 2), bias=False),
    conv("pointwise", (2, 5, 4, 3), (7, 5, 1, 1)),
    conv(
        "geometry", (1, 4, 9, 8), (6, 2, 3, 2), strides=[2, 3], dilations=[2, 1], pads=[1, 2, 0, 3], groups=2
    ),
    conv(
        "NHWC",
        (2, 4, 7, 6),
        (6, 2, 3, 2),
        formats=("NHWC", "HWCN"),
        strides=[2, 1],
        pads=[0, 1, 2, 0],
        groups=2,
    ),
    conv("NHWC-filter", (1, 3, 5, 6), (2, 3, 2, 3), formats=("NHWC", "NHWC"), dilations=[1, 2]),
    *(conv("wide-bias", (1, 3, 5, 5), (2, 3, 3, 3), dtype=dtype, pads=[1, 1, 1, 1]) for dtype in (f16, bf16)),
    *(
        conv("=".join(mode[:2]), (1, 2, 6, 7), (3, 2, 3, 4), strides=[2, 2], pads=[2, 2, 2, 2], mode=mode)
        for mode in [
            ("padding", "SAME", "SAME_UPPER"),
            ("padding", "VALID", "VALID"),
            ("auto_pad", "SAME_UPPER", "SAME_UPPER"),
            ("auto_pad", "SAME_LOWER", "SAME_LOWER"),
        ]
    ),
    Case(
        "Conv2D",
        [laid_out(X, "NHWC"), laid_out(W, "HWCN")],
        results_in("NHWC", onnx_runtime("Conv", X, W)),
        attrs=PLAIN,
        note="unlabelled",
    ),
    Case(
        "Conv2D",
        [X, W],
        onnx_runtime("Conv", X, W),
        attrs=PLAIN | {"data_format": "NCHW"},
        note="data_format",
    ),
    Case("Conv2D", [X[:0], W], np.empty((0, 6, 3, 3), f32), attrs=PLAIN, formats=NCHW, note="empty"),
    Case(
        "Conv2D",
        [X[:, :0], W[:, :0]],
        np.zeros((1, 6, 3, 3), f32),
        attrs=PLAIN,
        formats=NCHW,
        note="no-channels",
    ),
    Case(
        "Conv2D",
        [BYTES, BYTES, np.int32([1])],
        np.int32([[[[-500 - 12800 + 1, 10000 + 16384 + 1]]]]),
        attrs=PLAIN | {"pads": [0, 0, 1, 0], "offset_x": -5},
        formats=NCHW,
    ),
    Refusal("Conv2D", [X, W], "offset_x", attrs=PLAIN | {"offset_x": 1}, formats=NCHW),
    Refusal("Conv2D", [X, W[:, :2]], "4 channels, but needs 2", attrs=PLAIN, formats=NCHW),
    Refusal("Conv2D", [X, W[:5, :2]], "do not divide", attrs=PLAIN | {"groups": 2}, formats=NCHW),
    Refusal("Conv2D", [X, W, random(5)], "6 channels", attrs=PLAIN, formats=NCHW),
    Refusal("Conv2D", [X, W], "1 at N and C", attrs=PLAIN | {"strides": [1, 2, 2, 1]}, formats=NCHW),
    Refusal("Conv2D", [X, W], "positive", attrs=PLAIN | {"strides": [1, 1, 0, 1]}, formats=NCHW),
    Refusal("Conv2D", [X, W], "negative", attrs=PLAIN | {"pads": [0, -1, 0, 0]}, formats=NCHW),
    Refusal("Conv2D", [X, W], "spans 7", attrs=PLAIN | {"dilations": [1, 1, 3, 1]}, formats=NCHW),
    Refusal("Conv2D", [X, W], "'padding' is 'FULL'", attrs=PLAIN | {"padding": "FULL"}, formats=NCHW),
    Refusal("Conv2D", [X[0], W], "4 dims", attrs=PLAIN),
    Refusal(
        "Conv2D",
        [X, W],
        "memoryLimit",
        attrs={"strides": [1, 1, 2**30, 2**30], "pads": [2**24] * 4},
        formats=NCHW,
    ),
    conv("geometry", (1, 4, 5, 6, 4), (2, 2, 2, 3, 1), strides=[2, 1, 2], pads=[1, 0, 0, 2, 1, 1], groups=2),
    conv(
        "NDHWC", (2, 2, 4, 5, 4), (3, 2, 2, 2, 3), formats=("NDHWC", "DHWCN"), dilations=[2, 1, 1], dtype=f16
    ),
    conv(
        "plain", (2, 4, 6, 5), (8, 1, 3, 2), op="DepthwiseConv2D", groups=4, strides=[2, 1], pads=[1, 2, 0, 1]
    ),
    conv("dilated", (1, 3, 6, 6), (3, 1, 3, 3), op="DepthwiseConv2D", groups=3, dilations=[2, 2], dtype=bf16),
    Case(
        "DepthwiseConv2D",
        [laid_out(X, "NHWC"), MULTIPLIED],
        results_in(
            "NHWC", onnx_runtime("Conv", X, MULTIPLIED.reshape(3, 3, 1, 8).transpose(3, 2, 0, 1), group=4)
        ),
        attrs=PLAIN,
        formats={"x": "NHWC", "filter": "HWCN"},
        note="multiplier",
    ),
    Case(
        "DepthwiseConv2D",
        [X[:, :, :0], random(4, 1, 1, 1)],
        np.empty((1, 4, 0, 5), f32),
        attrs=PLAIN,
        formats=NCHW,
        note="empty",
    ),
    Refusal("DepthwiseConv2D", [X, random(6, 1, 3, 3)], "do not divide", attrs=PLAIN, formats=NCHW),
    conv("plain", (2, 3, 4, 3), (3, 2, 3, 2), size=[6, 4], bias=False),
    conv(
        "geometry",
        (1, 4, 3, 4),
        (4, 3, 3, 2),
        size=[9, 9],
        strides=[2, 3],
        dilations=[2, 1],
        pads=[1, 0, 2, 2],
        output_padding=[1, 2],
        groups=2,
    ),
    conv(
        "NHWC", (1, 2, 3, 3), (2, 3, 2, 2), size=[6, 6], strides=[2, 2], formats=("NHWC", "HWCN"), dtype=f16
    ),
    conv(
        "same",
        (1, 2, 3, 3),
        (2, 1, 3, 3),
        size=[6, 6],
        strides=[2, 2],
        mode=("padding", "SAME", "SAME_UPPER"),
    ),
    conv("unsized", (1, 2, 3, 3), (2, 1, 3, 3), size=[0, 0], strides=[2, 2], pads=[1, 0, 0, 1]),
    conv(
        "plain", (1, 2, 2, 3, 2), (2, 3, 2, 2, 3), size=[4, 3, 3], strides=[2, 1, 1], pads=[0, 0, 1, 0, 0, 1]
    ),
    Case(
        "Conv2DTranspose",
        [np.int32([0, 2, 7, 7]), X[:0], random(4, 2, 3, 3)],
        np.empty((0, 2, 7, 7), f32),
        attrs=PLAIN,
        formats=NCHW,
        note="empty",
    ),
    Refusal(
        "Conv2DTranspose",
        [np.int32([1, 2, 9, 7]), X, random(4, 2, 3, 3)],
        "give 7",
        attrs=PLAIN,
        formats=NCHW,
    ),
    Refusal(
        "Conv2DTranspose",
        [np.int32([1, 3, 7, 7]), X, random(4, 2, 3, 3)],
        "N and C",
        attrs=PLAIN,
        formats=NCHW,
    ),
    conv("V2", (1, 4, 6, 5), (6, 2, 3, 2), op="Conv2DV2", strides=[2, 1], pads=[1, 0, 0, 1], groups=2),
    conv(
        "V2-pad_mode",
        (1, 2, 6, 7),
        (3, 2, 3, 4),
        op="Conv2DV2",
        formats=("NHWC", "HWCN"),
        strides=[2, 2],
        mode=("pad_mode", "SAME_LOWER", "SAME_LOWER"),
    ),
    conv("V2", (1, 2, 4, 5, 4), (3, 2, 2, 3, 2), op="Conv3DV2", mode=("pad_mode", "SAME", "SAME_UPPER")),
    conv("V2", (1, 2, 2, 3, 2), (2, 3, 2, 2, 3), op="Conv3DTransposeV2", size=[4, 4, 4], strides=[2, 1, 1]),
    Case(
        "Conv3DV2",
        [BYTES[None], np.int8([[[[[3, 2]]]]]), f32([1]), f32([0.5])],
        np.full((1, 1, 1, 1, 1), 23, bf16),
        attrs={"strides": [1] * 5},
        note="scaled",
    ),
    Refusal("Conv3DV2", [X[None], X[None], None, f32([2])], "only for integers", attrs={"strides": [1] * 5}),
    Refusal("Conv3DV2", [X[None], X[None], None, None, f32([2])], "'offset'", attrs={"strides": [1] * 5}),
    # An odd sum above 2**24, which float32 cannot hold.
    Case(
        "Conv2D",
        [np.full((1, 1051, 1, 1), 127, np.int8)] * 2,
        np.int32([[[[1051 * 127 * 127]]]]),
        attrs=PLAIN,
        formats=NCHW,
        note="deep",
    ),
]

import numpy as np

from ...case import Case, Refusal, bf16, f16, f32
from ...images import channels_first, laid_out, per_axis
from ...oracles import Oracle, finer, onnx_runtime
from .pooling import VOLUME, X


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


def numbered(format, with_batch):
    """TensorFlow's argmax, for windows that tile the image two by two."""
    x = laid_out(X[:, :, :6], format)

    def formula(x):
        numbers = np.arange(x.size).reshape(x.shape) % (x.size if with_batch else x[0].size)
        tiles, numbers = (
            channels_first(each, format).reshape(2, 3, 3, 2, 3, 2).swapaxes(3, 4).reshape(2, 3, 3, 3, 4)
            for each in (x, numbers)
        )
        argmax = np.take_along_axis(numbers, tiles.argmax(-1, keepdims=True), -1)[..., 0]
        return [laid_out(tiles.max(-1), format), laid_out(argmax, format)]

    window = per_axis([2, 2], format)
    attrs = {"ksize": window, "strides": window, "padding": "VALID", "data_format": format}
    attrs["include_batch_in_index"] = with_batch
    return Case("MaxPoolWithArgmax", [x], formula, attrs=attrs, note=f"{format}-{with_batch}")


ARGMAX_PAIRS = {"ksize": [1, 1, 2, 1], "strides": [1, 1, 2, 1], "pads": [1, 0, 1, 1]}

CASES = [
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
    *(numbered(format, with_batch) for format in ("NCHW", "NHWC") for with_batch in (False, True)),
    *(
        Case(
            "MaxPoolWithArgmax",
            [f32([1, np.nan]).reshape(1, 1, 2, 1)],
            [f32([[[[y]]]]), np.int32([[[[nan_prop]]]])],
            attrs={
                "ksize": [1, 1, 2, 1],
                "strides": [1] * 4,
                "padding": "VALID",
                "Targmax": 3,
                "nan_prop": nan_prop,
            },
            note=f"nan_prop={nan_prop}",
        )
        for nan_prop, y in ((False, 1), (True, np.nan))
    ),
]

import itertools

import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...gradient import Forward, Gradient
from ...images import channels_first, laid_out, results_in
from ...oracles import onnx_runtime
from .pooling import VOLUME, X


def overlaps(sizes, counts):
    """Each of `counts` equal parts of an image, and the cells that overlap it."""

    def overlapping(part, parts, size):
        return [
            cell
            for cell in range(size)
            if cell * parts < (part + 1) * size and (cell + 1) * parts > part * size
        ]

    for part in np.ndindex(*counts):
        cells = itertools.product(*map(overlapping, part, counts, sizes))
        yield (..., *part), (..., *np.transpose(list(cells)))


def adaptive(x, *counts):
    y = np.empty((*x.shape[: -len(counts)], *counts), x.dtype)
    for part, cells in overlaps(x.shape[-len(counts) :], counts):
        y[part] = x[cells].astype(float).mean(-1)
    return y


def largest(x, *counts, index_type=np.int32):
    sizes, shape = x.shape[-len(counts) :], (*x.shape[: -len(counts)], *counts)
    y, indices = np.empty(shape), np.empty(shape, index_type)
    for part, cells in overlaps(sizes, counts):
        y[part], indices[part] = x[cells].max(-1), np.ravel_multi_index(cells[1:], sizes)[x[cells].argmax(-1)]
    return [y, indices]


def shared(dy, *sizes):
    dx = np.zeros((*dy.shape[: -len(sizes)], *sizes))
    for part, cells in overlaps(sizes, dy.shape[-len(sizes) :]):
        dx[cells] += dy[part][..., None] / len(cells[1])
    return dx


CASES = [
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
    Case("GlobalLpPool", [X], lambda x: np.linalg.norm(x, axis=(2, 3), keepdims=True)),
    Case("GlobalLpPool", [f16([[[[3, -4, 5]]]])], f16([[[[6]]]]), attrs={"p": 3.0}),
    Refusal("GlobalLpPool", [X], "p is 0", attrs={"p": 0.0}),
    Case(
        "AdaptiveAvgPool3d",
        [laid_out(VOLUME, "NDHWC")],
        lambda x: laid_out(adaptive(channels_first(x, "NDHWC"), 2, 3, 4), "NDHWC"),
        attrs={"output_size": [2, 3, 4]},
    ),
    Case(
        "AdaptiveAvgPool3d",
        [VOLUME[0].astype(f16)],
        lambda x: adaptive(x, 3, 5, 1),
        attrs={"output_size": [3, 5, 1], "data_format": "NCDHW"},
    ),
    Refusal("AdaptiveAvgPool3d", [VOLUME], "a depth, a height and a width", attrs={"output_size": [2, 2]}),
    Case("AdaptiveMaxPool2d", [X], lambda x: largest(x, 3, 4), attrs={"output_size": [3, 4]}),
    Case(
        "AdaptiveMaxPool2d",
        [f32([[[0, 7], [7, 7]]])],
        [f32([[[7]]]), np.int32([[[1]]])],
        attrs={"output_size": [1, 1]},
        note="ties",
    ),
    Case(
        "AdaptiveMaxPool3d",
        [VOLUME.astype(f16)],
        lambda x: largest(x, 2, 3, 4, index_type=np.int64),
        attrs={"output_size": [2, 3, 4], "indices_dtype": 9},
    ),
    Case("AdaptiveAvgPool2dGrad", [X], lambda dy: shared(dy, 9, 4), attrs={"orig_input_shape": [2, 3, 9, 4]}),
    Refusal(
        "AdaptiveAvgPool2dGrad", [X], "no pooling of the shape", attrs={"orig_input_shape": [2, 4, 9, 4]}
    ),
    Case(
        "AdaptiveAvgPool3dGrad",
        [random(1, 2, 2, 3, 4), VOLUME],
        lambda dy, x: shared(dy, 5, 4, 6),
        attrs={"data_format": "NCDHW"},
    ),
]

GRADIENTS = [
    Gradient(
        "AdaptiveAvgPool2dGrad",
        Forward("AdaptiveAvgPool2d", [X[0]], attrs={"output_size": [3, 4]}),
        lambda dy, x, y: [dy],
        attrs={"orig_input_shape": [3, 7, 6]},
    ),
    Gradient(
        "AdaptiveAvgPool3dGrad",
        Forward("AdaptiveAvgPool3d", [VOLUME], attrs={"output_size": [3, 2, 3]}),
        lambda dy, x, y: [dy, x],
    ),
]

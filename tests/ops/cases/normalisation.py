import statistics

import numpy as np

from ..case import Case, Refusal, bf16, f16, f32, f64, onnx_runtime, random
from ..images import laid_out

X, IMAGE = random(2, 3, 4), random(2, 4, 3, 5)
GAMMA, BETA, MEAN, VARIANCE = random(4, seed=1), random(4, seed=2), random(4, seed=3), random(4, low=0.5)


def by_rows(x, rows, epsilon):
    """Each of `rows` equal runs of `x` standardised, then their means, variances and inverse deviations."""
    runs = x.astype(f64).reshape(rows, -1)
    mean = np.array([[statistics.fmean(run)] for run in runs])
    variance = np.array([[statistics.pvariance(run)] for run in runs])
    rstd = (variance + epsilon) ** -0.5
    return ((runs - mean) * rstd).reshape(x.shape), mean, variance, rstd


def layer(op, x, gamma, beta, axis, epsilon, **attrs):
    shape = x.shape[:axis] + (1,) * len(x.shape[axis:])
    y, mean, variance, rstd = by_rows(x, int(np.prod(shape)), epsilon)
    y = y * (1 if gamma is None else gamma.astype(f64)) + (0 if beta is None else beta.astype(f64))
    inputs = [x, np.int64(x.shape[axis:]), gamma, beta] if op == "LayerNormV4" else [x, gamma, beta]
    dtype = f32 if op == "LayerNormV4" else gamma.dtype
    stats = [each.reshape(shape).astype(dtype) for each in (mean, variance if op == "LayerNorm" else rstd)]
    return Case(op, inputs, [y.astype(x.dtype), *stats], attrs=attrs, note=f"axis={axis}")


def rms(x, gamma, epsilon, dtype):
    runs = x.astype(f64).reshape(-1, gamma.size)
    rstd = np.array([[(statistics.fmean(run**2) + epsilon) ** -0.5] for run in runs])
    y = (runs * rstd).reshape(x.shape) * gamma.astype(f64)
    return [y.astype(dtype), rstd.reshape(x.shape[: -gamma.ndim] + (1,) * gamma.ndim).astype(f32)]


def scaled(y):
    return y * GAMMA[:, None, None] + BETA[:, None, None]


def inferred(x, format, epsilon):
    (y,) = onnx_runtime("BatchNormalization", x, GAMMA, BETA, MEAN, VARIANCE, epsilon=epsilon)()
    return laid_out(y, format) if format else y


def trained(format, factor, running):
    y, mean, variance, rstd = by_rows(IMAGE.swapaxes(0, 1), 4, 1e-4)
    mean, unbiased = mean.ravel(), variance.ravel() * 30 / 29
    moved = [(1 - factor) * old + factor * new for old, new in zip(running, (mean, unbiased), strict=True)]
    return [
        f32(each) for each in (laid_out(scaled(y.swapaxes(0, 1)), format), *moved, mean, rstd.ravel(), [0])
    ]


def instance(dtype, format, labelled=True):
    y, mean, variance, _ = by_rows(IMAGE.astype(dtype), 8, 0.25)
    results = [scaled(y).astype(dtype), *(f32(each.reshape(2, 4, 1, 1)) for each in (mean, variance))]
    return Case(
        "InstanceNorm",
        [laid_out(IMAGE.astype(dtype), format), GAMMA, BETA],
        [laid_out(each, format) for each in results],
        attrs={"epsilon": 0.25} | ({} if labelled else {"data_format": format}),
        formats={"x": format} if labelled else {},
        note=format,
    )


def group(op, dtype, format, eps, **attrs):
    y, mean, variance, rstd = by_rows(IMAGE.astype(dtype), 4, eps)
    stats = [each.reshape(2, 2) for each in (mean, variance if op == "GroupNorm" else rstd)]
    return Case(
        op,
        [laid_out(IMAGE.astype(dtype), format), GAMMA, BETA],
        [each.astype(dtype) for each in (laid_out(scaled(y), format), *stats)],
        attrs={"num_groups": 2, **attrs},
        formats={"x": format},
        note=format,
    )


LAST = {"begin_norm_axis": -1, "begin_params_axis": -1}
STORED = [GAMMA, BETA, MEAN, VARIANCE]
HALF = X.astype(f16)

CASES = [
    layer("LayerNorm", X, GAMMA, BETA, -1, 1e-7, **LAST),
    layer("LayerNorm", X, X * 2, X + 1, 0, 1e-7),
    layer("LayerNorm", HALF, GAMMA, BETA, 1, 1e-7, begin_norm_axis=1, begin_params_axis=2),
    layer("LayerNormV3", X.astype(bf16), GAMMA.astype(bf16), BETA.astype(bf16), -1, 1e-5, **LAST),
    layer("LayerNormV3", X, X[0], X[1], -2, 1e-5, begin_norm_axis=-2, begin_params_axis=1),
    layer("LayerNormV4", X, GAMMA, BETA, -1, 1e-5),
    layer("LayerNormV4", HALF, None, HALF[0], 1, 1e-5),
    layer("LayerNormV4", X.astype(bf16), X, None, 0, 1e-5),
    Case(
        "LayerNormV4",
        [X, np.int32([4]), GAMMA, BETA],
        onnx_runtime("LayerNormalization", X, GAMMA, BETA, outputs=3, epsilon=0.5),
        attrs={"epsilon": 0.5},
        note="epsilon",
    ),
    Case(
        "LayerNorm",
        [f32([[10001, 10003]]), f32([1, 1]), f32([0, 0])],
        [f32([[-1, 1]]), f32([[10002]]), f32([[1]])],
        attrs=LAST,
        note="far-from-zero",
    ),
    Case("LayerNorm", [X[:0], GAMMA, BETA], [X[:0], X[:0, :, :1], X[:0, :, :1]], attrs=LAST, note="empty"),
    Refusal("LayerNorm", [X, GAMMA, BETA], "begin_norm_axis is 3", attrs={"begin_norm_axis": 3}),
    Refusal("LayerNormV3", [X, GAMMA[:3], BETA], "gamma .* does not fit", attrs=LAST),
    Refusal("LayerNormV4", [X, np.int32([1, 2, 3, 4])], "covers 4 dims"),
    Case("RmsNorm", [X, GAMMA], rms(X, GAMMA, 1e-6, f32)),
    Case("RmsNorm", [HALF, X[0]], rms(HALF, X[0], 0.5, f16), attrs={"epsilon": 0.5}),
    Case("RmsNorm", [X[:0], GAMMA], [X[:0], X[:0, :, :1]], note="empty"),
    Refusal("RmsNorm", [X, GAMMA[:3]], "last dims"),
    Case("AddRmsNorm", [X, X * X, GAMMA], [*rms(X + X * X, GAMMA, 1e-6, f32), X + X * X]),
    Case(
        "AddRmsNorm",
        [HALF, HALF[::-1], GAMMA.astype(f16)],
        [*rms(f64(HALF) + HALF[::-1], GAMMA.astype(f16), 0.5, f16), HALF + HALF[::-1]],
        attrs={"epsilon": 0.5},
    ),
    Refusal("AddRmsNorm", [X, X[:1], GAMMA], "must be equal"),
    *(
        Case(
            "BNInfer",
            [laid_out(IMAGE.astype(dtype), format), *STORED],
            lambda dtype=dtype, format=format: inferred(IMAGE.astype(dtype), format, 0.25),
            attrs={"epsilon": 0.25},
            formats={"x": format},
        )
        for dtype, format in ((f32, "NCHW"), (f16, "NHWC"), (bf16, "NCHW"))
    ),
    Case(
        "BNInfer",
        [IMAGE[..., 0], *STORED],
        lambda: inferred(IMAGE[..., 0], None, 0.5),
        attrs={"epsilon": 0.5},
        note="ND",
    ),
    Case("BNInfer", [IMAGE[:0], *STORED], IMAGE[:0], attrs={"epsilon": 0.5}, note="empty"),
    Refusal("BNInfer", [IMAGE, *STORED], "5 channels", attrs={"epsilon": 0.5}, formats={"x": "NHWC"}),
    Case(
        "BatchNorm",
        [IMAGE, *STORED],
        lambda: [inferred(IMAGE, "NCHW", 0.5), MEAN, VARIANCE, MEAN, VARIANCE, f32([0])],
        attrs={"is_training": False, "data_format": "NCHW", "epsilon": 0.5},
        note="inference",
    ),
    Case("BatchNorm", [laid_out(IMAGE, "NHWC"), GAMMA, BETA], trained("NHWC", 1, (0, 1)), note="training"),
    *(
        Case(
            "BatchNorm",
            [IMAGE, GAMMA, BETA, *given],
            trained("NCHW", 0.25, running),
            attrs={"exponential_avg_factor": 0.25},
            formats={"x": "NCHW"},
            note=f"running-{len(given)}",
        )
        for given, running in (([MEAN, VARIANCE], (MEAN, VARIANCE)), ([], (0, 1)))
    ),
    Refusal("BatchNorm", [IMAGE, GAMMA, BETA], "must be connected", attrs={"is_training": False}),
    instance(f32, "NCHW"),
    instance(f16, "NHWC"),
    instance(bf16, "NHWC", labelled=False),
    Case(
        "InstanceNorm",
        [IMAGE[:, :, 0, :0], GAMMA, BETA],
        [IMAGE[:, :, 0, :0], *[np.full((2, 4, 1), np.nan, f32)] * 2],
        note="empty",
    ),
    group("GroupNorm", f32, "NCHW", 1e-4, data_format="NHWC"),
    group("GroupNorm", f16, "NHWC", 1e-4, is_training=False),
    group("GroupNormV2", bf16, "NCHW", 1e-5),
    Case(
        "GroupNormV2",
        [f32([[1, 3]]), f32([1, 2]), f32([0, 1])],
        [f32([[-0.5, 2]]), f32([[2]]), f32([[0.5]])],
        attrs={"num_groups": 1, "eps": 3.0},
    ),
    Case(
        "GroupNorm",
        [IMAGE[:0], GAMMA, BETA],
        [IMAGE[:0], *[np.empty((0, 2), f32)] * 2],
        attrs={"num_groups": 2},
        note="empty",
    ),
    Refusal("GroupNorm", [IMAGE, GAMMA, BETA], "must divide", attrs={"num_groups": 3}),
    Case(
        "BatchNormV3",
        [f16([[1, 0], [5, 0]]), f16([2, 1]), f16([0, 7]), f32([1, 2]), f32([4, 4])],
        [f16([[-1, 7], [1, 7]]), f32([1.5, 1.5]), f32([5, 3]), f32([3, 0]), f32([0.25, 12**-0.5])],
        attrs={"epsilon": 12.0, "momentum": 0.25},
    ),
    Case(
        "BatchNormV3",
        [IMAGE, *STORED],
        lambda: [inferred(IMAGE, "NCHW", 0.25), MEAN, VARIANCE, f32([0] * 4), f32([0] * 4)],
        attrs={"epsilon": 0.25, "is_training": False},
        formats={"x": "NCHW"},
    ),
    Refusal("BatchNormV3", [X, *STORED], "x has 3 channels"),
]

import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...images import laid_out, results_in
from ...oracles import onnx_runtime
from .normalisation import by_rows

X, IMAGE = random(2, 3, 4), random(2, 4, 3, 5)
GAMMA, BETA, MEAN, VARIANCE = random(4, seed=1), random(4, seed=2), random(4, seed=3), random(4, low=0.5)


def scaled(y, gamma, beta):
    return y * gamma[:, None, None] + beta[:, None, None]


def inferred(x, epsilon):
    return onnx_runtime("BatchNormalization", x, GAMMA, BETA, MEAN, VARIANCE, epsilon=epsilon)


def frozen(x, gamma, beta, mean, variance):
    """Channels-first `x` normalised by stored statistics, with an epsilon of 0.25."""
    return scaled(x - mean[:, None, None], gamma / np.sqrt(variance + 0.25), beta)


def channels_first(x, format):
    return np.moveaxis(x, format.index("C"), 1)


def trained(format, factor):
    def formula(x, gamma, beta, *running):
        y, mean, variance, rstd = by_rows(channels_first(x, format).swapaxes(0, 1), 4, f32(1e-4))
        pairs = zip(running or (0, 1), (mean.ravel(), variance.ravel() * 30 / 29), strict=True)
        moved = [(1 - factor) * old + factor * new for old, new in pairs]
        y = laid_out(scaled(y.swapaxes(0, 1), gamma, beta), format)
        return [y, *moved, mean.ravel(), rstd.ravel(), np.zeros(1)]

    return formula


def instance(dtype, format, labelled=True):
    def formula(x, gamma, beta):
        y, mean, variance, _ = by_rows(channels_first(x, format), 8, 0.25)
        results = [scaled(y, gamma, beta), mean.reshape(2, 4, 1, 1), variance.reshape(2, 4, 1, 1)]
        return [laid_out(each, format) for each in results]

    return Case(
        "InstanceNorm",
        [laid_out(IMAGE.astype(dtype), format), GAMMA, BETA],
        formula,
        types=[dtype, f32, f32],
        attrs={"epsilon": 0.25} | ({} if labelled else {"data_format": format}),
        formats={"x": format} if labelled else {},
        note=format,
    )


def group(op, dtype, format, eps, **attrs):
    def formula(x, gamma, beta):
        y, mean, variance, rstd = by_rows(channels_first(x, format), 4, f32(eps))
        stats = [each.reshape(2, 2) for each in (mean, variance if op == "GroupNorm" else rstd)]
        return [laid_out(scaled(y, gamma, beta), format), *stats]

    inputs = [laid_out(IMAGE.astype(dtype), format), GAMMA, BETA]
    return Case(op, inputs, formula, attrs={"num_groups": 2, **attrs}, formats={"x": format}, note=format)


STORED = [GAMMA, BETA, MEAN, VARIANCE]


def grouped_silu(x, gamma, beta, activate=True):
    y, mean, _, rstd = by_rows(x, 4, 0.125)
    y = y * gamma[:, None, None] + beta[:, None, None]
    return [y / (1 + np.exp(-y)) if activate else y, mean.reshape(2, 2), rstd.reshape(2, 2)]


CASES = [
    *(
        Case(
            "BNInfer",
            [laid_out(IMAGE.astype(dtype), format), *STORED],
            results_in(format, inferred(IMAGE.astype(dtype), 0.25)),
            attrs={"epsilon": 0.25},
            formats={"x": format},
        )
        for dtype, format in ((f32, "NCHW"), (f16, "NHWC"), (bf16, "NCHW"))
    ),
    Case(
        "BNInfer",
        [IMAGE[..., 0], *STORED],
        inferred(IMAGE[..., 0], 0.5),
        attrs={"epsilon": 0.5},
        note="ND",
    ),
    Case("BNInfer", [IMAGE[:0], *STORED], IMAGE[:0], attrs={"epsilon": 0.5}, note="empty"),
    Refusal("BNInfer", [IMAGE, *STORED], "5 channels", attrs={"epsilon": 0.5}, formats={"x": "NHWC"}),
    Case(
        "BatchNorm",
        [IMAGE, *STORED],
        lambda *inputs: [frozen(*inputs), *inputs[3:], *inputs[3:], np.zeros(1)],
        attrs={"is_training": False, "data_format": "NCHW", "epsilon": 0.25},
        note="inference",
    ),
    Case("BatchNorm", [laid_out(IMAGE, "NHWC"), GAMMA, BETA], trained("NHWC", 1), note="training"),
    *(
        Case(
            "BatchNorm",
            [IMAGE, GAMMA, BETA, *given],
            trained("NCHW", 0.25),
            attrs={"exponential_avg_factor": 0.25},
            formats={"x": "NCHW"},
            note=f"running-{len(given)}",
        )
        for given in ([MEAN, VARIANCE], [])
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
        lambda *inputs: [frozen(*inputs), *inputs[3:], *np.zeros((2, 4))],
        attrs={"epsilon": 0.25, "is_training": False},
        formats={"x": "NCHW"},
    ),
    Refusal("BatchNormV3", [X, *STORED], "x has 3 channels"),
    Case("GroupNormSilu", [IMAGE, GAMMA, BETA], grouped_silu, attrs={"num_groups": 2, "eps": 0.125}),
    Case(
        "GroupNormSilu",
        [IMAGE.astype(f16)],
        lambda x: grouped_silu(x, np.ones(4), np.zeros(4), activate=False),
        attrs={"num_groups": 2, "eps": 0.125, "activate_silu": False},
    ),
]

import numpy as np

from ...case import Case, Refusal, f16, f32, random
from ...gradient import Forward, Gradient
from .normalisation_gradients import through_jacobian

X, DY = random(2, 4, 3, 2), random(2, 4, 3, 2, seed=1)
GAMMA, BETA = random(4, seed=1), random(4, seed=2)
MEAN, SPREAD = random(4, low=-0.5, high=0.5), random(4, low=0.5, high=1)
MEANS, SPREADS = random(2, 4, 1, 1, low=-0.5, high=0.5), random(2, 4, 1, 1, low=0.5, high=1)
EPSILON = {"epsilon": 0.125}
OTHERS = (0, 2, 3)


def rstd_of(variance):
    return (variance + 0.125) ** -0.5


def column(values):
    return values[:, None, None]


def batch(dy, x, gamma, mean, rstd, is_training=True, axis=1):
    """The gradients for x, gamma and beta, with each channel as one row."""
    shape = np.moveaxis(x, axis, 0).shape
    dy, x = (np.moveaxis(each, axis, 0).reshape(len(gamma), -1) for each in (dy, x))
    y, factor = (x - mean[:, None]) * rstd[:, None], (gamma * rstd)[:, None]
    dx = through_jacobian(dy, y, factor) if is_training else dy * factor
    return [np.moveaxis(dx.reshape(shape), 0, axis), (dy * y).sum(1), dy.sum(1)]


def second_stage(dy, x, diff_scale, diff_offset, gamma, mean, variance):
    """Written as `a * dy + b * x + c`."""
    a = gamma * rstd_of(variance)
    b = -a * rstd_of(variance) * diff_scale / 12
    return column(a) * dy + column(b) * x + column(-a * diff_offset / 12 - b * mean)


def groups(dy, mean, rstd, x, gamma):
    mean, rstd = mean.reshape(2, -1, 1), rstd.reshape(2, -1, 1)
    y = (x.reshape(*mean.shape[:2], -1) - mean) * rstd
    dx = through_jacobian((dy * column(gamma)).reshape(y.shape), y, rstd)
    return [dx.reshape(x.shape), (dy * y.reshape(x.shape)).sum(OTHERS), dy.sum(OTHERS)]


def last(x):
    """As NDHWC."""
    return np.ascontiguousarray(np.moveaxis(x, 1, -1)[:, None])


def instances(dy, x, variance, mean, gamma):
    dy, x, variance, mean = (np.moveaxis(each[:, 0], -1, 1) for each in (dy, x, variance, mean))
    dx, *others = groups(dy, mean, (variance + 1e-6) ** -0.5, x, gamma)
    return [last(dx), *others]


CASES = [
    Case(
        "BatchNormGrad",
        [last(DY), last(X), GAMMA, MEAN, SPREAD],
        lambda *operands: [*batch(*operands, axis=-1), np.zeros(1), np.zeros(1)],
        attrs={"data_format": "NDHWC"},
    ),
    Case(
        "BatchNormGrad",
        [f16(DY), f16(X), GAMMA, MEAN, SPREAD],
        lambda *operands: [*batch(*operands[:4], rstd_of(operands[4]), False), np.zeros(1), np.zeros(1)],
        attrs=EPSILON | {"data_format": "NCHW", "is_training": False},
        types=(f16, f32, f32, f32, f32),
    ),
    Case(
        "BatchNormGradV3",
        [DY, X, GAMMA, BETA, abs(BETA), MEAN, SPREAD],
        lambda dy, x, gamma, _, __, mean, rstd: batch(dy, x, gamma, mean, rstd),
    ),
    Case(
        "BatchNormGradV3",
        [DY, X, GAMMA, MEAN, SPREAD, MEAN[:0], SPREAD[:0]],
        lambda dy, x, gamma, mean, variance, *_: batch(dy, x, gamma, mean, rstd_of(variance), False),
        attrs=EPSILON | {"is_training": False},
        note="inference",
    ),
    Refusal("BatchNormGradV3", [DY, X, GAMMA, MEAN, SPREAD, MEAN[:3], SPREAD], "save_mean is"),
    Case(
        "BNInferGrad",
        [last(DY)[:, 0], GAMMA, SPREAD],
        lambda dy, gamma, variance: dy * gamma * rstd_of(variance),
        attrs=EPSILON,
        formats={"grads": "NHWC"},
    ),
    *(
        Case(
            op,
            [DY.reshape(shape), X.reshape(shape), MEAN, SPREAD],
            lambda dy, x, mean, variance: batch(dy, x, GAMMA, mean, rstd_of(variance))[1:],
            attrs=EPSILON,
        )
        for op, shape in (("BNTrainingUpdateGrad", X.shape), ("BN3DTrainingUpdateGrad", (2, 4, 3, 1, 2)))
    ),
    *(
        Case(op, [DY, X, BETA, BETA[::-1], GAMMA, MEAN, SPREAD], second_stage, attrs=EPSILON)
        for op in ("BNTrainingReduceGrad", "BN3DTrainingReduceGrad")
    ),
    Case(
        "SyncBatchNormBackwardReduce",
        [GAMMA, BETA, MEAN, SPREAD],
        lambda dy, dy_x, mean, rstd: [dy_x - mean * dy, rstd * dy_x - rstd * mean * dy],
    ),
    Case(
        "SyncBatchNormBackwardElemt",
        [DY[0, :, 0, 0], X[0, :, 0, 0], MEAN, SPREAD, GAMMA, BETA, BETA[::-1]],
        lambda dy, x, mean, rstd, gamma, a, b: gamma * (rstd * (dy - a) + rstd**3 * b * (mean - x)),
    ),
    Case("InstanceNormGrad", [*map(last, (DY, X, SPREADS, MEANS)), GAMMA], instances),
    Refusal("InstanceNormGrad", [last(DY), last(X), SPREAD, MEAN, GAMMA], "one for each instance"),
    Case(
        "INTrainingUpdateGrad",
        [DY, X, SPREADS, MEANS],
        lambda dy, x, variance, mean: [
            each.sum((2, 3), keepdims=True) for each in (dy * (x - mean) / np.sqrt(variance + 1e-6), dy)
        ],
    ),
    Case(
        "GroupNormGrad",
        [DY, MEAN.reshape(2, 2), SPREAD.reshape(2, 2), X, GAMMA],
        groups,
        attrs={"num_groups": 2},
    ),
    Refusal("GroupNormGrad", [DY, MEAN, SPREAD, X, GAMMA], r"must be \[2, 4\]", attrs={"num_groups": 4}),
]


def training(op="BatchNorm", running=()):
    return Forward(
        op, [X, GAMMA, BETA, *running], attrs=EPSILON | ({} if running else {"data_format": "NCHW"})
    )


def centred_sum(dy, x):
    return (dy * (x - x.mean(OTHERS, keepdims=True))).sum(OTHERS)


GRADIENTS = [
    Gradient(
        "BatchNormGrad", training(), lambda dy, x, gamma, *rest: [dy, x, gamma, *rest[-3:]], wrt=(0, 1, 2)
    ),
    Gradient(
        "BatchNormGradV3",
        training("BatchNormV3", [MEAN, SPREAD]),
        lambda dy, x, gamma, *rest: [dy, x, gamma, *rest[-4:]],
        wrt=(0, 1, 2),
    ),
    Gradient(
        "BNInferGrad",
        training("BNInfer", [MEAN, SPREAD]),
        lambda dy, x, gamma, beta, mean, variance, y: [dy, gamma, variance],
    ),
    *(
        entry
        for family in ("BN", "BN3D")
        for entry in (
            Gradient(
                f"{family}TrainingUpdateGrad",
                training(),
                lambda dy, x, *_: [dy, x, x.mean(OTHERS), x.var(OTHERS)],
                wrt=(1, 2),
            ),
            Gradient(
                f"{family}TrainingReduceGrad",
                training(),
                lambda dy, x, gamma, *_: [
                    *(dy, x, centred_sum(dy, x) * rstd_of(x.var(OTHERS)), dy.sum(OTHERS)),
                    *(gamma, x.mean(OTHERS), x.var(OTHERS)),
                ],
            ),
        )
    ),
    Gradient(
        "SyncBatchNormBackwardReduce",
        training(),
        lambda dy, x, *rest: [dy.sum(OTHERS), (dy * x).sum(OTHERS), *rest[-3:-1]],
        wrt=(None, 1),
    ),
    Gradient(
        "SyncBatchNormBackwardElemt",
        training(),
        lambda dy, x, gamma, *rest: [
            dy,
            x,
            *map(column, (*rest[-3:-1], gamma, dy.mean(OTHERS), centred_sum(dy, x) / 12)),
        ],
    ),
    Gradient(
        "InstanceNormGrad",
        Forward("InstanceNorm", [last(X), GAMMA, BETA]),
        lambda dy, x, gamma, beta, y, mean, variance: [dy, x, variance, mean, gamma],
        wrt=(0, 1, 2),
    ),
    Gradient(
        "INTrainingUpdateGrad",
        Forward("InstanceNorm", [last(X), GAMMA, BETA]),
        lambda dy, x, gamma, beta, y, mean, variance: [dy, x, variance, mean],
        wrt=(1, 2),
        then=lambda *parts: [part.sum(0) for part in parts],
    ),
    Gradient(
        "GroupNormGrad",
        Forward("GroupNormV2", [X, GAMMA, BETA], attrs={"num_groups": 2}),
        lambda dy, x, gamma, beta, y, mean, rstd: [dy, mean, rstd, x, gamma],
        wrt=(0, 1, 2),
    ),
]

import numpy as np

from ...case import Case, Refusal, f16, f32, random

X, GAMMA, BETA = random(2, 4, 3, 2), random(4, seed=1), random(4, seed=2)
SUM, SQUARES = X.sum((0, 2, 3)), np.square(X).sum((0, 2, 3))
MEANS, VARIANCES = random(2, 4, 1, 1), random(2, 4, 1, 1, low=0.5)
EPSILON = {"epsilon": 0.125}


def sums(axes, keepdims=False):
    return lambda x: [each.sum(axes, keepdims=keepdims) for each in (x, x**2)]


def moments(total, squares, count):
    """The mean, and the biased and the unbiased variance."""
    scatter = squares - total**2 / count
    return total / count, scatter / count, scatter / (count - 1)


def updated(x, total, squares, gamma, beta):
    mean, biased, unbiased = moments(total, squares, 12)
    y = (np.moveaxis(x, 1, -1) - mean) / np.sqrt(biased + 0.125) * gamma + beta
    return [np.moveaxis(y, -1, 1), mean, unbiased, mean, biased]


def updated_in_place(*operands):
    y, mean, unbiased, _, biased = updated(*operands[:5])
    return [y, (3 * operands[5] + mean) / 4, (3 * operands[6] + unbiased) / 4, mean, biased]


def gathered(totals, squares, counts, running_mean, running_variance):
    mean, biased, unbiased = moments(totals.sum(0), squares.sum(0), 12)
    return [
        mean,
        (biased + 0.125) ** -0.5,
        (3 * running_mean + mean) / 4,
        (3 * running_variance + unbiased) / 4,
    ]


CASES = [
    Case("BNTrainingReduce", [X], sums((0, 2, 3))),
    Case("BNTrainingReduce", [f16(X)], sums((0, 1, 2)), formats={"x": "NHWC"}, types=(f32, f32)),
    Case("BNTrainingReduce", [X[:0]], sums((0, 2, 3)), note="empty"),
    Case("BN3DTrainingReduce", [X[None]], sums((0, 1, 2, 3)), formats={"x": "NDHWC"}),
    Case("INTrainingReduceV2", [X], sums((2, 3), keepdims=True)),
    Case("INTrainingReduceV2", [X], sums((1, 2), keepdims=True), formats={"x": "NHWC"}, note="NHWC"),
    Case(
        "BNTrainingUpdateV2",
        [X, SUM, SQUARES, GAMMA, BETA],
        lambda *operands: [updated(*operands)[slot] for slot in (0, 3, 4)],
        attrs=EPSILON,
    ),
    Case("BNTrainingUpdateV3", [X, SUM, SQUARES, GAMMA, BETA], updated, attrs=EPSILON),
    *(
        Case(
            op,
            [x, SUM, SQUARES, GAMMA, BETA, -BETA, abs(GAMMA)],
            updated_in_place,
            attrs=EPSILON | {"factor": 0.25},
        )
        for op, x in (("BNTrainingUpdate", X), ("BN3DTrainingUpdate", X[..., None]))
    ),
    Refusal("BNTrainingUpdateV3", [X, SUM[:3], SQUARES, GAMMA, BETA], "x has 4 channels", attrs=EPSILON),
    Case(
        "SyncBatchNormGatherStats",
        [*sums((2, 3))(X), np.int32([6, 6]), BETA, abs(GAMMA)],
        gathered,
        attrs={"momentum": 0.25, "eps": 0.125},
    ),
    Refusal("SyncBatchNormGatherStats", [*sums((2, 3))(X), np.int32([6]), BETA, BETA], "a row for each"),
    Case(
        "SyncBNTrainingUpdate",
        [GAMMA, BETA],
        lambda new, old: old + (new - old) / 4,
        attrs={"momentum": 0.25},
    ),
    Case(
        "INInferV2",
        [X, MEANS[::-1], VARIANCES[::-1], MEANS, VARIANCES],
        lambda x, gamma, beta, mean, variance: [
            gamma * (x - mean) / np.sqrt(variance + 0.125) + beta,
            mean,
            variance,
        ],
        attrs=EPSILON,
    ),
    Case(
        "INInferV2",
        [f16(X), None, None, MEANS, VARIANCES],
        lambda x, _, __, mean, variance: [(x - mean) / np.sqrt(variance + 0.125), mean, variance],
        attrs=EPSILON,
        types=(f16, f32, f32),
    ),
    Refusal("INInferV2", [X], "'mean' and 'variance' must be connected"),
]

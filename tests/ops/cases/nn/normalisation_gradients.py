import numpy as np

from ...case import Case, Refusal, f16, f32, random
from ...gradient import Forward, Gradient

X, DY, GX = (random(2, 3, 4, seed=seed) for seed in range(3))
GAMMA, BETA = random(4, seed=1), random(4, seed=2)
MEAN, SPREAD = random(2, 3, 1, low=-0.5, high=0.5), random(2, 3, 1, low=0.5, high=1)


def through_jacobian(dy, y, rstd, is_centred=True):
    """`dy` times the Jacobian of standardising each row, which gave `y`."""
    count = y.shape[-1]
    jacobian = np.eye(count) - (is_centred + y[..., :, None] * y[..., None, :]) / count
    return np.einsum("...i,...ij->...j", dy, jacobian) * rstd


def layer(dy, x, rstd, mean, gamma):
    y = (x - mean) * rstd
    return [through_jacobian(dy * gamma, y, rstd), np.einsum("abc,abc->c", dy, y), dy.sum((0, 1))]


def deep(dy, x, gx, gamma, mean, rstd):
    dgx, dgamma, dbeta = layer(dy, 1.5 * x + gx, rstd, mean, gamma)
    return [1.5 * dgx, dgx, dbeta, dgamma]


def rms(dy, x, rstd, gamma):
    rstd = rstd.reshape(2, 3, 1)
    return [through_jacobian(dy * gamma, x * rstd, rstd, False), np.einsum("abc,abc->c", dy, x * rstd)]


def l2(x, y, dy):
    jacobian = np.eye(4) - y[..., :, None] * y[..., None, :]
    return np.einsum("...i,...ij->...j", dy, jacobian) / np.linalg.norm(x, axis=-1, keepdims=True).clip(2)


CASES = [
    Case("LayerNormGradV3", [DY, X, SPREAD, MEAN, GAMMA], layer),
    Case("LayerNormGradV3", [f16(DY), f16(X), SPREAD, MEAN, GAMMA], layer, types=(f16, f32, f32)),
    Case("LayerNormGradV3", [DY[:0], X[:0], SPREAD[:0], MEAN[:0], GAMMA], layer, note="empty"),
    Refusal("LayerNormGradV3", [DY, X, SPREAD[:, :2], MEAN[:, :2], GAMMA], r"mean is .* \[2, 3, 1\]"),
    Refusal("LayerNormGradV3", [DY[:1], X, SPREAD, MEAN, GAMMA], "must be equal"),
    Case(
        "LayerNormGrad",
        [DY, X, SPREAD, MEAN, GAMMA],
        lambda dy, x, variance, *others: layer(dy, x, (variance + 1e-12) ** -0.5, *others),
    ),
    # With no variance, rstd is 1e-5 ** -0.5.
    Case(
        "LayerNormGrad",
        [f16([[1, -1]]), f16([[0, 0]]), f16([[0]]), f16([[0]]), f16([1, 1])],
        [f16([[316.2, -316.2]]), f16([0, 0]), f16([1, -1])],
    ),
    Case("DeepNormGrad", [DY, X, GX, GAMMA, MEAN, SPREAD], deep, attrs={"alpha": 1.5}),
    Case("RmsNormGrad", [DY, X, SPREAD, GAMMA], rms),
    Case("RmsNormGrad", [f16(DY), f16(X), SPREAD[..., 0], f16(GAMMA)], rms, types=(f16, f32)),
    Case("L2NormalizeGrad", [X, GX / 4, DY], l2, attrs={"dim": [-1], "eps": 2.0}),
]

GRADIENTS = [
    *(
        Gradient(
            gradient,
            Forward(op, [X, gamma, gamma / 2], attrs={"begin_norm_axis": axis, "epsilon": 1e-12}, note=note),
            lambda dy, x, gamma, beta, y, mean, spread: [dy, x, spread, mean, gamma],
            wrt=(0, 1, 2),
        )
        for gradient, op in (("LayerNormGrad", "LayerNorm"), ("LayerNormGradV3", "LayerNormV3"))
        for note, axis, gamma in (("last", 2, GAMMA), ("two", 1, random(3, 4)), ("short-gamma", 1, GAMMA))
    ),
    Gradient(
        "DeepNormGrad",
        Forward("DeepNorm", [X, GX, BETA, GAMMA]),
        lambda dy, x, gx, beta, gamma, mean, rstd, y: [dy, x, gx, gamma, mean, rstd],
        of=(2,),
        wrt=(0, 1, 2, 3),
    ),
    Gradient(
        "RmsNormGrad",
        Forward("RmsNorm", [X, random(3, 4)]),
        lambda dy, x, gamma, y, rstd: [dy, x, rstd, gamma],
        wrt=(0, 1),
    ),
    Gradient(
        "L2NormalizeGrad",
        Forward("x / norm(x)", [X]),
        lambda dy, x, y: [x, y, dy],
        attrs={"dim": [0, 2]},
        formula=lambda x: x / np.linalg.norm(x, axis=(0, 2), keepdims=True),
    ),
]

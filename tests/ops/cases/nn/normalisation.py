import statistics

import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, f64, random
from ...oracles import onnx_runtime

X = random(2, 3, 4)
GAMMA, BETA = random(4, seed=1), random(4, seed=2)


def by_rows(x, rows, epsilon):
    """Each of `rows` equal runs of `x` standardised, then their means, variances and inverse deviations."""
    runs = x.astype(f64).reshape(rows, -1)
    mean = np.array([[statistics.fmean(run)] for run in runs])
    variance = np.array([[statistics.pvariance(run)] for run in runs])
    rstd = (variance + epsilon) ** -0.5
    return ((runs - mean) * rstd).reshape(x.shape), mean, variance, rstd


def layer(op, x, gamma, beta, axis, epsilon, **attrs):
    shape = x.shape[:axis] + (1,) * len(x.shape[axis:])

    def formula(x, *others):
        gamma, beta = others[-2:]
        y, mean, variance, rstd = by_rows(x, int(np.prod(shape)), f32(epsilon))
        y = y * (1 if gamma is None else gamma) + (0 if beta is None else beta)
        return [y, mean.reshape(shape), (variance if op == "LayerNorm" else rstd).reshape(shape)]

    inputs = [x, np.int64(x.shape[axis:]), gamma, beta] if op == "LayerNormV4" else [x, gamma, beta]
    dtype = f32 if op == "LayerNormV4" else gamma.dtype
    return Case(op, inputs, formula, types=[x.dtype, dtype, dtype], attrs=attrs, note=f"axis={axis}")


def rms(x, gamma, epsilon=1e-6):
    runs = x.reshape(-1, gamma.size)
    rstd = np.array([[(statistics.fmean(run**2) + float(f32(epsilon))) ** -0.5] for run in runs])
    return [(runs * rstd).reshape(x.shape) * gamma, rstd.reshape(x.shape[: -gamma.ndim] + (1,) * gamma.ndim)]


LAST = {"begin_norm_axis": -1, "begin_params_axis": -1}
HALF = X.astype(f16)

OTHER, EPSILON = random(2, 3, 4, seed=5), 0.125


def added_rms(x1, x2, gamma):
    rstd = (np.linalg.norm(x1 + x2, axis=-1, keepdims=True) ** 2 / 4 + EPSILON) ** -0.5
    return [(x1 + x2) * rstd * gamma, rstd, x1 + x2]


def added_layer(x1, x2, gamma, beta, bias=0):
    y, mean, _, rstd = by_rows(x := x1 + x2 + bias, 6, EPSILON)
    return [y * gamma + beta, mean.reshape(2, 3, 1), rstd.reshape(2, 3, 1), x]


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
        onnx_runtime("LayerNormalization", X, GAMMA, BETA, outputs=3, float64=False, epsilon=0.5),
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
    Case("RmsNorm", [X, GAMMA], rms),
    Case(
        "RmsNorm", [HALF, X[0]], lambda x, gamma: rms(x, gamma, 0.5), types=[f16, f32], attrs={"epsilon": 0.5}
    ),
    Case("RmsNorm", [X[:0], GAMMA], [X[:0], X[:0, :, :1]], note="empty"),
    Refusal("RmsNorm", [X, GAMMA[:3]], "last dims"),
    Case("AddRmsNorm", [X, X * X, GAMMA], lambda a, b, gamma: [*rms(a + b, gamma), a + b]),
    Case(
        "AddRmsNorm",
        [HALF, HALF[::-1], GAMMA.astype(f16)],
        lambda a, b, gamma: [*rms(a + b, gamma, 0.5), a + b],
        types=[f16, f32, f16],
        attrs={"epsilon": 0.5},
    ),
    Refusal("AddRmsNorm", [X, X[:1], GAMMA], "must be equal"),
    Case("InplaceAddRmsNorm", [X, OTHER, GAMMA], added_rms, attrs={"epsilon": EPSILON}),
    Case(
        "AddRmsNormCast",
        [X.astype(f16), OTHER.astype(f16), GAMMA.astype(f16)],
        lambda *operands: [added_rms(*operands)[0], *added_rms(*operands)],
        attrs={"epsilon": EPSILON},
        types=(f32, f16, f32, f16),
    ),
    *(
        Case(op, inputs, added_layer, attrs={"epsilon": EPSILON}, types=(dtype, f32, f32, dtype), note=note)
        for op in ("AddLayerNorm", "InplaceAddLayerNorm")
        for note, inputs, dtype in (
            ("bias", [X.astype(f16), OTHER.astype(f16), GAMMA, BETA, random(4, dtype=f16)], f16),
            ("mixed", [X.astype(f16), OTHER, GAMMA, BETA], f32),
        )
    ),
    Refusal("AddLayerNorm", [X, X, GAMMA, BETA, random(3)], "bias is"),
    Case(
        "DeepNorm",
        [X, OTHER, BETA, GAMMA],
        lambda x, gx, beta, gamma: [added_layer(1.5 * x, gx, gamma, beta)[slot] for slot in (1, 2, 0)],
        attrs={"alpha": 1.5, "epsilon": EPSILON},
    ),
    Case(
        "MVNV2",
        [X],
        lambda x: (x - x.mean((0, 2), keepdims=True)) / (x.std((0, 2), keepdims=True) + EPSILON),
        attrs={"axes": [0, 2], "eps": EPSILON},
    ),
    Refusal("MVNV2", [X], "axes"),
    Case("LpNormUpdate", [abs(X)], np.cbrt, attrs={"p": 3}),
    Case("LpNormUpdate", [f32([0, 9])], f32([0.5, 9]), attrs={"p": 2**31 - 1, "epsilon": 0.5}, note="inf"),
    Case("LpNormUpdateV2", [abs(X)], np.square, attrs={"p": 0.5}),
    Case("LpNormUpdateV2", [f16([0, 9])], f16([1e-7, 3]), rtol=0),
]

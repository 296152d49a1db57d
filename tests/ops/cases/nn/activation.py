import math

import numpy as np

from ...case import Case, Refusal, f16, f32, random, samples
from ...oracles import by_element, onnx_runtime

inf, nan = math.inf, math.nan


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def gelu_tanh(x):
    return x / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


SELU_ALPHA, SELU_SCALE = 1.6732632423543772848, 1.0507009873554804934
HUGE = 1e30
# For each operator, its meaning and its values at -inf, -HUGE, HUGE and inf.
LIKE_RELU = [0, 0, HUGE, inf]
GATED = [nan, 0, HUGE, inf]  # -inf times 0
MEANINGS = {
    "Relu": (lambda x: max(x, 0), LIKE_RELU),
    "Relu6": (lambda x: min(max(x, 0), 6), [0, 0, 6, 6]),
    "LeakyRelu": (lambda x: max(x, 0), GATED),
    "Elu": (lambda x: x if x > 0 else math.exp(x) - 1, [-1, -1, HUGE, inf]),
    "Selu": (
        lambda x: SELU_SCALE * (x if x > 0 else SELU_ALPHA * (math.exp(x) - 1)),
        [-1.7580993, -1.7580993, SELU_SCALE * HUGE, inf],
    ),
    "Gelu": (gelu_tanh, GATED),
    "GeluV2": (lambda x: x / 2 * (1 + math.erf(x / math.sqrt(2))), GATED),
    "FastGelu": (lambda x: x * sigmoid(1.702 * x), GATED),
    "Sigmoid": (sigmoid, [0, 0, 1, 1]),
    "LogSigmoid": (lambda x: math.log(sigmoid(x)), [-inf, -HUGE, 0, 0]),
    "HardSigmoid": (lambda x: min(max(float(f32(0.16666666)) * x + 0.5, 0), 1), [0, 0, 1, 1]),
    "HardSwish": (lambda x: x * min(max(x / 6 + 0.5, 0), 1), GATED),
    "Swish": (lambda x: x * sigmoid(x), GATED),
    "Mish": (lambda x: x * math.tanh(math.log(1 + math.exp(x))), GATED),
    "Tanh": (math.tanh, [-1, -1, 1, 1]),
    "Softplus": (lambda x: math.log(1 + math.exp(x)), LIKE_RELU),
    "BNLL": (lambda x: math.log(1 + math.exp(x)), LIKE_RELU),
    "SoftplusV2": (lambda x: math.log(1 + math.exp(x)), LIKE_RELU),
    "Celu": (lambda x: max(x, 0) + min(math.exp(x) - 1, 0), [-1, -1, HUGE, inf]),
    "CeluV2": (lambda x: max(x, 0) + min(math.exp(x) - 1, 0), [-1, -1, HUGE, inf]),
    "Relu6D": (lambda x: min(max(x, 0), 6), [0, 0, 6, 6]),
    "HardShrink": (lambda x: x if abs(x) > 0.5 else 0.0, [-inf, -HUGE, HUGE, inf]),
    "SoftShrink": (lambda x: math.copysign(max(abs(x) - 0.5, 0), x), [-inf, -HUGE, HUGE, inf]),
    "FastGeluV2": (
        lambda x: x * (math.copysign(0.5 - 0.1444 * (min(abs(0.7071 * x), 1.769) - 1.769) ** 2, x) + 0.5),
        GATED,
    ),
    "Softsign": (lambda x: x / (1 + abs(x)), [-1, -1, 1, 1]),
    "Dropout": (lambda x: x, [-inf, -HUGE, HUGE, inf]),
}
EDGES = f32([nan, -inf, -HUGE, HUGE, inf])
X, CUBE, SLOPES = random(4, 6), random(2, 3, 3, 3), random(3)


CASES = [
    *(Case(op, [x], by_element(meaning, x)) for op, (meaning, _) in MEANINGS.items() for x in samples(-7, 7)),
    *(Case(op, [EDGES], f32([nan, *limits]), note="edges") for op, (_, limits) in MEANINGS.items()),
    Case("Relu", [np.int8([-3, 4])], np.int8([0, 4])),
    Case("Relu6", [np.int32([-3, 4, 9])], np.int32([0, 4, 6])),
    Case("Selu", [np.int8([-3, 100, 127])], np.int8([-1, 105, 127])),
    Case("Sigmoid", [np.int64([0])], f32([0.5])),
    Case("LeakyRelu", [X], onnx_runtime("LeakyRelu", X, alpha=1.5), attrs={"negative_slope": 1.5}),
    Case(
        "Elu",
        [X],
        by_element(lambda x: 3 * (x if x > 0 else 2 * math.expm1(x / 2)), X),
        attrs={"alpha": 2.0, "scale": 3.0, "input_scale": 0.5},
    ),
    Case("GeluV2", [X], by_element(gelu_tanh, X), attrs={"approximate": "tanh"}),
    Case("GeluV2", [np.float64(-10)], np.float64(-7.619853024160526e-23), note="tail"),
    Refusal("GeluV2", [X], "'approximate' is 'fast'", attrs={"approximate": "fast"}),
    Case(
        "HardSigmoid",
        [X],
        onnx_runtime("HardSigmoid", X, alpha=0.4, beta=0.6),
        attrs={"alpha": 0.4, "beta": 0.6},
    ),
    Case("HardSigmoid", [np.int32([-4, 0, 4])], np.int32([0, 0, 1])),
    Case("Swish", [X], by_element(lambda x: x * sigmoid(-2 * x), X), attrs={"scale": -2.0}),
    Case("Dropout", [X], X, attrs={"dropout_ratio": 0.9}, rtol=0),
    Refusal("Dropout", [X], "'scale_train' is False", attrs={"scale_train": False}),
    Case("PRelu", [CUBE, SLOPES], onnx_runtime("PRelu", CUBE, SLOPES.reshape(3, 1, 1)), note="channels"),
    Case("PRelu", [CUBE, SLOPES], onnx_runtime("PRelu", CUBE, SLOPES), formats={"x": "NHWC"}),
    Case("PRelu", [CUBE, random(3, 1)], onnx_runtime("PRelu", CUBE, random(3, 1)), note="broadcast"),
    Case("PRelu", [CUBE[:, :2], SLOPES], onnx_runtime("PRelu", CUBE[:, :2].copy(), SLOPES), note="last"),
    Case("PRelu", [f32([-inf, inf]), f32([0])], f32([nan, inf]), note="edges"),
    Case("PRelu", [f16(-2), f16([0.25])], f16(-0.5)),
    Case("PRelu", [random(0, 3), SLOPES], random(0, 3), note="empty"),
    Refusal("PRelu", [CUBE, random(2)], "neither matches the channels"),
    Case("ThresholdV2", [f32([0, 1, 2, nan]), f32(1), f32([9])], f32([9, 9, 2, nan])),
    Case("ThresholdV2", [f16([0.25, 2]), f32(0.5)], f16([0, 2]), note="no value"),
    Case("ThresholdV2", [np.int64([-1, 2**60 + 1]), np.int64(0), f32(7)], np.int64([7, 2**60 + 1])),
    Case("ThresholdV2", [X[:0], f32(0)], X[:0], note="empty"),
    Case("ThresholdV2", [f32([0, 1, 2]), f32([1, 1, 1]), f32([9, 9, 9])], f32([9, 9, 2]), note="repeated"),
    Refusal("ThresholdV2", [X, SLOPES], "must hold one value"),
    Refusal("ThresholdV2", [f32([0, 1]), f32([1, 2])], "elements differ"),
    Case("ThresholdV2", [X, f32(0.5), f32(9)], lambda x, limit, value: np.where(x > limit, x, value)),
    Case("CeluV2", [X], onnx_runtime("Celu", X, alpha=2.0), attrs={"alpha": 2.0}),
    Case(
        "Celu",
        [X],
        by_element(lambda x: 3 * x if x > 0 else 2 * math.expm1(x / 4), X),
        attrs={"alpha1": 2.0, "alpha2": 4.0, "alpha3": 3.0},
    ),
    Refusal("CeluV2", [X], "divides x is 0", attrs={"alpha": 0.0}),
    Refusal("SoftShrink", [X], "must not be negative", attrs={"lambd": -1.0}),
    Case(
        "SoftplusV2",
        [X],
        by_element(lambda x: x if x > 0.5 else math.log(1 + math.exp(2 * x)) / 2, X),
        attrs={"beta": 2.0, "threshold": 1.0},
    ),
    Case("Relu6D", [np.int32([-3, 1, 9])], np.int32([0, 1, 1]), attrs={"scale": 0.25}),
    Case("Threshold", [X], lambda x: np.heaviside(x - 0.5, 0), attrs={"threshold": 0.5}),
    Case("Threshold", [f16([nan, 0, 1])], f16([0, 0, 1])),
    Case(
        "FusedBiasLeakyRelu",
        [CUBE, SLOPES],
        lambda x, bias: 3 * np.maximum(x + bias, (x + bias) / 4),
        attrs={"negative_slope": 0.25, "scale": 3.0},
    ),
]

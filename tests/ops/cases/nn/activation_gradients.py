import numpy as np
from scipy.special import expit
from scipy.stats import norm

from ...case import Case, Refusal, bf16, f16, f32, random
from ...gradient import Forward, Gradient
from .activation import SELU_ALPHA, SELU_SCALE, inf, nan

X, DY, CUBE = random(4, 6, low=-7, high=7), random(4, 6), random(2, 3, 3, 3)
ELU = {"alpha": 2.0, "scale": 3.0, "input_scale": 0.5}


def derivative(function):
    """By a complex step, which is exact to rounding for an analytic function."""
    return lambda x: function(x + 1e-30j).imag * 1e30


gelu_tanh = derivative(lambda x: x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))))
silu = derivative(lambda x: x / (1 + np.exp(-x)))


def hard_swish(x):
    return (x > 3) + (abs(x) < 3) * (2 * x + 3) / 6


# For each operator that takes (dy, x): the forward operator, the attributes of both, and the slope at x.
FROM_INPUT = {
    "ReluGrad": ("Relu", {}, lambda x: x > 0),
    "Relu6Grad": ("Relu6", {}, lambda x: abs(x - 3) < 3),
    "HardShrinkGrad": ("HardShrink", {"lambd": 2.0}, lambda x: x * x > 4),
    "SoftShrinkGrad": ("SoftShrink", {"lambd": 2.0}, lambda x: x * x > 4),
    "LeakyReluGrad": ("LeakyRelu", {"negative_slope": 0.25}, lambda x: 0.25 + 0.75 * (x > 0)),
    "LogSigmoidGrad": ("LogSigmoid", {}, lambda x: 1 - expit(x)),
    "HardSigmoidGrad": ("HardSigmoid", {"alpha": 0.25, "beta": 0.75}, lambda x: (abs(x + 1) < 2) / 4),
    "HardSwishGrad": ("HardSwish", {}, hard_swish),
    "HardSwishGradV2": ("HardSwish", {}, hard_swish),
    "EluGradV2": ("Elu", ELU, lambda x: 3 * np.exp(np.minimum(x, 0) / 2)),
    "GeluGradV2": ("GeluV2", {}, lambda x: norm.cdf(x) + x * norm.pdf(x)),
    "FastGeluGrad": ("FastGelu", {}, derivative(lambda x: x / (1 + np.exp(-1.702 * x)))),
    "SiluGrad": ("Swish", {}, silu),
    "MishGrad": ("Mish", {}, derivative(lambda x: x * np.tanh(np.log(1 + np.exp(x))))),
    "SoftplusGrad": ("Softplus", {}, expit),
    "SoftplusV2Grad": (
        "SoftplusV2",
        {"beta": 2.0, "threshold": 1.0},
        lambda x: np.maximum(expit(2 * x), x > 0.5),
    ),
    "SoftsignGrad": ("Softsign", {}, lambda x: (1 + abs(x)) ** -2),
}


def times(slope):
    return lambda dy, x, *unused: dy * slope(x)


def prelu_grad(dy, x, weights):
    slopes = weights.reshape(3, 1, 1)
    return [dy * np.where(x > 0, 1, slopes), np.einsum("nchw,nchw->c", dy, np.minimum(x, 0))]


CASES = [
    *(
        Case(op, [DY.astype(dtype), X.astype(dtype)], times(slope), attrs=attrs)
        for op, (_, attrs, slope) in FROM_INPUT.items()
        for dtype in (f32, bf16)
    ),
    Case("ReluGrad", [np.int8([[5], [6]]), np.int8([0, 1])], np.int8([[0, 5], [0, 6]])),
    Case("ReluGrad", [f16([inf, 2]), f16([-1, nan])], f16([nan, 2]), note="edges"),
    Case("Relu6Grad", [f32([1, 1]), f32([0, 6])], f32([0, 0]), note="corners"),
    Case("HardSwishGrad", [f32([1, 1]), f32([-3, 3])], f32([-0.5, 1.5]), note="corners"),
    Case("HardSwishGradV2", [f32([1, 1]), f32([-3, 3])], f32([0, 1]), note="corners"),
    Case("ThresholdGradV2D", [DY, X], times(lambda x: x > 1), attrs={"threshold": 1.0}),
    Case(
        "ThresholdGradV2D", [np.int32([7, 8]), np.int32([1, 2])], np.int32([0, 8]), attrs={"threshold": 1.5}
    ),
    Case("HardtanhGrad", [X, DY], lambda x, dy: dy * (abs(x - 1) < 2), attrs={"max_val": 3.0}),
    Case("HardtanhGrad", [f16([-1, 0, 1]), f16([2, 3, 4])], f16([0, 3, 0])),
    Case("SigmoidGrad", [X, DY], lambda y, dy: dy * (y - y**2)),
    Case("TanhGrad", [X.astype(f16), DY], lambda y, dy: dy - dy * y**2, types=[f32]),
    Case(
        "SigmoidGrad", [np.complex64(1j), np.complex64(2)], np.complex64(2 - 2j), attrs={"complex_conj": True}
    ),
    Case(
        "TanhGrad",
        [np.complex64(1 + 1j), np.complex64(1)],
        np.complex64(1 + 2j),
        attrs={"complex_conj": True},
    ),
    Case("EluGrad", [DY, X], times(lambda y: np.minimum(y, 0) + 1)),
    Refusal("EluGradV2", [DY, X], "does not tell the sign", attrs={"alpha": -1.0, "is_result": True}),
    Case("SeluGrad", [DY, X], times(lambda y: np.where(y > 0, SELU_SCALE, y + SELU_SCALE * SELU_ALPHA))),
    Case("SeluGrad", [np.int32([100, 100]), np.int32([1, -1])], np.int32([105, 75])),
    Case("GeluGrad", [DY, X, DY], times(gelu_tanh)),
    Case("GeluGrad", [f32(1), f32([-1e30, 1e30]), f32(0)], f32([0, 1]), note="huge"),
    Case("GeluGradV2", [DY, X], times(gelu_tanh), attrs={"approximate": "tanh"}),
    Case("SwishGrad", [DY, X, DY], times(lambda x: silu(2 * x)), attrs={"scale": 2.0}),
    Case("MishGrad", [f32(2), f32(0), f32(0.25)], f32(0.5), note="given gate"),
    Case(
        "FusedBiasLeakyReluGrad",
        [DY, X],
        times(lambda x: np.where(x > 0, 4, 1)),
        attrs={"negative_slope": 0.25, "scale": 4.0},
    ),
    Case("PReluGrad", [random(2, 3, 3, 3, seed=1), CUBE, random(3)], prelu_grad),
    Case("PReluGrad", [random(0, 3), random(0, 3), random(3)], [random(0, 3), f32([0, 0, 0])], note="empty"),
    Refusal("PReluGrad", [CUBE, CUBE, random(2)], "neither matches the channels"),
]

GRADIENTS = [
    *(
        Gradient(op, Forward(forward, [X], attrs=attrs), lambda dy, x, y: [dy, x])
        for op, (forward, attrs, _) in FROM_INPUT.items()
    ),
    Gradient("SigmoidGrad", Forward("Sigmoid", [X]), lambda dy, x, y: [y, dy]),
    Gradient("TanhGrad", Forward("Tanh", [X]), lambda dy, x, y: [y, dy]),
    Gradient("EluGrad", Forward("Elu", [X]), lambda dy, x, y: [dy, y]),
    Gradient("SeluGrad", Forward("Selu", [X]), lambda dy, x, y: [dy, y]),
    Gradient(
        "EluGradV2", Forward("Elu", [X], attrs=ELU), lambda dy, x, y: [dy, y], attrs={"is_result": True}
    ),
    Gradient("GeluGrad", Forward("Gelu", [X]), lambda dy, x, y: [dy, x, y]),
    Gradient("SwishGrad", Forward("Swish", [X], attrs={"scale": -1.5}), lambda dy, x, y: [dy, x, y]),
    Gradient("HardtanhGrad", Forward("ClipByValue", [X, f32(-1), f32(1)]), lambda dy, x, *_: [x, dy]),
    Gradient(
        "ThresholdGradV2D",
        Forward("ThresholdV2", [X, f32(1)]),
        lambda dy, x, *_: [dy, x],
        attrs={"threshold": 1.0},
    ),
    Gradient(
        "FusedBiasLeakyReluGrad",
        Forward("FusedBiasLeakyRelu", [X, random(6)]),
        lambda dy, x, bias, y: [dy, x + bias],
    ),
    *(
        Gradient(
            "PReluGrad", Forward("PRelu", [CUBE, random(*shape)]), lambda dy, x, w, y: [dy, x, w], wrt=(0, 1)
        )
        for shape in [(3,), (1,), (1, 3, 1, 1), (3, 1)]
    ),
    Gradient(
        "PReluGrad",
        Forward("PRelu", [CUBE, random(3)], formats={"x": "NHWC"}, note="NHWC"),
        lambda dy, x, w, y: [dy, x, w],
        wrt=(0, 1),
        formats={"features": "NHWC"},
    ),
]

import numpy as np
from scipy import special

from ...case import Case, Refusal, bf16, f16, f32, f64, random
from ...gradient import Forward, Gradient
from ...oracles import onnx_runtime

CUBE, DY = random(2, 3, 4), random(2, 3, 4, seed=1)


def case(op, x, axes, dtype=None, note="", **attrs):
    function = special.softmax if op == "SoftmaxV2" else special.log_softmax
    return Case(
        op,
        [x],
        lambda x: function(x, tuple(axes)),
        types=[dtype or x.dtype],
        attrs={"axes": axes, **attrs},
        note=note,
    )


def through_jacobian(y, dy):
    """dy times the Jacobian of a softmax over the last axis, diag(y) - y y^T."""
    return np.einsum("...i,...ij", dy, y[..., None] * (np.eye(y.shape[-1]) - y[..., None, :]))


CASES = [
    *(
        each
        for op, alone in (("SoftmaxV2", 1), ("LogSoftmaxV2", 0))
        for each in (
            case(op, random(2, 3, 4), [-1]),
            case(op, random(2, 3, 4, dtype=f16), [0, -1]),
            case(op, random(2, 3, 4, dtype=bf16), [1]),
            case(op, random(2, 3, dtype=f64), [-2]),
            case(op, f32([[1e4, 1e4 - 1, -np.inf], [-1e30, -1e30, -3e38]]), [1], note="large"),
            Case(op, [f32([[np.nan, 1], [-np.inf, -np.inf]])], np.full((2, 2), np.nan, f32), note="nan"),
            Case(op, [f32(3)], f32(alone), note="scalar"),
            Case(op, [random(2, 0)], random(2, 0), note="empty"),
            Refusal(op, [random(2)], "the rank is 1", attrs={"axes": [1]}),
            Refusal(op, [random(2)], "'axes' is empty", attrs={"axes": []}),
            Refusal(
                op, [random(1, 1, 16, 16)], "FRACTAL_NZ", formats={"x" if alone else "logits": "FRACTAL_NZ"}
            ),
        )
    ),
    case("SoftmaxV2", random(2, 5, dtype=f16), [-1], f32, half_to_float=True),
    Case(
        "SoftmaxV2",
        [CUBE],
        onnx_runtime("Softmax", CUBE, opset=11, float64=False),
        attrs={"axes": [1], "need_fusion": 1},
    ),
    Case("SoftmaxGrad", [CUBE, DY], through_jacobian),
    Case("SoftmaxGrad", [CUBE.astype(f16), DY], through_jacobian, types=[f32]),
    Case("SoftmaxGrad", [random(2, 0), random(2, 0)], random(2, 0), note="empty"),
    Refusal("SoftmaxGrad", [CUBE, DY[:1]], "must be equal"),
    Case(
        "SoftmaxGradExt",
        [DY, CUBE, f32([3])],
        lambda dy, y, k: k * through_jacobian(y, dy),
        attrs={"axes": 2},
    ),
    Refusal("SoftmaxGradExt", [DY[0], CUBE[0], CUBE], "does not broadcast"),
    Case("ConfusionSoftmaxGrad", [DY, CUBE], lambda dy, y: through_jacobian(y, dy) / y),
    Case(
        "LogSoftmaxGrad",
        [DY, CUBE],
        lambda dy, y: np.einsum("...i,...ij", dy, np.eye(4) - np.exp(y)[..., None, :]),
    ),
    Refusal("LogSoftmaxGrad", [DY, CUBE], "'axis' is empty", attrs={"axis": []}),
]

GRADIENTS = [
    Gradient("SoftmaxGrad", Forward("SoftmaxV2", [CUBE], attrs={"axes": [0, -1]}), lambda dy, x, y: [y, dy]),
    Gradient(
        "LogSoftmaxGrad",
        Forward("LogSoftmaxV2", [CUBE], attrs={"axes": [0, 1]}),
        lambda dy, x, y: [dy, y],
        attrs={"axis": [0, 1]},
    ),
    Gradient(
        "SoftmaxGradExt",
        Forward("scaled softmax", [CUBE]),
        lambda dy, x, y: [dy, y, f64(3)],
        formula=lambda x: special.softmax(3 * x, 1),
    ),
    Gradient(
        "ConfusionSoftmaxGrad",
        Forward("SoftmaxV2", [CUBE]),
        lambda dy, x, y: [dy, y],
        then=lambda centred: centred * special.softmax(f64(CUBE), -1),
    ),
]

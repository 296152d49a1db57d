import numpy as np
from scipy import special

from ...case import Case, Refusal, bf16, f16, f32, f64, random
from ...oracles import onnx_runtime

CUBE = random(2, 3, 4)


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
]

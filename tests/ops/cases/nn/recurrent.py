import numpy as np

from ...case import Case, Refusal, random
from ...oracles import onnx_runtime

LENGTHS = np.int32([4, 1, 3])


def layer(kind, ways=1, full=True, **attrs):
    gates = {"LSTM": 4, "GRU": 3}[kind]
    inputs = [random(4, 3, 2), random(ways, gates * 5, 2), random(ways, gates * 5, 5, low=-0.5, high=0.5)]
    optional = [
        random(ways, gates * 10),
        LENGTHS,
        random(ways, 3, 5),
        random(ways, 3, 5, seed=1),
        random(ways, 15),
    ]
    inputs += [each if full else None for each in optional[: 2 * gates - 3]]
    attrs["hidden_size"] = 5
    # ONNX's reference ignores the lengths, the clip and the activations.
    expected = onnx_runtime(kind, *inputs, outputs=gates - 1, float64=not full, **attrs)
    return Case(f"Common{kind}", inputs, expected, attrs=attrs)


PLAIN = layer("GRU", full=False)

CASES = [
    PLAIN,
    layer("GRU", 2, direction="bidirectional", linear_before_reset=1),
    layer("GRU", direction="reverse", clip=0.5, activations=["Sigmoid", "Relu"]),
    layer("LSTM", full=False),
    layer("LSTM", 2, direction="bidirectional"),
    layer("LSTM", direction="reverse", clip=0.5, input_forget=1),
    Refusal("CommonGRU", PLAIN.inputs, r"w is .* must have the shape \[1, 12, 2\]", attrs={"hidden_size": 4}),
    Refusal("CommonGRU", [*PLAIN.inputs[:4], LENGTHS + 1], "x has 4 steps", attrs=PLAIN.attrs),
    Refusal(
        "CommonGRU", PLAIN.inputs, "each must be one of", attrs={**PLAIN.attrs, "activations": ["Elu"] * 2}
    ),
]

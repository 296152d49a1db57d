"""What ONNX's own cases leave out, against ONNX Runtime: older opsets, symbolic dims and odd corners."""

import itertools

import numpy as np
import pytest

import ge

from ...ops.case import random
from .models import check, load, one_node

f32, i64 = np.float32, np.int64
X, IMAGE, LINE, VOLUME = random(3, 4, 5), random(2, 4, 7, 6), random(2, 4, 9), random(1, 2, 5, 4, 6)
INTEGERS = random(3, 4, dtype=i64, low=-9, high=9)
BYTES = random(1, 2, 4, 4, dtype=np.uint8, high=255)
BOXES = f32([[0.5, 1, 4, 5.5], [-2, -3, 9, 4], [2, 2, 2.25, 2.5]])
PER_CHANNEL = [random(4, low=0.5, seed=seed) for seed in range(4)]


def ints(name, *values):
    return f"{name} = Constant <value = int64[{len(values)}] {{{', '.join(map(str, values))}}}> ()\n"


def floats(name, *values):
    return ints(name, *values).replace("int64", "float")


CASES = [
    *(
        (opset, f"y = {op} {axis} (a)", X)
        for op in ("Softmax", "LogSoftmax", "Hardmax")
        for opset, axis in [(9, ""), (11, "<axis = 0>"), (11, "<axis = -2>"), (13, "<axis = 1>")]
    ),
    (9, "y = Slice <starts = [1, -3], ends = [99, -1], axes = [0, 2]> (a)", X),
    (9, "y = Slice <starts = [1], ends = [2]> (a)", X),
    (11, "y = Slice (a, b, c, d, e)", X, i64([-1, 9]), i64([-(2**63), 0]), i64([0, -1]), i64([-1, -2])),
    (13, 'y = Slice (a, b, c, "", d)', X, i64([0, 1]), i64([3, 4]), i64([2, 2])),
    (9, "y = Clip <min = -0.5> (a)", X),
    (9, "y = Clip <min = -1.0, max = 0.5> (a)", X),
    (11, 'y = Clip (a, "", b)', X, np.array(0.5, f32)),
    (13, "y = Clip (a, b, c)", X, np.array(1, f32), np.array(-1, f32)),
    (9, "y = Pad <pads = [0, 1, 2, 1, 0, -1], value = 1.5> (a)", X),
    (9, 'y = Pad <pads = [0, 1, 2, 1, 0, 1], mode = "reflect"> (a)', X),
    (18, ints("p", 1, 2, 0, 3) + ints("q", -1, 0) + 'y = Pad <mode = "edge"> (a, p, "", q)', X),
    (9, "t = Unsqueeze <axes = [0, 2]> (a)  y = Squeeze <axes = [2]> (t)  z = Squeeze (t)", X),
    (11, "y = Unsqueeze <axes = [-1, 1]> (a)", X),
    (9, "y, z = Split <axis = 2, split = [2, 3]> (a)", X),
    (11, "y, z = Split <axis = -2> (a)", X),
    (18, "y, z, w = Split <axis = 2, num_outputs = 3> (a)", X),
    *(
        (opset, f"y = Reduce{op} {attrs} (a)", np.abs(X))
        for op in ("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "LogSum", "LogSumExp", "SumSquare")
        for opset, attrs in [(9, ""), (11, "<axes = [-1, 0], keepdims = 0>")]
    ),
    (11, "y = ReduceMean <axes = [1]> (a)  z = ReduceL2 <axes = [1]> (a)", INTEGERS.astype(np.int32)),
    (9, "y, z = TopK <k = 2, axis = 1> (a)", X),
    (11, "y, z = TopK <largest = 0> (a, b)", INTEGERS // 4, i64([3])),
    (12, "y = ArgMax <axis = -1, select_last_index = 1> (a)", f32(INTEGERS // 6)),
    (9, floats("s", 1, 1, 2, 1.5) + "y = Upsample (a, s)", IMAGE),
    (9, floats("s", 1, 1, 2, 3) + 'y = Upsample <mode = "linear"> (a, s)', IMAGE),
    (7, "y = Upsample <scales = [1.0, 1.0, 2.0, 2.0]> (a)", IMAGE),
    (10, floats("s", 1, 1, 0.6, 1.7) + 'y = Resize <mode = "linear"> (a, s)', IMAGE),
    *(
        case
        for scales in [(1, 1, 0.5, 0.6), (1, 1, 2, 0.7), (1, 0.75, 0.3, 1.5), (1, 1, 1.1, 1.1)]
        for case in [
            (10, floats("s", *scales) + "y = Resize (a, s)", IMAGE),
            (10, "y = Resize (a, b)", IMAGE, f32(scales)),
        ]
    ),
    (18, "y = GroupNormalization <num_groups = 2> (a, b, c)", IMAGE, random(2), random(2, seed=1)),
    (13, "y = MeanVarianceNormalization (a)  z = Mean (a, a, a)  w = GlobalLpPool <p = 3> (a)", IMAGE),
    (11, floats("r") + floats("s") + 'y = Resize <mode = "cubic"> (a, r, s, b)', IMAGE, i64([2, 4, 9, 5])),
    (11, floats("r") + floats("s", 1, 1, 2, 2) + "y = Resize (a, r, s)", IMAGE),
    (18, 'y = Resize <axes = [3, 2], mode = "linear"> (a, "", "", b)', IMAGE, i64([9, 4])),
    (9, "y = BatchNormalization (a, b, c, d, e)", IMAGE, *PER_CHANNEL),
    (15, "y = BatchNormalization <epsilon = 0.1> (a, b, c, d, e)", X[..., 0], *PER_CHANNEL),
    (9, "y = InstanceNormalization (a, b, c)", LINE, *PER_CHANNEL[:2]),
    (21, "y = GroupNormalization <num_groups = 2> (a, b, c)", IMAGE, *PER_CHANNEL[:2]),
    (17, "y, z, w = LayerNormalization <axis = 1> (a, b)", X, random(4, 5)),
    (23, "y = RMSNormalization (a, b)", X, random(5)),
    (9, "y = LRN <size = 3, alpha = 0.5> (a)", IMAGE),
    (9, "y = LpNormalization <axis = 1> (a)", X),
    (9, "y = PRelu (a, b)", IMAGE, random(4, 1, 1)),
    (9, "y = Selu (a)  z = Shrink (a)  w = Softsign (a)", X),
    (12, "y = Celu <alpha = 2.0> (a)  z = ThresholdedRelu (a)", X),
    (9, "y = Dropout (a)", X),
    (9, "y = Gemm <alpha = 2.0, beta = 0.5, transA = 1> (a, b, c)", random(3, 2), random(3, 4), random(2, 1)),
    (9, "y = MatMul (a, b)  z = MatMul (b, b)", X, random(5)),
    (13, "y = Div (a, b)  z = Mod (a, b)  w = Mod <fmod = 1> (a, b)", INTEGERS, i64([2, -2, 3, -5])),
    (13, "y = Pow (a, b)", X, i64([2, 3, 0, -1, 1])),
    (9, "y = Scatter <axis = 1> (a, b, c)", X[0], i64([[4, 0]]), f32([[7, 8]])),
    (11, "y = ScatterND (a, b, c)", X, i64([[-1, 0], [0, -2]]), random(2, 5)),
    (18, 'y = ScatterND <reduction = "max"> (a, b, c)', X, i64([[-1, 0], [2, 0]]), random(2, 5)),
    (12, "y = GatherND <batch_dims = 2> (a, b)", X, random(3, 4, 2, 1, dtype=i64, low=-5, high=5)),
    (11, "y = OneHot <axis = -2> (a, b, c)", INTEGERS, i64([6]), f32([2, 5])),
    (11, "y = Compress <axis = 1> (a, b)", X, np.array([False, True, True])),
    (9, "y = Flatten <axis = 0> (a)  z = Transpose (a)  w = EyeLike <k = 1> (a)", X[0]),
    (9, ints("s", 0, -1) + "y = Reshape (a, s)", X),
    (15, "y = Shape <start = -9, end = -1> (a)", X),
    (10, "y = ReverseSequence (a, b)", X, i64([3, 1, 3, 2])),
    (11, 'y = DepthToSpace <blocksize = 2, mode = "CRD"> (a)', IMAGE),
    (9, "y = Conv <group = 2, pads = [1, 0, 2, 1], strides = [2, 1]> (a, b)", IMAGE, random(6, 2, 3, 2)),
    (9, "y = Conv <pads = [1, 2], dilations = [2]> (a, b, c)", LINE, random(3, 4, 3), random(3)),
    (9, "y = Conv <pads = [1, 0, 2, 0, 1, 1]> (a, b)", VOLUME, random(3, 2, 2, 3, 2)),
    *(
        (11, f'y = {op} <auto_pad = "{mode}", strides = [2, 1]> (a, b)', IMAGE, random(4, 4, 3, 2))
        for op, mode in itertools.product(["Conv", "ConvTranspose"], ["SAME_UPPER", "SAME_LOWER", "VALID"])
    ),
    (
        9,
        "y = ConvTranspose <strides = [3], pads = [1, 0], output_padding = [1]> (a, b)",
        LINE,
        random(4, 2, 3),
    ),
    *(
        (19, f"y = {op} kernel_shape = [3, 2], strides = [2, 3], {attrs}> (a)", IMAGE)
        for op in ("MaxPool <", "AveragePool <", "AveragePool <count_include_pad = 1,", "LpPool <p = 3,")
        for attrs in (
            "pads = [1, 0, 0, 1], ceil_mode = 1",
            "pads = [1, 1, 2, 0], dilations = [2, 1]",
        )
    ),
    *(
        (11, f'y = {op} <kernel_shape = [2, 3], strides = [2, 2], auto_pad = "{mode}"> (a)', IMAGE)
        for op, mode in itertools.product(["MaxPool", "AveragePool"], ["SAME_UPPER", "SAME_LOWER"])
    ),
    (11, "y = AveragePool <kernel_shape = [2, 3, 3], strides = [2, 2, 2], ceil_mode = 1> (a)", VOLUME),
    (11, "y, z = MaxPool <kernel_shape = [2, 3], pads = [1, 1, 0, 1]> (a)", np.round(IMAGE)),
    (11, "y, z = MaxPool <kernel_shape = [2, 2], storage_order = 1> (a)", IMAGE),
    (9, "y = GlobalAveragePool (a)  z = GlobalMaxPool (a)", LINE),
    (9, "y, z, w = LSTM <hidden_size = 2> (a, b, c)", X, random(1, 8, 5), random(1, 8, 2)),
    (11, "y, z, w = DynamicQuantizeLinear (a)", X),
    (
        13,
        "y = QuantizeLinear (a, b, c)  z = DequantizeLinear (y, b, c)",
        X,
        PER_CHANNEL[0] / 99,
        np.int8([1, 2, 3, 4]),
    ),
    (
        10,
        "y = ConvInteger <pads = [1, 1, 1, 1]> (a, a, b, b)  z = MatMulInteger (a, a, b)",
        BYTES,
        np.array(9, np.uint8),
    ),
    (23, "y = Attention <is_causal = 1> (a, a, a)", IMAGE),
    (10, "y = RoiAlign <output_height = 2, output_width = 3> (a, b, c)", IMAGE, BOXES, i64([1, 0, 1])),
    (16, "y = RoiAlign <spatial_scale = 0.75, sampling_ratio = 2> (a, b, c)", IMAGE, BOXES, i64([1, 0, 1])),
    (
        11,
        "t, i = MaxPool <kernel_shape = [3], strides = [2], pads = [1, 1]> (a)\n"
        "y = MaxUnpool <kernel_shape = [3], strides = [2], pads = [1, 1]> (t, i)",
        LINE,
    ),
    (
        18,
        ints("i", 4, 4) + ints("k", 2, 2) + "y = Col2Im <pads = [1, 0, 0, 1], strides = [1, 1], "
        "dilations = [2, 1]> (a, i, k)",
        random(2, 8, 12),
    ),
    (
        19,
        "y = DeformConv <group = 2, offset_group = 2, strides = [2, 1], pads = [1, 0, 0, 1], "
        "kernel_shape = [3, 2], dilations = [1, 2]> (a, b, c, d, e)",
        *(IMAGE, random(4, 2, 3, 2), random(2, 24, 3, 5), PER_CHANNEL[0], random(2, 12, 3, 5)),
    ),
    (11, "y = LayerNormalization (a, b)", X, random(5)),
    (11, "y = Det (a)", random(2, 3, 3)),
    (17, "y = DFT <axis = 2, onesided = 1> (a, b)", random(2, 3, 6, 2, 1), np.array(9)),
    (20, "y = DFT <inverse = 1> (a, b, c)", random(2, 7, 3, 2), np.array(4), np.array(-3)),
    (20, "y = DFT <inverse = 1, onesided = 1> (a, b)", random(2, 4, 2), np.array(7)),
    (17, "y = STFT (a, b, c)", random(2, 21, 1), np.array(3), random(8)),
    (17, 'y = STFT <onesided = 0> (a, b, "", c)', random(2, 21, 2), np.array(5), np.array(4)),
    (17, "y = MelWeightMatrix (a, b, c, d, e)", *map(np.array, (40, 256, 16000, f32(20), f32(7600)))),
    (
        14,
        'y, z = RNN <hidden_size = 2, direction = "bidirectional", activations = ["Relu", "Tanh"], '
        "clip = 0.75> (a, b, c, d, e, f)",
        *(X, random(2, 2, 5), random(2, 2, 2), random(2, 4), np.int32([3, 1, 2, 3]), random(2, 4, 2)),
    ),
]


def symbolic(shape):
    """Every dim is unknown, except a vector's length and a matrix's width."""
    return shape if len(shape) < 2 else [None, shape[1]] if len(shape) == 2 else [None] * len(shape)


@pytest.mark.parametrize("declare", [tuple, symbolic])
@pytest.mark.parametrize("case", CASES, ids=[f"{case[0]} {case[1].splitlines()[-1]}" for case in CASES])
def test_a_node_computes_what_onnx_runtime_does(case, declare, tmp_path):
    opset, body, *inputs = case
    check(one_node(body, inputs, opset, declare), tmp_path, inputs)


def test_a_softmax_of_unknown_rank_still_flattens(tmp_path):
    check(one_node("y = Softmax (a)", [X], 11, lambda shape: None), tmp_path, [X], [IMAGE])


@pytest.mark.parametrize("dtype", [np.float16, f32, np.float64])
@pytest.mark.parametrize(
    ("body", "formula"),
    [
        ("y = Clip (a)", lambda most: [most, -most, np.nan, 3]),
        ("y = Clip (a, b)", lambda most: [most, 1, np.nan, 3]),
        ('y = Clip (a, "", b)', lambda most: [1, -most, np.nan, 1]),
        ("y = Softsign (a)", lambda most: [np.nan, np.nan, np.nan, 0.75]),
    ],
)
def test_infinities_give_what_onnx_defines(body, formula, dtype, tmp_path):
    inputs = [dtype([np.inf, -np.inf, np.nan, 3]), np.array(1, dtype)]
    ge.save(load(one_node(body, inputs, 13), tmp_path), tmp_path / "model.air")
    (y,) = ge.run(ge.load(tmp_path / "model.air"), inputs)
    np.testing.assert_array_equal(y.numpy(), dtype(formula(np.finfo(dtype).max)), strict=True)

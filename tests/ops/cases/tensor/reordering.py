import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...oracles import onnx_runtime

i32, i64 = np.int32, np.int64
X, HALF, EMPTY = random(2, 3, 4), random(2, 3, dtype=bf16), random(0, 2)


def transposed(x, *perm):
    return onnx_runtime("Transpose", x, perm=perm)


def in_both_formats(op, x, **attrs):
    expected = onnx_runtime(op, x, blocksize=2, **attrs)
    attrs = {"block_size": 2, **attrs}
    yield Case(op, [x], expected, attrs={"data_format": "NCHW", **attrs}, formats={"x": "NCHW"}, rtol=0)
    last = expected.then(lambda found: np.moveaxis(found[0], 1, 3))
    yield Case(op, [np.moveaxis(x, 1, 3)], last, attrs=attrs, rtol=0)


CASES = [
    Case("Transpose", [X, i64([2, 0, 1])], transposed(X, 2, 0, 1), rtol=0),
    Case("Transpose", [HALF, i32([-1, 0])], transposed(HALF, 1, 0), rtol=0),
    Case("Transpose", [EMPTY, i32([1, 0])], np.empty((2, 0), f32)),
    Case("Transpose", [f16(3), i32([])], f16(3)),
    Refusal("Transpose", [X, i32([1, 0])], "each axis"),
    Refusal("Transpose", [X, i32([1, 0, 1])], "twice"),
    Case("TransposeD", [X], transposed(X, 1, 2, 0), attrs={"perm": [1, -1, 0]}, rtol=0),
    Case("TransposeD", [HALF], transposed(HALF, 1, 0), attrs={"perm": [1, 0]}, rtol=0),
    Case("Permute", [X], transposed(X, 2, 0, 1), attrs={"order": [-1]}, rtol=0),
    Case("Permute", [HALF], HALF, rtol=0),
    Case("ReverseV2", [X, i32([0, -1])], X[::-1, :, ::-1], rtol=0),
    Case("ReverseV2", [HALF, i64([])], HALF, rtol=0),
    Case("ReverseV2", [EMPTY, i64(0)], EMPTY),
    Case("ReverseV2", [f16(2), i64([0])], f16(2)),
    Refusal("ReverseV2", [X, i32([3])], "rank is 3"),
    *in_both_formats("DepthToSpace", random(2, 12, 2, 3), mode="DCR"),
    *in_both_formats("DepthToSpace", random(2, 12, 2, 3, dtype=f16), mode="CRD"),
    Case("DepthToSpace", [random(0, 1, 1, 4)], np.empty((0, 2, 2, 1), f32), attrs={"block_size": 2}),
    Refusal("DepthToSpace", [random(1, 1, 1, 6)], "multiple of 4", attrs={"block_size": 2}),
    Refusal(
        "DepthToSpace", [random(1, 4, 1, 4)], "marked NCHW", attrs={"block_size": 2}, formats={"x": "NCHW"}
    ),
    *in_both_formats("SpaceToDepth", random(2, 3, 4, 6, dtype=bf16)),
    Case("SpaceToDepth", [random(0, 2, 2, 1)], np.empty((0, 1, 1, 4), f32), attrs={"block_size": 2}),
    Refusal("SpaceToDepth", [random(1, 3, 2, 1)], "H is 3", attrs={"block_size": 2}),
    Refusal("SpaceToDepth", [X], "4 axes", attrs={"block_size": 2}),
    Case(
        "ConjugateTranspose",
        [random(2, 3, dtype=np.complex64), i32([1, 0])],
        lambda x, _: x.T.real - 1j * x.T.imag,
    ),
    *(
        Case(
            "ConfusionTransposeD",
            [f16([[1, 2, 3], [4, 5, 6]])],
            f16(y),
            attrs={"perm": [1, 0], "shape": shape, "transpose_first": first},
        )
        for first, shape, y in [(True, [6], [1, 4, 2, 5, 3, 6]), (False, [3, 2], [[1, 3, 5], [2, 4, 6]])]
    ),
    Case(
        "ReverseSequence",
        [X, i64([2, 1, 2])],
        onnx_runtime("ReverseSequence", X, i64([2, 1, 2]), batch_axis=1, time_axis=0),
        attrs={"seq_dim": 0, "batch_dim": 1},
    ),
    Refusal("ReverseSequence", [X, i64([2, 4])], "from 0 to 3", attrs={"seq_dim": 1}),
    Case("Roll", [f16([[1, 2, 3], [4, 5, 6]])], f16([[6, 1, 2], [3, 4, 5]]), attrs={"shifts": [1]}),
    Case(
        "Roll",
        [f16([[1, 2, 3], [4, 5, 6]])],
        f16([[5, 6, 4], [2, 3, 1]]),
        attrs={"shifts": [-4, 1], "dims": [-1, 0]},
    ),
    Refusal("Roll", [X], "one entry for each", attrs={"shifts": [1], "dims": [0, 1]}),
]

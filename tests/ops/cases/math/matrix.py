import ml_dtypes
import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, f64, random
from ...oracles import onnx_runtime

A, B, BIAS = random(3, 4), random(4, 5), random(5)
BYTES, MORE_BYTES = (
    random(3, 4, dtype=np.int8, low=-128, high=128),
    random(4, 5, dtype=np.int8, low=-128, high=128),
)


def looped(a, b, bias=0, dtype=None):
    """The product of two matrices, in Python's own numbers."""
    wide = int if np.dtype(dtype or a.dtype).kind == "i" else float
    y = [[sum(wide(p) * wide(q) for p, q in zip(row, column, strict=True)) for column in b.T] for row in a]
    return (np.reshape(y, (len(a), b.shape[1])) + bias).astype(dtype or a.dtype)


def batched(op, a, b):
    return Case(op, [random(*a), random(*b)], onnx_runtime("MatMul", random(*a), random(*b)), note=f"{a}{b}")


def einsum(equation, *shapes, dtype=f32):
    x = [random(*shape, dtype=dtype, seed=seed) for seed, shape in enumerate(shapes)]
    attrs = {"equation": equation, "N": len(x)}
    return Case("Einsum", [x], onnx_runtime("Einsum", *x, equation=equation), attrs=attrs, note=equation)


CASES = [
    *(
        case
        for op in ("MatMul", "MatMulV2", "MatMulV3")
        for case in (
            Case(op, [A, B, BIAS], looped),
            Case(op, [A.T, B], looped(A, B), attrs={"transpose_x1": True}, note="first-transposed"),
            Case(op, [A, B.T], looped(A, B), attrs={"transpose_x2": True}, note="second-transposed"),
        )
    ),
    *(
        Case(
            "MatMulV2",
            [A.astype(t), B.astype(t), BIAS],
            looped(A.astype(t), B.astype(t), BIAS),
            note="wide-bias",
        )
        for t in (f16, bf16, f64)
    ),
    Case("MatMulV2", [A, B, BIAS[None]], looped(A, B, BIAS), note="row-bias"),
    Case("MatMul", [f16([[2048, 1, 1]]), f16([[1], [1], [1]])], f16([[2050]]), rtol=0, note="rounds-once"),
    Case("MatMul", [f32([[0, 1], [1, 1]]), f32([[np.inf], [1]])], f32([[np.nan], [np.inf]]), note="inf"),
    Case("MatMul", [random(2, 0), random(0, 5), BIAS], np.stack([BIAS, BIAS]), note="empty-sum"),
    Case("MatMul", [random(0, 4), B], np.empty((0, 5), f32), note="empty"),
    Case("MatMul", [np.int32([[2**30, 3]]), np.int32([[1], [-1]])], np.int32([[2**30 - 3]])),
    Case(
        "MatMulV2",
        [BYTES, MORE_BYTES, np.arange(5, dtype=np.int32), np.zeros(5, np.int8)],
        looped(BYTES, MORE_BYTES, np.arange(5), np.int32),
    ),
    Case(
        "MatMulV2",
        [np.full((1, 3), -8, ml_dtypes.int4), np.full((3, 1), 7, ml_dtypes.int4)],
        np.int32([[-168]]),
    ),
    Refusal("MatMul", [A, A], "4 columns, but .* has 3 rows"),
    Refusal("MatMul", [A[None], B], "must be a matrix"),
    Refusal("MatMul", [A, B, random(4)], "does not broadcast"),
    Refusal("MatMul", [A, B.astype(f16)], "must match"),
    Refusal("MatMulV2", [BYTES, MORE_BYTES, BIAS], "integer bias"),
    Refusal("MatMulV2", [BYTES, MORE_BYTES], "offset_x", attrs={"offset_x": 3}),
    Refusal("MatMulV2", [A, B, None, np.ones(5, np.int8)], "offset_w"),
    batched("BatchMatMul", (2, 3, 4), (2, 4, 5)),
    batched("BatchMatMulV3", (2, 1, 3, 4), (3, 4, 5)),
    *(batched("BatchMatMulV2", a, b) for a, b in [((2, 3, 4), (4, 5)), ((4,), (2, 4, 5)), ((2, 3, 4), (4,))]),
    batched("BatchMatMulV2", (4,), (4,)),
    Case("BatchMatMul", [random(0, 3, 4), B], np.empty((0, 3, 5), f32), note="empty"),
    Case(
        "BatchMatMulV2",
        [A.T[None].astype(f16), B.T[None].astype(f16), BIAS],
        looped(A.astype(f16), B.astype(f16), BIAS)[None],
        attrs={"adj_x1": True, "adj_x2": True},
    ),
    Refusal("BatchMatMul", [random(2, 3, 4), random(3, 4, 5)], "do not broadcast"),
    Refusal("BatchMatMulV2", [f32(1), B], "scalar"),
    Case(
        "GEMM",
        [A.T, B.T, random(3, 5), f32([0.5]), f32(-2)],
        lambda a, b, c, alpha, beta: alpha * looped(a.T, b.T) + beta * c,
        attrs={"transpose_a": True, "transpose_b": True},
    ),
    Case("GEMM", [f16([[2048, 1]]), f16([[1], [1]]), f32([[4]]), f32(2), f32(0.25)], f32([[4099]]), rtol=0),
    Case(
        "GEMM",
        [np.int8([[100]]), np.int8([[100]]), np.int32([[1]]), np.int32(2), np.int32(3)],
        np.int32([[20003]]),
    ),
    Refusal("GEMM", [A, B, BIAS, f32([1, 2]), f32(1)], "alpha .* single value"),
    einsum("bij, bjk -> bik", (2, 3, 4), (2, 4, 5)),
    einsum("...ij,...jk->...ik", (2, 1, 3, 4), (1, 3, 4, 2), dtype=f16),
    einsum("ji,jk", (4, 3), (4, 2), dtype=np.int32),
    einsum("...ii->...i", (2, 3, 3)),
    einsum("i,i", (4,), (4,)),
    einsum("ab,bc,cd->da", (2, 3), (3, 4), (4, 5)),
    Case(
        "Einsum", [[random(2, 0), random(0)]], f32([0, 0]), attrs={"equation": "ij,j", "N": 2}, note="empty"
    ),
    Refusal("Einsum", [[A, B]], "2 operands|1 operands", attrs={"equation": "ij->i", "N": 2}),
    Refusal("Einsum", [[A]], "do not fit", attrs={"equation": "ijk->i", "N": 1}),
    Refusal("Einsum", [[A]], "no operand has", attrs={"equation": "ij->k", "N": 1}),
    Refusal("Einsum", [[A]], "not of the form", attrs={"equation": "i.j", "N": 1}),
    Case("MatrixDeterminant", [f32([[1, 2], [3, 4]])], f32(-2)),
    Case("MatrixDeterminant", [random(3, 2, 2)], lambda x: x[:, 0, 0] * x[:, 1, 1] - x[:, 0, 1] * x[:, 1, 0]),
    Refusal("MatrixDeterminant", [A], "must end in square matrices"),
    Case(
        "GemmV2",
        [random(4, 3, dtype=f16), random(4, 2, dtype=f16), f16([2]), f16([-0.5]), random(3, 2)],
        lambda a, b, alpha, beta, c: alpha * (a.T @ b) + beta * c,
        attrs={"transpose_a": True},
        types=(f32,),
    ),
]

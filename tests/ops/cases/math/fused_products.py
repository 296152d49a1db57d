import numpy as np
from scipy.special import ndtr

from ...case import Case, Refusal, bf16, f16, f32, random
from ...quantised import q8, words

A, B, BIAS, C = random(4, 3, 5), random(4, 5, 2), random(2), random(3, 2)
PERMS = {"perm_x1": [1, 0, 2], "perm_x2": [0, 2, 1], "perm_y": [1, 0, 2]}


def fused(kind, x3, formula, **options):
    inputs, attrs = [A[0], B[0].T, BIAS, x3], {"fused_op_type": kind, "transpose_x2": True}
    return Case(
        "FusedMatMul",
        inputs,
        lambda a, b, bias, c: formula(a @ b.T + bias, c),
        attrs=attrs,
        note=kind,
        **options,
    )


CASES = [
    Case(
        "TransposeBatchMatMul",
        [A.swapaxes(0, 1), B.mT],
        lambda a, b: np.einsum("mbk,bnk->mbn", a, b),
        attrs=PERMS,
    ),
    Case(
        "TransposeBatchMatMul",
        [A, B, BIAS],
        lambda a, b, bias: np.stack([np.hstack(half) for half in np.split(a @ b + bias, 2)]),
        attrs={"batch_split_factor": 2},
        note="split",
    ),
    Case(
        "TransposeBatchMatMul",
        [A, B, None, words(range(8))],
        lambda a, b, *_: q8(np.hstack(a @ b) * np.arange(8))[:, None],
        note="int8",
    ),
    Refusal("TransposeBatchMatMul", [A, A], r"must be \[b, m, k\] and \[b, k, n\]"),
    fused("", None, lambda y, _: y),
    fused("relu", None, lambda y, _: y * (y > 0)),
    fused("gelu_erf", None, lambda y, _: y * ndtr(y)),
    fused("add", C, np.add),
    fused("mul", C, np.multiply),
    fused("relu_quant", words([16], -3), lambda y, _: q8(16 * y * (y > 0) - 3)),
    *(
        Case(
            "FusedMatMul",
            [f16([[2048, 1]]), f16([[1], [1]]), None, f16([[-2048]])],
            f16([[expected]]),
            attrs={"fused_op_type": "add", "inner_precise": mode},
        )
        for mode, expected in ((0, 1), (1, 0))
    ),
    Refusal("FusedMatMul", [A, B], "'x3' must be connected", attrs={"fused_op_type": "mul"}),
    Case(
        "MatmulEmuSplitWeight",
        [A[0].T.astype(bf16), B[0].astype(bf16), B[1].astype(bf16)],
        lambda x, high, low: x.T @ high + x.T @ low / 256,
        attrs={"transpose_x": True},
        types=(f32,),
    ),
]

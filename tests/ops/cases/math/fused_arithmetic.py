import numpy as np

from ...case import Case, Refusal, f16, f32, random

i32 = np.int32
A, B, C = (random(2, 3, seed=seed) for seed in range(3))
ROW, K = random(3), f32([1.5])
COLUMNS, ROWS = list(random(3, 2, 4, 1)), list(random(3, 2, 1, 5))


def determinants(a, b):
    return np.array([[np.linalg.det([unit, u, v]) for unit in np.eye(3)] for u, v in zip(a, b, strict=True)])


CASES = [
    Case("FusedMulAdd", [A, ROW, K], lambda a, b, c: a * b + c),
    Case("FusedMulAdd", [f16(300), f16(300), f16(-60000)], f16(30000), note="rounded once"),
    Case("FusedMulAddAdd", [A, ROW, K, B], lambda a, b, c, d: a * b + c + d),
    Case("FusedMulAddN", [A, B, K], lambda a, b, k: k * a + b),
    Case("FusedMulAddN", [i32(2), i32(3), i32([4])], i32(11)),
    Refusal("FusedMulAddN", [A, B, ROW], "x3 is .* must hold one value"),
    Case("FusedMulAddNL2loss", [A, B, K], lambda a, b, k: [k * a + b, np.vdot(a, a) / 2]),
    *(
        Case(op, [C, A, ROW, K, f32(3)], lambda c, a, b, beta, alpha: c * beta + a * b * alpha)
        for op in ("AddMatMatElements", "AddMatMatElementsPlus")
    ),
    Case("MaskedScale", [A, np.int8([[0, 1, 2]] * 2)], lambda x, _: x * [0, 2.5, 5], attrs={"value": 2.5}),
    Case(
        "ClipByNormNoDivSum", [A, f32(0), f32(1), f32(0.5)], lambda x, z, o, low: np.maximum(x, low**2) ** 0.5
    ),
    Case("ClipByNormNoDivSum", [f16([-2, 9, np.nan]), f16(0), f16(4), f16(-3)], f16([-2, 3, 2])),
    Case("Eltwise", [[A, B, C]], lambda x: np.prod(x, 0), attrs={"N": 3, "mode": 0}),
    Case("Eltwise", [[A, B, C]], lambda x: np.sum(x, 0), attrs={"N": 3}),
    Case("Eltwise", [[A, B, C]], lambda x: np.max(x, 0), attrs={"N": 3, "mode": 2}),
    Case("Eltwise", [[A, B]], lambda x: x[0] / 2 - x[1], attrs={"N": 2, "coeff": [0.5, -1.0]}),
    Refusal("Eltwise", [[A, B]], "'coeff' has 1 entries", attrs={"N": 2, "coeff": [0.5]}),
    Case("MulAddn", [COLUMNS, ROWS], lambda x1, x2: np.dstack(x1) @ np.hstack(x2), attrs={"N": 3}),
    Refusal("MulAddn", [COLUMNS, ROWS[:2]], "must agree", attrs={"N": 3}),
    Case("Cross", [A, B], determinants),
    Case("Cross", [np.eye(3, dtype=i32), i32([[1], [0], [0]])], i32([[0, 0, 0], [0, 0, 1], [0, -1, 0]])),
    Case("Cross", [random(3, 3), random(3, 3, seed=1)], determinants, attrs={"dim": -1}),
    Refusal("Cross", [A, B], "needs 3 elements", attrs={"dim": 0}),
]

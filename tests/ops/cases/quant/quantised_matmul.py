import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...quantised import e2m1, e4m3, e8m0, i4, q8, words

A, B = (random(*shape, dtype=np.int8, low=-128, high=128) for shape in ((2, 3, 8), (8, 4)))
COLUMNS, ROWS, BIAS = random(4, high=0.01, low=0.001), random(3, low=0.5), np.int32([900, -7, 0, 5000])
EXACT = A.astype(np.int32) @ B
F8, F4 = random(3, 70, dtype=e4m3), random(4, 70, dtype=e2m1, low=-6, high=6)
MX1, MX2 = ((2.0 ** random(rows, 2, 2, dtype=np.int8, low=-3, high=3)).astype(e8m0) for rows in (3, 4))
NIBBLES = [random(*shape, dtype=np.int8, low=-8, high=8).astype(i4) for shape in ((3, 512), (512, 4))]
FLOAT = {"dtype": 0}


def mx(x, scale):
    return x * np.kron(scale.reshape(len(x), -1), np.ones(32))[:, :70]


def tiled(x, scale, *block):
    return x * np.kron(scale, np.ones(block))[: x.shape[0], : x.shape[1]]


CASES = [
    Case(
        "QuantBatchMatmulV3", [A, B, COLUMNS, None, BIAS], EXACT + BIAS, attrs={"dtype": 3}, note="unscaled"
    ),
    Case(
        "QuantBatchMatmulV3",
        [A, B.T, COLUMNS, None, BIAS, ROWS],
        lambda a, b, s, _, bias, r: (EXACT + bias) * np.outer(r, s),
        attrs={"dtype": 27, "transpose_x2": True},
        types=(bf16,),
    ),
    Case(
        "QuantBatchMatmulV3",
        [A.mT, B, COLUMNS, None, BIAS.astype(f32)],
        lambda a, b, s, _, bias: EXACT * s + bias,
        attrs=FLOAT | {"transpose_x1": True},
        note="float bias",
    ),
    Case(
        "QuantBatchMatmulV3",
        [A, B, f32([1 + 2**-11])],
        EXACT.astype(f32),
        attrs=FLOAT,
        rtol=0,
        note="cut scale",
    ),
    Case(
        "QuantBatchMatmulV3",
        [A, B, words(2**-7 + 2**-19, [-200, -3, 0, 9], np.int64)],
        q8(np.clip(np.round(EXACT / 128), -256, 255) + np.array([-200, -3, 0, 9])),
        attrs={"dtype": 2},
        note="packed",
    ),
    Case(
        "QuantBatchMatmulV3",
        [F8, F8[:2].T, random(2, 1), None, None, random(3, 2)],
        lambda a, b, s, _, __, r: tiled(a, r, 1, 64) @ tiled(b, s, 64, 128),
        attrs=FLOAT | {"group_size": 1 << 32 | 128 << 16 | 64},
        types=(f32,),
        note="blocks",
    ),
    Case(
        "QuantBatchMatmulV3",
        [F8.T, F4.T, MX2.swapaxes(0, 1), None, None, MX1.swapaxes(0, 1)],
        lambda a, b, s, _, __, r: mx(a.T, r.swapaxes(0, 1)) @ mx(b.T, s.swapaxes(0, 1)).T,
        attrs=FLOAT | {"transpose_x1": True},
        types=(f32,),
        note="mx",
    ),
    Case("QuantBatchMatmulV3", [A[:, :0], B, COLUMNS], np.zeros((2, 0, 4), f32), attrs=FLOAT, note="empty"),
    Refusal("QuantBatchMatmulV3", [A, B, ROWS], r"the scale of x2 has shape \[3\]", attrs=FLOAT),
    Refusal(
        "QuantBatchMatmulV3", [A, B, COLUMNS, COLUMNS], "'offset' .* unless the result is int8", attrs=FLOAT
    ),
    Refusal("QuantBatchMatmulV3", [A, B.T, COLUMNS], "has 8 columns", attrs=FLOAT),
    Case(
        "QuantBatchMatmulV4",
        [A, B, BIAS, ROWS, COLUMNS],
        lambda a, b, c, r, s: (EXACT + c) * np.outer(r, s),
        attrs=FLOAT,
    ),
    Case(
        "QuantBatchMatmulV4",
        [F8, F4, COLUMNS, MX1, MX2],
        lambda a, b, bias, r, s: mx(a, r) @ mx(b, s).T + bias,
        attrs={"dtype": 1, "transpose_x2": True, "group_size": 32},
        types=(f16,),
    ),
    Case(
        "QuantBatchMatmulV4",
        [np.ones((1, 64), e4m3), np.ones((64, 1), e2m1), None, None, f16([[1.07], [2]]), words([0.5])],
        f32([[(1.125 + 2) * 32 / 2]]),
        attrs=FLOAT,
        note="weights rounded to float8",
    ),
    Case(
        "QuantBatchMatmulV4",
        [*NIBBLES, None, ROWS[:, None], random(2, 4), None, None, random(2, 4, seed=1)],
        lambda a, b, _, r, s, __, ___, o: (
            r * (a.astype(float) @ tiled(b.astype(float) - o.repeat(256, 0), s, 256, 1))
        ),
        attrs=FLOAT,
        rtol=1e-4,
    ),
    Refusal(
        "QuantBatchMatmulV4", [A, B, None, ROWS, COLUMNS, None, ROWS], "'x1_offset' is connected", attrs=FLOAT
    ),
]

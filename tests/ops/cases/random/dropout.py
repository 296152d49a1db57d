import numpy as np

from ...case import Case, Refusal, f16, f32, random
from .distributions import OFFSET, SEED, SEEDS, SHAPE, START, words

X, KEPT = random(3, 4), np.uint8([[1, 0, 1, 1], [0, 0, 0, 1], [0, 1, 1, 0]])
DRAWN = words(12, 7, 2, 2**64) < 0.75 * 2**32


def packed(bits):
    return np.uint8(
        [sum(int(bit) << at for at, bit in enumerate(bits[8 * n : 8 * n + 8])) for n in range(16)]
    )


CASES = [
    Case(
        "StatelessDropOutGenMask",
        [SHAPE, f32(0.5), SEED, np.int64(0), np.int64([0, 5])],
        packed(words(128, 7, START) < 2**31),
    ),
    Case("DropOutGenMask", [SHAPE, f32(0.25)], packed(words(128, 7, START) < 2**30), attrs=SEEDS),
    *(
        Case(op, [X, packed(KEPT.ravel()), f32([0.7])], lambda x, _, keep: x * KEPT / keep)
        for op in ("DropOutDoMask", "DropOutDoMaskV3")
    ),
    Case(
        "DropOutV3",
        [f16([1] * 8), None, f32(0.5), SEED, np.int64([0, OFFSET])],
        [f16(2 * (words(8, 7, 2) < 2**31)), packed(words(8, 7, 2) < 2**31)],
    ),
    Case("DropOutDoMaskV3D", [X, KEPT], lambda x, kept: x * kept * 4, attrs={"keep_prob": 0.25}),
    Case(
        "DropOutV3",
        [X, None, f32(0.25), SEED, np.int64([0, OFFSET])],
        lambda x, _, p, *seeds: [x * DRAWN.reshape(3, 4) / (1 - p), packed(DRAWN)],
    ),
    Refusal("DropOutDoMaskV3", [random(32), np.ones(32, np.uint8), f32(0.5)], "only a mask of bits"),
    Refusal("DropOutDoMask", [random(9), np.uint8([1]), f32(0.5)], "mask covers 8 elements, but x has 9"),
]

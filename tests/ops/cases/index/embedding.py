import numpy as np

from ...case import Case, Refusal, f16, f32, random
from ...gradient import Forward, Gradient

i32, i64 = np.int32, np.int64
TABLE, WORDS = random(4, 3), i64([[2, 0, 2], [3, 2, 0]])
ORDER = i32(np.argsort(WORDS, None))
GRAD, FOUR = random(3, 2, dtype=f16), {"num_weights": 4}

CASES = [
    Case("Embedding", [f32([[1, 2], [3, 4]]), i32([[1], [0]])], f32([[[3, 4]], [[1, 2]]])),
    Refusal("Embedding", [TABLE, i32([-1])], r"indices\[0\] is -1"),
    Case(
        "EmbeddingDenseGrad",
        [GRAD, i32([1, 0, 1])],
        lambda g, _: np.array([0 * g[1], (g[0] + g[2]) / 2]),
        attrs={"num_weights": 2, "padding_idx": 0, "scale_grad_by_freq": True},
    ),
    Case("EmbeddingDenseGrad", [random(0, 2), i32([])], np.zeros((4, 2), f32), attrs=FOUR),
    Refusal("EmbeddingDenseGrad", [GRAD, i32([0, 4, 1])], r"indices\[1\] is 4", attrs=FOUR),
    Refusal("EmbeddingDenseGrad", [GRAD, i32([0])], "a row for each", attrs=FOUR),
    Case(
        "EmbeddingDenseGradV2",
        [GRAD, i32([0, 1, 1]), i32([1, 0, 2])],
        lambda g, *_: np.array([g[1], g[0] + g[2]]),
        attrs={"num_weights": 2},
    ),
]

LOOK_UP = Forward("Embedding", [TABLE, WORDS])
GRADIENTS = [
    Gradient("EmbeddingDenseGrad", LOOK_UP, lambda dy, x, words, y: [dy, words], attrs=FOUR),
    Gradient(
        "EmbeddingDenseGradV2", LOOK_UP, lambda dy, x, words, y: [dy, words.ravel()[ORDER], ORDER], attrs=FOUR
    ),
]

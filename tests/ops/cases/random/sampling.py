import numpy as np

from ...case import Case, Refusal, f32
from .distributions import OFFSET, SEED, words

CASES = [
    Case("StatelessRandperm", [np.int64(6), SEED, OFFSET], np.argsort(words(12, 7, 2)[::2] % 2**20)),
    Case(
        "MultinomialWithReplacement",
        [f32([[0, 3, 0], [0, 0, 1]]), SEED, OFFSET],
        np.int64([[1, 1], [2, 2]]),
        attrs={"numsamples": 2, "replacement": True},
    ),
    Case(
        "MultinomialWithReplacement",
        [f32([1e-20, 0, 1]), SEED, OFFSET],
        np.int64([2, 0]),
        attrs={"numsamples": 2},
        note="without",
    ),
    Case("Multinomial", [f32([[-np.inf, 900, 0]]), np.int32(2)], np.int64([[1, 1]])),
    Refusal(
        "MultinomialWithReplacement", [f32([1, -1]), SEED, OFFSET], "not negative", attrs={"numsamples": 1}
    ),
]

import itertools

import numpy as np
from scipy.spatial import distance

from ...case import Case, Refusal, f32, random

i32 = np.int32
A, B, LOG_PROBS = (
    random(3, 4, low=1, high=9),
    random(3, 4, low=-2, high=9),
    random(4, 3, 3, low=-2, high=-0.5),
)
LABELS, INPUT_LENGTHS, TARGET_LENGTHS = [[1, 1], [2], []], i32([4, 3, 2]), i32([2, 1, 0])


def cosines(a, b, _):
    return np.array([distance.cosine(a[0], b[0]), max(0, 0.75 - distance.cosine(a[1], b[1])), 0])


def chamfer(a, b):
    table = np.array([distance.cdist(a[:, n].T, b[:, n].T, "sqeuclidean") for n in range(a.shape[1])])
    return [table.min(2), table.min(1), i32(table.argmin(2)), i32(table.argmin(1))]


def every_path(log_probs, *_):
    """A path's state says how many labels it has spelt, and whether it ends in a blank."""
    alpha, totals = np.zeros((3, 4, 5)), []
    for n, labels in enumerate(LABELS):
        for t in range(INPUT_LENGTHS[n]):
            for path in itertools.product(range(3), repeat=t + 1):
                spelt = [label for label, _ in itertools.groupby(path) if label]
                if spelt == labels[: len(spelt)]:
                    alpha[n, t, 2 * len(spelt) - bool(path[-1])] += np.exp(
                        log_probs[range(t + 1), n, path].sum()
                    )
        totals.append(alpha[n, t, max(2 * len(labels) - 1, 0) :].sum())
    with np.errstate(divide="ignore"):
        return [-np.log(totals), np.log(alpha)]


CASES = [
    Case(
        "CosineEmbeddingLoss", [A, B, i32([1, -1, 0])], cosines, attrs={"margin": 0.25, "reduction": "none"}
    ),
    Case("CosineEmbeddingLoss", [i32([[3, 4], [0, 0]]), i32([3, 0]), i32([1])], f32([0.7])),
    Case("ChamferDistance", [random(2, 2, 5), random(2, 2, 5, seed=1)], chamfer),
    Refusal("ChamferDistance", [random(3, 1, 2), random(3, 1, 2)], "must be equal"),
    *(
        Case("CTCLossV2", [LOG_PROBS, i32(targets), INPUT_LENGTHS, TARGET_LENGTHS], every_path, note=note)
        for note, targets in [("padded", [[1, 1, -1], [2, 9, 9], [0, 0, 0]]), ("joined", [1, 1, 2])]
    ),
    Refusal("CTCLossV2", [LOG_PROBS, i32([1, 1]), INPUT_LENGTHS, TARGET_LENGTHS], "add up to 3"),
    Refusal(
        "CTCLossV2", [LOG_PROBS, i32([1, 1, 2]), i32([4, 5, 1]), TARGET_LENGTHS], r"input_lengths\[1\] is 5"
    ),
]

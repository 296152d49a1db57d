import numpy as np
from scipy.special import expit, softmax

from ...case import Case, Refusal, bf16, f16, f32, random

i32 = np.int32
X, BIAS = random(5, 12), random(12, low=-0.3, high=0.3)
FINISHED = np.array([[False, True, False], [True, False, False]])


def best(scores, k, among=None):
    return sorted(range(len(scores)) if among is None else among, key=lambda e: (-scores[e], e))[:k]


def top(x, k, finished=None, renorm=False):
    rows = x.reshape(-1, x.shape[-1])
    experts = np.array([best(row, k) for row in rows]).reshape(*x.shape[:-1], k)
    y = np.take_along_axis(softmax(x, -1), experts, -1)
    experts = experts if finished is None else np.where(finished[..., None], x.shape[-1], experts)
    return [y / y.sum(-1, keepdims=True) if renorm else y, i32(experts)]


def grouped(
    k, k_group=1, group_count=1, group_select_mode=0, norm_type=0, routed_scaling_factor=1, eps=1e-20
):
    def formula(x, bias=0):
        p, size, experts = expit(x) if norm_type else softmax(x, -1), x.shape[1] // group_count, []
        for scores in p + bias:
            groups = [sum(sorted(group)[-1 - group_select_mode :]) for group in scores.reshape(-1, size)]
            kept = best(groups, k_group)
            experts.append(best(scores, k, [e for e in range(len(scores)) if e // size in kept]))
        y = np.take_along_axis(p, np.array(experts), 1)
        return [
            y / (y.sum(1, keepdims=True) + eps if norm_type else 1) * routed_scaling_factor,
            i32(experts),
            p,
        ]

    return formula


def gating(inputs, note, **attrs):
    types = inputs[0].dtype, i32, f32
    return Case("MoeGatingTopK", inputs, grouped(**attrs), attrs=attrs, types=types, note=note)


GROUPS = {"k": 3, "k_group": 2, "group_count": 4}
CASES = [
    Case(
        "MoeGatingTopKSoftmax",
        [f32([[0, 1, 1, 0], [2, 2, 2, 2], [0, 0, 0, 1]])],
        lambda x: [top(x, 2)[0], i32([[1, 2], [0, 1], [3, 0]]), i32([[0, 3], [1, 4], [2, 5]])],
        attrs={"k": 2},
        note="ties",
    ),
    Case(
        "MoeGatingTopKSoftmax",
        [random(2, 3, 6, dtype=f16), FINISHED],
        lambda x, done: [*top(x, 2, done), i32(np.arange(6).reshape(2, 3, 1) + np.array([0, 6]))],
        attrs={"k": 2},
    ),
    Case(
        "MoeGatingTopKSoftmaxV2",
        [random(2, 3, 6, dtype=bf16), FINISHED],
        lambda x, done: [*top(x, 3, done), softmax(x, -1)],
        attrs={"k": 3, "output_softmax_result_flag": True},
        types=(bf16, i32, f32),
    ),
    Case(
        "MoeGatingTopKSoftmaxV2",
        [X],
        lambda x: [*top(x, 3, renorm=True), np.zeros(0)],
        attrs={"k": 3, "renorm": 1, "output_softmax_result_flag": True},
    ),
    gating([X], "softmax", k=4, routed_scaling_factor=2.5),
    gating([X, BIAS], "by-best", **GROUPS, norm_type=1, eps=0.5),
    gating(
        [f16(X), f16(BIAS)], "by-two", **GROUPS, norm_type=1, group_select_mode=1, routed_scaling_factor=2.5
    ),
    gating([X, BIAS], "grouped-softmax", **GROUPS, group_select_mode=1),
    Refusal("MoeGatingTopK", [X], "'renorm' is 1", attrs={"k": 1, "renorm": 1}),
    Refusal("MoeGatingTopK", [X], "do not form 5 groups", attrs={"k": 1, "group_count": 5}),
    Refusal("MoeGatingTopK", [X], "k is 7.*the 6 experts", attrs=GROUPS | {"k": 7}),
    Refusal("MoeGatingTopK", [X, BIAS[:3]], r"bias has shape \[3\]", attrs={"k": 1}),
]

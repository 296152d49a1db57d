"""Fused attention gives the bytes of its nodes' own tuned kernels."""

import numpy as np
import pytest

from ...build import apply, const
from .optimised import normal, steps
from .test_epilogues import TUNED, built


def transposed(x, *order):
    return apply("Transpose", x, const(order, "int64"))


def masked(q, k, v, mask, axis=-1):
    """As PyTorch exports it: it scales both factors, and gives zeros for a row that is all masked."""
    scale = const(0.35, "float32")
    q, k = apply("Mul", transposed(q, 0, 2, 1, 3), scale), apply("Mul", transposed(k, 0, 2, 3, 1), scale)
    weights = apply(
        "SoftmaxV2", apply("Add", apply("BatchMatMulV2", q, k), mask), axes=[axis], name="weights"
    )
    weights = apply("SelectV2", apply("IsNan", weights), const(0, "float32"), weights)
    return [transposed(apply("BatchMatMulV2", weights, transposed(v, 0, 2, 1, 3)), 0, 2, 1, 3)]


def heads(queries, keys, depth, width, mask_rows=True):
    mask = np.where(normal(2, 1, queries if mask_rows else 1, keys) > 1, -np.inf, 0).astype(np.float32)
    mask[0, 0, 0] = -np.inf
    return (
        normal(2, queries, 3, depth),
        normal(2, keys, 3, depth, seed=1),
        normal(2, keys, 3, width, seed=2),
        mask,
    )


@pytest.mark.parametrize("sizes", [(9, 1, 1, 1), (22, 22, 64, 64), (61, 850, 20, 37), (13, 40, 7, 5, False)])
@pytest.mark.parametrize("threads", ["1", "3"])
def test_attention_is_one_step(sizes, threads):
    (step,) = steps(*built(masked, *heads(*sizes)), {**TUNED, "ge.run.threads": threads})
    assert step.count("Transpose") == 4 or 1 in sizes


@pytest.mark.parametrize("flips", [(False, False), (True, False), (True, True)])
def test_keys_and_values_may_be_transposed_and_shared_by_the_heads(flips):
    def formula(q, k, v):
        weights = apply("SoftmaxV2", apply("BatchMatMulV2", q, k, adj_x2=flips[0]))
        return [apply("BatchMatMulV2", weights, v, adj_x2=flips[1])]

    k, v = (
        x.mT.copy() if flip else x
        for x, flip in zip((normal(2, 1, 12, 30), normal(2, 1, 30, 9)), flips, strict=True)
    )
    q = normal(2, 4, 17, 12)
    q[0, 0, 0, 0], q[1, 2, 3, 4] = np.nan, 1e30
    assert steps(*built(formula, q, k, v), TUNED) == ["BatchMatMulV2+SoftmaxV2+BatchMatMulV2"]


def test_a_softmax_over_the_queries_is_still_right():
    assert len(steps(*built(lambda *inputs: masked(*inputs, axis=2), *heads(12, 12, 4, 4)), TUNED)) == 1


def test_observed_weights_are_computed_whole():
    assert "SoftmaxV2" in steps(*built(masked, *heads(12, 12, 4, 4)), TUNED, observed=["weights"])

"""The fused collectives, against the same model on one rank."""

import numpy as np
import pytest

import ge
from ge.error import GeError

from ..ops.case import Application, f16, f32, f64, random
from .test_ranks import DEVICES

pytestmark = pytest.mark.filterwarnings("ignore::ge.devices.npu.FindingWarning")
TOKENS, WIDTH, EXPERTS = 4, 8, 4


def run(applications, options=None):
    graphs, inputs = [each.graph() for each in applications], [each.arrays for each in applications]
    return [[y.numpy() for y in ys] for ys in ge.run_ranks(graphs, inputs, options)]


def placed(type, inputs, rank, ranks, attrs):
    placement = {"group_ep": "ep", "ep_world_size": ranks, "ep_rank_id": rank, "moe_expert_num": EXPERTS}
    return Application(type, inputs, attrs=placement | attrs)


def on_ranks(type, inputs, options=None, **attrs):
    return run([placed(type, each, rank, len(inputs), attrs) for rank, each in enumerate(inputs)], options)


def batch(ranks, limit=EXPERTS):
    """For each rank: its tokens, their two experts, and the weights of those."""
    ids = np.int32(np.argsort(random(ranks, TOKENS, limit))[..., :2])
    return random(ranks, TOKENS, WIDTH), ids, random(ranks, TOKENS, 2)


def through_experts(sent, gains):
    """The inputs of each combine but `expert_ids` and the weights. Each expert multiplies by its gain."""
    for (rows, _, notes, counts, ends, *_), own in zip(sent, gains, strict=True):
        results = np.full_like(rows, np.nan)
        results[: counts.sum()] = rows[: counts.sum()] * np.repeat(own, counts)[:, None]
        yield results, notes, ends


def combined(version, sent, gains, ids, weights, *others, **attrs):
    parts = zip(through_experts(sent, gains), ids, weights, *others, strict=True)
    inputs = [[rows, own, notes, ends, scales, *rest] for (rows, notes, ends), own, scales, *rest in parts]
    return np.array(on_ranks(f"MoeDistributeCombine{version}", inputs, **attrs))[:, 0]


@pytest.mark.parametrize("options", DEVICES)
@pytest.mark.parametrize("version", ["", "V2"])
def test_rows_arrive_by_expert_then_rank_then_token(version, options):
    xs, ids = f16([[[1], [2]], [[3], [4]]]), np.int32([[[1, 0], [3, 1]], [[0, 1], [1, 2]]])
    inputs = [list(each) for each in zip(xs, ids, strict=True)]
    first, second = on_ranks(f"MoeDistributeDispatch{version}", inputs, options, expert_token_nums_type=0)
    assert first[0].ravel().tolist() == [1, 3, 1, 2, 3, 4, 0, 0]
    assert [first[3].tolist(), first[4].tolist(), first[2][:4].tolist()] == [
        [2, 6],
        [1, 2, 4, 6],
        [0, 0, 0, 1],
    ]
    assert [second[0].ravel()[:2].tolist(), second[3].tolist()] == [[4, 2], [1, 2]]


@pytest.mark.parametrize(
    ("version", "shared", "gains", "shared_gain"),
    [
        ("", {}, [[1, 2], [3, 4]], 0),
        ("V2", {}, [[1], [2], [3], [4]], 0),
        ("", {"shared_expert_rank_num": 2}, [[9], [9], [1, 2], [3, 4]], 9),
        ("V2", {"shared_expert_rank_num": 2}, [[9], [9], [1, 2, 3, 4]], 9),
        ("V2", {"shared_expert_rank_num": 2, "shared_expert_num": 2}, [[9], [20], [1, 2], [3, 4]], 29),
    ],
)
def test_dispatch_and_combine_give_the_unsharded_sum(version, shared, gains, shared_gain):
    xs, ids, weights = batch(len(gains))
    sent = on_ranks(f"MoeDistributeDispatch{version}", [*map(list, zip(xs, ids, strict=True))], **shared)
    expected = xs * ((weights * (ids + 1)).sum(-1, keepdims=True) + shared_gain)
    np.testing.assert_allclose(combined(version, sent, gains, ids, weights, **shared), expected, atol=1e-4)


@pytest.mark.parametrize(
    "mask", [np.array([1, 1, 1, 0], bool), np.array([[1, 0], [0, 1], [1, 1], [0, 0]], bool)]
)
def test_masks_and_the_experts_that_need_no_rank(mask):
    (xs, ids, weights), extra, (alpha, beta, v) = batch(2, 7), random(TOKENS, WIDTH), random(3, 1, WIDTH)
    assert {4, 5, 6} <= set(ids[:, :3].flat)
    special = {"zero_expert_num": 1, "copy_expert_num": 1, "const_expert_num": 1}
    sent = on_ranks("MoeDistributeDispatchV2", [[xs[r], ids[r], None, mask] for r in range(2)], **special)
    others = [[None, mask, *[None] * 4, extra, None, x, alpha, beta, v] for x in xs]
    y = combined("V2", sent, [[1, 2], [3, 4]], ids, weights, *zip(*others, strict=True), **special)
    for rank, token in np.ndindex(2, 3):
        x = xs[rank, token]
        results = [x, 2 * x, 3 * x, 4 * x, 0 * x, x, alpha[0] * x + beta[0] * v[0]]
        terms = weights[rank, token] * mask[token] @ np.array(results)[ids[rank, token]]
        np.testing.assert_allclose(y[rank, token], terms + extra[token], atol=1e-5)


@pytest.mark.parametrize("mode", [1, 2])
def test_rows_are_quantised_with_their_experts_scales(mode):
    (xs, ids, _), smooth = batch(2), random(EXPERTS, WIDTH, low=1, high=50)
    sent = on_ranks("MoeDistributeDispatchV2", [[xs[r], ids[r], smooth] for r in range(2)], quant_mode=mode)
    rows = np.vstack([xs[(ids == expert).any(-1)] * smooth[expert] for expert in (2, 3)])
    scales = np.abs(rows).max(1) / 127 if mode == 2 else np.ones(len(rows))
    np.testing.assert_array_equal(sent[1][0][: len(rows)], np.int8(np.rint(rows / scales[:, None])))
    np.testing.assert_allclose(sent[1][1][: len(rows)], scales * (mode == 2), 1e-6)


def test_a_quantised_way_back_has_a_scale_for_eight_values():
    x = f32([[127, 0.4, 1.6, 0, 0, 0, 0, 0, 254, 3.1]])
    inputs = [x, np.int32([[0]]), np.int32([0]), np.int32([1, 1, 1, 1]), f32([[1]])]
    [[y]] = on_ranks("MoeDistributeCombineV2", [inputs], comm_quant_mode=2)
    np.testing.assert_allclose(y, [[127, 0, 2, 0, 0, 0, 0, 0, 254, 4]], 1e-6)


@pytest.mark.parametrize(
    ("ids", "order", "attrs", "message"),
    [
        ([[0, 4]], (0, 1), {}, r"rank 0: .*expert_ids\[0, 1\] is 4"),
        ([[0, 1]], (1, 0), {}, "ep_rank_id is 1, but this graph is rank 0"),
        ([[0, 1]], (0, 1), {"global_bs": 1}, "receives 4 rows, but has room for 2"),
        ([[0, 1]], (0, 1), {"tp_world_size": 2}, "'tp_world_size' is 2"),
        ([[0, 1]], (0, 1), {"quant_mode": 2, "y_dtype": 36}, "'y_dtype' is 36"),
        ([[0, 1]], (0, 1), {"moe_expert_num": 3}, "does not split among 2 ranks"),
    ],
)
def test_a_dispatch_that_cannot_work_is_refused(ids, order, attrs, message):
    with pytest.raises(GeError, match=message):
        run([placed("MoeDistributeDispatchV2", [f16([[1]]), np.int32(ids)], r, 2, attrs) for r in order])


def test_a_combine_with_other_ids_than_its_dispatch_is_refused():
    xs, ids, weights = batch(2)
    sent = on_ranks("MoeDistributeDispatchV2", [*map(list, zip(xs, ids, strict=True))])
    with pytest.raises(GeError, match="expert_ids and x_active_mask send them"):
        combined("V2", sent, [[1, 2], [3, 4]], ids * 0, weights)


X, W, BIAS, X3 = random(2, 3, 2, 4), random(2, 4, 5), random(2, 5), random(2, 3, 2, 5)
X8, W8, SCALE, ROWS = np.int8(X * 60), np.int8(W * 60), random(2, 2, 5) / 64, random(2, 6)


@pytest.mark.parametrize("options", DEVICES)
@pytest.mark.parametrize(
    ("inputs", "attrs", "parts"),
    [
        (
            [f16(X), f16(W.mT), f16(BIAS), f16(X3)],
            {"is_trans_b": True},
            X @ W[:, None] + BIAS[:, None, None] + X3,
        ),
        (
            [f16(X), W8, None, None, f16(SCALE), f16(SCALE * 64)],
            {"antiquant_group_size": 2},
            X @ ((W8 + 64 * SCALE.repeat(2, 1)) * SCALE.repeat(2, 1))[:, None],
        ),
        (
            [X8, W8, np.int32(BIAS * 999), None, None, None, SCALE[:, 0], ROWS],
            {},
            (f64(X8) @ W8[:, None] + np.int32(BIAS * 999)[:, None, None])
            * SCALE[:, None, :1]
            * ROWS.reshape(2, 3, 2, 1),
        ),
    ],
)
def test_matmul_all_reduce_sums_each_ranks_whole_result(inputs, attrs, parts, options):
    ranks = [[None if each is None else each[rank] for each in inputs] for rank in range(2)]
    for (y,) in run(
        [Application("MatmulAllReduce", x, attrs={"group": "g"} | attrs) for x in ranks], options
    ):
        assert y.dtype == (f64 if "ge.run.float64" in options else f16)
        np.testing.assert_allclose(y, parts.sum(0), atol=2e-3 * np.abs(parts).max())


def test_the_command_leaves_the_unused_rows_out_of_its_comparison(ge_run):
    flags = []
    for rank in range(2):
        case = placed("MoeDistributeDispatchV2", [f32([[rank + 1]]), np.int32([[0, 2]])], rank, 2, {})
        ge.save(case.graph(), f"{rank}.air")
        expected = {"output_0": f32([[1], [2], [np.nan], [7]]), "output_3": np.int64([2, 0])}
        expected |= {f"output_{slot}": np.int32([7]) for slot in (1, 2, 4, 5, 6)}
        np.savez(f"{rank}.npz", input_0=case.arrays[0], input_1=case.arrays[1], **expected)
        flags += [f"{rank}.air", "-i", f"{rank}.npz", "--golden", f"{rank}.npz"]
    assert "PASSED: 2 of 2" in ge_run("ranks", *flags)
    np.savez("1.npz", **dict(np.load("1.npz")) | {"output_0": f32([[1], [3], [0], [0]])})
    assert "FAILED: 1 of 2" in ge_run("ranks", *flags, status=1)

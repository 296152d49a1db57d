"""What a device may legally do otherwise than the replay, and where that freedom ends."""

import numpy as np
import pytest

import ge
from ge.registry import catalog
from tests.build import apply, const, data, graph
from tests.ops.case import Case
from tests.ops.cases import ALL

from .planting import corrupting, dump, edit, output_of, overwrite, scale

F16 = np.float16


def random():
    return np.random.default_rng(2)


def faulty(folder, type, inputs, outputs, **attrs):
    """Who is named if a node of this type gave these outputs, None standing for the npu device's own."""
    net = Case(type, inputs, None, attrs=attrs).graph()
    dump(net, inputs, folder)
    for slot, given in enumerate(outputs):
        if given is not None:
            stored = output_of(folder, "node", slot)
            array = np.asarray(given, stored.array().dtype)
            overwrite(stored, ge.Layout.of(stored.desc).pack(array))
            array.tofile(folder / f"{type}_output_{slot}.bin")
    return ge.locate(net, folder).faulty


def test_no_operator_is_named_in_a_clean_dump(tmp_path):
    by_type = {case.op: case for case in reversed(ALL) if isinstance(case, Case)}
    for number, case in enumerate(by_type.values()):
        location = ge.locate(case.graph(), dump(case.graph(), case.arrays, tmp_path / str(number)))
        assert not location.faults, f"{case.id}: {location}"
        operator = catalog.require(case.op)
        # A dump has no tensor for an input that is updated with no output.
        if case.op != "Empty" and operator.kind != "random" and not operator.updates:
            assert not location.unchecked, f"{case.id}: {location}"
        elif operator.updates and operator.outputs:
            assert "node" not in [each.node for each in location.unchecked], f"{case.id}: {location}"


def summed_in_float16(x):
    return np.cumsum(x, axis=-1, dtype=F16)[..., -1]


@pytest.mark.parametrize(("factor", "named"), [(1, []), (1.02, ["node"])])
def test_a_sum_that_cancels_may_be_kept_in_float16(tmp_path, factor, named):
    x = (random().standard_normal((200, 512)) * 4).astype(F16)
    assert not ge.compare(summed_in_float16(x), x.sum(-1, np.float64)).passed
    assert faulty(tmp_path, "ReduceSumD", [x], [summed_in_float16(x) * factor], axes=[1]) == named


@pytest.mark.parametrize(("factor", "named"), [(1, []), (1.01, ["node"])])
def test_a_product_may_be_accumulated_in_float16(tmp_path, factor, named):
    a, b = random().standard_normal((2, 32, 128)).astype(F16)
    product = summed_in_float16(a[:, None] * b[None])
    assert not ge.compare(product, a.astype(float) @ b.astype(float).T).passed
    assert faulty(tmp_path, "MatMul", [a, b], [product * factor], transpose_x2=True) == named


@pytest.mark.parametrize(("factor", "named"), [(1, []), (1.01, ["node"])])
def test_a_steep_function_may_round_its_inner_steps(tmp_path, factor, named):
    x = random().uniform(8, 11, 64).astype(F16)
    stepwise = np.exp2(x * F16(np.log2(np.e)))
    assert not ge.compare(stepwise, np.exp(x.astype(float))).passed
    assert faulty(tmp_path, "Exp", [x], [stepwise * factor]) == named


def test_an_ill_conditioned_node_cannot_hide_a_scale(tmp_path):
    x = (100 + random().standard_normal((4, 3))).astype(F16)
    powers = np.exp(x.astype(float) - 100)
    shares = powers / powers.sum(-1, keepdims=True)
    assert faulty(tmp_path, "SoftmaxV2", [x], [shares]) == []
    assert faulty(tmp_path, "SoftmaxV2", [x], [shares * 1.01]) == ["node"]


def test_a_step_after_a_hidden_rounding_may_fall_either_way(tmp_path):
    x = data("x", [4000], "float16")
    net = graph([x], [apply("Floor", apply("Exp", x), name="floor")])
    fed = random().uniform(3, 5, 4000).astype(F16)
    dump(net, [fed], tmp_path, "io")
    np.floor(np.exp2(fed * F16(np.log2(np.e)))).tofile(tmp_path / "graph_output_0.bin")
    assert ge.locate(net, tmp_path).passed
    (np.floor(np.exp(fed)) - 1).tofile(tmp_path / "graph_output_0.bin")
    assert ge.locate(net, tmp_path).faulty[-1] == "floor"


def test_a_step_on_dumped_values_has_one_answer(tmp_path):
    assert faulty(tmp_path, "Floor", [F16([3, 4.5, 7])], [[2, 4, 7]]) == ["node"]


TIED = F16([[1, 5, 5, 2], [7, 0, 7, 7]])


@pytest.mark.parametrize(
    ("type", "more", "attrs", "legal", "illegal"),
    [
        ("ArgMaxV2", [np.int32(1)], {}, [[2, 3]], [[2, 1]]),
        ("ArgMaxWithValue", [], {"dimension": -1}, [[2, 2], None], [[2, 4], None]),
        ("TopKV2", [np.int32(2)], {}, [None, [[2, 1], [3, 0]]], [None, [[2, 2], [3, 0]]]),
        (
            "TopK",
            [np.int32(3)],
            {"sorted": False},
            [[[2, 5, 5], [7, 7, 7]], [[3, 2, 1], [2, 3, 0]]],
            [[[1, 5, 5], [7, 7, 7]], [[0, 2, 1], [2, 3, 0]]],
        ),
        ("Sort", [], {}, [None, [[0, 3, 2, 1], [1, 3, 2, 0]]], [None, [[3, 0, 2, 1], [1, 3, 2, 0]]]),
        ("Sort", [], {"stable": True}, [None, None], [None, [[0, 3, 2, 1], [1, 3, 2, 0]]]),
    ],
)
def test_any_of_several_equal_elements_may_win(tmp_path, type, more, attrs, legal, illegal):
    inputs = [TIED, *map(np.asarray, more)]
    assert faulty(tmp_path, type, inputs, legal, **attrs) == []
    assert faulty(tmp_path, type, inputs, illegal, **attrs) == ["node"]


@pytest.mark.parametrize(
    ("type", "geometry"),
    [
        ("MaxPoolWithArgmaxV1", {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "pads": [1, 0, 0, 1]}),
        ("MaxPoolWithArgmaxV3", {"ksize": [2, 2], "strides": [2, 2], "pads": [0, 0]}),
    ],
)
@pytest.mark.parametrize(
    ("positions", "named"),
    [([5, 7], []), ([2, 7], ["node"]), ([5, 6], ["node"]), ([5, 8], ["node"])],
    ids=["tie", "other window", "smaller value", "out of range"],
)
def test_any_maximum_of_a_window_may_win(tmp_path, type, geometry, positions, named):
    x, outputs = F16([[[[1, 1, 1, 1], [1, 1, 0, 1]]]]), [None, np.reshape(positions, (1, 1, 1, 2))]
    assert faulty(tmp_path, type, [x], outputs, **geometry) == named


@pytest.mark.parametrize(("type", "count"), [("Lerp", 3), ("Addcmul", 3), ("FloorDiv", 2)])
def test_an_elementwise_node_is_checked_in_the_layout_of_its_producer(tmp_path, type, count):
    x, fed = data("x", [1, 16, 4, 4], "float16"), random().uniform(1, 2, (1, 16, 4, 4)).astype(F16)
    conv = apply(
        "Conv2D", x, const(np.ones((16, 16, 1, 1), F16)), strides=[1] * 4, pads=[0] * 4, data_format="NCHW"
    )
    value = [const([0.5], "float16")] if type == "Addcmul" else []
    net = graph([x], [apply(type, *[conv] * count, *value, name="node")])
    assert ge.locate(net, dump(net, [fed], tmp_path)).passed
    assert output_of(tmp_path, "node").desc.format is ge.Format.FORMAT_NC1HWC0
    edit(tmp_path, "node")
    assert ge.locate(net, tmp_path).faulty == ["node"]


def test_an_undefined_output_is_not_checked_but_its_readers_are(tmp_path, scratch_registry):
    @ge.reg_op(
        "NegWithScratch",
        ge.Input("x"),
        ge.Output("y"),
        ge.Output("scratch", holds=ge.holds.UNDEFINED),
        infer=lambda x: [x.like(), x.like()],
    )
    def neg_with_scratch(x):
        return -x, np.ones_like(x)

    x, fed = data("x", [4]), [np.float32([1, 2, 3, 4])]
    node = apply("NegWithScratch", x, name="node")
    net = graph([x], [(node, 0), apply("Neg", (node, 1), name="reader")])
    with corrupting({"node": (scale, 0, 1)}):
        location = ge.locate(net, dump(net, fed, tmp_path / "all"))
        assert (location.passed, location.checked) == (True, 2)
        location = ge.locate(net, dump(net, fed, tmp_path / "io", "io"))
        assert (location.faulty, [each.node for each in location.unchecked]) == ([], ["reader"])
    with corrupting({"node": scale}):
        assert ge.locate(net, dump(net, fed, tmp_path / "wrong")).faulty == ["node"]


@pytest.mark.parametrize(
    ("type", "indices"), [("ScatterElements", [2, 0, 2, 2]), ("TensorScatterUpdate", [[2], [0], [2], [2]])]
)
@pytest.mark.parametrize(
    ("result", "named"),
    [([20, 2, 10], []), ([20, 2, 30], []), ([20, 2, 20], ["node"]), ([20, 2, 3], ["node"])],
)
def test_any_write_to_a_duplicate_index_may_win(tmp_path, type, indices, result, named):
    assert (
        faulty(tmp_path, type, [F16([1, 2, 3]), np.int32(indices), F16([10, 20, 30, 40])], [result]) == named
    )


def test_a_run_of_rows_may_win_along_an_inner_axis(tmp_path):
    cache, updates = np.zeros((1, 2, 3, 1), F16), F16([1, 2, 3, 4]).reshape(2, 2, 1, 1)
    inputs, attrs = [cache, np.int32([[0, 1], [0, 1]]), updates], {"reduce": "update", "axis": 2}
    assert faulty(tmp_path, "Scatter", inputs, [F16([0, 1, 0, 0, 2, 0]).reshape(cache.shape)], **attrs) == []
    assert faulty(tmp_path, "Scatter", inputs, [F16([0, 2, 0, 0, 1, 0]).reshape(cache.shape)], **attrs)


@pytest.mark.parametrize("kind", ["manifest", "output", "all", "io"])
@pytest.mark.parametrize("overflow", ["saturate", "inf_nan"])
def test_an_overflow_is_pointed_out_but_is_no_fault(tmp_path, kind, overflow):
    x = data("x", [3])
    big = apply("Exp", x, name="big")
    net = graph([x], [apply("Mul", apply("Sub", big, big), const([1e9, 1, 1], "float32"))])
    dump(net, [np.float32([1, 12, 1e6])], tmp_path, kind, {"ge.run.overflow": overflow})
    location = ge.locate(net, tmp_path)
    assert location.passed, location
    assert "node 'big' (Exp) overflows float16" in str(location)


@pytest.mark.parametrize("options", [{}, {"ge.socVersion": "Ascend310P3"}, {"ge.graphRunMode": "0"}])
def test_a_constant_that_was_narrowed_out_of_range_is_no_fault(tmp_path, options):
    x = data("x", [4], "bfloat16")
    subject = graph([x], [apply("Maximum", x, const(-3.38e38, "bfloat16"))])
    assert ge.locate(subject, dump(subject, [np.ones(4, "bfloat16")], tmp_path, "all", options)).passed

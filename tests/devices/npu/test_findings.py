import numpy as np
import pytest

import ge
from ge import DataType, GeWarning, Input, Output, infer
from tests.build import apply, const, data, graph
from tests.ops.case import bf16, f32

from .running import ORIGIN, options, run


def applied(type, *arrays, **attrs):
    inputs = [data(f"x{index}", array.shape, array.dtype.name) for index, array in enumerate(arrays)]
    return graph(inputs, [apply(type, *inputs, name="node", **attrs)]), list(arrays)


def facts(findings):
    return [(finding.kind, finding.node, finding.count, finding.index) for finding in findings]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (options(), np.inf),
        (options(soc="Ascend310P3"), 65504),
        (options({"ge.run.overflow": "saturate"}), 65504),
        (options({"ge.run.overflow": "inf_nan"}, soc="Ascend910A"), np.inf),
    ],
)
def test_an_overflow_is_a_warning_that_names_the_node(settings, expected):
    arguments = applied("ScatterElements", f32([40000]), np.int64([0]), f32([30000]), reduction="add")
    with pytest.warns(GeWarning, match=r"node 'node' \(ScatterElements\) .* 1 of 1 elements") as caught:
        assert ge.run(*arguments, settings)[0].data == [expected]
    assert (caught[0].filename, caught[0].message.finding.index) == (__file__, (0,))


def test_only_the_first_overflow_is_reported_and_at_its_logical_index():
    x, values = data("x", [32, 32]), np.zeros((32, 32), f32)
    values[17, 18] = values[20, 1] = -300
    product = apply("MatMul", x, const(np.eye(32, dtype=f32)))
    squared = apply("Square", product, name="first")
    (y,), findings = run(graph([x], [apply("Add", squared, squared, name="next")]), [values], soc="Ascend310")
    assert facts(findings) == [("overflow", "first", 2, (17, 18))]
    assert (findings[0].nodes, y[17, 18]) == (("first", "next"), 65504)


def test_an_input_that_does_not_fit_names_its_reader():
    _, findings = run(*applied("Neg", f32([1, 1e6])))
    assert facts(findings) == [("overflow", "node", 1, (1,))]
    assert "narrows the output of 'x0'" in findings[0].message


def test_an_infinity_that_was_handed_in_is_no_overflow_unless_it_is_saturated():
    arguments = applied("Sqrt", f32([np.inf, -1, 4]))
    (y,), findings = run(*arguments)
    np.testing.assert_array_equal(y, [np.inf, np.nan, 2])
    assert findings == []
    (y,), findings = run(*arguments, soc="Ascend310P3", mode=ORIGIN)
    assert y.tolist() == [np.finfo(f32).max, 0, 2]
    assert facts(findings) == [("overflow", "node", 2, (0,))]


@pytest.mark.parametrize(
    ("soc", "values", "result", "found"),
    [
        ("Ascend910B2", [1, -3e38], [1, -65504], (1, (1,))),
        ("Ascend310P3", [1, -np.inf], [1, -65504], (1, (1,))),
        ("Ascend910B2", [1e-12, 0], [0, 0], (1, (0,))),
        ("Ascend910B2", [65519, -np.inf], [65504, -65504], (1, (1,))),
    ],
)
def test_constants_that_do_not_fit_are_reported_on_every_run(soc, values, result, found):
    x = data("x", [2])
    subject = graph([x], [apply("Add", x, const(values, f32, "mask"), name="add")])
    with ge.Session(options(soc=soc)) as session, ge.devices.npu.collect_findings() as findings:
        session.add_graph(0, subject)
        assert [session.run_graph(0, [f32([0, 0])])[0].data for _ in range(2)] == [result] * 2
    assert facts(findings) == ([("constant", "mask", *found)] * 2 if found else [])
    assert all(finding.nodes == ("add",) for finding in findings)


@pytest.mark.parametrize("settings", [{"ge.graphRunMode": "0"}, {"ge.is_weight_clip": "0"}])
def test_a_session_does_not_clamp_its_constants(settings):
    x = data("x", [1])
    (y,), findings = run(graph([x], [apply("Add", x, const([-3e38], f32))]), [f32([0])], settings)
    assert y.item() == -np.inf
    assert "become inf" in findings[0].message


def test_a_shape_that_rounding_changed_is_reported():
    x = data("x", [1])
    dims = apply("Cast", apply("Abs", x), dst_type=DataType.DT_INT32)
    subject = graph([x], [apply("Fill", dims, const(f32(1)), name="fill")])
    assert run(subject, [f32([6.5])])[1] == []
    (y,), (finding,) = run(subject, [f32([6.9999])])
    assert (y.shape, finding.kind, finding.node) == ((7,), "size", "fill")
    assert "has shape [7], but [6] in the declared types" in finding.message


def test_like_findings_are_merged():
    y = x = data("x", [1])
    for number in range(3):
        y = apply("Add", y, const([1e-12], f32, f"c{number}"), name=f"add{number}")
    (finding,) = run(graph([x], [y]), [f32([1])])[1]
    assert finding.message.endswith("Likewise 2 more: 'c1', 'c2'")
    assert finding.nodes == ("add0", "add1", "add2")


@pytest.mark.parametrize("mode", ["force_fp16", ORIGIN])
def test_a_pole_is_no_overflow(mode):
    assert run(*applied("Log", f32([0, 1])), mode=mode)[1] == []
    assert run(*applied("RealDiv", f32([1, 1]), f32([0, 1])), mode=mode)[1] == []
    assert facts(run(*applied("Exp", f32([0, 100])), mode=mode)[1]) == [("overflow", "node", 1, (1,))]


def test_a_pole_that_only_rounding_reaches_is_reported():
    x = data("x", [2])
    subject = graph([x], [apply("Rsqrt", apply("Square", x), name="root")])
    (y,), (finding,) = run(subject, [f32([1, 1e-4])])
    assert (y[1], finding.node, finding.index) == (np.inf, "root", (1,))
    assert "an operand that was rounded" in finding.message


def test_findings_and_lists_go_by_the_nodes_of_the_users_model(tmp_path):
    x = data("x", [1])
    square = apply("Square", x, name="norm/square")
    root = apply("Sqrt", square, name="norm/root")
    for node in (square, root):
        node.set_attr("_datadump_original_op_names", ["norm"])
        node.set_attr("_datadump_original_op_types", ["ReduceL2"])
    subject = graph([x], [root])
    desc = next(node for node in subject.nodes if node.type == "Square").output_descs[0]
    desc.attrs = {"_fx_tensor_name": "norm_1-aten.norm.default.OUTPUT.0"}
    (finding,) = run(subject, [f32([300])])[1]
    assert (finding.node, finding.nodes) == ("norm", ("norm",))
    assert finding.message.startswith("node 'norm' (ReduceL2, from norm_1-aten.norm.default) overflows")
    for entry in ("norm", "OpType::ReduceL2"):
        (path := tmp_path / "keep.txt").write_text(entry)
        assert run(graph([x], [root]), [f32([300])], {"ge.run.keepDtype": str(path)})[0][0].item() == 300


def test_whole_numbers_that_float16_cannot_tell_apart_are_reported():
    x = data("x", [2], "int32")
    positions = apply("Cast", x, dst_type=DataType.DT_FLOAT, name="positions")
    _, findings = run(graph([x], [apply("Sin", positions)]), [np.int32([2048, 2049])])
    assert facts(findings) == [("integers", "positions", 1, (1,))]
    x = data("x", [2])
    sizes = apply("Cast", apply("Abs", x, name="abs"), dst_type=DataType.DT_INT32, name="sizes")
    _, findings = run(graph([x], [sizes]), [f32([7, 2049])])
    assert (facts(findings), findings[0].nodes) == ([("integers", "sizes", 1, (1,))], ("abs",))


ZEROS, ROWS = np.zeros(3, f32), np.zeros((2, 3), f32)


@pytest.mark.parametrize(
    ("type", "arrays", "attrs", "index"),
    [
        ("ScatterElements", (ZEROS, [2, -1, 0], [5, 6, 9]), {}, (2,)),
        ("ScatterElements", (ZEROS, [2, 2, 0], [5, 5, 9]), {}, None),
        ("ScatterElements", (ZEROS, [2, 1, 0], [5, 6, 9]), {}, None),
        ("ScatterElements", (ZEROS + 1, [1, 1], [0.1, 0.7]), {"reduction": "add"}, (1,)),
        ("ScatterElements", (ZEROS, [1, 1], [4, 5]), {"reduction": "add"}, None),
        ("ScatterElementsV2", (ROWS, [[0, 1], [1, 1]], [[1, 2], [3, 4]]), {"axis": 1}, (1, 1)),
        ("ScatterElementsV2", (ZEROS, [1, 1], [0.1, 0.7]), {"reduction": "max"}, None),
        ("ScatterNdUpdate", (ROWS, [[1], [1]], [[1, 2, 3], [1, 2, 4]]), {}, (1, 2)),
        ("ScatterUpdate", (ZEROS, [1, 1], [1, 2]), {}, (1,)),
        ("InplaceIndexAdd", (ROWS + 1, [2, 2], [[1, 1], [0.1, 0.7]]), {"axis": 1}, (1, 2)),
        ("Scatter", (ROWS, [[1, 0], [1, 1]], [[1, 2], [3, 4]]), {"reduce": "update"}, (1, 1)),
    ],
)
def test_duplicate_indices_are_reported_where_their_order_matters(type, arrays, attrs, index):
    target, indices, updates = arrays
    _, findings = run(*applied(type, target, np.int64(indices), f32(updates), **attrs))
    assert facts(findings) == ([("duplicates", "node", 1, index)] if index else [])


def test_nodes_that_fall_back_to_ai_cpu_keep_their_precision(scratch_registry):
    ge.reg_op("Same", Input("x"), Output("y"), infer=infer.like("x"))(lambda x: x)
    third, ids = f32([[1 / 3]]), np.int32([0])
    convolution = applied("Conv2D", third[None, None], f32([[[[1]]]]), strides=[1] * 4, pads=[0] * 4)
    for arguments, settings, reason in [
        (applied("Same", third), {}, "custom operators"),
        (applied("GetRows", third, ids), {}, "GetRows"),
        (applied("Abs", third.astype(np.float64)), {}, "float64"),
        (applied("Identity", third.astype(np.complex64)), {}, "complex"),
        (convolution, {"soc": "Ascend310P3", "mode": ORIGIN}, "has no float32"),
    ]:
        (y,), findings = run(*arguments, **settings)
        assert (y.item(), facts(findings)) == (third.item(), [("ai_cpu", "node", 1, None)])
        assert reason in findings[0].message


@pytest.mark.parametrize(("dtype", "largest"), [("float16", 65504), ("bfloat16", 255 * 2.0**120)])
def test_a_scalar_saturates_on_either_side(dtype, largest):
    for sign in (1, -1):
        x = np.array(sign * largest, bf16 if dtype == "bfloat16" else dtype)
        (y,), findings = run(*applied("Add", x, x), {"ge.run.overflow": "saturate"}, mode=ORIGIN)
        assert (float(y), facts(findings)) == (sign * largest, [("overflow", "node", 1, ())])


def test_a_finding_points_at_the_line_that_ran_the_graph():
    x = data("x", [1])
    with pytest.warns(ge.GeWarning, match="overflows") as caught:
        ge.run(graph([x], [apply("Square", x)]), [np.float32([300])], {"ge.run.device": "npu"})
    assert [warning.filename for warning in caught] == [__file__]

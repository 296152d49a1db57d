import json

import numpy as np
import pytest

import ge
from ge import DataType, GeError, UnsupportedError, op
from tests.build import apply, const, data, desc, graph
from tests.ops.case import bf16, f16, f32, random

from ..running import ORIGIN, compiled, options, precisions, run


def chain(dtype="float32"):
    """A gray operator before and after a white one, and then a black one."""
    x = data("x", [2, 2], dtype)
    first = apply("Relu", x, name="first")
    cube = apply("MatMul", first, first, name="cube")
    return graph([x], [apply("Log1p", apply("Relu", cube, name="gray"), name="black")])


def spelled(found):
    return " ".join(found[name].replace("float", "") for name in ("first", "cube", "gray", "black"))


@pytest.mark.parametrize(
    ("dtype", "soc", "mode", "v2", "expected"),
    [
        ("float32", "Ascend910B2", "force_fp16", "fp16", "16 16 16 16"),
        ("float32", "Ascend910B2", ORIGIN, "origin", "32 32 32 32"),
        ("float32", "Ascend910B2", "allow_fp32_to_fp16", None, "32 16 32 32"),
        ("float32", "Ascend910B2", "allow_fp32_to_bf16", None, "32 32 32 32"),
        ("float32", "Ascend910B2", "allow_mix_precision", "mixed_float16", "32 16 16 32"),
        ("float32", "Ascend910B2", "allow_mix_precision_bf16", "mixed_bfloat16", "32 b16 b16 32"),
        ("float16", "Ascend910B2", "force_fp32", "cube_fp16in_fp32out", "32 16 32 32"),
        ("float16", "Ascend910B2", "allow_mix_precision_bf16", None, "16 b16 b16 16"),
        ("bfloat16", "Ascend910B2", "allow_fp32_to_fp16", None, "b16 b16 b16 b16"),
        ("bfloat16", "Ascend310P3", "allow_fp32_to_fp16", None, "32 32 32 32"),
        ("bfloat16", "Ascend310B1", "allow_fp32_to_fp16", None, "32 b16 32 32"),
        ("bfloat16", "Ascend310P3", "force_fp16", None, "16 16 16 16"),
    ],
)
def test_each_mode_chooses_its_precisions_and_keeps_the_declared_types(dtype, soc, mode, v2, expected):
    assert spelled(precisions(chain(dtype), soc=soc, mode=mode)) == expected
    if v2:
        assert spelled(precisions(chain(dtype), {"ge.exec.precision_mode_v2": v2}, soc=soc)) == expected
    (y,), _ = run(
        chain(dtype), [np.eye(2).astype(bf16 if dtype == "bfloat16" else dtype)], soc=soc, mode=mode
    )
    assert y.dtype.name == dtype
    np.testing.assert_allclose(y.astype(f32), np.eye(2) * np.log(2), atol=4e-3)


@pytest.mark.parametrize(
    ("soc", "run_mode", "expected"),
    [
        ("Ascend910B2", "0", "16 16 16 16"),
        ("Ascend910A", "1", "32 16 32 32"),
        ("Ascend910B2", "1", "32 32 32 32"),
        ("Ascend950PR_9599", "1", "32 32 32 32"),
    ],
)
def test_the_default_mode_follows_the_run_mode_and_the_chip(soc, run_mode, expected):
    assert spelled(precisions(chain(), {"ge.graphRunMode": run_mode}, soc=soc)) == expected


def test_the_mix_lists_can_be_changed(tmp_path):
    changes = {"white-list": {"to-add": ["Log1p"], "to-remove": ["MatMul"]}, "black-list": {"to-add": []}}
    (path := tmp_path / "mix.json").write_text(json.dumps(changes))
    found = precisions(chain(), {"ge.exec.modify_mixlist": str(path)}, mode="allow_mix_precision")
    assert spelled(found) == "32 32 32 16"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_listed_nodes_and_types_keep_their_precision(tmp_path, encoding):
    (path := tmp_path / "keep.txt").write_bytes(" cube \r\n\r\nOpType::Log1p".encode(encoding))
    assert spelled(precisions(chain(), {"ge.run.keepDtype": str(path)})) == "16 32 16 32"


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        ("ge.customizeDtypes", "cube float16", "is not of the form"),
        ("ge.customizeDtypes", "cube::InputDtype:flot16,float16", "Did you mean 'float16'"),
        ("ge.customizeDtypes", "cube::InputDtype:float16", "has 2 inputs, but 1 types"),
        ("ge.customizeDtypes", "cube::InputDtype:float16,float32", "no such kernel with float32 at input 1"),
        ("ge.fusionSwitchFile", "ConvBatchnormFusionPass:no", "on or off"),
        (
            "ge.exec.modify_mixlist",
            '{"gray-list": {"to-add": ["A"]}, "black-list": {"to-add": ["A"]}}',
            "both",
        ),
        ("ge.run.keepDtype", None, "cannot read"),
        ("ge.exec.modify_mixlist", "{", "is not JSON"),
        ("ge.exec.modify_mixlist", '{"whitelist": {}}', "no keys but 'white-list'"),
        ("ge.exec.modify_mixlist", '{"black-list": {"to-add": "Add"}}', "must be a list"),
    ],
)
def test_a_bad_list_is_refused(tmp_path, key, text, message):
    if text is not None:
        (tmp_path / "list").write_text(text)
    with pytest.raises(GeError, match=message):
        compiled(chain(), {key: str(tmp_path / "list")})


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        (options(soc="Ascend910b2"), GeError, "must be one of Ascend310, .*Did you mean 'Ascend910B2'"),
        (options(mode="fp16"), GeError, "must be one of force_fp16"),
        (options({"ge.exec.precision_mode_v2": "fp16"}, mode="force_fp16"), GeError, "both set"),
        (options({"ge.exec.precision_mode_v2": "cube_hif8"}), UnsupportedError, "hifloat8"),
        (options(soc="Ascend310P3", mode="allow_mix_precision_bf16"), UnsupportedError, "has no bfloat16"),
    ],
)
def test_what_a_chip_lacks_and_bad_options_are_refused(given, error, message):
    with pytest.raises(error, match=message):
        compiled(chain("bfloat16"), given)


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        ("ge.run.keepDtype", "cubes", "no such node. Did you mean 'cube'"),
        ("ge.run.keepDtype", "OpType::relu", "'relu', but no such operator is known. Did you mean 'Relu'"),
        ("ge.exec.modify_mixlist", '{"black-list": {"to-add": ["square"]}}', "Did you mean 'Square'"),
    ],
)
def test_an_entry_that_matches_nothing_is_a_warning(tmp_path, key, text, message):
    (path := tmp_path / "list").write_text(text)
    with pytest.warns(ge.GeWarning, match=message):
        assert spelled(precisions(chain(), {key: str(path)})) == "16 16 16 16"


@pytest.mark.parametrize(
    ("key", "text", "mode", "expected"),
    [
        ("ge.run.keepDtype", "OpType:: Relu", "force_fp16", "32 16 32 16"),
        (
            "ge.exec.modify_mixlist",
            '{"gray-list": {"to-add": ["Log1p"]}}',
            "allow_mix_precision",
            "32 16 16 16",
        ),
        (
            "ge.customizeDtypes",
            "OpType::Relu:InputDtype:float16,OutputDtype:float16\ngray::InputDtype:float32,OutputDtype:float32",
            ORIGIN,
            "16 32 32 32",
        ),
    ],
)
def test_a_list_overrides_the_mode(tmp_path, key, text, mode, expected):
    (path := tmp_path / "list").write_text(text)
    assert spelled(precisions(chain(), {key: str(path)}, mode=mode)) == expected


def test_the_sigmoid_of_a_310_has_a_floor():
    x = data("x", [2])
    subject, inputs = graph([x], [apply("Sigmoid", x)]), [f32([-30, 0])]
    assert run(subject, inputs, soc="Ascend310")[0][0].tolist() == [2**-16, 0.5]
    assert run(subject, inputs, soc="Ascend310B4")[0][0].tolist() == [0, 0.5]


def product(a, b):
    x = data("x", a.shape)
    return graph([x], [apply("MatMul", x, const(b))]), [a]


def test_cube_rounds_its_operands_accumulates_in_float32_and_rounds_once():
    a, b = f32([[2048.9, 1, 1, 1]]), np.ones((4, 1), f32)
    assert run(*product(a, b))[0][0].item() == 2052  # 2051 rounded to even; step by step it would stay 2048
    assert run(*product(a, b), mode="force_fp32")[0][0].item() == 2051


@pytest.mark.parametrize(
    ("soc", "hf32", "convolved", "multiplied"),
    [
        ("Ascend910B2", {}, 2**-11, 2**-12),
        ("Ascend910B2", {"hf32": "true"}, 2**-11, 2**-11),
        ("Ascend910B2", {"hf32": "false"}, 2**-12, 2**-12),
        ("Ascend910B2", {"hf32": "01"}, 2**-12, 2**-11),
        ("Ascend910B2", {"hf32": ""}, 2**-11, 2**-12),
        ("Ascend910B2", {"hf32": "1"}, 2**-11, 2**-11),
        ("Ascend950PR_9599", {"hf32": "true"}, 0, 2**-11),
        ("Ascend310B1", {"hf32": "true"}, 2**-12, 2**-12),
    ],
)
def test_hf32_rounds_half_away_from_zero_where_it_is_on(soc, hf32, convolved, multiplied):
    value, x = -f32([[1 + 2**-12]]), data("x", [1, 1, 1, 1])
    filter, bias = const(np.ones((1, 1, 1, 1), f32)), const(f32([-(2**-4) - 2**-20]))
    convolution = graph([x], [apply("Conv2D", x, filter, bias, strides=[1] * 4, pads=[0] * 4)])
    (y,), _ = run(convolution, [value.reshape(1, 1, 1, 1)], soc=soc, mode=ORIGIN, **hf32)
    assert -y.item() == 1 + convolved + 2**-4 + 2**-20
    assert -run(*product(value, f32([[1]])), soc=soc, mode=ORIGIN, **hf32)[0][0].item() == 1 + multiplied


def test_every_node_rounds_for_itself():
    x, values = data("x", [1000]), random(1000)
    (y,), _ = run(graph([x], [apply("Sub", apply("Mul", x, x), x)]), [values])
    halves = values.astype(f16)
    np.testing.assert_array_equal(y, (halves * halves - halves).astype(f32), strict=True)


def test_shape_arithmetic_and_ranges_are_not_narrowed():
    x = data("x", [-1])
    length = apply("Cast", apply("Shape", x), dst_type=DataType.DT_FLOAT)
    dims = apply("Cast", apply("Floor", apply("Muls", length, value=1.5)), dst_type=DataType.DT_INT64)
    counted = apply("Range", const(f32(0)), const(f32(2051)), const(f32(1)))
    subject = graph([x], [apply("Fill", dims, const(f32(1))), counted])
    (filled, positions), findings = run(subject, [np.full(2050, 1e9, f32)])
    assert filled.shape == (3075,)
    np.testing.assert_array_equal(positions, np.arange(2051))
    assert findings == []


def test_a_variable_keeps_its_type_and_is_read_after_the_write_that_its_reader_awaits():
    x, total = data("x", [1]), op.Variable("total").update_output_desc_y(desc([1]))
    total.set_attr_value(f32([0.25]))
    added = apply("AssignAdd", total, x)
    with ge.Session(options()) as session:
        session.add_graph(0, graph([x], [apply("Add", total, added), added]))
        assert [y.data for y in session.run_graph(0, [f32([1000.125])])] == [[2001], [1000.375]]
        assert [y.data for y in session.run_graph(0, [f32([0.25])])] == [[2001], [1000.625]]


def test_subgraphs_are_narrowed_inside_and_keep_their_types_outside():
    inner = data("inner", [-2])
    body = graph([inner], [apply("Adds", inner, value=1.0, name="step")], "body")
    x, half = data("x", [1]), data("half", [1], "bfloat16")
    calls = [apply("PartitionedCall", [each], outputs=1).set_subgraph_f(body) for each in (x, half)]
    inner.update_output_desc_y(desc([-2], "undefined"))
    (y, z), _ = run(graph([x, half], calls), [f32([2048]), np.array([1], bf16)])
    assert (y.dtype, y.item(), z.dtype, z.item()) == (f32, 2048, bf16, 2)


@pytest.mark.parametrize(("taken", "expected"), [(False, 1), (True, 3)])
def test_a_variable_passes_through_either_branch_of_a_switch(taken, expected):
    pred, state = data("pred", [], "bool"), op.Variable("v").update_output_desc_y(desc([1]))
    switch = apply("Switch", state.set_attr_value(f32([1])), pred)
    merged = apply("Merge", [(switch, 0), apply("AssignAdd", (switch, 1), const(f32([2])))])
    assert run(graph([pred], [(merged, 0)]), [np.bool_(taken)])[0][0].item() == expected

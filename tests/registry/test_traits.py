"""One declaration is all that the features need of an operator."""

import ast

import numpy as np
import pytest

import ge
from ge import Attr, Input, Output, TensorType, holds, infer, reg_op
from ge.registry import catalog
from tests.build import apply, data, desc, graph
from tests.cases.tables import cells, outcome
from tests.conftest import ROOT


@pytest.fixture
def saved_graph(scratch_registry, tmp_path):
    """A graph with a new operator, whose kernel fails on a bad index and gives NaN for a negative scale."""

    @reg_op(
        "ScaledRows",
        Input("table", TensorType.FLOAT),
        Input("rows", TensorType.INDEX, holds.index("table")),
        Input("scale", TensorType.FLOAT, holds.NON_NEGATIVE),
        Input("shape", TensorType.INDEX, holds.OUTPUT_SHAPE),
        Output("y", TensorType.FLOAT),
        Attr("power", float, 0.5),
        infer=infer.shaped(lambda table, rows, scale, shape: shape.values()),
        kind="resampling",
    )
    def scaled_rows(table, rows, scale, shape, *, power):
        return (table[rows] * scale**power).reshape(shape)

    inputs = [data("table", [3, 8]), data("rows", [40], "int32"), data("scale", [40, 8])]
    shape = ge.op.Const("shape").set_attr_value(np.int32([20, 16]))
    new = apply("ScaledRows", *inputs, shape, name="new")
    ge.save(graph(inputs, [apply("Tanh", new, name="after")]), tmp_path / "graph.air")
    return tmp_path / "graph.air"


def test_random_inputs_are_valid_for_it(saved_graph, ge_run, tmp_path):
    ge_run(saved_graph, "--random", "0", "-o", "dump")
    assert set(np.fromfile(tmp_path / "dump" / "graph_input_1.bin", np.int32)) == {0, 1, 2}
    assert np.isfinite(np.fromfile(tmp_path / "dump" / "graph_output_0.bin", np.float32)).all()


def test_a_case_table_runs_it_from_shapes_alone(saved_graph, tmp_path):
    types = ("float32", "int32", "float32", "int32")
    row = cells("scaled_rows", ((3, 8), (40,), (40, 8), (2,)), types, ((20, 16),), ranges=((-9, 9),))
    assert outcome(row, save=tmp_path).reason is None
    assert np.isfinite(np.fromfile(tmp_path / "case" / "case_output_0.bin", np.float32)).all()


def test_the_npu_device_narrows_it_and_locate_checks_it(saved_graph, ge_run, tmp_path):
    ge_run(saved_graph, "--random", "0", "--device", "npu", "--dump", "all", "-o", "dump")
    (file,) = (tmp_path / "dump").glob("*_new_0.bin")
    assert file.stat().st_size == 20 * 16 * 2
    assert ge.locate(saved_graph, tmp_path / "dump").passed
    (np.fromfile(file, np.float16) * np.float16(1.05)).tofile(file)
    assert "new" in ge.locate(saved_graph, tmp_path / "dump").faulty


def test_a_kind_must_be_one_of_the_known(scratch_registry):
    with pytest.raises(ge.GeError, match="has the kind 'pointwise', but needs one of framework, "):
        reg_op("New", Input("x"), Output("y"), kind="pointwise")


def test_a_built_in_operator_must_state_its_kind(scratch_registry):
    with pytest.raises(ge.GeError, match="has the kind None"):
        eval("reg_op('New')", {"reg_op": reg_op, "__name__": "ge.ops.math.new"})


@pytest.mark.parametrize("type", ["MatMulV3", "BatchMatMulV3"])
def test_every_matmul_is_a_cube_operator(type):
    """Only the Cube unit rounds to HF32, which cannot hold 4097."""
    a, b = data("a", [1, 1]), data("b", [1, 1])
    options = {"ge.run.device": "npu", "ge.exec.precision_mode_v2": "origin", "ge.exec.allow_hf32": "true"}
    (y,) = ge.run(graph([a, b], [apply(type, a, b)]), [np.float32([[4097]]), np.float32([[1]])], options)
    assert y.data == [[4098]]


@pytest.mark.parametrize("kernels", ["reference", "tuned"])
@pytest.mark.parametrize(
    ("type", "dtype", "operands", "usual", "wide"),
    [
        ("MatMulV2", "float16", ([[2048, 1]] * 2, [[1, 1]] * 2), 2048, 2049),
        ("RealDiv", "int32", ([[7, 7]] * 2, [[2, 2]] * 2), 3, 3.5),
    ],
)
def test_a_node_may_declare_a_float32_result(type, dtype, operands, usual, wide, kernels):
    def first(input_desc, output_desc):
        inputs = [data(name, [2, 2], dtype) for name in "ab"]
        node = apply(type, *inputs).update_output_desc_y(output_desc)
        node.update_input_desc_x1(input_desc).update_input_desc_x2(input_desc)
        arrays = [np.array(each, dtype) for each in operands]
        return ge.run(graph(inputs, [node]), arrays, {"ge.run.kernels": kernels})[0].numpy()[0, 0]

    assert first(desc([2, 2], dtype), desc([2, 2])) == wide
    assert first(desc([2, 2], dtype), ge.TensorDesc()) == usual  # GE's default desc declares nothing
    assert first(desc([2, 2]), desc([2, 2])) == usual  # nor do descs that were made for other inputs


# Patterns name what they match, mappings what they make, tuned kernels what they replace, and the chip's
# table what Huawei publishes. The builders spell `+` and its kin as operators.
MAY_NAME_OPERATORS = (
    *("ge/compiler/passes/", "ge/devices/npu/passes/", "ge/formats/onnx_model/", "ge/compiler/ufuncs.py"),
    *("ge/devices/npu/facts.py", "ge/es/graph_builder.py", "ge/session/interface/"),
    *("ge/registry/reserved.py", "ge/pytorch/attention.py", "ge/pytorch/engine.py"),
    "ge/accuracy/reports/exports.py",  # msaccucmp's columns include Index and CosineSimilarity
)


def test_features_name_no_operator_that_computes():
    computing = {
        each.type
        for each in catalog.all_operators()
        if each.is_public and each.kind not in ("framework", "control")
    }
    structural = {"Assign", "Bitcast", "Cast", "Identity", "Merge", "Reshape", "Shape", "Switch", "TransData"}
    named = {
        (name, word)
        for path in (*ROOT.glob("ge/**/*.py"), *ROOT.glob("cli/*.py"))
        if not (name := path.relative_to(ROOT).as_posix()).startswith(MAY_NAME_OPERATORS)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if (words := set(node.value.split())) and len(words & computing) * 2 > len(words)
        for word in words & computing - structural
    }
    assert named == set()

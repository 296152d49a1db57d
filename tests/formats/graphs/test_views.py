import re

import numpy as np
import onnx
import pytest
from google.protobuf import text_format

import ge
from ge import DataType
from ge.graph import DumpFormat
from tests.build import const, data, graph, lists

from . import X, choice, load_bytes, scatter


def test_the_listing_has_a_line_for_each_node():
    assert scatter().dump_to_stream().splitlines() == [
        'graph("scatter"):',
        "  %x = Data attrs=(index=0)",
        "  %indices = Const attrs=(value=int64 [2] {3, 0})",
        "  %updates = Const attrs=(value=float32 [2] {7, 8})",
        "  %y = ScatterElements inputs=(data=%x:0, indices=%indices:0, updates=%updates:0)"
        " attrs=(reduction='add')",
        "  return (%y:0)",
    ]


def test_the_listing_shortens_constants_and_defuses_names():
    text = graph([], [const(np.arange(1000), name="a\n\x1b[2J")]).dump_to_stream()
    assert r"%a\n\x1b[2J = Const attrs=(value=int64 [1000] {0, 1, 2, 3, 4, 5, ...})" in text


def test_the_listing_shows_subgraphs_and_control_edges():
    text = choice().dump_to_stream()
    assert "after=(%first) subgraphs=(branch, branch)" in text
    assert text.count('graph("branch"):') == 2


def test_the_text_view_is_a_graph_file(tmp_path):
    loaded = load_bytes(scatter().dump_to_stream(DumpFormat.kTxt), tmp_path)
    assert lists(ge.run(loaded, [X])) == [[18, 20, 30, 47]]


def test_the_onnx_view_is_an_onnx_model():
    built = choice()
    values = {
        "flag": True,
        "alpha": 0.5,
        "sizes": [1, 2],
        "名": "\n",
        "type": DataType.DT_INT8,
        "rows": [[1]],
    }
    for key, value in values.items():
        built.find_node_by_name("if").set_attr(key, value)
    root = text_format.Parse(built.dump_to_stream(DumpFormat.kOnnx), onnx.ModelProto()).graph
    (node,) = (node for node in root.node if node.op_type == "ge:If")
    assert node.input == ["flag:0", "x:0", "first:-1"]
    assert set(node.input) <= {name for other in root.node for name in other.output}
    found = {attr.name: onnx.helper.get_attribute_value(attr) for attr in node.attribute}
    assert [found[key] for key in values] == [1, 0.5, [1, 2], b"\n", b"DT_INT8", [b"[1]"]]
    assert [len(node.attribute[0].g.node) for node in root.node if node.op_type == "subgraph"] == [5, 5]


def test_the_onnx_view_types_its_outputs_and_is_not_loaded(tmp_path):
    x = data("x", [-1, 3], "bfloat16")
    text = graph([x], [x]).dump_to_stream(DumpFormat.kOnnx)
    (output,) = text_format.Parse(text, onnx.ModelProto()).graph.output
    assert output == onnx.helper.make_tensor_value_info("x:0", onnx.TensorProto.BFLOAT16, [None, 3])
    with pytest.raises(ge.GeError, match="ge_proto"):
        load_bytes(text, tmp_path)


@pytest.mark.parametrize(
    ("format", "pattern"),
    [
        (DumpFormat.kOnnx, r"ge_onnx_\d{5}_graph_0_\.\._a\.pbtxt"),
        (DumpFormat.kTxt, r"ge_txt_\d{5}_graph_0_\.\._a\.txt"),
        (DumpFormat.kReadable, r"ge_readable_\d{5}_graph_0_\.\._a\.txt"),
    ],
)
def test_files_are_numbered_and_stay_in_the_working_directory(tmp_path, monkeypatch, format, pattern):
    monkeypatch.chdir(tmp_path)
    built = scatter()
    built.dump_to_file(format, "../a")
    built.dump_to_file(format=format, suffix="../a")
    assert [bool(re.fullmatch(pattern, path.name)) for path in tmp_path.iterdir()] == [True, True]
    assert {path.read_text() for path in tmp_path.iterdir()} == {built.dump_to_stream(format)}


def test_wrong_arguments():
    with pytest.raises(TypeError, match="DumpFormat"):
        scatter().dump_to_stream("onnx")
    with pytest.raises(TypeError, match="suffix"):
        scatter().dump_to_file(suffix=1)

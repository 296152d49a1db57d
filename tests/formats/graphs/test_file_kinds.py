import codecs
import io
import pickle
import re
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner
from google.protobuf import text_format

import ge
from ge import GeError, UnsupportedError, op
from ge.cli.main import main
from ge.formats.schemas import ge_ir_pb2 as ir
from ge.formats.wire import varint
from tests.build import lists

from . import (
    X,
    as_atc_json,
    as_om,
    as_torchair_view,
    choice,
    compress,
    load_bytes,
    model_of,
    move_weights_out,
    scatter,
)

TEXT_FORMS = {
    "model": text_format.MessageToString,
    "one line": lambda model: text_format.MessageToString(model, as_one_line=True),
    "graph": lambda model: text_format.MessageToString(model.graph[0]),
    "torchair view": as_torchair_view,
}
SAVED_AS = {
    "plain": str.encode,
    "commented": lambda text: f"# not a node {{\n{text}# end".encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "unmarked": lambda text: text.encode("utf-16-le"),
}


def structure(graph):
    return [
        (node.name, node.type, repr(node.producers), node.input_names, node.output_descs, sorted(node.attrs))
        for node in graph.get_all_nodes()
    ]


@pytest.fixture
def model(tmp_path):
    return model_of(scatter(), tmp_path)


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("form", TEXT_FORMS)
def test_text_forms_run(model, tmp_path, form, saved_as):
    loaded = load_bytes(SAVED_AS[saved_as](TEXT_FORMS[form](model)), tmp_path, "misleading.om")
    assert lists(ge.run(loaded, [X])) == [[18, 20, 30, 47]]


def test_the_torchair_view_has_control_edges(tmp_path):
    built = scatter()
    built.find_node_by_name("y").set_control_inputs([op.NoOp("first").node])
    loaded = load_bytes(as_torchair_view(model_of(built, tmp_path)), tmp_path)
    assert [node.name for node in loaded.find_node_by_name("y").control_inputs] == ["first"]


@pytest.mark.parametrize("padding", [None, 0, 200], ids=["plain", "compressed", "two-digit codes"])
@pytest.mark.parametrize("wide", [False, True])
def test_a_compiled_model_is_read_whole(model, tmp_path, wide, padding):
    expected = structure(ge.load(tmp_path / "written.air"))
    weights = move_weights_out(model)
    loaded = load_bytes(
        as_om((model if padding is None else compress(model, padding), weights), wide=wide), tmp_path
    )
    assert structure(loaded) == expected
    assert loaded.find_node_by_name("y").get_attr("reduction") == "add"
    assert loaded.find_node_by_name("updates").get_attr("value").data == [7, 8]
    assert "om_compress_version" not in model_of(loaded, tmp_path).attr


@pytest.mark.parametrize("root_repeats_them", [False, True])
def test_submodels_have_their_own_weights_and_codes(tmp_path, root_repeats_them):
    whole = model_of(choice(), tmp_path)
    expected = structure(ge.load(tmp_path / "written.air"))
    submodels = []
    move_weights_out(whole)
    for member, value in zip(compress(whole).graph[1:], [1, 2], strict=True):
        first = 0 if value == 1 else 12
        weights = {"at": np.int64(0).tobytes(), "updates": np.float32(value).tobytes()}
        ordered = b"".join(weights[node.name] for node in member.op if node.type == "Const")
        submodels.append((compress(ir.ModelDef(graph=[member])), bytes(first) + ordered))
    if not root_repeats_them:
        del whole.graph[1:]
    loaded = load_bytes(as_om((whole, b""), *submodels, wide=True), tmp_path)
    assert structure(loaded) == expected
    assert [n.attrs["value"].data for n in loaded.get_all_nodes() if n.name == "updates"] == [[1], [2]]


@pytest.mark.parametrize("enums_by_name", [True, False])
def test_atc_json(tmp_path, enums_by_name):
    built = scatter()
    built.find_node_by_name("y").set_attr("alpha", 0.25).set_attr("pads", [[1, 2], []])
    text = as_atc_json(model_of(built, tmp_path), enums_by_name=enums_by_name)
    loaded = load_bytes(text.encode("utf-16"), tmp_path)
    assert structure(loaded) == structure(ge.load(tmp_path / "written.air"))
    assert [loaded.find_node_by_name("y").attrs[key] for key in ("alpha", "pads")] == [0.25, [[1, 2], []]]
    assert not loaded.find_node_by_name("updates").attrs["value"].has_data


def fused(model):
    next(node for node in model.graph[0].op if node.name == "y").attr["fusion_scope"].i = 1
    return model.SerializeToString()


@pytest.mark.parametrize("contain", [lambda model: as_om((model, b"")), as_atc_json, fused])
def test_what_was_compiled_never_runs_even_once_converted(model, tmp_path, contain):
    loaded = load_bytes(contain(model), tmp_path)
    ge.save(loaded, tmp_path / "converted.txt")
    for graph in (loaded, ge.load(tmp_path / "converted.txt")):
        with pytest.raises(GeError, match=r"inspected but not run.*ge_proto_\*_PreRunBegin"):
            ge.run(graph, [X])


def test_a_stripped_dump_says_how_to_get_its_weights(model, tmp_path):
    del next(node for node in model.graph[0].op if node.name == "updates").attr["value"]
    with pytest.raises(GeError, match="DUMP_GE_GRAPH=1"):
        ge.run(load_bytes(str(model), tmp_path), [X])


def test_a_stripped_scalar_is_not_taken_for_a_placeholder(tmp_path):
    desc = 'dtype: DT_FLOAT attr { key: "origin_shape_initialized" value { b: false } }'
    (node,) = load_bytes(f'op {{ name: "c" type: "Const" output_desc {{ {desc} }} }}', tmp_path).nodes
    assert node.output_descs == [ge.TensorDesc([], data_type=ge.DataType.DT_FLOAT)]


def zipped(name):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(name, "{}")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "kind", "message"),
    [
        (b"", GeError, "empty"),
        (b"PICO" + bytes(300), UnsupportedError, "HiSilicon"),
        (zipped("model/manifest.json"), UnsupportedError, r"\.om2"),
        (zipped("x.npy"), GeError, "zip archive"),
        (as_om((ir.ModelDef(), b""), encrypted=True), UnsupportedError, "encrypted"),
        (as_om((ir.ModelDef(), b"weights"))[:-1], GeError, "cut short"),
        (b'ir_version: 6 graph { node { op_type: "ge:Data" } }', GeError, "ge_proto"),
        (b'node { name: "x" op: "Placeholder" }', GeError, "TensorFlow"),
        (b'{"version": 1}', GeError, "no graph"),
        (b'{"graph": 7}', GeError, "not a model as ATC prints it"),
        (b'{"graph": [', GeError, "not valid JSON"),
        (b'{"graph": ' + b"[" * 100_000, GeError, "nests too deeply"),
        (b"Dear reader,\n", GeError, "not a graph file"),
        (X.tobytes(), GeError, "not a graph file"),
        (b'op { name: "\xff" }', GeError, "byte 12 is not valid UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_for_what_they_are(tmp_path, content, kind, message):
    with pytest.raises(kind, match=message):
        load_bytes(content, tmp_path)


def field(number, *parts):
    content = b"".join(parts)
    return varint(number * 8 + 2) + varint(len(content)) + content


TF_NODE = field(1, field(1, b"x"), field(2, b"Placeholder"))
SAVED_MODEL = b"\x08\x01" + field(2, field(1, field(4, b"serve")), field(2, TF_NODE))


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (TF_NODE * 2, "a TensorFlow graph"),
        (TF_NODE + field(2) + field(4, b"\x08\x1b"), "a TensorFlow graph"),
        (SAVED_MODEL, "a TensorFlow SavedModel"),
        (field(1, b"net") + field(100, field(1, b"a"), field(2, b"ReLU")), "a Caffe model"),
        (field(1, b"net") + field(2, field(2, b"x"), field(3, b"y"), field(4, b"a")), "a Caffe model"),
        (b'name: "net"\nlayer {\n  name: "a"\n  type: "ReLU"\n}', "a Caffe model"),
        (b"\x1c\0\0\0TFL3" + bytes(40), "a TensorFlow Lite model"),
        (zipped("model/data.pkl"), "a PyTorch checkpoint"),
        (zipped("model/constants.pkl"), "a PyTorch model saved as TorchScript"),
        (pickle.dumps(0x1950A86A20F9469CFC6C, 2), "a PyTorch checkpoint"),
        (b"\x08" + bytes(7) + b'{"a":{}}', "a safetensors file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_frameworks_file_is_named(tmp_path, content, kind):
    with pytest.raises(UnsupportedError, match=f"this is {kind}"):
        load_bytes(content, tmp_path)


def test_the_folder_of_a_saved_model_is_named(tmp_path):
    (tmp_path / "saved_model.pb").write_bytes(SAVED_MODEL)
    with pytest.raises(UnsupportedError, match="SavedModel"):
        ge.load(tmp_path)


@pytest.mark.parametrize("name", ["x", "y"])
def test_a_layout_that_cannot_run_is_still_listed(tmp_path, name):
    desc = ge.TensorDesc([1, 1, 2, 2, 4], ge.Format.FORMAT_NC1HWC0_C04)
    built = scatter()
    desc.set_origin_format(ge.Format.FORMAT_NCHW).set_origin_shape([1, 3, 2, 2])
    built.find_node_by_name(name).update_output_desc(0, desc)
    ge.save(built, tmp_path / "dump.txt")
    for flags in ([], ["--device", "npu"]):
        result = CliRunner().invoke(main, ["inspect", "--nodes", str(tmp_path / "dump.txt"), *flags])
        assert result.exit_code == 0, result.output
        assert "[1, 1, 2, 2, 4] NC1HWC0_C04" in result.output


def test_attributes_at_their_default_are_left_out(tmp_path):
    built = scatter()
    built.find_node_by_name("y").set_attr("axis", 0)
    (node,) = (node for node in model_of(built, tmp_path).graph[0].op if node.name == "y")
    assert [key for key in node.attr if key[0] != "_"] == ["reduction"]
    assert ge.load(tmp_path / "written.air").find_node_by_name("y").get_attr("axis") == 0


@pytest.mark.corpus
def test_real_files_have_the_nodes_that_their_sources_list(corpus):
    sources = (corpus / "graphs/SOURCES.md").read_text()
    counts = dict(re.findall(r"### `(.+?)`.*?Nodes: (\d+)", sources, re.DOTALL))
    with pytest.raises(GeError, match="ge_proto"):
        ge.load(corpus / "graphs" / next(name for name in counts if name.startswith("ge_onnx")))
    counts = {name: int(count) for name, count in counts.items() if not name.startswith("ge_onnx")}
    assert len(counts) == 10
    assert {name: len(ge.load(corpus / "graphs" / name).get_all_nodes()) for name in counts} == counts


@pytest.mark.corpus
def test_torchairs_text_forms_hold_the_graph_of_its_binary(corpus, tmp_path):
    paths = [
        *corpus.glob("graphs/torchair/*/*optimized_graph.txt"),
        *corpus.glob("graphs/torchair/*/*.pbtxt"),
    ]
    assert len(paths) == 11
    for path in paths:
        text, binary = (model_of(ge.load(each), tmp_path) for each in (path, path.with_name("model.pb")))
        assert list(text.graph[0].op) == list(binary.graph[0].op), path


@pytest.mark.corpus
def test_a_real_compiled_model_has_its_weights(corpus):
    nodes = ge.load(corpus / "graphs/om/a3c_pong_model.om").nodes
    weights = [node.attrs["value"].numpy() for node in nodes if node.type == "Const"]
    assert len(weights) == 11
    assert all(0 < np.abs(weight).max() < 100 for weight in weights)

import sys
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format

import ge
from ge import DataType, Format, GeError, Graph, Tensor, TensorDesc, op
from ge.formats.graphs import graph_file
from ge.formats.graphs.modeldef import reader
from ge.formats.schemas import ge_ir_pb2 as ir
from ge.graph import NamedAttrs, Node
from ge.graph.attrs import AttrKind, EmptyList, kind_of
from tests.build import apply, const, data, desc, graph, lists

from . import X, branch, choice, load_bytes, model_of, scatter

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(params=["graph.air", "graph.txt", "图 1.PBTXT"])
def reloaded(request, tmp_path):
    def through_a_file(built):
        ge.save(built, tmp_path / request.param)
        return ge.load(tmp_path / request.param)

    return through_a_file


def test_a_saved_graph_runs(reloaded):
    loaded = reloaded(scatter())
    assert loaded.name == "scatter"
    assert lists(ge.run(loaded, [X])) == [[18, 20, 30, 47]]


@pytest.mark.parametrize("name", ["choice.air", "choice.txt"])
def test_files_of_the_first_release_keep_opening(name):
    loaded = ge.load(FIXTURES / name)
    assert lists(ge.run(loaded, [np.array(True), X])) == [[1, 20, 30, 40]]
    assert lists(ge.run(loaded, [np.array(False), X])) == [[2, 20, 30, 40]]


def test_air_methods_write_binary_whatever_the_name(tmp_path):
    scatter().save_to_air(str(tmp_path / "graph.txt"))
    assert ir.ModelDef.FromString((tmp_path / "graph.txt").read_bytes()).graph[0].name == "scatter"
    loaded = Graph("empty")
    loaded.load_from_air(str(tmp_path / "graph.txt"))
    assert lists(ge.run(loaded, [X])) == [[18, 20, 30, 47]]


def test_saving_is_deterministic_and_text_says_the_same(tmp_path):
    one, other = choice().set_attr("a", 1).set_attr("b", 2), choice().set_attr("b", 2).set_attr("a", 1)
    ge.save(one, tmp_path / "one.air")
    ge.save(other, tmp_path / "other.air")
    ge.save(one, tmp_path / "one.txt")
    ge.save(ge.load(tmp_path / "one.txt"), tmp_path / "again.air")
    assert len({path.read_bytes() for path in tmp_path.glob("*.air")}) == 1
    expected = ir.ModelDef.FromString((tmp_path / "one.air").read_bytes())
    assert text_format.Parse((tmp_path / "one.txt").read_text(), ir.ModelDef()) == expected


def test_a_file_has_what_ge_needs(tmp_path):
    model = model_of(scatter(), tmp_path)
    (root,) = model.graph
    nodes = {node.name: node for node in root.op}
    assert (root.input, root.output) == (["x:0"], ["y:0"])
    assert model.attr["target_type"].s == b"MINI"
    assert [node.input for node in root.op if node.type == "NetOutput"] == [["y:0"]]

    x, indices, y = nodes["x"], nodes["indices"], nodes["y"]
    assert x.attr["index"].WhichOneof("value") == "i"
    assert (x.input, x.input_desc, x.output_desc[0].shape.dim) == ([""], x.output_desc, [4])
    assert indices.output_desc[0].dtype == indices.attr["value"].t.desc.dtype == 8
    assert indices.attr["value"].t.data == bytes([3, *[0] * 15])
    assert y.input == ["x:0", "indices:0", "updates:0"]
    assert (
        y.attr["_input_name_key"].list.s
        == y.attr["_ir_inputs_key"].list.s
        == [b"data", b"indices", b"updates"]
    )
    assert y.attr["_input_name_value"].list.i == [0, 1, 2]
    assert y.attr["_ir_attr_names"].list.s == [b"axis", b"reduction"]
    for node in root.op:
        assert all(each.dtype and each.layout for each in (*node.input_desc, *node.output_desc))
        assert all(attr.list.val_type for attr in node.attr.values() if attr.HasField("list"))
    assert sorted(node.id for node in root.op) == [0, 1, 2, 3, 4]


def test_an_absent_optional_keeps_its_slot(tmp_path):
    built, node = Graph(), Node("n", "Custom")
    source = built.add_node(Node("source", "Custom")).add_output("y")
    for name, port in [("a", None), ("b", source)]:
        node.add_input(name, port)
    built.add_node(node).set_control_inputs([source.node])
    written = model_of(built, tmp_path).graph[0].op[1]
    assert written.input == ["", "source:0", "source:-1"]
    assert [(d.dtype, d.layout) for d in written.input_desc] == [(0, "FORMAT_RESERVED"), (1, "ND")]
    loaded = ge.load(tmp_path / "written.air").nodes[1]
    assert (repr(loaded.inputs), loaded.input_names) == ("[None, source:0]", ["a", "b"])


@pytest.mark.parametrize(
    "value",
    [
        *(
            0,
            -(2**63),
            False,
            0.0,
            -1.5,
            float("inf"),
            "",
            "名\n'\"\\",
            "\udcff",
            b"\0\xff",
            DataType.DT_FLOAT,
        ),
        *([1, -1], [True], [0.5], ["a", ""], [b""], [DataType.DT_BF16], [[1], []], [[0.5], [1.5, 2.0]]),
        *(desc([2, -1], "int4"), [desc([])], NamedAttrs("f", {"a": [NamedAttrs("g", {"b": 0})]})),
        *(EmptyList(kind) for kind in AttrKind if kind.element),
    ],
    ids=ascii,
)
def test_attributes_come_back_with_their_kind(reloaded, value):
    built = scatter().set_attr("a", value)
    built.find_node_by_name("y").set_attr("a", value).set_input_attr("a", 1, value)
    loaded = reloaded(built)
    node = loaded.find_node_by_name("y")
    for found in (loaded.attrs["a"], node.attrs["a"], node.input_descs[1].attrs["a"]):
        assert (found, kind_of(found)) == (value, kind_of(value))


@pytest.mark.parametrize(
    "array",
    [np.float16(1.5), np.zeros((0, 2), np.int8), np.array(["a", "名"]), np.array([[1, 2], [3, 4]], ">i4").T],
)
def test_constants_come_back(reloaded, array):
    value = reloaded(graph([], [const(array, name="c")])).find_node_by_name("c").get_attr("value")
    assert (value.shape, value.data) == (list(array.shape), array.tolist())


def test_nodes_do_not_share_a_tensor(reloaded):
    loaded = reloaded(graph([], [const([1.0], name="a"), const([1.0], name="b")]))
    loaded.find_node_by_name("a").get_attr("value").set_format(Format.FORMAT_NCHW)
    assert loaded.find_node_by_name("b").get_attr("value").format is Format.FORMAT_ND


@pytest.mark.parametrize("shape", [[-2], [], [-1, 3]])
@pytest.mark.parametrize("dtype", ["undefined", "float32", "bfloat16"])
def test_inputs_come_back_as_declared(reloaded, shape, dtype):
    x = data("x", shape, dtype)
    assert reloaded(graph([x], [x])).inputs[0].output_descs == [desc(shape, dtype)]


def test_formats_that_a_user_set_come_back(reloaded, tmp_path):
    blocked = TensorDesc([9, 2, 16, 16], Format.FORMAT_FRACTAL_Z, DataType.DT_FLOAT16)
    blocked.set_origin_format(Format.FORMAT_NCHW).set_origin_shape([96, 1, 3, 3])
    blocked.sub_format, blocked.c0 = 96, 16
    built = scatter()
    built.find_node_by_name("updates").update_output_desc(0, blocked)
    node = built.find_node_by_name("y")
    node.update_input_desc(0, node.get_input_desc(0).set_format(Format.FORMAT_NHWC))
    loaded = reloaded(built)
    assert loaded.find_node_by_name("updates").output_descs == [blocked]
    assert loaded.find_node_by_name("y").input_descs == node.input_descs
    (written,) = next(n for n in model_of(built, tmp_path).graph[0].op if n.name == "updates").output_desc
    assert (written.layout, written.attr["format_for_int"].i) == ("FRACTAL_Z:96", 83910660)


def test_inputs_are_numbered_in_feed_order(reloaded):
    a, b = data("a", [1]).set_attr_index(7), data("b", [1]).set_attr_index(3)
    assert [(n.name, n.attrs["index"]) for n in reloaded(graph([a, b], [a, b])).inputs] == [
        ("b", 0),
        ("a", 1),
    ]


def test_subgraphs_get_unique_names(reloaded):
    loaded = reloaded(choice(branch(1, "choice"), branch(2, "choice")))
    assert [member.name for member in loaded.walk()] == ["choice", "choice_1", "choice_2"]
    assert lists(ge.run(loaded, [np.array(False), X])) == [[2, 20, 30, 40]]


def test_a_shared_subgraph_is_written_for_each_use(reloaded):
    shared = branch(5)
    loaded = reloaded(choice(shared, shared))
    assert len(list(loaded.walk())) == 3
    assert lists(ge.run(loaded, [np.array(False), X])) == [[5, 20, 30, 40]]


def test_a_deep_graph_stored_in_reverse(tmp_path):
    last = x = data("x", [4])
    for _ in range(sys.getrecursionlimit() * 5):
        last = op.Identity().set_input_x(last)
    model = model_of(graph([x], [last]), tmp_path)
    model.graph[0].op.reverse()
    assert lists(ge.run(load_bytes(model.SerializeToString(), tmp_path), [X])) == [X.tolist()]


def test_what_is_not_modelled_survives(tmp_path):
    model = model_of(scatter(), tmp_path)
    node = next(node for node in model.graph[0].op if node.name == "y")
    model.version, node.type, node.stream_id, node.output_desc[0].size = 2, "FromTheFuture", 3, 64
    node.workspace_bytes.append(512)
    node.attr["symbol"].expression, node.attr["new_type"].dt = b"s0", 999
    node.attr["body"].g.name = "inner"
    for message in (model, model.graph[0], node, node.input_desc[0], node.attr["new_kind"]):
        message.MergeFromString(b"\xca\x06\x02hi")
    assert model_of(load_bytes(model.SerializeToString(), tmp_path), tmp_path) == model


def test_outputs_without_a_net_output(tmp_path):
    node = 'op { name: "a:b" type: "Data" output_desc { dtype: DT_FLOAT shape { dim: 4 } } }'
    named = load_bytes(f'graph {{ output: "a:b:0" {node} }}', tmp_path)
    assert lists(ge.run(named, [X])) == [X.tolist()]
    assert load_bytes(f"graph {{ {node} }}", tmp_path).net_output is None


def test_control_edges_take_no_slot_and_sorted_names_are_unsorted(tmp_path):
    text = """op { name: "a" output_desc {} output_desc {} }
        op { name: "b" input: ["a:-1", "a", "a:1"] input_desc {} input_desc {} input_desc {}
             attr { key: "_input_name_key" value { list { s: ["bias", "x1", "x2"] } } }
             attr { key: "_input_name_value" value { list { i: [2, 0, 1] } } } }"""
    a, b = load_bytes(text, tmp_path).nodes
    assert (b.inputs, b.control_inputs) == ([None, (a, 1), None], [a])
    assert b.input_names == ["x1", "x2", "bias"]


def calling(name, *subgraphs):
    return f'graph {{ name: "{name}" op {{ name: "call" subgraph_name: {list(map(str, subgraphs))} }} }}'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('op { name: "a" } op { name: "a" }', "two nodes named 'a'"),
        ('op { name: "a" input: "b:0" }', "no node 'b'"),
        ('op { name: "a" output_desc {} } op { name: "b" input: "a:1" }', "reads 'a:1', but .* 1 outputs"),
        ("op { output_desc { shape { " + "dim: 1 " * 33 + "} } }", "rank 33, above the limit of 32"),
        ("op { output_desc { shape { dim: -7 } } }", "not a shape"),
        ("op { output_desc { dtype: 99 } }", "type number 99"),
        (calling("a") + calling("a"), "two graphs are named 'a'"),
        (calling("a", "b"), "'b', which is not in the file"),
        (calling("a", "a"), "contains itself"),
        (calling("a", "b") + calling("b", "b"), "contains itself"),
        (calling("a") + calling("b", "c") + calling("c", "b"), "contains itself"),
        (calling("a", "b", "b") + calling("b"), "claimed twice"),
        ("".join(calling(i, i + 1) for i in range(65)) + calling(65), "limit of 64"),
    ],
    ids=lambda value: value[:30],
)
def test_a_malformed_graph_is_refused(tmp_path, text, message):
    with pytest.raises(GeError, match=f"given: .*{message}"):
        load_bytes(text, tmp_path)


def test_nesting_up_to_the_limit(reloaded, tmp_path):
    nested = load_bytes("".join(calling(i, i + 1) for i in range(64)) + calling(64), tmp_path)
    assert len(list(reloaded(nested).walk())) == 65


def test_too_many_nodes(tmp_path):
    model = ir.ModelDef(graph=[ir.GraphDef.FromString(b"\x32\x00" * (reader.MAX_NODES + 1))])
    with pytest.raises(GeError, match="1,000,001 nodes, above the limit of 1,000,000"):
        load_bytes(model.SerializeToString(), tmp_path)


def test_too_large_a_file_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.air", "wb") as file:
        file.truncate(2**31)
    with pytest.raises(GeError, match="2,147,483,648 bytes, above the limit of 2 GiB"):
        ge.load(tmp_path / "huge.air")


def test_a_missing_file_or_folder(tmp_path):
    with pytest.raises(GeError, match=r"absent\.air: cannot be read"):
        ge.load(tmp_path / "absent.air")
    with pytest.raises(GeError, match="cannot write"):
        ge.save(scatter(), tmp_path / "absent" / "graph.air")


def twins():
    return graph([], [const(1, name="twin"), const(2, name="twin")])


def containing_itself():
    built = choice()
    built.find_node_by_name("if").subgraphs[0] = built
    return built


def doubling():
    inner = branch(1)
    for _ in range(40):
        inner = choice(inner, inner)
    return inner


def too_high_a_rank():
    return graph([], [apply("Identity", op.Const().set_attr_value(Tensor(np.zeros([1] * 33))))])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (twins, "two nodes named 'twin'"),
        (containing_itself, "contains itself"),
        (doubling, "limit of 1,000,000"),
        (too_high_a_rank, "limit of 32"),
    ],
)
def test_a_refused_save_leaves_the_old_file(tmp_path, build, message):
    (tmp_path / "graph.air").write_text("old")
    with pytest.raises(GeError, match=message):
        ge.save(build(), tmp_path / "graph.air")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_file_that_could_not_be_loaded_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(graph_file, "MAX_FILE_BYTES", 1000)
    with pytest.raises(GeError, match="even without its weights"):
        ge.save(scatter(), tmp_path / "graph.txt")
    assert not list(tmp_path.iterdir())


@pytest.mark.corpus
def test_a_file_that_ge_wrote_survives_a_save(corpus, tmp_path):
    path = corpus / "graphs/air/ge_fusion_sample.air"
    original, saved = ir.ModelDef.FromString(path.read_bytes()), model_of(ge.load(path), tmp_path)
    for node in (*original.graph[0].op, *saved.graph[0].op):
        # GE sorts port names, and leaves the lists about ports untyped.
        for side in ("_input", "_output"):
            keys, slots = node.attr[f"{side}_name_key"].list.s, node.attr[f"{side}_name_value"].list.i
            keys[:], slots[:] = [key for _, key in sorted(zip(slots, keys, strict=True))], sorted(slots)
        for key in node.attr:
            if key.startswith(("_input_name", "_output_name", "_ir_", "_opt_")):
                node.attr[key].list.val_type = ir.VT_LIST_NONE
    assert saved == original

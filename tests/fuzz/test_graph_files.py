"""Damaged graph files: any outcome but a result or a GeError is a fault."""

import re
from contextlib import suppress

import numpy as np
import pytest
from google.protobuf import text_format
from hypothesis import given
from hypothesis import strategies as st

import ge
from ge.formats.schemas import ge_ir_pb2 as ir
from ge.formats.weights import attach_weights
from ge.graph import DumpFormat, NamedAttrs
from tests.formats import graphs

from .effort import seeded

pytestmark = pytest.mark.filterwarnings("ignore::ge.GeWarning")

CONTAINERS = {
    "binary": lambda model: model.SerializeToString(deterministic=True),
    "text": lambda model: text_format.MessageToBytes(model),
    "utf-16": lambda model: text_format.MessageToString(model.graph[1]).encode("utf-16"),
    "torchair view": lambda model: graphs.as_torchair_view(model).encode(),
    "json": lambda model: graphs.as_atc_json(model).encode(),
    "om": lambda model: graphs.as_om((model, graphs.move_weights_out(model))),
    "compressed om": lambda model: graphs.as_om((graphs.compress(model), b""), (model, b"1234"), wide=True),
}
NUMBERS = [0, 1, -1, -2, 13, 28, 40, 255, 2**31, 2**62, -(2**63)]
SNIPPETS = [b"", b"\0", b"\xff" * 9, b"{", b"}", b"[", b'"', b"\\", b":", b"null", b"1e999", b"\n", b"#"]
MEANINGFUL_ATTRS = [
    *("value", "index", "location", "offset", "length", "file_path", "file_id", "shape", "dtype"),
    *("_input_name_key", "_input_name_value", "_output_name_key", "_parent_node_index", "fusion_scope"),
    *("format_for_int", "origin_format", "origin_format_for_int", "origin_shape", "placement"),
    *("origin_shape_initialized", "__tensor_desc_data_type__", "_ge_run_why_unrunnable", "\0\x7f"),
]

numbers = st.sampled_from(NUMBERS)
names = st.sampled_from(["", "x", "x:0", "x:-1", "x:9", "if:0", "y:²", "w.bin", "branch", "choice", "ND:²"])
descs = st.builds(
    ir.TensorDescriptor,
    dtype=st.integers(0, 42),
    layout=names,
    shape=st.builds(ir.ShapeDef, dim=st.lists(numbers, max_size=3)),
)
attr_values = st.one_of(
    st.builds(ir.AttrDef, i=numbers),
    st.builds(ir.AttrDef, dt=numbers),
    st.builds(ir.AttrDef, f=st.floats(width=32)),
    st.builds(ir.AttrDef, b=st.booleans()),
    st.builds(ir.AttrDef, s=names.map(str.encode) | st.binary(max_size=3)),
    st.builds(ir.AttrDef, td=descs),
    st.builds(ir.AttrDef, t=st.builds(ir.TensorDef, desc=descs, data=st.binary(max_size=16))),
    st.builds(ir.AttrDef, list=st.builds(ir.ListValue, i=st.lists(numbers), val_type=st.integers(0, 11))),
    st.builds(ir.AttrDef, list=st.builds(ir.ListValue, td=st.lists(descs, max_size=2))),
    st.builds(ir.AttrDef, list=st.builds(ir.ListValue, s=st.lists(st.binary(max_size=2)))),
    st.just(ir.AttrDef(list_list_int={"list_list_i": [{"list_i": [1]}]})),
    st.just(ir.AttrDef(expression=b"s0")),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")
    graphs.X.tofile(folder / "w.bin")
    (folder / "elsewhere").mkdir()
    return folder


@pytest.fixture(scope="module")
def sound(folder):
    weight = ge.op.FileConstant("w").set_attr_shape([4]).set_attr_dtype(0).set_attr_file_path("w.bin")
    weight.set_attr("group", NamedAttrs("f", {"rows": [[0.5]], "words": ["a"]}))
    built = graphs.choice(graphs.branch(1), ge.Graph("external").set_outputs([weight]))
    return graphs.model_of(built, folder).SerializeToString(deterministic=True)


def exercise(content, folder):
    try:
        graph = graphs.load_bytes(content, folder)
    except ge.GeError:
        return
    for format in (DumpFormat.kReadable, DumpFormat.kOnnx):
        graph.dump_to_stream(format)
    with suppress(ge.GeError):
        attach_weights(graph.copy())
    with suppress(ge.GeError):
        ge.run(graph, [np.array(True), graphs.X])
    for name in ("saved.air", "saved.txt"):
        try:
            ge.save(graph, folder / "elsewhere" / name)
        except ge.GeError:
            continue
        # Whatever we agree to write, we can read.
        assert len(ge.load(folder / "elsewhere" / name).get_all_nodes()) == len(graph.get_all_nodes())


@pytest.mark.parametrize("container", CONTAINERS)
def test_damaged_bytes(container, sound, folder):
    original = CONTAINERS[container](ir.ModelDef.FromString(sound))
    words = [match.span() for match in re.finditer(rb"[\w.-]+", original)]
    starts = st.integers(0, 320) | st.integers(0, len(original))
    spans = st.sampled_from(words) | st.builds(lambda at, size: (at, at + size), starts, st.integers(0, 4))
    replacements = st.sampled_from(SNIPPETS) | st.binary(max_size=4) | numbers.map(lambda n: b"%d" % n)

    @seeded
    @given(st.lists(st.tuples(spans, replacements, st.booleans()), min_size=1, max_size=3))
    def survives(edits):
        content = bytearray(original)
        for (start, stop), replacement, keeps_length in edits:
            content[start : start + len(replacement) if keeps_length else stop] = replacement
        exercise(bytes(content), folder)

    survives()


@seeded
@given(data=st.data())
def test_well_formed_nonsense(data, sound, folder):
    model = ir.ModelDef.FromString(sound)
    nodes = [node for graph in model.graph for node in graph.op]
    for _ in range(data.draw(st.integers(1, 4))):
        node = nodes[data.draw(st.integers(0, len(nodes) - 1))]
        field = data.draw(st.sampled_from(["attr", "attr", "type", "input", "subgraph_name", "output_desc"]))
        if field == "attr":
            owners = [node, node, *node.output_desc, model.graph[0]]
            owner = owners[data.draw(st.integers(0, len(owners) - 1))]
            owner.attr[data.draw(st.sampled_from(MEANINGFUL_ATTRS))].CopyFrom(data.draw(attr_values))
        elif field == "type":
            node.type = data.draw(
                st.sampled_from(["Data", "Const", "FileConstant", "NetOutput", "Variable", ""])
            )
        else:
            node.ClearField(field)
            getattr(node, field).extend(data.draw(st.lists(descs if "desc" in field else names, max_size=2)))
    exercise(model.SerializeToString(), folder)

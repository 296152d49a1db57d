"""Who is named, for each kind of dump and each way in which a dump can be wrong."""

import numpy as np
import pytest

import ge
from ge import Format, TensorDesc
from ge.formats.dumps.cann_container import Payload, write_container
from ge.formats.dumps.reader import read_dump
from tests.build import apply, const, data, graph

from .planting import FAULTS, corrupting, dump, edit, output_of, overwrite, scale

RANDOM = np.random.default_rng(1)
X = RANDOM.standard_normal((2, 3, 8, 8), np.float32) * 2
FILTER = RANDOM.standard_normal((4, 3, 3, 3), np.float32)
WEIGHT = RANDOM.standard_normal((256, 20), np.float32) / 16
NODES = ["conv", "relu", "flat", "fc", "twice", "sum"]
WITH_OUTPUTS = ["manifest", "output", "all"]
ORIGIN = {"ge.exec.precision_mode": "must_keep_origin_dtype"}


def network():
    x = data("x", X.shape)
    geometry = {"strides": [1] * 4, "pads": [1] * 4, "data_format": "NCHW"}
    conv = apply("Conv2D", x, const(FILTER, name="filter"), name="conv", **geometry)
    flat = apply("Reshape", apply("Relu", conv, name="relu"), const([2, 256]), name="flat")
    fc = apply("MatMul", flat, const(WEIGHT, name="weight"), name="fc")
    twice = apply("Mul", fc, const(2, "float32"), name="twice")
    return graph([x], [apply("Add", twice, fc, name="sum")], "net")


NET = network()


def file_of(folder, node):
    return output_of(folder, node).source.path


@pytest.mark.parametrize("kind", [*WITH_OUTPUTS, "input", "io"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        ORIGIN,
        {**ORIGIN, "ge.exec.allow_hf32": "true"},
        {"ge.exec.precision_mode": "cube_fp16in_fp32out"},
        {"ge.exec.precision_mode": "allow_mix_precision_bf16"},
        {"ge.socVersion": "Ascend310P3"},
        {"ge.run.device": "numpy"},
        {"ge.run.device": "numpy", "ge.run.float64": "1"},
    ],
    ids=lambda options: "-".join(options.values()),
)
def test_a_clean_dump_passes_and_a_scaled_node_does_not(tmp_path, kind, options):
    location = ge.locate(NET, dump(NET, [X], tmp_path, kind, options))
    assert location.passed, location
    assert location.checked == (5 if kind == "input" else 6)
    if kind in WITH_OUTPUTS:
        edit(tmp_path, "conv", lambda x, rng: x * (1.05 if "bf16" in str(options) else 1.01))
        assert ge.locate(NET, tmp_path).faulty == ["conv"]


@pytest.mark.parametrize("kind", WITH_OUTPUTS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_node_is_named_and_its_readers_are_not(tmp_path, kind, fault):
    edit(dump(NET, [X], tmp_path / "edited", kind), "fc", fault)
    with corrupting({"fc": fault}):
        dump(NET, [X], tmp_path / "inherited", kind)
    assert [ge.locate(NET, folder).faulty for folder in tmp_path.iterdir()] == [["fc"], ["fc"]]


def test_with_inputs_only_a_node_is_checked_by_what_its_readers_got(tmp_path):
    with corrupting({"conv": scale, "fc": scale}):
        location = ge.locate(NET, dump(NET, [X], tmp_path, "input"))
    assert location.faulty == ["conv", "fc"]
    assert [each.node for each in location.unchecked] == ["sum"]


@pytest.mark.parametrize("kind", WITH_OUTPUTS)
@pytest.mark.parametrize(
    ("edited", "inherited"),
    [(["conv", "sum"], []), (["fc", "twice"], []), (["conv", "relu"], []), (["twice"], ["conv", "fc"])],
)
def test_every_independent_fault_is_named_in_run_order(tmp_path, kind, edited, inherited):
    with corrupting(dict.fromkeys(inherited, scale)):
        dump(NET, [X], tmp_path, kind)
    for node in edited:
        edit(tmp_path, node)
    assert ge.locate(NET, tmp_path).faulty == [node for node in NODES if node in edited + inherited]


def test_an_edit_within_tolerance_does_not_name_a_reader_that_magnifies_it(tmp_path):
    x = data("x", [64])
    small = apply("Muls", x, name="small", value=0.01)
    net = graph([x], [apply("Muls", small, name="large", value=100.0)])
    edit(dump(net, [X.ravel()[:64]], tmp_path), "small")
    assert ge.locate(net, tmp_path).passed


def test_a_reader_is_checked_even_if_it_cannot_run_on_its_producers_file(tmp_path):
    x = data("x", [2, 3])
    net = graph([x], [apply("Reshape", apply("Neg", x), apply("Shape", x, name="shape"), name="reshape")])
    dump(net, [WEIGHT[:2, :3]], tmp_path, "output", {"ge.oo.constantFolding": "false"})
    edit(tmp_path, "shape", lambda x, rng: x + 1)
    edit(tmp_path, "reshape", lambda x, rng: -x)
    assert ge.locate(net, tmp_path).faulty == ["shape", "reshape"]


def test_a_node_that_the_device_widened_is_checked_at_the_wider_precision(tmp_path):
    x = data("x", [8], "float16")
    net = graph([x], [apply("Cos", x, name="cos")])
    dump(net, [np.ones(8, np.float16)], tmp_path, "output", {"ge.exec.precision_mode": "force_fp32"})
    edit(tmp_path, "cos", lambda x, rng: x * 1.003)
    assert ge.locate(net, tmp_path).faulty == ["cos"]


@pytest.mark.parametrize("node", ["weight", "x"])
def test_a_wrong_constant_or_input_is_named(tmp_path, node):
    edit(dump(NET, [X], tmp_path), node, lambda x, rng: -x)
    assert ge.locate(NET, tmp_path).faulty == [node]


def test_weights_that_differ_on_the_device_are_named(tmp_path):
    other = NET.copy()
    other.find_node_by_name("weight").set_attr("value", ge.Tensor(WEIGHT[::-1]))
    assert ge.locate(NET, dump(other, [X], tmp_path, "all")).faulty == ["weight"]


@pytest.mark.parametrize("kind", ["manifest", "all"])
def test_a_faulty_conversion_is_attributed_to_the_node_it_was_inserted_for(tmp_path, kind):
    tensors = read_dump(dump(NET, [X], tmp_path / "clean")).tensors
    inserted = next(each.place.node for each in tensors if each.place.op_type == "TransData")
    with corrupting({inserted: lambda x, rng: x[::-1]}):
        assert ge.locate(NET, dump(NET, [X], tmp_path / "wrong", kind)).faulty == ["conv"]


def test_a_wrong_output_file_is_attributed_to_its_node(tmp_path):
    np.zeros(40, np.float32).tofile(dump(NET, [X], tmp_path) / "net_output_0.bin")
    (fault,) = ge.locate(NET, tmp_path).faults
    assert (fault.nodes, fault.reason) == (["sum"], "output 0 of the graph is not what it wrote")


@pytest.mark.parametrize(
    ("kind", "layers", "wrong", "named"),
    [
        ("output", "conv fc sum", "flat", ["relu", "flat", "fc"]),
        ("output", "conv fc sum", "sum", ["twice", "sum"]),
        ("all", "fc", "fc", ["fc"]),
        ("io", "", "relu", NODES),
    ],
)
def test_the_smallest_region_between_dumped_tensors_is_named(tmp_path, kind, layers, wrong, named):
    options = {"ge.exec.dumpLayer": layers} if layers else {}
    assert ge.locate(NET, dump(NET, [X], tmp_path / "clean", kind, options)).passed
    with corrupting({wrong: scale}):
        assert ge.locate(NET, dump(NET, [X], tmp_path / "wrong", kind, options)).faulty == named


def test_inputs_may_be_given_where_the_dump_lacks_them(tmp_path):
    dump(NET, [X], tmp_path, "output", {"ge.exec.dumpLayer": "fc"})
    blind = ge.locate(NET, tmp_path)
    assert (blind.passed, blind.checked, blind.faulty) == (False, 0, [])
    assert ("fc", "MatMul", "it depends on node 'x' (Data): its value is not in the dump") in blind.unchecked
    assert ge.locate(NET, tmp_path, inputs=[X]).checked == 4


@pytest.mark.parametrize(("factor", "named"), [(1, []), (1.01, ["exp", "neg"])])
def test_a_fused_node_stands_for_its_original(tmp_path, factor, named):
    x = data("x", [6])
    net = graph([x], [apply("Abs", apply("Neg", apply("Exp", x, name="exp"), name="neg"), name="abs")])

    def write(name, time, inputs, output, original=None):
        def payload(array, original=None):
            desc = TensorDesc([1, 6, 1, 1], Format.FORMAT_NCHW, ge.DataType.DT_FLOAT16)
            return Payload(array.astype(np.float16), desc, original)

        path = tmp_path / f"{name.title()}.{name}.{time}.0.{time}"
        write_container(path, name, time, list(map(payload, inputs)), [payload(output, original)])

    fed = np.arange(6) / 2
    write("exp", 1, [fed], -np.exp(fed) * factor, ("neg", 0))
    write("abs", 2, [], np.exp(fed) * factor)
    location = ge.locate(net, tmp_path)
    assert (location.faulty, location.checked) == (named, 3)


def test_a_transpose_that_the_device_folded_into_its_reader_is_not_named(tmp_path):
    x, weight = data("x", [2, 256]), const(WEIGHT.T)
    written = graph([x], [apply("MatMul", x, apply("Transpose", weight, const([1, 0])), name="fc")]).copy()
    x = data("x", [2, 256])
    folded = graph([x], [apply("MatMul", x, const(WEIGHT.T), name="fc", transpose_x2=True)])
    location = ge.locate(written, dump(folded, [WEIGHT.T[:2]], tmp_path, "all"))
    assert (location.passed, location.checked) == (True, 2)


def test_a_blocked_input_is_read_in_the_order_that_the_graph_has(tmp_path):
    x = data("x", [1, 8, 8, 8])
    weights = const(RANDOM.standard_normal((3, 3, 8, 8), np.float32))
    conv = apply("Conv2D", x, weights, strides=[1] * 4, pads=[1] * 4, data_format="NHWC")
    net = graph([x], [apply("Relu", conv)])
    assert ge.locate(
        net, dump(net, [RANDOM.standard_normal((1, 8, 8, 8), np.float32)], tmp_path, "all")
    ).passed


@pytest.mark.parametrize("kind", ["manifest", "output"])
@pytest.mark.parametrize("kept", [0, -3])
def test_a_truncated_file_leaves_its_node_unchecked_and_the_rest_checked(tmp_path, kind, kept):
    edit(dump(NET, [X], tmp_path, kind), "twice")
    file = file_of(tmp_path, "conv")
    file.write_bytes(file.read_bytes()[:kept])
    location = ge.locate(NET, tmp_path)
    assert (location.faulty, [each.node for each in location.unchecked]) == (["twice"], ["conv"])
    assert [file.name in error for error in location.errors] == [True]


def test_an_unsupported_node_is_unchecked_and_the_rest_are_checked(tmp_path):
    edit(dump(NET, [X], tmp_path), "twice")
    foreign = NET.copy()
    foreign.find_node_by_name("relu").type = "Mystery"
    location = ge.locate(foreign, tmp_path)
    assert (location.faulty, location.checked) == (["twice"], 5)
    assert location.unchecked == [
        ("relu", "Mystery", "Mystery is not supported: give it a kernel with --plugin")
    ]


@pytest.mark.parametrize(
    ("kind", "unchecked"), [("manifest", ["weight"]), ("all", ["weight"]), ("output", ["weight", "fc"])]
)
def test_stripped_weights_come_from_the_dump_where_it_has_them(tmp_path, kind, unchecked):
    edit(dump(NET, [X], tmp_path, kind), "sum")
    stripped = NET.copy()
    stripped.find_node_by_name("weight").set_attr(
        "value", ge.Tensor.wrap_bytes(None, TensorDesc(WEIGHT.shape))
    )
    location = ge.locate(stripped, tmp_path)
    assert (location.faulty, [each.node for each in location.unchecked]) == (["sum"], unchecked)


def test_a_dump_of_another_graph_is_no_pass(tmp_path):
    y = data("y", [2])
    other = graph([y], [apply("Neg", y)])
    location = ge.locate(NET, dump(other, [np.ones(2, np.float32)], tmp_path, "output"))
    assert (location.passed, location.checked) == (False, 0)
    assert "match no single node" in str(location)


def test_a_stricter_tolerance_finds_a_smaller_fault(tmp_path):
    stored = output_of(dump(NET, [X], tmp_path, options=ORIGIN), "twice")
    overwrite(stored, stored.array() * np.float32(1.0002))
    assert ge.locate(NET, tmp_path).passed
    assert ge.locate(NET, tmp_path, rtol=1e-5, atol=1e-4).faulty == ["twice"]

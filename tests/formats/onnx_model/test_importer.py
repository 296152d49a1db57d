"""Names, weights, refusals and bad files."""

import json
import subprocess
import sys
import tracemalloc

import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from onnx import helper, numpy_helper

import ge
from ge.cli.main import main
from ge.error import UnsupportedError

from ...ops.case import bf16, random
from .models import by_onnx_runtime, check, load, one_node, parse

X = random(2, 3)


def with_weight(weight):
    model = one_node("y = Add (a, k)", [weight[:1]], 17)
    model.graph.initializer.append(numpy_helper.from_array(weight, "k"))
    return model


def test_nodes_keep_their_names_and_the_rest_get_unique_ones(tmp_path):
    model = parse("""net (float[2, 3] x) => (float[2, 2] y) <float[2] c = {1, 2}> {
        t = Neg (x)  u = Abs (t)  v = Relu (u)
        s = Gemm <transB = 1, alpha = 2.0> (v, x, c)  r = Sum (s)  y = Neg (r)
    }""")
    expected = by_onnx_runtime(model, [X])[0]
    for node, name in zip(model.graph.node, ["", "a:0", "a:0", "/fc/Gemm", "x", "/fc/Gemm/Mul"], strict=True):
        node.name = name
    ge.save(load(model, tmp_path), tmp_path / "model.air")
    graph = ge.load(tmp_path / "model.air")
    np.testing.assert_allclose(ge.run(graph, [X])[0], expected, rtol=1e-6)
    types = {node.name: node.type for node in graph.nodes}
    assert len(types) == len(graph.nodes)
    kept = {"x": "Data", "c": "Const", "t": "Neg", "a:0": "Abs", "a:0_1": "Relu", "/fc/Gemm": "Add"}
    assert types.items() >= {**kept, "x_1": "Identity", "/fc/Gemm/Mul": "Neg"}.items()
    assert graph.name == "net"


def test_a_long_chain_may_be_stored_backwards(tmp_path):
    chain = [f"t{i + 1} = Add (t{i}, a)" for i in range(2000)]
    check(one_node(" ".join(["y = Neg (t2000)", *chain[::-1], "t0 = Abs (a)"]), [X], 17), tmp_path, [X])


def test_weights_among_the_inputs_are_not_fed(tmp_path):
    model = parse(
        """g (float[3] k, float[N, 3] x) => (float[N, 3] y, float[3] k) <float[3] k = {1, 2, 3}> {
        y = Mul (x, k)
    }"""
    )
    (data,) = check(model, tmp_path, [X]).inputs
    assert (data.name, list(data.get_output_desc(0).shape)) == ("x", [-1, 3])


@pytest.mark.parametrize(
    "dtype", [np.float16, bf16, np.float64, np.int8, np.uint32, np.int64, np.complex64, bool]
)
def test_values_that_are_listed_one_by_one_are_read(dtype, tmp_path):
    values = random(5, dtype=dtype, low=-99, high=99)
    model = one_node("y = Identity (k)", [], 21)
    number = onnx.TensorProto.BFLOAT16 if dtype is bf16 else helper.np_dtype_to_tensor_dtype(values.dtype)
    model.graph.initializer.append(helper.make_tensor("k", number, [5], values.tolist()))
    (y,) = ge.run(load(model, tmp_path), [])
    assert (y.numpy().dtype, y.numpy().tobytes()) == (values.dtype, values.tobytes())


def test_a_large_weight_is_in_memory_once_and_outlives_its_file(tmp_path):
    weight = random(2_000_000)
    load(with_weight(weight), tmp_path)
    tracemalloc.start()
    graph = ge.load(tmp_path / "model.onnx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * weight.nbytes
    (tmp_path / "model.onnx").write_bytes(b"")
    np.testing.assert_array_equal(ge.run(graph, [np.float32([1])])[0], weight + 1)


def save_externally(weight, folder, **notes):
    model = with_weight(weight)
    folder.mkdir(exist_ok=True)
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, location="data.bin", size_threshold=0)
    for entry in model.graph.initializer[0].external_data:
        entry.value = notes.get(entry.key, entry.value)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


def test_external_data_goes_with_the_converted_graph(tmp_path):
    weight = random(50_000)
    source = save_externally(weight, tmp_path / "source")
    assert CliRunner().invoke(main, ["convert", str(source), str(tmp_path / "model.air")]).exit_code == 0
    (tmp_path / "source" / "data.bin").unlink()
    np.testing.assert_array_equal(ge.run(ge.load(tmp_path / "model.air"), [np.float32([1])])[0], weight + 1)


@pytest.mark.parametrize("size", [0, 200_000])
def test_external_data_may_be_rewritten_after_the_load(size, tmp_path):
    weight = random(50_000)
    graph = ge.load(save_externally(weight, tmp_path))
    (tmp_path / "data.bin").write_bytes(bytes(size))
    np.testing.assert_array_equal(ge.run(graph, [np.float32([1])])[0], weight + 1)


@pytest.mark.parametrize("flags", [[], ["--device", "npu"], ["--shape", "a=3,3,3"]])
def test_a_model_with_unsupported_operators_can_be_inspected(flags, tmp_path):
    body = """t = Relu (a)  d = OptionalGetElement (t)  y = Add (d, a)
        m = local.Mystery (y)  z = Transpose (m)"""
    onnx.save(one_node(body, [random(2, 2, 2)], 18), tmp_path / "model.onnx")
    result = CliRunner().invoke(main, ["inspect", str(tmp_path / "model.onnx"), "--json", *flags])
    assert result.exit_code == 0, result.output
    summary = json.loads(result.stdout)
    assert summary["unsupported"] == ["local.Mystery", "onnx.OptionalGetElement"]
    assert summary["operators"].keys() >= {"Relu", "Add", "onnx.Transpose"}
    assert (summary["outputs"][0]["dtype"], summary["problems"]) == ("float32", [])
    assert "OptionalGetElement x1, local.Mystery x1" in summary["why_unrunnable"]


@pytest.mark.parametrize("wrong", ["", "y", "z"])
def test_golden_data_pairs_by_the_models_output_names(wrong, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = one_node("y, z = Split (a)", [X], 17)
    model.graph.node[0].name = "/head/Split"
    onnx.save(model, "model.onnx")
    np.save("a.npy", X)
    np.savez("golden.npz", a=X, z=X[1:] + (wrong == "z"), y=X[:1] + (wrong == "y"))
    assert CliRunner().invoke(main, ["convert", "model.onnx", "model.air"]).exit_code == 0
    for path in ("model.onnx", "model.air"):
        assert CliRunner().invoke(main, [path, "-i", "a.npy", "-o", "out"]).exit_code == 0
        result = CliRunner().invoke(main, ["compare", "out", "golden.npz"])
        assert result.exit_code == bool(wrong), result.output


def test_a_model_and_its_data_may_both_be_links_into_one_folder(tmp_path):
    save_externally(X, tmp_path / "blobs")
    (tmp_path / "snapshot").mkdir()
    for name in ("model.onnx", "data.bin"):
        (tmp_path / "snapshot" / name).symlink_to(tmp_path / "blobs" / name)
    np.testing.assert_array_equal(ge.run(ge.load(tmp_path / "snapshot" / "model.onnx"), [X[:1]])[0], X + X[0])


@pytest.mark.parametrize(
    ("notes", "message"),
    [
        ({"location": "../secret.bin"}, "outside the model's folder"),
        ({"location": "link.bin"}, "outside the model's folder"),
        ({"location": "gone.bin"}, "'gone.bin' is missing"),
        ({"offset": "4"}, "bytes 4 to 16 of 'data.bin', which has 12"),
        ({"length": "8"}, r"8 bytes, but float32 \[3\] needs 12"),
        ({"offset": "soon"}, "malformed"),
    ],
)
def test_bad_external_data_is_refused(notes, message, tmp_path):
    path = save_externally(random(3), tmp_path / "model", **notes)
    (tmp_path / "secret.bin").write_bytes(bytes(12))
    (tmp_path / "model" / "link.bin").symlink_to(tmp_path / "secret.bin")
    with pytest.raises(ge.GeError, match=f"initializer 'k'.*{message}"):
        ge.load(path)


def test_everything_unsupported_is_listed_at_once(tmp_path):
    body = """t = StringNormalizer (a)  u = StringNormalizer (t)  v = local.Mystery (u)
        p = Relu <leak = 1> (a)  q = Cast <to = 18> (a)  r = Neg (q)
        y = If (b) <then_branch = t () => (float o) { o = ImageDecoder (a) },
            else_branch = e () => (float o) { o = Neg (a) }>"""
    with pytest.raises(UnsupportedError) as refusal:
        load(one_node(body, [X, np.array(True)], 19), tmp_path)
    assert str(refusal.value).splitlines()[1:] == [
        "  operators with no mapping: ImageDecoder x1, StringNormalizer x2, local.Mystery x1",
        "  Relu node: attribute 'leak' is unknown in this opset ('p')",
        "  Cast node: GE has no type float8e4m3fnuz ('q')",
    ]


@pytest.mark.parametrize(
    ("opset", "body", "message"),
    [
        (6, "y = Add <broadcast = 1> (a, a)", "Add of opset 6"),
        (999, "y = Neg (a)", "uses opset 999"),
        (9, "y = Round (a)", "Round of opset 9"),
        (18, 'y = Resize <antialias = 1> (a, "", a)', "'antialias' is implemented only at its default"),
        (
            7,
            "y = BatchNormalization <spatial = 0> (a, a, a, a, a)",
            "'spatial' is implemented only at its default",
        ),
    ],
)
def test_what_could_change_a_result_is_refused(opset, body, message, tmp_path):
    with pytest.raises(UnsupportedError, match=message):
        load(one_node(body, [X], opset), tmp_path)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Add (a, nothing)", "Add node 'y': no input, initializer or earlier node gives 'nothing'"),
        ("y = Add (a)", "it has 1 inputs, but the operator takes 2"),
        ("y = Mul (a, b)", "input 1 is int64, but must match"),
        ("y = Concat (a, a)", "required attribute 'axis'"),
        ("y = Softmax <axis = 1.5> (a)", "'axis' is of type FLOAT, but must be INT"),
        ("y = MatMul (a, a)", "MatMul node 'y'"),
    ],
)
def test_an_invalid_node_is_named(body, message, tmp_path):
    with pytest.raises(ge.GeError, match=message) as failure:
        load(one_node(body, [X, np.int64([1])], 17), tmp_path)
    assert not isinstance(failure.value, UnsupportedError)


@pytest.mark.parametrize(
    ("last", "message"), [("local.F0 (v)", "call themselves"), ("Neg (v)", "1,000,000 nodes")]
)
def test_functions_that_expand_without_bound_are_refused(last, message, tmp_path):
    header = '<domain: "local", opset_import: ["": 17, "local": 1]>'
    doubling = (
        f"{header} F{i} (v) => (w) {{ t = local.F{i + 1} (v)  w = local.F{i + 1} (t) }}" for i in range(30)
    )
    text = f"g (float x) => (float y) {{ y = local.F0 (x) }} {' '.join(doubling)}"
    text += f"{header} F30 (v) => (w) {{ w = {last} }}"
    with pytest.raises(ge.GeError, match=message):
        load(parse(text), tmp_path)


def test_a_damaged_file_never_gives_anything_but_a_ge_error(tmp_path):
    body = "t = Gemm <transB = 1> (a, a)  u = Softmax <axis = 0> (t)  y, z = Split <axis = 1> (u)"
    whole = one_node(body, [X], 13).SerializeToString()
    changed = [
        whole[:at] + bytes([byte]) + whole[at + 1 :] for at in range(1, len(whole)) for byte in (0, 9, 255)
    ]
    failures = 0
    for data in [whole[:size] for size in range(1, len(whole))] + changed:
        (tmp_path / "model.onnx").write_bytes(data)
        try:
            ge.save(ge.load(tmp_path / "model.onnx"), tmp_path / "model.air")
        except ge.GeError:
            failures += 1
    assert failures > len(whole)


def test_without_the_extra_only_the_converted_graph_runs(tmp_path):
    ge.save(load(one_node("y = Neg (a)", [X], 17), tmp_path), tmp_path / "model.air")
    program = """import sys; sys.modules["onnx"] = None
import ge, numpy
print(ge.run(ge.load("model.air"), [numpy.ones((2, 3), "f")])[0].numpy().sum())
ge.load("model.onnx")"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "-6.0\n"
    assert "pip install 'ge-run[onnx]'" in done.stderr


def test_the_command_runs_a_model_whatever_it_is_called(tmp_path):
    onnx.save(one_node("y = Exp (a)", [X], 17), tmp_path / "model.bin")
    np.save(tmp_path / "x.npy", X)
    arguments = [
        tmp_path / "model.bin",
        "-i",
        f"a={tmp_path / 'x.npy'}",
        "--device",
        "npu",
        "-o",
        tmp_path / "out",
    ]
    assert CliRunner().invoke(main, [*map(str, arguments)]).exit_code == 0
    np.testing.assert_allclose(
        np.fromfile(tmp_path / "out" / "g_output_0.bin", "f"), np.exp(X).ravel(), rtol=3e-3
    )

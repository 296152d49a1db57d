"""A comparison passes only if the results were compared, and are right."""

import itertools
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import ge
from ge.formats.dumps.reader import read_dump
from ge.graph import dtypes
from ge.session.dumping import RunDump
from tests.build import apply, const, data, graph
from tests.dumps import chain, container, dump_all, field, values, write

from .locating.planting import corrupting, dump, edit

X = values(2, 3)
RESULTS = {"neg": -X, "square": X * X}
TYPES = {"neg": "Neg", "square": "Square"}


def net():
    x = data("x", [2, 3])
    return graph([x], [apply(type, x, name=name) for name, type in TYPES.items()], "net")


def files(pattern, content=lambda name, array: array):
    def save(folder, results):
        for name, array in results.items():
            file = pattern.format(name=name, type=TYPES[name], i=list(TYPES).index(name))
            write(folder / file, content(name, array))
        return folder

    return save


def with_manifest(folder, results):
    ge.dump_io(folder, net(), [X], list((RESULTS | results).values()))
    for index, name in enumerate(RESULTS):
        if name not in results:
            (folder / f"net_output_{index}.bin").unlink()
    return folder


def as_npz(folder, results):
    np.savez(f"{folder}.npz", x=X, **results)
    return f"{folder}.npz"


def as_container(name, array):
    return container(name, [array], [X])


LAYOUTS = {
    "manifest": with_manifest,
    "npz": as_npz,
    "dict": lambda folder, results: {"x": X, **results},
    "ports": lambda folder, results: {f"{name}:0": array for name, array in results.items()},
    "plain": files("{name}.npy"),
    "msame": files("net_output_{i}.npy"),
    "ais_bench": files("net_{i}.npy"),
    "text": files("net_output_{i}.txt", lambda name, array: " ".join(map(str, array.ravel())).encode()),
    "framework": files("{name}.0.170000000{i}.npy"),
    "converted": files("{type}.{name}.{i}.0.170000000{i}.output.0.npy"),
    "containers": files("20260101120000/0/net/1/0/{type}.{name}.{i}.0.170000000{i}", as_container),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_passing_pair_survives_the_damage_or_loss_of_a_result(tmp_path, layout):
    folders, rng = (tmp_path / str(number) for number in itertools.count()), np.random.default_rng(0)
    whole, spoiled = LAYOUTS[layout](next(folders), RESULTS), []
    for name, array in RESULTS.items():
        wrong = array.copy()
        wrong.flat[rng.integers(wrong.size)] = rng.choice([np.nan, 0, 100])
        others = {key: value for key, value in RESULTS.items() if key != name}
        for results in (others, RESULTS | {name: wrong}, RESULTS | {name: array[:1]}):
            spoiled.append(LAYOUTS[layout](next(folders), results))
    for other, known in itertools.product(LAYOUTS, (None, net())):
        golden = LAYOUTS[other](next(folders), RESULTS)
        if ge.compare(whole, golden, graph=known).passed:
            assert not any(ge.compare(each, golden, graph=known).passed for each in spoiled), (other, known)
        else:
            assert known is None, other


def test_arrays_pair_with_outputs_by_the_models_names_or_by_shape(tmp_path):
    named = net()
    named.net_output.attrs["_output_names"] = ["square", "logits"]
    folder = dump_all(tmp_path / "named", named, [X])
    assert ge.compare(folder, {"x": X, "square": -X, "logits": X * X}).passed
    assert not ge.compare(folder, {"x": X, "square": -X, "logits": X}).passed
    folder = dump_all(tmp_path / "unnamed", chain(), [X])
    assert ge.compare(folder, {"x": X, "logits": (2 * X) ** 2}).passed
    for golden in ({"x": X, "logits": X}, {"x": X, "logits": X[0]}, {"x": X, "two": np.float32(2)}):
        assert not ge.compare(folder, golden).passed
    with pytest.raises(AssertionError, match="no partner"):
        ge.testing.assert_close({"output_0": X}, {"output_0": X, "loss": X})


@pytest.mark.parametrize("mode", ["io", "all"])
def test_a_run_judges_its_own_outputs_when_another_takes_the_folder(ge_run, mode):
    ge.save(chain(), "net.air")
    np.save("x.npy", X)
    ge.dump_io("golden", chain(), [X], [X])
    finish = RunDump.finish

    def overtaken(self, *arguments):
        (file,) = finish(self, *arguments)
        X.tofile(file)
        return [file]

    with mock.patch.object(RunDump, "finish", overtaken):
        ge_run("net.air", "-i", "x.npy", "--dump", mode, "--golden", "golden", status=1)


@pytest.mark.parametrize("flag", ["--csv", "--html"])
def test_a_report_replaces_no_file_in_a_compared_folder(ge_run, flag):
    ge.dump_io("a", chain(), [X], [X])
    assert "would replace" in ge_run("compare", "a", "a", flag, "a/net_output_0.bin", status=2)
    assert Path("a/net_output_0.bin").read_bytes() == X.tobytes()


@pytest.mark.parametrize("fault", [lambda y, rng: y * 0, lambda y, rng: y * 2, lambda y, rng: y[:, ::-1]])
def test_a_loss_within_atol_is_named(tmp_path, fault):
    x = data("x", [2, 2048], "float16")
    softmax = graph([x], [apply("Neg", apply("SoftmaxV2", x, name="softmax"))])
    inputs = [values(2, 2048, dtype="float16")]
    assert ge.locate(softmax, dump(softmax, inputs, tmp_path / "good")).passed
    with corrupting({"softmax": fault}):
        assert ge.locate(softmax, dump(softmax, inputs, tmp_path / "bad")).faulty == ["softmax"]
    assert "only atol lets softmax:0" in str(ge.compare(tmp_path / "bad", tmp_path / "good"))


@pytest.mark.parametrize("kind", ["manifest", "all"])
@pytest.mark.parametrize("value", [-3.3895e38, 1e5, 1e-20])
@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_a_narrowed_constant_is_no_fault(tmp_path, kind, value, dtype):
    held = dtypes.to_numpy(dtypes.parse(dtype))
    x = data("x", [2, 3], dtype)
    clamp = graph([x], [apply("Maximum", x, const(np.full(3, value, held)), name="clamp")])
    options = {"ge.exec.precision_mode": "force_fp16"}
    location = ge.locate(clamp, dump(clamp, [X.astype(held)], tmp_path, kind, options))
    assert location.passed, location
    edit(tmp_path, "clamp", lambda y, rng: np.full_like(y, 7))
    assert ge.locate(clamp, tmp_path).faulty == ["clamp"]


def test_inputs_pair_by_port_with_or_without_an_entry_for_an_absent_one(tmp_path):
    shapes = {"x": (2, 1, 3), "w": (1, 8, 3), "r": (1, 8, 2), "b": (1, 16), "h": (1, 1, 2), "c": (1, 1, 2)}
    nodes = [data(name, shape) for name, shape in shapes.items()]
    lstm = graph(nodes, [apply("CommonLSTM", *nodes[:4], None, *nodes[4:], name="lstm", hidden_size=2)])
    inputs = [values(*shape, seed=seed) for seed, shape in enumerate(shapes.values())]
    ours = dump(lstm, inputs, tmp_path / "ours", "all", {"ge.run.device": "numpy"})
    written = [x.place.index for x in read_dump(ours).tensors if x.place.role == "node_input"]
    assert written == [0, 1, 2, 3, 4, 5]
    outputs = [y.numpy() for y in ge.run(lstm, inputs)]
    # Protobuf appends repeated fields, so two headers with an empty input between them are one header.
    parts = [container("lstm", [], inputs[:4]), container("lstm", outputs, inputs[4:])]
    ends = [8 + int.from_bytes(part[:8], "little") for part in parts]
    header = parts[0][8 : ends[0]] + field(4, b"") + parts[1][8 : ends[1]]
    content = len(header).to_bytes(8, "little") + header + parts[0][ends[0] :] + parts[1][ends[1] :]
    gapped = write(tmp_path / "gapped" / "CommonLSTM.lstm.0.0.1", content).parent
    for sides, known in itertools.product([(ours, gapped), (gapped, ours)], [None, lstm]):
        comparison = ge.compare(*sides, graph=known)
        assert comparison.passed, comparison
        assert "lstm:input:6" in [row.name for row in comparison.tensors]
    assert ge.compare(ours, dump_all(tmp_path / "golden", lstm, inputs), graph=lstm).passed


def test_a_scalar_survives_msaccucmp(tmp_path):
    write(tmp_path / "source" / "ReduceSum.sum.1.0.17", container("sum", [np.array(3, "float32")]))
    write(tmp_path / "converted" / "ReduceSum.sum.1.0.17.output.0.npy", np.float32([3]))
    assert ge.compare(tmp_path / "converted", tmp_path / "source").passed
    assert ge.compare(tmp_path / "source", tmp_path / "converted").passed
    assert not ge.compare(np.float32([3]), np.array(3, "float32")).passed


def test_what_is_left_where_terms_cancel_is_no_loss(tmp_path):
    x = data("x", [64, 3])
    total = graph([x], [apply("ReduceSum", x, const([1], "int32"), name="sum")])
    small = values(64) * np.float32(1e-6)
    inputs = [np.stack([np.full(64, 100, "f"), small, np.full(64, -100, "f")], 1)]
    dump_all(tmp_path, total, inputs)
    for file in (*tmp_path.glob("*_sum_0.bin"), *tmp_path.glob("*output_0.bin")):
        np.zeros(64, "f").tofile(file)  # as float32 gives when it adds from left to right
    assert ge.locate(total, tmp_path).passed

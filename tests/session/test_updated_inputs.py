import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import ge
from ge.error import GeError

from ..build import apply, const, data, graph

UPDATE = {"ge.run.updateInputs": "1"}
DEVICES = [
    {},
    {"ge.run.device": "npu", "ge.graphRunMode": "1"},
    {"ge.run.device": "npu"},
    {"ge.run.float64": "1"},
]
pytestmark = pytest.mark.filterwarnings("ignore::ge.devices.npu.FindingWarning")
AFTER = [[[0, 0], [0, 0]], [[5, 7], [0, 0]]]


def step(blocks=2, through="Identity"):
    """Write a row into a cache through a view, then read the cache itself. `before` is read first."""
    cache, row = data("cache", [blocks, 2, 2]), data("row", [1, 2])
    before = apply("Slice", cache, const([1, 0, 0], "i4"), const([1, 1, 2], "i4"), name="before")
    flat = apply("Reshape", apply(through, cache, name="through"), const([-1, 2], "i4"), name="flat")
    write = apply("ScatterNdUpdate", flat, const([[2]], "i4"), row, name="write").add_control_input(before)
    total = apply("ReduceSum", cache, const([0, 1], "i4"), name="total").add_control_input(write)
    return graph([cache, row], [total, before])


def inputs(blocks=2):
    return [np.zeros((blocks, 2, 2), "f"), np.float32([[5, 7]])]


@pytest.mark.parametrize("options", DEVICES)
def test_a_write_reaches_the_caller_and_later_readers_only(options):
    fed = inputs()
    total, before = ge.run(step(), fed, UPDATE | options)
    assert (fed[0].tolist(), total.data, before.numpy().ravel().tolist()) == (AFTER, [5, 7], [0, 0])


@pytest.mark.parametrize(("through", "options"), [("Identity", {}), ("TensorMove", UPDATE)])
def test_by_default_and_after_a_tensor_move_the_write_is_to_a_copy(through, options):
    fed = inputs()
    total, _ = ge.run(step(through=through), fed, options)
    assert (fed[0].any(), total.data) == (False, [0, 0])


def test_an_array_with_strides_is_updated_and_a_read_only_one_refused():
    fed = [np.zeros((2, 2, 2), "f").T, inputs()[1]]
    ge.run(step(), fed, UPDATE)
    assert fed[0].tolist() == AFTER
    fed[0].flags.writeable = False
    with pytest.raises(GeError, match="read-only"):
        ge.run(step(), fed, UPDATE)


def contiguous_cache():
    cache, rows = data("cache", [1, 2, 2**18, 2]), data("rows", [1, 2, 1, 2])
    write = apply("Scatter", cache, const([3], "i4"), rows, reduce="update", axis=2)
    return graph([cache, rows], [apply("Neg", rows)]).set_targets([write]), [
        np.zeros((1, 2, 2**18, 2), "f"),
        np.ones((1, 2, 1, 2), "f"),
    ]


@pytest.mark.parametrize("make", [lambda: (step(2**18), inputs(2**18)), contiguous_cache])
def test_the_cache_is_not_copied(make):
    subject, fed = make()
    with ge.Session(UPDATE | {"ge.run.kernels": "reference"}) as session:
        session.add_graph(0, subject)
        session.run_graph(0, fed)
        tracemalloc.start()
        session.run_graph(0, fed)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert fed[0].any()
    assert peak < fed[0].nbytes / 4


def test_the_command_compares_updated_inputs(ge_run):
    ge.save(step(), "g.air")
    arrays = dict(zip(["input_0", "input_1"], inputs(), strict=True), output_0=np.float32([5, 7]))
    np.savez("io.npz", **arrays, after_0=np.float32(AFTER))
    assert "after_0" in ge_run("g.air", "-i", "io.npz", "--golden", "io.npz")
    assert np.fromfile("ge_dump/graph_after_0.bin", "f").tolist() == np.ravel(AFTER).tolist()
    assert not np.fromfile("ge_dump/graph_input_0.bin", "f").any()
    np.savez("bad.npz", **arrays, after_0=np.float32(AFTER) + 1)
    assert (
        "after_0" in ge_run("compare", "ge_dump", "bad.npz", "--standard", "model", status=1).splitlines()[-1]
    )
    ge_run("g.air", "-i", "io.npz")
    assert "ge.run.updateInputs=1" in ge_run("compare", "ge_dump", "io.npz", status=1)


@pytest.mark.parametrize("device", ["numpy", "npu"])
def test_locate_follows_a_write_through_a_view(ge_run, device):
    ge.save(step(), "g.air")
    np.savez("io.npz", **dict(zip(["cache", "row"], inputs(), strict=True)))
    ge_run("g.air", "-i", "io.npz", "--dump", "all", "-Oge.run.updateInputs=1", "--device", device)
    location = ge.locate("g.air", "ge_dump")
    assert (location.passed, location.unchecked) == (True, [])
    (file,) = Path("ge_dump").glob("*_write_0.bin")
    np.roll(np.fromfile(file, "f"), 2).tofile(file)
    assert [list(fault.nodes) for fault in ge.locate("g.air", "ge_dump").faults] == [["write"]]

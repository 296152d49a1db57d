"""`locate` and `compare --graph` on dumps of the expert graphs, with garbage where a device may leave it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import ge

pytestmark = [pytest.mark.corpus, pytest.mark.filterwarnings("ignore::ge.devices.npu.FindingWarning")]
SINGLE = "moe_v1_routing", "moe_deepseek_w8a8", "moe_expert_range_w8a8", "moe_w4a16", "grouped_matmul_w4a8"
PAIRS = "ep2_all_to_all", "ep2_dispatch_combine"
COLLECTIVES = "Hcom", "MoeDistribute"


@pytest.fixture
def dumped(corpus, ge_run):
    """Dump a graph, or a pair of ranks, to `golden`. The last rank's is also in `device`; give its graph."""

    def dump(name, *flags):
        folders = [
            corpus / "graphs/llm" / (name + end) for end in (["_rank0", "_rank1"] if name in PAIRS else [""])
        ]
        files = [x for each in folders for x in (each / "model.pb", "-i", each / "io.npz")]
        ge_run(*["ranks"] * (name in PAIRS), *files, "--dump", "all", "-o", "out", *flags)
        for copy in ("golden", "device"):
            shutil.copytree("out/rank1" if name in PAIRS else "out", copy)
        return folders[-1] / "model.pb"

    return dump


def entries():
    (manifest,) = Path("device").glob("*.json")
    return [each for each in json.loads(manifest.read_text())["files"] if each["role"] == "node_output"]


def overwrite(entry, rows, fill):
    file = Path("device", entry["file"])
    content = np.fromfile(file, np.uint8).reshape(entry["shape"][0], -1)
    content[rows] = fill(content[rows])
    content.tofile(file)


def not_a_number(content):
    return 0xFF


def noise(content):
    return np.random.default_rng(content.size).integers(0, 256, content.shape)


@pytest.mark.parametrize("flags", [(), ("--float64",), ("--device", "npu", "-O", "ge.graphRunMode=1")])
@pytest.mark.parametrize("name", [*SINGLE, *PAIRS])
def test_a_clean_dump_passes_with_all_but_the_collectives_checked(dumped, name, flags):
    location = ge.locate(dumped(name, *flags), "device")
    assert location.passed
    assert [each for each in location.unchecked if not each.op_type.startswith((*COLLECTIVES, "Empty"))] == []


@pytest.mark.parametrize("name", [*SINGLE, *PAIRS])
def test_a_wrong_row_of_a_grouped_product_is_named(dumped, name):
    graph = dumped(name)
    entry = next(each for each in entries() if each["op_type"] == "GroupedMatmul")
    overwrite(entry, slice(1, 2), lambda row: row[:, np.roll(np.arange(row.size), 4)])
    assert [list(fault.nodes) for fault in ge.locate(graph, "device").faults] == [[entry["node"]]]
    assert not ge.compare("device", "golden", graph=graph)


@pytest.mark.parametrize("fill", [not_a_number, noise])
@pytest.mark.parametrize(
    ("name", "room", "used", "placeholders"),
    [
        ("moe_expert_range_w8a8", 18, 5, {}),
        ("moe_deepseek_w8a8", 15, 15, {"MoeGatingTopK": [2]}),
        ("ep2_dispatch_combine", 16, None, {"MoeDistributeDispatchV2": [1, 2, 4]}),
    ],
)
def test_garbage_in_what_is_undefined_raises_no_alarm(dumped, corpus, name, room, used, placeholders, fill):
    graph = dumped(name)
    used = used or np.load(graph.parent / "io.npz")["output_1"].sum()
    for entry in entries():
        if entry["index"] in placeholders.get(entry["op_type"], ()):
            overwrite(entry, slice(None), fill)
        elif entry["shape"][:1] == [room] and entry["op_type"] != "Reshape":
            overwrite(entry, slice(used, None), fill)
    assert not ge.compare("device", "golden")
    assert ge.compare("device", "golden", graph=graph)
    location = ge.locate(graph, "device")
    assert (location.passed, location.notes) == (True, [])
    assert [each for each in location.unchecked if not each.op_type.startswith((*COLLECTIVES, "Empty"))] == []
    entry = next(each for each in entries() if each["op_type"] == "GroupedMatmul")
    overwrite(entry, slice(used - 1, used), np.zeros_like)
    assert [list(fault.nodes) for fault in ge.locate(graph, "device").faults] == [[entry["node"]]]

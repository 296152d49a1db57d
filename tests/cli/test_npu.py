import json
from pathlib import Path

import numpy as np

import ge
from tests.conftest import ROOT
from tests.devices.npu.passes.test_layouts import network

SAMPLE = ROOT / "samples" / "overflow"


def test_findings_are_in_the_output_and_the_json_until_the_node_is_kept(ge_run):
    command = (SAMPLE / "graph.txt", "--device", "npu", "--soc", "Ascend310P3", "--precision-mode", "fp16")
    assert "warning: node 'power' (Square) saturates in float16" in ge_run(*command)
    document = ge_run(*command, "--json")
    assert [(f["kind"], f["node"], f["index"]) for f in document["findings"]] == [("overflow", "power", [2])]
    assert document["outputs"][0]["first_values"][2] == 65504
    document = ge_run(*command, "--keep-dtype", SAMPLE / "keep_dtype.txt", "--json")
    assert (document["findings"], document["outputs"][0]["first_values"][2]) == ([], 90000)


def test_inspect_shows_the_compiled_graph_and_its_memory(ge_run):
    ge.save(network(), "net.air")
    summary = ge_run("inspect", "net.air", "--device", "npu", "--nodes", "--json")
    (first,) = (node for node in summary["nodes"] if node["name"] == "first")
    assert (first["engine"], first["precision"]) == ("AI Core", "float16")
    assert (first["outputs"][0]["format"], first["outputs"][0]["origin_shape"]) == ("NC1HWC0", [1, 20, 4, 4])
    assert summary["memory"]["weight_bytes"] == 9728 + 9728 + 1536
    assert "68,719,476,736 bytes" in ge_run("inspect", "net.air", "--device", "npu")
    assert "does not fit" in ge_run(
        "inspect", "net.air", "--device", "npu", "-O", "ge.run.memoryLimit=9", status=2
    )


def test_a_dump_holds_device_layouts_and_changes_no_output(ge_run):
    ge.save(network(), "net.air")
    command = ("net.air", "--random", "1", "--device", "npu", "--precision-mode", "origin")
    ge_run(*command, "--dump", "all", "-o", "all")
    ge_run(*command, "-o", "io")
    assert Path("all/net_output_0.bin").read_bytes() == Path("io/net_output_0.bin").read_bytes()
    entries = {
        entry["node"]: entry for entry in json.loads(Path("all/net.manifest.json").read_text())["files"][:-1]
    }
    assert [entries[name]["precision"] for name in ("first", "relu", "product")] == [
        "hf32",
        "float32",
        "float32",
    ]
    relu = entries["relu"]
    assert (relu["format"], relu["origin_format"], relu["origin_shape"]) == ("NC1HWC0", "NCHW", [1, 20, 4, 4])
    blocks = np.fromfile(Path("all", relu["file"]), np.float32).reshape(relu["shape"])
    assert blocks[0, 1, ..., :4].any()
    assert not blocks[0, 1, ..., 4:].any()
    assert entries["w2"]["groups"] == 20

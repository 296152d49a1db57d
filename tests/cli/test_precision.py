import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper

import ge

from ..build import apply, const, data, graph


def chain(weak):
    """200 nodes that change no value, but for the weak ones that stand in at the given positions."""
    x = y = data("x", [64])
    for position in range(200):
        y = weak[position](y, f"weak{position}") if position in weak else apply("Neg", y, name=f"n{position}")
    ge.save(graph([x], [y], "g"), "g.air")
    np.linspace(1, 2, 64, dtype=np.float32).astype(np.float16).astype(np.float32).tofile("g_input_0.bin")
    return "g.air"


def cancelling(y, name):
    """y + 3000.7 - 3000 in one node, where float16 loses the 0.7."""
    return apply("AddN", [y, const([3000.7] * 64, "float32"), const([-3000] * 64, "float32")], N=3, name=name)


def too_large(y, name):
    """y + 100000 - 100000 in one node, with a constant that float16 cannot hold."""
    return apply(
        "AddN", [y, const([1e5] * 64, "float32"), *[const([-5e4] * 64, "float32")] * 2], N=4, name=name
    )


@pytest.mark.parametrize(
    "weak",
    [{77: too_large}, {131: cancelling}, {20: cancelling, 150: too_large}, {3: cancelling, 196: cancelling}],
    ids=["overflow", "rounding", "both", "two roundings"],
)
def test_exactly_the_planted_nodes_are_found(ge_run, weak):
    found = ge_run("precision", chain(weak), "--rtol", 0.02, "--atol", 0.02, "--json")
    names = [f"weak{position}" for position in weak]
    assert (found["outcome"], found["nodes"], found["is_minimal"]) == ("found", names, True)
    assert found["runs"] <= 20 * len(weak)
    assert Path("keep_dtype.txt").read_text().split() == names
    for position, make in weak.items():
        assert ("float16" if make is too_large else "without it") in found["reasons"][f"weak{position}"]
    ge_run("g.air", "--float64", "-o", "golden")
    for kept, status in ([], 1), (["--keep-dtype", "keep_dtype.txt"], 0):
        ge_run("g.air", "--device", "npu", *kept)
        ge_run("compare", "ge_dump", "golden", "--rtol", 0.02, "--atol", 0.02, status=status)


def test_it_says_when_no_set_is_needed(ge_run):
    assert "no node needs to stay in float32" in ge_run("precision", chain({}))
    assert not Path("keep_dtype.txt").exists()


def test_it_says_when_no_set_is_enough(ge_run):
    sine = chain({5: lambda y, name: apply("Sin", y, name=name)})
    assert "no set of nodes is enough" in ge_run("precision", sine, "--atol", 1e-12, status=1)


def blocks(count):
    """Blocks of an RMS norm, whose square overflows, and a scale. Only the scales are harmless."""
    x = y = data("x", [1, 8])
    for number in range(count):
        scope = f"/block.{number}/"
        square = apply("Mul", y, y, name=scope + "square")
        mean = apply("ReduceMeanD", square, axes=[1], keep_dims=True, name=scope + "mean")
        y = apply("RealDiv", y, apply("Sqrt", mean, name=scope + "root"), name=scope + "divide")
        y = apply("Mul", y, const([1000] * 8, "float32"), name=scope + "scale")
    ge.save(graph([x], [y], "g"), "g.air")
    np.arange(500, 1300, 100, dtype=np.float32).tofile("g_input_0.bin")
    return "g.air"


def test_repeated_blocks_are_reported_as_groups_that_are_each_needed(ge_run):
    found = ge_run("precision", blocks(6), "--standard", "model", "--json")
    assert {group["name"]: len(group["nodes"]) for group in found["groups"]} == {
        f"/block.*/{place}": 6 for place in ("square", "mean", "root")
    }
    assert found["is_minimal"]
    assert found["runs"] <= 40
    ge_run("g.air", "--float64", "-o", "golden")
    for dropped in ([], *(group["nodes"] for group in found["groups"])):
        Path("keep.txt").write_text("\n".join(name for name in found["nodes"] if name not in dropped))
        ge_run("g.air", "--device", "npu", "--keep-dtype", "keep.txt")
        ge_run("compare", "ge_dump", "golden", "--standard", "model", status=int(bool(dropped)))


def test_it_names_the_first_mode_that_is_enough_and_logs_each_run(ge_run):
    said = ge_run("precision", chain({5: cancelling}), "--soc", "Ascend310P3", "--rtol", 0.02)
    assert "run 2: mode allow_mix_precision_fp16: " in said
    mode = re.search(r"a precision mode is enough.*--precision-mode (\w+)", said)[1]
    ge_run("g.air", "--float64", "-o", "golden")
    ge_run("g.air", "--device", "npu", "--soc", "Ascend310P3", "--precision-mode", mode)
    ge_run("compare", "ge_dump", "golden", "--rtol", 0.02)


def test_a_search_that_is_cut_short_gives_a_set_that_is_enough(ge_run):
    Path("mine.txt").write_text("/block.0/scale\n")
    found = ge_run("precision", blocks(2), "--max-runs", 5, "--keep-dtype", "mine.txt", "--json")
    assert not found["is_minimal"]
    assert not all(group["is_needed"] for group in found["groups"])
    assert Path("keep_dtype.txt").read_text().split() == ["/block.0/scale", *found["nodes"]]
    ge_run("g.air", "--float64", "-o", "golden")
    ge_run("g.air", "--device", "npu", "--keep-dtype", "keep_dtype.txt")
    ge_run("compare", "ge_dump", "golden", "--precision", "float16")


@pytest.mark.parametrize(("name", "written"), [("norm", "norm"), ("", "ReduceL2_1")])
def test_an_onnx_node_is_written_as_atc_names_it(ge_run, name, written):
    nodes = [helper.make_node("Neg", ["x"], ["n"]), helper.make_node("ReduceL2", ["n"], ["y"], name=name)]
    x, y = (helper.make_tensor_value_info(*each) for each in (("x", 1, [2]), ("y", 1, [1])))
    onnx.save(helper.make_model(helper.make_graph(nodes, "g", [x], [y])), "g.onnx")
    np.save("x.npy", np.float32([300, 400]))
    ge_run("precision", "g.onnx", "-i", "x.npy")
    assert Path("keep_dtype.txt").read_text().split() == [written]
    Path("type.txt").write_text("OpType::ReduceL2")
    for file in ("keep_dtype.txt", "type.txt"):
        said = ge_run("g.onnx", "-i", "x.npy", "--device", "npu", "--keep-dtype", file)
        assert "500.0" in said
        assert "warning" not in said

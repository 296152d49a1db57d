from pathlib import Path

import numpy as np
import pytest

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


def test_a_search_that_is_cut_short_gives_a_set_that_is_enough(ge_run):
    Path("mine.txt").write_text("n199\n")
    found = ge_run("precision", chain({5: cancelling}), "--max-runs", 5, "--keep-dtype", "mine.txt", "--json")
    assert not found["is_minimal"]
    assert "weak5" in found["nodes"]
    assert len(found["nodes"]) < 100
    assert Path("keep_dtype.txt").read_text().split() == ["n199", *found["nodes"]]

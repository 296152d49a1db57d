"""What no pass may touch."""

import numpy as np
import pytest

import ge
from ge.compiler.inference import Inference
from ge.compiler.passes.constant_folding import fold_constants
from ge.compiler.passes.rewriting import rewriters
from ge.devices.npu import NpuDevice
from ge.graph import Port
from ge.registry.nodes import make_node
from ge.session.runner import Runner

from ...build import apply, const, data, graph, lists
from .optimised import normal, steps


def test_reads_of_a_ref_data_before_and_after_a_write_are_not_merged():
    cache = data("cache", [1], type="RefData")
    before = apply("Neg", cache)
    write = apply("AssignAdd", cache, apply("Exp", apply("Identity", before)))
    after = apply("Neg", cache)
    assert steps(graph([cache], [before, write, after]), [normal(1)]).count("Neg") == 2


def test_a_subgraph_may_be_passed_state_so_its_reads_are_not_merged_either():
    argument = data("argument", [1])
    before = apply("Neg", argument)
    write = apply("AssignAdd", argument, apply("Abs", before))
    body = graph([argument], [before, apply("Neg", write), apply("Identity", argument)], "body")
    cache = data("cache", [1], type="RefData")
    call = apply("PartitionedCall", [cache], outputs=3)
    call.node.subgraphs = [body]
    steps(graph([cache], [call]), [np.float32([2])])


def test_subgraphs_are_optimised_too():
    argument, x = data("argument", [2]), data("x", [2])
    call = apply("PartitionedCall", [x], outputs=1)
    call.node.subgraphs = [graph([argument], [apply("Neg", apply("Identity", argument))], "body")]
    seen = []
    Runner(graph([x], [call]), {}).run([normal(2)], [lambda run: seen.append(run.site.node.type)])
    assert "Neg" in seen
    assert "Identity" not in seen


@pytest.mark.parametrize(("taken", "expected"), [(False, [[2], 0]), (True, [[1], 1])])
def test_a_shape_on_a_branch_exists_only_if_the_branch_is_taken(taken, expected):
    x, flag = data("x", [2]), data("flag", [], "bool")
    switch = apply("Switch", x, flag)
    ranked = apply("Pack", [apply("Rank", (switch, 1))], N=1)
    merge = apply("Merge", [apply("Shape", (switch, 0)), ranked])
    assert lists(ge.run(graph([x, flag], [merge]), [normal(2), np.array(taken)])) == expected


def test_nodes_with_control_edges_stay():
    x = data("x", [2])
    first = apply("Identity", x)
    assert steps(graph([x], [apply("Identity", x).add_control_input(first)]), [normal(2)]) == ["Identity"] * 2


@pytest.mark.usefixtures("scratch_registry")
def test_a_users_kernel_is_called_at_every_run_for_every_node():
    calls = iter(range(100))

    @ge.reg_op("Ticket", ge.Input("x"), ge.Output("y"), infer=ge.infer.like())
    def ticket(x):
        return x + next(calls)

    zero = const(0, "int32")
    runner = Runner(graph([], [apply("Ticket", zero), apply("Ticket", zero)]), {})
    assert lists(runner.run([]) + runner.run([])) == [0, 1, 2, 3]


def test_a_plug_in_device_runs_the_users_own_nodes(monkeypatch):
    seen = []

    class Spy(ge.Device):
        def kernel(self, site, default):
            return lambda *arrays: (seen.append(site.node.type), default(*arrays))[1]

    monkeypatch.setitem(ge.devices.device._registered, "spy", Spy)
    x = data("x", [2])
    y = apply("Add", apply("Identity", x), apply("Neg", const([1, 2], "float32")))
    ge.run(graph([x], [y]), [normal(2)], {"ge.run.device": "spy"})
    assert sorted(seen) == ["Add", "Identity", "Neg"]


def test_a_device_can_use_an_optional_pass_among_its_own(monkeypatch):
    def fold(built):
        for rewriter in rewriters(built, Inference().visit(built)):
            fold_constants(rewriter)
        return built

    class Folding(NpuDevice):
        def passes(self):
            return [fold, *super().passes()]

    monkeypatch.setitem(ge.devices.device._registered, "folding", Folding)
    x = data("x", [1])
    one = apply("Sub", const([2049], "float32"), const([2048], "float32"))  # 0 in float16
    built = graph([x], [apply("Mul", x, one)])
    results = [
        ge.run(built, [np.float32([3])], {"ge.run.device": name, "ge.oo.constantFolding": "false"})[0].data
        for name in ("npu", "folding")
    ]
    assert results == [[0], [3]]


def test_inputs_with_no_index_keep_their_stored_order():
    built, nodes = ge.Graph(), [make_node("Data", name) for name in "ab"]
    difference = built.add_node(make_node("Sub", "sub", [Port(nodes[1]), Port(nodes[0])]))
    for node in nodes:
        built.add_node(node)
    built.set_output_ports([Port(difference)])
    assert lists(ge.run(built, [np.float32([1]), np.float32([5])])) == [[4]]

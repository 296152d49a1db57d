"""Graphs with subgraphs, branches and state."""

import numpy as np
import pytest

import ge
from ge import op
from tests.build import apply, const, data, desc, graph

from .planting import corrupting, dump, edit, scale

X = np.float32([1, -2, 3, 4])
KINDS = ["manifest", "output", "all"]


def loop():
    """Three times over, x becomes 1.5 * x + 1."""
    i, x = data("cond_i", [], "int32"), data("cond_x", [4])
    cond = graph([i, x], [apply("Less", i, const(3, "int32"))], "cond")
    i, x = data("body_i", [], "int32"), data("body_x", [4])
    grown = apply("Adds", apply("Muls", x, name="grow", value=1.5), name="shift", value=1.0)
    body = graph([i, x], [apply("Add", i, const(1, "int32")), grown], "body")
    x = data("x", [4])
    repeat = apply("While", [const(0, "int32"), x], name="repeat", outputs=2)
    repeat.node.subgraphs = [cond, body]
    return graph([x], [apply("Neg", (repeat, 1), name="after")])


@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_in_a_loop_is_attributed_to_the_inner_node(tmp_path, kind):
    net = loop()
    clean = ge.locate(net, dump(net, [X], tmp_path / "edited", kind))
    assert (clean.passed, clean.unchecked) == (True, [])
    edit(tmp_path / "edited", "grow", iteration=1)
    (fault,) = ge.locate(net, tmp_path / "edited").faults
    assert (fault.nodes, fault.tensors[0].name) == (["grow"], "body/grow:0#1")
    with corrupting({"grow": scale, "after": scale}):
        assert ge.locate(net, dump(net, [X], tmp_path / "inherited", kind)).faulty == ["grow", "after"]


def test_a_loop_whose_inside_was_not_dumped_is_replayed_whole(tmp_path):
    net, options = loop(), {"ge.exec.dumpLayer": "repeat after"}
    assert ge.locate(net, dump(net, [X], tmp_path / "clean", "output", options)).passed
    with corrupting({"grow": scale}):
        location = ge.locate(net, dump(net, [X], tmp_path / "wrong", "output", options))
    assert location.faulty == ["repeat"]
    (file,) = location.extract(tmp_path / "fault")
    assert ge.run(ge.load(file), [X.astype(np.float16)])[1].data == [8.125, -2, 14.875, 18.25]


@pytest.mark.parametrize("kind", [*KINDS, "io"])
@pytest.mark.parametrize(("taken", "node"), [(False, "neg"), (True, "square")])
def test_only_the_branch_that_was_taken_is_checked(tmp_path, kind, taken, node):
    x, flag = data("x", [4]), data("flag", [], "bool")
    switch = apply("Switch", x, flag, name="switch")
    branches = [apply("Neg", (switch, 0), name="neg"), apply("Square", (switch, 1), name="square")]
    net, inputs = graph([x, flag], [(apply("Merge", branches, name="merge"), 0)]), [X, np.array(taken)]
    assert ge.locate(net, dump(net, inputs, tmp_path / "clean", kind)).passed
    with corrupting({node: scale}):
        faulty = ge.locate(net, dump(net, inputs, tmp_path / "wrong", kind)).faulty
    assert faulty == (["switch", node, "merge"] if kind == "io" else [node])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("initial", [None, X * 10])
def test_a_variable_is_read_as_it_was_last_written(tmp_path, kind, initial):
    x, total = data("x", [4]), op.Variable("total").update_output_desc_y(desc([4]))
    if initial is not None:
        total.set_attr_value(initial)
    update = apply("Assign" if initial is None else "AssignAdd", total, x, name="update")
    reader = apply("Neg", total, name="reader").add_control_input(update)
    net = graph([x], [reader])
    clean = ge.locate(net, dump(net, [X], tmp_path, kind))
    assert (clean.passed, clean.checked) == (True, 2), clean
    edit(tmp_path, "update")
    assert ge.locate(net, tmp_path).faulty == ["update"]


def variable():
    return op.Variable("total").update_output_desc_y(desc([4])).set_attr_value(X * 10)


def test_a_subgraph_that_is_replayed_whole_reads_what_it_wrote(tmp_path):
    ref = data("ref", [4])
    update = apply("AssignAdd", ref, const(X), name="update")
    call = apply("PartitionedCall", [variable()], name="call", outputs=1)
    call.node.subgraphs = [graph([ref], [apply("Neg", ref, name="reader").add_control_input(update)], "f")]
    x = data("x", [4])
    net = graph([x], [apply("Add", (call, 0), x)])
    assert ge.run(net, [X])[0].data == list(X * -10)
    location = ge.locate(net, dump(net, [X], tmp_path, "output", {"ge.exec.dumpLayer": "total call"}))
    assert (location.passed, location.checked) == (True, 3), location


@pytest.mark.parametrize("taken", [False, True])
def test_a_write_on_a_branch_raises_no_alarm_at_a_later_reader(tmp_path, taken):
    flag, total = data("flag", [], "bool"), variable()
    switch = apply("Switch", total, flag)
    updates = [
        apply("AssignAdd", (switch, slot), const(X * (slot + 1)), name=f"add{slot}") for slot in (0, 1)
    ]
    merge = apply("Merge", updates)
    net = graph([flag], [(merge, 0), apply("Neg", total, name="reader").add_control_input(merge)])
    assert ge.locate(net, dump(net, [np.array(taken)], tmp_path, "all")).passed
    edit(tmp_path, f"add{taken:d}")
    assert ge.locate(net, tmp_path).faulty == [f"add{taken:d}"]
    location = ge.locate(net, dump(net, [np.array(taken)], tmp_path / "outputs", "output"))
    assert location.passed, location
    assert "reader" not in [each.node for each in location.unchecked]


@pytest.mark.parametrize("kind", KINDS)
def test_a_reader_on_a_branch_sees_the_write_before_it(tmp_path, kind):
    flag = data("flag", [], "bool")
    switch = apply("Switch", variable(), flag)
    update = apply("AssignAdd", (switch, 1), const(X), name="update")
    reader = apply("Neg", (switch, 1), name="reader").add_control_input(update)
    net, inputs = graph([flag], [(apply("Merge", [apply("Abs", (switch, 0)), reader]), 0)]), [np.array(True)]
    assert ge.run(net, inputs)[0].data == list(X * -11)
    assert ge.locate(net, dump(net, inputs, tmp_path, kind)).passed
    edit(tmp_path, "reader")
    assert ge.locate(net, tmp_path).faulty == ["reader"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("taken", [False, True])
def test_a_write_that_its_value_may_skip_counts_only_if_it_ran(tmp_path, kind, taken):
    x, flag, total = data("x", [4]), data("flag", [], "bool"), variable()
    switch = apply("Switch", x, flag)
    merge = apply("Merge", [apply("Abs", (switch, 0)), apply("Assign", total, (switch, 1))])
    net = graph([x, flag], [apply("Neg", total, name="reader").add_control_input(merge)])
    inputs = [X, np.array(taken)]
    assert ge.run(net, inputs)[0].data == list(-X if taken else X * -10)
    clean = ge.locate(net, dump(net, inputs, tmp_path, kind))
    assert clean.passed, clean
    edit(tmp_path, "reader")
    assert ge.locate(net, tmp_path).faulty == ["reader"]

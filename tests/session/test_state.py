"""Variables, RefData, control edges, Switch and Merge, and state inside subgraphs."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ge
from ge import GeError, Graph, Session, op

from ..build import apply, const, data, graph, lists


def counter():
    return data("counter", [], "int32", type="Variable")


def increment(variable, by=1):
    return apply("AssignAdd", variable, const(by, "int32"))


@pytest.fixture
def session():
    """Graph 0 has set the counter to 10; graph 1 reads it."""
    with Session() as session:
        session.add_graph(0, Graph("init").set_targets([apply("Assign", counter(), const(10, "int32"))]))
        session.add_graph(1, graph([], [counter()]))
        assert session.run_graph(0, []) == []
        yield session


def test_variables_are_shared_by_a_sessions_graphs_and_by_no_other(session):
    session.add_graph(2, graph([], [increment(counter())]))
    first = session.run_graph(2, [])
    assert lists(session.run_graph(2, []) + first + session.run_graph(1, [])) == [12, 11, 12]
    with pytest.raises(GeError, match="variable 'counter' has no value yet"):
        ge.run(graph([], [counter()]), [])


def test_control_edges_order_reads_and_writes(session):
    variable = counter()
    before = apply("Identity", variable)
    write = increment(variable).add_control_input(before)
    after = apply("Identity", variable).add_control_input(write)
    session.add_graph(2, graph([], [after, before]))
    assert lists(session.run_graph(2, [])) == [11, 10]


def test_no_update_is_lost_between_threads(session):
    session.add_graph(2, graph([], [increment(counter())]))
    with ThreadPoolExecutor(8) as pool:
        seen = pool.map(lambda _: session.run_graph(2, [])[0].data, range(200))
        assert sorted(seen) == list(range(11, 211))


def test_a_failed_run_leaves_the_variables_as_they_were(session):
    shape = data("shape", [1], "int32")
    session.add_graph(2, graph([shape], [apply("Empty", shape).add_control_input(increment(counter()))]))
    with pytest.raises(GeError, match="negative"):
        session.run_graph(2, [np.int32([-1])])
    assert lists(session.run_graph(1, [])) == [10]


def test_a_variable_declared_otherwise_is_refused(session):
    session.add_graph(2, graph([], [data("counter", [2], type="Variable")]))
    with pytest.raises(GeError, match=r"declared as float32 \[2\], but the session holds int32 \[\]"):
        session.run_graph(2, [])


def test_a_loop_body_writes_to_the_variable_that_it_is_passed(session):
    step, target = op.Data(), op.Data()
    body = graph([step, target], [apply("AssignAdd", target, step)], "body")
    bounds = [const(value, "int32") for value in (1, 5, 1)]
    session.add_graph(2, graph([], [apply("For", *bounds, [counter()], outputs=1).set_subgraph_body(body)]))
    assert lists(session.run_graph(2, []) + session.run_graph(1, [])) == [20, 20]


@pytest.mark.parametrize("float64", ["0", "1"])
@pytest.mark.parametrize(("type", "after"), [("RefData", [2, 4]), ("Data", [1, 2])])
def test_only_ref_data_changes_the_callers_array(type, after, float64):
    x, given = data("x", [2], type=type), np.float32([1, 2])
    assert lists(ge.run(graph([x], [apply("AssignAdd", x, x)]), [given], {"ge.run.float64": float64})) == [
        [2, 4]
    ]
    assert given.tolist() == after


@pytest.mark.parametrize(("pred", "expected", "count"), [(False, [3, 0], 10), (True, [103, 1], 11)])
def test_only_the_branch_that_a_switch_takes_runs(session, pred, expected, count):
    flag = data("pred", [], "bool")
    switch = apply("Switch", const(3, "int32"), flag)
    taken = increment((switch, "output_true"), 100)
    merged = apply("Merge", [(switch, "output_false"), taken])
    side_effect = increment(counter()).add_control_input(taken)
    session.add_graph(2, graph([flag], [merged]).set_targets([side_effect]))
    assert lists(session.run_graph(2, [np.bool_(pred)])) == expected
    assert lists(session.run_graph(1, [])) == [count]


def test_an_output_on_the_branch_not_taken_is_an_error():
    switch = apply("Switch", const(3), const(True))
    with pytest.raises(GeError, match="a Switch did not take"):
        ge.run(graph([], [(switch, 0)]), [])


def test_an_endless_loop_stops_at_the_limit():
    a, b = op.Data(), op.Data()
    loop = apply("While", [const(1)], outputs=1, name="forever")
    loop.set_subgraph_cond(graph([a], [a], "cond")).set_subgraph_body(graph([b], [b], "body"))
    with pytest.raises(GeError, match=r"node 'forever' \(While\).* 50 iterations.*maxLoopIterations"):
        ge.run(graph([], [loop]), [], {"ge.run.maxLoopIterations": "50"})


def nested(depth):
    x = op.Data("x")
    inner = graph([x], [increment(x)], "innermost")
    for level in range(depth):
        x = op.Data("x")
        call = apply("PartitionedCall", [x], outputs=1).set_subgraph_f(inner)
        inner = graph([x], [increment(call)], f"level{level}")
    return inner


def test_subgraphs_nest_to_the_limit_and_no_further():
    assert lists(ge.run(nested(64), [np.int32(0)])) == [65]
    with pytest.raises(GeError, match="limit of 64"):
        ge.run(nested(65), [np.int32(0)])


def test_parent_indexes_route_arguments_and_results():
    def branch(name):
        first, second = (op.Data().set_attr("_parent_node_index", slot) for slot in (2, 1))
        built = graph([first, second], [first, increment(second)], name)
        for position, slot in enumerate((1, 0)):
            built.net_output.set_input_attr("_parent_node_index", position, slot)
        return built

    choice = apply("If", const(True), [const(10, "int32"), const(20, "int32")], outputs=2)
    choice.set_subgraph_else_branch(branch("else")).set_subgraph_then_branch(branch("then"))
    assert lists(ge.run(graph([], [choice]), [])) == [11, 20]


@pytest.mark.parametrize(("pred", "expected"), [(False, [10, 0]), (True, [20, 1])])
def test_a_constant_that_waits_for_a_branch_belongs_to_it(pred, expected):
    flag = data("pred", [], "bool")
    switch = apply("Switch", flag, flag)
    branches = [
        const(10 * (side + 1)).add_control_input(apply("Identity", (switch, side))) for side in (0, 1)
    ]
    assert lists(ge.run(graph([flag], [apply("Merge", branches)]), [np.bool_(pred)])) == expected


@pytest.mark.parametrize("device", ["numpy", "npu"])
def test_an_input_with_no_output_is_updated_in_its_own_type(device, scratch_registry):
    declare = ge.reg_op(
        "DoubleInPlace", ge.DynamicInput("x"), infer=lambda x: [], kind="elementwise", updates=("x",)
    )
    declare(lambda x: [2 * each for each in x])
    sources = [data(name, [-1], "float32", type="RefData") for name in "ab"]
    node = ge.op.DoubleInPlace().create_dynamic_input_x(2)
    for index, source in enumerate(sources):
        node.set_dynamic_input_x(index, source)
    arrays = [np.float32([2049]), np.float32([1, 2])]
    ge.run(Graph().set_inputs(sources).set_targets([node]), arrays, {"ge.run.device": device})
    assert [array.tolist() for array in arrays] == [[4098], [2, 4]]

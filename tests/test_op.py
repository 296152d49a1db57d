"""Building graphs from the `ge.op` classes."""

import numpy as np
import pytest

import ge
from ge import DataType, GeError, Graph, op

from .build import apply, const, data, desc, graph, lists


def test_a_graph_holds_operators_that_are_wired_after_it_was_made():
    x = op.Data("x").update_input_desc_x(desc([2]))
    built = Graph("late").set_inputs([x])
    op.AssignAdd("sum").set_input_ref(x).set_input_value(const([1, 2], "float32"), "y")
    assert lists(ge.run(built, [np.float32([10, 20])])) == [[11, 22]]


def test_inputs_are_fed_in_the_order_given_unless_their_indexes_say_otherwise():
    feeds = [np.float32([1]), np.float32([2])]
    a, b = data("a", [1]).set_attr_index(0), data("b", [1]).set_attr_index(0)
    assert lists(ge.run(graph([b, a], [a, b]), feeds)) == [[2], [1]]
    a, b = data("a", [1]).set_attr_index(0), data("b", [1]).set_attr_index(1)
    with pytest.warns(ge.GeWarning, match=r"takes its inputs as \['a', 'b'\]"):
        assert lists(ge.run(graph([b, a], [a, b]), feeds)) == [[1], [2]]


def test_outputs_are_chosen_by_index_or_by_name():
    both = apply("IdentityN", [const([1]), const([2])], outputs=2)
    assert lists(ge.run(graph([], [(both, [1, 0]), (both, "y1"), both]), [])) == [[2], [1], [2], [1], [2]]


def test_a_dynamic_port_takes_its_declared_place(scratch_registry):
    ge.reg_op("Around", ge.DynamicInput("x"), ge.Input("last"), ge.DynamicOutput("y"), ge.Output("end"))
    around = op.Around().set_input_last(const(1))
    reader = apply("Identity", (around, "end"))
    around.create_dynamic_input_x(2).create_dynamic_output_y(1)
    assert (around.node.input_names, around.node.output_names) == (["x0", "x1", "last"], ["y0", "end"])
    assert reader.node.get_in_data_nodes_and_port_indexes(0) == (around.node, 1)
    with pytest.raises(GeError, match="no entry 2"):
        around.set_dynamic_input_x(2, reader)


def test_attributes_have_defaults_and_kinds():
    empty = op.Empty()
    assert empty.get_attr_dtype() == 3
    assert empty.set_attr_dtype(DataType.DT_INT64).get_attr_dtype() == 9
    assert empty.set_attr("note", [1.5]).get_attr("note") == [1.5]
    with pytest.raises(TypeError, match="'dtype' is a Int, not 'x'"):
        empty.set_attr_dtype("x")


def test_a_constant_does_not_follow_later_changes_to_its_array():
    array = np.float32([1])
    built = graph([], [op.Const().set_attr_value(array)])
    array[0] = 2
    assert lists(ge.run(built, [])) == [[1]]


def test_an_unknown_operator_gets_the_nearest_name():
    with pytest.raises(AttributeError, match="Did you mean 'Identity'"):
        op.Identiy()


def test_a_deep_graph_stored_backwards_saves_loads_and_runs(tmp_path):
    chain, one = [data("x", [])], const(1, "float32")
    for _ in range(5000):
        chain.append(apply("AssignAdd", chain[-1], one))
    built = Graph("deep")
    for operator in reversed(chain):
        built.add_op(operator)
    ge.save(built.set_outputs(chain[-1:]), tmp_path / "deep.air")
    assert lists(ge.run(ge.load(tmp_path / "deep.air"), [np.float32(0)])) == [5000]


@pytest.mark.parametrize(
    "call",
    [
        lambda built, x, y: built.get_attr(1),
        lambda built, x, y: built.find_node_by_name(1),
        lambda built, x, y: built.remove_edge(x, "0", y, 0),
        lambda built, x, y: built.add_data_edge(x, "0", y, 0),
        lambda built, x, y: x.has_attr(True),
        lambda built, x, y: x.get_output_attr(1, 0),
    ],
)
def test_an_argument_of_the_wrong_type_is_a_type_error(call):
    x = data("x", [1])
    y = apply("Neg", x)
    with pytest.raises(TypeError):
        call(graph([x], [y]), x.node, y.node)
